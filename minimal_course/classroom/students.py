"""Who handed in what: each student's uploads gathered into one row, with any doubt about whose they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from minimal_agents._internal.settings import localized
from minimal_course.classroom.archives import Item
from minimal_course.classroom.manifest import MANIFEST, Manifest
from minimal_course.classroom.platforms import (
    Name,
    is_date,
    same_id,
    same_person,
    says_class,
    share_a_word,
    stem_of,
)


class Upload(NamedTuple):
    """A file or a folder that stands directly in a class's folder."""

    item: Item
    name: Name
    group: tuple[str, ...] = ()
    signed: tuple[Manifest, ...] = ()
    parts: tuple[PurePosixPath, ...] = ()  # what is in it that could be students, were it a class
    refusal: str = ""
    maybe_another: bool = False  # li-1.zip beside li.zip


class Student(NamedTuple):
    label: str  # unique in this download
    ids: tuple[str, ...] = ()  # the surest first. Never Moodle's, which changes with each assignment
    name: str = ""
    group: str = ""  # the class's folder
    late: bool = False  # only where the platform says so
    attempt: str = ""  # the platform's own sortable mark of the latest attempt
    uploads: tuple[Upload, ...] = ()
    doubt: str = ""  # why none of this work can be marked as theirs
    elsewhere: str = ""  # why a homework that is missing here may have been handed in all the same


def students_from(uploads: list[Upload]) -> tuple[list[Student], list[str]]:
    """The students, and sentences on what the teacher should know about their names."""
    uploads, remarks = _without_common_numbers(_without_wrappers(uploads))
    students = _with_shared_ids_settled([_student(own) for own in _gathered(uploads)])
    students = _with_own_labels(_with_families_marked(students))
    return sorted(students, key=lambda student: student.label), remarks


def listed(things: Iterable[object]) -> str:
    names = list(dict.fromkeys(map(str, things)))
    more = (
        localized(f" and {len(names) - 5} more", f" 以及另外 {len(names) - 5} 个") if len(names) > 5 else ""
    )
    return localized(", ", "、").join(names[:5]) + more


def _without_wrappers(uploads: list[Upload]) -> list[Upload]:
    """A folder that holds everybody is no class, unless it is called one."""
    while len(tops := {upload.group[:1] for upload in uploads}) == 1 and (top := tops.pop()):
        is_last = all(len(upload.group) == 1 for upload in uploads)
        if is_last and says_class(top[0]) and re.search("班|class|section", top[0].lower()):
            break
        uploads = [upload._replace(group=upload.group[1:]) for upload in uploads]
    return uploads


def _people_among(names: Iterable[str]) -> list[str]:
    """The different people, as far as the third."""
    people: list[str] = []
    for name in sorted(set(names) - {""}, key=len, reverse=True):
        if len(people) < 3 and not any(same_person(name, known) for known in people):
            people.append(name)
    return people


def _without_common_numbers(uploads: list[Upload]) -> tuple[list[Upload], list[str]]:
    """A number in many people's names is a date, or the class's."""
    bearers: dict[str, list[Name]] = defaultdict(list)
    for upload in uploads:
        for number in upload.name.numbers:
            bearers[number].append(upload.name)
    common = set()
    for number, names in bearers.items():
        others = {other for name in names for other in name.numbers if other != number and not is_date(other)}
        people = len(_people_among(name.person for name in names)) or len(others)
        if people > (1 if is_date(number) or len(others) > 1 else 2):  # two may be a slip of the finger
            common.add(number)
    remarks = [
        localized(
            f"{number} is in several students' names, so it was not taken for anybody's id.",
            f"好几个学生的文件名里都有 {number}，所以没有把它当作学号。",
        )
        for number in sorted(common)
    ]
    names = [u.name._replace(numbers=tuple(n for n in u.name.numbers if n not in common)) for u in uploads]
    return [upload._replace(name=name) for upload, name in zip(uploads, names, strict=True)], remarks


