"""`doctor`: tries the real model one step at a time, so that a failure points to one cause."""

import difflib
import os
import textwrap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import openai

from minimal_agents import HelloAgentsLLM, LLMError
from minimal_agents._console import say, write
from minimal_agents._settings import find_env_file, read_env_file
from minimal_agents.course._report import command
from minimal_agents.course._tool_trial import try_a_tool_call
from minimal_agents.display._text import fit, visible
from minimal_agents.llm import small
from minimal_agents.llm._diagnosis import no_answer, proxy_for
from minimal_agents.llm._openai import make_client
from minimal_agents.llm._provider import find_provider

_NAMES = ("LLM_MODEL_ID", "LLM_API_KEY", "LLM_BASE_URL", "LLM_EXTRA_BODY", "LLM_STREAM", "LLM_TIMEOUT")
_GREETING = [{"role": "user", "content": "Say hello in one short sentence."}]


def main() -> int:
    doctor = Doctor()
    # Each of the first three is needed by all that follow. The last two stand alone.
    passed = (
        _step("settings", doctor.settings)
        and _step("connection", doctor.connection)
        and _step("plain reply", doctor.plain_reply)
        and all([_step("tool call", doctor.tool_call), _step("streaming", doctor.streaming)])
    )
    say(
        f"\nAll is well. Try: {command('chat')}" if passed else f"\nMend that, then run: {command('doctor')}",
        "bold",
    )
    return 0 if passed else 1


def _step(name: str, check: Callable[[], str]) -> bool:
    write(name.ljust(13))
    try:
        passed, text = True, check()
    except LLMError as error:
        passed, text = False, str(error)
    write("ok    " if passed else "FAIL  ", "bold green" if passed else "bold red")
    say(textwrap.indent(visible(text), " " * 19).lstrip())
    return passed


class Doctor:
    """Each check returns what it saw, or raises LLMError with the cause and the cure."""

    def __init__(self) -> None:
        self._models: list[str] = []
        self._tools_work = False

    def settings(self) -> str:
        path = find_env_file()
        notes = _notes_on(path)
        try:
            server = small.start(name, announce=False) if (name := small.chosen()) else None
            provider = self._provider = find_provider()
        except LLMError as error:
            raise LLMError(
                "\n".join([str(error).partition(" `python course.py doctor`")[0], *notes])
            ) from None
        return "\n".join([server.notice if server else f"{provider.model} at {provider.address}", *notes])

    def connection(self) -> str:
        """Any answer at all will do, since not every provider lists its models."""
        try:
            response = make_client(self._provider).models.with_raw_response.list(timeout=15)
            with suppress(ValueError, LookupError, TypeError):
                self._models = [str(model["id"]) for model in response.http_response.json()["data"]]
        except openai.APIStatusError:
            pass
        except openai.APIConnectionError as error:
            raise no_answer(error.__cause__ or error, replace(self._provider, timeout=15)) from None
        proxy = proxy_for(self._provider)
        return f"got an answer through the proxy {proxy}" if proxy else f"{self._provider.host} answers"

    def plain_reply(self) -> str:
        try:
            reply = HelloAgentsLLM(max_retries=0).chat(_GREETING)
        except LLMError as error:
            if "does not know this model" not in str(error) or not self._models:
                raise
            closest = difflib.get_close_matches(self._provider.model, self._models, n=5, cutoff=0)
            raise LLMError(f"{error}\nThe closest names in its list: {', '.join(closest)}") from None
        if not reply.text.strip():
            reply.require_whole()
            raise LLMError("The reply was empty. Check that LLM_MODEL_ID names a chat model.")
        return fit(visible(reply.text), 70)

    def tool_call(self) -> str:
        seen = try_a_tool_call(HelloAgentsLLM())
        self._tools_work = True
        return seen

    def streaming(self) -> str:
        llm, pieces = HelloAgentsLLM(stream=True), list[str]()
        llm.chat(_GREETING, on_text=pieces.append)
        if not pieces:
            raise LLMError("The stream held no text. Leave LLM_STREAM off, and use chat with --no-stream.")
        seen = f"text came in {len(pieces)} piece(s)"
        return f"{seen}; {try_a_tool_call(llm)}" if self._tools_work else seen


def _notes_on(path: Path | None) -> list[str]:
    """What may surprise the user about where the settings came from."""
    if path is None:
        misnamed = [name for name in (".env.txt", "env", "env.txt") if Path(name).is_file()]
        return [f"Found {name}: rename it to exactly .env (Windows hides the .txt)." for name in misnamed]
    entries = read_env_file(path)
    names, values = [name for name, _ in entries], dict(entries)
    notes = [f"Read {path}"]
    for name in _NAMES:
        if names.count(name) > 1:
            notes.append(
                f"{name} is set {names.count(name)} times, and the last counts. Keep one block only."
            )
        if name in values and os.environ.get(name, "").strip() not in ("", values[name]):
            notes.append(f"{name} is also set in your environment, and that one counts.")
    for name in sorted(set(names) - set(_NAMES)):
        if close := difflib.get_close_matches(name.upper(), _NAMES, n=1, cutoff=0.75):
            notes.append(f"{name} is not read. Did you mean {close[0]}?")
    return notes
