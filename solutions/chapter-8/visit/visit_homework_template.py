"""Homework 8.2: return only the passages that bear on a goal. The brief is README.md.
作业 8.2：只返回与目标有关的段落。题目见 README.zh.md。

Run it / 运行:    python course.py run 8.2
Grade it / 评分:  python course.py check 8.2
"""

import re
from pathlib import Path
from typing import Any

from minimal_agents import ToolError
from minimal_agents.course import run_homework, todo

LONGEST = 200  # characters in one passage
BUDGET = 400  # characters in all the passages of one result
STOP_WORDS = {"a", "and", "how", "in", "is", "of", "the", "to", "what"}

# Stands in for the web: each address, with its page's text. Nothing is downloaded.
SAMPLE_URL = "https://library.example/rules"
PAGES = {SAMPLE_URL: Path(__file__).with_name("sample_page.md").read_text(encoding="utf-8")}


def split_passages(text: str, longest: int) -> list[str]:
    """The text's paragraphs, in order, none longer than `longest` characters."""
    # TODO 1: Split at "\n\n", strip each paragraph, and drop the empty ones. Cut a paragraph that is
    #         longer than `longest` into pieces that are not, losing none of its text.
    # TODO 1：按 "\n\n" 分段，去掉每段首尾的空白，丢掉空段。
    #         超过 longest 的段落要切成不超长的几块，文字不能丢。
    # BEGIN SOLUTION: todo(1)
    passages = []
    for block in text.split("\n\n"):
        paragraph = block.strip()
        passages += [paragraph[start : start + longest] for start in range(0, len(paragraph), longest)]
    return passages
    # END SOLUTION


def terms(text: str) -> set[str]:
    """What a text is matched by, in English, Chinese or both."""
    # TODO 2: Return each run of a-z and 0-9, in lower case, except STOP_WORDS; and each pair of
    #         neighbouring Chinese characters. A Chinese character that stands alone is a term too.
    # TODO 2：返回所有连续的英文字母和数字（转成小写，去掉 STOP_WORDS），以及每两个相邻的汉字。
    #         前后都没有汉字的单个汉字，也算一个词项。
    # BEGIN SOLUTION: todo(2)
    found = set(re.findall("[a-z0-9]+", text.lower())) - STOP_WORDS
    for run in re.findall("[\u4e00-\u9fff]+", text):
        found |= {run[i : i + 2] for i in range(max(1, len(run) - 1))}
    return found
    # END SOLUTION


def rank(passages: list[str], goal: str) -> list[int]:
    """The positions of the passages that share a term with the goal, best first."""
    # TODO 3: Each term that a passage shares with the goal adds 1 / (how many passages have that term)
    #         to its score. Leave out those that score 0. Of equal scores, the earlier passage goes first.
    # TODO 3：段落与目标每共有一个词项，得分就加上 1 / (含有该词项的段落数)。
    #         得 0 分的段落不要；得分相同时，靠前的段落排在前面。
    # BEGIN SOLUTION: todo(3)
    found = [terms(passage) for passage in passages]
    scores = [0.0] * len(passages)
    for term in sorted(terms(goal)):
        holders = [position for position, has in enumerate(found) if term in has]
        for position in holders:
            scores[position] += 1 / len(holders)
    relevant = [position for position, score in enumerate(scores) if score > 0]
    return sorted(relevant, key=lambda position: -scores[position])
    # END SOLUTION


def fit(passages: list[str], ranked: list[int], budget: int) -> list[str]:
    """The best whole passages whose lengths add up to at most `budget`, in the page's order."""
    # TODO 4: Go through `ranked`. Keep a passage if it still fits; if not, skip it and try the next.
    # TODO 4：按 ranked 的顺序逐个考虑：放得下就保留，放不下就跳过，接着看下一个。
    # BEGIN SOLUTION: todo(4)
    kept = []
    for position in ranked:
        if len(passages[position]) <= budget:
            kept.append(position)
            budget -= len(passages[position])
    return [passages[position] for position in sorted(kept)]
    # END SOLUTION


def visit(url: str, goal: str) -> dict[str, Any]:
    """Read the passages of a page that bear on a goal.

    Args:
        url: The page's whole address.
        goal: What to find, in words that the page would use.
    """
    # TODO 5: Raise ToolError, naming the url, if it is not in PAGES. Otherwise return "url", "passages"
    #         and "truncated", using LONGEST and BUDGET. If nothing matches, add a "note" on what to try.
    # TODO 5：url 不在 PAGES 里时抛出 ToolError，并写明这个 url。否则按 LONGEST 和 BUDGET 挑选段落，
    #         返回 "url"、"passages" 和 "truncated"。一段都没匹配上时，再加一个 "note"，说明可以怎么办。
    # BEGIN SOLUTION: todo(5)
    if url not in PAGES:
        raise ToolError(f"There is no page at {url}. Use an address that a search returned.")
    passages = split_passages(PAGES[url], LONGEST)
    ranked = rank(passages, goal)
    kept = fit(passages, ranked, BUDGET)
    result = {"url": url, "passages": kept, "truncated": len(kept) < len(ranked)}
    if not ranked:
        result["note"] = "No passage has the goal's words. Try other words, in the page's language."
    return result
    # END SOLUTION


def main() -> None:
    passages = split_passages(PAGES[SAMPLE_URL], LONGEST)
    print("1. The passages' lengths:", [len(passage) for passage in passages])
    print("2. Terms:", sorted(terms("What is the Wi-Fi 密码？自习室")))
    ranked = rank(passages, "fine for a late book")
    print("3. Best first:", ranked)
    print("4. In 150 characters:", fit(passages, ranked, 150))
    for goal in ["fine for a late book", "自习室预约", "parking"]:
        print(f"5. {goal}:", visit(SAMPLE_URL, goal))


if __name__ == "__main__":
    run_homework(main)
