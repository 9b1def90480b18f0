"""Whether the small model is the one to ask, and its server's process. The model itself is in `local/`."""

import atexit
import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from minimal_agents._internal.settings import CHECKOUT, is_on, localized, offline_forced, read_settings
from minimal_agents.errors import LLMError

DEFAULT = "granite-4.0-350m"
LIBRARIES = ("huggingface_hub", "jinja2", "ml_dtypes", "onnx", "onnxruntime", "safetensors", "tokenizers")
SET_UP = "python course.py model"


@dataclass(frozen=True)
class Running:
    name: str
    url: str
    context: int
    process: "subprocess.Popen[str]"

    @property
    def notice(self) -> str:
        return localized(
            f"[local] Using {self.name}, a small real model on this computer. It often makes mistakes.",
            f"[local] 正在使用 {self.name}：在本机运行的真实小模型，经常会出错。",
        )


_running: dict[str, Running] = {}  # by name
_starting = threading.Lock()


def choice_file() -> Path:
    """Where `model` remembers its choice: in the course that we are in, else in the one we came with."""
    named = os.environ.get("MINIMAL_AGENTS_WORKSPACE")
    folders = [Path(named)] if named else [Path.cwd(), *Path.cwd().parents, CHECKOUT]
    ours = (f for f in folders if (f / ".course/model.json").is_file() or any(f.glob("hw/chapter-*")))
    return next(ours, folders[0]) / ".course/model.json"


def chosen() -> str | None:
    """The small model's name, if it is the one to ask. A model in `.env` comes before it."""
    if offline_forced() or "LLM_MODEL_ID" in (settings := read_settings()):
        return None
    if switch := settings.get("MINIMAL_AGENTS_LOCAL"):
        return (remembered() or DEFAULT) if is_on(switch) else None
    return remembered()


def remembered() -> str | None:
    path = choice_file()
    if not path.is_file():
        return None
    try:
        match json.loads(path.read_bytes()):
            case {"version": 1, "entries": {"model": {"name": str(name)}}}:
                return name
            case {"version": 1, "entries": dict()}:
                return None
    except ValueError:
        pass
    raise LLMError(
        localized(
            f"{path} is damaged, or is from a later version of the course. Run `{SET_UP}` again.",
            f"{path} 已损坏，或者来自更新版本的课程。请重新运行 `{SET_UP}`。",
        )
    )


def serves(url: str) -> bool:
    """Whether this address is that of a small model which this program started."""
    return any(server.url == url for server in list(_running.values()))


def start(name: str, port: int = 0, *, announce: bool = True) -> Running:
    """The model's server, started now if need be. It ends when this program does, however that happens."""
    with _starting:
        if name not in _running or _running[name].process.poll() is not None:
            _running[name] = _launch(name, port)
            if announce:
                print(_running[name].notice, file=sys.stderr, flush=True)
        return _running[name]


def _launch(name: str, port: int) -> Running:
    if not all(map(find_spec, LIBRARIES)):
        raise LLMError(
            localized(
                f"The small model's libraries are not installed. Run `{SET_UP}`.",
                f"还没有安装小模型所需的库。请运行 `{SET_UP}`。",
            )
        )
    # It has a group of its own, so that Ctrl-C stops a reply and leaves the server for the next.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "minimal_agents.local.server", name, str(port)],
        stdin=subprocess.PIPE,  # it ends when this closes, which the system sees to even if we are killed
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    atexit.register(_stop, process)
    try:
        return _when_ready(process)
    except BaseException:
        _stop(process)
        raise


def _when_ready(process: "subprocess.Popen[str]") -> Running:
    said = ""
    for line in process.stdout or ():
        if line.startswith('{"error"'):
            raise LLMError(json.loads(line)["error"])
        if line.startswith('{"name"'):
            return Running(**json.loads(line), process=process)
        said = line.strip() or said
    detail = said or f"exit code {process.wait()}"
    raise LLMError(
        localized(
            f"The small model could not start ({detail}). Close other programs, and run `{SET_UP}` again. "
            "On Windows, a DLL that fails to load needs the Microsoft Visual C++ Redistributable.",
            f"小模型无法启动（{detail}）。请关闭其他程序，再重新运行 `{SET_UP}`。"
            "在 Windows 上，如果提示 DLL 加载失败，请安装 Microsoft Visual C++ Redistributable。",
        )
    )


def _stop(process: "subprocess.Popen[str]") -> None:
    with process:  # this closes its pipes, and waits
        process.kill()