def _gathered(uploads: list[Upload]) -> list[list[Upload]]:
    plain = {(u.group, u.name.label): u for u in uploads if not u.name.platform and not u.signed}
    rows: dict[tuple[object, ...], list[Upload]] = defaultdict(list)
    for upload in uploads:
        name = upload.name
        first = plain.get((upload.group, re.sub(r"-\d$", "", name.label)))
        if first and first.name.label != name.label and not (name.platform or name.numbers or upload.signed):
            name = first.name
            upload = upload._replace(name=name, maybe_another=not name.numbers)
        elif not (name.person or name.numbers or name.platform) and stem_of(upload.item) != name.label:
            upload = upload._replace(maybe_another=not upload.signed)  # hw(1).zip may be anybody's
        signed = upload.signed[0] if len(upload.signed) == 1 else None
        if name.platform:
            rows[name.platform, name.user, name.label if name.platform == "Moodle" else ""].append(upload)
        elif signed and (_agrees(name, signed) or not (name.person or name.is_numbered)):
            rows["id", signed.id].append(upload)
        elif name.is_numbered:
            rows["id", name.numbers[0]].append(upload)
        else:
            rows["name", upload.group, name.label, signed and signed.id].append(upload)
    gathered: list[list[Upload]] = []
    for (kind, *_), own in rows.items():
        people = _people_among(u.name.person for u in own if not u.signed or u.name.is_chinese)
        if kind == "id" and len(people) > 1:  # one of them has mistyped their number
            by_person = defaultdict(list)
            for upload in own:
                by_person[upload.name.person].append(upload)
            gathered += by_person.values()
        else:
            gathered.append(own)
    return gathered


def _agrees(name: Name, signed: Manifest) -> bool | None:
    """Whether a `submit` zip is from the person whom its upload is named after. None if nothing tells."""
    if any(same_id(signed.id, known) for known in (*name.numbers, name.label)):
        return True
    if name.platform in ("Canvas", "Blackboard") and same_id(signed.id, name.user):
        return True
    is_sure = bool(name.platform) or name.is_chinese
    if signed.id[-1:].isdigit() and any(
        len(number) == len(signed.id) or (is_sure and not is_date(number)) for number in name.numbers
    ):
        return False
    if not name.platform and re.match(rf"(submission-)?{re.escape(signed.id)}(?![^\W_])", name.label):
        return True
    same = same_person(name.person, signed.name)
    return same if same or (is_sure and not share_a_word(name.person, signed.name)) else None


def _student(uploads: list[Upload]) -> Student:
    name = min((u.name for u in uploads), key=lambda name: (not name.person, len(name.label), name.label))
    attempt = max(upload.name.attempt for upload in uploads)
    ids = [*name.numbers[:1], *([name.user] if name.platform in ("Canvas", "Blackboard") else [])]
    student = Student(
        name.label,
        tuple(dict.fromkeys(ids)),
        name.person,
        "/".join(max(upload.group for upload in uploads)),
        any(upload.name.late for upload in uploads),
        attempt,
        tuple(uploads),
    )
    signers = [upload for upload in uploads if upload.signed]
    current = [u for u in signers if not any(is_later(other, u) for other in signers)]  # an id may be mended
    signed = list({manifest.id: manifest for upload in current for manifest in upload.signed}.values())
    if not signed:
        return student
    agrees = _agrees(name, signed[0])
    if len(signed) > 1 or agrees is False:
        where = listed(upload.item.path for upload in current)
        who = listed(f"{manifest.id} {manifest.name}".strip() for manifest in signed)
        return student._replace(
            doubt=localized(
                f"{where} was handed in as {name.label}'s, but `submit` wrote it for {who}. ",
                f"{where} 是以 {name.label} 的名义交的，但 `submit` 在里面记下的是 {who}。",
            )
            + _how_to_claim()
        )
    [manifest] = signed
    is_loose = not name.platform and not any(upload.item.is_folder for upload in uploads)
    says_who = agrees and name.is_numbered and not name.label.startswith("submission-")
    given = "" if is_loose and not name.is_chinese else name.person  # whatever.zip names nobody
    return student._replace(
        label=manifest.id if is_loose and not says_who else name.label,
        ids=tuple(dict.fromkeys([manifest.id, *(ids if agrees or name.platform else [])])),
        name=(given or manifest.name) if name.platform else (manifest.name or given),
    )


