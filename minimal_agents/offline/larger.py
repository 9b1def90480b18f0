"""For a task that the small model is not up to: say so first, let it try briefly, and explain."""

from collections.abc import Iterator
from contextlib import contextmanager

from minimal_agents import LLMError, StepLimitError
from minimal_agents._console import say
from minimal_agents._internal.language import localized
from minimal_agents.llm import small


@contextmanager
def needs_larger_model(limit: int = 20, *, brief: int = 2) -> Iterator[int]:
    """Yields the limit to use, such as of steps: `brief` for the small model, and `limit` for any other."""
    if not (name := small.chosen()):
        yield limit
        return
    say(
        localized(
            f"This task needs a larger model than {name}. It gets a short try, so that you can watch.",
            f"这个任务需要比 {name} 更大的模型。这里只让它简短地试一下，看看它会怎么做。",
        ),
        "yellow",
    )
    try:
        yield min(brief, limit)
    except StepLimitError:
        say(localized("\nIt had no answer by then.", "\n步数用完了，它还没有给出答案。"), "yellow")
    except LLMError as error:
        say(f"\n{error}", "yellow")
    say(
        localized(
            "Do not rely on what it wrote. A model this small can choose a tool, but can seldom reason from "
            "one result to the next.\nTo see the task done, name a larger model in .env, or let the script "
            "do it: add --offline to the command, or set MINIMAL_AGENTS_OFFLINE=1.",
            "不要轻信它写的内容。这么小的模型会挑选工具，却很难根据一个结果推出下一步。\n"
            "想看完整的过程，可以在 .env 里指定更大的模型；也可以交给脚本：给命令加上 --offline，"
            "或者设置 MINIMAL_AGENTS_OFFLINE=1。",
        ),
        "yellow",
    )
