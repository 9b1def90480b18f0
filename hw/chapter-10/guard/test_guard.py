"""The autograder for homework 10.2. It needs no browser, and a function plays the user."""

from minimal_agents import Tool, ToolRegistry, ToolResult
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
    expect(worked, f"the tool's own result for {what}", getattr(got, "content", got))


def expect_denied(got, what):
    denied = isinstance(got, ToolResult) and not got.ok and got.error["kind"] == "denied"
    expect(denied, f"a ToolResult.failure of kind 'denied' for {what}", getattr(got, "content", got))
    expect_equal(got.error["retryable"], False, "the denied failure's retryable")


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
    expect_equal(kept, {s.writer: True, s.plain: False}, "the new registry's tools and their side_effects")
    expect_ran(got.call(s.plain, {"text": missing}), missing, "a tool that was kept")
    expect_equal(len(s.registry.tools()), 4, "the number of tools in the original registry")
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
        expect(got.isprintable(), f"one line, in which {char!a} is spelled out", got)
        expect(got not in shown, f"{char!a} to be spelled out in its own way, not dropped or replaced", got)
        shown.append(got)


@check
def test_who_needs_approval(attempt):
    s = Setting(attempt)
    guard = s.guard()
    for seen, wanted in [(False, [s.writer]), (True, [s.writer, s.outbound])]:
        guard.has_seen_private = seen
        got = [tool.name for tool in s.registry.tools() if guard.needs_approval(tool.name)]
        expect_equal(got, wanted, f"the tools that need approval when has_seen_private is {seen}")


@check
def test_a_yes_holds_for_one_call(attempt):
    s, text = Setting(attempt, True, False), attempt.word()
    guard = s.guard()
    expect_ran(guard.call(s.plain, {"text": "look"}), "look", "a call that needs no approval")
    expect_equal(s.questions, [], "the questions asked about it")
    got = guard.call(s.writer, {"text": text})
    expect(
        s.questions,
        "self.ask to be called with one text, question(name, arguments)",
        "no question reached the user. An except may be hiding a mistake in that line",
    )
    expect_ran(got, text, "an approved call")
    expect_denied(guard.call(s.writer, {"text": text}), "the same call again, when the user says no")
    expect_equal(s.ran, ["look", text], "the calls that reached a tool")
    expect_equal(s.questions, [asked(attempt, s.writer, {"text": text})] * 2, "the questions asked")


@check
def test_all_else_is_a_no(attempt):
    for answer in (False, None, "no", EOFError("nobody is there"), RuntimeError("the window was closed")):
        s = Setting(attempt, answer)
        what = f"a call where ask {'raises' if isinstance(answer, Exception) else 'returns'} {answer!r}"
        expect_denied(s.guard().call(s.writer, {"text": attempt.word()}), what)
        expect_equal(s.ran, [], f"what reached the tool after {what}")


@check
def test_private_data_cannot_leave_unasked(attempt):
    s, secret = Setting(attempt, False, True), attempt.word()
    guard = s.guard()
    for name in (s.plain, s.outbound, s.outbound):
        expect_ran(guard.call(name, {"text": "page"}), "page", f"{name}, before anything private was read")
    expect_ran(guard.call(s.private, {"text": "notes"}), "notes", "a private tool, which needs no approval")
    expect_ran(guard.call(s.plain, {"text": "sum"}), "sum", "a tool that sends nothing out")
    expect_denied(guard.call(s.outbound, {"text": secret}), "an outbound call two calls after a private one")
    expect_ran(guard.call(s.outbound, {"text": "page"}), "page", "an outbound call that the user approves")
    expect_denied(guard.call(s.outbound, {"text": secret}), "the next outbound call, which the user refuses")
    expect(secret not in s.ran, "a denied call not to reach the tool", "it ran")
