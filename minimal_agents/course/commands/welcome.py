"""With no command: watch an agent use a tool, then see what to do next."""

from minimal_agents._console import say
from minimal_agents._internal.language import localized
from minimal_agents.course._programs import run_python
from minimal_agents.course._report import command
from minimal_agents.course._workspace import Workspace
from minimal_agents.course.commands import status
from minimal_agents.llm._provider import has_real_model

_DEMO = "examples/chapter-3/tool/teaching_tools_demo.py"


def main() -> int:
    say(f"An agent answers a question by calling a tool ({_DEMO}):\n", "bold")
    code = run_python(Workspace.find().root / _DEMO)
    if code:
        say(f"\nIf you have set up a real model, `{command('doctor')}` says what is wrong.", "yellow")
    elif not has_real_model():
        say(
            localized(
                f"\nThat model was a script. For a small real one, with no key: {command('model')}",
                f"\n刚才的模型是脚本。想用真实的小模型（不需要密钥）：{command('model')}",
            )
        )
    say()
    return status.main(only_started=True) or code  # the whole list would scroll the trace away
