"""The scripted model of chapter 1. It is not a language model: it looks for a few fixed phrases."""

from typing import Any


def find(messages: list[dict[str, Any]], phrase: str) -> str | None:
    """The words after `phrase`, up to a full stop, in the latest message that has it."""
    for message in reversed(messages):
        if phrase in message["content"]:
            return message["content"].split(phrase)[1].split(".")[0]
    return None


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """Build a reply from the messages of this request, and from nothing else."""
    question = messages[-1]["content"]
    name, now = find(messages, "name is "), find(messages, "The time is ")
    if "Say hello" in question or "你好" in question:
        text = "Hello! How can I help?"
    elif "My name is " in question:
        text = f"Nice to meet you, {name}."
    elif "What is my name" in question:
        text = f"Your name is {name}." if name else "I don't know your name."
    elif "What time is it" in question:
        text = f"It is {now}." if now else "I have no clock, so I can't tell."
    else:
        text = "That is outside my script. Connect a real model to ask it."
    return {"content": text}
