"""Finding the students in a platform's download: which folders are classes, and which are people."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.classroom.archives import (
    CODE,
    OTHER_ARCHIVES,
    TABLES,
    Item,
    Refused,
    Walk,
    children,
    on_disk,
    readable,
)
from minimal_course.classroom.manifest import MANIFEST, read_manifest
from minimal_course.classroom.platforms import (
    Name,
    class_in,
    name_of,
    names_of,
    same_person,
    says_class,
    says_work,
    stem_of,
)
from minimal_course.classroom.students import Student, Upload, students_from

_DEEPEST_CLASS = 8
_IsAnswer = Callable[[Item, Name], bool]


@contextmanager
def open_download(
    path: Path, ignore: Path, is_answer: _IsAnswer = lambda item, name: False
) -> Iterator[tuple[list[Student], list[str]]]:
    """The students in a folder or a zip, and sentences on what belongs to nobody.

    It may be one student's own upload. A loose file that `is_answer` needs no sure name to get a row.
    """
    top = on_disk(path.resolve(), PurePosixPath(readable(path.resolve().name)))
    if not path.exists():
        raise CourseError(localized(f"There is no folder or zip {path}.", f"找不到文件夹或 zip：{path}。"))
    name = name_of(top)
    is_ones_file = (_is_students_file(top, name, set()) or is_answer(top, name)) and not _is_packed(top)
    if not (top.is_folder or top.is_zip or is_ones_file):
        raise CourseError(
            localized(
                f"{path} is neither a folder nor a zip. Is it one student's answer? Put their number or "
                "name in its name. Is it an archive? Unpack it, and name the folder.",
                f"{path} 既不是文件夹，也不是 zip。如果它是某个学生的答案，请在文件名里加上学号或姓名；"
                "如果是别的压缩包，请先解压，再指定解压出的文件夹。",
            )
        )
    with ExitStack() as stack:
        layout = _Layout(stack, ignore.resolve(), is_answer)
        try:
            layout.add_download(top)
        except Refused as refusal:
            raise CourseError(str(refusal)) from None
        students, remarks = students_from(layout.uploads)
        whole = class_in(stem_of(top))  # each class may have a download of its own
        yield [each._replace(group=each.group or whole) for each in students], layout.strays + remarks


def one_student(label: str, paths: list[Path]) -> Student:
    """For a platform that runs the grader on one student's files, and knows whose they are."""
    items = [on_disk(path.resolve(), PurePosixPath(readable(path.name))) for path in paths]
    return Student(label, uploads=tuple(Upload(item, Name(label)) for item in items))


