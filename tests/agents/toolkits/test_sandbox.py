import asyncio
import math
import os
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, needs, registry_of

from minimal_agents import ToolError
from minimal_agents._internal.settings import how_to_install
from minimal_agents.toolkits import sandbox
from minimal_agents.toolkits.sandbox import FUNCTIONS, MODULES, calc, python

needs("pydantic_monty", "sandbox")


def failure(tool, text):
    with pytest.raises(ToolError) as caught:
        tool(text)
    assert not caught.value.retryable
    return str(caught.value)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("1000000/86400", 1000000 / 86400),
        ("2^10", 1024),
        ("2 * 3^2", 18),
        ("-2**2", -4),
        ("（１＋２）×３÷４", 2.25),
        ("３．５　−　１", 2.5),
        ("2² + 2³", 12),
        ("1,000,000 / 86,400", 1000000 / 86400),
        ("１，０００．５", 1000.5),
        ("sqrt(1,000,000)", 1000.0),
        ("max(100,200)", 200),
        ("max(1, 500)", 500),
        (" 7 // 2 +\n7 % 2 =", 4),
        ("round(math.pi, 2) + ln(e)", 3.14 + 1),
        ("2**200", 2**200),
    ],
)
def test_calc_reads_arithmetic_as_people_write_it(expression, value):
    result = calc(expression)
    assert (result, type(result)) == (value, type(value))


def test_every_function_that_calc_names_works():
    for name, (fewest, _) in FUNCTIONS.items():
        assert math.isfinite(calc(f"{name}({', '.join('1' * fewest)})"))


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("", "one whole expression"),
        ("(1 + 2", "one whole expression"),
        ("1,5", "without commas"),
        ("max(1,000)", "without commas"),
        ("max(1,500, 2)", "could mean max(1500, 2) or max(1, 500, 2)"),
        ("200 * 15% + 3", "Write 15% as 0.15"),
        ("2³²", "power with **"),
        ("100万", "'万' is not arithmetic"),
        ("len('abc')", "not arithmetic"),
        ("print(1)", "not arithmetic"),
        ("pi.real", "not arithmetic"),
        ("sqrt", "not arithmetic"),
        ("True + 1", "not arithmetic"),
        ("1 < 2", "not arithmetic"),
        ("2j", "not arithmetic"),
        ("sqrt(1, 2)", "cannot take 2"),
        ("1 / 0", "divides by zero"),
        ("sqrt(-1)", "no value"),
        ("(-8) ** 0.5", "not a real number"),
        ("1e308 * 10", "too large"),
        ("1e999 - 1e999", "too large"),
        ("exp(1000)", "too large"),
        ("9**9**9", "too large"),
        ("-10**5000", "about -10**5000"),
        pytest.param("1+" * 400 + "1", "in parts", id="many terms"),
        pytest.param("1" * 5_000, "in parts", id="long"),
    ],
)
def test_calc_refuses_rather_than_misreads(expression, words):
    assert words in failure(calc, expression)


@pytest.mark.parametrize(
    ("code", "stdout", "value"),
    [
        ("print('你好')\n6 * 7", "你好\n", "42"),
        ("print(1)", "1\n", None),
        ("x = 1", "", None),
        ("x = '中'; x, 1  # a comment", "", "('中', 1)"),
        ("x = 1\r\n(x +\r\n 2)\r\n", "", "3"),
        ("{1}, float('inf'), 1j, 'None'", "", "({1}, inf, 1j, 'None')"),
        ("repr = 3\nrepr", "", "3"),
        ("import re\nre.findall('\\d', 'a1')", "", "['1']"),
        ('d = {"a": 1}\nf"{d["a"]}"', "", "'1'"),  # newer syntax than Python 3.11 reads
        ("a = [1]\nfor _ in range(60):\n    a = [a, a]\nreturn a", "", "[list: print it to see it]"),
    ],
)
def test_python_returns_what_was_printed_and_the_last_value(code, stdout, value):
    assert python(code) == {"stdout": stdout, "value": value}


def test_a_long_value_is_cut_and_says_so():
    assert python("'x' * 10**6")["value"] == "'" + "x" * 3_999 + " [cut at 4000 characters]"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def f():\n    return 1 / 0\nf()", "Line 2: return 1 / 0\nZeroDivisionError"),
        ("x = 1\nif x\n    pass", "Line 2: if x\nSyntaxError"),
        ("x = 1\neval('1 / 0')", "Line 2: eval"),
        ("print('so far')\n[][0]", "Last printed: so far"),
        ("import numpy", "math, os, pathlib"),
        ("def f():\n    yield 1", "subset of Python"),
        ("raise TimeoutError('mine')", "TimeoutError: mine"),
        (" ", "empty"),
        pytest.param("'\ud800'", "UTF-8", id="surrogate"),
        pytest.param("#" * 30_000, "limit is 20000", id="long"),
    ],
)
def test_python_says_where_and_why_it_failed(code, words):
    assert words in failure(python, code)


