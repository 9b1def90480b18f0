"""Ollama drops the oldest messages without a word when its context is full. So we ask how large that is."""

from contextlib import suppress
from urllib.parse import urlsplit

import httpx2

from minimal_agents._internal.settings import localized
from minimal_agents.llm.provider import Provider

PORT, USUAL_CONTEXT, ENOUGH = 11434, 4_096, 32_000


def context_of(provider: Provider) -> int | None:
    """In tokens, or None if this is not Ollama. It tells only for a model that is loaded."""
    parts = urlsplit(provider.base_url)
    if parts.port != PORT:
        return None
    url, names = f"{parts.scheme}://{parts.netloc}/api", (provider.model, f"{provider.model}:latest")
    with (
        suppress(httpx2.HTTPError, ValueError, LookupError, TypeError),
        httpx2.Client(trust_env=not provider.is_local, timeout=provider.timeout) as client,
    ):
        client.post(f"{url}/generate", json={"model": provider.model})  # with no prompt, it only loads
        loaded = client.get(f"{url}/ps").json()["models"]
        return max(int(model["context_length"]) for model in loaded if model["name"] in names)
    return USUAL_CONTEXT


def warning(context: int | None) -> str:
    if context is None or context >= ENOUGH:
        return ""
    return localized(
        f"Ollama gives this model {context} tokens of context, and silently drops the oldest messages beyond "
        f"that. Raise Context length in its settings, or start it with OLLAMA_CONTEXT_LENGTH={ENOUGH}.",
        f"Ollama 只给这个模型 {context} 个 token 的上下文，超出后会悄悄丢掉最早的消息。"
        f"请在它的设置里调大 Context length，或者启动时设置 OLLAMA_CONTEXT_LENGTH={ENOUGH}。",
    )
