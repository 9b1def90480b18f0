"""Start here: `python course.py`. It sets up .venv when needed, then runs `minimal-agents` inside it.

This file uses the standard library alone, and old syntax, so that an old Python gets a clear message.
"""

import ast
import contextlib
import itertools
import os
import pathlib
import re
import signal
import subprocess
import sys
import time
import zlib
from typing import IO  # noqa: F401  (named in a type comment)

ROOT = os.path.dirname(os.path.realpath(__file__))
VENV = os.path.join(ROOT, ".venv")
WINDOWS = os.name == "nt"
PYTHON = os.path.join(VENV, "Scripts", "python.exe") if WINDOWS else os.path.join(VENV, "bin", "python")
STAMP = os.path.join(VENV, "course-stamp")  # written last, so an interrupted install has none
UNFINISHED = os.path.join(VENV, "course-unfinished")  # left behind if set-up is killed
LOG = os.path.join(VENV, "setup.log")
UPDATE = os.path.join(ROOT, ".course", "update", "finish.py")  # there while an update is half done
FIRST_USE = {
    "lab": ["lab", "browser"],
    "test": ["browser", "site", "local"],
    "grade": ["browser"],
    "site": ["site"],
    "model": ["local"],
    "train": ["local"],
    "reinforce": ["local"],
}
# On Windows on Arm, LangChain, the sandbox and the Chinese word splitter have no wheels.
ON_WINDOWS_ARM = {"mcp", "web"}
# uv does not read pip's settings, so each is handed over under uv's name for it.
UV_NAMES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def read(path):
    # type: (str) -> str
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read()


def chosen_language():
    # type: () -> str
    """By the rule of minimal_agents/_internal/settings.py, which cannot be imported before set-up."""
    if os.environ.get("MINIMAL_AGENTS_LANG"):
        return os.environ["MINIMAL_AGENTS_LANG"]
    with contextlib.suppress(OSError):
        here = pathlib.Path.cwd()
        folders = [here] + list(here.parents) + [pathlib.Path(ROOT)]
        nearest = next((str(folder / ".env") for folder in folders if (folder / ".env").is_file()), "")
        text = read(nearest).replace("\0", "")  # Notepad may have saved it as UTF-16
        found = re.findall(r"(?m)^[^\w#＃\n]*(?:export +)?MINIMAL_AGENTS_LANG[^\w#\n]+(\w+)", text)
        if found:
            return str(found[-1])
    if sys.platform == "win32":
        import ctypes

        if ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == 4:  # Chinese, of any region
            return "zh"
    names = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return next((os.environ[name] for name in names if os.environ.get(name)), "en")


def localized(english, chinese):
    # type: (str, str) -> str
    return chinese if chosen_language().lower().startswith("zh") else english


def step(title, command, env=None):
    # type: (str, list[str], dict[str, str] | None) -> bool
    """Run a command with its output in the log, showing a dot each second. Return whether it worked."""
    sys.stderr.write(title + " ")
    with open(LOG, "ab") as log:
        child = subprocess.Popen(command, cwd=ROOT, env=env, stdout=log, stderr=log)
        while child.poll() is None:
            sys.stderr.write(".")
            sys.stderr.flush()
            try:
                child.wait(timeout=1)
            except subprocess.TimeoutExpired:
                continue
    sys.stderr.write(
        localized(" failed\n", " 失败\n") if child.returncode else localized(" done\n", " 完成\n")
    )
    return child.returncode == 0


def pip_settings():
    # type: () -> dict[str, str]
    """What pip is set to, in its files and in the environment."""
    listed = {}
    for python in (sys.executable, PYTHON):  # a system Python may have no pip
        result = subprocess.run(
            [python, "-m", "pip", "config", "list"], capture_output=True, errors="replace"
        )
        if result.returncode == 0:
            listed = dict(
                line.split("=", 1) for line in result.stdout.splitlines() if "='" in line or '="' in line
            )
            break
    return {
        key[len(section) :]: " ".join(ast.literal_eval(value).split())
        for section in ("global.", "install.", ":env:.")  # a later one wins, as in pip
        for key, value in listed.items()
        if key.startswith(section)
    }


