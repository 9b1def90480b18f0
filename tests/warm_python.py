"""Runs one script after another in this process, so that they share their slow imports.

Each line of stdin is [path, working folder] as JSON. Each line of stdout is [stdout, stderr, traceback].
The script's stdout is a GBK console.
"""

import io
import json
import os
import runpy
import sys
import tempfile
import traceback

replies = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # whatever a script's own children print must not get among the replies
jobs, sys.stdin = sys.stdin, io.StringIO()
# One real file for all scripts, since libraries keep hold of stderr and hand it to child processes.
sys.stderr = tempfile.TemporaryFile("a+", encoding="utf-8")  # noqa: SIM115
for line in jobs:
    (path, cwd), error = json.loads(line), None
    folder, home = os.path.dirname(path), os.getcwd()
    sys.argv, sys.path[0] = [path], folder
    sys.stdout = io.TextIOWrapper(io.BytesIO(), "gbk", newline="\n", write_through=True)
    sys.stderr.truncate(0)
    os.chdir(cwd)
    try:
        runpy.run_path(path, run_name="__main__")
    except BaseException:
        error = traceback.format_exc()
    os.chdir(home)
    for name, module in list(sys.modules.items()):  # the next script may have a neighbour of the same name
        if str(vars(module).get("__file__")).startswith(folder):
            del sys.modules[name]
    sys.stderr.seek(0)
    reply = [sys.stdout.buffer.getvalue().decode("gbk"), sys.stderr.read(), error]
    print(json.dumps(reply), file=replies, flush=True)
