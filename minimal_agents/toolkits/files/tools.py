"""The tools themselves. Their docstrings are what a model is told."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import Field

from minimal_agents import Tool, ToolError
from minimal_agents._internal.settings import require
from minimal_agents.toolkits.documents import Unreadable
from minimal_agents.toolkits.files.root import Root
from minimal_agents.toolkits.files.search import Pattern, glob, grep, why_unread
from minimal_agents.toolkits.files.text import lines_of, read, read_lines, replace_once, text_blocks

_Count = Annotated[int, Field(ge=0)]
_LineNumber = Annotated[int, Field(ge=1)]


class FileTools:
    """Read and search the text, PDF and Word files under `root`. `edit` needs `allow_edit=True`.

    Each method returns a dict, or raises ToolError.
    """

    def __init__(self, root: str | os.PathLike[str], *, allow_edit: bool = False) -> None:
        require("files", "regex")
        self._root = Root(root)
        self._allow_edit = allow_edit
        self._editing = threading.Lock()

    def tools(self) -> list[Tool]:
        readers: list[Callable[..., Any]] = [self.glob, self.grep, self.read_lines, self.read]
        tools = [Tool.from_function(reader) for reader in readers]
        return [*tools, Tool.from_function(self.edit, side_effects=True)] if self._allow_edit else tools

    def glob(self, pattern: str, skip: _Count = 0) -> dict[str, Any]:
        """List the files whose paths match a pattern.

        Args:
            pattern: Such as "*.md" for the top folder, or "**/*" for every file in every folder.
            skip: How many files to leave out, to continue a list that was cut.
        """
        return {"pattern": pattern, **glob(self._root, pattern, max(0, skip))}

    def grep(
        self,
        pattern: str,
        path: str = ".",
        recursive: bool = False,
        ignore_case: bool = False,
        skip: _Count = 0,
    ) -> dict[str, Any]:
        """Find which lines match a pattern. It returns line numbers only: get the text with read_lines.

        Args:
            pattern: A word, several joined by "|", or a Python regular expression.
            path: A file or a folder. "." is the top folder.
            recursive: Whether to search the folders inside it too.
            ignore_case: Whether "star" also finds "Star".
            skip: How many matching lines to leave out, to continue a list that was cut.
        """
        compiled, place = Pattern(pattern, ignore_case), self._root.resolve(os.fspath(path))
        if os.path.isdir(place):
            files = self._root.walk(place, math.inf if recursive else 0)
        else:
            # In a folder a binary file is passed over. Asked for by name it is an error, so read a little.
            with self._open(path) as (name, blocks):
                next(blocks, None)
            files = iter([(name, str(place))])
        return {"pattern": pattern, **grep(files, compiled, max(0, skip))}

    def read_lines(self, path: str, start_line: _LineNumber, end_line: _LineNumber) -> dict[str, Any]:
        """Read a range of lines from a file. Each comes with its number, so that you can cite it.

        Args:
            path: The file, as grep or glob named it.
            start_line: The first line to read. Lines count from 1.
            end_line: The last line to read. It may lie past the end of the file.
        """
        with self._open(path) as (name, blocks):
            return {"path": name, **read_lines(blocks, start_line, end_line)}

    def read(self, path: str, offset: _Count = 0) -> dict[str, Any]:
        """Read a file's text. In a long file, use grep and read_lines instead.

        Args:
            path: The file, as grep or glob named it.
            offset: How many characters to leave out, to continue a text that was cut.
        """
        with self._open(path) as (name, blocks):
            return {"path": name, **read(blocks, max(0, offset))}

    def edit(self, path: str, old_text: str, new_text: str) -> dict[str, Any]:
        """Replace one piece of text in a file.

        Args:
            path: The file, as grep or glob named it.
            old_text: The exact text to replace, without line numbers. It must occur only once.
            new_text: What to put in its place.
        """
        if not self._allow_edit:
            raise ToolError("Editing is off. FileTools(root, allow_edit=True) turns it on.")
        file = self._root.file(os.fspath(path))
        with self._editing, _worded(path):
            return {"path": self._root.name(file), "line": replace_once(file, old_text, new_text)}

    def texts(self, unread: list[str]) -> Iterator[tuple[str, Iterator[str]]]:
        """Each file's name and lines, for a search of your own. `unread` is told of any that has none."""

        def lines(name: str, path: str) -> Iterator[str]:
            try:
                with open(path, "rb") as file:
                    for block in text_blocks(file):
                        yield from lines_of(block)
            except (Unreadable, OSError) as error:
                unread.append(why_unread(name, error))

        return ((name, lines(name, path)) for name, path in self._root.walk(self._root.path, math.inf))

    @contextmanager
    def _open(self, path: str) -> Iterator[tuple[str, Iterator[str]]]:
        file = self._root.file(os.fspath(path))
        with _worded(path), file.open("rb") as stream:
            yield self._root.name(file), text_blocks(stream)


@contextmanager
def _worded(path: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise ToolError(f"{path} {error}.") from None
    except OSError as error:  # its own text would give away where the root is
        raise ToolError(
            f"Could not use {path}: {error.strerror}. It may be open in another program."
        ) from None