def install(extras, again):
    # type: (set[str], bool) -> bool
    settings = pip_settings()
    env = dict(
        os.environ, UV_INDEX_STRATEGY="unsafe-best-match", PIP_DISABLE_PIP_VERSION_CHECK="1"
    )  # pip's way
    for key in set(UV_NAMES) & set(settings):
        env[UV_NAMES[key]] = env["PIP_" + key.upper().replace("-", "_")] = settings[key]
    pip = [PYTHON, "-m", "pip", "install", "--retries", "1", "--no-compile", "-c", "requirements.txt"]
    uv = [PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, "-c", "requirements.txt"]
    uv += ["--find-links=" + place for place in settings.get("find-links", "").split()]
    uv += ["--no-index"] if settings.get("no-index", "").lower() in ("1", "true", "yes", "on") else []
    if again:  # a package that was half unpacked can pass for installed
        pip, uv = pip + ["--ignore-installed"], uv + ["--reinstall"]
    course = ["-e", ".[" + ",".join(sorted(extras)) + "]"]
    with_uv = localized("[3/3] Installing the course's packages", "[3/3] 正在安装课程所需的包")
    with_pip = localized("[3/3] Trying again with pip, which is slower", "[3/3] 改用 pip 再试一次，会慢一些")
    return step(localized("[2/3] Installing uv", "[2/3] 正在安装 uv"), pip + ["uv"], env) and (
        step(with_uv, uv + course, env) or step(with_pip, pip + course, env)
    )


def wait_for_turn(file):
    # type: (IO[str]) -> None
    """One set-up at a time. The system takes the lock back when we end, however that happens."""
    for waited in itertools.count():
        try:
            if sys.platform == "win32":
                import msvcrt

                return msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            import fcntl

            return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            waiting = localized(
                "Waiting for another set-up of this folder to finish.\n",
                "这个文件夹里还有另一个安装在进行，正在等它结束。\n",
            )
            sys.stderr.write("" if waited else waiting)
            time.sleep(0.5)
        except OSError:  # some network drives have no locks
            return


def set_up(extras):
    # type: (set[str]) -> None
    pins = read(os.path.join(ROOT, "requirements.txt")) + read(os.path.join(ROOT, "pyproject.toml"))
    version = str(zlib.crc32(ascii(ROOT + pins).encode()))  # a moved folder needs setting up again too
    if not is_ready(version, extras):
        os.makedirs(VENV, exist_ok=True)
        with open(os.path.join(VENV, "course-lock"), "a") as lock:
            wait_for_turn(lock)
            if not is_ready(version, extras):
                build(version, extras | (set(read(STAMP).split()) & {"browser", "lab", "site", "local"}))


def is_ready(version, extras):
    # type: (str, set[str]) -> bool
    stamp = read(STAMP).split()
    return stamp[:1] == [version] and extras <= set(stamp) and os.path.exists(PYTHON)


def mark(stage):
    # type: (str) -> None
    with open(UNFINISHED, "w") as file:
        file.write(stage)


