"""Settings come from the environment first, then from the nearest `.env` file."""

import io
import json
import os
import re
from pathlib import Path

from minimal_agents import _secrets

CHECKOUT = Path(__file__).resolve().parent.parent
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")  # these come along with text copied from a page
_PLAIN_PUNCTUATION = str.maketrans("“”‘’＂＝＃\u3000\xa0", '""\'\'"=#  ')


def offline_forced() -> bool:
    """Whether MINIMAL_AGENTS_OFFLINE forbids real services."""
    name = "MINIMAL_AGENTS_OFFLINE"
    # The environment is asked first so that tests and graders never even open a .env file.
    return is_on(os.environ.get(name) or read_settings().get(name, ""))


def is_on(value: str) -> bool:
    return value.strip().lower() not in ("", "0", "false", "no", "off")


def find_env_file() -> Path | None:
    """The `.env` in this folder or one above it; failing that, the one beside `course.py`."""
    if os.environ.get("_MINIMAL_AGENTS_NO_ENV_FILE"):  # a student's code is running on a teacher's computer
        return None
    folders = [Path.cwd(), *Path.cwd().parents]
    if (CHECKOUT / "course.py").is_file():
        folders.append(CHECKOUT)
    return next((folder / ".env" for folder in folders if (folder / ".env").is_file()), None)


def read_settings() -> dict[str, str]:
    """All settings that have a value. `os.environ` is left as it is."""
    path = find_env_file()
    settings = dict(read_env_file(path)) if path else {}
    for name, value in settings.items():
        if _secrets.is_secret_name(name):
            _secrets.remember(value)
    return settings | {name: value.strip() for name, value in os.environ.items() if value.strip()}


def decode_settings(data: bytes, errors: str = "strict") -> str:
    """The text of a settings file. `errors` says what to do if it is none of UTF-8, UTF-16 and GBK."""
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8 or UTF-16, with or without a BOM
    except UnicodeDecodeError:
        return data.decode("gb18030", errors)  # what a Chinese Windows calls ANSI


def read_env_file(path: Path) -> list[tuple[str, str]]:
    """The file's names and values, in order, however it was saved and whichever input method typed it."""
    from dotenv.parser import parse_stream

    text = decode_settings(path.read_bytes(), errors="replace")
    text = _INVISIBLE.sub("", text).translate(_PLAIN_PUNCTUATION)
    lines = parse_stream(io.StringIO(text, newline=None))
    return [
        (line.key, line.value.strip()) for line in lines if line.key and line.value and line.value.strip()
    ]
