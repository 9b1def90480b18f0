"""How the browser starts and ends."""

import os
from pathlib import Path

import pytest
from support import ROOT, needs, needs_browser, python

needs_browser()
needs("psutil", "test")

from playwright.async_api import Error

from minimal_agents._internal.background import wait_for
from minimal_agents.toolkits.browser import BrowserNotFound, BrowserTools
from minimal_agents.toolkits.browser import tab as _chromium

from ._support import still_running


def test_bad_settings_name_their_cure(site, tmp_path, monkeypatch):
    with pytest.raises(TypeError, match=r"Put \[ \] around"):
        BrowserTools(site.host)
    with pytest.raises(ValueError, match="at least one host"):
        BrowserTools([])
    with pytest.raises(ValueError, match="more than 0"):
        BrowserTools([site.host], timeout=0)
    monkeypatch.setenv("MINIMAL_AGENTS_BROWSER", str(tmp_path / "gone"))
    with pytest.raises(BrowserNotFound, match="no such program"):
        BrowserTools([site.host])


@pytest.mark.parametrize(
    ("complaint", "tried"),
    [(None, [True]), ("No usable sandbox!", [True, False]), ("Missing libnss3.so", [True])],
)
def test_the_sandbox_is_given_up_only_if_it_cannot_run(complaint, tried, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000, raising=False)
    seen = []

    class Launcher:
        async def launch(self, chromium_sandbox, **options):
            seen.append(chromium_sandbox)
            if complaint and chromium_sandbox:
                raise Error(complaint)

    launching = _chromium.Chromium()._launch(Launcher(), Path("chrome"), {})
    if complaint and len(tried) == 1:
        with pytest.raises(Error, match=complaint):
            wait_for(launching)
    else:
        wait_for(launching)
    assert seen == tried


def test_the_docs_code_runs_behind_a_dead_proxy_and_leaves_no_process(dead_port, tmp_path):
    code = (ROOT / "docs/browser.md").read_text("utf-8").split("```python\n")[1].split("```")[0]
    # The page's code ends with close(). Leaving that out shows that exit does the same.
    assert code.endswith("browser.close()\n")
    code = code.removesuffix("browser.close()\n")
    code += "import psutil; print(*(child.pid for child in psutil.Process().children(recursive=True)))"
    proxies = {f"{kind}_proxy": f"http://127.0.0.1:{dead_port}" for kind in ("http", "https", "all")}
    result = python("-c", code, cwd=tmp_path, env=proxies)
    assert (result.returncode, result.stderr) == (0, "")
    assert "shelf B4" in result.stdout
    children = [int(pid) for pid in result.stdout.splitlines()[-1].split()]
    assert len(children) > 2
    assert still_running(children) == []
