"""A model knows only text. Its chat template turns messages and tools into text; we read its calls back."""

import json
import re
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from minimal_agents._internal import json_text
from minimal_agents.run import Message

CALL_START, CALL_END = "<tool_call>", "</tool_call>"
_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|(?=<tool_call>)|\Z)", re.DOTALL)
_SEAM = "\ufdd0"  # Unicode keeps this code for a program's own use


class ChatTemplate:
    """`source` is the model's own template, in Jinja. `names` are its bos_token and eos_token."""

    def __init__(self, source: str, tokenizer: Tokenizer, **names: str) -> None:
        # A template is a program that came with a download, so it runs in a sandbox.
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        jinja.filters["tojson"] = lambda value, **options: json.dumps(
            value, **{"ensure_ascii": False} | options
        )
        self._template = jinja.from_string(source, {"raise_exception": _refuse, **names})
        self._tokenizer = tokenizer
        marks = [token.content for token in tokenizer.get_added_tokens_decoder().values()]
        self._marks = re.compile("|".join(re.escape(mark) for mark in marks if len(mark) > 1))

    def render(self, messages: list[Message], tools: list[dict[str, Any]]) -> str:
        """The whole request as one text, which ends where the model's reply begins."""
        return self._template.render(messages=messages, tools=tools or None, add_generation_prompt=True)

    def encode(self, messages: list[Message], tools: list[dict[str, Any]], opening: str = "") -> list[int]:
        """The same text as tokens. `opening` is how the reply is to begin."""
        # Marks such as <|end_of_text|> are single tokens that steer the model. One inside a message is
        # cut in two, so that it stays plain text and a file cannot pass for a new turn.
        cut = self._marks.sub(
            lambda mark: mark[0][:1] + _SEAM + mark[0][1:], json_text.dumps([messages, tools])
        )
        pieces = (self.render(*json.loads(cut)) + opening).split(_SEAM)
        return [id for piece in pieces for id in self._tokenizer.encode(piece, add_special_tokens=False).ids]


def parse_calls(text: str) -> tuple[str, list[dict[str, str]]]:
    """Split a reply into its prose and its calls. A call that is cut off or garbled stays in the prose."""
    calls = []

    def take(block: re.Match[str]) -> str:
        try:
            call = json_text.loads(block[1].strip())
            name, arguments = call["name"], call.get("arguments", {})
            if isinstance(arguments, str):  # small models sometimes write JSON text inside the JSON
                arguments = json_text.loads(arguments)
        except (ValueError, KeyError, TypeError):
            return block[0]
        if not isinstance(name, str) or not isinstance(arguments, dict):
            return block[0]
        calls.append({"name": name, "arguments": json_text.dumps(arguments)})
        return ""

    return _CALL.sub(take, text).rstrip(), calls


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
