"""`status`: the score of every homework, and the next step."""

import json

from minimal_agents._console import say
from minimal_agents.course._language import language
from minimal_agents.course._progress import Progress
from minimal_agents.course._report import print_next
from minimal_agents.course._workspace import Workspace


def main(as_json: bool = False, only_started: bool = False) -> int:
    workspace = Workspace.find()
    progress = Progress(workspace)
    scores = [(homework, progress.points(homework)) for homework in workspace.homework]
    if as_json:
        rows = [
            {
                "id": hw.id,
                "template": workspace.relative(hw.template),
                "score": points,
                "max_score": hw.max_score,
            }
            for hw, points in scores
        ]
        print(json.dumps({"homework": rows}, indent=2))
        return 0

    finished = sum(points == homework.max_score for homework, points in scores)
    say(f"Homework: {finished} of {len(scores)} finished", "bold")
    chosen, widest = language(), max(len(homework.id) for homework in workspace.homework)
    for homework, points in scores:
        if only_started and workspace.is_untouched(homework):
            continue
        mark = "not graded" if points is None else f"{points}/{homework.max_score}"
        style = "green" if points == homework.max_score else "yellow" if points != 0 else ""
        say(f"{homework.number:>6}  {homework.id:{widest}}  {mark:>5}  {homework.title[chosen]}", style)
    print_next(workspace, progress.next_unfinished())
    return 0
