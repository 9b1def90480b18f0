"""A model as its makers publish it: a folder with its settings, tokenizer, chat template and weights."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (it teaches numpy the weights' bfloat16)
import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter
from safetensors import safe_open
from tokenizers import Tokenizer

from minimal_agents import LLMError
from minimal_agents._internal.settings import localized
from minimal_agents.local.template import CALL_START, ChatTemplate

CONTEXT = 8192  # tokens. More would be past a laptop's memory, and its owner's patience.
_FAMILIES = ("granite", "granitemoehybrid", "llama")
# A setting that is anything but this, or absent, calls for arithmetic that convert.py does not have.
_PLAIN = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "num_local_experts": 0,
    "position_embedding_type": "rope",
    "quantization_config": None,
    "rope_type": "default",
}


@dataclass(frozen=True)
class Card:
    """What the server must know about a converted model. It is stored beside it, as card.json."""

    name: str
    context: int
    end_tokens: list[int]
    template: str
    token_names: dict[str, str]
    memory: int  # bytes, roughly, with a short conversation

    @staticmethod
    def read(folder: Path) -> "Card":
        return TypeAdapter(Card).validate_json((folder / "card.json").read_bytes())


class Checkpoint:
    """Raises LLMError, with the cause and the cure, unless `folder` holds a model that we can run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files = sorted(folder.glob("model*.safetensors"))
        missing = [name for name in ("config.json", "tokenizer.json") if not (folder / name).is_file()]
        if lacks := ", ".join(missing + ([] if self.files else ["model.safetensors"])):
            raise LLMError(
                localized(
                    f"{folder} holds no model: it lacks {lacks}. Give --from the folder that has these "
                    "files. Unpack a zip first, and merge a LoRA adapter into its model. GGUF will not do.",
                    f"{folder} 里没有模型：缺少 {lacks}。请把直接存放这些文件的文件夹交给 --from。"
                    "压缩包要先解压，LoRA 适配器要先合并进模型；不支持 GGUF 文件。",
                )
            )
        try:
            self._read()
        except LLMError:
            raise
        except Exception as error:  # tokenizers raises nothing narrower
            raise self.damaged(error) from None

    def _read(self) -> None:
        config = self._json("config.json")
        rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
        self.config: dict[str, Any] = config | rope
        odd = [
            f"{key}={self.config[key]}" for key in _PLAIN if self.config.get(key, _PLAIN[key]) != _PLAIN[key]
        ]
        odd += {kind for kind in config.get("layer_types", ()) if kind not in ("attention", "full_attention")}
        if config["model_type"] not in _FAMILIES or odd:
            kind = ", ".join([config["model_type"], *odd])
            raise self._cannot_run(f"its design is another ({kind})", f"它的结构不同（{kind}）")

        settings, jinja = self._json("tokenizer_config.json"), self.folder / "chat_template.jinja"
        self.template: str = (
            jinja.read_text("utf-8-sig") if jinja.is_file() else settings.get("chat_template", "")
        )
        self.token_names = {name: str(settings.get(name) or "") for name in ("bos_token", "eos_token")}
        template = ChatTemplate(self.template, read_tokenizer(self.folder), **self.token_names)
        tool = {"type": "function", "function": {"name": "tool", "description": "", "parameters": {}}}
        if CALL_START not in template.render([{"role": "user", "content": "Hello"}], [tool]):
            raise self._cannot_run(
                f"it has no chat template that asks for calls as {CALL_START}",
                f"它没有要求用 {CALL_START} 书写调用的对话模板",
            )
        ends = self._json("generation_config.json").get("eos_token_id", config["eos_token_id"])
        self.end_tokens: list[int] = ends if isinstance(ends, list) else [ends]
        self.context: int = min(CONTEXT, config["max_position_embeddings"])

        self._places: dict[str, Path] = {}
        self.parameters = 0
        for path in self.files:
            with safe_open(path, "numpy") as file:
                for name in file.keys():  # noqa: SIM118  (it is no dict)
                    self._places[name] = path
                    self.parameters += int(np.prod(file.get_slice(name).get_shape(), dtype=np.int64))

    def __contains__(self, layer: str) -> bool:
        return f"{layer}.weight" in self._places

    def weight(self, layer: str) -> NDArray[np.float32]:
        with safe_open(self._places[f"{layer}.weight"], "numpy") as file:
            return np.asarray(file.get_tensor(f"{layer}.weight"), np.float32)

    def digest(self) -> str:
        """The same for every copy of a model, and different once it has been trained or edited."""
        digest = hashlib.sha256(json.dumps([self.config, self.template, self.end_tokens]).encode())
        for path in self.files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:8]

    def damaged(self, error: Exception) -> LLMError:
        detail = f"{type(error).__name__}: {error}"
        return LLMError(
            localized(
                f"A file in {self.folder} is damaged or incomplete ({detail}). Delete the folder, and copy "
                "or download it again.",
                f"{self.folder} 里有文件损坏或不完整（{detail}）。请删除这个文件夹，重新复制或下载。",
            )
        )

    def _cannot_run(self, english: str, chinese: str) -> LLMError:
        return LLMError(
            localized(
                f"The course cannot run the model in {self.folder}: {english}. It runs granite-4.0-350m and "
                "models trained from it. Serve another with Ollama or llama.cpp, and name it in .env.",
                f"课程无法运行 {self.folder} 里的模型：{chinese}。课程支持 granite-4.0-350m 以及在它基础上"
                "训练的模型。其他模型请用 Ollama 或 llama.cpp 运行，再写进 .env。",
            )
        )

    def _json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def read_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    tokenizer.no_truncation()  # training can leave both switched on in the file
    tokenizer.no_padding()
    return tokenizer
