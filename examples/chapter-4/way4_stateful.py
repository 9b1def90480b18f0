"""Way 4: a subclass of BaseTool keeps state between calls."""

from threading import Lock

from _script import Plans, script_for
from langchain.agents import create_agent
from langchain_core.tools import BaseTool, ToolException
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field, PrivateAttr

from minimal_agents.display import show
from minimal_agents.offline import connect

QUESTION = "Record 150 yuan for the train, then 400 for the hotel."
PLANS: Plans = {
    QUESTION: [("spend", {"item": "train", "yuan": 150}), ("spend", {"item": "hotel", "yuan": 400})]
}


class SpendInput(BaseModel):
    item: str = Field(description="What the money is for.")
    yuan: int = Field(gt=0, description="How much it costs.")


class Budget(BaseTool):
    name: str = "spend"
    description: str = "Record an expense against the trip's budget, and get what is left."
    args_schema: type[BaseModel] = SpendInput
    handle_tool_error: bool = True

    limit: int
    spent: dict[str, int] = Field(default_factory=dict)
    _lock: Lock = PrivateAttr(default_factory=Lock)

    def _run(self, item: str, yuan: int) -> dict[str, int | str]:
        with self._lock:  # the calls of one turn run at the same time
            left = self.limit - sum(self.spent.values())
            if yuan > left:
                raise ToolException(f"Not recorded: {item} costs {yuan} yuan, and only {left} is left.")
            self.spent[item] = self.spent.get(item, 0) + yuan
            return {"recorded": item, "cost_yuan": yuan, "left_yuan": left - yuan}


def main() -> None:
    budget = Budget(limit=500)
    # One call a turn: the order matters here, and the lock does not say who goes first.
    model = ChatOpenAI(**connect(script_for(PLANS)), model_kwargs={"parallel_tool_calls": False})
    agent = create_agent(model, [budget])
    show(agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})["messages"])
    print("The tool remembers:", budget.spent)


if __name__ == "__main__":
    main()
