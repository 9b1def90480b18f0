"""The scenes of chapter 17. They need the folders that `train --all` and `reinforce --all` write.

Set BFCL to the folder that has Berkeley's files, which docs/evaluation.md says how to get.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

from minimal_agents.evaluation import compare
from minimal_agents.llm import small
from minimal_agents.local import store
from minimal_course.evaluating import bfcl, bfcl_cases
from scenes import ROOT, RUNS, helpers, keep, seal

TRAINED = ROOT / "trained"
BERKELEY_CASES = 30  # the first of each file


def chapter_17() -> None:
    if "BFCL" not in os.environ or not (ROOT / "reinforced/report.json").is_file():
        sys.exit(__doc__)
    reports()
    one_task()
    berkeley()


def reports() -> None:
    for folder in (TRAINED, ROOT / "reinforced"):
        report = json.loads((folder / "report.json").read_bytes())
        keep(f"17-{folder.name}", report, model=report["after"])


def one_task() -> None:
    """The first practice task that names an order which may not be cancelled, however it turns out."""
    measure, practice = helpers(17, "_measure", "_practice")
    task = next(task for task in practice.practice_tasks() if task.kind == "cancel_by_id_refused")
    for when, folder in [("before", store.DOWNLOAD), ("after", TRAINED)]:
        with measure.served(folder) as server:
            run, verdict = measure.run_task(task, measure.client(server))
        run.save(RUNS / f"17-{when}.json")
        seal(RUNS / f"17-{when}.json")
        print(when, verdict)


def berkeley() -> None:
    names, figures = [small.DEFAULT, store.prepare(TRAINED)], dict[str, Any]()
    for category in ("multiple", "parallel"):
        cases = bfcl_cases.read_berkeley(Path(os.environ["BFCL"], f"BFCL_v4_{category}.json"))
        before, after = (
            bfcl.evaluate(
                cases,
                {"model": name, "base_url": small.start(name).url, "api_key": "no-key"},
                limit=BERKELEY_CASES,
                jobs=1,
                replies=TRAINED / "berkeley-replies.jsonl",
            )
            for name in names
        )
        change = compare(before, after)
        figures[category] = {
            "total": change.first.total,
            "before": change.first.right,
            "after": change.second.right,
            "fixed": len(change.fixed),
            "broken": len(change.broken),
            "p": change.p_value,
            "broken_with_one_call": sum(len(new.calls) == 1 for _, new in change.broken),
        }
    keep("17-berkeley", figures, model=names[1])
