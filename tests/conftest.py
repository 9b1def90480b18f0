import json
import os
import socket
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest

from minimal_agents._internal.loopback import LoopbackServer

sys.dont_write_bytecode = False  # each child process would otherwise compile all that it imports
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    # Seeded, so that a failure happens on every machine or on none.
    settings.register_profile(
        "seeded",
        derandomize=True,
        max_examples=300,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No test sees the user's settings or can reach their model."""
    for name in list(os.environ):
        is_setting = name.lstrip("_").startswith(
            ("LLM_", "OPENAI_", "LANGSMITH_", "TAVILY_", "MINIMAL_AGENTS_")
        )
        if is_setting and name not in (
            "MINIMAL_AGENTS_NO_SKIPS",
            "MINIMAL_AGENTS_SEED",
            "MINIMAL_AGENTS_BROWSER",
        ):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)  # some tests start a pytest of their own
    monkeypatch.setenv("MINIMAL_AGENTS_OFFLINE", "1")
    monkeypatch.setenv("MINIMAL_AGENTS_LOCAL", "0")  # for the tests that lift the switch above
    monkeypatch.setenv("MINIMAL_AGENTS_LANG", "en")


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    """An empty .env in the working directory, with the offline switch lifted."""
    monkeypatch.delenv("MINIMAL_AGENTS_OFFLINE")
    monkeypatch.chdir(tmp_path)
    path = tmp_path / ".env"
    path.touch()  # so that the search for one ends here
    return path


@pytest.fixture
def dead_port():
    """A loopback port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def provider():
    """Start a loopback server that gives these raw responses in turn, and return its base URL."""
    servers = []

    def start(*responses):
        remaining = iter(responses)
        servers.append(LoopbackServer(lambda request: next(remaining)))
        return f"{servers[-1].url}/v1"

    yield start
    for server in servers:
        server.close()


@pytest.fixture(scope="session")
def warm_python():
    """Run a script and return its stdout and stderr, in a process that imports LangChain only once."""
    command = [sys.executable, Path(__file__).with_name("warm_python.py")]
    env = os.environ | {"MINIMAL_AGENTS_OFFLINE": "1", "LANGSMITH_TRACING": "false"}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=env
    ) as child:

        def run(path, cwd):
            print(json.dumps([str(path), str(cwd)]), file=child.stdin, flush=True)
            give_up = threading.Timer(120, child.kill)
            give_up.start()
            out, err, error = json.loads(child.stdout.readline() or '["", "", "It hung or crashed."]')
            give_up.cancel()
            assert error is None, error
            return out, err

        yield run
