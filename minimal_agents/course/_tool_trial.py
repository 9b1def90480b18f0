"""A trial of function calling, for `doctor` and `model`: a call, its result, and the follow-up request."""

from collections.abc import Callable
from contextlib import suppress

from minimal_agents import (
    Event,
    HelloAgentsLLM,
    LLMError,
    MinimalAgent,
    Run,
    ScriptedLLMBackend,
    StepLimitError,
    ToolRegistry,
)
from minimal_agents.display._text import fit, visible
from minimal_agents.run import Message

_LARGER = "Set LLM_MODEL_ID to a larger model, one that supports tool calls (llama.cpp also needs --jinja)."


def get_weather(city: str) -> dict[str, str | int]:
    """Get the weather in a city."""
    return {"city": city, "weather": "Sunny", "temperature_c": 18 + len(city)}  # sample data


def try_a_tool_call(llm: HelloAgentsLLM, on_event: Callable[[Event], object] | None = None) -> str:
    """Return what happened, or raise LLMError with the cause and the cure."""
    run, warning = _ask(llm, "Paris", [], on_event), ""
    if not _called(run):
        # Is it the server or the model? A weak model on a good server can copy worked examples.
        with suppress(LLMError):
            if _called(second := _ask(llm, "Paris", _worked_examples(), on_event)):
                run = second
                warning = "\nBut only after worked examples. The model is too small for this course."
    if not _called(run):
        results = run.steps[0].results
        what = f"Its call was unusable: {results[0].content}" if results else f"It said: {run.steps[0].text}"
        raise LLMError(f"The model did not call the tool. {fit(visible(what), 120)}\n{_LARGER}")
    return f"called get_weather, then answered: {fit(visible(run.answer or ''), 50)}{warning}"


def _ask(
    llm: HelloAgentsLLM, city: str, history: list[Message], on_event: Callable[[Event], object] | None = None
) -> Run:
    registry = ToolRegistry()
    registry.register_function(get_weather)
    try:
        return MinimalAgent("doctor", llm, registry, max_steps=4, on_event=on_event).trace(
            f"What is the weather in {city}?", history
        )
    except StepLimitError:
        raise LLMError(f"The model kept calling tools and never answered.\n{_LARGER}") from None
    except LLMError as error:
        if error.run is None or not error.run.steps:
            raise
        if error.run.steps[0].calls:
            raise LLMError(f"The model called the tool, but the follow-up failed.\n{error}") from None
        return error.run  # it wrote on until it was cut off


def _called(run: Run) -> bool:
    return any(result.ok for step in run.steps for result in step.results)


def _worked_examples() -> list[Message]:
    history: list[Message] = []
    for number, city in enumerate(["Oslo", "Nairobi"], 1):
        call = {"id": f"example0{number}", "name": "get_weather", "arguments": {"city": city}}
        answer = "{city} is {weather}, {temperature_c}C.".format(**get_weather(city))
        script = ScriptedLLMBackend([{"tool_calls": [call]}, {"content": answer}])
        history = _ask(HelloAgentsLLM(backend=script), city, history).messages
    return history
