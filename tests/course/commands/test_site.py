import json
import mimetypes
import zipfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from support import COURSE, ROOT, needs, needs_browser

from minimal_agents._internal.loopback import LoopbackServer, Response
from minimal_agents.course.homework import CourseError
from minimal_agents.toolkits.find_browser import find_browser
from minimal_course.website.navigation import Contents
from minimal_course.website.sources import source_files
from minimal_course.workspace import Workspace


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.links, self.loads, self.ids, self.text = set(), set(), set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.ids |= {value for name, value in attrs if name == "id"}
        (self.links if tag == "a" else self.loads).update(v for name, v in attrs if name in ("href", "src"))

    def handle_data(self, data):
        self.text += data


def check_links(pages):
    for path, page in pages.items():
        assert not [link for link in page.loads if urlsplit(link).netloc], f"{path} loads from another host"
        for link in (parts for parts in map(urlsplit, page.links | page.loads) if not parts.scheme):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            assert target.is_file(), f"{path} links to {link.path}"
            assert not link.fragment or unquote(link.fragment) in pages[target].ids, f"{path}: {link}"


def check_lessons(site, pages):
    for lesson in (ROOT / "lessons").glob("*/*.ipynb"):
        page = pages[site / lesson.parent.name / "lessons" / f"{lesson.stem}.html"]
        for cell in (cell for cell in json.loads(lesson.read_bytes())["cells"] if "outputs" in cell):
            for lines in [cell["source"], *(output.get("text", []) for output in cell["outputs"])]:
                assert "".join(line if line.strip() else "\n" for line in lines).strip() in page.text, lesson
        assert not [mark for mark in ("{#", "](..", "|---") if mark in page.text], lesson


def check_in_a_browser(site):
    from playwright.sync_api import sync_playwright

    def serve(request):
        path = site / unquote(request.path[1:])
        kind = mimetypes.guess_type(path)[0] or "text/plain"
        return Response(200, kind, [path.read_bytes()]) if path.is_file() else Response(404, "text/plain", [])

    server = LoopbackServer(serve)
    with sync_playwright() as playwright:
        alone = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=find_browser(), args=alone)
        page = browser.new_page(locale="zh-CN", viewport={"width": 390, "height": 800})
        page.goto(f"{server.url}/index.html")
        page.wait_for_url("**/zh/index.html")
        page.locator("header label[for=__search]").first.click()
        page.get_by_role("combobox").fill("注册表")
        page.locator("a[href*='03-tools.html'][href*='%E6%B3%A8']").first.click()
        page.wait_for_url("**/03-tools.html*")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        page.goto(f"{server.url}/en/lessons/17-training.html")
        table = page.locator(".output > pre", has_text="95% intervals").first
        assert table.evaluate("each => each.scrollWidth") > 390  # it scrolls, and the page does not
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        page.goto(f"{server.url}/en/lessons/03-tools.html")
        pictures = page.locator("article img[src$='.svg']")
        assert pictures.count() > 2
        assert min(pictures.evaluate_all("all => all.map(each => each.width / 440)")) * 14 >= 11  # its labels
        pictures.first.click()
        page.wait_for_url("**/*.svg")

        page.set_viewport_size({"width": 1280, "height": 800})
        page.go_back()
        overflow = "all => all.map(each => each.scrollWidth - each.clientWidth)"
        assert set(page.locator("article pre > code").evaluate_all(overflow)) == {0}
        page.locator("article a[href*='chapter-3/tool/']").first.click()
        page.locator("article a[href*='tools_homework_template']").first.click()
        assert "todo(1)" in page.locator("article").inner_text()

        page.goto(f"{server.url}/zh/index.html")
        with page.expect_download() as download:
            page.get_by_role("link", name="获取课程").click()
        names = [name.partition("/")[2] for name in zipfile.ZipFile(download.value.path()).namelist()]
        assert {"course.py", "hw/chapter-3/tool/tools_homework_template.py"} <= set(names)
        assert not [name for name in names if name.startswith("solutions")]
    server.close()


def test_the_whole_site(cli, monkeypatch, tmp_path):
    """One test, so that the site is built once however the tests are shared out."""
    needs("zensical", "site")
    monkeypatch.chdir(ROOT)
    site = tmp_path.resolve() / "站点 1"
    assert cli("site", "--out", str(site))[0] == 0
    pages = {path: Page(path) for path in site.rglob("*.html")}
    check_links(pages)
    check_lessons(site, pages)
    for language in ("en", "zh"):
        for homework in COURSE.homework:
            assert "todo(1)" in pages[site / language / "hw" / homework.id / "index.html"].text
        assert {site / language / "teachers.html", site / language / "lessons/glossary.html"} <= pages.keys()
    needs_browser()
    check_in_a_browser(site)


def test_an_answer_in_hw_is_not_published(course, homework, solve):
    solve(homework)
    homework.brief("en").write_text(f"# Greet\n[the file]({homework.template.name})")
    assert not [name for name, data in source_files(Contents(course, "en")).items() if b"bye" in data]


@pytest.mark.parametrize("target", ["nowhere.md", ".env", "solutions"])
def test_a_dead_or_private_link_stops_the_build(course, target):
    Path(".env").write_text("LLM_API_KEY=sample")
    Path("README.md").write_text(f"[here]({target})")
    with pytest.raises(CourseError, match=f"README.md links to {target}"):
        source_files(Contents(course, "en"))


def test_a_folder_of_other_files_is_left_alone(cli):
    needs("zensical", "site")
    assert "did not write" in cli("site", "--out", "hw")[2]


def test_a_title_stays_text_in_the_navigation(course, homework):
    config = homework.folder / "homework.toml"
    text = config.read_text("utf-8")
    config.write_text(text.replace(f'"{homework.title["en"]}"', '"The <think> tag"', 1), "utf-8")
    homework.brief("en").write_text("# A brief", "utf-8")
    assert "9.1 The &lt;think&gt; tag" in str(Contents(Workspace(course.root), "en").nav)


def test_the_front_page_gives_the_builders_address(cli, course):
    Path("README.md").write_text("# A course")
    page = source_files(Contents(course, "en", 'https://sample.test/?a="b"'))["index.md"].decode()
    assert 'href="https://sample.test/?a=&quot;b&quot;">Get the course' in page
    needs("zensical", "site")
    assert "https://" in cli("site", "--source", "javascript:go()")[2]
