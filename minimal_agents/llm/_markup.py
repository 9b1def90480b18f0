"""What some servers leave in a reply's text by mistake: the model's thinking, and its tool calls."""

import re
from typing import Any

from minimal_agents import _json
from minimal_agents._growing_text import GrowingText
from minimal_agents.llm._reply import OnText

UNREADABLE = "unreadable_call"

# A tag just after a backtick is being talked about, not used.
_THINKING = re.compile(r"(?<!`)<(think|thinking)>.*?</\1>\s*|\A\s*<think(?:ing)?>.*", re.DOTALL)
_END_OF_THINKING = re.compile(r"\A.*?(?<!`)</think>\s*", re.DOTALL)  # the opening tag was in the prompt
# How each family of models begins a call that it writes as text.
_CALL_START = re.compile(
    r"(?:```\w*\s+)?(?<!`)(?:<tool_calls?>|<[｜|]+\s*DSML|<[｜|]tool[_▁]call|<function=|<\|python_tag\|>|\[TOOL_CALLS\])"
)
_JSON_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_DSML_PREFIX = re.compile(r"(</?)[｜|]+\s*DSML\s*[｜|]+\s*")
_DSML_CALL = re.compile(r'<invoke name="([^"]*)">(.*?)(</invoke>|\Z)', re.DOTALL)
_DSML_ARGUMENT = re.compile(
    r'<parameter name="([^"]*)"(?: string="(true|false)")?>(.*?)</parameter>', re.DOTALL
)
_FENCE = re.compile(r"\s*```[A-Za-z]*(.*?)```\s*", re.DOTALL)
# An unfinished "<tool_c" or "[TOOL_" at the end of a stream so far.
_MAYBE_A_TAG = re.compile(r"(?:<[^<>\n]{0,30}|\[[A-Z_]{0,10})\Z")


def without_thinking(text: str) -> str:
    if "think" not in text:
        return text
    cleaned = _END_OF_THINKING.sub("", _THINKING.sub("", text))
    return text if cleaned == text else cleaned.lstrip()


def without_fence(text: str) -> str:
    return match[1] if (match := _FENCE.fullmatch(text)) else text


def split_off_calls(text: str, tools: list[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """Return the prose, and each call written after it as {"name", "arguments"}.

    A call in a form that we cannot read is named UNREADABLE, so that the model is told and can try again.
    """
    if start := _CALL_START.search(text):
        markup = text[start.start() :]
        found = _dsml_calls(markup) or [_json_call(body) for body in _JSON_CALL.findall(markup)]
        return text[: start.start()].rstrip(), found or [{"name": UNREADABLE}]
    if '"name"' in text:  # the whole reply may be one call, as bare JSON
        call = _json_call(text)
        if call.get("arguments") is not None and any(call["name"] == t["function"]["name"] for t in tools):
            return "", [call]
    return text, []


def _json_call(text: str) -> dict[str, Any]:
    try:
        match _json.loads_loosely(without_fence(text)):
            case {"name": str(name), **rest} if rest.keys() <= {"arguments", "parameters", "id", "type"}:
                return {"name": name, "arguments": rest.get("arguments", rest.get("parameters"))}
    except ValueError:
        pass
    return {"name": UNREADABLE}


def _dsml_calls(markup: str) -> list[dict[str, Any]]:
    """DeepSeek's own form: an `invoke` tag for each call, and a `parameter` tag for each argument."""
    calls = []
    for name, body, closed in _DSML_CALL.findall(_DSML_PREFIX.sub(r"\1", markup)):
        try:
            if not closed or _DSML_ARGUMENT.sub("", body).strip():
                raise ValueError("cut off, or holding more than arguments")
            found = _DSML_ARGUMENT.findall(body)
            arguments = {
                key: _json.loads(value) if is_text == "false" else value for key, is_text, value in found
            }
            calls.append({"name": name, "arguments": arguments})
        except ValueError:
            calls.append({"name": UNREADABLE})
    return calls


class ProseOnly(GrowingText):
    """Passes a stream's text on as it arrives, holding back thinking, calls, and what may become either."""

    def __init__(self, on_text: OnText, expect_calls: bool) -> None:
        super().__init__(on_text)
        self._expect_calls = expect_calls
        self._received = ""

    def feed(self, piece: str) -> None:
        self._received += piece
        prose = without_thinking(self._received)
        if self._expect_calls and (start := _CALL_START.search(prose)):
            prose = prose[: start.start()]
        elif tag := _MAYBE_A_TAG.search(prose, max(0, len(prose) - 32)):
            prose = prose[: tag.start()]
        self.show(prose.rstrip())
