"""A script that stands in for the model in question answering over files: `connect(script)`.

It understands nothing. It searches for the question's own words, and quotes the lines that have the most.
"""

import ast
import json
import re
from typing import Any

from minimal_agents.qa.evidence import NOT_FOUND, best_hits, lines_read
from minimal_agents.run import Message
from minimal_course.scripts.keywords import keywords_of, pattern_for, pattern_for_all, quote

__all__ = ["script"]

_Turn = dict[str, Any]
# Perhaps SearchFirst's notes; the question; then perhaps a label and what an earlier stage found.
_REQUEST = re.compile(
    r"(?:(?:.*\n\n)?(?:Question: |问题：))?(.*?)(?:\n+(Keywords|Hits|Evidence):\s*(.*))?", re.DOTALL
)
_OUTSIDE = "That request is outside my script. docs/file-questions.md lists the ones that I know."
_MOST_READS = 5


def script(messages: list[Message], tools: list[dict[str, Any]]) -> _Turn:
    """Play whichever agent the request is for, going by its tools. The system prompt is never read."""
    request = _Request(messages, tools)
    if request.offers("grep") and request.offers("read_lines"):  # the agent that plans for itself
        return request.search() or request.read() or request.answer()
    if request.offers("grep"):
        return request.search() or {"content": "Done."}
    if request.offers("read_lines") and request.label == "Hits":
        return request.read() or {"content": "Done."}
    if not tools and request.label == "Evidence":
        return request.answer()
    if not tools and not request.label:
        return {"content": "\n".join(request.keywords())}
    return {"content": _OUTSIDE}


class _Request:
    """The latest question, and the calls and results since. Each step returns None when it is complete."""

    def __init__(self, messages: list[Message], tools: list[dict[str, Any]]) -> None:
        start = max((i for i, message in enumerate(messages) if message["role"] == "user"), default=0)
        parts = _REQUEST.fullmatch(str(messages[start]["content"]))
        assert parts
        self._question, self.label, self._given = parts.groups("")
        self._parameters = {
            tool["function"]["name"]: tool["function"].get("parameters", {}).get("properties", {})
            for tool in tools
        }
        self._earlier_calls = sum(len(message.get("tool_calls") or ()) for message in messages)
        results = {m["tool_call_id"]: m["content"] for m in messages[start:] if m["role"] == "tool"}
        self._calls = [
            (call["function"]["name"], json.loads(call["function"]["arguments"]), results.get(call["id"], ""))
            for message in messages[start:]
            for call in message.get("tool_calls") or ()
        ]

    def offers(self, tool: str) -> bool:
        return tool in self._parameters

    def keywords(self) -> list[str]:
        if self.label == "Keywords":
            return [str(keyword) for keyword in self._given_list()]
        return [keyword.text for keyword in keywords_of(self._question)]

    def search(self) -> _Turn | None:
        """Search for each keyword. If a list came back cut short, search for the keywords together too."""
        patterns = [pattern_for(keyword) for keyword in self.keywords()]
        searches = [search for search in self._data("grep") if search["pattern"] in patterns]
        found = [search["pattern"] for search in searches if search["total_matches"]]
        if len(found) > 1 and any(search.get("truncated") for search in searches):
            all_but_one = [[p for p in found if p != left_out] for left_out in found if len(found) > 2]
            patterns += [pattern_for_all(group) for group in [found, *all_but_one]]
        options = {name: True for name in ("recursive", "ignore_case") if name in self._parameters["grep"]}
        return self._new_calls("grep", [{"pattern": pattern, **options} for pattern in patterns])

    def read(self) -> _Turn | None:
        """Read around the lines that most patterns matched. One that long lines crowd out is read alone."""
        hits = self._given_list() if self.label == "Hits" else best_hits(self._data("grep"))
        hits.sort(key=lambda hit: -len(hit["patterns"]))
        close = [hit for hit in hits if len(hit["patterns"]) >= len(hits[0]["patterns"]) - 1]
        places = [(hit["file"], hit["line"]) for hit in close[:_MOST_READS]]
        seen = lines_read(self._data("read_lines"))
        alone = [{"path": f, "start_line": n, "end_line": n} for f, n in places if (f, n) not in seen]
        return self._new_calls("read_lines", _ranges_around(places)) or self._new_calls("read_lines", alone)

    def answer(self) -> _Turn:
        """Quote the best of the lines that were read."""
        evidence = lines_read(self._data("read_lines"))
        if self.label == "Evidence":
            labelled = re.findall(r"(?m)^\[(.+?):(\d+)\] ?(.*)", self._given)
            evidence = {(file, int(line)): text for file, line, text in labelled}
        if quoted := quote(self._question, evidence):
            return {"content": quoted}
        if failed := [content for _, _, content in self._calls if _data_of(content) is None]:
            return {"content": f"{NOT_FOUND} (Scripted: a call failed with {failed[0]})"}
        words = ", ".join(self.keywords()) or "the question has none"
        return {"content": f"{NOT_FOUND} (Scripted: no passage has enough of the keywords: {words}.)"}

    def _given_list(self) -> list[Any]:
        try:
            return list(ast.literal_eval(self._given))
        except (ValueError, SyntaxError, TypeError):
            raise ValueError(f"{_OUTSIDE} After {self.label}: it expects a list.") from None

    def _data(self, tool: str) -> list[dict[str, Any]]:
        return [data for name, _, content in self._calls if name == tool and (data := _data_of(content))]

    def _new_calls(self, tool: str, wanted: list[dict[str, Any]]) -> _Turn | None:
        made = [arguments for name, arguments, _ in self._calls if name == tool]
        new = [arguments for i, arguments in enumerate(wanted) if arguments not in made + wanted[:i]]
        numbered = enumerate(new, self._earlier_calls + 1)
        calls = [{"id": f"call_{number}", "name": tool, "arguments": each} for number, each in numbered]
        return {"tool_calls": calls} if calls else None


def _data_of(content: str) -> dict[str, Any] | None:
    """A result's data, whether or not a registry wrapped it. None if the call failed."""
    try:
        result = json.loads(content)
    except ValueError:
        return None
    data = result.get("data", result) if isinstance(result, dict) else None
    return data if isinstance(data, dict) and "error" not in data else None


def _ranges_around(places: list[tuple[str, int]]) -> list[dict[str, Any]]:
    ranges: list[dict[str, Any]] = []
    for file, line in places:
        margin = 6 if file.lower().endswith((".md", ".markdown")) else 2  # far enough to reach a heading
        start, end = max(1, line - margin), line + margin
        for earlier in ranges:
            if earlier["path"] == file and start <= earlier["end_line"] and earlier["start_line"] <= end:
                earlier.update(
                    start_line=min(start, earlier["start_line"]), end_line=max(end, earlier["end_line"])
                )
                break
        else:
            ranges.append({"path": file, "start_line": start, "end_line": end})
    return ranges
