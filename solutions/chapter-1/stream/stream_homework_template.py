"""Homework 1.2: assemble a streamed reply. The brief is README.md.
作业 1.2：拼出流式回复。题目见 README.zh.md。

Run it / 运行:    python course.py run 1.2
Grade it / 评分:  python course.py check 1.2
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionChunk

from minimal_agents.course import run_homework, todo
from minimal_agents.offline import connect

# A function that takes one piece of text, such as `show` below. Call it like any other: on_text(piece).
OnText = Callable[[str], object]


@dataclass
class StreamedReply:
    """What a stream added up to. Make one with StreamedReply(text, finish_reason, total_tokens)."""

    text: str
    finish_reason: str | None
    total_tokens: int | None


class IncompleteReply(Exception):
    """The reply ended before the model had finished it."""


def text_of(chunk: ChatCompletionChunk) -> str:
    # TODO 1: Return the chunk's piece of text, or "" if it has none.
    # TODO 1：返回这个 chunk 带来的那段文本；没有文本就返回 ""。
    # BEGIN SOLUTION: todo(1)
    if not chunk.choices:
        return ""
    return chunk.choices[0].delta.content or ""
    # END SOLUTION


def assemble(chunks: Iterable[ChatCompletionChunk], on_text: OnText) -> StreamedReply:
    # TODO 2: Go through the chunks once. Pass each piece of text to on_text as soon as it arrives, but
    #         never an empty one. Return the whole text, the finish reason and the total tokens; each of
    #         the last two is None if no chunk gave it.
    # TODO 2：把 chunks 遍历一遍。每收到一段文本就立刻传给 on_text，空文本不要传。
    #         最后返回完整文本、结束原因和 token 总数；后两项如果始终没有收到，就是 None。
    # BEGIN SOLUTION: todo(2)
    text, finish_reason, total_tokens = "", None, None
    for chunk in chunks:
        piece = text_of(chunk)
        if piece:
            on_text(piece)
            text += piece
        if chunk.choices and chunk.choices[0].finish_reason:
            finish_reason = chunk.choices[0].finish_reason
        if chunk.usage:
            total_tokens = chunk.usage.total_tokens
    return StreamedReply(text, finish_reason, total_tokens)
    # END SOLUTION


def require_complete(reply: StreamedReply) -> None:
    # TODO 3: Raise IncompleteReply unless the finish reason is "stop". If there is a reason, include
    #         it in the exception's message.
    # TODO 3：结束原因不是 "stop" 就抛出 IncompleteReply。如果有结束原因，把它写进异常信息。
    # BEGIN SOLUTION: todo(3)
    if reply.finish_reason != "stop":
        why = reply.finish_reason or "the stream broke off"
        raise IncompleteReply(f"The reply is incomplete: {why}.")
    # END SOLUTION


def ask_streaming(
    client: OpenAI, model: str, messages: list[dict[str, str]], on_text: OnText
) -> StreamedReply:
    # TODO 4: Send one streaming request that also asks for usage. Assemble the reply as it arrives,
    #         make sure that it is complete, and return it.
    # TODO 4：发送一次流式请求，并要求附带用量。边接收边拼接，确认回复完整后再返回。
    # BEGIN SOLUTION: todo(4)
    stream = client.chat.completions.create(
        model=model, messages=messages, stream=True, stream_options={"include_usage": True}
    )
    reply = assemble(stream, on_text)
    require_complete(reply)
    return reply
    # END SOLUTION


def show(piece: str) -> None:
    """Print a piece at once, in brackets so that you see where it starts and ends."""
    print(f"[{piece}]", end="", flush=True)


def sample_chunks() -> list[ChatCompletionChunk]:
    """A short sample stream, for trying TODO 1 to 3 without a request."""
    bodies = [
        {"choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}}]},
        {"choices": [{"index": 0, "delta": {"content": "Good"}}]},
        {"choices": [{"index": 0, "delta": {"content": " morning."}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 6, "completion_tokens": 3, "total_tokens": 9}},
    ]
    common = {"id": "sample", "object": "chat.completion.chunk", "created": 0, "model": "sample"}
    return [ChatCompletionChunk.model_validate(common | body) for body in bodies]


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """The scripted model. It can repeat what follows "Repeat: " in the last message."""
    words = messages[-1]["content"].partition("Repeat: ")[2]
    return {"content": words or "That is outside my script. Connect a real model to ask it."}


def main() -> None:
    # Each part alone first, so that you see it work as soon as you have written it.
    chunks = sample_chunks()
    print("1. The text of each chunk:", [text_of(chunk) for chunk in chunks])
    print("2. Piece by piece, then assembled:")
    reply = assemble(chunks, show)
    print(f"\n{reply}")
    try:
        require_complete(StreamedReply("Good", None, None))
        print("3. Half a reply was accepted. It should not be.")
    except IncompleteReply as error:
        print("3. Half a reply is refused:", error)

    print("4. All together:")
    endpoint = connect(script)
    client = OpenAI(api_key=endpoint["api_key"], base_url=endpoint["base_url"])
    messages = [{"role": "user", "content": "Repeat: A reply arrives one piece at a time."}]
    reply = ask_streaming(client, endpoint["model"], messages, show)
    print(f"\n{reply}")


if __name__ == "__main__":
    run_homework(main)
