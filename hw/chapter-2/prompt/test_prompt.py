"""The autograder for homework 2.1. Each check makes up its own tools, so a pasted prompt cannot pass."""

from minimal_agents.course.checks import check, expect, expect_equal


def fresh_tools(attempt, count):
    return [
        {
            "name": f"find_{attempt.word()}",
            "description": f"Look up a {attempt.word()}.",
            "example": f"{attempt.word()} {attempt.word()}",
        }
        for _ in range(count)
    ]


def fresh_history(attempt):
    return [
        {"role": "user", "content": attempt.word()},
        {"role": "assistant", "content": f"Final: {attempt.word()}"},
    ]


def action_of(tool):
    return f'Action: {tool["name"]}("{tool["example"]}")'


def rendered_lines(attempt, tools):
    text = attempt.code.render_tools(tools)
    expect(isinstance(text, str), "render_tools to return one string", text)
    return [line for line in text.splitlines() if line.strip()]


def prompt_for(attempt, tools):
    role = f"You work for the {attempt.word()} museum."
    prompt = attempt.code.build_prompt(role, tools)
    expect(isinstance(prompt, str), "build_prompt to return one string", prompt)
    expect(role in prompt, f"the prompt to include {role!r}. Use the role passed in.", prompt)
    return prompt


@check
def test_writes_an_example_action(attempt):
    [tool] = fresh_tools(attempt, 1)
    expect_equal(attempt.code.example_action(tool), action_of(tool), f"example_action({tool})")


@check
def test_gives_each_tool_a_line(attempt):
    tools = fresh_tools(attempt, attempt.random.randint(3, 5))
    lines = rendered_lines(attempt, tools)
    expect(len(lines) == len(tools), f"{len(tools)} lines for the {len(tools)} tools passed in", lines)
    for number, (tool, line) in enumerate(zip(tools, lines, strict=True), 1):
        for part in (tool["description"], action_of(tool)):
            expect(part in line, f"line {number} to include {part!r}", line)


@check
def test_joins_a_long_description(attempt):
    [tool] = fresh_tools(attempt, 1)
    first, second = tool["description"], f"Takes a {attempt.word()}."
    tool["description"] = f"{first}\n        {second}"
    lines = rendered_lines(attempt, [tool])
    joined = f"{first} {second}"
    expect(
        any(joined in line for line in lines),
        f"{joined!r} on one line. The description was {tool['description']!r}.",
        lines,
    )


@check
def test_prompt_has_all_its_parts(attempt):
    tools = fresh_tools(attempt, 2)
    prompt = prompt_for(attempt, tools)
    for tool in tools:
        for part in (tool["description"], action_of(tool)):
            expect(part in prompt, f"the prompt to include {part!r}. List the tools passed in.", prompt)
    for label in ("Observation:", "Final:"):
        expect(label in prompt, f"a rule for {label!r} in the prompt. Use ':', not '：'.", prompt)
    rules = prompt
    for tool in tools:
        rules = rules.replace(action_of(tool), "", 1)
    expected = "a rule for 'Action:' in the prompt. The tools' examples are not enough. Use ':', not '：'."
    expect("Action:" in rules, expected, prompt)


@check
def test_prompt_without_tools(attempt):
    prompt = prompt_for(attempt, [])
    expect("Final:" in prompt, "a rule for 'Final:' in the prompt, even with no tools", prompt)
    for label in ("Action:", "Observation:"):
        expect(label not in prompt, f"no {label!r} in the prompt. The list of tools is empty.", prompt)


@check
def test_messages_are_in_order(attempt):
    prompt, question = f"You are {attempt.word()}.", f"Where is {attempt.word()}?"
    for history in ([], fresh_history(attempt)):
        wanted = [{"role": "system", "content": prompt}, *history, {"role": "user", "content": question}]
        expect_equal(attempt.code.build_messages(prompt, history, question), wanted, "the messages")


@check
def test_history_is_left_alone(attempt):
    history = fresh_history(attempt)
    before = [dict(message) for message in history]
    messages = attempt.code.build_messages(attempt.word(), history, attempt.word())
    expect(history == before, f"history to be {before}. build_messages must not change it.", history)
    expect(isinstance(messages, list) and messages is not history, "a new list of messages", messages)
