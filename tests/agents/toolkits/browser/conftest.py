"""Optional libraries are imported late: a test file can be skipped for lack of them, but this one cannot."""

import pytest

from minimal_agents._internal.loopback import LoopbackServer, Response
from minimal_agents.offline import OfflineSite

from ._support import still_running


@pytest.fixture(scope="package")
def site():
    with OfflineSite() as site:
        yield site


@pytest.fixture(scope="package")
def redirector():
    server = LoopbackServer(
        lambda request: Response(302, "text/plain", [], {"Location": request.query["to"]})
    )
    yield server
    server.close()


@pytest.fixture(scope="package")
def browser(site, redirector):
    """Starting a browser is slow, so the tests share this one, and its end is the test of `close`."""
    import psutil

    from minimal_agents.toolkits.browser import BrowserTools

    before = set(psutil.Process().children(recursive=True))
    with BrowserTools([site.host, redirector.url.removeprefix("http://")]) as browser:
        browser.open(site.url)
        yield browser
        started = set(psutil.Process().children(recursive=True)) - before
    assert len(started) > 2
    assert still_running([process.pid for process in started]) == []
    assert not (browser._temporary and browser._temporary.exists())


@pytest.fixture
def show(site, browser):
    def show(html):
        site.pages["test.html"] = f"<!doctype html><title>Test</title>{html}"
        return browser.open(f"{site.url}/test.html")

    return show
