"""report.html: the term on one page. It has no script, and loads nothing."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from minimal_agents._internal.console import shorten, visible
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import language
from minimal_course.classroom.book import Person
from minimal_course.classroom.findings import Findings, handed_in

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # English only: for the browser
# English only: for the browser
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --dim: light-dark(#59636e, #a5adb7) }
body { font: 16px/1.55 system-ui, "Microsoft YaHei", "PingFang SC", sans-serif; max-width: 68rem;
  margin: 0 auto; padding: 1rem 1rem 4rem; overflow-wrap: anywhere }
h1 { margin-bottom: .2rem } h2 { margin: 2.2rem 0 .5rem; font-size: 1.25rem }
h3 { font-size: 1rem; margin: 1.1rem 0 .2rem }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem }
small, .note { color: var(--dim) } li { margin: .3rem 0; white-space: pre-line } ul { padding-left: 1.2rem }
pre { white-space: pre-wrap; background: #8881; padding: .6rem .8rem; margin: .3rem 0; font-size: .85rem }
.table { overflow: auto; max-height: 85vh }
table { border-collapse: separate; border-spacing: 0; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th:first-child { text-align: left; white-space: normal; min-width: 7rem; max-width: 22rem;
  position: sticky; left: 0; background: Canvas }
tbody th { font-weight: normal } td small, th small { display: block; font-size: .75rem; font-weight: normal }
thead th { position: sticky; top: 0; background: Canvas; z-index: 1 } thead th:first-child { z-index: 2 }
@media (max-width: 30rem) { th, td { padding: .3rem; font-size: .8rem } th:first-child { min-width: 5rem } }
.blank { background: #e0a00033 } .own { background: #3b82f629 }
"""


class _Html(str):
    """Markup of ours. Any other string is text, and is escaped."""


def _tag(name: str, *inside: object, **attributes: str) -> _Html:
    given = "".join(f' {key.strip("_")}="{escape(value)}"' for key, value in attributes.items() if value)
    text = "".join(each if isinstance(each, _Html) else escape(str(each)) for each in inside)
    return _Html(f"<{name}{given}>{text}</{name}>")


