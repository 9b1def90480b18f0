"""`hint`: one more hint than last time."""

import textwrap

from minimal_agents._console import say
from minimal_agents.course._language import language
from minimal_agents.course._progress import Progress
from minimal_agents.course._report import command, heading
from minimal_agents.course._workspace import Workspace


def main(name: str | None) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    homework = progress.choose(name)
    heading(homework)
    seen = progress.next_hint(homework)
    for number, hint in enumerate(homework.hints[:seen], 1):
        say(f"\nHint {number} of {len(homework.hints)}", "bold")
        say(textwrap.indent(hint[language()], "  "), "" if number == seen else "dim")
    if seen < len(homework.hints):
        say(f"\nFor the next hint: {command(f'hint {homework.number}')}")
    elif not workspace.solution(homework).is_file():
        say("\nThere are no more hints. If you are still stuck, ask your teacher.")
    else:
        say(f"\nThere are no more hints. To see the answer: {command(f'solution {homework.number}')}")
    return 0
