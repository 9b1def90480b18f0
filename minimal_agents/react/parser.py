"""Finds the action or the answer in a ReAct reply, forgiving the slips that models make."""

import re
from dataclasses import dataclass
from string import ascii_letters
from typing import Any

from minimal_agents._internal import json_text
from minimal_agents.llm.prose import GrowingText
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
# The ReAct paper's way to answer, which models have learnt: "Action: Finish[the answer]".
_FINISH = re.compile(
    r"(?P<name>finish|final[ _]?answer|final) *[\[(（【](?P<answer>.*?)[\])）】][.。]?\s*"
    r"(?=^\W*Observation|\Z)",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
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
        elif (finish := _FINISH.match(text, start)) and finish["name"] not in tools:
            answer = finish["answer"].strip()
            return ParsedReply(text[: finish.end()].strip(), answer=_read_answer(answer) or None)
        else:
            call, end = _read_action(text, start, tools, call_id)
            return ParsedReply(text[:end].strip(), call)
    return ParsedReply(text.strip())


def _read_answer(text: str) -> str:
    text = re.sub(r"^answer *= *", "", text)
    return str(_read_value(text, "string")) if _QUOTED.fullmatch(text) else text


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

    def settled(self, text: str) -> str:
        labels = [pattern.search(text) for pattern in (_AT_LINE_START, _ANYWHERE)]
        risky = [
            label.start() for label in labels if label and not label["label"].lower().startswith("final")
        ]
        # The last word waits too, since it may turn out to be a label.
        return (text[: min(risky)] if risky else text.rstrip(ascii_letters)).strip()

    def finish(self, parsed: ParsedReply) -> None:
        """Show the rest of what is kept."""
        self.show(parsed.text)
        if parsed.call is None and parsed.answer is None:
            self._on_text("\n")  # no call will part this reply from the next in a live trace


# Reads what stands between the brackets of a ReAct action. Nothing here is ever evaluated.

BRACKETS = {"(": ")", "（": ")", "[": "]", "{": "}"}
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」"}
# A name, then = or a colon, then the value.
_KEYWORD = re.compile(r"\s*([^\W\d]\w*)\s*(=(?!=)|＝|[:：])(.*)", re.DOTALL)
# Text in triple quotes, or in any pair from _QUOTES. A backslash escapes the character after it.
_QUOTED = re.compile(
    r'"""(?:\\.|[^\\])*?"""|'
    + r"'''(?:\\.|[^\\])*?'''|"
    + "|".join(rf"{left}(?:\\.|[^\\{right}])*{right}" for left, right in _QUOTES.items()),
    re.DOTALL,
)


def split_arguments(text: str, start: int, closer: str) -> tuple[list[str] | None, int]:
    """Cut the text from `start` to `closer` after each outer comma.

    Returns the pieces and where the action ends; the pieces are None if it never does.
    """
    pieces: list[str] = []
    expected = [closer]  # the closing brackets still to come, innermost last
    previous = "("  # the last character that was not a space
    position = piece_start = start
    while position < len(text):
        char = text[position]
        # A quote opens only where a value can begin, so the apostrophe in `what's` is just a letter.
        if char in _QUOTES and previous in "(（[{,，=＝:：":
            quoted = _QUOTED.match(text, position)
            if quoted is None:
                break
            position = quoted.end() - 1
        elif char.replace("）", ")") == expected[-1]:
            expected.pop()
            if not expected:
                return [*pieces, text[piece_start:position]], position + 1
        elif char in BRACKETS:
            expected.append(BRACKETS[char])
        elif char in ",，" and len(expected) == 1:
            pieces.append(text[piece_start : position + 1])
            piece_start = position + 1
        previous = previous if char.isspace() else char
        position += 1
    if expected == ["\n"] and position == len(text):  # the end of the text ends a line too
        return [*pieces, text[piece_start:]], position
    return None, start + len(text[start:].partition("\n")[0])


def bind(pieces: list[str], parameters: dict[str, Any]) -> dict[str, Any]:
    """Give each piece to its parameter: by name if it has one, else in the schema's order."""
    properties = parameters.get("properties", {})
    names = list(properties)
    values = [value for piece in pieces if (value := _without_comma(piece))]
    if len(values) == 1 and values[0].startswith("{"):
        whole = _read_value(values[0], None)
        # name({...}) holds all the arguments, unless the tool's first parameter is itself an object.
        if isinstance(whole, dict) and (
            not names or whole.keys() <= set(names) or _type(properties[names[0]]) != "object"
        ):
            return whole
    if len(names) == 1 and len(values) > 1 and _is_bare_text(values, names):
        values = ["".join(pieces).strip()]  # search(cats, dogs) has one argument, with a comma in it

    arguments: dict[str, Any] = {}
    for position, value in enumerate(values):
        if keyword := _keyword(value, names):
            name, value = keyword
        elif position < len(names):
            name = names[position]
        else:
            raise ValueError(f"Too many arguments. Parameters: {', '.join(names) or 'none'}.")
        if name in arguments:
            raise ValueError(f"{name} was given twice.")
        arguments[name] = _read_value(value, _type(properties.get(name)))
    return arguments


def _is_bare_text(values: list[str], names: list[str]) -> bool:
    """Whether no quote or name shows that the commas between these values part arguments."""
    first, *rest = values
    if _QUOTED.search(first):
        return False
    return not any(_QUOTED.match(value) or _keyword(value, names) for value in rest)


def _without_comma(piece: str) -> str:
    return piece.strip().rstrip(",，").strip()


def _keyword(piece: str, names: list[str]) -> tuple[str, str] | None:
    """Split `name=value`. A colon will do only after a real name, since URLs have colons too."""
    match = _KEYWORD.fullmatch(piece)
    if match and (match[1] in names or match[2] in "=＝"):
        return match[1], match[3].strip()
    return None


def _type(schema: Any) -> str | None:
    """A parameter's JSON type, looking through `X | None`."""
    if not isinstance(schema, dict):
        return None
    types = [option.get("type") for option in schema.get("anyOf", [schema]) if isinstance(option, dict)]
    types = [kind for kind in types if kind != "null"]
    return types[0] if len(types) == 1 and isinstance(types[0], str) else None


def _read_value(text: str, wanted: str | None) -> Any:
    quoted = _QUOTED.fullmatch(text)
    try:
        value = json_text.loads_loosely(text)
    except ValueError:
        return text[1:-1] if quoted else text  # curly quotes, or none at all
    if wanted == "string" and not quoted and not isinstance(value, dict | None):
        return text  # calc(2) and lookup(1.10) mean the text as written
    return value
