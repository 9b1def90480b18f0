"""Decides what becomes of each file. It only reads and returns, so it serves a folder and a commit alike."""

import codecs
import difflib
import hashlib
import json
import re
import tomllib
from contextlib import suppress
from typing import NamedTuple

from minimal_agents._internal.files import encoding_of
from minimal_agents._internal.settings import localized
from minimal_course.contents import PACKAGES, SOLUTIONS
from minimal_course.handout.parts import Files
from minimal_course.updating.merging import TODO, merge
from minimal_course.updating.outdated import BEHIND, lags, text_of
from minimal_course.updating.sources import HOMEWORK, is_machinery
from minimal_course.workspace import blanked, plain


class Template(NamedTuple):
    name: str  # the path of the student's file
    text: str | None  # as it was handed out, if that is known
    source: str  # the solution or the spare copy that it comes from, or ""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def has_solutions(files: Files) -> bool:
    return any(name.startswith(tuple(f"{folder}/" for folder in SOLUTIONS)) for name in files)


def hidden_checks(files: Files) -> set[str]:
    """Those whose code is here."""
    code = b"".join(data for name, data in files.items() if name.startswith("hw/") and name.endswith(".py"))
    defined, hidden = set(re.findall(r"def (\w+)", plain(code))), set()
    for name in filter(HOMEWORK.fullmatch, files):
        with suppress(ValueError, KeyError):
            hidden |= {
                each["name"] for each in tomllib.loads(plain(files[name]))["checks"] if each.get("hidden")
            }
    return hidden & defined


def templates_in(files: Files, as_they_are: bool = False) -> dict[str, Template]:
    """By homework. Of homework.toml this reads one key, since the rest may be in a later format."""
    found = {}
    for match in filter(None, map(HOMEWORK.fullmatch, files)):
        with suppress(ValueError, KeyError):
            tail = f"{match[1]}/{tomllib.loads(plain(files[match[0]]))['template']}"
            if not re.fullmatch(r"[^/]+/[^/]+/\w[^/\\:]*", tail):
                continue
            places = [f"{folder}/{tail}" for folder in (*SOLUTIONS, ".templates")]
            source = next((place for place in places if place in files), "")
            if as_they_are and f"hw/{tail}" in files:
                text: str | None = text_of(files[f"hw/{tail}"])
            elif source:
                text = text_of(files[source]) if source == places[-1] else blanked(text_of(files[source]))
            else:
                text = None
            found[match[1]] = Template(f"hw/{tail}", text, source)
    return found


def with_clean_templates(files: Files) -> Files:
    """Nobody's answers come along. A handout's template that was mended by hand is taken as it is."""
    files = dict(files)
    for name, text, source in templates_in(files).values():
        written = text_of(files.get(name, b""))
        if text and source.startswith(".templates/") and set(_todos(written)) >= set(_todos(text)) != set():
            files[source] = files[name]
        elif text and written != text:
            files[name] = text.encode()
    return files


def _todos(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if TODO.match(line)]


