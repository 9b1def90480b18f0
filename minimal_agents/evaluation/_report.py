"""The scores of one tool set, as numbers and as text."""

from collections import Counter
from dataclasses import dataclass, field

from minimal_agents import Usage, _json
from minimal_agents.display._text import fit, visible
from minimal_agents.evaluation._judge import NO_CALL, SEVERAL, UNKNOWN, Outcome
from minimal_agents.evaluation._picture import matrix_svg
from minimal_agents.evaluation._statistics import Rate
from minimal_agents.offline._wire import MODEL_NAME as SCRIPTED
from minimal_agents.offline.baseline import MODEL_NAME as BASELINE

_STAND_INS = {
    BASELINE: "the word-overlap baseline (no language model)",
    SCRIPTED: "a scripted model (no language model)",
}
_TITLES = {
    "overall": "whole case right",
    "tool": "right tool",
    "arguments": "right arguments",
    "no_call": "no call where none fits",
}


@dataclass(frozen=True)
class Report:
    """`print` it for the scores. `usage` includes the `reused` replies, which an earlier run paid for."""

    model: str
    tools: list[str]
    outcomes: list[Outcome] = field(repr=False)
    usage: Usage
    reused: int
    _misplaced: list[str] = field(default_factory=list, repr=False)

    @property
    def chooser(self) -> str:
        """Whose figures these are, in words."""
        return _STAND_INS.get(self.model, self.model)

    @property
    def rates(self) -> dict[str, Rate]:
        """`overall`, `tool`, `arguments` and `no_call`. A failed request counts in none of them."""
        scored = [o for o in self.outcomes if o.verdict != "failed"]
        need_a_tool = [o for o in scored if o.case.tool]
        right_tool = [o for o in need_a_tool if o.chosen == o.case.tool]
        return {
            "overall": _rate(scored),
            "tool": Rate(len(right_tool), len(need_a_tool)),
            "arguments": _rate(right_tool),
            "no_call": _rate([o for o in scored if not o.case.tool]),
        }

    @property
    def misses(self) -> list[Outcome]:
        return [o for o in self.outcomes if o.verdict not in ("right", "failed")]

    @property
    def failures(self) -> list[Outcome]:
        return [o for o in self.outcomes if o.verdict == "failed"]

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        """confusion[labelled][chosen] is a number of cases."""
        counts = Counter((o.case.tool or NO_CALL, o.chosen) for o in self.outcomes)
        rows = [*self.tools, NO_CALL]
        columns = rows + [odd for odd in (SEVERAL, UNKNOWN) if any(counts[row, odd] for row in rows)]
        return {row: {column: counts[row, column] for column in columns} for row in rows}

    def confusion_svg(self) -> str:
        return matrix_svg(self.confusion, f"Chosen by {self.chooser}")

    def __str__(self) -> str:
        lines = [f"Scores of {self.chooser}", f"  {'':24} score      cases  95% interval"]
        lines += [f"  {_TITLES[name]:24}{rate}" for name, rate in self.rates.items()]
        return visible("\n".join([*lines, f"Tokens: {self._tokens()}", *self._cautions()]))

    def _tokens(self) -> str:
        if not self.usage.total_tokens:
            return "not reported by the provider."
        text = f"{self.usage.prompt_tokens:,} in, {self.usage.completion_tokens:,} out"
        if self.model in _STAND_INS:
            return f"{text}, estimated for {self.chooser}."
        return (
            f"{text}, counting {self.reused} replies saved by an earlier run." if self.reused else f"{text}."
        )

    def _cautions(self) -> list[str]:
        """What would make a reader trust the scores too much."""
        cases = [o.case for o in self.outcomes]
        cautions = []
        if self.failures:
            cautions.append(f"Not scored: {len(self.failures)} of {len(cases)} cases got no whole reply.")
        if untested := [name for name in self.tools if all(case.tool != name for case in cases)]:
            cautions.append(f"No case calls for {', '.join(untested)}.")
        for name in self._misplaced:
            cautions.append(
                f"The column {name!r} was ignored, though a parameter has that name. "
                'To score it, move its values into `arguments`, as JSON like {"city": "Oslo"}.'
            )
        if not any(case.arguments for case in cases):
            cautions.append("No case has anything under `arguments`, so any that are valid count as right.")
        if repeats := len(cases) - len({case.question for case in cases}):
            cautions.append(f"{repeats} case(s) repeat a question, which makes the intervals too narrow.")
        return cautions


def _rate(outcomes: list[Outcome]) -> Rate:
    return Rate(sum(o.verdict == "right" for o in outcomes), len(outcomes))


def calls_text(outcome: Outcome) -> str:
    return "; ".join(f"{call.name} {_json.dumps(call.arguments)}" for call in outcome.calls)


def case_text(outcome: Outcome) -> str:
    """The question on one line, and what went wrong with it on the next."""
    case = outcome.case
    got = calls_text(outcome) or "no call"
    what = f"expected {case.tool or 'no call'}, got {got}"
    if outcome.verdict == "wrong_arguments":
        what = f"{outcome.detail.removesuffix('.')}; got {got}"
    elif outcome.verdict == "missed_call" and outcome.detail.strip():  # it may be a fair question back
        what += f". It said: {' '.join(outcome.detail.split())}"
    where = f"line {case.line}: " if case.line else ""
    return f"  {fit(visible(where + case.question), 106)}\n      {fit(visible(what), 200)}"
