"""Chapter 17, as far as it needs no torch. tests/real_model/test_training.py has the rest."""

import random
import re
import unicodedata
from xml.etree import ElementTree

import pytest
from support import chapter_modules, needs

needs("tokenizers", "local")

from minimal_agents.evaluation import read_cases

chapters, data, tokens, measure, showing, shop, held_out = chapter_modules(
    17, "_chapters", "_data", "_tokens", "_measure", "_showing", "_shop", "_held_out"
)
NAMES = [name for pair in shop.ITEMS + shop.CITIES for name in pair]
NAMES += [name for fill in data.DESK_WORDINGS["fill"].values() for name in fill["product"]]
FILLED = re.compile("|".join([r"\{\w+\}", r"[ac]?\d+", *sorted(map(str.casefold, NAMES), key=len)[::-1]]))


def wording_of(question):
    """What is left without ids, numbers, products, cities, case and punctuation."""
    return re.sub(r"\W", "", FILLED.sub("_", unicodedata.normalize("NFKC", question).casefold()))


def test_a_question_with_fresh_values_is_the_same_wording():
    assert wording_of("Send my Kettle, A123, to 北京!") == wording_of("send my {item} A9 to {city}")
    assert wording_of("Cancel A123.") != wording_of("Refund A123.")


def test_training_shares_no_wording_with_what_measures_it():
    tested = [case.question for file in chapters.CASE_FILES for case in read_cases(file)]
    tested += [task.question for task in chapters.held_out_tasks()]
    desk, frames = data.DESK_WORDINGS, data.SHOP_WORDINGS["frames"]
    trained = []  # every wording that `train` or `reinforce` can draw, on any seed
    for language in chapters.LANGUAGES:
        trained += [wording for group in desk["groups"] for wording in group[language]]
        trained += [question for question, *_ in desk["chat"][language] + desk["whole"][language]]
        trained += [
            frame.replace("{request}", request)
            for requests in data.SHOP_WORDINGS.values()
            for request in requests[language]
            for frame in ["{request}", *frames[language]]
        ]
    unseen = set(map(wording_of, tested))
    assert len(unseen) > 250
    assert [wording for wording in trained if wording_of(wording) in unseen] == []
    assert not {task.kind for task in data.shop_tasks(1, random.Random(0))} & set(held_out.NEW_KINDS)


@pytest.fixture
def slipped():
    return data.played(chapters.make_task("cancel", "{customer}: cancel the {item}", "en", 1), slip=True)


def test_a_slip_meets_the_real_tools_error_and_is_put_right(slipped):
    _, _, slip, error, *rest = slipped["messages"]
    assert (slip["weight"], "Call list_orders" in error["content"]) == (0, True)
    names = [call["function"]["name"] for message in rest for call in message.get("tool_calls", ())]
    assert names == ["list_orders", "cancel_order"]


@pytest.mark.parametrize("language", chapters.LANGUAGES)
def test_first_replies_cover_every_tool_and_none(language):
    replies = [each["messages"][1] for each in data.first_replies(language, random.Random(0))]
    called = {
        reply["tool_calls"][0]["function"]["name"] if "tool_calls" in reply else None for reply in replies
    }
    assert called == {None, *(tool.name for tool in chapters.DESK.tools())}
    assert "{order}" not in str(replies)


class Words:
    """A template whose tokens are words, with "." to end a turn."""

    def encode(self, messages, tools):
        return [*(word for m in messages for word in [m["role"], *m["content"].split(), "."]), "assistant"]


def test_only_the_assistants_own_words_and_its_end_mark_count():
    encoder = object.__new__(tokens.Encoder)
    encoder.template, encoder.end = Words(), "."
    turns = [("system", "rules"), ("user", "hi"), ("assistant", "slip"), ("tool", "no"), ("assistant", "a b")]
    messages = [{"role": role, "content": text} for role, text in [*turns, ("tool", "unread")]]
    messages[2]["weight"] = 0
    example = encoder.encode(messages, [])
    assert example.prefix == ("system", "rules", ".")
    assert " ".join(example.tokens) == "user hi . assistant slip . tool no . assistant a b ."
    assert example.weights == [0] * 10 + [1] * 3
    messages[4]["cut_off"] = True
    assert encoder.encode(messages, []).tokens == example.tokens[:-1]


