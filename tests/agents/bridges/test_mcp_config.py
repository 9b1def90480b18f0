import json
import os
import sys
from pathlib import Path

import pytest
from support import add, needs, registry_of

needs("mcp", "mcp")

from minimal_agents.bridges.mcp import read_mcp_config, serve_http

TINY = str(Path(__file__).with_name("mcp_tiny_server.py"))


def write(folder, servers, encoding="utf-8"):
    path = folder / "mcp.json"
    path.write_bytes(json.dumps({"mcpServers": servers}, ensure_ascii=False).encode(encoding))
    return path


def test_both_kinds_of_server_work_with_settings_filled_in(env_file, monkeypatch):
    folder = env_file.parent / "settings"
    (folder / "work").mkdir(parents=True)
    env_file.write_text("SUMS_TOKEN=from-the-env-file\n")
    monkeypatch.setenv("PLACE", "上海")
    env = {"A": "${PLACE}/${env:PLACE}", "B": "${ABSENT:-none}", "C": 8000, "D": "$PLACE"}
    # A server inherits no locale, and needs ours to read Chinese in its environment where that is GBK.
    ours = {name: os.environ[name] for name in ("LANG", "LC_CTYPE", "LC_ALL") if name in os.environ}
    with serve_http(registry_of(add), token="from-the-env-file") as server:
        servers = {
            "tiny": {
                "command": sys.executable,
                "args": [TINY],
                "env": env | ours,
                "cwd": "work",
                "autoApprove": [],
            },
            "sums": {"type": "http", "url": server.url, "headers": {"Authorization": "Bearer ${SUMS_TOKEN}"}},
            "off": {"disabled": True, "url": "${ABSENT}"},
        }
        toolkits = read_mcp_config(write(folder, servers))
        assert list(toolkits) == ["tiny", "sums"]
        assert not (folder / "work/pids").exists()
        with toolkits["tiny"] as tiny, toolkits["sums"] as sums:
            got = next(tool for tool in tiny.tools() if tool.name == "env").invoke({})
            assert sums.tools()[0].invoke({"a": 1}) == 2
    assert [got[name] for name in env] == ["上海/上海", "none", "8000", "$PLACE"]
    assert (folder / "work/pids").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_encodings(tmp_path, encoding):
    toolkits = read_mcp_config(
        write(tmp_path, {"笔记": {"command": "python", "args": ["服务.py"]}}, encoding)
    )
    assert repr(toolkits) == "{'笔记': <MCPToolkit 'python 服务.py'>}"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("python", "must be an object"),
        ({}, "either command"),
        ({"command": "x", "url": "http://127.0.0.1/"}, "either command"),
        ({"command": ["python", "secret"]}, '"command" must hold text'),
        ({"command": "x", "args": "secret"}, "must be a list"),
        ({"command": "x", "env": ["secret"]}, "must be an object"),
        ({"command": "x", "env": {"A": "secret${ABSENT}"}}, "Add ABSENT="),
        ({"command": "x", "disabled": "false"}, "true or false"),
        ({"command": "C:\tools\new.exe"}, "single backslashes"),
        ({"type": "sse", "url": "http://127.0.0.1/"}, "not supported"),
        ({"type": "streamable-http", "command": "x"}, 'needs "url"'),
    ],
)
def test_a_bad_entry_is_named(env_file, entry, words):
    with pytest.raises(ValueError, match=f"mcp.json, server 'notes'.*{words}") as caught:
        read_mcp_config(write(env_file.parent, {"notes": entry}))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (None, "Cannot read"),
        (b"", "line 1, column 1"),
        (b'{\n"mcpServers": {},\n}', "no comma after the last item"),
        (b"[]", 'no "mcpServers"'),
        (b'{"mcpServers": {"a": {}, "a": {}}}', "'a' appears twice"),
        (b"\x00\x01\x02\xff", "not valid JSON"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, data, words):
    if data is not None:
        (tmp_path / "mcp.json").write_bytes(data)
    with pytest.raises(ValueError, match=words):
        read_mcp_config(tmp_path / "mcp.json")


def test_vs_codes_file_is_read_and_an_sse_entry_costs_only_itself(env_file):
    folder = env_file.parent
    (folder / ".vscode").mkdir()
    (folder / "server.env").write_text("A=from-the-file\nB=overridden\n")
    tiny = {
        "command": sys.executable,
        "args": [TINY],
        "envFile": "${workspaceFolder}/server.env",
        "env": {"B": "own"},
    }
    servers = {"old": {"type": "sse", "url": "http://127.0.0.1/sse"}, "tiny": tiny}
    (folder / ".vscode/mcp.json").write_text(json.dumps({"servers": servers}))
    with pytest.warns(UserWarning, match="'old' is left out"):
        [toolkit] = read_mcp_config(folder / ".vscode/mcp.json").values()
    with toolkit:
        got = next(tool for tool in toolkit.tools() if tool.name == "env").invoke({})
    assert (got["A"], got["B"]) == ("from-the-file", "own")
