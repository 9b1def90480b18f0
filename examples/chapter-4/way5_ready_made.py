"""Way 5: ready-made tools. TavilySearch, and SQLDatabaseToolkit on a scratch database opened read-only."""

import sqlite3
import warnings
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from _script import Plans, script_for
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langchain_tavily import TavilySearch
from sqlalchemy import NullPool, create_engine

from minimal_agents.display import show
from minimal_agents.offline import connect, connect_search

with warnings.catch_warnings():
    # The package is no longer maintained, and says so. We use it for this toolkit alone.
    warnings.filterwarnings("ignore", message="`langchain-community` is being sunset")
    from langchain_community.agent_toolkits import SQLDatabaseToolkit
    from langchain_community.utilities import SQLDatabase

SAMPLE_DATA = """
CREATE TABLE trains (number TEXT, city TEXT, yuan INTEGER);
INSERT INTO trains VALUES ('G1', 'Beijing', 550), ('G2', 'Hangzhou', 75), ('D3', 'Hangzhou', 50);
"""
PLANS: Plans = {
    "Search the web: how do I open SQLite read-only?": [("search", {"query": "open SQLite read-only"})],
    "Which train in the database is the cheapest?": [
        ("sql_db_query", {"query": "SELECT number, yuan FROM trains ORDER BY yuan LIMIT 1"})
    ],
}


def connect_read_only(path: Path) -> sqlite3.Connection:
    # as_uri copes with drive letters, and escapes spaces, Chinese, # and %.
    connection = sqlite3.connect(path.absolute().as_uri() + "?mode=ro", uri=True)
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # or SQL could open and create other files
    return connection


def run_on(path: Path) -> None:
    model = ChatOpenAI(**connect(script_for(PLANS)))
    service = connect_search()
    tavily = TavilySearch(max_results=1, tavily_api_key=service["api_key"], api_base_url=service["base_url"])

    @tool
    def search(query: str) -> str:
        """Search the web."""
        # A ready-made tool offers every option and returns every field. A model does better with few.
        found = tavily.invoke({"query": query})
        pages = found.get("results", []) if isinstance(found, dict) else []
        return "\n".join(f"{page['content']} ({page['url']})" for page in pages) or f"No pages: {found}"

    # NullPool closes each connection after use. Windows cannot delete a file that is open.
    engine = create_engine("sqlite://", creator=lambda: connect_read_only(path), poolclass=NullPool)
    database = SQLDatabase(engine, sample_rows_in_table_info=0)
    sql = {each.name: each for each in SQLDatabaseToolkit(db=database, llm=model).get_tools()}

    # Each agent gets only the tool that it needs. Told the tables, the second has nothing to guess.
    tables = f"Answer by querying this SQLite database:\n{database.get_table_info()}"
    agents = [create_agent(model, [search]), create_agent(model, [sql["sql_db_query"]], system_prompt=tables)]
    for agent, question in zip(agents, PLANS, strict=True):
        show(agent.invoke({"messages": [{"role": "user", "content": question}]})["messages"])
        print()

    for query in ["DROP TABLE trains", "SELECT count(*) FROM trains"]:
        print(query, "->", sql["sql_db_query"].invoke({"query": query}))


def main() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "my trains 车次.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(SAMPLE_DATA)
        run_on(path)


if __name__ == "__main__":
    main()
