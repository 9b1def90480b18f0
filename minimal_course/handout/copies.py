"""Copies the course: for a student to work in, for a teacher to hand out, or for an autograder."""

import glob
import re
from collections.abc import Callable
from pathlib import PurePosixPath

from minimal_agents._internal.console import say, visible
from minimal_agents._internal.settings import CHECKOUT, localized
from minimal_agents.course.homework import CourseError, Homework
from minimal_course.contents import BUNDLE, MATERIAL, PACKAGES, SET_UP, SOLUTIONS, files_in
from minimal_course.handout.hiding import SETTINGS, HiddenCode, hide, lines_in, settings_for_students
from minimal_course.handout.parts import Files, named_files
from minimal_course.handout.strays import Strays, has_markers, is_leftover, text_of
from minimal_course.updating.outdated import outdated
from minimal_course.workspace import Workspace, plain, template_from

_PACKAGE = CHECKOUT / "minimal_course"
_SHORTCUT = '''\
"""Lets `python course.py X`, as the lessons write it, run the installed `minimal-agents X`."""

import sys

try:
    from minimal_course.cli import main
except ImportError:
    sys.exit(
        "This Python has no minimal-agents. Activate the environment that you installed it in.\\n"
        "这个 Python 里没有 minimal-agents。请先激活安装了它的那个环境。"
    )
sys.exit(main())
'''
_PYTEST_SETTINGS = "[pytest]\naddopts = --import-mode=importlib -p no:langsmith_plugin\ntestpaths = hw\n"


def own_course() -> Workspace:
    """The course that came with this package: its copy in a wheel, or else the clone around it."""
    return Workspace(_PACKAGE / BUNDLE if (_PACKAGE / BUNDLE).is_dir() else CHECKOUT)


def for_a_student(course: Workspace) -> Files:
    return Copy(course, solutions=True).files


def without_solutions(course: Workspace) -> Files:
    return Copy(course).files


