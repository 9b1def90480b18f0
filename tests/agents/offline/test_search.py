import httpx2
import pytest
from support import needs

from minimal_agents.offline import OfflineSearch, connect_search
from minimal_agents.offline.search import PAGES
from minimal_agents.toolkits.ranking import Index


@pytest.fixture
def service():
    with OfflineSearch() as service:
        yield service


def post(service, body, key="sample"):
    url, headers = service.endpoint["base_url"], {"Authorization": f"Bearer {key}"}
    return httpx2.post(f"{url}/search", json=body, headers=headers, trust_env=False)


@pytest.mark.parametrize(
    ("query", "page", "words"),
    [
        ("How do I open SQLite read-only?", "sqlite", "mode=ro"),
        ("怎样以只读方式打开数据库", "sqlite-zh", "mode=ro"),
        ("Where is Longjing from?", "tea", "Hangzhou"),
        ("绿茶的水温", "tea-zh", "80"),
    ],
)
def test_the_right_page_comes_first_with_the_right_passage(service, query, page, words):
    results = post(service, {"query": query, "max_results": 3}).json()["results"]
    assert results[0]["url"].endswith(f"/pages/{page}")
    assert words in results[0]["content"]
    assert [r["score"] for r in results] == sorted((r["score"] for r in results), reverse=True)
    assert words in httpx2.get(results[0]["url"], trust_env=False).text


def test_rare_terms_and_short_texts_count_for_more():
    assert Index(["cat dog", "cat emu", "cat dog"]).rank("dog emu")[0][0] == 1
    assert Index(["emu and a great many other birds", "emu"]).rank("emu")[0][0] == 1


def test_nothing_found_and_the_documented_errors(service):
    assert post(service, {"query": "zzyzx"}).json()["results"] == []
    assert post(service, {"query": "tea"}, key="wrong").status_code == 401
    for body in ({}, [1], {"query": "tea", "max_results": 21}):
        response = post(service, body)
        assert (response.status_code, list(response.json()["detail"])) == (400, ["error"])


def test_ones_own_pages_are_searched_and_stay_text(tmp_path):
    (tmp_path / "我的 page.md").write_text("# Mine\n\n<script>zzyzx</script>", encoding="utf-8")
    with OfflineSearch(tmp_path) as service:
        (result,) = service.search("zzyzx")["results"]
        assert "&lt;script&gt;zzyzx" in httpx2.get(result["url"], trust_env=False).text


def test_every_page_is_marked_as_a_sample_and_has_a_twin():
    names = {path.stem for path in PAGES.glob("*.md")}
    assert names == {name.removesuffix("-zh") + end for name in names for end in ("", "-zh")}
    for path in PAGES.glob("*.md"):
        assert path.read_text("utf-8").splitlines()[0].endswith(("(sample)", "（示例）"))


def test_langchains_tavily_tool_runs_unchanged():
    needs("langchain_tavily", "langchain")
    from langchain_tavily import TavilySearch

    with connect_search() as search:
        tool = TavilySearch(tavily_api_key=search["api_key"], api_base_url=search["base_url"], max_results=1)
        (result,) = tool.invoke({"query": "green tea"})["results"]
    assert result["title"].startswith("How to brew")


def test_a_key_switches_to_the_real_address_unless_offline_is_forced(env_file, monkeypatch):
    """No request is sent here."""
    env_file.write_text("TAVILY_API_KEY=tvly-sample-123")
    assert connect_search() == {"api_key": "tvly-sample-123", "base_url": "https://api.tavily.com"}
    assert "sample-123" not in repr(connect_search())
    monkeypatch.setenv("MINIMAL_AGENTS_OFFLINE", "1")
    with connect_search() as search:
        assert "127.0.0.1" in search["base_url"]
