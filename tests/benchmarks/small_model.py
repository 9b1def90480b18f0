"""The small model's runtime against others, on chapter 11's 240 cases. They take turns, case by case.

    python tests/benchmarks/small_model.py [--transformers] [--against URL] [--rival REPOSITORY] [--every N]

Run `python course.py model` first. --transformers needs torch and transformers in this environment.
--against is any other server of the same model, such as llama.cpp's. --rival is another model on the hub.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil

from minimal_agents import HelloAgentsLLM
from minimal_agents.evaluation import read_cases
from minimal_agents.evaluation.judge import Answer, judge
from minimal_agents.llm import small
from minimal_agents.local import store
from minimal_agents.local.engine import Engine
from minimal_agents.local.model import SmallModel
from minimal_agents.local.server import ModelServer

CHAPTER = Path(__file__).resolve().parents[2] / "examples/chapter-11"
sys.path.append(str(CHAPTER))
SETTINGS = {"temperature": 0, "max_tokens": 80}  # enough for a call. A longer answer in words is cut short.
# For a rival whose own template has no place for tools: its ChatML, with the tools in a system message.
WITH_TOOLS = """<|im_start|>system
You are an expert in choosing functions. These are your tools:
<tools>{{ tools | tojson }}</tools>
To call one, reply in exactly this form, with no other text:
<tool_call>{"name": "func_name", "arguments": {"argument": "value"}}</tool_call>
If no tool fits the question, answer it in words.<|im_end|>
{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}<|im_start|>assistant

"""


class Transformers(Engine):
    """float32, behind our own template and parser. It too keeps the shared prefix, which is its best case."""

    def __init__(self):
        import torch
        from transformers import AutoModelForCausalLM

        self.torch, self.tokens, self.cache = torch, [], None
        self.model = AutoModelForCausalLM.from_pretrained(store.DOWNLOAD, dtype=torch.float32)

    def generate(self, prompt, pick, stopped):
        known = self.known(prompt)
        if self.cache is not None:
            self.cache.crop(known - len(self.tokens))
        self.tokens, unread = prompt[:known], prompt[known:]
        while True:
            with self.torch.inference_mode():
                out = self.model(
                    self.torch.tensor([unread]), cache=self.cache, use_cache=True, logits_to_keep=1
                )
            self.cache, self.tokens = out.past_key_values, self.tokens + unread
            unread = [pick(out.logits[0, -1].numpy())]
            yield unread[0]


def prepare_rival(repository):
    from huggingface_hub import snapshot_download

    source = snapshot_download(repository, allow_patterns=["*.json", "*.jinja", "model*.safetensors"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(source, Path(scratch, repository.split("/")[1])))
        own = json.loads((folder / "tokenizer_config.json").read_bytes()).get("chat_template", "")
        if "tools" not in own and not (folder / "chat_template.jinja").exists():
            (folder / "chat_template.jinja").write_text(WITH_TOOLS, "utf-8")
        return store.prepare(folder)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--transformers", action="store_true")
    parser.add_argument("--against", metavar="URL")
    parser.add_argument("--rival", metavar="REPOSITORY", action="append", default=[])
    parser.add_argument("--every", metavar="N", type=int, default=1, help="take only every Nth case")
    options = parser.parse_args()
    from shop_tools import registry

    urls, processes = {}, {}
    for name in [small.DEFAULT, *map(prepare_rival, options.rival)]:
        began = time.perf_counter()
        server = small.start(name)
        print(f"{name} was ready in {time.perf_counter() - began:.1f} s")
        urls[name], processes[name] = server.url, psutil.Process(server.process.pid)
    if options.transformers:
        urls["transformers"] = ModelServer(SmallModel(store.ready_folder(small.DEFAULT), Transformers())).url
    if options.against:
        urls[options.against] = options.against

    llms = {name: HelloAgentsLLM("any", "no-key", url, extra_body=SETTINGS) for name, url in urls.items()}
    tools = {tool.name: tool for tool in registry.tools()}
    seconds, memory = dict.fromkeys(urls, 0.0), dict.fromkeys(urls, 0)
    right = {name: {"en": 0, "zh": 0} for name in urls}
    cases = [(lang, case) for lang in ("en", "zh") for case in read_cases(CHAPTER / f"cases_{lang}.jsonl")]
    cases = cases[:: options.every]
    for done, (language, case) in enumerate(cases, 1):
        for name, llm in llms.items():
            began = time.perf_counter()
            reply = llm.chat([{"role": "user", "content": case.question}], registry.schemas())
            seconds[name] += time.perf_counter() - began
            right[name][language] += judge(case, Answer(reply.calls, reply.text), tools).verdict == "right"
            if name in processes:
                memory[name] = max(memory[name], processes[name].memory_info().rss)
        so_far = [f"{sum(right[name].values())} right in {seconds[name]:.0f} s" for name in urls]
        print(f"{done} cases:", "; ".join(so_far), end="\r", file=sys.stderr)

    print(f"\n{len(cases)} cases")
    for name in urls:
        total, ratio = sum(right[name].values()), seconds[small.DEFAULT] / seconds[name]
        print(f"{name}: {total} right ({total / len(cases):.1%}) {right[name]}", end=", ")
        size = f", {memory[name] / 1e6:.0f} MB of memory" if memory[name] else ""
        print(f"{seconds[name]:.0f} s, ours/this {ratio:.2f}{size}")


if __name__ == "__main__":
    main()
