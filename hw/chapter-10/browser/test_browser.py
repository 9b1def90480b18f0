"""The autograder for homework 10.1. It puts pages of its own into one tab of a real browser."""

import inspect

from minimal_agents import Tool, ToolError
from minimal_agents._internal.background import wait_for
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises, tab


def tools_on(attempt, html):
    tools = attempt.code.PageTools(tab())
    wait_for(tab().set_content(f"<title></title>{html}"))
    return tools


def run(awaitable):
    got = wait_for(awaitable)
    if inspect.iscoroutine(got):
        got.close()
        expect(False, "a value. Is an await missing?", "a coroutine")
    return got


def button(name, extra=""):
    """When it is clicked, it adds its name to the page's title."""
    return f"<button {extra} onclick=\"document.title += '[{name}]'\">{name}</button>"


def clicked():
    return wait_for(tab().title())


def expect_mentions(error, *parts):
    for part in parts:
        expect(part in str(error).lower(), f"{part!r} in the error's message", str(error))


@check
def test_find_lists_usable_buttons(attempt):
    first, second, off, unseen = (attempt.word() for _ in range(4))
    html = f"{button(first)}<a href='#'>a link</a>{button(off, 'disabled')}{button(unseen, 'hidden')}"
    got = run(tools_on(attempt, html + button(second)).find())
    wanted = [first, second]
    expect(got == wanted, f"{wanted} from find(). {off!r} is disabled, and {unseen!r} is hidden", got)


@check
def test_click_takes_the_exact_name(attempt):
    name = attempt.word()
    run(tools_on(attempt, button(f"{name} all") + button(name, "disabled") + button(name)).click(name))
    expect(clicked() == f"[{name}]", f"one click, on [{name}]. The name must match exactly", clicked())


@check
def test_failed_click_explains_itself(attempt):
    missing, twice, off, usable = (attempt.word() for _ in range(4))
    tools = tools_on(attempt, button(twice) * 2 + button(off, "disabled") + button(usable))
    for name, why in [(missing, "no button"), (twice, "two buttons"), (off, "only a disabled button")]:
        expected = f"ToolError from click({name!r}). The page has {why} with that name"
        error = expect_raises(ToolError, lambda name=name: run(tools.click(name)), expected)
        expect_mentions(error, "click", name, twice, usable)
        expect_equal(error.retryable, False, "error.retryable")
        expect(not clicked(), "no click. When click fails, it must press nothing", clicked())


@check
def test_wait_returns_when_the_text_shows(attempt):
    text = attempt.word()
    tools = tools_on(attempt, f"<p hidden>{text}</p><div>Loading</div>")
    show_later = "(div, html) => { setTimeout(() => div.innerHTML = html, 150) }"
    wait_for(tab().eval_on_selector("div", show_later, f"<p>Found {text}</p><p>{text} again</p>"))
    try:
        run(tools.wait(text, 10))
    except ToolError as error:
        expected = (
            f"wait({text!r}, 10) to return. The text shows after 0.15 s. The page also has a hidden copy"
        )
        expect(False, f"{expected}. Skip hidden text. Give Playwright milliseconds", str(error))
    shown = wait_for(tab().inner_text("body"))
    expect(text in shown, f"{text!r} on the page. wait returned too early", shown)


@check
def test_wait_gives_up_and_says_what_it_saw(attempt):
    text, shown = attempt.word(), attempt.word()
    tools = tools_on(attempt, f"<p>{shown}</p><p hidden>{text}</p>")
    expected = "ToolError from wait. The text stays hidden"
    error = expect_raises(ToolError, lambda: run(tools.wait(text, 0.05)), expected)
    expect_mentions(error, "wait", text, shown)
    expect_equal(error.retryable, True, "error.retryable")


@check
def test_side_effects_are_declared(attempt):
    def declared(tools):
        expect(isinstance(tools, list) and all(isinstance(t, Tool) for t in tools), "a list of Tools", tools)
        return dict(sorted((tool.name, tool.side_effects) for tool in tools))

    group = attempt.code.PageTools(tab())
    looking = {"find": False, "read": False, "wait": False}
    acting = {"click": True, "fill": True, "open": True}
    expect_equal(declared(group.tools()), acting | looking, "each tool's side_effects")
    expect_equal(declared(group.tools(read_only=True)), looking, "the tools with read_only=True")
