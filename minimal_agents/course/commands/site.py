"""`site`: build the lessons, briefs and docs into a static website, one folder for each language."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from minimal_agents._console import say
from minimal_agents._extras import require
from minimal_agents._files import write_whole
from minimal_agents.course._errors import CourseError
from minimal_agents.course._language import LANGUAGES
from minimal_agents.course._site import pages
from minimal_agents.course._site.contents import Contents
from minimal_agents.course._workspace import Workspace

_MARK = ".minimal-agents-site"  # tells a folder that we may replace from one that we may not
_FRONT_DOOR = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>minimal-agents</title>
<script>location.replace((navigator.language.startsWith("zh") ? "zh" : "en") + "/index.html")</script>
<p><a href="en/index.html">English</a> | <a href="zh/index.html" lang="zh">中文</a></p></html>
"""


def main(out: str) -> int:
    require("site", "zensical")
    workspace, target = Workspace.find(), Path(out)
    if target.exists() and not (target / _MARK).exists() and any(target.iterdir()):
        raise CourseError(f"{target} holds files that this command did not write. Give --out a new folder.")
    with tempfile.TemporaryDirectory() as scratch:
        built = {name: _build(Contents(workspace, name), Path(scratch) / name) for name in LANGUAGES}
        write_whole(target / _MARK, b"")
        for language, folder in built.items():
            shutil.rmtree(target / language, ignore_errors=True)
            shutil.copytree(folder, target / language)
    write_whole(target / "index.html", _FRONT_DOOR.encode())
    say(f"The site is in {target}. Search needs a web server, such as:")
    say(f'  python -m http.server --bind 127.0.0.1 --directory "{target}"')
    return 0


def _build(contents: Contents, folder: Path) -> Path:
    files = pages.source_files(contents) | {
        "style.css": Path(pages.__file__).with_name("style.css").read_bytes()
    }
    for name, data in files.items():
        write_whole(folder / "docs" / name, data)
    settings = {
        "site_name": "minimal-agents",
        "nav": contents.nav,
        "use_directory_urls": False,
        "extra_css": ["style.css"],
        "markdown_extensions": ["attr_list", {"toc": {"permalink": True}}],
        "theme": {
            "language": contents.language,
            "font": False,  # no request leaves the site: font hosts cannot be reached from everywhere
            "features": ["navigation.footer", "navigation.top", "content.code.copy", "search.highlight"],
            "palette": [
                {"media": "(prefers-color-scheme: light)", "scheme": "default"},
                {"media": "(prefers-color-scheme: dark)", "scheme": "slate"},
            ],
        },
    }
    write_whole(folder / "mkdocs.yml", json.dumps(settings, ensure_ascii=False).encode())  # JSON is YAML
    build = [sys.executable, "-X", "utf8", "-m", "zensical", "build"]
    result = subprocess.run(build, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if result.returncode:
        raise CourseError(f"The site's builder failed. It said:\n{result.stdout}{result.stderr}")
    (folder / "site/404.html").unlink(missing_ok=True)  # its links work only at the root of a domain
    return folder / "site"
