"""How the file script imitates reading: by the keywords of a question, and the lines that have them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from rich.cells import cell_len

from minimal_agents.qa.evidence import Place

# The keywords of a question, in Chinese or English, and the pattern that finds each.

_MOST_KEYWORDS, _LONGEST = 12, 60

_ENGLISH_FILLER = """a about according after all also am an and any anyone anything are as at be been before
being but by called can could describe did do document documents does doing done during each explain file
files for from get gets got had happen happened happens has have he her here him his how i if in into is it
its kind many may me mention mentioned might much must my name named need needed needs no not notes of on or
our please said say says shall she should so some someone something tell than that the their them then there
these they this those to us was we were what when where which who whom whose why will with would you your"""
_CHINESE_FILLER = """
请问 请 告诉 介绍 一下 知道 什么样 是不是 有没有 是否 是 有 没有 叫 叫做 叫作 名字 时候 时间 地方
哪儿 哪天 多少 多久 多长 多大 多长时间 进行 需要 要 可以 能 会 应该 该 用 做 去 来 说 提到 文件 文档
笔记 里 中 内 上 下 人 者 个 一个 都 也 还 又 就 才 最 不 没 很 在 的 了 和 与 把 被 给 为 对 从 得
到 发生 分别 到底 究竟 一共 总共"""
# These only frame a question: "Where is it located?" asks no more than "Where is it?"
_FRAMING = """located situated location whereabouts exactly actually approximately roughly
occur occurs occurred 位于 坐落 坐落于 地处 位置 所在 所在地 具体 大概 大约"""
_FILLER = frozenset(f"{_ENGLISH_FILLER} {_CHINESE_FILLER} {_FRAMING}".split())
_FILLER_TAGS = ("u", "p", "c", "r", "y", "e", "q", "x")  # particles, prepositions, pronouns and the like
# These say what sort of answer is wanted. The answer itself seldom has them.
_ASKING = re.compile(
    r"(?i)\bhow (?:long|often|old|far|big|soon)\b|\b(?:what|which) (?:time|day|date|year|type|sort)\b"
    r"|\b\w+n['’]t\b|['’](?:s|re|ve|ll|d|m)\b|(?:哪[一几]?|几|多少)[个位种些度年月天号点次岁钱艘本条件家只颗张名楼层]"
)
# A run of Chinese (group 1), or any other word. 3.14, 9:30, C++ and C# each stay whole.
_TOKEN = re.compile(r"([\u3400-\u9fff]+)|(?:[^\W\u3400-\u9fff]|(?<=\d)[.:,](?=\d))+(?:\+\+|#)?")

_IRREGULAR = """begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
child children, choose chose chosen, come came, die dying, draw drew drawn, drink drank, drive drove driven,
eat ate eaten, fall fell fallen, feed fed, fight fought, find found, flee fled, fly flew flown,
give gave given, go went gone, grow grew grown, hide hid hidden, hold held, keep kept, know knew known,
lead led, leave left, lose lost, make made, man men, mean meant, meet met, pay paid, person people, run ran,
see saw seen, sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent,
stand stood, steal stole stolen, take took taken, teach taught, think thought, throw threw thrown,
wear wore worn, win won, woman women, write wrote written"""
_FAMILIES = {form: family.split() for family in _IRREGULAR.split(",") for form in family.split()}
_ASCII = "(?a)"  # or \b would see no edge between an English word and the Chinese beside it


@dataclass(frozen=True)
class Keyword:
    text: str
    start: int  # where it stands in the question
    is_name: bool = False  # or a number: something that no synonym can stand for
    is_verb: bool = False  # known only in Chinese
    may_be_common: bool = False  # a doubtful name: rjieba tags both 淘宝 (Taobao) and 恒星 (star) "nz"

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def keywords_of(question: str) -> list[Keyword]:
    question = _ASKING.sub(lambda match: " " * len(match[0]), question)
    has_case = question != question.upper() and not question.istitle()
    found: dict[str, Keyword] = {}
    for number, token in enumerate(_TOKEN.finditer(question)):
        word = token[0][:_LONGEST]
        is_name = word[0].isdigit() or (has_case and number > 0 and word[0].isupper())
        if token[1]:
            keywords = list(_chinese(token[1], token.start()))
        elif word.lower() not in _FILLER or (is_name and word != "I"):  # May and Will can be names
            keywords = [
                Keyword(word if is_name or not word.isascii() else word.lower(), token.start(), is_name)
            ]
        else:
            continue
        for keyword in keywords:
            found.setdefault(pattern_for(keyword.text.lower()), keyword)
    return list(found.values())[:_MOST_KEYWORDS]


def _chinese(text: str, position: int) -> Iterator[Keyword]:
    import rjieba

    words: list[Keyword] = []
    for word, tag in rjieba.tag(text):
        start, position = position, position + len(word)
        is_known = rjieba.has_word(word)
        if word in _FILLER or (is_known and tag.startswith(_FILLER_TAGS)):
            continue
        # rjieba's tags: n... a noun, nr... a person, ns a place, nz any other name, v a verb.
        is_name = tag in ("nr", "nrt", "nrfg", "ns", "nz") or (not is_known and tag.startswith("n"))
        keyword = Keyword(word, start, is_name, is_verb=tag == "v", may_be_common=is_known and tag == "nz")
        last = words[-1] if words and words[-1].end == start else None
        if is_name and last and len(last.text) == 1 and not last.is_verb:  # a surname, cut from its name
            words[-1] = Keyword(last.text + word, last.start, is_name=True)
        elif not is_known and (tag != "nr" or len(word) == 2) and word[0] in _FILLER:
            # rjieba guessed at this word, and took in a small one before it (or, below, after it).
            words.append(replace(keyword, text=word[1:], start=start + 1, is_name=False))
        elif not is_known and tag != "nr" and word[-1] in _FILLER:
            words.append(replace(keyword, text=word[:-1], is_name=False))
        elif len(word) == 4 and rjieba.has_word(word[:2]) and rjieba.has_word(word[2:]):
            words += [replace(keyword, text=word[:2]), replace(keyword, text=word[2:], start=start + 2)]
        else:
            words.append(keyword)
    return (word for word in words if word.text and word.text not in _FILLER)


def pattern_for(keyword: str) -> str:
    """A regular expression for the keyword, to be used ignoring case. An English word takes any ending."""
    word = keyword.lower()
    if not word.isascii() or not word[:1].isalnum():
        return re.escape(word)
    if not word.isalpha() or (len(word) < 3 and word not in _FAMILIES):
        return rf"{_ASCII}\b{re.escape(word)}" + (r"\b" if word[-1].isalnum() else "")
    if keyword[0].isupper():  # a name: it may be plural, but "Tianming" has no -ing to lose
        singular = re.sub(r"(?<=..[^su])s$", "", keyword)
        return rf"{_ASCII}\b{singular}s?\b"
    root, may_end_in_e = _root(word)
    family = _FAMILIES.get(word) or _FAMILIES.get(root + "e" * may_end_in_e) or _FAMILIES.get(root)
    if family and (word in family or not word.endswith("ed")):  # "founded" is no form of "find"
        return rf"{_ASCII}\b({'|'.join([_with_endings(*_root(family[0])), *family[1:]])})\b"
    return rf"{_ASCII}\b{_with_endings(root, may_end_in_e)}\b"


def pattern_for_all(patterns: list[str]) -> str:
    """Matches a line that has every one of them, in any order."""
    return _ASCII + "^" + "".join(f"(?=.*{pattern.removeprefix(_ASCII)})" for pattern in patterns)


def _root(word: str) -> tuple[str, bool]:
    """The word without its ending, and whether an e may follow: "baked" and "walked" look alike."""
    if match := re.fullmatch(r"(.{2,})ie[sd]", word):
        return match[1] + "y", False
    if match := re.fullmatch(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)", word):
        doubled = re.fullmatch(r".{2,}([bdgmnprt])\1", match[1])
        return (match[1][:-1], False) if doubled else (match[1], True)
    if match := re.fullmatch(r"(.{2,})es?", word):
        return match[1], True
    return (word[:-1] if re.fullmatch(r".{2,}[^su]s", word) else word), False


def _with_endings(root: str, may_end_in_e: bool) -> str:
    if may_end_in_e:
        return f"{root}(e?s?|ed|ing)"
    if re.search(r"[^aeiou]y$", root):
        return f"{root[:-1]}(y|ie[sd]?|ying)"
    if re.search(r"[^aeiou][aeiou][bdglmnprt]$", root):
        return f"{root}(s?|{root[-1]}?(ed|ing))"
    return f"{root}(e?s|ed|ing)?"


# Picks the lines to quote for a question, or none if too little of the question is in them.

_MOST_PASSAGES, _MOST_LINES, _MOST_CHARS = 3, 8, 300
_WRAPPED_WIDTH = 60  # a line this wide that stops in mid-sentence goes on in the next
_HEADING = re.compile(r"#{1,6} ")
_ITEM = re.compile(r"\s*(?:[-*+] |\d+[.)、]|\||#)")


@dataclass
class _Passage:
    """A line, or a sentence wrapped over several, with the headings that it stands under."""

    places: list[Place]
    above: list[Place]
    text: str
    is_lead: bool  # a heading, or a line ending in ? or :, so that what matters comes after it


def quote(question: str, evidence: dict[Place, str]) -> str:
    """The best passages, each line with its citation. "" if none is good enough."""
    keywords = keywords_of(question)
    lines_with = Counter(k for text in evidence.values() for k in _matched(keywords, text))
    scored = []
    for passage in _passages(evidence):
        text = "\n".join([*(evidence[place] for place in passage.above), passage.text])
        matched, own = _matched(keywords, text), _matched(keywords, passage.text)
        if _is_enough(question, keywords, matched, text):
            rarity = sum(1 / lines_with[keyword] for keyword in matched if lines_with[keyword])
            # Compared in this order: more keywords, rarer ones, not a mere lead-in, a match of its own.
            score = (len(matched), rarity, not passage.is_lead, bool(own))
            scored.append((score, passage, matched, own))
    if not scored:
        return ""
    scored.sort(key=lambda entry: entry[0], reverse=True)
    score, _, matched, own = scored[0]
    # Passages that match only through their heading are its whole section, so allow more of them.
    best = [entry[1] for entry in scored if entry[0] == score][: _MOST_PASSAGES if own else _MOST_LINES]
    places = []
    for passage in best:
        elsewhere = [keyword for keyword in matched if not _find(keyword, passage.text)]
        places += [place for place in passage.above if _matched(elsewhere, evidence[place])] + passage.places
    lines = [f"{_excerpt(evidence[f, n], keywords)} [{f}:{n}]" for f, n in dict.fromkeys(places)]
    missed = ", ".join(keyword.text for keyword in keywords if keyword not in matched)
    doubt = f" They lack the keyword(s) {missed}, so they may not answer the question." if missed else ""
    return "\n".join([*lines, f"(Scripted: these are the best-matching lines, quoted.{doubt})"])


def _find(keyword: Keyword, text: str) -> re.Match[str] | None:
    return re.search(pattern_for(keyword.text), text, re.IGNORECASE)


def _matched(keywords: list[Keyword], text: str) -> list[Keyword]:
    return [keyword for keyword in keywords if _find(keyword, text)]


def _is_enough(question: str, keywords: list[Keyword], matched: list[Keyword], text: str) -> bool:
    """All the keywords; or two terms for each one missed, not all of them names, and no name missed."""
    missed = [keyword for keyword in keywords if keyword not in matched]
    if not matched or not missed:
        return bool(matched)
    # A doubtful name must not be missed, but once matched it counts as an ordinary word.
    is_name = {k: (k.is_name and not k.may_be_common) or _is_capitalized(k, text) for k in matched}
    if any(keyword.is_name for keyword in missed) or all(is_name.values()):
        return False
    joined = sum(_is_one_term(first, second, question, text, is_name) for first, second in pairwise(matched))
    return len(matched) - joined >= 2 * len(missed)


def _is_one_term(
    first: Keyword, second: Keyword, question: str, text: str, is_name: dict[Keyword, bool]
) -> bool:
    """Whether two keywords name one thing, as in "Luo Ji", "mental seal" and "Ye's father"."""
    between, phrase = question[first.end : second.start], question[first.start : second.end]
    if between in ("的", "'s ", "’s "):
        return True
    name_then_verb = phrase.isascii() and is_name[first] and not is_name[second]
    if len(between) > 1 or name_then_verb or first.is_verb or second.is_verb:
        return False
    return bool(re.search(rf"(?ai){re.escape(phrase)}(?!s\b|e?d\b)", text))


def _is_capitalized(keyword: Keyword, text: str) -> bool:
    """Whether the text writes it as a name. A capital that only starts a sentence does not count."""
    match = _find(keyword, text)
    if not match or not match[0][0].isupper():
        return False
    starts_sentence = re.search(r"(?:^|[.!?\n])\W*$", text[: match.start()])
    return not starts_sentence or bool(re.match(r" [A-Z]", text[match.end() :]))


def _passages(evidence: dict[Place, str]) -> list[_Passage]:
    passages: list[_Passage] = []
    headings: list[Place] = []
    lead: list[Place] = []
    previous = ("", 0)
    for place in sorted(evidence):
        (file, line), text = place, evidence[place]
        before = evidence.get((file, line - 1))
        if before is None:  # past lines that were not read, only the file's title is sure to hold
            headings = [h for h in headings if file == previous[0] and _level(evidence[h]) == 1]
            lead = []
        previous = place
        if not text.strip():
            lead = lead if lead == [(file, line - 1)] else []
            continue
        is_lead = bool(_level(text)) or text.rstrip(" *").endswith((":", "：", "?", "？"))
        if before and _goes_on(before, text):
            passages[-1].places.append(place)
            passages[-1].text += (" " if text.isascii() else "") + text.strip()
            continue
        if _level(text):
            headings = [h for h in headings if _level(evidence[h]) < _level(text)]
        passages.append(_Passage([place], headings + ([] if is_lead else lead), text, is_lead))
        if _level(text):
            headings, lead = [*headings, place], []
        elif is_lead or not _ITEM.match(text):  # a lead-in covers the next line, or the list after it
            lead = [place] if is_lead else []
    return passages


def _level(text: str) -> int:
    """A heading's number of # marks, or 0 for any other line."""
    return len(match[0]) - 1 if (match := _HEADING.match(text)) else 0


def _goes_on(before: str, text: str) -> bool:
    is_open = not _level(before) and not before.rstrip().endswith(tuple('.!?:|"。！？：”'))
    return cell_len(before) >= _WRAPPED_WIDTH and is_open and bool(before.strip()) and not _ITEM.match(text)


def _excerpt(text: str, keywords: list[Keyword]) -> str:
    """The line; or of a long one, the stretch with the most keywords."""
    text = text.strip()
    if len(text) <= _MOST_CHARS:
        return text
    sentences = [0, *(match.end() for match in re.finditer(r"[。！？]|[.!?] ", text))]
    starts = [*reversed(sentences), *range(0, len(text), _MOST_CHARS // 2)]
    start = max(starts, key=lambda at: len(_matched(keywords, text[at : at + _MOST_CHARS])))
    end = start + _MOST_CHARS
    return ("..." if start > 0 else "") + text[start:end] + ("..." if end < len(text) else "")
