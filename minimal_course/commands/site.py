"""`site`: build the lessons, briefs and docs into a static website, one folder for each language."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from minimal_agents._internal.console import say
from minimal_agents._internal.files import write_whole
from minimal_agents._internal.settings import localized, require
from minimal_agents.course.homework import LANGUAGES, CourseError
from minimal_course.handout.copies import Copy
from minimal_course.handout.folder import digest
from minimal_course.terminal import flag, hints_flag
from minimal_course.website.navigation import HANDOUT, Contents
from minimal_course.website.sources import source_files
from minimal_course.workspace import Workspace, state_file

_MARK = ".minimal-agents-site"  # tells a folder that we may replace from one that we may not
_FRONT_DOOR = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>minimal-agents</title>
<script>location.replace((navigator.language.startsWith("zh") ? "zh" : "en") + "/index.html")</script>
<p><a href="en/index.html">English</a> | <a href="zh/index.html" lang="zh">中文</a></p></html>
"""


@flag("--out", metavar="DIR", default="site", help=localized("default: %(default)s", "默认：%(default)s"))
@flag(
    "--source",
    metavar="URL",
    help=localized(
        "where readers get the course (default: a download with no solutions)",
        "读者从哪里获取课程（默认：提供一份不含答案的下载）",
    ),
)
@hints_flag
def site_command(out: str, source: str | None = None, hints: int | None = None) -> int:
    require("site", "zensical")
    workspace, target = Workspace.find(), Path(out)
    if source and not re.match(r"https?://[^/\s]", source):
        raise CourseError(
            localized(
                "Give --source an address that starts with https://",
                "--source 需要一个以 https:// 开头的网址",
            )
        )
    if target.exists() and not (target / _MARK).exists() and any(target.iterdir()):
        raise CourseError(
            localized(
                f"{target} holds files that this command did not write. Give --out a new folder.",
                f"{target} 里有不是本命令生成的文件。请给 --out 换一个新文件夹。",
            )
        )
    copy = Copy(workspace, hints=hints)
    copy.report()  # first, since it explains a link that then leads nowhere
    with tempfile.TemporaryDirectory() as scratch:
        built = {
            name: _build(Contents(workspace, name, source, copy.files), Path(scratch) / name)
            for name in LANGUAGES
        }
        write_whole(target / _MARK, b"")
        for language, folder in built.items():
            shutil.rmtree(target / language, ignore_errors=True)
            shutil.copytree(folder, target / language)
    workspace.remember_templates()
    write_whole(target / "index.html", _FRONT_DOOR.encode())
    (target / HANDOUT).unlink(missing_ok=True)
    if not source:
        with zipfile.ZipFile(target / HANDOUT, "w", zipfile.ZIP_DEFLATED) as handout:
            record = state_file({name: {"sha256": digest(data)} for name, data in copy.files.items()})
            for name, data in (copy.files | {".course/init.json": record}).items():  # `update` reads that
                handout.writestr(f"{Path(HANDOUT).stem}/{name}", data)
    say(
        localized(
            f"The site is in {target}. Search needs a web server, such as:",
            f"网站已生成在 {target}。搜索功能需要 Web 服务器，例如：",
        )
    )
    say(f'  python -m http.server --bind 127.0.0.1 --directory "{target}"')  # English only: a command
    return 0


def _build(contents: Contents, folder: Path) -> Path:
    files = source_files(contents) | {"style.css": Path(__file__).with_name("style.css").read_bytes()}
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
        raise CourseError(
            localized("The site's builder failed. It said:\n", "网站构建失败，构建工具的输出是：\n")
            + result.stdout
            + result.stderr
        )
    (folder / "site/404.html").unlink(missing_ok=True)  # its links work only at the root of a domain
    return folder / "site"