def page(findings: Findings) -> str:
    title = localized("The term's marks", "本学期成绩")
    sections = {
        "homework": (localized("By homework", "各次作业"), [_by_homework(findings)]),
        "attention": (
            localized("For you to look at", "需要你看一下"),
            _list(_numbered(findings, findings.attention)),
        ),
        "blanks": (localized("Blanks", "留空的分数"), _blanks(findings)),
        "missing": (localized("Nothing handed in", "没有提交"), _list(_numbered(findings, findings.missing))),
        "checks": (localized("Checks failed most", "出错最多的检查"), list(_failures(findings))),
        "same": (localized("Answers that are the same", "相同的答案"), list(_same(findings))),
        "class": (localized("The class", "全班成绩"), list(_class(findings))),
        "news": (localized("In the last run", "最近一次运行"), _list(_numbered(findings, findings.news))),
    }
    sections = {name: section for name, section in sections.items() if section[1]}
    students, due = len(findings.people), len(findings.due)
    counts = localized(
        f"Students: {students}. Homework: {due}. For the teacher only: it may show what hidden checks test.",
        f"学生 {students} 人，作业 {due} 份。本页可能含有隐藏检查的内容，请勿发给学生。",
    )
    body = _tag(
        "body",
        _tag("h1", title),
        _tag("p", counts, class_="note"),
        _tag("nav", *(_tag("a", heading, href=f"#{name}") for name, (heading, _) in sections.items())),
        *(_tag("section", _tag("h2", text), *parts, id=name) for name, (text, parts) in sections.items()),
    )
    head = _tag(
        "head",
        _Html(f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        _Html('<meta name="viewport" content="width=device-width,initial-scale=1">'),
        _tag("title", title),
        _tag("style", _Html(_STYLE)),
    )
    return "<!doctype html>\n" + visible(
        _tag("html", head, body, lang={"zh": "zh-Hans"}.get(language(), "en"))
    )


def _numbered(findings: Findings, lines: Iterable[str]) -> list[str]:
    """The page calls each homework by its number, as its tables do. A file's path stays as it is."""
    numbers = {name: homework.number for name, homework in findings.course.items()}
    words = re.compile(r"[\w/-]+", re.ASCII)
    return [words.sub(lambda word: numbers.get(word[0], word[0]), line) for line in lines]


def _list(lines: list[str]) -> list[_Html]:
    return [_tag("ul", *(_tag("li", line) for line in lines))] if lines else []


def _table(header: Iterable[_Html | str], rows: Iterable[Iterable[_Html]]) -> _Html:
    head = _tag("thead", _tag("tr", *(_tag("th", cell, scope="col") for cell in header)))
    return _tag(
        "div", _tag("table", head, _tag("tbody", *(_tag("tr", *row) for row in rows))), class_="table"
    )


def _name(findings: Findings, name: str) -> str:
    homework = findings.course.get(name)
    return f"{homework.number} {homework.title[language()]}" if homework else name


def _by_homework(findings: Findings) -> _Html:
    book, rows = findings.book, []
    for name in findings.due:
        points, most = findings.points(name), book.columns[name].most
        cells = (
            len(points),
            f"{sum(points) / len(points):.1f}/{most}" if points else "-",
            points.count(most),
            sum(book.mark(person, name) is None for person in findings.people),
            sum(entry.late for _, entry in findings.entries(name)),
        )
        rows.append([_tag("th", _name(findings, name), scope="row"), *(_tag("td", cell) for cell in cells)])
    header = localized("Homework|Marked|Mean|Full marks|Blank|Late", "作业|已评分|平均分|满分人数|留空|迟交")
    return _table(header.split("|"), rows)


def _blanks(findings: Findings) -> list[_Html]:
    items = [
        _tag("li", _tag("b", label), *_numbered(findings, [f" · {name}\n", reason]))
        for label, name, reason in findings.blanks
    ]
    return [_tag("ul", *items)] if items else []


def _failures(findings: Findings) -> Iterator[_Html]:
    for name, title, failed, among, message, alike in findings.most_failed:
        yield _tag("h3", f"{_name(findings, name)} · {title}")
        count = localized(
            f"{failed} of {among} failed it. The most usual message, which {alike} got:",
            f"{among} 人中有 {failed} 人没通过。最常见的提示（{alike} 人）：",
        )
        yield _tag("div", count, class_="note")
        yield _tag("pre", shorten(message, 1500))


def _same(findings: Findings) -> Iterator[_Html]:
    meaning = localized(
        "The same means the same Python code once comments, blank lines and layout are set aside. Another "
        "name for one variable makes it differ. This is a fact, not a verdict: a short task has few natural "
        "answers, and students who never met can write the same one.",
        "“相同”是指去掉注释、空行和排版差异之后，Python 代码完全一致；只要有一个变量名不同就不算。"
        "这里只陈述事实，不代表抄袭：题目较短时，自然的写法本来就不多，各自独立完成也可能一模一样。",
    )
    yield _tag("p", meaning, class_="note")
    found = {name: same for name in findings.due if (same := list(findings.same_answers(name)))}
    if not found:
        yield _tag("p", localized("None were found.", "没有发现相同的答案。"))
    solution = localized("The same as the solution: ", "与参考答案相同：")
    each_other = localized("The same as each other: ", "彼此相同：")
    for name, sets in found.items():
        yield _tag("h3", _name(findings, name))
        comma = localized(", ", "、")
        yield from _list([(solution if is_it else each_other) + comma.join(labels) for is_it, labels in sets])


def _class(findings: Findings) -> Iterator[_Html]:
    book, course = findings.book, findings.course
    how = localized(
        "To give a mark of your own, type it into grades.csv or gradebook.csv, save, and run the command "
        "again. To take it back, empty the cell. A total is blank while any of its marks is.",
        "要自己给分，请直接在 grades.csv 或 gradebook.csv 里修改，保存后再运行一次；清空单元格即可撤销。"
        "只要有一项分数留空，总分也留空。",
    )
    yield _tag("p", how, class_="note")
    header = [
        _tag(
            "span", course[n].number if n in course else n, _tag("small", f"/{book.columns[n].most}"), title=n
        )
        for n in findings.due
    ]
    rows = []
    for person in findings.people:
        total = book.total(person)
        remarks = (_tag("small", text) for text in person.remarks.values())
        rows.append(
            [
                _tag("th", person.label, *remarks, scope="row"),
                *(_cell(findings, person, name) for name in findings.due),
                _tag("td", "—", class_="blank") if total is None else _tag("td", _tag("b", total)),
            ]
        )
    yield _table([localized("Student", "学生"), *header, localized("Total", "总分")], rows)


def _cell(findings: Findings, person: Person, name: str) -> _Html:
    mark, entry = findings.book.mark(person, name), person.entries.get(name)
    words = [localized("late", "迟交")] if entry and entry.late else []
    if name in person.own:
        points = entry.points if entry and entry.points is not None else "—"
        words.append(localized(f"yours; checks: {points}", f"老师给分；自动评分 {points}"))
    elif not person.work(name):
        words.append(localized("none", "未交"))
    return _tag(
        "td",
        "—" if mark is None else mark,
        *(_tag("small", word) for word in words),
        class_="own" if name in person.own else "blank" if mark is None else "",
        title=f"{entry.note} {handed_in(entry)}".strip() if entry else "",
    )
