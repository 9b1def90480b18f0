"""Parts a reply's prose from what some servers leave in it by mistake: thinking, and tool calls."""

import re
from typing import Any

from minimal_agents._internal import json_text
from minimal_agents.llm.backend import OnText

UNREADABLE = "unreadable_call"

# Code, or a line of a quotation. A tag in either is being talked about, not used.
# A whole call is matched first, so that a backtick in its arguments opens nothing.
_QUOTED = re.compile(
    r"(?P<call><tool_call>\s*\{(?:(?!<tool_call>).)*?</tool_call>)"
    r"|(`{3,}|~{3,}).*?(?:\2|\Z)|`[^`\n]+`|^ *>[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_THINKING = re.compile(r"\s*<(think|thinking)>.*?(?:</\1>\s*|\Z)", re.DOTALL)
_LATER_THINKING = re.compile(r"^<(think|thinking)>.*?</\1>\s*", re.DOTALL | re.MULTILINE)
_OPEN_THINKING = re.compile(r"^<think(?:ing)?>", re.MULTILINE)
# The opening tag was in the prompt. This one ends a line or follows a sentence; in mid-sentence it is a word.
_END_OF_THINKING = re.compile(r"(?<![^.!?。！？\n])</think>\s*|(?<! )</think>[ \t]*(?:\n\s*|\Z)")
# How each family of models begins a call that it writes as text.
_CALL_START = re.compile(
    r"<tool_calls?>|<[｜|]+\s*DSML|<[｜|]tool[_▁]call|<function=|<\|python_tag\|>|\[TOOL_CALLS\]"
)
# In mid-line, a tag is a mention if a word comes after it, or if the sentence goes on after the call.
_MENTION = re.compile(r"<[^<>=\n]*>(?: *[^\s{\[<`]|[^\n<]*</[^<>\n]*> *[^\s<])")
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
    cleaned = text[opening.end() :] if (opening := _THINKING.match(text)) else text
    for block in reversed(_unquoted(_LATER_THINKING, cleaned)):
        cleaned = cleaned[: block.start()] + cleaned[block.end() :]
    if (ends := _unquoted(_END_OF_THINKING, cleaned)) and "<think>" not in cleaned[: ends[0].start()]:
        cleaned = cleaned[ends[0].end() :]
    return text if cleaned == text else cleaned.lstrip()


def _unquoted(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Where the pattern matches once code and quotations are blanked out."""
    blanked = _QUOTED.sub(
        lambda found: ("<tool_call>" if found["call"] else "").ljust(len(found[0]), "_"), text
    )
    return list(pattern.finditer(blanked))


def without_fence(text: str) -> str:
    return match[1] if (match := _FENCE.fullmatch(text)) else text


def split_off_calls(text: str, tools: list[dict[str, Any]]) -> tuple[str, list[dict[str, Any]]]:
    """Return the prose, and each call written after it as {"name", "arguments"}.

    A call in a form that we cannot read is named UNREADABLE, so that the model is told and can try again.
    """
    # Some models fence their calls. With no word around it, a fence is no quotation.
    bare = without_fence(text).strip()
    source = bare if _CALL_START.match(bare) and "\n```" not in bare else text
    for start in (match.start() for match in _unquoted(_CALL_START, source)):
        prose, markup = source[:start], source[start:]
        if prose.rpartition("\n")[2].strip() and _MENTION.match(markup):
            continue
        used = {match.start() for match in _unquoted(_CALL_START, markup)}
        bodies = [block[1] for block in _JSON_CALL.finditer(markup) if block.start() in used]
        found = _dsml_calls(markup) or [_json_call(body) for body in bodies]
        return prose.rstrip(), found or [{"name": UNREADABLE}]
    if '"name"' in text:  # the whole reply may be one call, as bare JSON
        call = _json_call(text)
        if call.get("arguments") is not None and any(call["name"] == t["function"]["name"] for t in tools):
            return "", [call]
    return text, []


def _json_call(text: str) -> dict[str, Any]:
    try:
        match json_text.loads_loosely(without_fence(text)):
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
                key: json_text.loads(value) if is_text == "false" else value for key, is_text, value in found
            }
            calls.append({"name": name, "arguments": arguments})
        except ValueError:
            calls.append({"name": UNREADABLE})
    return calls


class GrowingText:
    """Passes on a stream's text as it arrives, as far as `settled` says that it will be kept."""

    def __init__(self, on_text: OnText) -> None:
        self._on_text = on_text
        self._read = self._unread = self._shown = ""

    def settled(self, text: str) -> str:
        raise NotImplementedError

    def feed(self, piece: str) -> None:
        self._unread += piece
        # Each look reads all the text, so a long one is looked at less often.
        if len(self._unread) >= len(self._read) // 100:
            self._read, self._unread = self._read + self._unread, ""
            self.show(self.settled(self._read))

    def show(self, text: str) -> None:
        """Given the whole text so far, pass on what is new."""
        if self._shown.startswith(text):
            return
        # What was shown can turn out to be no part of it, as after a lone </think>. Then start a new line.
        self._on_text(text[len(self._shown) :] if text.startswith(self._shown) else f"\n{text}")
        self._shown = text


class ProseOnly(GrowingText):
    """Holds back thinking, calls, and what may become either."""

    def __init__(self, on_text: OnText, expect_calls: bool) -> None:
        super().__init__(on_text)
        self._expect_calls = expect_calls

    def settled(self, text: str) -> str:
        prose = without_thinking(text)
        if self._expect_calls and prose.lstrip().startswith(("{", "`")):
            return ""  # all of it may be one call
        mark = _CALL_START.search(prose) if self._expect_calls else None
        mark = mark or _OPEN_THINKING.search(prose) or _MAYBE_A_TAG.search(prose, max(0, len(prose) - 32))
        return prose[: mark.start() if mark else None].rstrip()
