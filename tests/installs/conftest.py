"""These tests install packages, so they need an index and take a while. `.ci/run` runs them."""

import os
import shutil
import subprocess

import pytest
from support import ROOT


@pytest.fixture
def sh(tmp_path):
    """Run a program outside the checkout, and return what it printed."""

    def run(*words, cwd=tmp_path, code=0, env=None):
        environment = os.environ | {"PYTHONIOENCODING": "utf-8"} | (env or {})
        result = subprocess.run(
            list(map(str, words)), cwd=cwd, env=environment, capture_output=True, encoding="utf-8"
        )
        assert result.returncode == code, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture
def repository(sh, tmp_path):
    """A git repository of the checkout as it is now, committed or not."""
    copy = tmp_path / "repository"
    listed = sh("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    sh("git", "init", "-q", cwd=copy)
    sh("git", "add", ".", cwd=copy)
    sh("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Copy", cwd=copy)
    return copy
