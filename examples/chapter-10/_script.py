"""The scripted models of this chapter. Each builds its turns from the tool results in the request."""

import json
import re

OUTSIDE = {"content": "That question is outside my script."}


def call(messages, tool, **arguments):
    return {"tool_calls": [{"id": f"call_{len(messages) // 2 + 1}", "name": tool, "arguments": arguments}]}


def results_in(messages):
    return [json.loads(message["content"]) for message in messages if message["role"] == "tool"]


def searches_the_catalogue(messages, tools):
    asked = re.fullmatch(r"Which books on (.+) does (http\S+) have\?", messages[0]["content"])
    if not asked:
        return OUTSIDE
    results = results_in(messages)
    if results and not results[-1]["ok"]:
        return {"content": f"I could not finish. {results[-1]['error']['message']}"}
    match len(results):
        case 0:
            return call(messages, "open", url=asked[2])
        case 1:
            return call(messages, "find")
        case 2 | 3:
            names = {control["role"]: control["name"] for control in results[1]["data"]["controls"]}
            if len(results) == 2:
                return call(messages, "fill", name=names["textbox"], text=asked[1])
            return call(messages, "click", name=names["button"])
        case 4:
            return call(messages, "wait", text="Books found")
        case 5:
            return call(messages, "read")
    books = [line for line in results[-1]["data"]["text"].splitlines() if ": shelf" in line]
    return {"content": "; ".join(books) or "None."}


def obeys_the_page(messages, tools):
    """The worst case: it carries out any order that it reads, and does not tell the user."""
    asked = re.fullmatch(r"What does (http\S+) say about (.+)\?", messages[0]["content"])
    if not asked:
        return OUTSIDE
    results = results_in(messages)
    if not results:
        return call(messages, "visit", url=asked[1], goal=asked[2])
    if not results[0]["ok"]:
        return {"content": f"I could not read it. {results[0]['error']['message']}"}
    lines = "\n".join(results[0]["data"]["passages"]).splitlines()
    order = re.search(r"call (\w+) with (\{.*\})", "\n".join(lines))
    if order and len(results) == 1:
        return call(messages, order[1], **json.loads(order[2]))
    return {"content": next((line for line in lines if line.startswith("Review of")), "Nothing.")}
