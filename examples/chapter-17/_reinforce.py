"""`python course.py reinforce`: the model tries tasks, the judge scores them, and the better tries win."""

import random
import shutil
from pathlib import Path
from statistics import fmean
from typing import Any

from _chapters import Task, run_task
from _data import shop_tasks
from _learn import new_optimizer, save_merged, train, with_lora
from _measure import client, served
from _progress import Progress
from _showing import counted
from _tokens import Encoder, packed
from _train import report

from minimal_agents._internal.console import say
from minimal_agents._internal.settings import localized
from minimal_agents.llm import small
from minimal_agents.local.checkpoint import Checkpoint

TASKS, TRIES = 12, 4  # in each round, and at each task
TEMPERATURE, RATE = 1.0, 3e-5


def main(base: Path, out: Path, rounds: int, everything: bool) -> None:
    progress = Progress(out, plan=(Checkpoint(base).digest(), TASKS, TRIES, TEMPERATURE, RATE))
    if (base / "measured.jsonl").is_file() and not (out / "measured.jsonl").exists():
        shutil.copyfile(base / "measured.jsonl", out / "measured.jsonl")  # `train` has measured "before"
    reinforce(base, out, rounds, progress)
    say(localized("Measuring before and after", "测量强化学习前后的表现"), "bold")
    report(base, out, everything, rounds=progress.history)


def reinforce(base: Path, out: Path, rounds: int, progress: Progress) -> None:
    encoder, model = Encoder(base), with_lora(base)
    optimizer = new_optimizer(model)
    progress.restore(model, optimizer)
    for number in range(len(progress.history) + 1, rounds + 1):
        say(localized(f"Round {number}/{rounds}", f"第 {number}/{rounds} 轮"), "bold")
        dice = random.Random(f"round {number}")
        tasks = dice.sample(list(shop_tasks(1, dice)), TASKS)

        save_merged(model, base, out)  # the tries must come from the model as it is now
        with served(out, keep=False) as server:
            groups = [tries(task, server, dice) for task in counted(tasks, localized("Trying", "正在尝试"))]

        examples = [encoder.encode(**each) for group in groups for each in weighted(group)]
        packs = packed(examples, seed=number)
        losses = list(train(model, optimizer, packs, [RATE] * len(packs)))

        rewards = [[each["reward"] for each in group] for group in groups]
        progress.add({"rewards": rewards, "steps": len(losses)}, model, optimizer)
        mean, mixed = fmean(map(fmean, rewards)), sum(len(set(group)) > 1 for group in rewards)
        say(
            localized(
                f"Mean reward {mean:.2f}. Tasks with both good and bad tries: {mixed}. Steps: {len(losses)}.",
                f"平均奖励 {mean:.2f}。尝试有好有坏的任务：{mixed} 个。训练了 {len(losses)} 步。",
            )
        )
    save_merged(model, base, out)


def tries(task: Task, server: small.Running, dice: random.Random) -> list[dict[str, Any]]:
    group, tools = [], task.start.registry().schemas()
    for _ in range(TRIES):
        run, verdict = run_task(task, client(server, temperature=TEMPERATURE, seed=dice.randrange(2**31)))
        last = run.messages[-1]
        last["cut_off"] = run.answer is None and last["role"] == "assistant" and bool(last["content"])
        group.append({"messages": run.messages, "tools": tools, "reward": float(verdict.passed)})
    return group


def weighted(group: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A try's weight is its advantage: how far it beat the others. If all did alike, none teaches it."""
    mean = fmean(each["reward"] for each in group)
    return [
        {
            "messages": [m | {"weight": each["reward"] - mean} for m in each["messages"]],
            "tools": each["tools"],
        }
        for each in group
        if each["reward"] != mean
    ]
