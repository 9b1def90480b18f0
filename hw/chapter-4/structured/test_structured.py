"""The autograder for homework 4.2. Each check makes its data afresh, so a pasted answer cannot pass."""

import asyncio
import inspect

from langchain_core.tools import BaseTool, ToolException
from pydantic import ValidationError

from minimal_agents.course.checks import check, expect, expect_equal, expect_raises


class WatchedCourier:
    """Like the template's Courier, but quick, and it notes in `log` how it was used."""

    def __init__(self, attempt, rate, max_kg=100, log=None):
        self.name, self.rate, self.max_kg = attempt.word(), rate, max_kg
        self.log = [] if log is None else log

    def quote(self, kg: int):
        self.log.append("quote")
        return kg * self.rate if kg <= self.max_kg else None

    async def aquote(self, kg: int):
        self.log.append("aquote starts")
        await asyncio.sleep(0.01)
        self.log.append("aquote ends")
        return kg * self.rate if kg <= self.max_kg else None


def run(coroutine):
    return finished(asyncio.run(coroutine))


def finished(result):
    if inspect.iscoroutine(result):
        result.close()
        expected = "a value. Is an await missing? An async function goes in coroutine=, not func=."
        expect(False, expected, "a coroutine that never ran")
    return result


def expect_parcel_tool(tool, name):
    expect(isinstance(tool, BaseTool), "a tool to be returned", tool)
    expect_equal(tool.name, name, "the tool's name")
    expect_equal(list(tool.args), ["kg"], "the parameters that the model sees")
    expected = "101 kg to be refused. Give the tool args_schema=ParcelInput."
    expect_raises(ValidationError, lambda: run(tool.ainvoke({"kg": 101})), expected)


def expect_quote_tool(tool, courier, kg):
    expect_parcel_tool(tool, f"quote_{courier.name}")
    expect(courier.name in tool.description, f"the description to name {courier.name}", tool.description)
    expect_equal(finished(tool.invoke({"kg": kg})), kg * courier.rate, f"invoke's result for {kg} kg")
    expect_equal(courier.log, ["quote"], "what invoke ran")


@check
def test_sync_tool(attempt):
    courier = WatchedCourier(attempt, attempt.random.randint(2, 30))
    expect_quote_tool(attempt.code.build_sync_tool(courier), courier, attempt.random.randint(2, 50))


@check
def test_two_way_tool(attempt):
    courier, kg = WatchedCourier(attempt, attempt.random.randint(2, 30)), attempt.random.randint(2, 50)
    tool = attempt.code.build_two_way_tool(courier)
    expect_quote_tool(tool, courier, kg)
    courier.log.clear()
    expect_equal(run(tool.ainvoke({"kg": kg})), kg * courier.rate, f"ainvoke's result for {kg} kg")
    expect("aquote ends" in courier.log, "ainvoke to run aquote. Pass it as coroutine=.", courier.log)


@check
def test_finds_the_cheapest(attempt):
    kg, low = attempt.random.randint(11, 50), attempt.random.randint(2, 9)
    small, best = WatchedCourier(attempt, 1, max_kg=10), WatchedCourier(attempt, low)
    couriers = [WatchedCourier(attempt, low + 5), small, best, WatchedCourier(attempt, low + 1)]
    quotes = {courier.name: courier.quote(kg) for courier in couriers}
    got = run(attempt.code.find_cheapest(couriers, kg))
    wanted = {"courier": best.name, "yuan": kg * low}
    expect(got == wanted, f"{wanted}. The prices were {quotes}.", got)
    expected = "find_cheapest to raise ToolException. Every courier answered None."
    error = expect_raises(ToolException, lambda: run(attempt.code.find_cheapest([small], kg)), expected)
    expect(str(kg) in str(error), f"the message to name the weight, {kg}", str(error))


@check
def test_asks_all_at_once(attempt):
    log = []
    run(attempt.code.find_cheapest([WatchedCourier(attempt, rate, log=log) for rate in (3, 2, 4)], 1))
    expected = "all 3 aquote calls to start before one ends. An await in a loop runs them one by one."
    expect(log[:3] == ["aquote starts"] * 3, expected, log)


@check
def test_cheapest_tool(attempt):
    best, kg = WatchedCourier(attempt, 2, max_kg=50), attempt.random.randint(2, 50)
    tool = attempt.code.build_cheapest_tool([WatchedCourier(attempt, 3, max_kg=50), best])
    expect_parcel_tool(tool, "cheapest_courier")
    expect(tool.description.strip(), "the tool to have a description", tool.description)
    got = run(tool.ainvoke({"kg": kg}))
    expect_equal(got, {"courier": best.name, "yuan": 2 * kg}, f"ainvoke's result for {kg} kg")
    try:
        message = run(tool.ainvoke({"type": "tool_call", "id": "1", "name": tool.name, "args": {"kg": 99}}))
    except ToolException as error:
        expect(False, "handle_tool_error to be True. If not, a ToolException ends the run.", error)
    is_failure = message.status == "error" and "99" in message.text
    expect(is_failure, "a failure, with find_cheapest's message. No courier takes 99 kg.", message.content)
