"""The browser tools, in a real browser. The "other host" is a second loopback server of our own."""

import json
import os
import socket
import time
from pathlib import Path

import pytest
from support import ROOT, call, calls, echo_last, needs, needs_browser, python, scripted_agent

needs_browser()
needs("psutil", "test")

import psutil  # noqa: E402
from playwright.async_api import Error  # noqa: E402

from minimal_agents import ToolError, ToolRegistry  # noqa: E402
from minimal_agents._background import wait_for  # noqa: E402
from minimal_agents.gateway import Policy, ToolGateway  # noqa: E402
from minimal_agents.offline import OfflineSite  # noqa: E402
from minimal_agents.offline._server import LoopbackServer, Response  # noqa: E402
from minimal_agents.toolkits.browser import BrowserNotFound, BrowserTools, _chromium  # noqa: E402


@pytest.fixture(scope="module")
def site():
    with OfflineSite() as site:
        yield site


@pytest.fixture(scope="module")
def redirector():
    server = LoopbackServer(
        lambda request: Response(302, "text/plain", [], {"Location": request.query["to"]})
    )
    yield server
    server.close()


@pytest.fixture
def other():
    """A server that is not allowed. `connections` counts every one, even if no request follows."""
    server = LoopbackServer(lambda request: Response(200, "text/html", ["<title>Other</title>"]))
    server.connections = []
    server.verify_request = lambda *connection: server.connections.append(connection) or True
    server.host = server.url.removeprefix("http://")
    yield server
    server.close()


@pytest.fixture(scope="module")
def browser(site, redirector):
    """Starting a browser is slow, so the tests share this one, and its end is the test of `close`."""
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


def failure(step, *arguments):
    with pytest.raises(ToolError) as caught:
        step(*arguments)
    return str(caught.value)


def test_the_seven_steps_reserve_a_book(site, browser):
    assert browser.open(site.url) == {"url": f"{site.url}/", "title": "Sample Library"}
    assert browser.find("textbox") == {"controls": [{"role": "textbox", "name": "Title"}]}
    browser.fill("title", "茶")
    with site.paused():
        browser.click("Search")
        assert "Searching..." in failure(browser.wait, "Books found", 0.3)
    browser.wait("books  FOUND")
    assert "茶的故事: shelf B5, copies 1" in browser.read()["text"]
    assert Path(browser.screenshot()["path"]).read_bytes().startswith(b"\x89PNG")
    browser.click("Reserve 茶的故事")
    browser.wait("Reserved")
    assert site.reservations == ["茶的故事"]
    assert browser.click("Opening hours")["title"] == "Opening hours"


def test_a_failed_step_names_itself_and_what_the_page_offers(site, browser):
    browser.open(site.url)
    for step, arguments, cause in [
        (browser.click, ["Sear"], 'no link or button named "Sear"'),
        (browser.fill, ["Search", "tea"], 'no field named "Search"'),
        (browser.find, ["basket"], "No link, button or field matches"),
        (browser.wait, ["Books found", 0], "did not appear in 0 s. The page says:"),
        (browser.wait, [" "], "which text"),
    ]:
        message = failure(step, *arguments)
        assert message.startswith(f'The step {step.__name__}("{arguments[0]}") failed.')
        assert cause in message
        assert message.endswith('link "Reviews", textbox "Title", button "Search".')
    assert 'answered 404. The page "Not found" offers: link "Catalogue"' in failure(
        browser.open, f"{site.url}/x"
    )


def test_a_click_never_guesses(browser, show):
    show(
        "<input aria-label=Buy><button disabled>Pay</button>"
        + "".join(f"<button onclick='document.title={n}'>Buy</button>" for n in (1, 2))
    )
    assert [control.get("nth") for control in browser.find("buy")["controls"]] == [None, 1, 2]
    assert "Give nth, from 1 to 2" in failure(browser.click, "Buy")
    assert "Give nth, from 1 to 2" in failure(browser.click, "Buy", 3)
    assert "It is disabled" in failure(browser.click, "Pay")
    assert browser.read()["title"] == "Test"
    assert browser.click("Buy", 2)["title"] == "2"


