"""Runs each tool-using example on the small model, and judges its answers by the facts that they must hold.

    python tests/benchmarks/examples.py [--scripted] [NAME ...]

Run `python course.py model` first. Only the model's own answers are judged, never a tool's result. Each is
printed, since a pattern can miss a false remark beside a true fact. --scripted runs the script instead.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# Where the answers stand in an example's output.
TRACE = r"^(?:model|answer) +((?:.*\n)(?: {8}.*\n)*)(?=done)"
MESSAGES = r"^\d+ assistant \(reply\)\n((?:    (?!\[call_).*\n)+)(?!    )"
EITHER = f"{TRACE}|{MESSAGES}"

CLOCK = "{clock}"  # Singapore's time, at any minute of the run
SHANGHAI = ["22", "cloudy|多云"]
OOLONG = ["oolong", "!jasmine|longjing|matcha"]
STAR = ["DX3906|star|星", "给了?程心|(to|for) Cheng Xin"]
QDRANT = ["200", r"11\.[56]|17,?280,?000", "!cannot|can.t"]

# For each example: where its answers are, and then each answer's patterns, for what its question
# asks. One that starts with ! is a mistake, which must be absent.
FACTS = {
    "2/loop_by_hand": (r"^reply \d+ +Final:(.*)", ["Singapore", CLOCK]),
    "2/package_agent": (TRACE, ["Singapore", CLOCK]),
    "3/tool/bare_sdk_loop": (r"^reply \d+\n +(?!.*'tool_calls')(.*)", SHANGHAI),
    "3/tool/teaching_tools_demo": (TRACE, SHANGHAI),
    "3/tool/several_calls": (TRACE, ["Guangzhou", "26", r"!warmest[^.]*Beijing|Beijing[^.]*warmest"]),
    "4/way1_tool": (MESSAGES, SHANGHAI),
    "4/way2_decorator": (MESSAGES, [r"71\.6", "!30 days"]),
    "4/way3_structured": (MESSAGES, ["150"], ["150"]),
    "4/way4_stateful": (MESSAGES, ["350", "hotel", "not|only|unable|n't", "!total[^.]*(350|550)"]),
    "4/way5_ready_made": (MESSAGES, ["mode=ro"], ["D3"]),
    "5/direct_invoke": (r"^answer:(.*)", OOLONG),
    "5/bind_tools_loop": (MESSAGES, OOLONG),
    # The last is asked in a new thread, where "it" means nothing.
    "5/agent_with_memory": (MESSAGES, OOLONG, ["15"], ["which|specify|name", r"!\d+ yuan"]),
    "6/four_agent_workflow": (r"\n\n(.+)", [*STAR, r"\.txt:\d"]),
    "6/single_agent": (TRACE, STAR),
    "7/two_clients": (EITHER, SHANGHAI, SHANGHAI),
    "7/web_fallback": (r"^answer +(.*)", STAR, ["DX3906"], ["curvature|light"]),
    "8/qdrant_function_calling": (TRACE, QDRANT),
    "8/qdrant_text_react": (TRACE, QDRANT),
    "9/swap_vendor": (TRACE, ["80"], ["80"], ["80"]),
    "10/approval": (TRACE, ["four stars|4 stars|4 out of"], ["four stars|4 stars|4 out of"]),
    "12/research_the_shop": (TRACE, ["200", "800,?000", r'\[\S+ "']),
}


def judge(name, output, clock):
    """The answers in the output, and what is wrong with them."""
    where, *wanted = FACTS[name]
    answers = ["".join(match.groups("")).strip() for match in re.finditer(where, output, re.MULTILINE)]
    faults = [] if len(answers) == len(wanted) else [f"{len(answers)} answers, not {len(wanted)}"]
    for answer, patterns in zip(answers, wanted, strict=False):
        for pattern in patterns:
            found = re.search(pattern.lstrip("!").replace(CLOCK, clock), answer, re.IGNORECASE)
            if bool(found) == pattern.startswith("!"):
                faults.append(f"says {found[0]!r}" if found else f"lacks {pattern}")
    return answers, faults


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--scripted", action="store_true")
    parser.add_argument("names", nargs="*", help="parts of examples' names; default: all")
    options = parser.parse_args()
    env = {name: value for name, value in os.environ.items() if not name.startswith(("LLM_", "TAVILY_"))}
    env |= {"MINIMAL_AGENTS_LOCAL": "1", "MINIMAL_AGENTS_OFFLINE": str(int(options.scripted))}
    env |= {"MINIMAL_AGENTS_LANG": "en", "PYTHONIOENCODING": "utf-8"}
    names = [name for name in FACTS if any(part in name for part in options.names or [""])]
    right = 0
    for name in names:
        began, singapore = time.perf_counter(), datetime.now(UTC) + timedelta(hours=8)
        command = [sys.executable, EXAMPLES / f"chapter-{name}.py"]
        done = subprocess.run(command, env=env, input="", capture_output=True, encoding="utf-8")
        seconds = time.perf_counter() - began
        if ("[offline] Using a scripted" if options.scripted else "[local]") not in done.stderr:
            raise SystemExit(f"{name} ran on another model. Is one named in .env?\n{done.stderr}")
        clock = "|".join(f"{singapore + timedelta(minutes=n):%H:%M}" for n in range(int(seconds // 60) + 2))
        answers, faults = judge(name, done.stdout, clock)
        faults += [f"exit code {done.returncode}"] if done.returncode else []
        right += not faults
        warned = ", warned first" if "needs a larger model" in done.stdout else ""
        print(f"{'WRONG' if faults else 'right'}  {name}, {seconds:.0f} s{warned}", *faults, sep="; ")
        for answer in answers:
            print("      >", " ".join(answer.split())[:400], flush=True)
    print(f"{right} of {len(names)} right, on {'the script' if options.scripted else 'the small model'}")


if __name__ == "__main__":
    main()
