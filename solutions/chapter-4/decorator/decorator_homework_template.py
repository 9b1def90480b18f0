"""Homework 4.1: make a bookshop's tools with @tool. The brief is README.md.
作业 4.1：用 @tool 为书店定义工具。题目见 README.zh.md。

Run it / 运行:    python course.py run 4.1
Grade it / 评分:  python course.py check 4.1
"""

from typing import Literal

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import BaseModel, Field

from minimal_agents.course import run_homework, todo

SAMPLE_PRICES = {"Tea for Beginners": 45, "A History of Tea": 80, "Night Trains": 30}  # title: yuan


def build_reading_time() -> BaseTool:
    # TODO 1: Define reading_time(pages, pages_per_hour=30) here, make it a tool with @tool, and return it.
    #         It gives the hours needed. Describe the tool and both of its integer parameters.
    # TODO 1：在这里定义 reading_time(pages, pages_per_hour=30)，用 @tool 把它变成工具并返回。
    #         它算出读完需要几小时。工具本身和两个整数参数都要有描述。
    # BEGIN SOLUTION: todo(1)
    @tool(parse_docstring=True)
    def reading_time(pages: int, pages_per_hour: int = 30) -> float:
        """Work out how many hours a book takes to read.

        Args:
            pages: How many pages the book has.
            pages_per_hour: How fast the reader is.
        """
        return pages / pages_per_hour

    return reading_time
    # END SOLUTION


def build_search_input() -> type[BaseModel]:
    # TODO 2: Define a pydantic class with the fields keyword, limit and order, as in the brief's table.
    #         Return the class itself, with no brackets after its name.
    # TODO 2：按题目中的表格定义一个 pydantic 类，包含 keyword、limit、order 三个字段。
    #         返回这个类本身，类名后面不要加括号。
    # BEGIN SOLUTION: todo(2)
    class SearchInput(BaseModel):
        keyword: str = Field(min_length=1, description="Text that the title must contain.")
        limit: int = Field(default=3, ge=1, le=10, description="The most titles to return.")
        order: Literal["title", "price"] = Field(default="title", description="What to sort by.")

    return SearchInput
    # END SOLUTION


def build_search(prices: dict[str, int]) -> BaseTool:
    # TODO 3: Return a tool named search_books, whose args_schema is build_search_input(). It gives
    #         {"titles": [...]}: those that contain keyword in any case, sorted by `order`, cut to `limit`.
    # TODO 3：返回名为 search_books 的工具，args_schema 用 build_search_input()。结果为 {"titles": [...]}：
    #         包含 keyword 的书名（不分大小写），先按 order 排序，再取前 limit 个。
    # BEGIN SOLUTION: todo(3)
    @tool(args_schema=build_search_input())
    def search_books(keyword: str, limit: int, order: str) -> dict[str, list[str]]:
        """Find the shop's books by a part of their title."""
        titles = sorted(title for title in prices if keyword.lower() in title.lower())
        if order == "price":
            titles.sort(key=lambda title: prices[title])
        return {"titles": titles[:limit]}

    return search_books
    # END SOLUTION


def build_price(prices: dict[str, int]) -> BaseTool:
    # TODO 4: Return a tool get_price(title) that gives {"price_yuan": ...}. For an unknown title it raises
    #         ToolException, naming the title and search_books. That must reach the model, not end the run.
    # TODO 4：返回工具 get_price(title)，结果为 {"price_yuan": ...}。书名不存在时抛出 ToolException，
    #         信息中写明该书名和 search_books。这个失败要交给模型，不能让整个运行中断。
    # BEGIN SOLUTION: todo(4)
    @tool
    def get_price(title: str) -> dict[str, int]:
        """Get the price of a book, given its exact title."""
        if title not in prices:
            raise ToolException(f"No book is called {title!r}. Find its exact title with search_books.")
        return {"price_yuan": prices[title]}

    get_price.handle_tool_error = True
    return get_price
    # END SOLUTION


def main() -> None:
    reading_time = build_reading_time()
    print("1. reading_time takes:", reading_time.args)
    print("   Hours for 300 pages:", reading_time.invoke({"pages": 300}))
    print("2. The search's schema:", build_search_input().model_json_schema())
    print("3. Books on tea:", build_search(SAMPLE_PRICES).invoke({"keyword": "tea", "order": "price"}))
    get_price = build_price(SAMPLE_PRICES)
    print("4. A price:", get_price.invoke({"title": "Night Trains"}))
    print("   A miss:", get_price.invoke({"title": "Day Trains"}))


if __name__ == "__main__":
    run_homework(main)