class _Layout:
    def __init__(self, stack: ExitStack, ignore: Path, is_answer: _IsAnswer) -> None:
        self.uploads: list[Upload] = []
        self.strays: list[str] = []
        self._stack, self._ignore, self._is_answer = stack, ignore, is_answer

    def add_download(self, top: Item) -> None:
        named, [name] = top, names_of([top])
        if top.is_folder:
            top = Item(PurePosixPath(), top.place, is_folder=True)
        inside = children(top, self._stack) if _is_packed(top) else []
        if not _is_packed(top) or self._is_one_students(name, inside):
            self.uploads.append(_upload(named, name, ()))
            return
        # The teacher made these links, to students' folders. Those further down are the students' own.
        inside = [on_disk(i.place.resolve(), i.path) if i.is_link and i.place else i for i in inside]
        self._add_class(inside, (), stem_of(named))

    def _is_one_students(self, own: Name, inside: list[Item]) -> bool:
        """Whether what was given as the download is one upload out of it."""
        others = [
            (item, name)
            for item, name in zip(inside, names_of(inside), strict=True)
            if item.place != self._ignore
            and not (same_person(own.person, name.person) and {*name.numbers} <= {*own.numbers})
            and not (name.numbers and name.numbers == own.numbers and not name.person)
            and (
                _may_be_person(item)
                or (_is_packed(item) and name.label.isdigit())
                or _is_students_file(item, name, set())
                or self._is_answer(item, name)
            )
        ]
        if _is_course(inside) and not any(map(_may_be_person, inside)):
            return True
        if says_class(own.label) or any(name.platform or name.is_numbered for _, name in others):
            return False
        if own.platform or own.is_chinese or (own.is_numbered and own.person):
            alone = len(others) < 2 and not any(_is_class(i, self._inside(i), True) for i in inside)
            return alone or _is_course(inside)
        has_answer = any(item.ends(*CODE) for item in inside) and not any(map(_is_packed, inside))
        return bool(own.person or own.is_numbered) and has_answer and not others

    def _inside(self, item: Item) -> list[Item]:
        return _look_in(item, self._stack)

    def _add_class(self, inside: list[Item], group: tuple[str, ...], wrapper: str) -> None:
        inside = [item for item in inside if item.place != self._ignore]
        names = names_of(inside)
        packed = {item for item in inside if _is_packed(item)}
        labels = {name.label for item, name in zip(inside, names, strict=True) if item in packed}
        beside = {item.path.name for item in inside}
        on_platform = any(name.platform for name in names)
        alone = len(labels) == 1 and not on_platform
        for item, name in zip(inside, names, strict=True):
            if not (item in packed or _is_students_file(item, name, labels) or self._is_answer(item, name)):
                self._pass_over(item)
                continue
            with ExitStack() as opened:
                within = [] if name.platform else _look_in(item, opened)
                contents = {child.path.name for child in within}
                is_work = says_work(stem_of(item))
                # As late/li.zip does beside li.zip.
                repeats = is_work and any(_may_be_person(i) and name_of(i).label in labels for i in within)
                wraps = alone and name.label == wrapper  # a zip often holds one folder of its own name
                if len(item.path.parts) < _DEEPEST_CLASS and (
                    repeats or _is_class(item, within, alone, wraps)
                ):
                    self._stack.enter_context(opened.pop_all())
                    is_twice = group[-1:] == (stem_of(item),) or (not item.is_folder and contents <= beside)
                    self._add_class(
                        within, group if is_twice or is_work else (*group, stem_of(item)), name.label
                    )
                elif {"grades.csv", "summary.txt"} <= contents or (
                    on_platform and not _is_sure(name) and not _code_in(item)
                ):
                    self._pass_over(item)
                else:
                    self.uploads.append(_upload(item, name, group, within))

    def _pass_over(self, item: Item) -> None:
        self.strays.append(
            localized(
                f"{item.path} was passed over: nothing says whose it is. "
                "If it is a student's, put it in a folder with their name.",
                f"已跳过 {item.path}：看不出是谁交的。如果是学生的作业，请放进以该生命名的文件夹。",
            )
        )


def _is_class(item: Item, within: list[Item], alone: bool, wraps: bool = False, depth: int = 0) -> bool:
    """Whether it holds students, or classes. When in doubt it is one student, whose answers then clash."""
    own = name_of(item)
    if own.platform or not within:
        return False
    names = names_of(within)
    if all(name.platform for name in names) and not own.is_numbered:
        return True
    is_named = says_class(stem_of(item))
    is_person = not is_named and (own.is_chinese or (own.is_numbered and bool(own.person)))
    others, is_among_them = _people(own, is_person, within, names)
    if len(others) > 1 + is_among_them or (others - {*own.numbers} and is_named):
        return True
    if is_person or _is_course(within) or depth > 2:
        return False
    loose = [name for child, name in zip(within, names, strict=True) if _may_be_ones_code(child, name)]
    named = [*loose, *(name_of(child) for child in within if _may_be_person(child))]
    if not re.search("[A-Za-z]{2}", own.person) and len({n.person for n in named if n.looks_personal}) > 1:
        return True
    if loose and is_named and not (own.person or own.is_numbered):
        return True
    # Names such as li and wang could be anything, so the folder itself must look like a class or a wrapper.
    likely = [child for child in within if _may_be_person(child)]
    is_nameless = not (own.person or own.is_numbered or re.fullmatch(r"chapter-\d+", own.label))
    is_wrapper = alone and is_nameless
    if (likely and is_named and not own.is_numbered) or (others and is_nameless and (alone or not depth)):
        return True
    fewest = 2 if is_wrapper or wraps or (is_nameless and not depth) else 3 if alone else math.inf
    if len({name_of(child).label for child in likely}) >= fewest and (is_wrapper or _overlap(likely)):
        return True
    packed = [child for child in within if child.is_folder or (child.is_zip and not item.copy)]
    for child in packed:
        with ExitStack() as opened:
            # Below a person's name, only sure signs count: li/downloads/ is no class.
            sure_only = bool(own.person) and not (alone or is_named)
            below = _look_in(child, opened)
            if sure_only and sum(_is_sure(name_of(each)) for each in below) < 2:
                continue
            if _is_class(child, below, is_wrapper and len(packed) == 1, depth=depth + 1):
                return True
    return False


