"""This chapter's scripted model. It knows two questions, and answers them from the tools' results."""

import json
from typing import Any

Json = dict[str, Any]

QUESTION = "Which tea sold the most cups?"
FOLLOW_UP = "What does it cost?"
BEST_SELLER = "SELECT tea, SUM(cups) AS total FROM sales GROUP BY tea ORDER BY total DESC LIMIT 1"


def call(name: str, **arguments: Any) -> Json:
    """A turn that asks for one call."""
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


def script(messages: list[Json], tools: list[Json]) -> Json:
    start = max(index for index, message in enumerate(messages) if message["role"] == "user")
    results = [message["content"] for message in messages[start:] if message["role"] == "tool"]
    if messages[start]["content"] == QUESTION:
        can_explore = any(tool["function"]["name"] == "list_tables" for tool in tools)
        return find_best_seller(results) if results or can_explore else call("run_query", sql=BEST_SELLER)
    if messages[start]["content"] == FOLLOW_UP:
        return find_price(messages[:start], results)
    return {"content": "That question is outside my script."}


def find_best_seller(results: list[str]) -> Json:
    if not results:
        return call("list_tables")
    if results[-1].startswith('{"tables"'):
        tables = json.loads(results[-1])["tables"]
        return {"tool_calls": [{"name": "read_schema", "arguments": {"table": name}} for name in tables]}
    if results[-1].startswith("CREATE TABLE"):
        return call("run_query", sql=BEST_SELLER)
    return answer(results[-1], "{} sold the most: {} cups.")


def find_price(earlier: list[Json], results: list[str]) -> Json:
    answers = [m["content"] for m in earlier if " sold the most: " in (m["content"] or "")]
    if not answers:
        return {"content": "No tea has been named in this conversation. Which do you mean?"}
    if not results:
        tea = answers[-1].partition(" sold the most: ")[0]
        return call("run_query", sql=f"SELECT name, price_yuan FROM teas WHERE name = '{tea}'")
    return answer(results[-1], "{} costs {} yuan.")


def answer(result: str, sentence: str) -> Json:
    rows = json.loads(result)["rows"] if result.startswith('{"rows"') else []
    return {"content": sentence.format(*rows[0]) if rows else f"I cannot answer from this: {result}"}
