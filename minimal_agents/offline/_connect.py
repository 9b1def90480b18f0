"""The one switch between a real model and the scripted one."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

from minimal_agents._settings import has_real_model
from minimal_agents.llm._provider import find_provider
from minimal_agents.llm._scripted import Script
from minimal_agents.offline._model import OfflineModel
from minimal_agents.offline._proxy import direct_loopback

_open: list[ExitStack] = []  # `Client(**connect(turns))` drops the Endpoint, which must not end it


class Endpoint(dict[str, Any]):
    """Keyword arguments for a client. If a stand-in is behind them, `close` stops it."""

    def __init__(self, values: dict[str, Any], close: Callable[[], None] = lambda: None) -> None:
        super().__init__(values)
        self.close = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        # A notebook would store whatever is shown.
        return repr({name: "[hidden]" if name in ("api_key", "headers") else self[name] for name in self})


def connect(turns: Script) -> Endpoint:
    """Return the model that `.env` names, or else serve `turns` on loopback. Says which, on stderr.

    The scripted model lasts until Python exits, or until the end of `with connect(turns) as endpoint:`.
    """
    if has_real_model():
        provider = find_provider()
        unused = " The script is not used." if turns else ""
        print(f"[live] Using {provider.model} at {provider.host}.{unused}", file=sys.stderr, flush=True)
        values: dict[str, Any] = {
            "model": provider.model,
            "api_key": provider.api_key,
            "base_url": provider.base_url,
        }
        if provider.extra_body:
            values["extra_body"] = provider.extra_body
        cleanup = ExitStack()
        if provider.is_local:  # a proxy would get in Ollama's way just as in ours
            cleanup.enter_context(direct_loopback(provider.host))
        _open.append(cleanup)
        return Endpoint(values, cleanup.close)
    model = OfflineModel(turns)
    print("[offline] Using a scripted model, not a language model.", file=sys.stderr, flush=True)
    return Endpoint(model.endpoint, model.close)