def test_every_kind_of_control_is_found_and_used(browser, show):
    odd = """a "b" >> c'] \\"""
    show(
        "<label>Size <select><option>Small<option value=2>Large</select></label>"
        "<label><input type=checkbox> Gift</label><input readonly aria-label=Total value=5>"
        "<input type=number aria-label=Count><button hidden>Hidden</button>"
        "<a href='javascript:void(0)'><div><b>Two</b></div><div>parts</div></a>"
        f"<div style='cursor:pointer'>{odd}</div>"
        "<iframe srcdoc='<p>Framed text</p><input placeholder=Note>'></iframe>"
    )
    browser.wait("Framed text")
    browser.fill("Size", "large")
    browser.fill("Note", odd)
    for name in ("Gift", "Two parts", odd):
        browser.click(name)
    assert browser.find()["controls"] == [
        {"role": "combobox", "name": "Size", "value": "Large", "options": ["Small", "Large"]},
        {"role": "checkbox", "name": "Gift", "checked": True},
        {"role": "textbox", "name": "Total", "value": "5"},
        {"role": "spinbutton", "name": "Count"},
        {"role": "link", "name": "Two parts"},
        {"role": "clickable", "name": odd},
        {"role": "textbox", "name": "Note", "value": odd},
    ]
    assert 'its options: "Small", "Large"' in failure(browser.fill, "Size", "Huge")
    assert "read-only" in failure(browser.fill, "Total", "0")
    assert "Cannot type text" in failure(browser.fill, "Count", "many")


def test_a_long_page_comes_in_parts(browser, show):
    show("".join(f"<p><a href='/'>Chapter number {n}</a>" for n in range(300)))
    first = browser.read()
    second = browser.read(first["next_offset"])
    assert (first["text"] + second["text"]).splitlines() == [f"Chapter number {n}" for n in range(300)]
    assert "next_offset" not in second
    assert browser.find()["more"].startswith("260 more")
    assert failure(browser.read, 99_999).endswith("and 280 more: use find.")


def test_there_is_one_tab_and_what_else_the_page_does_is_noted(browser, show):
    show(
        "<button onclick=\"document.title = confirm('Sure?')\">Delete</button>"
        "<a target=_blank href=/hours.html>Hours</a>"
    )
    result = browser.click("Delete")
    assert (result["title"], result["notes"]) == ("false", ['A dialog was cancelled. It said: "Sure?"'])
    assert browser.click("Hours")["title"] == "Opening hours"


def test_only_web_addresses_on_allowed_hosts_are_opened(site, browser, show, other, tmp_path):
    (tmp_path / "note.txt").write_text("private")
    not_web = [(tmp_path / "note.txt").as_uri(), "data:text/html,hi", "javascript:document.title=1"]
    show("".join(f'<a href="{url}">Link {n}</a> ' for n, url in enumerate([*not_web, other.url])))
    for url in [*not_web, f"view-source:{site.url}", site.host, ""]:
        assert "Only whole http:// and https:// addresses" in failure(browser.open, url)
    for url in [other.url, f"http://{site.host}@{other.host}", f"http://{other.host}\\@{site.host}"]:
        assert f"not an allowed host. The allowed hosts are: {site.host}" in failure(browser.open, url)
    for n in range(4):
        assert "The allowed hosts are" in failure(browser.click, f"Link {n}")
    assert browser.read()["title"] == "Test"
    assert other.connections == []


def test_a_redirect_or_a_form_cannot_leave_the_allowed_hosts(site, browser, show, redirector, other):
    assert browser.open(f"{redirector.url}/?to={site.url}/hours.html")["title"] == "Opening hours"
    away = f"{redirector.url}/?to={other.url}"
    show(f"<a href='{away}'>Away</a><form method=post action='{other.url}'><button>Send</button></form>")
    for step, argument in [(browser.open, away), (browser.click, "Away"), (browser.click, "Send")]:
        message = failure(step, argument)
        assert f"It leads to {other.host}, which is not an allowed host" in message
        assert 'offers: link "Away"' in message
    assert "not an allowed host" in failure(browser.open, f"{redirector.url}/?to=https://{other.host}")
    assert other.connections == []
    assert browser.open(site.url)["title"] == "Sample Library"


REACHES_OUT = """<body><script>
const tag = (name, src) => new Promise(done =>
    document.body.append(Object.assign(document.createElement(name), {src, onload: done, onerror: done})));
const worker = `fetch("http://HOST/worker", {mode: "no-cors"}).finally(() => postMessage(1))`;
open("http://HOST/popup");
const own = open("/hours.html");
Promise.allSettled([
    tag("img", "http://HOST/img"), tag("script", "http://HOST/script"), tag("iframe", "https://HOST/frame"),
    fetch("http://HOST/fetch", {mode: "no-cors"}),
    new Promise(done => new WebSocket("ws://HOST/socket").onclose = done),
    new Promise(done => new Worker(URL.createObjectURL(new Blob([worker]))).onmessage = done),
    new Promise(done => setInterval(() => own.closed && done(), 20)),
]).then(() => document.body.append("All tried"));
</script><iframe src="http://HOST/plain-frame"></iframe>"""


def test_nothing_that_a_page_loads_or_opens_reaches_another_host(site, browser, show, other):
    results = [show(REACHES_OUT.replace("HOST", other.host)), browser.wait("All tried", 20)]
    results += [browser.find(), browser.read()]
    assert other.connections == []
    assert results[-1]["text"] == "All tried"
    notes = {note for result in results for note in result.get("notes", [])}
    blocked = f"A request to {other.host} was blocked, as it is not an allowed host."
    assert notes == {blocked, f'A pop-up was closed. Its address was "{site.url}/hours.html".'}