class Plan:
    """`ours` is the copy to update. `given` has, and `recorded` has the SHA-256 of, files as it got them."""

    def __init__(
        self, ours: Files, new: Files, given: Files, recorded: dict[str, str], from_git: bool
    ) -> None:
        self.ours, self.new, self._given, self._recorded = ours, new, given, recorded
        self._from_git, self._is_handout = from_git, not has_solutions(ours)
        self.changes: dict[str, bytes | None] = {}  # None drops the file
        self.notes: dict[str, bytes | None] = {}  # to go under BEHIND
        self.carried: list[str] = []  # it has both their edits and the course's changes
        self.kept: list[str] = []  # edited, and it stays without the course's changes
        self.replaced: list[str] = []  # edited, but the course's version has to be used
        self.unsure: list[str] = []  # replaced or dropped, with no way to tell whether it was edited

        old, coming = templates_in(ours), templates_in(new, as_they_are=True)
        answers = {each.name for each in (*old.values(), *coming.values())}
        for name in sorted(new.keys() - answers):
            self._take(name)
        self._drop(old, coming)
        after = templates_in({n: data for n, data in (ours | self.changes).items() if data is not None})
        for key, template in coming.items():
            was, now = old.get(key, Template(template.name, None, "")), after.get(key, template)
            spare = ours.get(was.source, b"")
            came_by_zip = spare != given.get(was.source) and digest(spare) == recorded.get(was.source)
            if was.name in given and (was.text is None or (from_git and not came_by_zip)):
                was = was._replace(text=text_of(given[was.name]))
            if not from_git and now.source in new and now.text is not None:
                template = now  # its solution may have kept a teacher's edits
            elif not from_git and now.source and now.text != template.text:
                self._renew_solution(now, template)
            if from_git and came_by_zip and given.get(template.name) == new.get(template.name):
                continue
            if template.text is not None:
                self._take_template(was, template.name, template.text)

    def _is_untouched(self, name: str, data: bytes) -> bool:
        """Git or an editor may have changed its line ends."""
        forms = {data, unix := data.replace(b"\r\n", b"\n"), unix.replace(b"\n", b"\r\n")}
        return self._given.get(name) in forms or self._recorded.get(name) in set(map(digest, forms))

    def _is_known(self, name: str) -> bool:
        return name in self._given or name in self._recorded

    def _take(self, name: str) -> None:
        ours, new = self.ours.get(name), self.new[name]
        if self._from_git and self._given.get(name) == new:
            pass
        elif ours is None:
            if not self._was_removed(name):
                self.changes[name] = new
        elif ours == new or plain(ours) == plain(new):
            pass
        elif self._is_untouched(name, ours):
            self.changes[name] = new
        elif self._is_untouched(name, new):
            pass  # only they have changed it
        elif name in self._given and (merged := _merged(name, self._given[name], new, ours)):
            if merged != ours:
                self.changes[name] = merged
                self.carried.append(name)
        elif not (self._given or self._recorded):
            self.changes[name] = new
            self.unsure.append(name)
        elif is_machinery(name) or (self._is_handout and _decides_marks(name)):
            self.changes[name] = new
            self.replaced.append(name)
        else:
            self.kept.append(name)

    def _was_removed(self, name: str) -> bool:
        """Whether they left it out on purpose, as a teacher leaves out a chapter."""
        folder = "/".join(name.split("/")[:-1][:3]) + "/"
        had_folder = any(other.startswith(folder) for other in (*self._given, *self._recorded))
        if is_machinery(name) or name.startswith(".templates/"):
            return False
        if had_folder and not any(other.startswith(folder) for other in self.ours):
            return True
        return self._given.get(name) == self.new[name]

    def _drop(self, old: dict[str, Template], coming: dict[str, Template]) -> None:
        # A handout has no solutions/ or tests/, and that is no reason for a full copy to lose its own.
        parts = {name.partition("/")[0] for name in self.new}
        fresh = {each.name: each.text for each in old.values()}
        renamed = {each.name for key, each in old.items() if key in coming}
        for name in sorted(self.ours.keys() - self.new.keys() - renamed):
            data = self.ours[name]
            if not (name in self._given if self._from_git else name.partition("/")[0] in parts):
                continue
            homework = re.search(r"(?:^hw|solutions|^\.templates)/(chapter-\d+/[^/]+)/", name)
            if homework and homework[1] not in coming and not (self._from_git or name in self._recorded):
                continue  # it may be a teacher's own, in a repository of their own
            if self._is_untouched(name, data) or (self._is_known(name) and plain(data) == fresh.get(name)):
                self.changes[name] = None
            elif self._is_known(name) and (is_machinery(name) or self._holds_old_checks(name, coming)):
                self.changes[name] = None
                self.replaced.append(name)
            elif not (self._given or self._recorded) and (
                name.partition("/")[0] in PACKAGES or self._holds_old_checks(name, coming)
            ):
                self.changes[name] = None
                self.unsure.append(name)

    def _holds_old_checks(self, name: str, coming: dict[str, Template]) -> bool:
        """The grader runs each test file in a homework's folder, so a stale one would go on deciding."""
        match = re.fullmatch(r"hw/([^/]+/[^/]+)/test_[^/]*\.py", name)
        if not match or match[1] not in coming:
            return False
        listed = re.findall(rb"\w+", self.ours.get(f"hw/{match[1]}/homework.toml", b""))
        return bool(set(re.findall(rb"def (test_\w+)", self.ours[name])) & set(listed))

    def _renew_solution(self, ours: Template, new: Template) -> None:
        """A handout brings no solution, and the one here would go on making the old template."""
        merged = _merged(
            ours.source, (ours.text or "").encode(), (new.text or "").encode(), self.ours[ours.source]
        )
        self.changes[ours.source] = merged if merged and blanked(text_of(merged)) == new.text else None
        (self.carried if self.changes[ours.source] else self.replaced).append(ours.source)

    def _take_template(self, was: Template, name: str, new: str) -> None:
        ours = self.ours.get(was.name)
        if ours is None:
            if name not in self.ours and not (name in self.new and self._was_removed(name)):
                self.changes[name] = new.encode()
            return
        note = f"{BEHIND}/{was.name.removeprefix('hw/')}"
        old = text_of(self.ours[f"{note}.old"]) if f"{note}.old" in self.ours else was.text
        work = text_of(ours)
        if work == new or old == new:
            result: bytes | None = ours
        elif work == old or (old is None and self._is_untouched(was.name, ours)):
            result = new.encode()
        else:
            result = None if old is None else _merged(name, old.encode(), new.encode(), ours)
            self.carried += [name] if result and result != ours else []
            self.kept += [name] if old and not result and not lags(old, new, ours) else []
        if name != was.name and name in self.ours and self.ours[name] != (result or ours):
            self.replaced.append(name)
        if name != was.name or result not in (None, ours):
            self.changes |= {was.name: None} | {name: result or ours}

        # The note is left for a carried answer too, in case an edit in mid-update keeps it from landing.
        if old != new and lags(old, new, ours) and not (result and lags(old, new, result)):
            note = f"{BEHIND}/{name.removeprefix('hw/')}"
            self.notes[f"{note}.new"], self.notes[f"{note}.old"] = new.encode(), old.encode() if old else None
            self.notes[f"{note}.diff"] = changes_between(old or work, new, name)
        elif f"{note}.old" in self.ours:
            self.notes |= dict.fromkeys(f"{note}.{ending}" for ending in ("new", "old", "diff"))


