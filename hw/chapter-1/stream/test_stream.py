"""The autograder for homework 1.2. Each check makes up its own stream, so a pasted answer cannot pass."""

from functools import partial

from openai.types.chat import ChatCompletionChunk

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def chunk(content=None, finish_reason=None, total_tokens=None, *, has_choice=True):
    choice = {"index": 0, "delta": {"content": content}, "finish_reason": finish_reason}
    body = {"id": "check", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
    body["choices"] = [choice] if has_choice else []
    if total_tokens:
        body["usage"] = {
            "prompt_tokens": total_tokens - 5,
            "completion_tokens": 5,
            "total_tokens": total_tokens,
        }
    return ChatCompletionChunk.model_validate(body)


def ignore(piece):
    pass


def assembled(attempt, chunks, on_text=ignore):
    reply = attempt.code.assemble(iter(chunks), on_text)  # like a real stream, it can be read only once
    expect(isinstance(reply, attempt.code.StreamedReply), "assemble to return a StreamedReply", reply)
    return reply


@check
def test_text_of_a_chunk(attempt):
    text_of, piece = attempt.code.text_of, f" {attempt.word()}\n"
    got = text_of(chunk(piece))
    expect(got == piece, f"text_of to return {piece!r}. That is the chunk's content.", got)
    got = text_of(chunk(None, "stop"))
    expect(got == "", "text_of to return ''. The chunk's content is None.", got)
    try:
        got = text_of(chunk(total_tokens=20, has_choice=False))
    except IndexError as error:
        got = error
    expect(got == "", "text_of to return ''. chunk.choices is [].", got)


@check
def test_joins_the_pieces(attempt):
    word = attempt.word()
    pieces = [word, word, " ", "你好", "\n\n", f" {attempt.word()} "]
    chunks = [chunk(has_choice=False), chunk(""), *map(chunk, pieces), chunk(None, "stop")]
    got, text = assembled(attempt, chunks).text, "".join(pieces)
    expect(got == text, f"text to be {text!r}. The pieces were {pieces}.", got)
    chunks = [chunk(word), chunk("!", "stop")]
    got = assembled(attempt, chunks).text
    expect(got == f"{word}!", f"text to be '{word}!'. The last chunk has both '!' and a finish reason.", got)


@check
def test_passes_pieces_on_at_once(attempt):
    pieces = [attempt.word(), " ", attempt.word()]
    shown, shown_by_then = [], []

    def arriving():
        yield chunk("")
        for piece in pieces:
            yield chunk(piece)
            shown_by_then.append(len(shown))
        yield chunk(None, "stop")

    assembled(attempt, arriving(), shown.append)
    expect_equal(shown, pieces, "the pieces passed to on_text")
    expect(
        shown_by_then == [1, 2, 3],
        "[1, 2, 3] calls to on_text, counted after each piece. Call it before you read the next chunk.",
        shown_by_then,
    )


@check
def test_finds_finish_reason_and_usage(attempt):
    total = attempt.random.randint(20, 900)
    for reason in ("stop", "length"):
        endings = {
            "The last chunk has usage, and its choices are [].": [
                chunk(None, reason),
                chunk(total_tokens=total, has_choice=False),
            ],
            "The last chunk has both usage and the finish reason.": [chunk(None, reason, total)],
            "The last chunk has usage, and its finish_reason is None.": [
                chunk(None, reason),
                chunk(total_tokens=total),
            ],
        }
        for where, ending in endings.items():
            reply = assembled(attempt, [chunk(attempt.word()), *ending])
            for field, wanted in [("finish_reason", reason), ("total_tokens", total)]:
                got = getattr(reply, field)
                expect(got == wanted, f"{field} to be {wanted!r}. {where}", got)


@check
def test_missing_values_are_none(attempt):
    word = attempt.word()
    for chunks, text, what in [
        ([chunk(word)], word, "The stream ends after one piece of text."),
        ([], "", "The stream has no chunks."),
    ]:
        reply = assembled(attempt, chunks)
        got = (reply.text, reply.finish_reason, reply.total_tokens)
        wanted = (text, None, None)
        expect(got == wanted, f"(text, finish_reason, total_tokens) to be {wanted}. {what}", got)


@check
def test_refuses_an_incomplete_reply(attempt):
    code = attempt.code
    try:
        code.require_complete(code.StreamedReply(attempt.word(), "stop", None))
    except code.IncompleteReply as error:
        expect(False, "no exception. The finish reason is 'stop'.", error)
    for reason in (None, "length", "content_filter"):
        got = expect_raises(
            code.IncompleteReply,
            partial(code.require_complete, code.StreamedReply(attempt.word(), reason, None)),
            f"require_complete to raise IncompleteReply. The finish reason is {reason!r}.",
        )
        expect(not reason or reason in str(got), f"the exception's message to include {reason!r}", str(got))


@check
def test_streams_a_reply(attempt):
    text, model = f"{attempt.word()} {attempt.word()}，你好。", attempt.word()
    messages = [{"role": "system", "content": attempt.word()}, {"role": "user", "content": attempt.word()}]
    server = attempt.serve(lambda messages, tools: {"content": text})
    shown = []
    reply = attempt.code.ask_streaming(attempt.client(server), model, list(messages), shown.append)
    expect_equal(len(server.requests), 1, "the number of requests")
    request = server.requests[0]
    expect_equal(request["model"], model, "the request's model")
    expect_equal(request["messages"], messages, "the request's messages")
    expect_equal(request.get("stream"), True, "the request's stream")
    options = request.get("stream_options")
    expect((options or {}).get("include_usage"), "the request to ask for usage, in stream_options", options)
    expect(isinstance(reply, attempt.code.StreamedReply), "ask_streaming to return a StreamedReply", reply)
    expect_equal(reply.text, text, "the reply's text")
    expect(len(shown) > 1 and "".join(map(str, shown)) == text, f"on_text to get {text!r} in pieces", shown)
    expect(reply.total_tokens, "total_tokens to hold the count from the stream", reply.total_tokens)


@check
def test_broken_stream_is_not_returned(attempt):
    word = attempt.word()
    client = attempt.client(attempt.serve(lambda messages, tools: {"content": f"{word} {word} {word}"}))
    create, shown, shown_by_then = client.chat.completions.create, [], []

    def create_and_break_off(**request):
        stream = create(**request)
        expect_equal(request.get("stream"), True, "the request's stream")
        return BrokenStream(list(stream)[:3], lambda: shown_by_then.extend(shown))

    client.chat.completions.create = create_and_break_off
    messages = [{"role": "user", "content": attempt.word()}]
    expect_raises(
        attempt.code.IncompleteReply,
        lambda: attempt.code.ask_streaming(client, "scripted", messages, shown.append),
        "ask_streaming to raise IncompleteReply. The stream ends with no finish reason.",
    )
    expect(shown_by_then, "on_text to get pieces before the stream ends", shown_by_then)


class BrokenStream:
    """Behaves as the SDK's stream does, but has only the given chunks. Calls `at_end` when they run out."""

    def __init__(self, chunks, at_end):
        self.chunks, self.at_end = iter(chunks), at_end

    def __iter__(self):
        return self

    def __next__(self):
        for item in self.chunks:
            return item
        self.at_end()
        raise StopIteration

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.close()

    def close(self):
        pass
