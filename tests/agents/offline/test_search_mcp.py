import pytest
from support import needs, python

from minimal_agents import ToolError

needs("mcp", "mcp")

from minimal_agents.bridges.mcp import MCPConnectionError, MCPToolkit
from minimal_agents.offline import connect_search_mcp


def test_the_stand_in_searches_and_demands_its_token_with_a_proxy_set(monkeypatch, dead_port, capsys):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{dead_port}")
    with connect_search_mcp() as endpoint, MCPToolkit(**endpoint) as toolkit:
        (search,) = toolkit.tools()
        assert (search.name, search.side_effects) == ("tavily_search", False)
        for query, page in [
            ("云天明的童话有什么隐喻", "fairy-tales-zh"),
            ("fairy tales meaning", "fairy-tales"),
        ]:
            hit = search.invoke({"query": query, "max_results": 5})["results"][0]
            with pytest.raises(ToolError, match="minimum of 5"):
                search.invoke({"query": query, "max_results": 1})
            assert hit["url"].endswith(f"/pages/{page}")
        with pytest.raises(MCPConnectionError, match="401"):
            MCPToolkit(url=endpoint["url"]).tools()
    assert endpoint["headers"]["Authorization"] not in repr(endpoint)
    assert capsys.readouterr().err.startswith("[offline]")


def test_a_key_chooses_tavily(env_file, capsys):
    env_file.write_text("TAVILY_API_KEY=tvly-not-a-real-key\n")
    endpoint = connect_search_mcp()  # this only returns the address
    headers = {"Authorization": "Bearer tvly-not-a-real-key"}
    assert endpoint == {"url": "https://mcp.tavily.com/mcp/", "headers": headers}
    assert capsys.readouterr().err.startswith("[live]")


def test_importing_the_stand_ins_does_not_import_mcp():
    assert python("-c", "import sys, minimal_agents.offline; print('mcp' in sys.modules)").stdout == "False\n"
