import pytest
from term import Term


@pytest.fixture
def term(cli, monkeypatch):
    return Term(cli, monkeypatch)
