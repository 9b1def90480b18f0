"""Make four training conversations, and show which of their messages a model would learn to write.

The assistant's turns are scripted. The results come from the real shop, and the judge checks every run.
"""

from _chapters import make_task
from _data import Conversation, played


def show(conversation: Conversation) -> None:
    for message in conversation["messages"][1:]:  # all have the same system prompt
        learnt = message["role"] == "assistant" and message.get("weight", 1)
        calls = [call["function"] for call in message.get("tool_calls", [])]
        for line in filter(None, [message["content"], *(f"{c['name']} {c['arguments']}" for c in calls)]):
            print(f"{'LEARN' if learnt else 'read':6}{message['role']:10}{line}")


def main() -> None:
    print("A script plays the assistant, and the real tools reply.")
    for title, kind, wording, language, slip in [
        ("A task done right", "refund", "我是{customer}，{item}摔坏了，请退款。", "zh", False),
        ("A refusal", "cancel_by_id_refused", "Please cancel {order}.", "en", False),
        ("A slip, and the recovery", "cancel", "{customer} here. Drop the {item}.", "en", True),
        ("No tool is needed", "no_id", "Drop the {item}.", "en", False),
    ]:
        print(f"\n--- {title} ---")
        show(played(make_task(kind, wording, language, seed=1), slip=slip))


if __name__ == "__main__":
    main()
