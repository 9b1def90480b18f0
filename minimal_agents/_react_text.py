"""Finds the action or the answer in a ReAct reply, forgiving the slips that models make."""

import re
from dataclasses import dataclass
from string import ascii_letters
from typing import Any

from minimal_agents._growing_text import GrowingText
from minimal_agents._react_arguments import BRACKETS, bind, split_arguments
from minimal_agents.tool import ToolCall

# A label may be bold, and its colon full-width: "**Action**：".
_LABEL = r"(?P<bold>\*\*|__)?(?P<label>{})(?:\*\*|__)?[ \t]*\d*[:：](?(bold)(?:\*\*|__)?)[ \t]*"
_WORDS = "Action|Final Answer|Final|Observation"
_AT_LINE_START = re.compile(r"^[ \t>#`-]*" + _LABEL.format(_WORDS), re.MULTILINE | re.IGNORECASE)
_ANYWHERE = re.compile(r"(?<![A-Za-z`'\"])" + _LABEL.format(_WORDS))
_ACTION_INPUT = re.compile(r"\s*" + _LABEL.format("Action Input") + r"\s*", re.IGNORECASE)
# "Action: None", perhaps with a remark in brackets after it.
_NO_ACTION = re.compile(
    r"[\s*`]*(none|null|n/a|no action|无)[ \t*`.。]*([(（][^\n]*)?$", re.IGNORECASE | re.MULTILINE
)
# What stands before an action's opening bracket, past any code fence.
_HEAD = re.compile(r"\s*(?:```\w*\s*)?(?P<head>[^\n(（\[{]*)")
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")


@dataclass(frozen=True)
class ParsedReply:
    """`text` is the part of the reply to keep. It holds a `call`, an `answer`, or neither."""

    text: str
    call: ToolCall | None = None
    answer: str | None = None


def read_reply(text: str, tools: dict[str, dict[str, Any]], call_id: str) -> ParsedReply:
    """Go by whichever comes first, an action or an answer. `tools` maps names to parameter schemas."""
    start = 0
    declined = False  # whether the model has written an Action that calls nothing
    while label := _first_label(text[start:], tools):
        word = label["label"].lower()
        before, start = start + label.start(), start + label.end()
        if word.startswith("final"):
            return ParsedReply(text.strip(), answer=text[start:].strip() or None)
        if word == "observation":
            if not declined:  # the model invented a result, so nothing after it can be trusted
                return ParsedReply(text[:before].strip())
        elif _NO_ACTION.match(text, start) or _AT_LINE_START.match(text[start:].lstrip()):
            declined = True
        else:
            call, end = _read_action(text, start, tools, call_id)
            return ParsedReply(text[:end].strip(), call)
    return ParsedReply(text.strip())


def _first_label(text: str, tools: dict[str, Any]) -> re.Match[str] | None:
    """A label in mid-line may be a mere mention. It counts if it names a tool, or if there is no other."""
    proper = _AT_LINE_START.search(text)
    for label in _ANYWHERE.finditer(text, 0, proper.start() if proper else len(text)):
        name = _NAME.match(text, label.end())
        if not proper or (label["label"] == "Action" and name and name[0] in tools):
            return label
    return proper


def _read_action(
    text: str, start: int, tools: dict[str, dict[str, Any]], call_id: str
) -> tuple[ToolCall | None, int]:
    """Read `name(arguments)` from `start`. Return the call, and where it ends."""
    head = _HEAD.match(text, start)
    assert head is not None  # every part of the pattern is optional
    name, end = _tool_name(head["head"], tools), head.end()
    if not name:
        return None, end

    pieces: list[str] | None = []
    if text[end : end + 1] == "{":
        pieces, end = split_arguments(text, end, closer="\n")
    elif text[end : end + 1] in BRACKETS:
        pieces, end = split_arguments(text, end + 1, closer=BRACKETS[text[end]])
    elif second_line := _ACTION_INPUT.match(text, end):
        pieces, end = split_arguments(text, second_line.end(), closer="\n")
    elif glued := re.search(rf"{re.escape(name)}[:：]? +(\S.*)", head["head"]):  # Action: search cats
        pieces = [glued[1]]

    try:
        if pieces is None:
            raise ValueError("A bracket or quote was never closed.")
        arguments = bind(pieces, tools[name]) if name in tools else _for_show(pieces)
        return ToolCall(call_id, name, arguments), end
    except ValueError as error:
        return ToolCall(call_id, name, {}, f'{error} Write: Action: {name}(parameter="value")'), end


def _tool_name(head: str, tools: dict[str, Any]) -> str:
    """The name may be glued to other words, as in "调用search工具". Take the last that names a tool."""
    words: list[str] = _NAME.findall(head)
    for word in reversed(words):
        if word in tools:
            return word
    return words[-1] if words else head.strip()


def _for_show(pieces: list[str]) -> dict[str, Any]:
    """An unknown tool's arguments are never used, and a fault in them must not hide the real mistake."""
    try:
        return bind(pieces, {})
    except ValueError:
        return {}


class Preview(GrowingText):
    """Shows a reply as it arrives, but holds back from the first action on: what follows may be invented."""

    _received = ""

    def feed(self, piece: str) -> None:
        text = self._received = self._received + piece
        labels = [pattern.search(text) for pattern in (_AT_LINE_START, _ANYWHERE)]
        risky = [
            label.start() for label in labels if label and not label["label"].lower().startswith("final")
        ]
        # The last word waits too, since it may turn out to be a label.
        self.show((text[: min(risky)] if risky else text.rstrip(ascii_letters)).strip())
