from pathlib import Path

import pytest

from tests.commands.workspace import Workspace


@pytest.fixture
def cli(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]
) -> Workspace:
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path, capfd)
