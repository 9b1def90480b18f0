"""Which model answers, the `model` command, and the life of the server's process."""

import socket
import subprocess
import sys

import psutil
import pytest
from support import echo_last, needs, python

needs("onnxruntime", "local")

from minimal_agents import HelloAgentsLLM, LLMError, MinimalAgent, Run
from minimal_agents.evaluation.runner import request_key
from minimal_agents.llm import small
from minimal_agents.offline import connect, connect_research, needs_larger_model
from minimal_course.cli import main
from minimal_course.workspace import write_state


def choose(name):
    write_state(small.choice_file(), {"model": {"name": name}})


@pytest.mark.parametrize(
    ("remembered", "settings", "expected"),
    [
        (False, "", None),
        (True, "", "mine"),
        (False, "MINIMAL_AGENTS_LOCAL=1", small.DEFAULT),
        (True, "MINIMAL_AGENTS_LOCAL=1", "mine"),
        (True, "MINIMAL_AGENTS_LOCAL=0", None),
        (True, "MINIMAL_AGENTS_LOCAL=1\nLLM_MODEL_ID=big", None),
        (True, "MINIMAL_AGENTS_LOCAL=1\nMINIMAL_AGENTS_OFFLINE=1", None),
    ],
)
def test_the_order_of_choice(workspace, remembered, settings, expected):
    if remembered:
        choose("mine")
    (workspace / ".env").write_text(settings)
    assert small.chosen() == expected


def test_the_choice_holds_in_a_subfolder_and_in_no_other_course(workspace, monkeypatch):
    choose("mine")
    monkeypatch.chdir(workspace / "hw/chapter-1")
    assert small.chosen() == "mine"
    (workspace / "other/hw/chapter-1").mkdir(parents=True)
    monkeypatch.chdir(workspace / "other")
    assert small.chosen() is None


@pytest.mark.parametrize("stored", ["{", "[]", '{"version": 2, "entries": {}}'])
def test_a_choice_that_cannot_be_read_names_its_cure(workspace, stored):
    choose("mine")
    small.choice_file().write_text(stored)
    with pytest.raises(LLMError, match=r"model\.json.*course\.py model"):
        small.chosen()


def test_connect_starts_it_once_and_a_saved_run_names_it(workspace, converted, capsys):
    choose(converted.name)
    first, second = connect(echo_last), connect(echo_last)
    assert first == second
    assert capsys.readouterr().err.count(f"Using {converted.name}, a small real model") == 2
    agent = MinimalAgent("a", HelloAgentsLLM(**first, extra_body={"stop": list("aeiou0123456789")}))
    agent.trace("Hi").save("run.json")
    saved = Run.load("run.json")
    assert (saved.model, list(saved.settings)) == (converted.name, ["stop"])
    first.close(), second.close()


def test_the_small_model_turns_no_web_service_real(workspace, capsys):
    choose("mine")
    with connect_research():
        assert "[live]" not in capsys.readouterr().err


def test_evals_stored_replies_outlive_the_port(workspace, converted):
    def key():
        server = small.start(converted.name)
        endpoint = {"model": server.name, "base_url": server.url}
        made = request_key(endpoint, [], "Hi")
        small._stop(server.process)
        return made

    assert key() == key()


def test_a_model_that_was_never_set_up_names_the_command(workspace, store):
    (workspace / ".env").write_text("MINIMAL_AGENTS_LOCAL=1")
    with pytest.raises(LLMError, match=r"not set up.*course\.py model"):
        HelloAgentsLLM()


def test_a_port_in_use_is_explained(workspace, converted):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(LLMError, match="another number"):
        small.start(converted.name, taken.getsockname()[1])


@pytest.mark.parametrize("end", ["exit", "kill"])
def test_no_process_is_left_behind(converted, end):
    code = f"import sys; from {small.__name__} import start; start(sys.argv[1]); print(flush=True); input()"
    command = [sys.executable, "-c", code, converted.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        assert family
        parent.kill() if end == "kill" else parent.communicate(b"\n")
    _, left = psutil.wait_procs(family, timeout=5)
    assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []


def test_a_model_that_cannot_call_a_tool_is_not_chosen(workspace, store, publish, capfd):
    choose("mine")
    assert main(["model", "--from", str(publish())]) == 2
    assert "so it was not chosen" in " ".join(capfd.readouterr().err.split())
    assert small.chosen() == "mine"


def test_off_goes_back_to_the_script(workspace, capfd):
    choose("mine")
    assert main(["model", "--off"]) == 0
    with connect(echo_last):
        assert "[offline]" in capfd.readouterr().err


def test_the_script_and_its_users_load_none_of_the_models_libraries():
    code = "import sys, minimal_agents.offline, minimal_course.commands.homework; print(*sys.modules)"
    loaded = python("-c", code).stdout.split()
    assert small.__name__ in loaded
    assert not {"onnxruntime", "huggingface_hub", "tokenizers"} & set(loaded)


def test_a_script_with_no_answer_points_to_the_model():
    with connect(lambda messages, tools: {"content": "That is outside my script."}) as endpoint:
        assert "course.py model" in MinimalAgent("a", HelloAgentsLLM(**endpoint)).run("Why?")


def test_a_task_beyond_it_warns_first_and_ends_with_an_explanation(workspace, capsys):
    choose("mine")
    with needs_larger_model(10) as steps:
        assert (steps, "needs a larger model than mine" in capsys.readouterr().out) == (2, True)
        raise LLMError("It was cut off.")
    said = capsys.readouterr().out
    assert "It was cut off." in said
    assert "name a larger model" in said


def test_any_other_model_gets_the_whole_task_and_its_errors(workspace, capsys):
    with pytest.raises(LLMError), needs_larger_model(10) as steps:
        raise LLMError("It was cut off.")
    assert (steps, capsys.readouterr().out) == (10, "")
