"""A model in the real one's layout, but tiny and with random weights. Nothing here is downloaded."""

import json

import pytest

from minimal_agents.llm import small

MARKS = ["<|end|>", "<|role|>", "<tool_call>", "</tool_call>"]
TEMPLATE = """\
{% if tools %}<|role|>tools: {{ tools | tojson }} Call one in <tool_call>.<|end|>{% endif %}
{% for message in messages %}
{% if message.role == "system" and not loop.first %}{{ raise_exception("system goes first") }}{% endif %}
<|role|>{{ message.role }}: {{ message.content or message.tool_calls | tojson }}<|end|>{% endfor %}
{% if add_generation_prompt %}<|role|>assistant: {% endif %}"""
CONFIG = {
    "model_type": "granitemoehybrid",
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000,
    "eos_token_id": 256,
    "tie_word_embeddings": True,
    "embedding_multiplier": 3,
    "attention_multiplier": 0.1,
    "residual_multiplier": 0.6,
    "logits_scaling": 2,
}
LAYER = {
    "self_attn.q_proj": (64, 64),
    "self_attn.k_proj": (32, 64),
    "self_attn.v_proj": (32, 64),
    "self_attn.o_proj": (64, 64),
    "shared_mlp.input_linear": (192, 64),
    "shared_mlp.output_linear": (64, 96),
    "input_layernorm": (64,),
    "post_attention_layernorm": (64,),
}


@pytest.fixture
def tokenizer():
    """One token for each byte, and one for each mark."""
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    made = Tokenizer(models.BPE({letter: id for id, letter in enumerate(alphabet)}, []))
    made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.decoder = decoders.ByteLevel()
    made.add_special_tokens(MARKS)
    return made


@pytest.fixture
def publish(tmp_path, tokenizer):
    """Write a model's folder, as its makers would."""
    import ml_dtypes
    import numpy as np
    from safetensors.numpy import save_file

    def publish(name="模型 [1]", seed=0, **changes):
        folder, dice = tmp_path / name, np.random.default_rng(seed)
        folder.mkdir(exist_ok=True)
        shapes = {f"layers.{n}.{part}": shape for n in range(2) for part, shape in LAYER.items()}
        shapes |= {"embed_tokens": (260, 64), "norm": (64,)}
        weights = {
            f"model.{part}.weight": dice.normal(len(shape) == 1, 0.2, shape).astype(ml_dtypes.bfloat16)
            for part, shape in shapes.items()
        }
        save_file(weights, folder / "model.safetensors")
        (folder / "config.json").write_text(json.dumps(CONFIG | changes))
        (folder / "chat_template.jinja").write_text(TEMPLATE)
        (folder / "tokenizer.json").write_text(tokenizer.to_str(), "utf-8")
        return folder

    return publish


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty store, for this process and its children."""
    from minimal_agents.local import store

    home = tmp_path / "缓存/minimal-agents"
    for name in ("DOWNLOAD", "_CONVERTED", "HOME"):
        monkeypatch.setattr(store, name, home / getattr(store, name).relative_to(store.HOME))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(home.parent))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))  # a download copies what it finds there
    return store


@pytest.fixture
def converted(store, publish):
    return store.ready_folder(store.prepare(publish()))


@pytest.fixture
def workspace(env_file, monkeypatch):
    """A course in which no model has been chosen yet."""
    monkeypatch.delenv("MINIMAL_AGENTS_LOCAL")
    (env_file.parent / "hw/chapter-1").mkdir(parents=True)
    monkeypatch.setattr(small, "_running", {})
    yield env_file.parent
    for server in small._running.values():
        small._stop(server.process)
