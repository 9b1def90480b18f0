"""What `eval` prints."""

from collections import Counter
from pathlib import Path

from minimal_agents import Tool, _json
from minimal_agents._console import say
from minimal_agents.course._report import command, quoted
from minimal_agents.course._tool_set import CASE_SUFFIXES
from minimal_agents.display._text import visible
from minimal_agents.evaluation import Comparison, Finding, Report
from minimal_agents.evaluation._report import case_text
from minimal_agents.offline.baseline import MODEL_NAME as BASELINE


def show_findings(path: Path, tools: list[Tool], findings: list[Finding], shown: list[Finding]) -> None:
    """Those already `shown`, for the first of two versions, are only counted."""
    say(visible(f"{path}: {len(tools)} tool(s), {len(findings) or 'no'} lint finding(s)"), "bold")
    new = [finding for finding in findings if finding not in shown]
    for finding in new:
        say(f"  {finding}")
    if len(new) < len(findings):
        say(f"  {len(findings) - len(new)} as above.")


def show_how_to_score(path: Path, tools: list[Tool]) -> None:
    arguments = dict.fromkeys(tools[0].parameters.get("required", ()), "...")
    example = {"question": "...", "tool": tools[0].name, "arguments": arguments}
    say("\nNothing was scored, as no cases were given. Write them in a .jsonl file, one on each line:")
    say(visible(f"  {_json.dumps(example)}"))
    say('  {"question": "Thanks, that is all.", "tool": null}')
    say("Or save a spreadsheet as CSV, with the columns question, tool and arguments. Then run:")
    beside = sorted(p for p in path.parent.glob("*cases*") if p.suffix.lower() in CASE_SUFFIXES)
    for cases in beside[:3] or [Path("cases.jsonl")]:
        say(visible(f"  {command(f'eval {quoted(path)} --cases {quoted(cases)}')}"))


def show_report(path: Path, report: Report, with_misses: bool) -> None:
    if with_misses and report.misses:
        say(visible(f"\n{len(report.misses)} miss(es) by {report.chooser}, with {path}"), "bold")
        for outcome in report.misses:
            say(case_text(outcome))
    say(visible(f"\n{path}"), "bold")
    say(str(report))
    if report.model == BASELINE:
        _show_baseline_limits(report)
    reasons = Counter(o.detail.partition(" It ended: ")[0] for o in report.failures)
    for reason, count in reasons.most_common(3):
        say(visible(f"  {count} x {reason}".replace("\n", "\n      ")), "yellow")


def _show_baseline_limits(report: Report) -> None:
    """So that nobody rewrites a good tool to please it."""
    if report.misses and not any(o.calls for o in report.outcomes):
        say("The baseline called nothing. Questions must share words, and a language, with the descriptions.")
    if any(o.verdict == "wrong_arguments" for o in report.outcomes):
        say("The baseline only copies numbers, choices, patterns and quoted text. Test arguments on a model.")


def show_comparison(first: Path, second: Path, comparison: Comparison) -> None:
    fixed, broken = [a for a, _ in comparison.fixed], [b for _, b in comparison.broken]
    for change, when, outcomes in (("Fixed", "before", fixed), ("Broken", "now", broken)):
        if outcomes:
            say(visible(f"\n{change} by {second}. Chosen {when} by {comparison.chooser}:"), "bold")
            say("\n".join(map(case_text, outcomes)))
    say(visible(f"\nFirst {first}, second {second}"), "bold")
    say(str(comparison))
