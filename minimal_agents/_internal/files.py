"""Files: writing one whole, reading its bytes as text, and checking the shape of what it stored."""

import os
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

_T = TypeVar("_T")
# What our students' files are in, each with a weight. Unweighted, chardet takes English with one Chinese
# comment for French. More rivals would take more short Chinese texts.
_ENCODINGS = {
    **dict.fromkeys(
        "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252".split(), 1
    ),
    **dict.fromkeys("big5hkscs cp932 euc_jis_2004 cp949".split(), 7),
    "gb18030": 10,
}


def write_whole(path: Path, data: bytes) -> None:
    """Replace `path` with `data` in one step, making its folder if need be."""
    path = path.resolve()  # write through a link rather than over it
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)  # before writing, so a private file is never readable
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def open_journal(path: Path) -> Path:
    """Make a file of lines ready to add to. If it cannot be written, that shows now, before any work."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        if file.read(1) not in (b"", b"\n"):  # a program was killed in mid-line
            file.write(b"\n")
    return path


def encoding_of(data: bytes) -> str | None:
    """The encoding that the bytes are in, or None if they are no text."""
    import chardet

    guesses = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        compat_names=False,
        include_encodings=_ENCODINGS,
    )
    found = max(guesses, key=lambda each: each["confidence"] * _ENCODINGS.get(each["encoding"] or "", 1))[
        "encoding"
    ]
    if found is None and b"\0" in data:  # chardet alone takes notes that begin with "BMI" for a picture
        return None
    return "utf-8" if found in (None, "ascii") else found  # so that Chinese can be added to an ASCII file


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data) or "utf-8", "replace")


def checked(kind: type[_T], stored: Any) -> _T:
    """Plain data as the dataclass `kind`, or a ValueError that names the first field at fault."""
    from pydantic import ValidationError

    try:
        return cast(_T, _adapter(cast(Any, kind)).validate_python(stored))
    except ValidationError as error:
        first = error.errors()[0]
        place, problem = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise ValueError(f"{place}: {problem}" if place else problem) from None


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)
