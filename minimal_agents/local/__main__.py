"""The server's own process, which llm/small.py starts: `python -m minimal_agents.local NAME PORT`."""

import json
import os
import sys

from minimal_agents import LLMError
from minimal_agents._internal.language import localized
from minimal_agents.local.model import SmallModel
from minimal_agents.local.server import ModelServer
from minimal_agents.local.store import ready_folder


def main(name: str, port: int) -> None:
    """Say in one line of JSON where we listen, or why we cannot. Then serve until stdin closes."""
    try:
        model = SmallModel(ready_folder(name))
        server = _listen(model, port)
    except LLMError as error:
        print(json.dumps({"error": str(error)}))
        return
    print(json.dumps({"name": model.card.name, "url": server.url, "context": model.card.context}), flush=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # nobody reads the pipe, so it would fill
    sys.stdin.read()
    os._exit(0)  # without waiting for a reply that nobody will read


def _listen(model: SmallModel, port: int) -> ModelServer:
    try:
        return ModelServer(model, port)
    except OSError as error:
        raise LLMError(
            localized(
                f"Port {port} cannot be used ({error.strerror}). Give --port another number.",
                f"无法使用端口 {port}（{error.strerror}）。请给 --port 换一个数字。",
            )
        ) from None


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
