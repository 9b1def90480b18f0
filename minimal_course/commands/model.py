"""`model`: set up the small real model and choose it for this workspace; or serve it; or switch it off."""

import os
import time
from pathlib import Path

from minimal_agents import HelloAgentsLLM, LLMError
from minimal_agents._internal.console import say
from minimal_agents._internal.settings import localized, require
from minimal_agents.course.homework import CourseError
from minimal_agents.display import LiveTrace
from minimal_agents.llm import small
from minimal_course.commands.doctor import try_a_tool_call
from minimal_course.terminal import command, flag
from minimal_course.workspace import write_state

PORT = 8765
_WEATHER = "examples/chapter-3/tool/teaching_weather_tool.py"


@flag(
    "--from",
    dest="source",
    metavar="DIR",
    help=localized("take the model from this folder", "从这个文件夹安装模型"),
)
@flag("--off", action="store_true", help=localized("go back to the scripted model", "换回脚本模型"))
@flag(
    "--serve",
    action="store_true",
    help=localized("serve it to any client, until Ctrl-C", "为任意客户端提供服务，按 Ctrl-C 停止"),
)
@flag(
    "--port",
    metavar="N",
    type=int,
    help=localized(f"for --serve (default: {PORT})", f"与 --serve 一起用（默认：{PORT}）"),
)
def model_command(source: str | None, off: bool, serve: bool, port: int | None) -> int:
    if port is not None and not (serve and 0 <= port < 65536):
        raise CourseError(
            localized(
                f"--port goes with --serve, and is below 65536, as in: model --serve --port {PORT}",
                f"--port 要和 --serve 一起用，而且要小于 65536，例如：model --serve --port {PORT}",
            )
        )
    if off:
        if source is not None or serve:
            raise CourseError(localized("--off takes no other option.", "--off 不能和其他选项一起用。"))
        return _switch_off()
    require("local", *small.LIBRARIES)
    if source is not None:
        name = _prepare(Path(os.path.expanduser(source)))
    else:
        name = (serve and small.remembered()) or _fetch()
    if serve:
        return _serve(name, PORT if port is None else port)

    _prove(name)
    write_state(small.choice_file(), {"model": {"name": name}})
    has_examples = (small.choice_file().parents[1] / _WEATHER).is_file()  # a project of your own has none
    chat = f"chat --tools {_WEATHER}" if has_examples else "chat"
    say(
        localized(
            f"\n{name} is ready, and needs no network from now on. Ask it something of your own:\n"
            f"  {command(chat)}\n"
            f"The lessons and examples use it too. Back to the script: {command('model --off')}",
            f"\n{name} 已经就绪，以后使用不需要联网。用你自己的话问问它吧：\n"
            f"  {command(chat)}\n"
            f"课文和示例也会改用它。想换回脚本模型：{command('model --off')}",
        )
    )
    if small.chosen() != name:
        say(
            localized(
                "But your settings choose another model first. Remove LLM_MODEL_ID, MINIMAL_AGENTS_OFFLINE "
                "and MINIMAL_AGENTS_LOCAL from .env and from the environment to use this one.",
                "不过，你的配置会优先选用别的模型。要用这个模型，请从 .env 和环境变量里去掉 LLM_MODEL_ID、"
                "MINIMAL_AGENTS_OFFLINE 和 MINIMAL_AGENTS_LOCAL。",
            ),
            "yellow",
        )
    return 0


def _set_up_the_hub() -> None:
    """Call this before importing `store`: the hub's client reads its settings as it is imported."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # its warnings and retries would bury our advice
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")  # that protocol goes round a mirror, to the hub itself


def _fetch() -> str:
    _set_up_the_hub()
    from minimal_agents.local import store

    return small.DEFAULT if store.is_ready(small.DEFAULT) else _prepare(downloaded())


def downloaded() -> Path:
    """The folder of the course's model as it was published, fetched now if need be."""
    _set_up_the_hub()
    from minimal_agents.local import store

    if not store.is_downloaded():
        size = f"{store.DOWNLOAD_BYTES / 1e6:.0f} MB"
        say(
            localized(
                f"Downloading {store.REPOSITORY}: {size}, under the {store.LICENCE} licence.\n"
                f"It goes in {store.DOWNLOAD}. Anyone can pass a copy of that folder to --from.",
                f"正在下载 {store.REPOSITORY}：大小 {size}，许可证为 {store.LICENCE}。\n"
                f"保存在 {store.DOWNLOAD}。把这个文件夹拷给别人，对方用 --from 就能安装。",
            )
        )
        store.download()
    return store.DOWNLOAD


def _prepare(folder: Path) -> str:
    from minimal_agents.local import store

    say(localized("Preparing the model for this computer...", "正在为这台电脑准备模型……"))
    return store.prepare(folder)


def _prove(name: str) -> None:
    """One real tool call, whatever the settings say."""
    llm = HelloAgentsLLM(name, "no-key", small.start(name).url, stream=True, extra_body={})
    say(localized("\nA first tool call, on sample data:", "\n先试一次工具调用（天气是示例数据）："), "bold")
    try:
        try_a_tool_call(llm, LiveTrace())
    except LLMError as error:
        cause = str(error).partition("\n")[0]
        raise CourseError(
            localized(
                f"{name} runs, but failed this call, so it was not chosen. Give --from a model that is "
                f"trained to call tools, or leave --from out.\n{cause}",
                f"{name} 能运行，但没有完成这次调用，所以没有选用它。请给 --from 一个训练过工具调用的模型，"
                f"或者去掉 --from。\n{cause}",
            )
        ) from None


def _serve(name: str, port: int) -> int:
    server = small.start(name, port)
    say(
        localized(
            f"Serving Chat Completions at {server.url}, to this computer only. Any key will do. "
            "Ctrl-C stops it.",
            f"已在 {server.url} 提供 Chat Completions 服务，仅限本机访问，密钥随便填。按 Ctrl-C 停止。",
        )
    )
    while server.process.poll() is None:
        time.sleep(0.2)  # Windows cannot interrupt an endless wait
    raise CourseError(
        localized(
            "The model's process ended, perhaps for lack of memory. Close other programs, and try again.",
            "模型进程意外结束，可能是内存不足。请关闭其他程序后再试。",
        )
    )


def _switch_off() -> int:
    small.choice_file().unlink(missing_ok=True)
    if small.chosen():
        raise CourseError(
            localized(
                "MINIMAL_AGENTS_LOCAL still chooses the small model. Remove it from .env or the environment.",
                "MINIMAL_AGENTS_LOCAL 仍然指定使用小模型。请从 .env 和环境变量里去掉它。",
            )
        )
    say(
        localized(
            "The small model is off. The script answers again, unless .env names a model.\n"
            f"Its files are kept, so `{command('model')}` brings it back with no download.",
            "已停用小模型。如果 .env 里没有指定模型，就会换回脚本模型。\n"
            f"模型文件还在，运行 `{command('model')}` 即可恢复，不必重新下载。",
        )
    )
    return 0
