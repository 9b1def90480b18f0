"""A tea shop's database, with sample data, and three tools that read it."""

import sqlite3
from contextlib import closing
from typing import Any

from langchain_core.tools import ToolException, tool

TEAS = [("Jasmine", 12), ("Longjing", 18), ("Oolong", 15)]
SALES = [("Jasmine", "Mon", 30), ("Oolong", "Mon", 25), ("Longjing", "Tue", 20), ("Oolong", "Tue", 17)]


def _select(sql: str, *values: str) -> list[Any]:
    """Build the database afresh in memory: calls that run at once cannot share a connection."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE teas (name TEXT, price_yuan INTEGER)")
        database.execute("CREATE TABLE sales (tea TEXT, day TEXT, cups INTEGER)")
        database.executemany("INSERT INTO teas VALUES (?, ?)", TEAS)
        database.executemany("INSERT INTO sales VALUES (?, ?, ?)", SALES)
        database.execute("PRAGMA query_only = ON")
        database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # or a query could open a file on disk
        return database.execute(sql, values).fetchall()


@tool
def list_tables() -> dict[str, list[str]]:
    """List the tables in the tea shop's database."""
    # In a dict, because LangChain would send an empty list as it is, and not as JSON text.
    return {"tables": [name for (name,) in _select("SELECT name FROM sqlite_master ORDER BY name")]}


@tool
def read_schema(table: str) -> str:
    """Show the columns of one table."""
    rows = _select("SELECT sql FROM sqlite_master WHERE name = ?", table)
    if not rows:
        raise ToolException(f"There is no table {table!r}. Call list_tables.")
    return rows[0][0]


@tool
def run_query(sql: str) -> dict[str, list[Any]]:
    """Run one SQLite SELECT and return its rows. Read the tables' schemas first."""
    try:
        return {"rows": _select(sql)}
    except sqlite3.Error as error:
        raise ToolException(f"Query failed: {error}. Check list_tables and read_schema.") from None


read_schema.handle_tool_error = True
run_query.handle_tool_error = True
TOOLS = [list_tables, read_schema, run_query]

# A model that is not told the tables may guess them. These two are small enough to go in the prompt.
PROMPT = "You answer questions about a tea shop. Take every figure from its database. The tables are:\n"
PROMPT += "\n".join(schema for (schema,) in _select("SELECT sql FROM sqlite_master"))
