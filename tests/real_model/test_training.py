"""A few real steps of chapter 17."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support import ROOT, chapter_modules, python

from minimal_agents.course.homework import CourseError
from minimal_agents.local import store

STEPS = 8


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    """The folder of a `train` that got Ctrl-C after its fifth step."""
    out = tmp_path_factory.mktemp("训练 1") / "ci-trained"
    env = os.environ | {"MINIMAL_AGENTS_LANG": "en", "PYTHONIOENCODING": "utf-8"}
    words = [sys.executable, "-m", "minimal_agents", "train", "--steps", str(STEPS), "--out", out]
    with subprocess.Popen(
        words,
        cwd=ROOT,
        env=env,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),  # a CI may ignore it
    ) as child:
        assert any(line.startswith("step   5/") for line in child.stdout)
        child.send_signal(signal.SIGINT)
        assert "The same command carries on" in child.stdout.read()
    assert child.returncode == 130
    yield out
    shutil.rmtree(out)
    for converted in store.HOME.glob("converted-*/ci-*"):
        shutil.rmtree(converted)


@pytest.fixture(scope="module")
def code(interrupted):
    names = "train reinforce learn tokens data chapters measure".split()
    return SimpleNamespace(**dict(zip(names, chapter_modules(17, *(f"_{n}" for n in names)), strict=True)))


@pytest.fixture(scope="module")
def trained(interrupted, code):
    import torch

    few = code.measure.questions(False)
    code.train.questions = lambda everything: [few[0], few[-1]]  # a case and a task
    before = torch.load(interrupted / "progress.pt")["history"]
    code.train.main(store.DOWNLOAD, interrupted, STEPS, False)
    losses = json.loads((interrupted / "report.json").read_bytes())["losses"]
    assert (5 <= len(before) < STEPS, losses[: len(before)], len(losses)) == (True, before, STEPS)
    return interrupted


def loss(code, model, pack):
    return code.learn.loss_of(model, code.learn.read(model, pack[0].prefix), pack).item()


@pytest.fixture(scope="module")
def fresh(code):
    """Two runs that training has not seen."""
    encoder = code.tokens.Encoder(store.DOWNLOAD)
    tasks = [code.chapters.make_task(kind, "{customer}, {item}?", "en", 1) for kind in ("status", "cancel")]
    return [encoder.encode(**code.data.played(task)) for task in tasks]


def test_the_loss_falls_and_the_saved_folder_has_what_was_learnt(trained, code, fresh):
    before, after = (loss(code, code.learn.with_lora(folder), fresh) for folder in (store.DOWNLOAD, trained))
    assert after < 0.7 * before


def test_a_pack_has_the_loss_that_transformers_gives_its_examples_one_by_one(code, fresh):
    import torch

    model, total = code.learn.with_lora(store.DOWNLOAD), 0
    pack = [code.tokens.Example(each.prefix[:20], each.tokens, each.weights) for each in fresh]
    for each in pack:
        labels = [-100] * 20 + [t if w else -100 for t, w in zip(each.tokens, each.weights, strict=True)]
        alone = model(torch.tensor([[*each.prefix, *each.tokens]]), labels=torch.tensor([labels])).loss
        total += alone.item() * sum(each.weights)
    assert loss(code, model, pack) == pytest.approx(total / sum(sum(each.weights) for each in pack), rel=1e-3)


def test_an_opening_has_the_very_tokens_that_its_whole_run_begins_with(code):
    encoder = code.tokens.Encoder(store.DOWNLOAD)
    for task in code.data.shop_tasks(1, random.Random(0)):
        start, whole = (encoder.encode(**make(task)).tokens for make in (code.data.opening, code.data.played))
        assert start == whole[: len(start)], task.question


def test_model_takes_the_folder(trained, tmp_path):
    (tmp_path / "hw/chapter-1").mkdir(parents=True)
    done = python("-m", "minimal_agents", "model", "--from", trained, cwd=tmp_path, timeout=600)
    name = json.loads((trained / "report.json").read_bytes())["after"]
    assert f"{name} is ready" in done.stdout, done.stderr


def test_a_folder_of_other_work_is_left_alone(trained, code, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(CourseError, match="something else"):
        code.train.Progress(tmp_path, plan=1)
    with pytest.raises(CourseError, match="other data or settings"):
        code.train.Progress(trained, plan=1)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_try_is_weighted_by_how_far_it_beat_its_group(code):
    def weights(*rewards):
        group = [{"messages": [{"role": "assistant"}], "tools": [], "reward": each} for each in rewards]
        return [each["messages"][0]["weight"] for each in code.reinforce.weighted(group)]

    assert (weights(1, 0, 0, 0), weights(1, 1), weights(0, 0)) == ([0.75, -0.25, -0.25, -0.25], [], [])


def test_a_round_samples_scores_and_changes_the_model(trained, code, monkeypatch):
    monkeypatch.setattr(code.reinforce, "TASKS", 1)
    monkeypatch.setattr(code.reinforce, "TRIES", 2)
    real, verdicts = code.reinforce.run_task, iter([True, False])
    # The tries are real. The verdicts are set, since two tries that did alike would teach nothing.
    monkeypatch.setattr(
        code.reinforce, "run_task", lambda *given: (real(*given)[0], SimpleNamespace(passed=next(verdicts)))
    )
    out = trained / "ci-reinforced"
    progress = code.train.Progress(out, plan=1)
    code.reinforce.reinforce(trained, out, 1, progress)
    assert progress.history[0]["rewards"] == [[1, 0]]
    assert any(each.any() for name, each in progress.state["lora"].items() if "lora_B" in name)
