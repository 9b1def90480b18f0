"""Which services are real. These tests only look at the endpoint: none calls what it names."""

import pytest

from minimal_agents.offline import OfflineResearch, connect_research

KEY, SEARXNG, MODEL = (
    "TAVILY_API_KEY=tvly-not-a-key\n",
    "SEARXNG_URL=http://searx.example\n",
    "LLM_MODEL_ID=m\n",
)
KEYLESS = {"arxiv", "openalex", "open_meteo"}


@pytest.mark.parametrize(
    ("settings", "real", "sample"),
    [
        ("", set(), {"tavily", "searxng"} | KEYLESS),
        (KEY + SEARXNG + MODEL + "MINIMAL_AGENTS_OFFLINE=1", set(), {"tavily", "searxng"} | KEYLESS),
        (KEY, {"tavily"}, KEYLESS),
        (SEARXNG, {"searxng"}, KEYLESS),
        (MODEL, KEYLESS, {"tavily", "searxng"}),
        (KEY + SEARXNG + MODEL, {"tavily", "searxng"} | KEYLESS, set()),
    ],
)
def test_the_switch(env_file, monkeypatch, capsys, settings, real, sample):
    monkeypatch.delenv("SEARXNG_URL", raising=False)
    env_file.write_text(f"OPENALEX_API_KEY=alex-not-a-key\n{settings}")
    with connect_research() as endpoint:
        assert endpoint.keys() == real | sample | {"pages"}
        assert {name for name in real | sample if "127.0.0.1" in repr(endpoint[name])} == sample
        assert endpoint["pages"].get("public_web", True) is bool(real)
        assert "not-a-key" not in repr(endpoint)
        assert bool(endpoint["openalex"].get("api_key")) is ("openalex" in real)
    notice = capsys.readouterr().err
    assert ("[live]" in notice, "[offline]" in notice) == (bool(real), bool(sample))


def test_a_misspelt_failure_lists_the_real_ones():
    with OfflineResearch() as samples:
        with pytest.raises(ValueError, match="tavily"):
            samples.fail_next("search")
        with pytest.raises(ValueError, match="server_error"):
            samples.fail_next("tavily", "down")