def test_the_modules_that_errors_name_are_those_that_exist():
    public = sorted(name for name in sys.stdlib_module_names if not name.startswith("_"))
    attempts = "".join(
        f"try:\n import {name}\n print('{name}')\nexcept ImportError: pass\n" for name in public
    )
    assert set(sandbox.run(attempts)[0].split()) == set(MODULES)


@pytest.mark.parametrize("is_caught", [False, True])
@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("9**9**9", "100 MB"),
        ("[0] * 10**10", "100 MB"),
        ("while True: pass", "ran for over"),
        ("9**9**8", "ran for over"),  # one operation, so the process has to be killed
        ("time.sleep(3600)", "may sleep"),
        ("while True: time.sleep(0)", "1000 times"),
        ("while True: print('x' * 100)", "printed over"),
        ("print('x' * 5000)", "printed over"),
    ],
)
def test_a_limit_ends_the_code_and_the_next_call_works(code, words, is_caught, monkeypatch):
    if is_caught:
        code = f"while True:\n    try:\n        {code}\n    except BaseException:\n        pass"
    with monkeypatch.context() as patch:
        if words in ("ran for over", "printed over"):  # these would wait for the clock
            patch.setattr(sandbox, "SECONDS", 0.5)
        assert words in failure(python, f"import time\n{code}")
    assert python("1 + 1")["value"] == "2"


def test_endless_recursion_ends_even_if_it_is_caught(monkeypatch):
    assert "RecursionError" in failure(python, "def f(): f()\nf()")
    monkeypatch.setattr(sandbox, "SECONDS", 0.5)
    assert "ran for over" in failure(python, "def f():\n try: f()\n except RecursionError: f()\nf()")


def test_an_endless_repr_is_made_under_the_limits(monkeypatch):
    monkeypatch.setattr(sandbox, "MEGABYTES", 10)
    assert "The code" in failure(python, "a = [1]\nfor _ in range(60):\n    a = [a, a]\na")


def test_files_are_out_of_reach(tmp_path, monkeypatch):
    note = tmp_path / "note.py"
    note.write_text("print('private')")
    monkeypatch.chdir(tmp_path)
    for code in [
        "open('note.py').read()",
        f"open({note.as_posix()!r}).read()",
        f"open({note.as_posix()!r}, 'w').write('changed')",
        f"import pathlib\npathlib.Path({note.as_posix()!r}).unlink()",
        f"import os\nos.listdir({tmp_path.as_posix()!r})",
    ]:
        assert "no files" in failure(python, code)
    assert "No module named 'note'" in failure(python, "import note")
    assert note.read_text() == "print('private')"


def test_the_environment_is_out_of_reach(monkeypatch):
    monkeypatch.setenv("SAMPLE_SETTING", "private")
    for code in ("os.environ['SAMPLE_SETTING']", "os.getenv('SAMPLE_SETTING')"):
        assert "no files, network or environment" in failure(python, f"import os\n{code}")


def test_the_network_is_out_of_reach():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        for code in [
            f"import socket\nsocket.create_connection(('127.0.0.1', {port}))",
            f"import urllib.request\nurllib.request.urlopen('http://127.0.0.1:{port}')",
            f"import asyncio\nawait asyncio.open_connection('127.0.0.1', {port})",
        ]:
            assert "These modules exist" in failure(python, code)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_calls_share_nothing_across_time_or_threads():
    python("x = 1")
    assert "NameError" in failure(python, "x")
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(python, [f"x = {n}\nprint(x)\nx" for n in range(32)]))
    assert results == [{"stdout": f"{n}\n", "value": str(n)} for n in range(32)]


def test_it_works_inside_a_running_event_loop_as_in_jupyter():
    async def cell():
        return calc("1 + 1")

    assert asyncio.run(cell()) == 2


def test_no_process_outlives_its_call(monkeypatch):
    needs("psutil", "test")
    import psutil

    monkeypatch.setattr(sandbox, "SECONDS", 0.1)
    calc("1 + 1")
    failure(python, "9**9**8")
    workers = [child for child in psutil.Process(os.getpid()).children() if child.name().startswith("monty")]
    assert psutil.wait_procs(workers, timeout=10)[1] == []


def test_both_are_ready_for_a_registry():
    registry = registry_of(calc, python)
    assert registry.call("calc", {"expression": "2^10"}).data == 1024
    assert registry.call("python", {"code": "1 / 0"}).error["kind"] == "tool_error"
    for schema in registry.schemas():
        (parameter,) = schema["function"]["parameters"]["properties"].values()
        assert parameter["description"]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    assert how_to_install("sandbox") in failure(calc, "1")


def test_the_pages_code_runs_and_it_names_every_module_and_function():
    page = (ROOT / "docs/sandbox.md").read_text("utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert {*MODULES, *FUNCTIONS} <= set(re.findall(r"\w+", page))
