"""Homework 4.2: wrap couriers' functions with StructuredTool. The brief is README.md.
作业 4.2：用 StructuredTool 包装快递公司的函数。题目见 README.zh.md。

Run it / 运行:    python course.py run 4.2
Grade it / 评分:  python course.py check 4.2
"""

import asyncio
import time
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field

from minimal_agents.course import run_homework, todo


class Courier:
    """A sample delivery company's client. Treat it as someone else's library: do not edit it."""

    def __init__(self, name: str, yuan_per_kg: int, max_kg: int) -> None:
        self.name = name
        self._yuan_per_kg = yuan_per_kg
        self._max_kg = max_kg

    def quote(self, kg: int) -> int | None:
        time.sleep(0.1)  # stands in for a slow service
        return kg * self._yuan_per_kg if kg <= self._max_kg else None

    async def aquote(self, kg: int) -> int | None:
        await asyncio.sleep(0.1)
        return kg * self._yuan_per_kg if kg <= self._max_kg else None


class ParcelInput(BaseModel):
    kg: int = Field(ge=1, le=100, description="The parcel's weight in whole kilograms.")


def build_sync_tool(courier: Courier) -> BaseTool:
    # TODO 1: Return a tool that runs courier.quote, with ParcelInput as its schema. Its name is "quote_"
    #         followed by the courier's name, and its description names the courier too.
    # TODO 1：返回一个运行 courier.quote 的工具，schema 用 ParcelInput。
    #         工具名是 "quote_" 加上快递公司的名字，描述里也要写明是哪一家。
    # BEGIN SOLUTION: todo(1)
    return StructuredTool.from_function(
        courier.quote,
        name=f"quote_{courier.name}",
        description=f"Get {courier.name}'s price in yuan for a parcel, or null if it is too heavy.",
        args_schema=ParcelInput,
    )
    # END SOLUTION


def build_two_way_tool(courier: Courier) -> BaseTool:
    # TODO 2: Return the same tool, except that ainvoke runs courier.aquote. invoke still runs courier.quote.
    # TODO 2：返回同样的工具，但 ainvoke 要运行 courier.aquote，invoke 仍然运行 courier.quote。
    # BEGIN SOLUTION: todo(2)
    return StructuredTool.from_function(
        func=courier.quote,
        coroutine=courier.aquote,
        name=f"quote_{courier.name}",
        description=f"Get {courier.name}'s price in yuan for a parcel, or null if it is too heavy.",
        args_schema=ParcelInput,
    )
    # END SOLUTION


async def find_cheapest(couriers: list[Courier], kg: int) -> dict[str, Any]:
    # TODO 3: Ask all the couriers at once, with aquote. Return {"courier": name, "yuan": price} for the
    #         cheapest. Skip those that answer None; if all do, raise ToolException, naming the weight.
    # TODO 3：用 aquote 同时向所有快递公司询价，返回最便宜的 {"courier": 名字, "yuan": 价格}。
    #         跳过返回 None 的；如果全是 None，抛出 ToolException，并写明重量。
    # BEGIN SOLUTION: todo(3)
    prices = await asyncio.gather(*[courier.aquote(kg) for courier in couriers])
    offers = [
        {"courier": courier.name, "yuan": price}
        for courier, price in zip(couriers, prices, strict=True)
        if price is not None
    ]
    if not offers:
        raise ToolException(f"No courier takes {kg} kg. Split the parcel.")
    return min(offers, key=lambda offer: offer["yuan"])
    # END SOLUTION


def build_cheapest_tool(couriers: list[Courier]) -> BaseTool:
    # TODO 4: Return an async tool named cheapest_courier that runs find_cheapest on these couriers.
    #         The model passes only kg (ParcelInput), and is sent the ToolException's message.
    # TODO 4：返回名为 cheapest_courier 的异步工具，对这些快递公司运行 find_cheapest。
    #         模型只传 kg（用 ParcelInput），ToolException 的信息要交给模型。
    # BEGIN SOLUTION: todo(4)
    async def cheapest(kg: int) -> dict[str, Any]:
        return await find_cheapest(couriers, kg)

    return StructuredTool.from_function(
        coroutine=cheapest,
        name="cheapest_courier",
        description="Find the courier with the lowest price for a parcel.",
        args_schema=ParcelInput,
        handle_tool_error=True,
    )
    # END SOLUTION


def main() -> None:
    couriers = [Courier("swift", 12, 30), Courier("snail", 5, 10), Courier("ox", 8, 60)]
    print("1. invoke:", build_sync_tool(couriers[0]).invoke({"kg": 2}))
    print("2. ainvoke:", asyncio.run(build_two_way_tool(couriers[0]).ainvoke({"kg": 2})))
    print("3. The cheapest for 20 kg:", asyncio.run(find_cheapest(couriers, 20)))
    print("4. For 90 kg:", asyncio.run(build_cheapest_tool(couriers).ainvoke({"kg": 90})))


if __name__ == "__main__":
    run_homework(main)
