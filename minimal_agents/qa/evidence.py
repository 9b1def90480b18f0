"""The plain code between the agents: rank what grep found, collect what was read, check what is cited."""

import re
from collections import defaultdict
from typing import Any

NOT_FOUND = "Not found in the files."
MOST_HITS = 20

Place = tuple[str, int]  # a file and a line number


def best_hits(searches: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The likeliest lines in some grep results, best first.

    Each pattern has one vote, shared among the lines that it matched. So a line gains from every pattern
    that matched it, and most from the rare ones.
    """
    votes: dict[Place, dict[str, float]] = defaultdict(dict)
    for search in searches:
        for result in search["results"]:
            for line in result["line_numbers"]:
                votes[result["file"], line][search["pattern"]] = 1 / search["total_matches"]
    ranked = sorted(votes, key=lambda place: -sum(votes[place].values()))
    return [
        {"file": file, "line": line, "patterns": [*votes[file, line]]} for file, line in ranked[:MOST_HITS]
    ]


def lines_read(readings: list[dict[str, Any]]) -> dict[Place, str]:
    """The text of each line in some read_lines results, once, however often it was read."""
    evidence = {}
    for reading in readings:
        for numbered in reading["content"].removesuffix("\n").split("\n"):
            number, _, text = numbered.partition(": ")
            evidence[reading["path"], int(number)] = text
    return evidence


def places_cited(answer: str, evidence: dict[Place, str]) -> list[Place]:
    """Each place that an answer cites. Models also write a.txt:3-5 and a.txt:3, 5: both numbers count."""
    # A name may hold spaces or brackets, so try the real names first, then anything shaped like a file's.
    names = sorted({re.escape(file) for file, _ in evidence}, key=len, reverse=True)
    any_name = "|".join([*names, r"[\w./-]*\.[A-Za-z]+"])
    places = []
    for match in re.finditer(rf"({any_name})[:：] ?(\d+(?:[-–,，] ?\d+)*)", answer, re.ASCII):
        # "example.com:8080", quoted from a line, only looks like a citation.
        may_be_quoted = any(match[0] in text for text in evidence.values())
        for number in re.findall(r"\d+", match[2]):
            place = (match[1], int(number))
            if place not in places and (place in evidence or not may_be_quoted):
                places.append(place)
    return places
