"""Code searches before the model is asked, and finds the source afterwards. The model only has to read."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from minimal_agents._internal.settings import localized
from minimal_agents.llm.history import is_task
from minimal_agents.run import Message
from minimal_agents.toolkits.documents import PAGE
from minimal_agents.toolkits.files import FileTools
from minimal_agents.toolkits.ranking import Index, terms

_PROMPT = "Answer the question from the notes, in one full sentence. If the notes do not say, say so."
_MOST_LINES = 5
_PIECE = re.compile(r".{1,300}(?:[.!?;] |[。！？；]|$)|.{1,300}")  # a long line is cut where a sentence ends
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|e)$")
_CHINESE = re.compile("[\u4e00-\u9fff]")


@dataclass(frozen=True)
class _Wording:
    """A request, and worked examples of it: notes, question, answer. A small model takes its language from
    these. Without them it tends to repeat the question, or to copy a heading.
    """

    request: str
    examples: list[tuple[str, str, str]]

    def ask(self, notes: str, question: str) -> Message:
        return {"role": "user", "content": self.request.format(notes=notes, question=question)}

    def shown(self) -> Iterator[Message]:
        for notes, question, answer in self.examples:
            yield self.ask(notes, question)
            yield {"role": "assistant", "content": answer}


_IN_ENGLISH = _Wording(
    "Notes:\n{notes}\n\nQuestion: {question}",
    [
        (
            "(Garden > Watering) - ferns: every day\n(Garden > Watering) - roses: twice a week",
            "How often do the ferns need water?",
            "The ferns need water every day.",
        )
    ],
)
_IN_CHINESE = _Wording(
    "问题：{question}\n\n笔记：\n{notes}\n\n问题：{question}",  # asked twice, it reads Chinese better
    [
        (
            "(花园 > 浇水) - 月季：每周两次\n(花园 > 浇水) - 绿萝：每天一次",
            "绿萝多久浇一次水？",
            "绿萝每天浇一次水。",
        ),
        (
            "(出游 > 周六) - 9:40 在南门集合，带上学生证\n(出游 > 周六) - 门票35元，学生半价\n"
            "(出游) 午饭在湖边的面馆吃",
            "周六出去玩几点集合？",
            "9:40 在南门集合。",
        ),
    ],
)


@dataclass(frozen=True)
class Line:
    """A line of a file. `under` is what it stands under: headings, a label, or the top of its table."""

    file: str
    number: int
    text: str
    under: str
    page: int | None = None

    @property
    def searched(self) -> str:
        return f"{self.file} {self.under} {self.text}"

    def __str__(self) -> str:
        return f"[{self.file}:{self.number}] {f'(page {self.page}) ' if self.page else ''}{self.text}"


class SearchFirst:
    """An agent's `trim_messages`: it puts the likeliest lines of `folder` in front of the latest question.

    Earlier questions are left out. Shown answers with no notes beside them, a small model stops reading.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._files = FileTools(folder)
        self.found: list[Line] = []  # for the latest question, best first
        self.unread: list[str] = []  # each file that the latest search could not read, and why

    def __call__(self, messages: list[Message]) -> list[Message]:
        last = max(index for index, message in enumerate(messages) if is_task(message))
        question = messages[last]["content"]
        if last == len(messages) - 1:  # else the agent is in mid-run, and this search has been made
            self.found = self.search(question)
        notes = [f"({line.under}) {line.text}" if line.under else line.text for line in self.found]
        wording = _IN_CHINESE if _CHINESE.search(question) else _IN_ENGLISH
        own = [message["content"] for message in messages[:last] if message["role"] == "system"]
        return [
            {"role": "system", "content": "\n\n".join([_PROMPT, *own])},
            *wording.shown(),
            wording.ask("\n".join(notes) or "(nothing matched)", question),
            *messages[last + 1 :],
        ]

    def search(self, question: str) -> list[Line]:
        """The lines that share most with the question, counting a rare word for more than a common one."""
        wanted = set(_words(question))
        maybe = re.compile("|".join(map(re.escape, wanted)) or "$^", re.IGNORECASE)  # a quick first sieve
        self.unread = []
        everything = chain.from_iterable(_in_context(*file) for file in self._files.texts(self.unread))
        lines = [line for line in everything if maybe.search(line.searched)]
        ranked = Index([line.searched for line in lines], _words).rank(question)
        # A heading is short, so it scores well, but the answer is usually beneath it.
        ranked.sort(key=lambda hit: -hit[1] / (2 if lines[hit[0]].text.startswith("#") else 1))
        return [lines[position] for position, _ in ranked[:_MOST_LINES]]

    def source(self, question: str, answer: str) -> Line | None:
        """The line found that has most of what the answer adds to the question. None if no line has any.

        This goes by shared words. It shows where to check an answer, and does not prove it.
        """
        new = set(_stems(answer)) - set(_stems(question))
        shared = {line: len(new & set(_stems(line.text))) for line in self.found}
        best = max(shared, key=shared.__getitem__, default=None)
        return best if best and shared[best] else None

    def cite(self, question: str, answer: str) -> str:
        """The answer's source in words, or a warning that it has none."""
        return str(self.source(question, answer) or "") or localized(
            "None: no line that was found backs this answer. Ask again in the words that your files use.",
            "无：找到的行都不支持这个回答。请换用文件里的说法再问一次。",
        )


def _stems(text: str) -> list[str]:
    """So that "closing" finds "closed"."""
    return [_ENDING.sub("", term) for term in terms(text)]


def _words(text: str) -> list[str]:
    """With single characters too, so that 买 finds 买了. They are enough for a lead, but not for a source."""
    return _stems(text) + _CHINESE.findall(text)


def _in_context(file: str, lines: Iterable[str]) -> Iterator[Line]:
    """A line such as "- 9 to 5" means nothing without the heading above it."""
    headings: dict[int, str] = {}  # by depth
    label, previous, page = "", "", None
    for number, text in enumerate(map(str.strip, lines), 1):
        if mark := PAGE.match(text):
            page = int(mark[1])
            continue
        depth = len(text) - len(text.lstrip("#"))
        if depth:
            headings = {level: heading for level, heading in headings.items() if level < depth}
        is_label = text.endswith((":", "：", "?", "？")) or (text[:1] == "|" and previous[:1] != "|")
        if depth or is_label or not text:
            label = ""
        runs_on = previous if text[:1].islower() and previous[-1:] not in ".!?:" else ""
        under = " > ".join(filter(None, [*headings.values(), label, runs_on]))[-200:]
        for piece in _PIECE.findall(text):
            yield Line(file, number, piece.strip(), under, page)
        if depth:
            headings[depth] = text.lstrip("# ")
        label, previous = text if is_label else label, text
