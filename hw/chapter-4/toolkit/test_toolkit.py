"""The autograder for homework 4.4. Each check makes its data afresh, so a pasted answer cannot pass."""

import sqlite3
from contextlib import closing
from pathlib import Path

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.tools import BaseTool, StructuredTool

from minimal_agents import ToolRegistry
from minimal_agents.course.checks import check, expect, expect_equal, expect_raises
from minimal_agents.offline import OfflineSearch


def scratch_database(attempt, name="shop.db"):
    """Returns its path, the name of a table in it, and the one title in that table."""
    path, table, title = attempt.folder / name, attempt.word(), attempt.word()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            f"PRAGMA synchronous = OFF; CREATE TABLE {table} (title TEXT); "
            f"INSERT INTO {table} VALUES ('{title}'); CREATE TABLE old_orders (title TEXT);"
        )
    return path, table, title


def opened(attempt, path):
    connection = attempt.code.connect_read_only(path)
    expect(isinstance(connection, sqlite3.Connection), "a sqlite3 connection to be returned", connection)
    return closing(connection)


def sql_tools(attempt, path, table):
    try:
        tools = attempt.code.build_sql_tools(path, [table], FakeListChatModel(responses=["unused"]))
    except TypeError as error:
        if "takes exactly 1 argument" in str(error):  # what calling a connection says
            expect(False, "creator to be a function, not a connection. Put lambda: before the call.", error)
        raise
    is_tools = isinstance(tools, list) and all(isinstance(tool, BaseTool) for tool in tools)
    expect(is_tools, "build_sql_tools to return a list of tools", tools)
    names = sorted(tool.name for tool in tools)
    expect_equal(names, ["sql_db_list_tables", "sql_db_query", "sql_db_schema"], "the tools' names")
    return {tool.name: tool for tool in tools}


@check
def test_opens_any_path(attempt):
    path, table, title = scratch_database(attempt, "book shop 书店 #1 %20.db")
    for given in (path, Path(path.name)):
        with opened(attempt, given) as connection:
            try:
                rows = connection.execute(f"SELECT title FROM {table}").fetchall()
            except sqlite3.Error as error:
                rows = error
        expect(rows == [(title,)], f"to read {given.name!r}. In a URI, # and % must be escaped", rows)
    missing = attempt.folder / f"{attempt.word()}.db"
    expected = "connect_read_only to raise FileNotFoundError. There is no such file."
    error = expect_raises(FileNotFoundError, lambda: attempt.code.connect_read_only(missing), expected)
    expect(missing.name in str(error), f"the message to name {missing.name}", str(error))


@check
def test_connection_cannot_write(attempt):
    path, table, _ = scratch_database(attempt)
    with opened(attempt, path) as connection:
        connection.execute("PRAGMA query_only = OFF")  # a model could send this too
        for sql in [f"DROP TABLE {table}", f"DELETE FROM {table}", "ATTACH 'other.db' AS other"]:
            expected = f"the connection to refuse {sql}"
            expect_raises(sqlite3.DatabaseError, lambda sql=sql: connection.execute(sql).fetchall(), expected)


@check
def test_sql_tools_read_the_chosen_tables(attempt):
    path, table, title = scratch_database(attempt)
    tools = sql_tools(attempt, path, table)
    got = tools["sql_db_list_tables"].invoke({})
    expect(got == table, f"sql_db_list_tables to list only {table!r}. tables was [{table!r}].", got)
    got = tools["sql_db_query"].invoke({"query": f"SELECT title FROM {table}"})
    expect(title in got, f"a SELECT to find {title!r}", got)


@check
def test_sql_tools_cannot_drop_a_table(attempt):
    path, table, _ = scratch_database(attempt)
    query = sql_tools(attempt, path, table)["sql_db_query"]
    query.invoke({"query": f"DROP TABLE {table}"})
    with closing(sqlite3.connect(path)) as connection:
        left = [name for (name,) in connection.execute("SELECT name FROM sqlite_master")]
    expect(table in left, f"{table} to survive DROP TABLE. Does the engine use connect_read_only?", left)
    got = query.invoke({"query": "ATTACH 'other.db' AS other"})
    expect("Error" in got, "sql_db_query to refuse ATTACH. Does the engine use connect_read_only?", got)


@check
def test_search_uses_the_service(attempt):
    word, most = attempt.word(), attempt.random.randint(2, 4)
    for number in range(6):
        attempt.write(f"pages/{number}.md", f"# Sample {number}\n\nA page about {word}.")
    with OfflineSearch(attempt.folder / "pages") as web:
        search = attempt.code.build_search(web.endpoint, most)
        expect(hasattr(search, "api_wrapper"), "build_search to return a TavilySearch", search)
        expect_equal(search.name, "web_search", "the tool's name")
        # Before any search, so that a tool with no address never reaches the real Tavily.
        expect_equal(search.api_wrapper.api_base_url, web.endpoint["base_url"], "api_base_url")
        got = search.invoke({"query": word})
    expect(isinstance(got, dict) and "results" in got, "results. Is the key the service's api_key?", got)
    expect(len(got["results"]) == most, f"{most} results. Use the parameter most.", len(got["results"]))


@check
def test_registry_knows_which_tools_write(attempt):
    def echo(text: str) -> str:
        return text

    tools = [StructuredTool.from_function(echo, name=attempt.word(), description="Echo.") for _ in range(3)]
    registry = attempt.code.build_registry(tools[:2], tools[2:])
    expect(isinstance(registry, ToolRegistry), "build_registry to return a ToolRegistry", registry)
    for tool, kind in zip(tools, ["reader", "reader", "writer"], strict=True):
        result = registry.call(tool.name, {"text": kind})
        expect(result.ok and result.data == kind, f"the {kind} {tool.name} to be callable", result.content)
        expect_equal(registry.has_side_effects(tool.name), kind == "writer", f"has_side_effects of a {kind}")
