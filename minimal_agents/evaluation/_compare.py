"""Compares two reports on the same cases, case by case."""

from dataclasses import dataclass, field

from minimal_agents.display._text import visible
from minimal_agents.evaluation._judge import Outcome
from minimal_agents.evaluation._report import Report
from minimal_agents.evaluation._statistics import Rate, sign_test

_Pairs = list[tuple[Outcome, Outcome]]


@dataclass(frozen=True)
class Comparison:
    """Over the cases that both runs scored. `fixed` and `broken` hold pairs of (first, second) outcomes."""

    chooser: str
    first: Rate
    second: Rate
    fixed: _Pairs = field(repr=False)
    broken: _Pairs = field(repr=False)

    @property
    def p_value(self) -> float:
        return sign_test(len(self.fixed), len(self.broken))

    def __str__(self) -> str:
        p = "p < 0.0001" if self.p_value < 0.0001 else f"p = {self.p_value:.4f}"
        finding = "Chance could explain that. It does not show that they are equally good."
        if self.p_value < 0.05:
            finding = (
                f"The second is {'better' if len(self.fixed) > len(self.broken) else 'worse'} on these cases."
            )
        return visible(
            f"Whole cases right, by {self.chooser}\n"
            f"  first   {self.first}\n"
            f"  second  {self.second}\n"
            f"The second fixed {len(self.fixed)} and broke {len(self.broken)} ({p}, exact sign test).\n"
            f"{finding}"
        )


def compare(first: Report, second: Report) -> Comparison:
    """Pair the two reports' outcomes. A case that failed in either is left out of both."""
    if [o.case for o in first.outcomes] != [o.case for o in second.outcomes]:
        raise ValueError("The reports are on different cases. Evaluate both on one list, in the same order.")
    pairs = [
        (a, b)
        for a, b in zip(first.outcomes, second.outcomes, strict=True)
        if "failed" not in (a.verdict, b.verdict)
    ]
    return Comparison(
        chooser=" and then ".join(dict.fromkeys([first.chooser, second.chooser])),
        first=Rate(sum(a.verdict == "right" for a, _ in pairs), len(pairs)),
        second=Rate(sum(b.verdict == "right" for _, b in pairs), len(pairs)),
        fixed=[(a, b) for a, b in pairs if a.verdict != "right" and b.verdict == "right"],
        broken=[(a, b) for a, b in pairs if a.verdict == "right" and b.verdict != "right"],
    )
