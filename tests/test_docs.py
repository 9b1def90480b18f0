import json
import re
from urllib.parse import unquote

import pytest
from support import COURSE, ROOT, python

import minimal_agents
from minimal_agents import display, gateway, offline

READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
PAGES = [*READMES, *ROOT.glob("docs/*.md"), *ROOT.glob("hw/*/*/README*.md"), *ROOT.glob("lessons/??/*.*")]
PAGES += ROOT.glob("TEACHERS*.md")
REFERENCE = (ROOT / "docs/reference.md").read_text("utf-8")


def test_the_references_code_runs(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", REFERENCE, re.DOTALL)
    result = python("-c", "\n".join(blocks), cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "It is 5." in result.stdout


def test_the_gateway_pages_code_runs_and_it_covers_every_public_name():
    page = (ROOT / "docs/gateway.md").read_text("utf-8")
    result = python("-c", "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    assert "search" in result.stdout, result.stderr
    assert [name for name in gateway.__all__ if name not in page] == []


def test_the_reference_covers_every_public_name():
    names = [*minimal_agents.__all__, *offline.__all__, *display.__all__]
    assert [name for name in names if not re.search(rf"`{name}\b", REFERENCE)] == []


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / unquote(target)).exists()] == []


@pytest.mark.parametrize("readme", READMES, ids=lambda path: path.name)
def test_the_readme_shows_the_real_trace_and_every_homework(readme):
    text = readme.read_text("utf-8")
    result = python(ROOT / "examples/chapter-3/tool/teaching_tools_demo.py")
    assert result.stderr + result.stdout in text
    assert [homework.id for homework in COURSE.homework if f"hw/{homework.id}/" not in text] == []
