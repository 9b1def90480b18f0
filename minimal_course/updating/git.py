"""Reads a newer course from git, and prepares the commit that takes it.

`git merge` is never run: it refuses uncommitted answers, and leaves markers and a half merge when it fails.
"""

import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from minimal_agents._internal.console import visible
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError
from minimal_course.handout.parts import Files
from minimal_course.terminal import command

_UNFINISHED = "MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD rebase-merge rebase-apply".split()


class Entry(NamedTuple):
    mode: str
    blob: str


class Clone:
    def __init__(self, root: Path) -> None:
        self.root = root

    @property
    def exists(self) -> bool:
        return (self.root / ".git").exists()

    @property
    def is_readable(self) -> bool:
        return self.exists and bool(shutil.which("git"))

    def run(self, *words: str, given: bytes = b"", **variables: str) -> bytes:
        done = subprocess.run(
            ["git", *words], cwd=self.root, input=given, capture_output=True, env=os.environ | variables
        )
        if done.returncode:
            said = visible(done.stderr.decode(errors="replace").strip())
            raise CourseError(localized(f"git {words[0]} failed: {said}", f"git {words[0]} 失败：{said}"))
        return done.stdout

    def ask(self, *words: str) -> str:
        """What git answers, or "" if it has no answer."""
        try:
            return self.run(*words).decode(errors="replace").strip()
        except CourseError:
            return ""

    def fetch(self) -> str:
        """The course's latest commit. In a fork, that is on the remote called upstream."""
        otherwise = command("update --from " + localized("FOLDER_OR_ZIP", "文件夹或ZIP"))
        if not self.is_readable:
            cause = localized("This folder did not come from git.", "这个文件夹不是用 git 克隆的。")
            cause = localized("git is not installed.", "这台电脑没有安装 git。") if self.exists else cause
            cure = localized(" Get the newer course, and run: ", "请先拿到新版课程，再运行：")
            raise CourseError(cause + cure + otherwise)
        folder = self.root / self.run("rev-parse", "--git-dir").decode().strip()
        if any((folder / name).exists() for name in _UNFINISHED) or self.ask("ls-files", "--unmerged"):
            raise CourseError(
                localized(
                    "git is in the middle of a merge or a rebase. Finish or abort it as `git status` says.",
                    "git 还有一次合并或变基没做完。请按 `git status` 的提示完成或放弃它。",
                )
            )
        branch = self.ask("symbolic-ref", "--short", "HEAD")
        remote, name = (self.ask("config", f"branch.{branch}.{key}") for key in ("remote", "merge"))
        if remote != "upstream" and "upstream" in self.ask("remote").split():
            remote, name = "upstream", "HEAD"
        if not (branch and remote and name):
            raise CourseError(
                localized(
                    "This branch has no upstream to take the course from. Switch to the branch that you "
                    f"cloned, or run `git remote add upstream URL`, or run: {otherwise}",
                    "当前分支没有上游，不知道该从哪里获取课程。请切换回克隆时的分支，"
                    f"或运行 `git remote add upstream URL`，或运行：{otherwise}",
                )
            )
        try:
            self.run("fetch", "--quiet", "--", remote, name)
        except CourseError as error:
            raise CourseError(
                localized(
                    f"{error}\nNothing was changed. Check your network and the address of {remote} "
                    f"(`git remote -v`), or get the newer course and run: {otherwise}",
                    f"{error}\n没有改动任何文件。请检查网络和 {remote} 的地址（`git remote -v`）；"
                    f"也可以先拿到新版课程，再运行：{otherwise}",
                )
            ) from None
        return self.ask("rev-parse", "FETCH_HEAD")

    def shared_with(self, commit: str) -> str:
        """The commit that this copy last took from there. The first one, if the history there is new."""
        return self.ask("merge-base", "HEAD", commit) or self._first_commit()

    def _first_commit(self) -> str:
        return self.ask("rev-list", "--max-parents=0", "--first-parent", "HEAD")

    def as_given(self) -> Files:
        """The course as it came through git, as far as git can tell without the network."""
        if not self.is_readable:
            return {}
        if shared := self.ask("merge-base", "HEAD", "upstream/HEAD"):
            return self.files(shared)
        if not (shared := self.ask("merge-base", "HEAD", "@{upstream}")):
            return {}
        # That remote may be the student's own. What they pushed to it is not the course's.
        author = self.ask("config", "user.email")
        mine = ["log", "-z", "--format=", "--name-only", "-F", f"--author=<{author}>"]
        own = self.ask(*mine, f"{self._first_commit()}..{shared}").split("\0")
        if self.ask("log", "--format=%ae", self._first_commit()) == author:
            return {}
        given, first = self.files(shared), self.files(self._first_commit())
        return {n: data for n, data in given.items() if n not in own} | {
            n: first[n] for n in own if n in first
        }

    def entries(self, commit: str) -> dict[str, Entry]:
        rows = (
            row.split("\t", 1) for row in os.fsdecode(self.run("ls-tree", "-rz", commit)).split("\0")[:-1]
        )
        return {name: Entry(*about.split()[::2]) for about, name in rows}

    def files(self, commit: str) -> Files:
        """Its ordinary files, without links."""
        blobs = {
            name: each.blob for name, each in self.entries(commit).items() if each.mode.startswith("100")
        }
        return dict(zip(blobs, self._read(list(blobs.values())), strict=True))

    def versions(self, name: str) -> list[bytes]:
        """Each content that a file has been committed with."""
        if not self.is_readable:
            return []
        changes = self.ask("log", "--format=", "--raw", "--no-abbrev", "--diff-filter=AM", "--", name)
        blobs = [row.split()[3] for row in changes.splitlines() if row.startswith(":")]
        return self._read(blobs) if blobs else []

    def _read(self, blobs: list[str]) -> list[bytes]:
        stream = io.BytesIO(self.run("cat-file", "--batch", given="".join(f"{b}\n" for b in blobs).encode()))
        return [stream.read(int(stream.readline().split()[2]) + 1)[:-1] for _ in blobs]

    def staged(self) -> Files:
        """What was added with `git add`, and edited again since: the index alone has it."""
        lists = (
            self.run("diff", "--name-only", "-z", "--diff-filter=AM", *more) for more in ([], ["--cached"])
        )
        edited, added = (set(os.fsdecode(each).split("\0")[:-1]) for each in lists)
        return {name: self.run("cat-file", "blob", f":0:{name}") for name in edited & added}

    def move_to(self, latest: str, changes: dict[str, bytes | None] | None) -> dict[str, Any]:
        """How to bring the branch to `latest`; or, given `changes` to its own last commit, to a merge."""
        head, target = self.ask("rev-parse", "HEAD"), latest
        ours, theirs = self.entries(head), self.entries(latest)
        if changes is not None:
            merged = {name: entry for name, entry in ours.items() if name not in changes}
            given = self.files(latest)
            for name, data in changes.items():
                if data is not None and data == given.get(name):
                    merged[name] = theirs[name]
                elif data is not None:
                    blob = self.run("hash-object", "-w", "--stdin", given=data).decode().strip()
                    merged[name] = Entry((theirs | ours).get(name, Entry("100644", "")).mode, blob)
            target, theirs = self._commit(merged, head, latest), merged
        gone = {name: Entry("0", "0" * len(head)) for name in ours.keys() - theirs.keys()}
        changed = gone | {name: entry for name, entry in theirs.items() if ours.get(name) != entry}
        return {"from": head, "to": target, "index": _listing(changed)}

    def _commit(self, entries: dict[str, Entry], head: str, latest: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            index = str(Path(folder, "index"))
            self.run(
                "update-index", "-z", "--index-info", given=_listing(entries).encode(), GIT_INDEX_FILE=index
            )
            tree = self.run("write-tree", GIT_INDEX_FILE=index).decode().strip()
        nobody = {
            f"GIT_{who}_{what}": "course" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
        }
        who = {} if self.ask("var", "GIT_COMMITTER_IDENT") else nobody
        message = localized("Take the newer course", "更新课程").encode()
        return self.run("commit-tree", tree, "-p", head, "-p", latest, given=message, **who).decode().strip()


def _listing(entries: dict[str, Entry]) -> str:
    return "".join(f"{entry.mode} {entry.blob}\t{name}\0" for name, entry in entries.items())
