"""The autograder for homework 11.2. The chooser is the word-overlap baseline, which is no language model.

The questions below are model-labelled, and none is among the practice questions. Write your descriptions
without reading them: a test that you have studied no longer measures anything.
"""

from rich.cells import cell_len as width

from minimal_agents import Tool, ToolError
from minimal_agents.course.checks import check, expect
from minimal_agents.evaluation import lint
from minimal_agents.offline.baseline import choose_tool

NAMES = ["desk_a", "desk_b", "desk_c", "desk_d"]
LONGEST = 200
ADVICE = "Run your file, and read the practice misses. Use the words that people ask with"
ENGLISH = {
    "desk_a": """List everything I borrowed this term. | Is my library account clear?
        | When is Middlemarch due? | Are any of my books overdue? | How big is my fine?
        | Could I renew the chemistry book? | What do I still have out from the library?
        | Show my loans and their due dates.""",
    "desk_b": """Read me the menu. | What does the canteen have on Friday? | Anything spicy for lunch?
        | Is there fish at dinner? | Which dishes are vegetarian? | Is congee on the breakfast menu?
        | What food is the canteen serving? | I'm hungry. What's for dinner?""",
    "desk_c": """When is the last bus? | Send me the shuttle timetable. | Is there a bus on Sundays?
        | How often does the shuttle run? | What leaves for the station after six?
        | Does the bus go past the gym? | Which stop is first on the timetable?
        | I missed the shuttle. Is there another?""",
    "desk_d": """My desk lamp is broken. | Send someone to repair the window.
        | The shower in my dorm is leaking. | Can you fix the door of room 305?
        | The heater in our dorm stays cold. | I'd like to report a broken lock.
        | The socket in room 412 needs repair. | A pipe has burst in the dorm!""",
    None: """Good morning! | What day is it today? | Which star is nearest?
        | How do I get better at chess? | Thanks for the information. | Tell me a joke.
        | What is a good name for a student band? | Is the campus pretty in autumn?""",
}
CHINESE = {
    "desk_a": """列出我这学期的借阅记录。 | 我在图书馆还有没还的吗？ | 《围城》哪天到期？
        | 我借的书有逾期的吗？ | 罚款一共多少？ | 那本化学教材还能续借吗？ | 我从图书馆借了几本？
        | 看看我借阅的图书几号到期。""",
    "desk_b": """把菜单念给我听。 | 周五食堂有什么？ | 午餐有辣的吗？ | 晚餐有鱼吗？ | 哪些菜品是素食？
        | 早餐菜单上有粥吗？ | 食堂现在供应什么？ | 饿了，晚餐吃啥？""",
    "desk_c": """末班校车是几点？ | 把校车时刻表发给我。 | 周日有校车吗？ | 校车多久一趟？
        | 六点以后还有去火车站的吗？ | 校车经过体育馆吗？ | 时刻表上第一个站点是哪儿？
        | 没赶上，下一趟几点发车？""",
    "desk_d": """我的台灯坏了。 | 派人来维修一下窗户。 | 宿舍的淋浴漏水。 | 305房间的门要报修。
        | 我们宿舍暖气不热。 | 门锁坏了，我要报修。 | 412房间的插座需要维修。 | 宿舍水管爆了！""",
    None: """早上好！ | 今天星期几？ | 最近的恒星是哪颗？ | 怎样才能下好象棋？ | 谢谢你提供的信息。
        | 说点好玩的。 | 给学生乐队起个名字。 | 秋天的校园好看吗？""",
}


def schemas_of(attempt):
    texts = attempt.code.descriptions()
    is_complete = isinstance(texts, dict) and all(isinstance(texts.get(name), str) for name in NAMES)
    expect(is_complete, f"a dict with a string for each of {', '.join(NAMES)}", texts)
    for name in NAMES:
        expected = f"at most {LONGEST} characters for {name}. A Chinese character counts as 2"
        expect(width(texts[name]) <= LONGEST, expected, width(texts[name]))
    names = attempt.random.sample(NAMES, len(NAMES))  # no tool gains by coming first
    return [{"type": "function", "function": {"name": name, "description": texts[name]}} for name in names]


def right_of_eight(attempt):
    """For each label, how many of its questions were chosen rightly, in the language that did better."""
    schemas = schemas_of(attempt)

    def score(questions):
        return {
            label: sum(choose_tool(question, schemas) == label for question in text.split("|"))
            for label, text in questions.items()
        }

    return max(score(ENGLISH), score(CHINESE), key=lambda right: sum(right[name] for name in NAMES))


def repair_tool(attempt):
    parameters = attempt.code.repair_parameters()
    try:
        return Tool("desk_d", "Report a fault for repair.", parameters, print)
    except ValueError as error:
        expect(False, "repair_parameters to return a JSON Schema", str(error))


@check
def test_new_questions_reach_the_right_tool(attempt):
    right = right_of_eight(attempt)
    total = sum(right[name] for name in NAMES)
    expect(
        total >= 24, f"at least 24 of 32 new questions right, by the word-overlap baseline. {ADVICE}", total
    )


@check
def test_no_tool_is_left_behind(attempt):
    right = right_of_eight(attempt)
    for name in NAMES:
        expected = f"at least 5 of 8 right for {name}, by the word-overlap baseline. {ADVICE}"
        expect(right[name] >= 5, expected, right[name])


@check
def test_no_call_where_none_fits(attempt):
    right = right_of_eight(attempt)
    total = sum(right[name] for name in NAMES)
    expect(total >= 16, f"at least 16 of 32 new questions right, before this check counts. {ADVICE}", total)
    expected = (
        "no call for at least 7 of 8 questions that no tool fits, by the word-overlap baseline. "
        "Drop words that could be in any question, such as today (今天), student (学生) or information (信息)"
    )
    expect(right[None] >= 7, expected, right[None])


@check
def test_the_parameters_are_described(attempt):
    tool = repair_tool(attempt)
    names = sorted(tool.parameters.get("properties", {}))
    expect(names == ["problem", "room", "urgency"], "the properties problem, room and urgency", names)
    findings = [str(finding) for finding in lint([tool])]
    expect(not findings, "no lint findings", findings)


@check
def test_the_parameters_are_bounded(attempt):
    tool = repair_tool(attempt)

    def accepts(arguments):
        try:
            tool.validate(arguments)
        except ToolError:
            return False
        return True

    good = {"problem": attempt.word(), "room": attempt.random.randrange(102, 699), "urgency": "normal"}
    for change in [{}, {"room": 101}, {"room": 699}, {"urgency": "urgent"}, {"problem": "x" * 200}]:
        expect(accepts(good | change), f"the schema to accept {good | change}", "it was refused")
    for change in [{"room": 100}, {"room": 700}, {"room": 101.5}, {"urgency": attempt.word()}]:
        expect(not accepts(good | change), f"the schema to refuse {change}", "it was accepted")
    expect(
        not accepts(good | {"problem": "x" * 201}),
        "the schema to refuse a problem of 201 characters. Set maxLength",
        "it was accepted",
    )
    for name in good:
        rest = {key: value for key, value in good.items() if key != name}
        expect(
            not accepts(rest),
            f"the schema to refuse a call with no {name}. List it in required",
            "it was accepted",
        )
