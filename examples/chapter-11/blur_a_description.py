"""Blur one description, and measure what it costs, on every third English case. No tool is run.

With a real model this makes 80 requests. Without one, the chooser is the word-overlap baseline.
"""

from pathlib import Path

import shop_tools
import shop_tools_blurred

from minimal_agents.evaluation import compare, evaluate, read_cases
from minimal_agents.offline.baseline import connect_baseline


def main() -> None:
    cases = read_cases(Path(__file__).with_name("cases_en.jsonl"))[::3]
    clear, blurred = shop_tools.registry.tools(), shop_tools_blurred.registry.tools()
    with connect_baseline() as endpoint:
        before, after = evaluate(clear, cases, endpoint), evaluate(blurred, cases, endpoint)
    print(f"\n--- Clear ---\n{before}\n\n--- Blurred ---\n{after}\n\n--- Case by case ---")
    comparison = compare(before, after)
    print(comparison)
    for _, outcome in comparison.broken:
        print(f"Broken: {outcome.case.question}  ->  {outcome.chosen}")


if __name__ == "__main__":
    main()
