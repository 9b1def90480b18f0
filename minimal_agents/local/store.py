"""Where models are kept on this computer, and how one gets there. Every copy of the course shares them."""

import errno
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import FileLock
from huggingface_hub import constants

from minimal_agents import LLMError
from minimal_agents._internal.settings import localized
from minimal_agents.llm.small import DEFAULT, SET_UP
from minimal_agents.local.checkpoint import Card, Checkpoint

REPOSITORY, LICENCE, DOWNLOAD_BYTES = f"ibm-granite/{DEFAULT}", "Apache-2.0", 712_000_000
_REVISION, _DIGEST = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2", "62cbf06a"
_FILES = "README.md chat_template.jinja config.json generation_config.json tokenizer_config.json".split()
_FILES += ["tokenizer.json", "model.safetensors"]
_MIRROR = "https://hf-mirror.com"

HOME = Path(constants.HF_ASSETS_CACHE) / "minimal-agents"
DOWNLOAD = HOME / "downloads" / DEFAULT  # plain files and no links, so that a teacher can pass it round
_CONVERTED = HOME / "converted-v1"  # a new format gets a new folder


def is_ready(name: str) -> bool:
    """Whether the model is here, whole. A converted folder gets its name only once it is."""
    files = ("card.json", "model.onnx", "tokenizer.json", "weights.bin")
    return all((_CONVERTED / name / file).is_file() for file in files)


def ready_folder(name: str) -> Path:
    """The folder of a model that is about to be loaded."""
    if not is_ready(name):
        raise LLMError(
            localized(
                f"{name} is not set up in {HOME}. Run `{SET_UP}`, with --from if it is a model of your own.",
                f"{HOME} 里还没有 {name}。请运行 `{SET_UP}`；如果是你自己的模型，再加上 --from。",
            )
        )
    _need_memory(Card.read(_CONVERTED / name).memory)
    return _CONVERTED / name


def is_downloaded() -> bool:
    return all((DOWNLOAD / name).is_file() for name in _FILES)


def download() -> None:
    """Fetch what is missing of the course's model, with a progress bar."""
    from huggingface_hub import hf_hub_download

    with _writing():
        for half in DOWNLOAD.rglob("*.incomplete"):  # left by a download that was killed
            half.unlink()
        _need_room(2 * DOWNLOAD_BYTES)  # say so now if the converted copy will not fit
        for name in (name for name in _FILES if not (DOWNLOAD / name).is_file()):
            try:
                hf_hub_download(REPOSITORY, name, revision=_REVISION, local_dir=DOWNLOAD, token=False)
            except Exception as error:  # the hub's client lets out many kinds
                if getattr(error, "errno", None) in (errno.ENOSPC, errno.EACCES):
                    raise
                raise _unreachable(error) from None


def prepare(folder: Path) -> str:
    """Convert the model in `folder`, unless that has been done. Return its name."""
    from minimal_agents.local.convert import convert

    checkpoint = Checkpoint(folder)
    # The digest keeps a trained model from passing for the original, or for its own earlier self.
    digest, stem = checkpoint.digest(), re.sub(r"[^\w.-]+", "-", folder.resolve().name)[:60]
    name = DEFAULT if digest == _DIGEST else f"{stem}-{digest}"
    with _writing():
        draft = _CONVERTED / ".unfinished"
        shutil.rmtree(draft, ignore_errors=True)
        if not is_ready(name):
            _need_room(2 * checkpoint.parameters)
            _need_memory(3 * checkpoint.parameters)
            draft.mkdir(parents=True)
            try:
                convert(checkpoint, name, draft)
                shutil.rmtree(_CONVERTED / name, ignore_errors=True)
                draft.rename(_CONVERTED / name)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return name


@contextmanager
def _writing() -> Iterator[None]:
    """One set-up at a time, and a full disk or memory explained."""
    try:
        HOME.mkdir(parents=True, exist_ok=True)
        with FileLock(HOME / "lock"):
            yield
    except OSError as error:
        raise _no_room(error.strerror or str(error)) from None
    except MemoryError:
        raise _no_memory("MemoryError") from None


def _need_room(size: int) -> None:
    if (free := shutil.disk_usage(HOME).free) < size:
        raise _no_room(_shortage(size, free))


def _need_memory(size: int) -> None:
    if (free := psutil.virtual_memory().available) < size:
        raise _no_memory(_shortage(size, free))


def _shortage(size: int, free: int) -> str:
    needed, left = f"{size / 1e6:,.0f} MB", f"{free / 1e6:,.0f} MB"
    return localized(f"it needs {needed}, and {left} is free", f"需要 {needed}，可用的只有 {left}")


def _no_room(detail: str) -> LLMError:
    return LLMError(
        localized(
            f"The model cannot be written to {HOME}: {detail}. Free some disk space, or set the environment "
            "variable HF_HOME to a folder on another drive. Then run the command again.",
            f"无法把模型写入 {HOME}：{detail}。请清理磁盘空间，或者把环境变量 HF_HOME 设为另一个盘上的"
            "文件夹，然后重新运行这条命令。",
        )
    )


def _no_memory(detail: str) -> LLMError:
    return LLMError(
        localized(
            f"There is too little memory for the model: {detail}. Close other programs, and shut down other "
            f"notebooks' kernels, since each runs a copy. `{SET_UP} --off` goes back to the script.",
            f"内存不够运行模型：{detail}。请关闭其他程序，并关掉其他笔记本的内核（每个内核各运行一份模型）。"
            f"也可以用 `{SET_UP} --off` 换回脚本模型。",
        )
    )


def _unreachable(error: Exception) -> LLMError:
    cause = error.__cause__ or error
    detail = f"{type(cause).__name__}: {cause}".partition("\n")[0][:200]
    hub = re.sub(r"[^/]*@", "", constants.ENDPOINT)
    mirror = (
        f'     PowerShell:     $env:HF_ENDPOINT = "{_MIRROR}"\n'
        f"     cmd:            set HF_ENDPOINT={_MIRROR}\n"
        f"     macOS, Linux:   export HF_ENDPOINT={_MIRROR}\n"
    )
    return LLMError(
        localized(
            f"The model could not be downloaded from {hub} ({detail}). There are two other ways:\n"
            f"1. Name a mirror, such as this one for mainland China, and run the command again.\n{mirror}"
            f"2. Get the model's folder from your teacher or a classmate, and run: {SET_UP} --from FOLDER",
            f"无法从 {hub} 下载模型（{detail}）。还有两种办法：\n"
            f"1. 设置镜像站（中国大陆可以用下面这个），再重新运行这条命令。\n{mirror}"
            f"2. 向老师或同学拷一份模型文件夹，然后运行：{SET_UP} --from 文件夹",
        )
    )
