"""Measures how well a model chooses from a tool set. No tool is ever run.

Start with `_evaluate.py`, then `_judge.py` (what counts as right) and `_statistics.py`.
"""

from minimal_agents.evaluation._case_file import read_cases
from minimal_agents.evaluation._cases import Case
from minimal_agents.evaluation._compare import Comparison, compare
from minimal_agents.evaluation._evaluate import evaluate
from minimal_agents.evaluation._judge import Outcome
from minimal_agents.evaluation._lint import Finding, lint
from minimal_agents.evaluation._report import Report
from minimal_agents.evaluation._statistics import Rate, sign_test, wilson

__all__ = [
    "Case",
    "Comparison",
    "Finding",
    "Outcome",
    "Rate",
    "Report",
    "compare",
    "evaluate",
    "lint",
    "read_cases",
    "sign_test",
    "wilson",
]