class Copy:
    """The `files` of a copy, and what a teacher should know of them. Nothing is written.

    With `solutions` it goes beside an installed package. Without, it sets itself up as a clone does, since
    the wheel would give the solutions away. Only one `for_grading` has the hidden checks.
    """

    def __init__(
        self, course: Workspace, solutions: bool = False, hints: int | None = None, for_grading: bool = False
    ) -> None:
        self.course, self.has_solutions = course, solutions
        self.files: Files = {}
        self.left_out: dict[str, str] = {}  # why, by path. A folder's ends with a slash.
        self.notes: list[str] = []
        self.secret: set[str] = set()  # the paths whose original students must not have
        self.hidden: list[HiddenCode] = []
        self.unvouched: list[str] = []  # templates that may hold an answer

        self._read(course, MATERIAL)
        self._strays = Strays(course, self.files)
        for place, reason in self._strays.reasons().items():
            self._leave_out(place, reason)
        if solutions:
            self._read(course, SOLUTIONS, is_leftover)
        for homework in course.homework:
            self._add_template(homework)
        if not for_grading:
            for homework in course.homework:
                self._keep_back(homework, hints)
            for code in self.hidden:
                self._leave_out_copies(code)
        if solutions:
            self.files |= {"course.py": _SHORTCUT.encode(), "pytest.ini": _PYTEST_SETTINGS.encode()}
            return
        for name in self._strays.needed_answers():
            if name in self.files and not for_grading:
                raise _holds_an_answer(name)
        self._read(own_course(), SET_UP)
        self._read(Workspace(CHECKOUT), PACKAGES, lambda name: is_leftover(name) or _is_marked(name))

    def report(self) -> None:
        if self.left_out:
            say(localized("Left out:", "以下内容没有放进去："), "yellow")
        for name, reason in sorted(self.left_out.items()):
            say(visible(f"  {name}" + localized(f" ({reason})", f"（{reason}）")))
        for note in self.notes:
            say(visible(note), "yellow")

    def _read(
        self, source: Workspace, parts: list[str], is_stray: Callable[[str], bool] | None = None
    ) -> None:
        for path in files_in(source.root, parts):
            name = source.relative(path)
            leads_to_keys = path.is_symlink() and path.resolve().name.startswith(".env")
            if leads_to_keys or (is_stray and is_stray(name)):
                self.left_out[name] = localized("no part of the course", "不属于课程")
            else:
                self.files[name] = path.read_bytes()

    def _leave_out(self, place: str, reason: str) -> None:
        self.left_out[place] = reason
        for name in [name for name in self.files if is_within(name, place)]:
            del self.files[name]

    def _add_template(self, homework: Homework) -> None:
        course, name = self.course, self.course.relative(homework.template)
        fresh = course.fresh_template(homework)  # not the file in hw/, which may hold somebody's answer
        if fresh is None:
            fresh = plain(homework.template.read_bytes())
            if has_markers(name, fresh):
                fresh = template_from(homework.template)
            elif not self.has_solutions and self._strays.answers.found_in(fresh):
                raise _holds_an_answer(name)
            else:
                self.unvouched.append(name)
                self.notes.append(
                    localized(
                        f"{homework.id} has no solution to make a template from, "
                        "so its file is copied as it is.",
                        f"{homework.id} 没有可用来生成模板的答案，所以原样复制了它的文件。",
                    )
                )
        elif name in self.files and self.files[name] != fresh.encode() and outdated(fresh, self.files[name]):
            solution = course.relative(course.solution(homework))
            self.notes.append(
                localized(
                    f"{name} differs from its solution in the supplied code, and is not used. "
                    f"If that is a mend, make it in {solution}.",
                    f"{name} 里给定的代码和答案文件不一致，这些改动不会发出去。"
                    f"如果是想修改题目，请改 {solution}。",
                )
            )
        self.files[name] = fresh.encode()
        if course.relative(course.solution(homework)) not in self.files:
            self.files[course.relative(course.spare_template(homework))] = fresh.encode()

    def _keep_back(self, homework: Homework, hints: int | None) -> None:
        prefix = f"hw/{homework.id}/"
        own = {
            name.removeprefix(prefix): data for name, data in self.files.items() if name.startswith(prefix)
        }
        changed = {SETTINGS: settings_for_students(homework, hints)}
        if names := [check.name for check in homework.checks if check.hidden]:
            template = own[self.course.relative(homework.template).removeprefix(prefix)]
            hiding = hide(homework, own, plain(template))
            self._refuse_shared_files(homework, hiding.texts)
            changed |= hiding.rewritten
            self.hidden.append(HiddenCode(homework, own))
            for name in hiding.dropped:
                self._drop(prefix + name, localized("only hidden checks use it", "只有隐藏检查用到"))
            self._leave_out_notes(homework, own, changed, hiding.dropped, hiding.needed)
            kept_back = localized("{}: kept back the hidden checks {}.", "{}：已去掉隐藏检查 {}。")
            self.notes.append(kept_back.format(homework.id, ", ".join(names)))
            if hiding.shared:
                shared = localized(
                    "  They also use {}, which students get, since the rest of the homework needs it.",
                    "  它们还用到了 {}。作业的其他部分也需要这些内容，所以学生看得到。",
                )
                self.notes.append(shared.format(", ".join(hiding.shared)))
        for name, data in changed.items():
            if data != own[name] and prefix + name in self.files:
                self.files[prefix + name] = data
                self.secret.add(prefix + name)

    def _refuse_shared_files(self, homework: Homework, texts: set[str]) -> None:
        """A file that lies between the homework folders may serve any of them."""
        folders = tuple(f"hw/{each.id}/" for each in self.course.homework)
        between = [name for name in self.files if name.startswith("hw/") and not name.startswith(folders)]
        for name in sorted(named_files({text.replace("../", "") for text in texts}, between)):
            raise CourseError(
                localized(
                    f"{name} would go to students, but in {homework.id} only hidden checks use it. "
                    "Move it into that homework's folder, or copy it there under another name.",
                    f"{name} 会发给学生，但在 {homework.id} 里只有隐藏检查用到它。"
                    "请把它移到这份作业的文件夹里，或者换个名字复制一份过去。",
                )
            )

    def _leave_out_notes(
        self, homework: Homework, own: Files, changed: Files, dropped: set[str], needed: set[str]
    ) -> None:
        """Drop what lies unused beside the checks or the solution, and names or repeats what is hidden."""
        course, prefix = self.course, f"hw/{homework.id}/"
        named = re.compile(
            "|".join(rf"\b{re.escape(c.name)}\b" for c in homework.checks if c.hidden), re.ASCII
        )
        lines = {name: lines_in(text_of(name, own[name])) for name in {*changed, *dropped} - {SETTINGS}}
        gone = [each - lines_in(text_of(name, changed.get(name, b""))) for name, each in lines.items()]
        essential = {prefix + name for name in needed} | self._strays.own
        essential.add(course.relative(course.solution(homework)))
        folders = tuple(f"{top}/{homework.id}/" for top in ("hw", *SOLUTIONS))
        # cases_old.json is likely to hold much of cases.json.
        patterns = {f"{glob.escape(path.stem)}*{path.suffix}" for path in map(PurePosixPath, dropped)}
        secrets = {own[name]: name for name in dropped if own[name]}  # by their content
        for name in [name for name in self.files if name.startswith(folders) and name not in essential]:
            data = changed.get(name.removeprefix(prefix), self.files[name])
            text = text_of(name, data)
            repeats = any(2 * len(each & lines_in(text)) > len(each) for each in gone)
            is_namesake = any(map(PurePosixPath(name).match, patterns))
            if repeats or is_namesake or data in secrets or named.search(text):
                self._drop(name, localized("it tells of a hidden check", "里面有隐藏检查的内容"))
        for name in sorted(name for name in needed if own.get(name) in secrets):
            same = localized(
                "{} is the same as the hidden {}. Students get it, since a visible check may read it.",
                "{} 和隐藏的 {} 内容相同。公开的检查可能会读它，所以学生看得到。",
            )
            self.notes.append(same.format(prefix + name, secrets[own[name]]))

    def _leave_out_copies(self, code: HiddenCode) -> None:
        for name, data in list(self.files.items()):
            is_as_read = name in self._strays.texts and name not in self.secret
            check = code.found_in(name, self._strays.texts[name] if is_as_read else text_of(name, data))
            if check and name not in self._strays.own:
                self._drop(name, localized(f"it holds the hidden check {check}", f"里面有隐藏检查 {check}"))
            elif check and name.endswith(".py") and not name.startswith(f"hw/{code.homework.id}/"):
                twin = localized(
                    "{} has much the same {} as {}, but there it is not hidden, so students can read it.",
                    "{} 里的 {} 与 {} 的几乎一样，但在那里没有隐藏，学生看得到。",
                )
                self.notes.append(twin.format(name, check, code.homework.id))
            elif check:
                raise CourseError(
                    localized(
                        f"{name} goes to students, and quotes the hidden check {check}. Take that text out.",
                        f"{name} 要发给学生，里面却抄有隐藏检查 {check}。请删掉那段文字。",
                    )
                )

    def _drop(self, name: str, reason: str) -> None:
        self._leave_out(name, reason)
        self.secret.add(name)


def is_within(name: str, place: str) -> bool:
    return name == place or (place.endswith("/") and name.startswith(place))


def _is_marked(name: str) -> bool:
    return has_markers(name, (CHECKOUT / name).read_text("utf-8", "replace"))


def _holds_an_answer(name: str) -> CourseError:
    return CourseError(
        localized(
            f"{name} holds an answer, and its homework cannot go out without that file. "
            "Keep answers under solutions/. A check that needs one must have hidden = true.",
            f"{name} 里有答案，而它所在的作业又离不开这个文件。"
            "答案请放在 solutions/ 下；需要用到答案的检查，请设为 hidden = true。",
        )
    )
