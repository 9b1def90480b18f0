"""What the commands share: declaring flags, quoting a command for the user, and starting another Python."""

import argparse
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from minimal_agents._internal.settings import localized

_Command = TypeVar("_Command", bound=Callable[..., int])
FLAGS: dict[Callable[..., int], list[tuple[tuple[str, ...], dict[str, Any]]]] = defaultdict(list)


def flag(*names: str, **options: Any) -> Callable[[_Command], _Command]:
    """Give a command an argument, as argparse's `add_argument` takes it. It arrives as a keyword."""

    def add(function: _Command) -> _Command:
        FLAGS[function].insert(0, (names, options))  # decorators run from the bottom up
        return function

    return add


json_flag = flag(
    "--json", dest="as_json", action="store_true", help=localized("print only JSON", "只输出 JSON")
)
offline_flag = flag(
    "--offline",
    action="store_true",
    help=localized("use the scripted model, whatever .env says", "使用脚本模型，不管 .env 怎么配置"),
)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(
            localized(f"give a whole number above 0, not {text!r}", f"请给一个大于 0 的整数，而不是 {text!r}")
        )
    return int(text)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(
            localized(f"give 0 or a larger whole number, not {text!r}", f"请给 0 或正整数，而不是 {text!r}")
        )
    return int(text)


hints_flag = flag(
    "--hints",
    metavar="N",
    type=_count,
    help=localized("hand out only the first N hints on each TODO", "每个 TODO 只发前 N 条提示"),
)


def command(words: str) -> str:
    """A command as this user would type it: through the launcher, if that is how they came."""
    return f"{'python course.py' if os.environ.get('_MINIMAL_AGENTS_LAUNCHER') else 'minimal-agents'} {words}"


def quoted(path: Path) -> str:
    """A path as it must be typed in a command."""
    return f'"{path}"' if " " in str(path) else str(path)


def run_python(*arguments: str | Path, cwd: Path | None = None, offline: bool = False) -> int:
    """Run this environment's Python in the foreground, and return its exit code."""
    environment = os.environ | ({"MINIMAL_AGENTS_OFFLINE": "1"} if offline else {})
    environment.setdefault("PYTHONIOENCODING", f"{sys.stdout.encoding}:replace")  # GBK has no emoji
    child = subprocess.Popen([sys.executable, *arguments], cwd=cwd, env=environment)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue  # the child got it too, and may want to ask or save something first