def test_packing_loses_nothing_and_never_mixes_prefixes():
    dice = random.Random(0)
    examples = [tokens.Example((n % 2,), [n] * dice.randint(20, 450), []) for n in range(200)]
    packs = tokens.packed(examples, seed=1)
    assert sorted(each.tokens[0] for pack in packs for each in pack) == list(range(200))
    assert all(len({each.prefix for each in pack}) == 1 for pack in packs)
    assert {pack[0].prefix for pack in packs[-3:]} == {(0,), (1,)}
    assert tokens.packed([], seed=1) == []


def marks(model, *verdicts):
    shared = {"model": model, "set": "cases", "part": "a call", "calls": [], "text": ""}
    return [
        shared | {"question": f"q{n}\x1b", "language": ("en", "zh")[n % 2], "verdict": verdict}
        for n, verdict in enumerate(verdicts)
    ]


def test_a_comparison_counts_both_ways_and_lists_what_got_worse(capsys):
    before = marks("old", "right", "right", "missed_call", "missed_call", "missed_call")
    after = marks("new", "right", "wrong_tool", "right", "right", "wrong_tool")
    report = measure.compared(before, after)
    assert report["scores"]["cases"] == {"total": 5, "before": 2, "after": 3, "fixed": 2, "broken": 1, "p": 1}
    assert report["scores"]["cases: zh"]["broken"] == 1
    showing.show_scores(report)
    showing.show_worse(report)
    said = capsys.readouterr().out
    assert re.search(r"cases +5 +40% \(12-77\) +60% \(23-88\) +2 +1 ", said)
    assert said.endswith("wrong now: 1\n  wrong_tool      q1\\x1b\n")


def test_the_default_questions_are_a_fifth_of_each_set_in_both_languages():
    some, every = measure.questions(False), measure.questions(True)
    assert len(some) == len(every) // 5
    assert len({(language, type(each)) for language, each in some}) == 4
    assert len({repr(each) for _, each in every}) == len(every)  # the journal tells them apart by this


@pytest.mark.parametrize("losses", [[0.0], [2.0, 1.0, 0.5]])
def test_the_curve_has_a_dot_for_each_step(losses):
    heights = [
        float(dot.get("cy"))
        for dot in ElementTree.fromstring(showing.loss_svg(losses)).findall(".//{*}circle")
    ]
    assert (len(heights), heights) == (len(losses), sorted(heights))


@pytest.mark.parametrize("language", chapters.LANGUAGES)
def test_a_thought_names_the_order_and_the_status_that_the_tool_gave(language):
    task = chapters.make_task("refund_refused", "{customer} {item}", language, 3)
    *_, result, refusal = data.played(task)["messages"]
    order, item = task.names["order"], task.names["item"]
    status = task.start.orders[order].status
    assert f'"{order}": "{item}, {status}"' in result["content"]
    assert re.search(f"{item}.*{order}.*delivered.*{status}", refusal["content"])


def test_an_opening_teaches_no_end_mark_unless_the_reply_ends_there():
    goes_on = data.opening(chapters.make_task("cancel", "{customer} {item}", "en", 1))["messages"][-1]
    ends = data.opening(chapters.make_task("no_id", "{item}", "en", 1))["messages"][-1]
    assert (goes_on["cut_off"], ends["cut_off"]) == (True, False)


def test_two_questions_get_both_calls_in_one_reply():
    first, *_, second = (
        c for c in data.first_replies("en", random.Random(0)) if "tool_calls" in c["messages"][1]
    )
    calls = data.both(first, second)["messages"][1]["tool_calls"]
    assert [call["function"] for call in calls] == [
        each["messages"][1]["tool_calls"][0]["function"] for each in (first, second)
    ]


def test_whole_exchanges_leave_the_shop_as_it_was():
    def results():
        runs = [each for language in chapters.LANGUAGES for each in data.whole_exchanges(language)]
        return [each["messages"][2]["content"] for each in runs]

    first = results()
    assert first == results()
    assert '"ok": true' in first[0]
