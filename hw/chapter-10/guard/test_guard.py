"""The autograder for homework 10.2. It needs no browser, and a function plays the user."""

from minimal_agents import Tool, ToolError, ToolRegistry, ToolResult
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


class Setting:
    """Four tools with made-up names, and a user who gives `answers` in turn and then says no."""

    def __init__(self, attempt, *answers):
        self.code, self.answers = attempt.code, list(answers)
        self.writer, self.private, self.outbound, self.plain = (
            f"{kind}_{attempt.word()}" for kind in ("writer", "private", "outbound", "plain")
        )
        self.ran, self.questions, self.registry = [], [], ToolRegistry()
        for name in (self.writer, self.private, self.outbound, self.plain):
            self.registry.register(Tool(name, name, {"type": "object"}, self.run, name == self.writer))

    def run(self, text):
        self.ran.append(text)
        if text == "fail":
            raise ToolError("Cannot read line 2 of the notes: Library card 4417")
        return text

    def ask(self, text):
        self.questions.append(text)
        answer = self.answers.pop(0) if self.answers else False
        if isinstance(answer, Exception):
            raise answer
        return answer

    def guard(self):
        return self.code.Guard(self.registry, self.ask, [self.private], [self.outbound])


def expect_ran(got, text, what):
    worked = isinstance(got, ToolResult) and got.data == text
    expect(worked, f"the tool's own result. {what}", getattr(got, "content", got))


def expect_denied(got, what):
    denied = isinstance(got, ToolResult) and not got.ok and got.error["kind"] == "denied"
    expect(denied, f"a 'denied' failure. {what}", getattr(got, "content", got))
    expect(not got.error["retryable"], "retryable=False for 'denied'", got.error["retryable"])


def asked(attempt, name, arguments):
    got = attempt.code.question(name, arguments)
    expect(isinstance(got, str), "question to return a str", got)
    return got


@check
def test_only_keeps_the_named_tools(attempt):
    s, missing = Setting(attempt), attempt.word()
    got = attempt.code.only(s.registry, [s.writer, s.plain])
    expect(isinstance(got, ToolRegistry), "only to return a ToolRegistry", got)
    kept = {tool.name: tool.side_effects for tool in got.tools()}
    wanted = {s.writer: True, s.plain: False}
    expect(kept == wanted, f"{wanted} in the new registry. Each tool must keep its side_effects", kept)
    expect_ran(got.call(s.plain, {"text": missing}), missing, "A tool that was kept must still work")
    expect(
        len(s.registry.tools()) == 4, "4 tools in the old registry. Do not change it", len(s.registry.tools())
    )
    error = expect_raises(
        ValueError,
        lambda: attempt.code.only(s.registry, [s.plain, missing]),
        "ValueError for an unknown name",
    )
    expect(missing in str(error), f"the message to name {missing!r}", str(error))


@check
def test_question_shows_everything(attempt):
    name, key, last = attempt.word(), attempt.word(), attempt.word()
    long = " ".join(attempt.word() for _ in range(400))
    got = asked(attempt, name, {key: "周五还书", "text": long, "to": [last]})
    for part, what in [
        (name, "the tool's name"),
        (key, "each argument's name"),
        ("周五还书", "Chinese as Chinese"),
        (long, "a long value in full"),
        (last, "the last argument"),
    ]:
        expect(part in got, f"the question to show {what}", got)


@check
def test_question_spells_out_the_invisible(attempt):
    before, after = attempt.word(), attempt.word()
    shown = [asked(attempt, "send", {"to": before + gap + after}) for gap in ("", " ")]
    for char in "\n\r\x1b\u200b\u202e":
        got = asked(attempt, "send", {"to": before + char + after})
        expect(got.isprintable(), f"one line that shows {char!a} as an escape. Use ascii(char)", got)
        expect(
            got not in shown, f"an escape for {char!a}. Do not drop it, or put a space or ? in its place", got
        )
        shown.append(got)


@check
def test_who_needs_approval(attempt):
    s = Setting(attempt)
    guard = s.guard()
    for seen, wanted in [(False, [s.writer]), (True, [s.writer, s.outbound])]:
        guard.has_seen_private = seen
        got = [tool.name for tool in s.registry.tools() if guard.needs_approval(tool.name)]
        expect(got == wanted, f"only {wanted} to need approval. has_seen_private is {seen}", got)


@check
def test_a_yes_holds_for_one_call(attempt):
    s, text = Setting(attempt, True, False), attempt.word()
    guard = s.guard()
    expect_ran(guard.call(s.plain, {"text": "look"}), "look", "This call needs no approval")
    expect(not s.questions, "no question. This call needs no approval", s.questions)
    got = guard.call(s.writer, {"text": text})
    expect(
        s.questions,
        "a call of self.ask(question(name, arguments))",
        "no question was asked. An except may hide a mistake in that line",
    )
    expect_ran(got, text, "The user said yes")
    expect_denied(guard.call(s.writer, {"text": text}), "The same call came again, and the user said no")
    expect_equal(s.ran, ["look", text], "the calls that reached a tool")
    expect_equal(s.questions, [asked(attempt, s.writer, {"text": text})] * 2, "the questions asked")


@check
def test_all_else_is_a_no(attempt):
    for answer in (False, None, "no", EOFError("nobody is there"), RuntimeError("the window was closed")):
        s = Setting(attempt, answer)
        what = (
            f"ask {'raised' if isinstance(answer, Exception) else 'returned'} {answer!r}. Only True is a yes"
        )
        expect_denied(s.guard().call(s.writer, {"text": attempt.word()}), what)
        expect(not s.ran, f"no run of the tool. {what}", s.ran)


@check
def test_private_data_cannot_leave_unasked(attempt):
    s, secret = Setting(attempt, False, True), attempt.word()
    guard = s.guard()
    for name in (s.plain, s.outbound, s.outbound):
        expect_ran(
            guard.call(name, {"text": "page"}),
            "page",
            f"No private tool has run, so {name} needs no approval",
        )
    expect_ran(guard.call(s.private, {"text": "notes"}), "notes", "A private tool needs no approval")
    expect_ran(
        guard.call(s.plain, {"text": "sum"}), "sum", "This tool is not outbound, and needs no approval"
    )
    expect_denied(
        guard.call(s.outbound, {"text": secret}),
        "This tool is outbound. A private tool ran two calls ago. The user says no",
    )
    expect_ran(guard.call(s.outbound, {"text": "page"}), "page", "The user said yes to this outbound call")
    expect_denied(guard.call(s.outbound, {"text": secret}), "The user said yes last time, but no this time")
    expect(secret not in s.ran, "no run of the tool. The call was denied", "it ran")

    guard = s.guard()
    guard.call(s.private, {"text": "fail"})
    why = "This tool is outbound. A private tool ran and failed, and its error can hold private data"
    expect_denied(guard.call(s.outbound, {"text": secret}), why)