def _decides_marks(name: str) -> bool:
    return bool(re.fullmatch(r"\.templates/.*|hw/.*/(homework\.toml|test_[^/]*\.py)", name))


def _merged(name: str, old: bytes, new: bytes, ours: bytes) -> bytes | None:
    """With the line ends and the byte order mark of `ours`, and in an encoding that Python reads."""
    encoding = encoding_of(ours)
    if encoding is None or "\ufffd" in (work := text_of(ours)) or encoding_of(new) is None:
        return None
    text = merge(text_of(old), text_of(new), work, name.endswith(".py"))
    if text is None or text == work:
        return ours if text else None
    if not re.match(r"(.*\n)?[ \t]*#.*coding[:=]", text):
        encoding = "utf-8-sig" if ours.startswith(codecs.BOM_UTF8) else "utf-8"
    try:
        if name.endswith((".json", ".ipynb", ".toml")):
            tomllib.loads(text) if name.endswith(".toml") else json.loads(text)
        return text.replace("\n", "\r\n" if b"\r\n" in ours else "\n").encode(encoding)
    except ValueError:
        return None


def changes_between(old: str, new: str, name: str) -> bytes:
    how = localized(
        f"In {name}, take out each line marked -, and put in each line marked +. Keep your answers.\n"
        "If these lines rename something, change that name in your own lines too.",
        f"请在 {name} 里删去标有 - 的行，加入标有 + 的行。你自己写的答案要保留。\n"
        "如果这些改动换了某个名字，你自己写的代码里用到它的地方也要跟着改。",
    )
    lines = list(difflib.unified_diff(old.split("\n"), new.split("\n"), lineterm=""))[2:]
    return "\n".join([how, *lines, ""]).encode()
