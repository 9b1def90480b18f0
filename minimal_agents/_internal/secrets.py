"""Keeps keys out of text that is shown, saved or sent to a model."""

import json
import os
import re
from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote

_SECRET_NAME = re.compile(r"(API[_-]?KEY|_KEY|TOKEN|SECRET|PASSWORD|AUTHORIZATION)$", re.IGNORECASE)
_SHORTEST = 8  # anything shorter is a stand-in such as "ollama", and would match ordinary words
_readable_json = partial(json.dumps, ensure_ascii=False)
_known: set[str] = set()


def is_secret_name(name: str) -> bool:
    """Whether a setting with this name holds a secret."""
    return bool(_SECRET_NAME.search(name))


def remember(secret: str) -> None:
    """Have `redact` hide a secret that is not in the environment."""
    _known.add(secret)


def redact(text: str) -> str:
    """Replace every known secret in `text`."""
    for secret in _secrets():
        text = text.replace(secret, "[hidden]")
    return text


def split_unfinished(text: str) -> tuple[str, str]:
    """For text that comes in pieces: what can be shown, and the end that may be the start of a secret."""
    text = redact(text)
    begun = [size for each in _secrets() for size in range(len(each)) if text.endswith(each[:size])]
    cut = len(text) - max(begun, default=0)
    return text[:cut], text[cut:]


def _secrets() -> list[str]:
    return _spellings(frozenset(_known | {os.environ[name] for name in os.environ if is_secret_name(name)}))


@lru_cache(maxsize=1)
def _spellings(secrets: frozenset[str]) -> list[str]:
    """Each as it is, and as JSON, a repr or a URL writes it, up to twice over. The longest come first."""
    found = {secret for secret in secrets if len(secret) >= _SHORTEST}
    for _ in range(2):
        found |= {write(each)[1:-1] for each in found for write in (json.dumps, _readable_json, repr)}
    found |= {quote(each, safe="", errors="replace") for each in secrets & found}
    return sorted(found, key=len, reverse=True)


def redact_all(value: Any) -> Any:
    """The same for every string in a JSON value."""
    if isinstance(value, dict):
        return {redact(key): redact_all(item) for key, item in value.items()}
    if isinstance(value, list):
        return [redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value
