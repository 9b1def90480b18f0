"""The autograder for homework 8.2. Its pages are made of invented words, drawn afresh for each check."""

from minimal_agents import ToolError
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


def words(attempt, count):
    return [attempt.word() for _ in range(count)]


def hanzi(attempt, count):
    return attempt.random.sample("山水风云花草鱼鸟星月江河松竹春秋", count)


def visit(attempt, paragraphs, goal):
    url = f"https://{attempt.word()}.example/page"
    attempt.code.PAGES[url] = "\n\n".join(paragraphs)
    result = attempt.code.visit(url, goal)
    has_keys = isinstance(result, dict) and {"url", "passages", "truncated"} <= set(result)
    expect(has_keys, 'visit to return a dict with "url", "passages" and "truncated"', result)
    expect_equal(result["url"], url, 'the result\'s "url"')
    return result


def expect_field(result, key, wanted, why):
    expect(result[key] == wanted, f'"{key}" to be {wanted}. {why}', result[key])


@check
def test_splits_at_blank_lines(attempt):
    a, b, c, d = words(attempt, 4)
    text = f"\n\n{a} {b}.\n{c}.\n\n\n\n  {d}.  \n\n \n\n"
    got = attempt.code.split_passages(text, 100)
    wanted = [f"{a} {b}.\n{c}.", f"{d}."]
    expect(got == wanted, f"{wanted} from split_passages({text!r}, 100)", got)


@check
def test_cuts_long_paragraphs(attempt):
    for text in [" ".join(words(attempt, 12)), "".join(hanzi(attempt, 15)) * 5]:
        got = attempt.code.split_passages(text, 30)
        what = f"split_passages({text!r}, 30)"
        are_pieces = isinstance(got, list) and all(isinstance(p, str) and 0 < len(p) <= 30 for p in got)
        expect(are_pieces, f"a list of strings, each of 1 to 30 characters. The call was {what}.", got)
        is_whole = "".join(got).replace(" ", "") == text.replace(" ", "")
        expect(is_whole, f"all of the text, once and in order. The call was {what}.", got)


@check
def test_finds_english_terms(attempt):
    a, b, c = words(attempt, 3)
    text = f"What is THE {a.title()}, in {b}-{c}? {a.upper()}: 42 v2."
    expect_equal(attempt.code.terms(text), {a, b, c, "42", "v2"}, f"terms({text!r})")


@check
def test_finds_chinese_terms(attempt):
    a, b, c, d, e, f = hanzi(attempt, 6)
    word = attempt.word()
    for text, expected in [
        (f"{a}{b}{c}，{d}{e}", {a + b, b + c, d + e}),
        (f"{a}{b}{word.title()}{c}{d}。{f}", {a + b, word, c + d, f}),
    ]:
        expect_equal(attempt.code.terms(text), expected, f"terms({text!r})")


@check
def test_ranks_by_shared_terms(attempt):
    a, b, c, d = words(attempt, 4)
    passages = [f"the {c}", f"{a} {a} {a}", f"{b.title()} {a}.", f"{d} {b}", f"{a}x"]
    for goal, expected in [(f"the {a} {b}", [2, 1, 3]), (attempt.word(), [])]:
        got = attempt.code.rank(passages, goal)
        expect(got == expected, f"{expected} from rank({passages}, {goal!r})", got)


@check
def test_rare_terms_count_for_more(attempt):
    a, b, rare = words(attempt, 3)
    passages, goal = [f"{a} {b}", f"{b} {a}", rare, f"{a}, {b}"], f"{a} {b} {rare}"
    got = attempt.code.rank(passages, goal)
    expected = f"[2, 0, 1, 3] from rank({passages}, {goal!r}). Passage 2 scores 1. The rest score 2/3."
    expect(got == [2, 0, 1, 3], expected, got)


@check
def test_keeps_to_the_budget(attempt):
    a, b, c, d = words(attempt, 4)
    passages = [a, b * 3, c * 2, d]  # of 8, 24, 16 and 8 characters
    for ranked, budget, expected, why in [
        ([2, 0], 100, [a, c * 2], "Return the ranked passages in the page's order."),
        ([3, 2, 0], 24, [c * 2, d], "The best two fill the budget exactly."),
        ([2, 1, 0], 30, [a, c * 2], "Passage 1 does not fit. Passage 0 still does."),
        ([1], 23, [], "Never cut a passage."),
    ]:
        got = attempt.code.fit(list(passages), list(ranked), budget)
        expect(got == expected, f"{expected} from fit({passages}, {ranked}, {budget}). {why}", got)


@check
def test_visit_returns_the_evidence(attempt):
    topic, detail = words(attempt, 2)
    filler = [" ".join(words(attempt, 15)) for _ in range(6)]
    evidence = f"The {topic} {detail} is {attempt.random.randrange(100, 999)}."
    result = visit(attempt, [*filler, evidence], f"{topic} {detail}")
    expect_field(result, "passages", [evidence], "Only the last paragraph matches.")
    expect_field(result, "truncated", False, "Every matching passage was returned.")

    mentions = [f"{topic} {text}" for text in filler]  # 143 characters each, so two fit beside the evidence
    result = visit(attempt, [*mentions, evidence], f"{topic} {detail}")
    expect_field(result, "passages", [*mentions[:2], evidence], "Seven passages match. Three fit in BUDGET.")
    expect_field(result, "truncated", True, "Some matching passages were left out.")

    got = visit(attempt, [" ".join([topic, *words(attempt, 35)])], topic)["passages"]
    is_cut = isinstance(got, list) and len(got) == 1 and topic in got[0] and len(got[0]) <= 200
    expected = "one passage of at most LONGEST characters. The paragraph is long. Only its start matches."
    expect(is_cut, expected, got)


@check
def test_visit_explains_a_miss(attempt):
    result = visit(attempt, words(attempt, 3), attempt.word())
    expect_field(result, "passages", [], "Nothing matches.")
    expect_field(result, "truncated", False, "Nothing matches.")
    note = result.get("note")
    expect(isinstance(note, str) and note.strip(), 'a "note" that says what to try next', result)
    word = attempt.word()
    found = visit(attempt, [word], word)
    expect(found.get("note") != note, 'no such "note" this time. A passage matches.', found)
    url = f"https://{attempt.word()}.example/missing"
    expected = f"visit({url!r}, ...) to raise ToolError. That URL is not in PAGES."
    error = expect_raises(ToolError, lambda: attempt.code.visit(url, "opening hours"), expected)
    expect(url in str(error), f"the error's message to name {url}", str(error))
