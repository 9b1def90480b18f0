"""Gives every call in a conversation an id of its own."""

import itertools
from typing import Any

from minimal_agents.run import Message


class UsedIds:
    """The ids in a history. An agent sends one growing list, so only its new messages need reading."""

    def __init__(self) -> None:
        self._last: tuple[list[Message], int, set[str]] = ([], 0, set())

    def of(self, history: list[Message]) -> set[str]:
        last_history, already_read, ids = self._last
        if history is not last_history or len(history) < already_read:
            already_read, ids = 0, set()
        ids.update(message["tool_call_id"] for message in history[already_read:] if "tool_call_id" in message)
        self._last = history, len(history), ids
        return ids


def distinct_ids(given: list[Any], used: set[str]) -> list[str]:
    """Keep each good id. One that is empty, missing or already used gets a fresh one."""
    ids: list[str] = []
    for call_id in given:
        if not isinstance(call_id, str) or not call_id.strip() or call_id in used or call_id in ids:
            fresh = (f"call_{number}" for number in itertools.count(len(used) + 1))
            call_id = next(
                name for name in fresh if name not in used and name not in given and name not in ids
            )
        ids.append(call_id)
    return ids
