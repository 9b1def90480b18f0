"""A registry served over stdio, with a tool that writes to stdout in every way."""

import os
import subprocess
import sys

from minimal_agents import ToolError, ToolRegistry
from minimal_agents.bridges.mcp import serve_stdio


def noisy(text: str) -> dict:
    """Repeat the text."""
    print("no line break", end="")
    os.write(1, b"raw")
    subprocess.run([sys.executable, "-Sc", "print('child', end='')"], check=True)
    if not text:
        raise ToolError("Say something.")
    return {"text": text}


registry = ToolRegistry()
registry.register_function(noisy)
print("starting", end="")
serve_stdio(registry, name="noisy")
