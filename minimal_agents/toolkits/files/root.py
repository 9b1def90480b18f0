"""Decides which paths the tools may touch: those under the root, except files of secrets."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from minimal_agents import ToolError

# Tools' own folders: large, and not what anyone is asking about. Naming one as the path still searches it.
_SKIPPED = {".git", ".venv", "node_modules", "__pycache__", ".ipynb_checkpoints"}


class Root:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._as_given = Path(os.path.abspath(os.path.expanduser(folder)))
        self.path = self._as_given.resolve()
        if not self.path.is_dir():
            raise NotADirectoryError(f"{folder} is not a folder. Give the folder that holds your files.")

    def resolve(self, path: str) -> Path:
        """The real place that `path` means, once every link is followed."""
        outside = ToolError(f"{path} is outside the folder that you may use. Give a path inside it.")
        named = Path(os.path.normpath(self.path / path.replace("\\", "/")))
        # Judge the text before touching the disk: on Windows, even resolving //host/share sends a request.
        if named.is_relative_to(self._as_given) and not named.is_relative_to(self.path):
            named = self.path / named.relative_to(self._as_given)
        if not named.is_relative_to(self.path):
            raise outside
        try:
            real = named.resolve()
        except (OSError, RuntimeError, ValueError):  # a loop of links, or a character that no path can have
            raise ToolError(f"{path!r} is not a usable path. Use glob to list the files.") from None
        if not real.is_relative_to(self.path):
            raise outside
        if any(_holds_secrets(part) for each in (named, real) for part in each.relative_to(self.path).parts):
            raise ToolError(f"{path} may hold keys, so it is never read. Use another file.")
        return real

    def file(self, path: str) -> Path:
        real = self.resolve(path)
        if os.path.isdir(real):
            raise ToolError(f"{path} is a folder, not a file. Use glob to list the files in it.")
        if not os.path.isfile(real):  # false for a pipe too, which would block whoever opened it
            raise ToolError(f"There is no file {path}. Use glob to list the files.")
        return real

    def name(self, real: Path) -> str:
        """As the model sees it: from the root, with forward slashes."""
        return real.relative_to(self.path).as_posix()

    def walk(self, folder: Path, depth: float) -> Iterator[tuple[str, str]]:
        """The name and the full path of each allowed file, in order, down to `depth` folders below."""
        prefix = "" if folder == self.path else self.name(folder) + "/"
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:  # a folder that we may not open
            return
        for entry in entries:
            if _holds_secrets(entry.name):
                continue
            if entry.is_symlink():
                try:
                    yield prefix + entry.name, str(self.file(prefix + entry.name))
                except ToolError:
                    continue
            elif entry.is_file():
                yield prefix + entry.name, entry.path
            elif depth > 0 and entry.is_dir() and entry.name not in _SKIPPED and not _is_junction(entry):
                yield from self.walk(Path(entry.path), depth - 1)


def _holds_secrets(name: str) -> bool:
    name = name.lower().partition(":")[0].rstrip(". ")  # Windows reads ".ENV. " and ".env::$DATA" as .env
    return name.endswith(".env") or name.startswith((".env.", ".env-", ".env_", ".env~", ".envrc"))


def _is_junction(entry: os.DirEntry[str]) -> bool:
    """Windows' other kind of link to a folder."""
    mount_point = getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)
    return os.name == "nt" and getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == mount_point
