"""`check`: grade one homework, a chapter, or all."""

import json

from minimal_agents._console import say
from minimal_agents.course._grader import Grader
from minimal_agents.course._language import language
from minimal_agents.course._progress import Progress
from minimal_agents.course._report import command, print_score, print_where
from minimal_agents.course._score import Score
from minimal_agents.course._workspace import Workspace


def main(name: str | None, seed: str | None, started: bool, as_json: bool) -> int:
    with Grader() as first:  # it loads pytest on another core while we read the catalogue
        workspace = Workspace.find()
        progress = Progress(workspace)
        if started:
            chosen = [hw for hw in workspace.select(name or "all") if not workspace.is_untouched(hw)]
        elif name is None:
            unfinished = progress.next_unfinished()
            chosen = [unfinished] if unfinished else workspace.homework
        else:
            chosen = workspace.select(name)

        scores: list[Score] = []
        for homework in chosen:
            scores.append(progress.grade(homework, None if scores else first, seed))
            if not as_json:
                print_score(scores[-1])
                say()

    if as_json:
        print(json.dumps({"homework": [score.as_json(language()) for score in scores]}, indent=2))
    elif not scores:
        say("No homework has been started yet.")
    elif all(score.is_full for score in scores):
        say(f"Full marks. See what is next: {command('status')}")
    elif len(scores) > 1:
        say(
            f"Total: {sum(s.points or 0 for s in scores)}/{sum(s.homework.max_score for s in scores)}", "bold"
        )
    elif not scores[0].reason:
        print_where(workspace, chosen[0])
    return 0 if all(score.is_full for score in scores) else 1
