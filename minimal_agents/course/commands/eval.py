"""`eval`: lint a tool set, and score how well a model chooses from it. No tool is run."""

import json
import sys
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from minimal_agents import Tool, evaluation
from minimal_agents._console import say
from minimal_agents._files import write_whole
from minimal_agents._secrets import redact_all
from minimal_agents.course import _eval_text
from minimal_agents.course._counter import Counter
from minimal_agents.course._errors import CourseError
from minimal_agents.course._tool_set import read_tool_set
from minimal_agents.display._text import visible
from minimal_agents.evaluation import Case, Report
from minimal_agents.evaluation._cases import check_labels
from minimal_agents.evaluation._export import comparison_json, report_json, results_csv
from minimal_agents.offline.baseline import MODEL_NAME as BASELINE
from minimal_agents.offline.baseline import connect_baseline

_PICTURES = ("confusion.svg", "confusion-second.svg")
_JSON, _CSV, _REPLIES = "report.json", "results.csv", "replies.jsonl"
_MOST_JOBS = 64
_Sets = list[tuple[Path, list[Tool]]]


def main(
    file: str,
    cases: str | None,
    compare: str | None,
    out: str | None,
    offline: bool,
    jobs: int,
    as_json: bool,
) -> int:
    if not 1 <= jobs <= _MOST_JOBS:
        raise CourseError(f"--jobs is the number of requests at a time. Give 1 to {_MOST_JOBS}.")
    paths = [Path(name) for name in (file, compare) if name is not None]
    sets = [(path, read_tool_set(path)) for path in paths]
    if compare is not None and cases is None:
        raise CourseError("--compare scores both versions on the same questions. Add --cases FILE.")
    labelled = None if cases is None else _read_cases(Path(cases), sets)

    record: dict[str, Any] = {"format": "minimal-agents-eval", "version": 1, "sets": [], "comparison": None}
    shown: list[evaluation.Finding] = []
    for path, tools in sets:
        findings = evaluation.lint(tools)
        names = [tool.name for tool in tools]
        record["sets"].append({"file": str(path), "tools": names, "lint": list(map(asdict, findings))})
        if not as_json:
            _eval_text.show_findings(path, tools, findings, shown)
        shown = findings
    if cases is None or labelled is None:
        if as_json:
            print(json.dumps(redact_all(record), indent=2))
        else:
            _eval_text.show_how_to_score(*sets[0])
        return 0

    folder = Path(out or "eval-results")
    _prepare(folder, inputs=[*paths, Path(cases)])
    reports = _score(sets, labelled, offline, jobs, folder)
    comparison = evaluation.compare(*reports) if compare is not None else None
    for entry, report in zip(record["sets"], reports, strict=True):
        entry |= report_json(report)
    record = redact_all(record | {"comparison": comparison and comparison_json(comparison)})

    # Shown before it is written, as the last run's CSV may still be open in Excel.
    if as_json:
        print(json.dumps(record, indent=2))
    else:
        for number, (path, report) in enumerate(zip(paths, reports, strict=True)):
            _eval_text.show_report(path, report, with_misses=number == 0)
        if comparison:
            _eval_text.show_comparison(paths[0], paths[1], comparison)
    written = _write(folder, record, reports)
    failed = any(report.failures for report in reports)
    if not as_json:
        say(visible(f"\nIn {folder}: {', '.join(written)}"), "dim")
        if failed:
            say(
                "Run it again to ask only what failed. If the provider is overloaded, add --jobs 1.", "yellow"
            )
    return 1 if failed else 0


def _read_cases(path: Path, sets: _Sets) -> list[Case]:
    if not path.is_file():
        raise CourseError(f"There is no file {path}. Give --cases a JSON Lines or CSV file of questions.")
    try:
        cases = evaluation.read_cases(path)
    except ValueError as error:
        raise CourseError(visible(str(error))) from None
    for tool_file, tools in sets:  # both, before either is paid for
        try:
            check_labels(cases, tools)
        except ValueError as error:
            raise CourseError(
                visible(f"{path.name} does not fit the tools in {tool_file}.\n{error}")
            ) from None
    return cases


def _prepare(folder: Path, inputs: list[Path]) -> None:
    outputs = [folder / name for name in (*_PICTURES, _JSON, _CSV, _REPLIES)]
    for path in inputs:
        if any(output.exists() and output.samefile(path) for output in outputs):
            raise CourseError(f"The results would overwrite {path}. Rename it, or give --out another folder.")
    if folder.is_file():
        raise CourseError(f"{folder} is a file. Give --out a folder.")
    folder.mkdir(parents=True, exist_ok=True)


def _score(sets: _Sets, cases: list[Case], offline: bool, jobs: int, folder: Path) -> list[Report]:
    if len(sets) == 2 and [t.schema() for t in sets[0][1]] == [t.schema() for t in sets[1][1]]:
        print(
            "The two files give the model the same schemas, so there is nothing to tell apart.",
            file=sys.stderr,
        )
    reports = []
    with connect_baseline(offline=offline) as endpoint:
        replies = None if endpoint["model"] == BASELINE else folder / _REPLIES  # the baseline's are free
        for path, tools in sets:
            try:
                with closing(Counter(path.name)) as counter:
                    reports.append(
                        evaluation.evaluate(
                            tools, cases, endpoint, jobs=jobs, replies=replies, on_progress=counter
                        )
                    )
            except ValueError as error:
                raise CourseError(str(error)) from None
            except KeyboardInterrupt:
                if replies:
                    print(
                        f"Stopped. The replies are in {replies}: the same command carries on.",
                        file=sys.stderr,
                    )
                raise
    return reports


def _write(folder: Path, record: dict[str, Any], reports: list[Report]) -> list[str]:
    files = {name: report.confusion_svg().encode() for name, report in zip(_PICTURES, reports, strict=False)}
    files[_JSON] = json.dumps(record, indent=2, ensure_ascii=False).encode("utf-8", "replace")
    files[_CSV] = results_csv(reports)
    if len(reports) == 1:
        (folder / _PICTURES[1]).unlink(missing_ok=True)  # an earlier comparison's would pass for this run's
    for name, data in files.items():
        write_whole(folder / name, data)
    return list(files)
