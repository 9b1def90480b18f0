"""Homework 3.3: write the function-calling loop on the bare openai SDK. The brief is README.md.
作业 3.3：只用 openai SDK 写出函数调用的循环。题目见 README.zh.md。

Run it / 运行:    python course.py run 3.3
Grade it / 评分:  python course.py check 3.3
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionMessage, ChatCompletionMessageFunctionToolCall

from minimal_agents import Tool
from minimal_agents.course import run_homework, todo
from minimal_agents.offline import OfflineModel, connect, misbehave

Json = dict[str, Any]
Functions = dict[str, Callable[..., Any]]  # by the name that the model calls


class OutOfSteps(Exception):
    """The model had not answered after `max_steps` requests."""


def success(data: Any) -> Json:
    return {"ok": True, "data": data}


def failure(kind: str, message: str, retryable: bool = False) -> Json:
    return {"ok": False, "error": {"kind": kind, "message": message, "retryable": retryable}}


def run_tool(functions: Functions, name: str, arguments: str) -> Json:
    """Run one call, whose arguments are JSON text. A failure is returned, never raised."""
    # TODO 1: Return success(...) with the function's return value, or else failure(...):
    #         "unknown_tool", naming this tool and those that exist; or "exception", with the
    #         exception's text, and retryable only for a TimeoutError or a ConnectionError.
    # TODO 1：成功时用 success(...) 包装函数的返回值，否则返回 failure(...)：
    #         工具不存在用 "unknown_tool"，写明这个名字和所有可用的工具；函数抛出异常用 "exception"，
    #         带上异常信息，且只有 TimeoutError 和 ConnectionError 算可重试。
    # BEGIN SOLUTION: todo(1)
    if name not in functions:
        return failure("unknown_tool", f"There is no tool {name}. Available tools: {', '.join(functions)}.")
    try:
        return success(functions[name](**json.loads(arguments)))
    except Exception as error:
        retryable = isinstance(error, TimeoutError | ConnectionError)
        return failure("exception", f"{type(error).__name__}: {error}", retryable)
    # END SOLUTION


def answer_calls(functions: Functions, calls: list[ChatCompletionMessageFunctionToolCall]) -> list[Json]:
    """Run the calls of one reply, and return the messages that answer them."""
    # TODO 2: Return one "tool" message for each call. Its content is run_tool's result as JSON text,
    #         with Chinese left readable.
    # TODO 2：为每次调用返回一条 "tool" 消息，content 是 run_tool 的结果转成的 JSON 文本，中文不要转义。
    # BEGIN SOLUTION: todo(2)
    answers = []
    for call in calls:
        result = run_tool(functions, call.function.name, call.function.arguments)
        content = json.dumps(result, ensure_ascii=False)
        answers.append({"role": "tool", "tool_call_id": call.id, "content": content})
    return answers
    # END SOLUTION


def take_turn(client: OpenAI, model: str, messages: list[Json], tools: list[Json]) -> ChatCompletionMessage:
    """Send one request, and keep the reply in `messages`."""
    # TODO 3: Send the messages and the tools. Append the reply's message to `messages`, whole and as
    #         a dict. Return the SDK's message object.
    # TODO 3：把消息和工具发给模型，将回复里的消息转成字典，完整地追加到 messages，
    #         再返回 SDK 的消息对象。
    # BEGIN SOLUTION: todo(3)
    reply = client.chat.completions.create(model=model, messages=messages, tools=tools)
    message = reply.choices[0].message
    messages.append(message.model_dump(exclude_none=True))
    return message
    # END SOLUTION


def run_agent(
    client: OpenAI, model: str, task: str, tools: list[Json], functions: Functions, max_steps: int = 5
) -> str:
    """Do the task and return the model's answer."""
    messages: list[Json] = [{"role": "user", "content": task}]
    # TODO 4: Take turns and answer their calls until a reply has no calls, then return its text.
    #         Send at most max_steps requests. If none of them brings the answer, raise OutOfSteps.
    # TODO 4：反复请求模型并回应其中的调用，直到某次回复不含调用，返回它的文本。
    #         最多发 max_steps 次请求，用完仍没有回答就抛出 OutOfSteps。
    # BEGIN SOLUTION: todo(4)
    for _ in range(max_steps):
        message = take_turn(client, model, messages, tools)
        if not message.tool_calls:
            return message.content or ""
        messages += answer_calls(functions, message.tool_calls)
    raise OutOfSteps(f"No answer after {max_steps} requests.")
    # END SOLUTION


