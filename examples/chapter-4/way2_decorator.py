"""Way 2: @tool reads the schema from a function, or takes it from a pydantic class that sets bounds."""

from _script import Plans, script_for
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

from minimal_agents.display import show
from minimal_agents.offline import connect

HIGHS_C = [22, 24, 21, 19, 20, 23, 25]  # sample data
QUESTION = "Give me Shanghai's highs for the next 30 days, and the first in Fahrenheit."
PROMPT = (
    "Do every part of the task with your tools, one call at a time. If a call fails, mend it and call again."
)
PLANS: Plans = {
    QUESTION: [
        ("get_forecast", {"days": 30}),  # out of bounds on purpose: the function does not run
        ("get_forecast", {"days": 7}),
        ("to_fahrenheit", {"celsius": HIGHS_C[0]}),
    ]
}


@tool(parse_docstring=True)
def to_fahrenheit(celsius: float) -> float:
    """Convert a temperature to degrees Fahrenheit.

    Args:
        celsius: The temperature in degrees Celsius.
    """
    return round(celsius * 9 / 5 + 32, 1)


class ForecastInput(BaseModel):
    days: int = Field(default=3, ge=1, le=7, description="How many days, starting tomorrow.")


@tool(args_schema=ForecastInput)
def get_forecast(days: int) -> dict[str, list[int]]:
    """Get Shanghai's highest temperature for each of the coming days. It knows 7 days at most."""
    return {"highs_c": HIGHS_C[:days]}


# What the model is told when the bounds refuse its call. An error should say what to do next.
get_forecast.handle_validation_error = (
    "Only the next 7 days are known. Call get_forecast again with days from 1 to 7, "
    "and tell the user how many days you got."
)


def main() -> None:
    tools = [to_fahrenheit, get_forecast]
    for each in tools:
        print(f"{each.name} takes {each.args}")
    # One call a turn. Otherwise a model may ask for both at once, with an invented number for the second.
    model = ChatOpenAI(**connect(script_for(PLANS)), model_kwargs={"parallel_tool_calls": False})
    agent = create_agent(model, tools, system_prompt=PROMPT)
    show(agent.invoke({"messages": [{"role": "user", "content": QUESTION}]})["messages"])


if __name__ == "__main__":
    main()