def build(version, extras):
    # type: (str, set[str]) -> None
    killed_while = read(UNFINISHED)
    for path in filter(os.path.exists, (STAMP, LOG)):
        os.remove(path)

    # A .venv that works is kept, with whatever the student added. One that was moved does not: its
    # scripts, activate and pip among them, hold the old path.
    in_place = VENV in read(os.path.join(VENV, "pyvenv.cfg")) and os.path.exists(PYTHON)
    in_place = in_place and killed_while != "creating"
    works = "import pip._internal.commands.install, sys; assert sys.version_info >= (3, 11)"
    if in_place and subprocess.run([PYTHON, "-c", works], capture_output=True).returncode == 0:
        sys.stderr.write(localized("[1/3] Updating .venv\n", "[1/3] 正在更新 .venv\n"))
    else:
        import shutil

        mark("creating")
        for name in ("bin", "Scripts", "lib", "Lib"):
            shutil.rmtree(os.path.join(VENV, name), ignore_errors=True)
        title = localized("[1/3] Creating .venv", "[1/3] 正在创建 .venv")
        if not step(title, [sys.executable, "-m", "venv", VENV]):
            sys.exit(
                localized(
                    "Python could not create .venv: install its venv module (on Debian or Ubuntu, "
                    "`sudo apt install python3-venv`) and try again; details are in .venv/setup.log.",
                    "Python 无法创建 .venv："
                    "请安装它的 venv 模块（Debian 或 Ubuntu 上用 `sudo apt install python3-venv`），"
                    "然后重试；详情见 .venv/setup.log。",
                )
            )
    mark("installing")
    installed = install(extras, again=killed_while == "installing")
    if installed or not killed_while:
        os.remove(UNFINISHED)
    if not installed and re.search(
        "Failed (to build|building wheel)|a wheel for the current platform", read(LOG)
    ):
        sys.exit(
            localized(
                "A package has no build for this Python on this computer: install Python 3.13 from "
                "python.org (on Windows, the x64 one), delete .venv and try again; "
                "details are in .venv/setup.log.",
                "有一个包不支持这台电脑上的这个 Python："
                "请从 python.org 安装 Python 3.13（Windows 上选 x64 版），删除 .venv 后重试；"
                "详情见 .venv/setup.log。",
            )
        )
    if not installed:
        sys.exit(
            localized(
                "The packages could not be installed: check your network, proxy and pip mirror "
                "(`pip config list`) and try again; details are in .venv/setup.log.",
                "无法安装所需的包：请检查网络、代理和 pip 镜像源（`pip config list`），然后重试；"
                "详情见 .venv/setup.log。",
            )
        )
    with open(STAMP, "w") as file:
        file.write(" ".join([version] + sorted(extras)))
    activate = r".venv\Scripts\activate" if WINDOWS else "source .venv/bin/activate"
    ready = localized(
        "Ready. To use plain `python` and `pytest` with the course, run: ",
        "准备好了。想直接用 `python` 和 `pytest` 运行课程代码，请先运行：",
    )
    sys.stderr.write(ready + activate + "\n\n")


def extras_for(words):
    # type: (list[str]) -> set[str]
    """The large libraries wait until a command needs them."""
    extras = {"course", "test"} | set(FIRST_USE.get("".join(words[:1]), []))
    if WINDOWS and "ARM64" in sys.version:
        extras = extras - {"course"} | ON_WINDOWS_ARM
    if {"--off", "--help", "-h"} & set(words):
        extras.discard("local")
    if words[:1] == ["update"]:  # what follows is a path, such as week-10.zip
        return extras
    return extras | (
        {"browser"} if re.search(r"\b(10|browser|all|started)\b", " ".join(words[1:])) else set()
    )


def main():
    # type: () -> None
    if tuple(sys.version_info) < (3, 11):
        found = ".".join(map(str, sys.version_info[:2]))
        sys.exit(
            localized(
                "This course needs Python 3.11 or newer, but this is {}: get one from python.org.",
                "本课程需要 Python 3.11 或更新的版本，而当前是 {}：请到 python.org 下载。",
            ).format(found)
        )
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each run would compile all it imports again
    try:
        if os.path.exists(UPDATE) and subprocess.call([sys.executable, "-I", UPDATE]):
            sys.exit(2)
        set_up(extras_for(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(
            localized(
                "\nSet-up was interrupted: run the same command again to finish it.",
                "\n安装被中断了：再运行一次同样的命令就能装完。",
            )
        )
    except OSError as error:
        sys.exit(
            localized(
                "Set-up failed ({}): move the course to a folder that you can write to.",
                "安装失败（{}）：请把课程移到你有写入权限的文件夹。",
            ).format(error)
        )
    os.environ.update(MINIMAL_AGENTS_WORKSPACE=ROOT, _MINIMAL_AGENTS_LAUNCHER="1")
    # As activating .venv would, so that "python" in an MCP settings file has the course's libraries.
    os.environ["PATH"] = os.path.dirname(PYTHON) + os.pathsep + os.environ.get("PATH", "")
    command = [PYTHON, "-P", "-m", "minimal_agents"] + sys.argv[1:]
    if not WINDOWS:
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows has no exec: wait, and leave Ctrl-C to the child
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
