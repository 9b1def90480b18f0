"""An MCP server with no SDK, which starts at once and misbehaves on request.

Usage: mcp_tiny_server.py [FAULT]. It speaks the 2025 protocol, and adds its process id to the file `pids`.
"""

import json
import os
import signal
import sys
import time

FAULT = sys.argv[1] if len(sys.argv) > 1 else ""
ANYTHING = {"type": "object"}
TOOLS = [
    {"name": "reply", "inputSchema": ANYTHING, "annotations": {"readOnlyHint": True}},
    {"name": "server.pid", "description": "The process id.", "inputSchema": ANYTHING},
    *({"name": name, "inputSchema": ANYTHING} for name in ("hang", "die", "refuse", "env", "cancelled")),
]
FAULTY_TOOLS = [
    {"name": "typo", "inputSchema": {"type": "object", "properties": {"a": {"type": "int"}}}},
    {"name": "array", "inputSchema": {"type": "array"}},
    {"name": "text", "inputSchema": "none"},
    {"name": "dialect", "inputSchema": {"$schema": []}},
    {"inputSchema": ANYTHING},
    {"name": "sloppy", "inputSchema": {}, "annotations": "safe", "outputSchema": 3, "description": None},
]
cancelled = []


def list_tools(cursor):
    if FAULT == "faulty_tools":
        return {"tools": FAULTY_TOOLS + TOOLS}
    if cursor is None:
        return {"tools": TOOLS[:2], "nextCursor": "more"}
    return {"tools": TOOLS[2:]} | ({"nextCursor": "more"} if FAULT == "circles" else {})


def answer(method, params):
    if method == "initialize":
        info = {"name": "tiny", "version": "1"}
        return {
            "result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        }
    if method == "tools/list":
        return {"result": list_tools(params.get("cursor"))}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "Method not found"}}
    name = params["name"]
    if name == "hang":
        return print("still thinking", file=sys.stderr, flush=True)
    if name == "die":
        sys.exit("out of cheese")
    if name == "refuse":
        return {"error": {"code": -32602, "message": "Not on Sundays"}}
    if name == "reply":
        return {"result": params["arguments"]}
    facts = {"server.pid": {"pid": os.getpid()}, "env": dict(os.environ), "cancelled": {"ids": cancelled}}
    return {"result": {"content": [], "structuredContent": facts[name]}}


def main():
    with open("pids", "a") as file:
        print(os.getpid(), file=file)
    if FAULT == "crash":
        sys.stderr.buffer.write(f"{'noise ' * 9000}\n找不到 {os.environ.get('DATABASE')}".encode("gbk"))
        sys.exit(1)
    if FAULT in ("junk", "only_junk"):
        print("Welcome to tiny!", flush=True)
    if FAULT == "interrupt":
        sys.stdin.readline()
        os.kill(os.getppid(), signal.SIGINT)  # Ctrl-C for the test's own child, which started us
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["method"] == "notifications/cancelled":
            cancelled.append(request["params"]["requestId"])
        is_answered = "id" in request and FAULT not in ("silent", "only_junk", "interrupt")
        if is_answered and (reply := answer(request["method"], request.get("params") or {})):
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
    if FAULT in ("stubborn", "interrupt"):
        time.sleep(60)


main()
