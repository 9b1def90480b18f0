"""Keeps training's state on disk after each step, so that Ctrl-C loses one step at most."""

import hashlib
import io
from pathlib import Path
from typing import Any

import torch
from peft import PeftModel, get_peft_model_state_dict, set_peft_model_state_dict

from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import localized
from minimal_agents.course.homework import CourseError


class Progress:
    """`plan` is all that decides the training. A folder that was begun on another plan is left alone."""

    def __init__(self, folder: Path, plan: object) -> None:
        self.path = folder / "progress.pt"
        self.state: dict[str, Any] = {"version": 1, "plan": hashlib.sha256(repr(plan).encode()).hexdigest()}
        if self.path.is_file():
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
            if any(saved.get(key) != value for key, value in self.state.items()):
                raise CourseError(
                    localized(
                        f"{folder} was begun with other data or settings. To carry on, give the same "
                        "options as then. To train afresh, as you must if the course's data has changed "
                        "since, name a new folder with --out.",
                        f"{folder} 是用别的数据或设置开始训练的。想接着训练，请用和当时一样的选项；"
                        "想重新训练，或者课程的数据后来更新过，请用 --out 指定一个新文件夹。",
                    )
                )
            self.state = saved
        elif folder.exists() and not (folder.is_dir() and not any(folder.glob("[!.]*"))):
            raise CourseError(
                localized(
                    f"{folder} holds something else already. Name a new folder with --out.",
                    f"{folder} 里已经有别的东西了。请用 --out 指定一个新文件夹。",
                )
            )
        else:
            self._write()
        self.history: list[Any] = self.state.setdefault("history", [])  # an entry for each step or round

    def restore(self, model: PeftModel, optimizer: torch.optim.Optimizer) -> None:
        if self.history:
            set_peft_model_state_dict(model, self.state["lora"])
            optimizer.load_state_dict(self.state["optimizer"])

    def add(self, entry: object, model: PeftModel, optimizer: torch.optim.Optimizer) -> None:
        self.history.append(entry)
        self.state |= {"lora": get_peft_model_state_dict(model), "optimizer": optimizer.state_dict()}
        self._write()

    def _write(self) -> None:
        data = io.BytesIO()
        torch.save(self.state, data)
        write_whole(self.path, data.getvalue())
