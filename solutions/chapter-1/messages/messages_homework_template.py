"""Homework 1.1: a conversation that remembers. The brief is README.md.
作业 1.1：有记忆的对话。题目见 README.zh.md。

Run it / 运行:    python course.py run 1.1
Grade it / 评分:  python course.py check 1.1
"""

from typing import Any

from openai import OpenAI
from openai.types import CompletionUsage

from minimal_agents.course import run_homework, todo
from minimal_agents.offline import connect


class Conversation:
    """A chat that remembers its latest exchanges. An exchange is one question and its answer."""

    def __init__(
        self, client: OpenAI, model: str, system_prompt: str | None = None, max_exchanges: int = 10
    ) -> None:
        self.client = client
        self.model = model
        self.system_prompt = system_prompt
        self.max_exchanges = max_exchanges  # at least 1
        self.history: list[dict[str, str]] = []  # user and assistant messages only, oldest first
        self.total_tokens = 0

    def build_messages(self, question: str) -> list[dict[str, str]]:
        # TODO 1: Return the messages to send: the system prompt if there is one, then the history,
        #         then the question. Leave self.history as it is.
        # TODO 1：返回要发送的消息列表，依次是系统提示词（如果有）、对话历史、这次的问题。
        #         不要改动 self.history。
        # BEGIN SOLUTION: todo(1)
        system = [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []
        return [*system, *self.history, {"role": "user", "content": question}]
        # END SOLUTION

    def remember(self, question: str, answer: str) -> None:
        # TODO 2: Add this exchange to self.history, then keep only the latest self.max_exchanges.
        # TODO 2：把这一问一答加入 self.history，然后只保留最近的 self.max_exchanges 组问答。
        # BEGIN SOLUTION: todo(2)
        self.history.append({"role": "user", "content": question})
        self.history.append({"role": "assistant", "content": answer})
        self.history = self.history[-2 * self.max_exchanges :]
        # END SOLUTION

    def count_tokens(self, usage: CompletionUsage | None) -> None:
        # TODO 3: Add the tokens of one call, read and written, to self.total_tokens.
        #         If usage is None, add nothing.
        # TODO 3：把一次调用的 token 数（输入加输出）累加到 self.total_tokens。
        #         usage 为 None 时不累加。
        # BEGIN SOLUTION: todo(3)
        if usage is not None:
            self.total_tokens += usage.total_tokens
        # END SOLUTION

    def ask(self, question: str) -> str:
        # TODO 4: Send one request, remember the exchange, count its tokens and return the answer's text
        #         ("" if the content is None). If the request fails, let its exception through, with
        #         self.history unchanged.
        # TODO 4：发送一次请求，记下这一问一答，累计 token，返回回答的文本（content 为 None 时用 ""）。
        #         如果请求失败，让异常照常抛出，并且 self.history 要保持原样。
        # BEGIN SOLUTION: todo(4)
        messages = self.build_messages(question)
        response = self.client.chat.completions.create(model=self.model, messages=messages)
        answer = response.choices[0].message.content or ""
        self.remember(question, answer)
        self.count_tokens(response.usage)
        return answer
        # END SOLUTION


def script(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """The scripted model. It finds a name only if one of this request's messages gives it."""
    question = messages[-1]["content"]
    names = [m["content"].split("My name is ")[1] for m in messages if "My name is " in m["content"]]
    if "My name is " in question:
        return {"content": "Nice to meet you."}
    if "What is my name" in question:
        return {"content": f"Your name is {names[-1]}" if names else "I don't know your name."}
    if "Say hello" in question:
        return {"content": "Hello!"}
    return {"content": "That is outside my script. Connect a real model to ask it."}


def main() -> None:
    endpoint = connect(script)
    client = OpenAI(api_key=endpoint["api_key"], base_url=endpoint["base_url"])

    # Each part alone first, so that you see it work as soon as you have written it.
    trial = Conversation(client, endpoint["model"], "Be brief.")
    print("1. The first request would be:", trial.build_messages("Say hello."))
    trial.remember("Say hello.", "Hello!")
    print("2. The history after one exchange:", trial.history)
    trial.count_tokens(CompletionUsage(prompt_tokens=12, completion_tokens=2, total_tokens=14))
    print("3. The count after a sample call of 14 tokens:", trial.total_tokens)

    print("4. All together, with room for two exchanges:")
    conversation = Conversation(client, endpoint["model"], "Be brief.", max_exchanges=2)
    for question in ["My name is Mei.", "What is my name?", "Say hello.", "Say hello.", "What is my name?"]:
        answer = conversation.ask(question)
        print(f"   {question:17} -> {answer}  ({conversation.total_tokens} tokens so far)")


if __name__ == "__main__":
    run_homework(main)
