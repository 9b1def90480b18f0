import re

import httpx2
import pytest
from support import ROOT, needs

needs("trafilatura", "web")
needs("pydantic_monty", "sandbox")

from minimal_agents.gateway import ManualClock
from minimal_agents.offline import OfflineResearch
from minimal_agents.research import research_gateway, research_registry

NAMES = ["search", "visit", "scholar", "weather", "calc", "python"]
TEA = {"query": "green tea"}


@pytest.fixture
def samples():
    with OfflineResearch() as samples:
        yield samples


def test_the_registry_and_the_gateway_offer_the_same_six_tools(samples):
    registry, gateway = research_registry(**samples.endpoint), research_gateway(**samples.endpoint)
    assert [tool.name for tool in registry.tools()] == NAMES
    assert gateway.schemas() == registry.schemas()
    for tools in registry, gateway:
        for name in "search", "scholar":
            hit = tools.call(name, TEA).data["results"][0]
            page = tools.call("visit", {"url": hit["url"], "goal": "green tea"}).data
            assert page["passages"] and page["title"] == hit["title"] and "sample" in hit["title"]
        assert "sample" in tools.call("weather", {"city": "London"}).data["place"]
        assert "42" in tools.call("calc", {"expression": "6 * 7"}).content
        assert "42" in tools.call("python", {"code": "print(6 * 7)"}).content


def test_search_needs_a_source_and_searxng_alone_will_do(samples):
    with pytest.raises(ValueError, match="connect_research"):
        research_registry()
    assert research_registry(**samples.endpoint | {"tavily": None}).call("search", TEA).ok
    assert samples.asked == ["searxng"]


def test_offline_visit_reaches_only_the_sample_web(samples):
    reached = []
    samples.endpoint["pages"] |= {
        "resolver": reached.append,
        "transport": httpx2.MockTransport(reached.append),
    }
    result = research_registry(**samples.endpoint).call(
        "visit", {"url": "https://site.example/", "goal": "tea"}
    )
    assert "Only a few sites" in result.error["message"] and reached == []


@pytest.mark.parametrize("how", ["limited", "quota", "server_error", "junk"])
def test_every_service_fails_on_demand_and_the_gateway_copes(samples, how):
    page = {"url": samples.endpoint["tavily"]["base_url"] + "/pages/tea", "goal": "tea"}
    registry = research_registry(**samples.endpoint)
    gateway = research_gateway(clock=ManualClock(), **samples.endpoint)
    for service, tool, arguments in [
        ("tavily", "search", TEA),
        ("arxiv", "scholar", TEA),
        ("open_meteo", "weather", {"city": "London"}),
        ("pages", "visit", page),
    ]:
        samples.fail_next(service, how, times=2)
        assert registry.call(tool, arguments).error["kind"] == "tool_error"
        is_hopeless = (tool, how) in [("weather", "quota"), ("visit", "quota"), ("visit", "junk")]
        assert gateway.call(tool, arguments).ok is not is_hopeless


@pytest.mark.parametrize(
    ("tool", "first", "second"), [("search", "tavily", "searxng"), ("scholar", "arxiv", "openalex")]
)
def test_the_second_source_gives_the_same_answer_without_a_wait(samples, tool, first, second):
    clock, expected = ManualClock(), research_registry(**samples.endpoint).call(tool, TEA).data
    samples.fail_next(first, "quota")
    assert research_gateway(clock=clock, **samples.endpoint).call(tool, TEA).data == expected
    assert (samples.asked, clock.slept) == ([first, first, second], [])


def test_a_page_is_kept_for_longer_than_a_search(samples):
    clock = ManualClock()
    gateway = research_gateway(clock=clock, **samples.endpoint)
    for pause in 60, 2 * 3600, 0:
        url = gateway.call("search", TEA).data["results"][0]["url"]
        gateway.call("visit", {"url": url, "goal": "tea"})
        clock.sleep(pause)
    assert samples.asked == ["tavily", "pages", "tavily"]


def test_the_reference_pages_code_runs():
    page = (ROOT / "docs/research-tools.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
