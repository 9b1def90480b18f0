"""Both forms, played by the script, on texts that it has never seen."""

import re

import pytest
from support import ROOT, needs_libraries_of, python

needs_libraries_of(6)

from langchain_openai import ChatOpenAI

from minimal_agents import HelloAgentsLLM, ScriptedLLMBackend
from minimal_agents.offline import OfflineModel
from minimal_agents.qa import file_agent
from minimal_agents.qa.workflow import ask_files
from minimal_course.scripts.file_qa import script

EXAMPLES = ROOT / "examples/chapter-6"


def scripted_agent(folder):
    return file_agent(HelloAgentsLLM(backend=ScriptedLLMBackend(script)), folder)


@pytest.fixture(params=["agent", "workflow"], scope="module")
def ask(request):
    if request.param == "agent":
        yield lambda folder, question: scripted_agent(folder).run(question)
        return
    with OfflineModel(script) as model:
        llm = ChatOpenAI(**model.endpoint)
        yield lambda folder, question: ask_files(llm, folder, question).text


def cited(answer):
    return re.findall(r"(?m)\[([^\[]+:\d+)\]$", answer)


@pytest.mark.parametrize(
    ("question", "places"),
    [
        ("Who founded the bakery?", ["history.txt:1"]),
        ("WHO CARRIES THE OVEN", ["history.txt:2"]),
        ("When did the bakeries stop selling bread?", ["history.txt:3"]),
        ("what did marta olsen buy", ["history.txt:4"]),
        ("Where does the C++ class meet?", ["history.txt:5"]),
        ("What fills {name} in the template (if any)?", ["history.txt:6"]),
        ("Where are the cats?", ["history.txt:8"]),
        ("How much do students pay?", ["club/handbook.md:6"]),
        ("What are the fees?", [f"club/handbook.md:{line}" for line in (3, 5, 6)]),
        ("Where is the boathouse's spare key?", [f"club/handbook.md:{line}" for line in (10, 11)]),
        ("What should I bring?", [f"club/handbook.md:{line}" for line in (13, 15, 16)]),
        ("Can a guest row?", [f"club/handbook.md:{line}" for line in (1, 19, 20)]),
        ("林晓梅买了什么？", ["日记.txt:1"]),
        ("赵大勇把自行车借给了谁", ["日记.txt:2"]),
        ("谁用python写了程序", ["日记.txt:3"]),
        ("红烧肉要炖多久", ["日记.txt:4"]),
        ("猫叫什么名字", ["日记.txt:5"]),
        ("报销的发票要在多少天内提交？", ["制度/员工手册.md:3", "制度/员工手册.md:5"]),
        ("每年有几天年假", ["制度/员工手册.md:9"]),
        ("食堂的营业时间是什么", [f"制度/员工手册.md:{line}" for line in (12, 14, 15, 16)]),
    ],
)
def test_cites_the_lines_that_answer(ask, folder, question, places):
    answer = ask(folder, question)
    assert cited(answer) == places
    assert "Scripted" in answer


@pytest.mark.parametrize(
    "question",
    [
        "When is Marta Olsen's birthday?",
        "when is marta olsen's birthday",
        "What is the price of rye bread?",
        "Did Ingrid buy cherry orchards?",
        "Who won the World Cup?",
        "林晓梅的生日是哪天",
        "赵大勇喜欢吃什么",
        "林晓梅在淘宝买了什么",
        "Where is the mill located?",
        "邮局位于哪里",
        "缝纫机是什么牌子",
        "今天天气怎么样",
        "[(*?\\",
        "",
    ],
)
def test_says_not_found(ask, folder, question):
    answer = ask(folder, question)
    assert answer.startswith("Not found in the files.")
    assert not cited(answer)


@pytest.mark.parametrize(
    ("question", "place", "missed"),
    [
        ("Who transported the ovens across the river?", "history.txt:2", "transported"),
        ("林晓梅在旧货市场买了什么家具", "日记.txt:1", "家具"),
    ],
)
def test_one_missed_keyword_is_forgiven_and_named(ask, folder, question, place, missed):
    answer = ask(folder, question)
    assert cited(answer) == [place]
    assert missed in answer


@pytest.mark.parametrize(
    ("question", "places"),
    [
        ("云天明买了什么送给谁", ["santi.txt:24"]),
        ("What did Yun Tianming buy, and for whom?", ["santi_en.txt:24"]),
        ("云天明把哪颗恒星赠予程心", ["santi.txt:24"]),
        ("云天明把哪颗星星赠予程心", []),
        ("Which sun does Yun Tianming purchase for Cheng Xin?", []),
        ("云天明和程心的婚礼在哪里", []),
        ("What do Yun Tianming's three fairy tales secretly mean?", []),
        ("云天明的三个童话有什么隐喻", []),
        ("云天明讲了哪三个童话", ["santi.txt:30"]),
        ("云天明的三个童话有什么寓意", []),
        ("What do Yun Tianming's fairy tales mean?", []),
    ],
)
def test_the_synopsis(ask, question, places):
    assert cited(ask(EXAMPLES / "knowledge", question)) == places