def run_careful_agent(
    client: OpenAI, model: str, task: str, tools: list[Json], functions: Functions, max_steps: int = 5
) -> str:
    """Optional, for no points: run_agent for a provider that misbehaves. 选做题，不计分。"""
    messages: list[Json] = [{"role": "user", "content": task}]
    # TODO 5: Loop as in run_agent, but mend each call in messages[-1] before you answer it: a fresh id
    #         for one that is empty, missing or used, and "{}" for empty or cut-off arguments.
    #         A cut-off call must not run. Answer it with failure("bad_arguments", ...).
    # TODO 5：循环同 run_agent，但回应之前先修补 messages[-1] 里的每次调用：id 为空、缺失或重复就另起一个，
    #         参数为空或被截断就换成 "{}"。被截断的调用不能执行，用 failure("bad_arguments", ...) 回应。
    # BEGIN SOLUTION: todo(5)
    used: set[str] = set()
    for _step in range(max_steps):
        reply = take_turn(client, model, messages, tools)
        if not reply.tool_calls:
            return reply.content or ""
        for entry in messages[-1]["tool_calls"]:
            while not entry.get("id") or entry["id"] in used:
                entry["id"] = f"{entry.get('id') or 'call'}_{len(used)}"
            used.add(entry["id"])
            function = entry["function"]
            function["arguments"] = function.get("arguments") or "{}"
            try:
                json.loads(function["arguments"])
            except ValueError:
                function["arguments"] = "{}"
                outcome = failure("bad_arguments", "The arguments were cut off. Send the call again.")
            else:
                outcome = run_tool(functions, function["name"], function["arguments"])
            messages.append({"role": "tool", "tool_call_id": entry["id"], "content": json.dumps(outcome)})
    raise OutOfSteps("No answer came.")
    # END SOLUTION


# The rest is given: two tools on sample data, and a script to try your loop on.

PRICES = {"tea": 12, "mooncake": 18}
TASK = "What do a tea and a mooncake cost together?"


def get_price(item: str) -> int:
    """Get an item's price in yuan. Items: tea, mooncake."""
    if item not in PRICES:
        raise ValueError(f"We do not sell {item}. Items: {', '.join(PRICES)}.")
    return PRICES[item]


def add(numbers: list[float]) -> float:
    """Add numbers."""
    return sum(numbers)


def script(messages: list[Json], tools: list[Json]) -> Json:
    """A scripted model: it asks for two prices at once, then for their sum, then answers."""
    if messages[0]["content"] != TASK:
        return {"content": "That question is outside my script."}
    results = [json.loads(message["content"]) for message in messages if message["role"] == "tool"]
    if not results:
        return {"tool_calls": [{"name": "get_price", "arguments": {"item": x}} for x in ("tea", "mooncake")]}
    if errors := [result["error"]["message"] for result in results if not result["ok"]]:
        return {"content": f"A tool failed. {errors[0]}"}
    if len(results) == 2:
        return {"tool_calls": [{"name": "add", "arguments": {"numbers": [r["data"] for r in results]}}]}
    return {"content": f"Together they cost {results[-1]['data']:g} yuan."}


def main() -> None:
    functions: Functions = {"get_price": get_price, "add": add}
    for name, item in [("get_price", "tea"), ("get_price", "coffee"), ("price", "tea")]:
        print(f"1. {name}({item!r}) gives:", run_tool(functions, name, json.dumps({"item": item})))

    call = ChatCompletionMessageFunctionToolCall.model_validate(
        {"id": "call_1", "type": "function", "function": {"name": "add", "arguments": '{"numbers": [1, 2]}'}}
    )
    print("2. A call is answered with:", answer_calls(functions, [call]))

    tools = [Tool.from_function(function).schema() for function in functions.values()]
    with connect(script) as endpoint:
        client = OpenAI(api_key=endpoint["api_key"], base_url=endpoint["base_url"])
        # Adds the fields from LLM_EXTRA_BODY to each request, so that your code does not have to.
        chat = client.chat.completions
        chat.create = partial(chat.create, extra_body=endpoint.get("extra_body"))
        messages: list[Json] = [{"role": "user", "content": TASK}]
        take_turn(client, endpoint["model"], messages, tools)
        print("3. After one turn, the last message is:", messages[-1])
        print("4. The whole loop answers:", run_agent(client, endpoint["model"], TASK, tools, functions))

    print("The graded part ends here. What follows is optional, and always uses the scripted model.")
    with OfflineModel([misbehave("duplicate_ids", script), script, script]) as server:
        client = OpenAI(api_key=server.endpoint["api_key"], base_url=server.endpoint["base_url"])
        print("5. With duplicate ids:", run_careful_agent(client, "scripted", TASK, tools, functions))


if __name__ == "__main__":
    run_homework(main)