def test_the_same_page_reaches_a_host_that_is_allowed(site, browser, other):
    asked, answer = set(), other.answer
    other.answer = lambda request: asked.add(request.path) or answer(request)
    page = REACHES_OUT.replace("https:", "http:").replace("HOST", other.host)
    site.pages["test.html"] = page
    with BrowserTools(["127.0.0.1"]) as wider:
        wider.open(f"{site.url}/test.html")
        wider.wait("All tried", 20)
        assert asked >= {"/img", "/script", "/frame", "/fetch", "/socket", "/worker", "/popup"}
        # The same server under another name is another host, even for code that goes round `open`.
        asked.clear()
        with pytest.raises(Error):
            wait_for(wider.page.goto(other.url.replace("127.0.0.1", "localhost") + "/renamed"))
        assert "/renamed" not in asked


def test_webrtc_sends_nothing(browser, show):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        show(f"""<body><script>
            const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:127.0.0.1:{listener.getsockname()[1]}"}}]}});
            peer.onicecandidate = event => event.candidate || document.body.append("Gathered");
            peer.createDataChannel("x");
            peer.setLocalDescription();
        </script>""")  # noqa: E501
        browser.wait("Gathered")
        with pytest.raises(BlockingIOError):
            listener.recv(100)


def test_steps_that_change_something_run_in_order_and_wait_for_approval(site, browser):
    registry, asked = ToolRegistry(), []
    registry.register_toolkit(browser)
    changing = [tool.name for tool in registry.tools() if tool.side_effects]
    assert (len(registry.tools()), changing) == (7, ["open", "fill", "click", "screenshot"])
    gateway = ToolGateway(registry, Policy(approve=lambda *step: asked.append(step) or step[0] == "open"))
    click = {"name": "click", "arguments": {"name": "Reviews"}}
    turn = calls(call("open", url=site.url), click, call("read"))
    answer = scripted_agent([turn, echo_last], tool_registry=gateway).run("Go.")
    assert json.loads(answer)["data"]["title"] == "Sample Library"
    assert asked == [("open", {"url": site.url}), ("click", {"name": "Reviews"})]


def test_an_async_tool_gets_the_page_but_cannot_deadlock(site, browser):
    browser.open(site.url)
    page = browser.page

    async def title():
        return await page.title()

    async def nested():
        return browser.read()

    assert wait_for(title()) == "Sample Library"
    assert "browser.page outside the tool" in failure(wait_for, nested())


def test_a_second_tab_from_first_step_to_close(site, browser, show, dead_port, tmp_path):
    show("<script>document.cookie = 'who=first'</script>")
    site.pages["second.html"] = "<body onload=\"document.body.append('Cookies: [' + document.cookie + ']')\">"
    (tmp_path / "screenshot-1.png").write_text("mine")
    with BrowserTools([site.host, f"127.0.0.1:{dead_port}"], screenshots=tmp_path) as second:
        assert failure(second.read).endswith("No page is open. Use open.")
        for _ in range(2):
            assert "ERR_CONNECTION_REFUSED" in failure(second.open, f"http://127.0.0.1:{dead_port}")
        second.open(f"{site.url}/second.html")
        second.wait("Cookies: []")
        assert second.screenshot() == {"path": str(tmp_path.resolve() / "screenshot-2.png")}
    assert (tmp_path / "screenshot-1.png").read_text() == "mine"
    assert (tmp_path / "screenshot-2.png").exists()
    assert "was closed" in failure(second.read)
    assert browser.read()["title"] == "Test"


def test_a_page_that_hangs_is_closed_and_the_next_one_opens(site, browser, show, monkeypatch):
    show("<button>Go</button>")
    wait_for(browser.page.evaluate("setTimeout(() => { for (;;); })"))
    time.sleep(0.05)
    with monkeypatch.context() as patch:
        patch.setattr(browser._tab, "_timeout", 0.2)
        assert "does not respond, and was closed" in failure(browser.click, "Go")
    assert browser.open(site.url)["title"] == "Sample Library"


@pytest.mark.parametrize("entry", ["http://a.test", "*.test", ".a.test", "a.test,b.test", "a.test:99999", ""])
def test_a_host_that_chromium_could_read_as_a_rule_is_refused(entry):
    with pytest.raises(ValueError, match='Write each as "host" or "host:port"'):
        BrowserTools([entry])


def test_other_bad_settings_name_their_cure(site, tmp_path, monkeypatch):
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


def still_running(pids):
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while (running := list(filter(is_running, pids))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running
