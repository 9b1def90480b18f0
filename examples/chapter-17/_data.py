"""Makes the training conversations. A script plays each right answer, and the real tools reply."""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from _chapters import DESK, KINDS, LANGUAGES, PROMPT, STATUS_ZH, Task, judge, make_task

from minimal_agents import HelloAgentsLLM, MinimalAgent, ScriptedLLMBackend
from minimal_agents._internal.files import decode

Conversation = dict[str, Any]  # "messages" and "tools", as in a request
Turn = dict[str, Any]  # one reply of a script
SHOP_WORDINGS, DESK_WORDINGS, THOUGHTS = (
    tomllib.loads(decode(Path(__file__).with_name(f"{name}.toml").read_bytes()))
    for name in ("shop_wordings", "desk_wordings", "thoughts")
)
RUNS, OPENINGS = 5, 6  # of each kind, in each language
VERDICTS = {"en": ("yes", "no, I cannot"), "zh": ("相符", "不符，无法办理")}


def conversations(seed: int = 0) -> list[Conversation]:
    dice = random.Random(seed)
    data = [played(task, dice.random() < 0.08, dice.random() < 0.3) for task in shop_tasks(RUNS, dice)]
    data += [opening(task) for task in shop_tasks(OPENINGS, dice)]
    for language in LANGUAGES:
        data += first_replies(language, dice)
        again = list(first_replies(language, dice))
        data += dice.sample(again, len(again) // 2)
        calls = [each for each in again if "tool_calls" in each["messages"][1]]
        data += [both(*dice.sample(calls, 2)) for _ in range(10)]
        data += whole_exchanges(language)
    return data


def shop_tasks(count: int, dice: random.Random) -> Iterator[Task]:
    """`count` tasks of each kind in each language, in training's own wordings, each on a new shop."""
    for kind in KINDS:
        for language in LANGUAGES:
            requests = SHOP_WORDINGS[kind.removesuffix("_refused")][language]
            frames = SHOP_WORDINGS["frames"][language] if "customer" in KINDS[kind].slots else ["{request}"]
            for request in (dice.sample(requests, len(requests)) * count)[:count]:
                wording = dice.choice(frames).replace("{request}", request)
                yield make_task(kind, wording, language, dice.randrange(10**9))


def played(task: Task, slip: bool = False, whole: bool = True) -> Conversation:
    """One whole run. With `slip` it may begin with a wrong id, so that the model sees how to recover."""
    turns, shop = task.turns(), task.new_shop()
    if task.kind == "cancel_two":  # neither call waits for the other, so one reply makes both
        turns[1]["tool_calls"] += turns.pop(2)["tool_calls"]
    think_aloud(task, turns)
    customer = task.calls[0][1].get("customer_id") if slip and task.calls else None
    if customer:
        turns.insert(0, calling("get_order", {"order_id": customer}))
    llm = HelloAgentsLLM(backend=ScriptedLLMBackend(turns))
    run = MinimalAgent("help desk", llm, shop.registry(), PROMPT).trace(task.question)
    if not (verdict := judge(task, shop, run)).passed:
        raise ValueError(f"The judge fails the right way to do {task.question!r}: {verdict}")
    if customer:
        run.messages[2]["weight"] = 0  # the slip is there to be read, and not to be learnt
    if not whole and task.expected != task.start.state():
        run.messages.pop()  # "It is done" is soon learnt, and the time is better spent on choices
    return {"messages": run.messages, "tools": shop.registry().schemas()}


def think_aloud(task: Task, turns: list[Turn]) -> None:
    """Give the reason before each choice. Taught to choose at once, the model guesses."""
    status = task.start.orders[task.names["order"]].status
    verdict = VERDICTS[task.language][task.kind.endswith("_refused")]
    values = task.names | {"status": status, "status_zh": STATUS_ZH[status], "verdict": verdict}
    thoughts = THOUGHTS.get(task.kind.removesuffix("_refused"), {}).get(task.language, [])
    for turn, thought in zip(turns, thoughts, strict=False):
        turn["content"] = thought.format_map(values)


def opening(task: Task) -> Conversation:
    """A request and the first words of its reply. It teaches one more wording, for a third of the tokens."""
    run = played(task)
    system, request, reply, *rest = run["messages"]
    # ".\n" before a call is one token. Taught the "." alone, the model stops there and never calls.
    words = {"role": "assistant", "content": reply["content"] + "\n" * bool(rest), "cut_off": bool(rest)}
    return run | {"messages": [system, request, words]}


def first_replies(language: str, dice: random.Random) -> Iterator[Conversation]:
    """Questions for chapter 11's tools, each with its one right reply: a call, or words."""
    fill = DESK_WORDINGS["fill"][language]

    def blanks() -> dict[str, Any]:
        order, price = f"A{dice.randrange(1000, 10000)}", dice.randrange(20, 900, 5)
        city = dice.choice(list(fill["city"]))
        return {"order": order, "price": price, "city": city, "product": dice.choice(fill["product"])}

    def exchange(wording: str, values: dict[str, Any], turn: dict[str, Any]) -> Conversation:
        question = wording.format_map(values | {"city": fill["city"][values["city"]]})
        messages = [{"role": "user", "content": question}]
        reply = HelloAgentsLLM(backend=ScriptedLLMBackend([turn])).chat(messages, DESK.schemas())
        return {"messages": [*messages, reply.message], "tools": DESK.schemas()}

    tools = {tool.name: tool for tool in DESK.tools()}
    for group in DESK_WORDINGS["groups"]:
        for wording in group[language]:
            values = blanks()
            arguments = {
                name: values.get(text.strip("{}"), text) for name, text in group["arguments"].items()
            }
            tools[group["tool"]].validate(arguments)
            yield exchange(wording, values, calling(group["tool"], arguments))
    for wording, answer in DESK_WORDINGS["chat"][language]:
        yield exchange(wording, blanks(), {"content": answer})


def both(first: Conversation, second: Conversation) -> Conversation:
    """Two questions at once. With only single calls to learn from, the model forgets how to make two."""
    (one, reply), (other, more) = first["messages"], second["messages"]
    calls = [*reply["tool_calls"], more["tool_calls"][0] | {"id": "call_1"}]
    question = one | {"content": f"{one['content']} {other['content']}"}
    return first | {"messages": [question, reply | {"tool_calls": calls}]}


def whole_exchanges(language: str) -> Iterator[Conversation]:
    for question, tool, arguments, answer in DESK_WORDINGS["whole"][language]:
        llm = HelloAgentsLLM(backend=ScriptedLLMBackend([calling(tool, arguments), {"content": answer}]))
        run = MinimalAgent("help desk", llm, DESK).trace(question)
        yield {"messages": [m for m in run.messages if m["role"] != "system"], "tools": DESK.schemas()}


def calling(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"tool_calls": [{"id": "call_0", "name": name, "arguments": arguments}]}
