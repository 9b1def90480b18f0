"""What `eval` prints."""

from collections import Counter
from pathlib import Path

from minimal_agents import Tool, _json
from minimal_agents._console import say
from minimal_agents.course._report import command
from minimal_agents.course._tool_set import CASE_SUFFIXES, quoted
from minimal_agents.display._text import visible
from minimal_agents.evaluation import Comparison, Finding, Report
from minimal_agents.evaluation._report import case_text


def show_findings(path: Path, tools: list[Tool], findings: list[Finding]) -> None:
    say(visible(f"{path}: {len(tools)} tool(s), {len(findings) or 'no'} lint finding(s)"), "bold")
    for finding in findings:
        say(f"  {finding}")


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
    for reason, count in Counter(o.detail.partition(" It ended: ")[0] for o in report.failures).most_common(
        3
    ):
        say(visible(f"  {count} x {reason}".replace("\n", "\n      ")), "yellow")


def show_comparison(first: Path, second: Path, comparison: Comparison) -> None:
    fixed, broken = [a for a, _ in comparison.fixed], [b for _, b in comparison.broken]
    for title, outcomes in ((f"Fixed by {second}. Before:", fixed), (f"Broken by {second}:", broken)):
        if outcomes:
            say(visible(f"\n{title}"), "bold")
            say("\n".join(map(case_text, outcomes)))
    say(visible(f"\nFirst {first}, second {second}"), "bold")
    say(str(comparison))
