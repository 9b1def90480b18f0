import json
import os
import shutil
import sys
import zipfile

import pytest
from support import COURSE, ROOT

ANSWER = "chapter-3/tool/tools_homework_template.py"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_course_works_from_an_installed_package(sh, repository, tmp_path, origin):
    sh(sys.executable, "-m", "venv", "env")
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    python, command = scripts / "python", scripts / "minimal-agents"
    package = f"git+{repository.as_uri()}"
    if origin == "wheel":
        (repository / "hw/.env").write_text("LLM_API_KEY=sample")
        sh(python, "-m", "pip", "wheel", "--no-deps", repository)
        [package] = tmp_path.glob("*.whl")
        assert not [name for name in zipfile.ZipFile(package).namelist() if name.endswith("/.env")]
    sh(python, "-m", "pip", "install", "--no-compile", "-c", ROOT / "requirements.txt", package)
    repository.rename(tmp_path / "gone")
    installed = sh(python, "-m", "pip", "list").lower()
    assert [name for name in ("langchain", "jupyter", "playwright") if name in installed] == []

    assert "minimal-agents init" in sh(command, "status", code=2)
    sh(command, "init", "我的 course")
    course = tmp_path / "我的 course"
    assert "Shanghai: Cloudy" in sh(command, cwd=course)
    assert "Shanghai: Cloudy" in sh(python, "course.py", "run", "3", cwd=course)
    assert len(json.loads(sh(command, "status", "--json", cwd=course))["homework"]) == len(COURSE.homework)
    assert "Score: 0/10" in sh(command, "check", "3.1", cwd=course, code=1)
    shutil.copy(course / "solutions" / ANSWER, course / "hw" / ANSWER)
    sh(command, "init", course)
    assert "Score: 10/10" in sh(command, "check", "3.1", cwd=course)
    sh(python, "-m", "pytest", "hw/chapter-3/tool", cwd=course)
    assert "Your work is kept" in sh(command, "reset", "3.1", cwd=course)
    assert "Score: 0/10" in sh(command, "check", "3.1", cwd=course, code=1)

    for words, extra, code in [
        ([command, "run", "4"], "course", 2),
        ([command, "check", "4.1"], "course", 1),
        ([command, "lab"], "lab", 2),
        ([command, "site"], "site", 2),
        ([python, "-c", "import minimal_agents.bridges.langchain"], "langchain", 1),
        ([python, "-c", "import minimal_agents.bridges.mcp"], "mcp", 1),
        ([python, "-c", "from minimal_agents.toolkits.files import *; FileTools('.')"], "files", 1),
        ([python, "-c", "import minimal_agents.toolkits.browser"], "browser", 1),
        ([python, "-c", "from minimal_agents.toolkits.web import PageReader; PageReader()"], "web", 1),
    ]:
        assert f'pip install "minimal-agents[{extra}]"' in sh(*words, cwd=course, code=code)
    sh(python, "-m", "pip", "install", "minimal-agents[files]")  # as told: this finds the installed package
    sh(python, "-c", "from minimal_agents.toolkits.files import *; FileTools('.')")

    sh(command, "init", "handout", "--no-solutions")
    handed_out = list((tmp_path / "handout").rglob("*_template.py"))
    assert len(handed_out) == 2 * len(COURSE.homework)  # each template, and its spare for `reset`
    assert not [path for path in handed_out if b"BEGIN SOLUTION" in path.read_bytes()]
    sh(command, "gradescope", "--homework", "3", cwd=course)
