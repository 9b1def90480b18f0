import pytest

from minimal_course.handout import copies


@pytest.fixture(autouse=True)
def no_package(monkeypatch):
    """Copying the package is most of a handout's cost, and the tests of init see to it."""
    monkeypatch.setattr(copies, "PACKAGES", [])


@pytest.fixture
def put(course):
    """Write files in homework 9.1's folder, or from the course's top if the name starts with a slash."""

    def put(files):
        for name, data in files.items():
            path = course.root / (name[1:] if name[0] == "/" else f"hw/chapter-9/greet/{name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())

    return put


@pytest.fixture
def hide(course, put):
    """Give homework 9.1 a hidden check, first in its list. Its `code` goes before the other checks."""
    settings, checks = (
        course.root / "hw/chapter-9/greet" / name for name in ("homework.toml", "test_greet.py")
    )
    listed, written = settings.read_text("utf-8"), checks.read_text("utf-8")

    def hide(code, key="hidden = true", below=""):
        entry = f'{{ name = "test_rare", todo = 1, points = 4, title.en = "rare names", {key} }},'
        put({settings.name: listed.replace("checks = [", f"checks = [\n{entry}  # tries ZEBRA")})
        put({checks.name: written.replace("\n@check", f"\n{code}\n\n@check", 1) + below})

    return hide


@pytest.fixture
def handout(cli, tmp_path):
    """Run init, and return what it said and each file that the folder then holds."""

    def handout(*options, code=0):
        target = tmp_path / "发 out"
        ended, out, err = cli("init", str(target), "--from", ".", *options)
        assert ended == code, out + err
        files = (path for path in target.rglob("*") if path.is_file())
        return out + err, {path.relative_to(target).as_posix(): path.read_bytes() for path in files}

    handout.root = tmp_path / "发 out"
    return handout
