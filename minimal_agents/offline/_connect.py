"""The one switch between a real model and the scripted one."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from inspect import isfunction
from typing import Any, Self

from minimal_agents._internal.language import localized
from minimal_agents._internal.proxy import direct_loopback
from minimal_agents.llm import small
from minimal_agents.llm._provider import find_provider, has_real_model
from minimal_agents.llm._scripted import Script, Turn, turns_of
from minimal_agents.offline._model import OfflineModel
from minimal_agents.run import Message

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
    """Return the model that `.env` names; else the small one, if it is set up; else a server of `turns`.

    Says which, on stderr. The script lasts until Python exits, or the end of `with connect(turns):`.
    """
    if has_real_model():
        server = small.start(name, announce=False) if (name := small.chosen()) else None
        provider = find_provider()
        unused = " The script is not used." if turns else ""
        notice = server.notice if server else f"[live] Using {provider.model} at {provider.host}.{unused}"
        print(notice, file=sys.stderr, flush=True)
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
    model = OfflineModel(map(_pointing_to_a_model, turns_of(turns)))
    print("[offline] Using a scripted model, not a language model.", file=sys.stderr, flush=True)
    return Endpoint(model.endpoint, model.close)


def _pointing_to_a_model(turn: Turn) -> Turn:
    """Each of the course's scripts gives up with the words "outside my script". Add what to do about it."""
    if not isfunction(turn):
        return turn

    def play(messages: list[Message], tools: list[dict[str, Any]]) -> dict[str, Any]:
        reply: dict[str, Any] = turn(messages, tools)
        match reply:
            case {"content": str(text)} if "outside my script" in text:
                return reply | {"content": f"{text}\n{how_to_get_a_model()}"}
        return reply

    return play


def how_to_get_a_model() -> str:
    return localized(
        f"To ask a real model, with no key, run: {small.SET_UP}",
        f"想问真实模型（不需要密钥），请运行：{small.SET_UP}",
    )