def _people(own: Name, is_person: bool, within: list[Item], names: list[Name]) -> tuple[set[str], bool]:
    """Those whom the names in a folder surely stand for, and whether the folder is named after one."""
    found: dict[str, str] = {}  # their names, by what tells them apart
    for child, name in zip(within, names, strict=True):
        if not (_is_packed(child) or _is_students_file(child, name, set())):
            continue
        if name.platform or (name.is_numbered and (name.person or not is_person)):
            found[name.user or name.numbers[0]] = name.person
        elif name.is_chinese and not is_person:
            found[name.person] = ""
        elif child.is_zip and not is_person:
            with ExitStack() as opened, suppress(Refused):
                for manifest in (i for i in children(child, opened) if i.path.name == MANIFEST):
                    signed = read_manifest(manifest)
                    found[signed.id] = signed.name
    people = found.keys() - found.values()  # 张三.zip is 2023001-张三.zip's
    theirs = {key for key in people if key in own.numbers or same_person(own.person, found[key])}
    return people - theirs if is_person or len(theirs) > 1 else people, bool(theirs)


def _look_in(item: Item, stack: ExitStack) -> list[Item]:
    with suppress(Refused):  # it is then a student's, and the reason goes beside their blank
        return children(item, stack) if item.is_folder or item.is_zip else []
    return []


def _is_packed(item: Item) -> bool:
    return item.is_folder or item.ends(*OTHER_ARCHIVES) or item.is_zip


def _is_sure(name: Name) -> bool:
    return bool(name.platform) or name.is_numbered or name.is_chinese


def _is_students_file(item: Item, name: Name, labels: set[str]) -> bool:
    if name.platform:
        return True
    is_report = name.is_chinese or (name.is_numbered and (bool(name.person) or name.label in name.numbers))
    if item.ends(*TABLES) or (says_class(name.label) and not name.person):
        return False
    return is_report or name.label in labels or (item.ends(*CODE) and name.is_numbered)


def _may_be_person(item: Item) -> bool:
    name = name_of(item)
    if not (_is_packed(item) and (name.person or name.numbers)):
        return False
    with ExitStack() as stack:  # a homework's own folder, such as loop/, is nobody
        files = [child.path.name.lower() for child in _look_in(item, stack)]
    own = f"{name.label.lower()}_homework_template.py"
    return own not in files and not (item.is_folder and "homework.toml" in files)


def _may_be_ones_code(item: Item, name: Name) -> bool:
    is_homeworks = re.fullmatch(r"[a-z]+_homework(_template)?", name.label)
    return item.ends(*CODE) and bool(name.person) and not is_homeworks


def _is_course(within: list[Item]) -> bool:
    """Whether these are the top of one student's work."""
    with ExitStack() as stack:
        below = [c for item in within if item.path.name == "hw" for c in _look_in(item, stack)]
    return any(item.path.name == MANIFEST for item in within) or any(
        re.fullmatch(r"chapter-\d+", item.path.name) for item in below
    )


def _overlap(items: list[Item]) -> bool:
    """Classmates hand in files of the same names. The parts of one student's work do not."""
    count = Counter(name for item in items for name in _code_in(item))
    return max(count.values(), default=0) > 1


def _code_in(item: Item) -> set[str]:
    """The names of the files that are code, or may hold some."""
    with suppress(Refused):
        return {file.path.name for file in Walk().files([item]) if file.ends(*CODE, *OTHER_ARCHIVES, ".zip")}
    return {item.path.name}


def _upload(item: Item, name: Name, group: tuple[str, ...], within: list[Item] | None = None) -> Upload:
    inner = [name_of(child) for child in within or () if _is_packed(child) or child.ends(*CODE)]
    numbered = {each.numbers[0]: each for each in inner if each.is_numbered and each.person}
    if len(numbered) == 1 and not name.numbers:  # a class of one, or li/2023001-李雷.zip: the same mark
        [only] = numbered.values()
        name = name._replace(numbers=only.numbers[:1], person=only.person if only.is_chinese else name.person)
    parts = tuple(
        child.path for child in within or () if _may_be_person(child) or name_of(child).looks_personal
    )
    upload = Upload(item, name, group, parts=parts if len(parts) > 1 else ())
    try:
        signed = {read_manifest(file) for file in Walk().files([item]) if file.path.name == MANIFEST}
    except Refused as refusal:
        return upload._replace(refusal=str(refusal))
    return upload._replace(signed=tuple(sorted(signed, key=lambda manifest: manifest.id)))
