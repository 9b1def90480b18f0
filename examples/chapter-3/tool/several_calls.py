"""One reply asks for three calls. Each result goes back under the id of its call."""

import json
from typing import Any

from teaching_weather_tool import get_weather

from minimal_agents import HelloAgentsLLM, MinimalAgent, ToolRegistry
from minimal_agents.display import LiveTrace
from minimal_agents.offline import connect, needs_larger_model


def call_for_each_city(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """The script's first turn: a call for each city that it finds in a "warmest" question."""
    question = messages[-1]["content"]
    cities = [city for city in ("Beijing", "Shanghai", "Guangzhou") if city in question]
    if "warmest" not in question or not cities:
        return {"content": "That question is outside my script."}
    calls = [{"id": f"call_{city}", "name": "get_weather", "arguments": {"city": city}} for city in cities]
    return {"tool_calls": calls}


def name_the_warmest(messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> dict[str, Any]:
    """The script's second turn. It compares the results, so change WEATHER_DATA and the answer changes."""
    found = [
        json.loads(message["content"]).get("data", {}) for message in messages if message["role"] == "tool"
    ]
    if not all("temperature_c" in data for data in found):
        return {"content": "I could not get the weather for every city."}
    warmest = max(found, key=lambda data: data["temperature_c"])
    return {"content": f"{warmest['city']} is the warmest, at {warmest['temperature_c']}°C."}


def main() -> None:
    registry = ToolRegistry()
    registry.register_function(get_weather)
    llm = HelloAgentsLLM(**connect([call_for_each_city, name_the_warmest]))
    with needs_larger_model() as steps:  # the small model makes the three calls, but cannot compare
        agent = MinimalAgent("weather", llm, tool_registry=registry, max_steps=steps, on_event=LiveTrace())
        agent.run("Which is the warmest: Beijing, Shanghai or Guangzhou?")


if __name__ == "__main__":
    main()