def test_a_common_noun_tagged_as_a_name_is_not_only_a_name(ask, tmp_path):
    (tmp_path / "课表.txt").write_text("林晓梅给赵大勇补英语。\n", "utf-8")
    assert cited(ask(tmp_path, "林晓梅辅导赵大勇英语吗")) == ["课表.txt:1"]


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("Where is the staging server located?", 1),
        ("Where exactly is the staging server situated?", 1),
        ("What is the location of the staging server?", 1),
        ("仓库位于哪里", 2),
        ("仓库坐落在哪里", 2),
        ("仓库坐落于何处", 2),
        ("仓库的具体位置在哪", 2),
    ],
)
def test_words_that_frame_a_question_are_not_keywords(ask, tmp_path, question, line):
    (tmp_path / "a.txt").write_text("The staging server lives in Frankfurt.\n仓库在苏州。\n", "utf-8")
    answer = ask(tmp_path, question)
    assert cited(answer) == [f"a.txt:{line}"]
    assert "They lack" not in answer


def test_the_synopses_have_the_same_lines():
    assert len({len(path.read_bytes().splitlines()) for path in (EXAMPLES / "knowledge").iterdir()}) == 1


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_windows_files(ask, tmp_path, encoding):
    (tmp_path / "会议 [旧].txt").write_bytes("会议纪要\r\n下次例会由孙建国主持。\r\n".encode(encoding))
    assert "下次例会由孙建国主持。 [会议 [旧].txt:2]" in ask(tmp_path, "谁主持下次例会")


@pytest.mark.parametrize("question", ["Where did the ferry sink?", "When did the ferry pass the lighthouse?"])
def test_keywords_with_more_hits_than_grep_lists(ask, tmp_path, question):
    lines = ["The ferry left.", "A lighthouse shone.", "Gulls passed."] * 700
    lines.append("The ferry passed the lighthouse at noon, to sink off Skye.")
    (tmp_path / "log.txt").write_text("\n".join(lines))
    assert cited(ask(tmp_path, question)) == ["log.txt:2101"]


def test_more_files_than_grep_lists(ask, tmp_path):
    for number in range(120):
        (tmp_path / f"{number:03}.txt").write_text("An invoice came.\nThe piano was tuned.\n")
    (tmp_path / "z.txt").write_text("The piano invoice is for 80 euros.\n")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\0\0\0\x01piano")
    assert cited(ask(tmp_path, "How much is the piano invoice?")) == ["z.txt:1"]


def test_the_rarer_keyword_decides_between_lines(ask, tmp_path):
    lines = ["Tea is served with scones."] * 3 + ["Tea is served with quince."]
    (tmp_path / "menu.txt").write_text("\n".join(lines))
    assert cited(ask(tmp_path, "Is tea served with scones or quince?")) == ["menu.txt:4"]


def test_long_lines(ask, tmp_path):
    padding = "Nothing of note. " * 300
    (tmp_path / "book.txt").write_text(
        f"{padding}\n{padding}\n{padding}The vicar hid the map. {padding[:900]}\n"
    )
    answer = ask(tmp_path, "Who hid the map?")
    assert cited(answer) == ["book.txt:3"]
    assert "The vicar hid the map." in answer
    assert len(answer) < 500


def test_the_agent_takes_a_second_question(folder):
    agent = scripted_agent(folder)
    first = agent.trace("Who founded the bakery?")
    second = agent.trace("Where does the cat sleep?", first.messages)
    assert cited(second.answer) == ["history.txt:8"]
    ids = [message["tool_call_id"] for message in second.messages if message["role"] == "tool"]
    assert len(ids) == len(set(ids))


def test_the_script_says_what_it_does_not_cover():
    turn = script([{"role": "user", "content": "Hello"}], [{"function": {"name": "get_weather"}}])
    assert "outside my script" in turn["content"]


def test_the_agent_and_the_script_load_no_langchain():
    code = "import sys, minimal_agents.qa, minimal_course.scripts.file_qa\n"
    code += "assert not [name for name in sys.modules if name.startswith('langchain')]"
    assert python("-c", code).returncode == 0


def test_an_example_takes_a_folder_and_a_question(folder):
    assert "[日记.txt:4]" in python(EXAMPLES / "single_agent.py", folder, "红烧肉要炖多久").stdout
    assert "is not a folder" in python(EXAMPLES / "single_agent.py", folder / "missing").stderr
