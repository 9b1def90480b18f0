"""Reading .env as students really save it. Nothing here sends a request."""

import os
import re

import pytest
from support import ROOT

from minimal_agents import LLMError
from minimal_agents.llm.provider import find_provider
from minimal_agents.offline import connect

GOOD = "LLM_MODEL_ID=m\n# 我的设置\nLLM_API_KEY=sk-sample-123\nLLM_BASE_URL=https://provider.invalid/v4\n"
EXPECTED = ("m", "sk-sample-123", "https://provider.invalid/v4")
EXAMPLE = (ROOT / ".env.example").read_text("utf-8")


def found(env_file, text, encoding="utf-8", **arguments):
    env_file.write_bytes(text.encode(encoding))
    return find_provider(**arguments)


def basics(provider):
    return provider.model, provider.api_key, provider.base_url


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_any_encoding(env_file, encoding, newline):
    assert basics(found(env_file, GOOD.replace("\n", newline), encoding)) == EXPECTED
    assert "LLM_API_KEY" not in os.environ


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("=", "＝"),
        ("=", "\u3000= "),
        ("LLM_", "export LLM_"),
        ("sk-sample-123", "“sk-sample-123”"),
        ("sk-sample-123", "\u200bsk-sample-123\xa0"),
        ("sk-sample-123", "Bearer sk-sample-123  # mine"),
        ("/v4", "/v4/chat/completions/"),
    ],
)
def test_harmless_slips_are_forgiven_and_v1_is_never_added(env_file, old, new):
    assert basics(found(env_file, GOOD.replace(old, new))) == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("sample-123", "sample-123。", r"LLM_API_KEY .*U\+3002.* position 14"),
        ("sk-sample-123", "your-key-here", "LLM_API_KEY still holds the sample value"),
        ("LLM_API_KEY", "KEY", "LLM_API_KEY is missing"),
        ("LLM_MODEL_ID=m", "LLM_MODEL_ID=", "No model is set.*doctor"),
        ("https://provider.invalid/v4", "sk-sample-123", "not a web address"),
        ("https://", "https：//", "not a web address"),
        ("# 我的设置", "LLM_EXTRA_BODY=thinking", "JSON object"),
        ("# 我的设置", "LLM_TIMEOUT=soon", "number of seconds"),
    ],
)
def test_other_slips_are_named_without_showing_the_key(env_file, old, new, words):
    with pytest.raises(LLMError, match=words) as caught:
        found(env_file, GOOD.replace(old, new))
    assert "sample-123" not in str(caught.value)


def test_optional_settings(env_file):
    provider = found(
        env_file, GOOD + "LLM_STREAM=true\nLLM_TIMEOUT=9\nLLM_EXTRA_BODY={“thinking”: {“type”: “disabled”}}"
    )
    assert (provider.stream, provider.timeout) == (True, 9)
    assert "sample-123" not in repr(provider)
    with connect([]) as endpoint:
        assert endpoint["extra_body"] == {"thinking": {"type": "disabled"}}
        assert find_provider(**endpoint) == provider


def test_arguments_beat_the_environment_which_beats_the_nearest_file(env_file, monkeypatch):
    (env_file.parent / "deeper").mkdir()
    monkeypatch.chdir("deeper")
    assert found(env_file, GOOD).model == "m"
    monkeypatch.setenv("LLM_MODEL_ID", "from-environment")
    assert (find_provider().model, find_provider("given").model) == ("from-environment", "given")


def test_one_providers_key_is_never_sent_to_another(env_file):
    with pytest.raises(LLMError, match="LLM_API_KEY is missing"):
        found(env_file, GOOD, model="m", base_url="https://other.invalid/v1")
    assert find_provider("m", base_url="http://localhost:1/v1").api_key == "no-key"


def test_the_example_file_copied_as_it_is_stays_offline(env_file):
    env_file.write_text(EXAMPLE)
    with connect([]) as endpoint:
        assert endpoint["model"] == "scripted"


@pytest.mark.parametrize("name", ["DeepSeek", "Qwen", "Kimi", "GLM", "OpenAI", "Ollama", "llama.cpp"])
def test_each_block_of_the_example_file_loads(env_file, name):
    block = next(block for block in EXAMPLE.split("# --- ") if block.startswith(name))
    text = "\n".join(re.findall(r"(?m)^# (LLM_.*)", block)).replace("your-key-here", "sk-sample-123")
    assert found(env_file, text).is_local == (name in ("Ollama", "llama.cpp"))
