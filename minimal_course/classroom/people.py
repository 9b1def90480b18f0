"""Whether two records are of one person: by id, then by name, and in doubt not at all."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from minimal_course.classroom.platforms import Name, is_date
from minimal_course.classroom.sheets import loosely


@dataclass
class Who:
    ids: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # what downloads have called them
    group: str = ""


class Match(NamedTuple):
    place: int | None  # in the directory
    by_id: bool = False
    maybe: Sequence[int] = ()  # who else it could be, if there is no telling


class Directory:
    """People to look others up among, at a cost that does not grow with their number.

    Downloads spell a class's name alike, so `by_group` keeps namesakes of two classes apart. A roster
    may spell it otherwise.
    """

    def __init__(self, people: Sequence[Who], by_group: bool) -> None:
        self._people, self._by_group = people, by_group
        self._places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for place, who in enumerate(people):
            kinds = {"id": _ids(who), "label": set(who.labels), "name": _names(who), "bare": _bare(who)}
            for kind, keys in kinds.items():
                for key in keys:
                    self._places[kind, key].append(place)

    def find(self, who: Who) -> Match:
        if found := self._having("id", _ids(who)):
            # "007" and "7" may be two people, and one platform's number may be another's for someone else.
            found = self._narrow(found, lambda other: not _surest_ids_clash(who, other))
            found = self._narrow(found, lambda other: set(who.labels) & set(other.labels))
            found = self._narrow(found, lambda other: share_a_name(who, other))
            found = self._narrow(found, lambda other: set(who.ids) & set(other.ids))
            other = self._people[found[0]]
            is_another = _surest_ids_clash(who, other) and names_differ(who, other)
            is_another |= self._by_group and _are_two_numbers(who, other)
            if not share_a_name(who, other):
                is_another |= self._by_group and _have_full_names(who, other)
                is_another |= bool(other.names) and self.knows_the_name(who)  # one's id, another's name
            is_another |= not who.ids and self._differ(who, other)  # each class may have a folder 01
            return Match(None, maybe=found) if len(found) > 1 or is_another else Match(found[0], by_id=True)
        labelled, named = self._having("label", who.labels), self._having("name", _names(who))
        near = [p for p in self._having("bare", _bare(who)) if share_a_name(who, self._people[p])]
        named = named or near
        for candidates in (labelled, named):
            found = [place for place in candidates if not self._differ(who, self._people[place])]
            found = self._narrow(found, lambda other: who.group and _plain(who.group) == _plain(other.group))
            found = self._narrow(found, lambda other: _spellings(who) & _spellings(other))
            if found:
                return Match(found[0]) if len(found) == 1 else Match(None, maybe=found)
        return Match(None, maybe=labelled or named)

    def knows_the_name(self, who: Who) -> bool:
        return bool(self._having("name", _names(who)))

    def _having(self, kind: str, keys: Iterable[str]) -> list[int]:
        return sorted({place for key in keys for place in self._places.get((kind, key), ())})

    def _narrow(self, places: list[int], fits: Callable[[Who], object]) -> list[int]:
        return [place for place in places if fits(self._people[place])] or places

    def _differ(self, one: Who, other: Who) -> bool:
        first, second = _plain(one.group), _plain(other.group)
        are_comparable = self._by_group or re.sub(r"\d", "", first) == re.sub(r"\d", "", second)
        return bool(are_comparable and first and second and first != second) or ids_clash(one, other)


def _have_full_names(*people: Who) -> bool:
    """Two such that differ are two people. Other names may be a nickname, or a word in a file's name."""
    return all(any(Name("", name).is_chinese for name in who.names) for who in people)


def ids_clash(one: Who, other: Who) -> bool:
    """They share no id, though both have one of the same sort."""
    return not _ids(one) & _ids(other) and any(_same_sort(a, b) for a in one.ids for b in other.ids)


def _surest_ids_clash(one: Who, other: Who) -> bool:
    return ids_clash(Who(one.ids[:1]), Who(other.ids)) if one.ids else False


def _are_two_numbers(one: Who, other: Who) -> bool:
    """They share an id only once zeros are dropped, and no name says that they are one."""
    exact = {each.casefold() for each in one.ids or one.labels} & {
        each.casefold() for each in other.ids or other.labels
    }
    return not exact and names_differ(one, other)


def _same_sort(one: str, other: str) -> bool:
    """Two user names, two addresses, or two numbers of about one length. Canvas' is not the school's."""
    if one.isdecimal() and other.isdecimal():
        if len(one) != len(other) and is_date(max(one, other, key=len)):
            return False
        return abs(len(one) - len(other)) < 2 or abs(len(loosely(one)) - len(loosely(other))) < 2
    return ("@" in one, one.isdecimal()) == ("@" in other, other.isdecimal())


def share_a_name(one: Who, other: Who) -> bool:
    """01-张三 has the name of 张三, but student-1 has not that of student-2."""
    first, second = ({int(n) for name in who.names for n in re.findall(r"\d+", name)} for who in (one, other))
    numbers_agree = first & second or not (first and second)
    return bool(_names(one) & _names(other) or (numbers_agree and _bare(one) & _bare(other)))


def are_spelt_alike(one: Who, other: Who) -> bool:
    """Not Li Wei and Wei Li, nor li and li2: only a roster can say that those are one."""
    first, second = _spellings(one), _spellings(other)
    return bool(_names(one) & _names(other) and (first & second or not (first and second)))


def names_differ(one: Who, other: Who) -> bool:
    """张三 and Zhang San may well be one person, so only names in one script can differ."""
    logins = _ids(Who(one.ids + other.ids))  # a user name is not a name
    scripts = [
        {_plain(name).isascii() for name in who.names if loosely(name) not in logins} for who in (one, other)
    ]
    return bool(scripts[0] & scripts[1]) and not share_a_name(one, other)


def participant(name: str, number: str) -> str:
    """A label from Moodle's number, which tells namesakes apart, though only in one assignment."""
    return f"{_plain(name)}#{number}"


def _ids(who: Who) -> set[str]:
    """A plain folder's name may be a user name. So may the start of an address."""
    given = who.ids or [label for label in who.labels if re.search(r"\d", label)]
    return {loosely(part) for each in given for part in (each, each.partition("@")[0])} - {""}


def _names(who: Who) -> set[str]:
    """In each order: "Smith, John", "John Smith" and Canvas' "smithjohn" are one name."""
    keys = set()
    for name in who.names:
        words = [word for word in map(_plain, re.split(r"[\s,，_]+", name)) if word]
        keys |= {"".join(words[turn:] + words[:turn]) for turn in range(len(words))}
    return keys


def _bare(who: Who) -> set[str]:
    return _names(Who(names=[re.sub(r"\d+", " ", name) for name in who.names]))


def _spellings(who: Who) -> set[str]:
    """As written, but for Canvas' comma: it tells Li Wei from Wei Li. A name without spaces has no order."""
    return {_plain("".join(name.split(",")[::-1])) for name in who.names if " " in name}


def _plain(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
