"""The small real model, on this computer. docs/small-model.md is its manual.

A request goes down through four files, and the reply comes back up:

    server.py     Chat Completions over HTTP
    model.py      one reply: where it starts, and when it ends
    template.py   messages become one text, and text becomes tool calls
    engine.py     tokens in, the next token out

`python course.py model` uses the other three once: `store.py`, `checkpoint.py` and `convert.py`.
"""

import os

# onnxruntime reports to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
