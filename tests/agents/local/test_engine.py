"""The converted network on onnxruntime, against the same arithmetic written out in numpy."""

from itertools import islice

import pytest
from support import needs

needs("onnxruntime", "local")

import numpy as np

from minimal_agents.local.checkpoint import Checkpoint
from minimal_agents.local.engine import Engine, sampler

PROMPT = np.random.default_rng(1).integers(0, 12, 150).tolist()  # few kinds, so that guesses get made


def plain_granite(checkpoint, tokens):
    config, weight, count = checkpoint.config, checkpoint.weight, len(tokens)
    angles = np.arange(count)[:, None] / config["rope_theta"] ** (np.arange(8) / 8)

    def norm(x, layer):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + config["rms_norm_eps"]) * weight(layer)

    def turn(x):
        turned = (x[..., :8] + 1j * x[..., 8:]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = weight("model.embed_tokens")[tokens] * config["embedding_multiplier"]
    for layer in ("model.layers.0", "model.layers.1"):
        normed = norm(x, f"{layer}.input_layernorm")
        q, k, v = (
            (normed @ weight(f"{layer}.self_attn.{part}_proj").T).reshape(count, -1, 16).swapaxes(0, 1)
            for part in "qkv"
        )
        looks = np.tril(np.exp(turn(q) @ turn(k).repeat(2, 0).mT * config["attention_multiplier"]))
        seen = (looks / looks.sum(-1, keepdims=True) @ v.repeat(2, 0)).swapaxes(0, 1).reshape(count, -1)
        x = x + seen @ weight(f"{layer}.self_attn.o_proj").T * config["residual_multiplier"]
        normed = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = np.split(normed @ weight(f"{layer}.shared_mlp.input_linear").T, 2, -1)
        mixed = gate / (1 + np.exp(-gate)) * up
        x = x + mixed @ weight(f"{layer}.shared_mlp.output_linear").T * config["residual_multiplier"]
    return norm(x, "model.norm") @ weight("model.embed_tokens").T / config["logits_scaling"]


def write(engine, prompt, count=40):
    """Sampled from the first 12 tokens, so that some guesses are right and some wrong."""
    pick = sampler(0.3, 7, lambda: list(range(12, 260)))
    return list(islice(engine.generate(prompt, pick, lambda: False), count))


def test_the_scores_are_the_checkpoints_own_to_within_rounding(converted, publish):
    engine, expected = Engine(converted), plain_granite(Checkpoint(publish()), PROMPT)
    scores = np.concatenate([engine.read(PROMPT[:100], 100).copy(), engine.read(PROMPT[100:], 50)])
    assert np.abs(scores - expected).mean() < 0.04 * expected.std()


def test_guessing_saves_work_and_changes_nothing(converted, monkeypatch):
    engine, reads = Engine(converted), []
    read = engine.read
    monkeypatch.setattr(engine, "read", lambda tokens, scored: reads.append(tokens) or read(tokens, scored))
    guessed, with_guesses = write(engine, PROMPT), len(reads)
    monkeypatch.setattr("minimal_agents.local.engine._guess", lambda text, follows: [259])  # never right
    engine.tokens, reads[:] = [], []
    assert write(engine, PROMPT) == guessed
    assert with_guesses < len(reads)


def test_a_shared_beginning_is_read_once_and_changes_nothing(converted, monkeypatch):
    engine, later, reads = Engine(converted), [*PROMPT[:140], 20, 21], []
    write(engine, PROMPT)
    read = engine.read
    monkeypatch.setattr(engine, "read", lambda tokens, scored: reads.append(tokens) or read(tokens, scored))
    assert engine.known(later) == 140
    assert write(engine, later) == write(Engine(converted), later)
    assert reads[0][:2] == [20, 21]


def test_it_can_be_stopped_in_the_middle_of_a_long_prompt(converted):
    engine = Engine(converted)
    assert list(engine.generate(PROMPT, np.argmax, lambda: bool(engine.tokens))) == []
    assert 0 < len(engine.tokens) < len(PROMPT)


def test_the_very_end_of_the_context_can_be_reached(converted):
    assert len(write(Engine(converted), (PROMPT * 7)[:1020], 4)) == 4


@pytest.mark.parametrize(("temperature", "share"), [(0, 1), (0.5, 0.9), (1, 0.75)])
def test_temperature_sets_how_often_the_likeliest_token_wins(temperature, share):
    pick = sampler(temperature, 0, lambda: [2])
    picks = [pick(np.log(np.array([3, 1, 100], np.float32))) for _ in range(4000)]
    assert picks.count(0) / 4000 == pytest.approx(share, abs=0.02)
    assert 2 not in picks