def is_later(one: Upload, other: Upload) -> bool:
    """Only a platform's word counts: not a name such as final, nor the times in a zip."""
    return one.name.series == other.name.series and one.name.attempt > other.name.attempt > ""


def _how_to_claim() -> str:
    return localized(
        f"Have them submit again. Or, if the work is theirs, "
        f"unpack that zip in its place and delete {MANIFEST}.",
        f"请让学生重新提交；如果确认是本人的作业，"
        f"也可以把这个 zip 换成解压后的文件夹，并删掉其中的 {MANIFEST}。",
    )


def _with_shared_ids_settled(students: list[Student]) -> list[Student]:
    """An id that two rows bear stays only with the one whose own name bears it out."""
    bearers = defaultdict(list)
    for index, student in enumerate(students):
        for each in student.ids[:1]:
            bearers[each].append(index)
    for shared, indexes in bearers.items():
        if len(indexes) == 1:
            continue
        rows = [students[index] for index in indexes]
        owners = [s for s in rows if any(_agrees(u.name, m) for u in s.uploads for m in u.signed)]
        owners = owners or [s for s in rows if not any(upload.signed for upload in s.uploads)]
        where = listed(student.uploads[0].item.path for student in rows)
        doubt = localized(f"{where} all bear the id {shared}. ", f"{where} 用的是同一个学号 {shared}。")
        for index, student in zip(indexes, rows, strict=True):
            if len(owners) == 1 and student is owners[0]:
                continue
            cure = localized(
                "Correct the one that is wrong. If they are one student's, put them in one folder.",
                "请改正写错的那个；如果是同一个学生交的，请把它们放进同一个文件夹。",
            )
            is_signed = any(upload.signed for upload in student.uploads)
            students[index] = student._replace(
                label=student.uploads[0].name.label,
                ids=student.ids[1:],
                name=student.uploads[0].name.person,
                doubt=student.doubt or doubt + (_how_to_claim() if is_signed else cure),
            )
    return students


def _with_families_marked(students: list[Student]) -> list[Student]:
    """li-1 and li-2 may be two people, or one's two parts. A long run of such names is a numbered class."""
    families = defaultdict(list)
    for index, student in enumerate(students):
        if not student.ids and not student.uploads[0].name.platform:
            families[student.group, re.sub(r"-\d+$", "", student.label)].append(index)
    for indexes in (family for family in families.values() if 1 < len(family) < 4):
        names = listed(students[index].label for index in indexes)
        elsewhere = localized(
            f"{names} may be one student. If so, put them in one folder; if not, give them their full names.",
            f"{names} 可能是同一个学生。如果是，请把它们放进同一个文件夹；如果不是，请改用各自的全名或学号。",
        )
        for index in indexes:
            students[index] = students[index]._replace(elsewhere=elsewhere)
    return students


def _with_own_labels(students: list[Student]) -> list[Student]:
    def with_class(student: Student) -> str:
        return f"{student.group}/{student.label}".lstrip("/")

    def with_source(student: Student) -> str:
        return f"{student.label} ({student.uploads[0].name.user or student.uploads[0].item.path})"

    for longer in (with_class, with_source):
        count = Counter(student.label for student in students)
        students = [s._replace(label=longer(s)) if count[s.label] > 1 else s for s in students]
    return students
