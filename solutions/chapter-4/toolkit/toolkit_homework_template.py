"""Homework 4.4: ready-made tools for a database and for search. The brief is README.md.
作业 4.4：用现成的工具查数据库、做搜索。题目见 README.zh.md。

Run it / 运行:    python course.py run 4.4
Grade it / 评分:  python course.py check 4.4
"""

import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langchain_openai import ChatOpenAI
from langchain_tavily import TavilySearch
from sqlalchemy import NullPool, create_engine

from minimal_agents import ToolRegistry
from minimal_agents.bridges.langchain import LangChainToolkit
from minimal_agents.course import run_homework, todo
from minimal_agents.offline import OfflineModel, OfflineSearch

with warnings.catch_warnings():
    # The package is no longer maintained, and says so. We use it for this toolkit alone.
    warnings.filterwarnings("ignore", message="`langchain-community` is being sunset")
    from langchain_community.agent_toolkits import SQLDatabaseToolkit
    from langchain_community.utilities import SQLDatabase

SAMPLE_DATA = """
CREATE TABLE books (title TEXT, yuan INTEGER);
INSERT INTO books VALUES ('Tea for Beginners', 45), ('Night Trains', 30);
CREATE TABLE old_orders (title TEXT);
"""


def connect_read_only(path: Path) -> sqlite3.Connection:
    # TODO 1: Return a connection that can neither write to this database nor attach another.
    #         If there is no such file, raise FileNotFoundError, naming it.
    # TODO 1：返回一个连接，它既不能写入这个数据库，也不能附加（ATTACH）别的数据库。
    #         文件不存在时，抛出 FileNotFoundError 并写明文件名。
    # BEGIN SOLUTION: todo(1)
    if not path.is_file():
        raise FileNotFoundError(f"There is no database at {path}.")
    connection = sqlite3.connect(path.absolute().as_uri() + "?mode=ro", uri=True)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    return connection
    # END SOLUTION


def build_sql_tools(path: Path, tables: list[str], model: BaseChatModel) -> list[BaseTool]:
    # TODO 2: Return SQLDatabaseToolkit's tools, except the query checker, on read-only connections.
    #         Only `tables` are listed to the model.
    # TODO 2：返回 SQLDatabaseToolkit 的工具（去掉 query checker），底层使用只读连接。
    #         只向模型列出 tables 中的表。
    # BEGIN SOLUTION: todo(2)
    engine = create_engine("sqlite://", creator=lambda: connect_read_only(path), poolclass=NullPool)
    toolkit = SQLDatabaseToolkit(db=SQLDatabase(engine, include_tables=tables), llm=model)
    return [tool for tool in toolkit.get_tools() if tool.name != "sql_db_query_checker"]
    # END SOLUTION


def build_search(service: dict[str, str], most: int) -> BaseTool:
    # TODO 3: Return a TavilySearch named web_search that asks `service` for at most `most` results.
    # TODO 3：返回名为 web_search 的 TavilySearch，向 service 发起搜索，最多取 most 条结果。
    # BEGIN SOLUTION: todo(3)
    return TavilySearch(
        name="web_search",
        max_results=most,
        tavily_api_key=service["api_key"],
        api_base_url=service["base_url"],
    )
    # END SOLUTION


def build_registry(readers: list[BaseTool], writers: list[BaseTool]) -> ToolRegistry:
    # TODO 4: Return a registry with all these tools, in which only the writers have side effects.
    # TODO 4：返回包含所有这些工具的注册表，其中只有 writers 算作有副作用。
    # BEGIN SOLUTION: todo(4)
    registry = ToolRegistry()
    registry.register_toolkit(LangChainToolkit(readers + writers, read_only=[tool.name for tool in readers]))
    return registry
    # END SOLUTION


def try_out(path: Path, model: BaseChatModel, service: dict[str, str]) -> None:
    with closing(connect_read_only(path)) as connection:
        print("1. The books:", connection.execute("SELECT * FROM books").fetchall())
    sql_tools = build_sql_tools(path, ["books"], model)
    print("2. The SQL tools:", [tool.name for tool in sql_tools])
    search = build_search(service, 1)
    print("3. A search of the sample web:", search.invoke({"query": "green tea"}))
    registry = build_registry([*sql_tools, search], [])
    for query in ["DROP TABLE books", "SELECT count(*) FROM books"]:
        print(f"4. {query}:", registry.call("sql_db_query", {"query": query}).content)


def main() -> None:
    with TemporaryDirectory() as folder, OfflineModel([]) as unused, OfflineSearch() as web:
        path = Path(folder) / "book shop 书店.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(SAMPLE_DATA)
        # The toolkit demands a model, though only the query checker would use it.
        try_out(path, ChatOpenAI(**unused.endpoint), web.endpoint)


if __name__ == "__main__":
    run_homework(main)
