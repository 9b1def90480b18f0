"""The context budget: which messages go into the next request. The run itself keeps them all."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from minimal_agents._internal import json_text
from minimal_agents.llm.history import OBSERVATION, is_task
from minimal_agents.registry import ToolSource
from minimal_agents.run import Message

# A token is up to five letters, or any one other character: a digit, a comma, a Chinese character.
_TOKEN = re.compile(r" ?[A-Za-z]{1,5}| ?.", re.DOTALL)
_LEFT_OUT = "[To save room, earlier turns are left out, and a long result may be cut.]"
_CUT = "Too long to show whole. Ask for less."

Turn = list[Message]


class BudgetError(ValueError):
    """What every request must carry leaves too little of the budget."""


def estimate_tokens(value: Any) -> int:
    """Roughly how many tokens a text, a message, a list of messages or a list of schemas takes."""
    if isinstance(value, str):
        return _in_text(value)
    if isinstance(value, dict):  # in JSON, a field has four quotation marks, a colon and a comma
        return sum(estimate_tokens(key) + estimate_tokens(item) + 6 for key, item in value.items())
    if isinstance(value, list):
        return sum(estimate_tokens(item) + 3 for item in value)
    return 1


@lru_cache(maxsize=1024)  # each step counts the same results and schemas again
def _in_text(text: str) -> int:
    return len(_TOKEN.findall(text))


class ContextBudget:
    """A `trim_messages` that keeps each request within `tokens`, the schemas of `tools` included.

    Once anything is left out, the text that `reminder` returns is added to the task.
    """

    def __init__(
        self, tokens: int, tools: ToolSource | None = None, reminder: Callable[[], str] | None = None
    ) -> None:
        self.tokens = tokens
        self._tools = tools
        self._reminder = reminder

    def __call__(self, messages: list[Message]) -> list[Message]:
        turns = split_turns(messages)
        room = self.tokens - estimate_tokens(self._tools.schemas() if self._tools else [])
        if len(newest_that_fit(turns, room)) == len(turns):
            return messages

        system = [message for message in messages if message["role"] == "system"]
        task = max((i for i, turn in enumerate(turns) if is_task(turn[0])), default=None)
        if task is None:
            raise ValueError("There is no user message, so no task to keep. Add one to the messages.")
        reminder = self._reminder() if self._reminder else ""
        reminded = with_text(turns[task][0], f"{_LEFT_OUT}\n{reminder}".strip())
        room -= estimate_tokens([*system, reminded])
        if room < 0:
            raise BudgetError(
                f"The budget is {self.tokens} tokens, but the prompt, the task and the tools' schemas take "
                f"{self.tokens - room}. Raise the budget, or offer fewer tools."
            )

        work = turns[task + 1 :]
        kept = newest_that_fit(work, room)
        if work and not kept:  # the model must see what came of its last calls, or it will make them again
            kept = [cut_to_fit(work[-1], room)]
        elif len(kept) == len(work):  # the rest of the room goes to the conversation before this task
            history = [turn for turn in turns[:task] if turn[0]["role"] != "system"]
            history = newest_that_fit(history, room - sum(map(estimate_tokens, kept)))
            while history and not is_task(history[0][0]):  # some providers want the user to speak first
                del history[0]
            system += [message for turn in history for message in turn]
        return [*system, reminded, *(message for turn in kept for message in turn)]


def split_turns(messages: list[Message]) -> list[Turn]:
    """A turn is one message, with the results of its calls. It is sent whole or not at all."""
    turns: list[Turn] = []
    for message in messages:
        if message["role"] in ("tool", "user") and not is_task(message) and turns:
            turns[-1].append(message)
        else:
            turns.append([message])
    return turns


def newest_that_fit(turns: list[Turn], room: int) -> list[Turn]:
    """Stops at the first that does not fit, so that the story has no hole in the middle."""
    start = len(turns)
    while start and (room := room - estimate_tokens(turns[start - 1])) >= 0:
        start -= 1
    return turns[start:]


def cut_to_fit(turn: Turn, room: int) -> Turn:
    """The turn with its longest results cut. Empty if even its calls are too long, for those cannot be."""
    calls, *results = turn
    chars = 6 * room  # no token is longer
    while True:
        shorter = [calls, *(_cut(result, chars) for result in results)]
        if estimate_tokens(shorter) <= room:
            return shorter
        if chars == 0:
            return []
        chars = chars * 4 // 5


def _cut(result: Message, chars: int) -> Message:
    """Still whole JSON, and it says that it was cut: half a result must not pass for all of it."""
    content = result["content"] if isinstance(result["content"], str) else json_text.dumps(result["content"])
    if len(content) <= chars + 2 * len(_CUT):  # cutting would save less than saying so costs
        return result
    label = OBSERVATION if content.startswith(OBSERVATION) else ""
    cut = {"cut": _CUT, "beginning": content.removeprefix(label)[:chars]}
    return result | {"content": label + json_text.dumps(cut)}


def with_text(message: Message, text: str) -> Message:
    """A copy of the message, with a paragraph added."""
    content = message["content"]
    if isinstance(content, list):
        return message | {"content": [*content, {"type": "text", "text": text}]}
    return message | {"content": f"{content}\n\n{text}"}
