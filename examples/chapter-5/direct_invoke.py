"""Way 1: the program chooses the tool and its arguments. The model only words the answer."""

import json

from _script import BEST_SELLER, QUESTION, Json, answer
from _shop import run_query
from langchain_openai import ChatOpenAI

from minimal_agents.offline import connect


def word_the_rows(messages: list[Json], tools: list[Json]) -> Json:
    """The script's only turn. It reads the rows from the second line of the request."""
    return answer(messages[-1]["content"].splitlines()[1], "{} sold the most: {} cups.")


def main() -> None:
    llm = ChatOpenAI(**connect([word_the_rows]))  # no tools are bound, so it cannot ask for one
    rows = run_query.invoke({"sql": BEST_SELLER})
    print("query: ", BEST_SELLER)
    print("result:", rows)
    # The facts come first and the question last, where a model attends to it most.
    reply = llm.invoke(
        f"Result of a query:\n{json.dumps(rows)}\nFrom that result, answer in one sentence: {QUESTION}"
    )
    print("answer:", reply.text)


if __name__ == "__main__":
    main()
