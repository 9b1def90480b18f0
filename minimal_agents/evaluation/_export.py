"""Reports as JSON and as CSV. docs/evaluation.md describes both."""

import csv
import io
from dataclasses import asdict
from typing import Any

from minimal_agents import _json
from minimal_agents.display._text import not_a_formula, visible
from minimal_agents.evaluation._compare import Comparison
from minimal_agents.evaluation._report import Report, calls_text
from minimal_agents.evaluation._statistics import Rate

_COLUMNS = ["line", "question", "tool", "arguments", "chooser", "verdict", "calls", "detail"]


def report_json(report: Report) -> dict[str, Any]:
    return {
        "chooser": report.chooser,
        "rates": {name: _rate_json(rate) for name, rate in report.rates.items()},
        "confusion": report.confusion,
        "usage": asdict(report.usage),
        "reused": report.reused,
        "failed": len(report.failures),
        "cautions": report._cautions(),
        "cases": [
            {name: value for name, value in asdict(o.case).items() if not name.startswith("_")}
            | {"verdict": o.verdict, "chosen": o.chosen, "detail": o.detail}
            | {"calls": [{"name": call.name, "arguments": call.arguments} for call in o.calls]}
            for o in report.outcomes
        ],
    }


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "chooser": comparison.chooser,
        "first": _rate_json(comparison.first),
        "second": _rate_json(comparison.second),
        "fixed": [first.case.question for first, _ in comparison.fixed],
        "broken": [first.case.question for first, _ in comparison.broken],
        "p_value": comparison.p_value,
    }


def _rate_json(rate: Rate) -> dict[str, Any]:
    return asdict(rate) | {"value": rate.value, "interval": list(rate.interval)}


def results_csv(reports: list[Report]) -> bytes:
    """A row for each case, with a second report's results beside the first's."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS + [f"second_{name}" for name in _COLUMNS[-3:] if len(reports) > 1])
    for outcomes in zip(*(report.outcomes for report in reports), strict=True):
        case = outcomes[0].case
        row = [str(case.line or ""), case.question, case.tool or "none"]
        row += [_json.dumps(case.arguments) if case.arguments else "", reports[0].chooser]
        for outcome in outcomes:
            row += [outcome.verdict, calls_text(outcome), outcome.detail]
        writer.writerow(not_a_formula(visible(cell)[:32_000]) for cell in row)  # Excel's cells hold 32,767
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese
