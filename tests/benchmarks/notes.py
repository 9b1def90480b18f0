"""Asks `chat --files` questions about a folder of notes, and judges each answer and the line that it cites.

    python tests/benchmarks/notes.py [FOLDER ...]

Run `python course.py model` first. FOLDER holds notes/ and questions.jsonl. Each line of that has `question`,
the `file` and `line` that answer it (null if none does), and `facts`: for each, the spellings that will do.
The folders in sample_notes are model-written and model-labelled.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

REPLY = re.compile(r"^(?:model|answer) +(.*?)^done.*?^source +([^\n]*)", re.MULTILINE | re.DOTALL)


def measure(folder):
    cases = [json.loads(line) for line in (folder / "questions.jsonl").read_bytes().splitlines()]
    command = [sys.executable, "-m", "minimal_agents", "chat", "--files", folder / "notes"]
    env = os.environ | {"MINIMAL_AGENTS_LOCAL": "1", "MINIMAL_AGENTS_LANG": "en", "PYTHONIOENCODING": "utf-8"}
    typed = "".join(f"{case['question']}\n" for case in cases)  # one conversation, as a student would have
    began = time.perf_counter()
    done = subprocess.run(command, env=env, input=typed, capture_output=True, encoding="utf-8", check=True)
    right = declined = 0
    for case, turn in zip(cases, re.split(r"^you +", done.stdout, flags=re.MULTILINE)[1:], strict=False):
        answer, source = match.groups() if (match := REPLY.search(turn)) else (turn, "")
        if case["file"]:
            facts = all(any(way.lower() in answer.lower() for way in fact) for fact in case["facts"])
            good = facts and source.startswith(f"[{case['file']}:{case['line']}]")
            right += good
        else:
            good = source.startswith("None")
            declined += good
        print("right" if good else "WRONG", case["question"], answer.strip(), source, sep="\n      ")
    answerable = sum(bool(case["file"]) for case in cases)
    print(
        f"{folder.name}: {right} of {answerable} right, with the right line. No source given for {declined} "
        f"of the {len(cases) - answerable} that the notes do not answer.",
        f"{time.perf_counter() - began:.0f} s.",
        done.stdout.partition("\n")[0],
    )


if __name__ == "__main__":
    for each in sys.argv[1:] or sorted(Path(__file__).with_name("sample_notes").iterdir()):
        measure(Path(each))
