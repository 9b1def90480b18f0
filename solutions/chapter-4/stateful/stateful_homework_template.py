"""Homework 4.3: a shopping cart, as a BaseTool with state. The brief is README.md.
作业 4.3：用带状态的 BaseTool 实现购物车。题目见 README.zh.md。

Run it / 运行:    python course.py run 4.3
Grade it / 评分:  python course.py check 4.3
"""

from threading import Lock
from typing import Any, Literal

from langchain_core.tools import BaseTool, ToolException
from pydantic import BaseModel, Field, PrivateAttr

from minimal_agents.course import run_homework, todo

SAMPLE_PRICES = {"Tea for Beginners": 45, "Night Trains": 30}  # title: yuan


class CartInput(BaseModel):
    action: Literal["add", "remove"] = Field(description="Put copies in the cart, or take them out.")
    title: str = Field(description="The book's exact title.")
    copies: int = Field(default=1, ge=1, le=20, description="How many copies.")


def new_cart(prices: dict[str, int]) -> BaseTool:
    """An empty cart. The class stands in here so that the file runs before TODO 1 is done."""

    class Cart(BaseTool):
        # TODO 1: Declare the fields: name ("cart"), description, args_schema, handle_tool_error,
        #         prices (required), and items (title: copies, empty at first).
        # TODO 1：声明字段：name（"cart"）、description、args_schema、handle_tool_error、
        #         prices（必填）和 items（书名: 册数，起初为空）。
        # BEGIN SOLUTION: todo(1)
        name: str = "cart"
        description: str = "Add books to the customer's cart or remove them, and get its contents and total."
        args_schema: type[BaseModel] = CartInput
        handle_tool_error: bool = True
        prices: dict[str, int]
        items: dict[str, int] = Field(default_factory=dict)
        # END SOLUTION

        _lock: Lock = PrivateAttr(default_factory=Lock)

        def _run(self, action: str, title: str, copies: int) -> dict[str, Any]:
            with self._lock:  # the calls of one turn run at the same time
                if action == "add":
                    self._add(title, copies)
                else:
                    self._remove(title, copies)
                total = sum(self.prices[book] * count for book, count in self.items.items())
                return {"items": dict(self.items), "total_yuan": total}

        def _add(self, title: str, copies: int) -> None:
            # TODO 2: Add the copies to self.items. If the shop has no such title, change nothing and
            #         raise ToolException, naming the title.
            # TODO 2：把这几册加进 self.items。书店没有这本书时，不做任何改动，
            #         抛出 ToolException 并写明书名。
            # BEGIN SOLUTION: todo(2)
            if title not in self.prices:
                raise ToolException(f"The shop has no {title!r}. It has: {', '.join(self.prices)}.")
            self.items[title] = self.items.get(title, 0) + copies
            # END SOLUTION

        def _remove(self, title: str, copies: int) -> None:
            # TODO 3: Take the copies out, and drop a title that has none left. If the cart has too few,
            #         change nothing and raise ToolException, saying in digits how many it has.
            # TODO 3：取出这几册；某本书一册不剩时，把它从 items 中删掉。购物车里不够时，
            #         不做任何改动，抛出 ToolException，并用数字写明现有几册。
            # BEGIN SOLUTION: todo(3)
            held = self.items.get(title, 0)
            if copies > held:
                raise ToolException(f"Nothing was removed: the cart has {held} of {title!r}.")
            self.items[title] = held - copies
            if self.items[title] == 0:
                del self.items[title]
            # END SOLUTION

    return Cart(prices=prices)


def cart_for(customer: str, carts: dict[str, BaseTool], prices: dict[str, int]) -> BaseTool:
    # TODO 4: Return this customer's cart from `carts`. On a first visit, make one and keep it there.
    # TODO 4：从 carts 中取出这位顾客的购物车并返回。顾客第一次来时，新建一个并存进去。
    # BEGIN SOLUTION: todo(4)
    if customer not in carts:
        carts[customer] = new_cart(prices)
    return carts[customer]
    # END SOLUTION


def main() -> None:
    cart = new_cart(SAMPLE_PRICES)
    print("1. The model sees these parameters:", list(cart.args))
    print("2. Add three:", cart.invoke({"action": "add", "title": "Night Trains", "copies": 3}))
    print("3. Remove one:", cart.invoke({"action": "remove", "title": "Night Trains"}))
    print("   Remove five:", cart.invoke({"action": "remove", "title": "Night Trains", "copies": 5}))
    carts: dict[str, BaseTool] = {}
    for customer in ["first", "second", "first"]:
        result = cart_for(customer, carts, SAMPLE_PRICES).invoke({"action": "add", "title": "Night Trains"})
        print(f"4. The {customer} customer adds one:", result)


if __name__ == "__main__":
    run_homework(main)
