import time

import pytest

from minimal_agents import ToolError


def failure(step, *arguments):
    with pytest.raises(ToolError) as caught:
        step(*arguments)
    return str(caught.value)


def still_running(pids):
    import psutil

    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while (running := list(filter(is_running, pids))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running
