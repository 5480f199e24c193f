import pytest

from support import ROOT


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch: pytest.MonkeyPatch) -> None:
    """The fixtures and the manual name files from there."""
    monkeypatch.chdir(ROOT)
