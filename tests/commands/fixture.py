"""The `cli` fixture: the command line, run inside an empty folder."""

from pathlib import Path

import pytest

from dagwire_codegen.checks.trials import ProjectTrials
from tests.commands.workspace import Workspace


@pytest.fixture
def interpreters() -> None:
    """Ask for this to have `cli` make its trials in new interpreters, as the real command does."""


@pytest.fixture
def cli(
    request: pytest.FixtureRequest,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
    capfd: pytest.CaptureFixture[str],
) -> Workspace:
    monkeypatch.chdir(tmp_path)
    if "interpreters" not in request.fixturenames:
        # A fork costs far less than an interpreter, and differs only in hash seed and libraries.
        monkeypatch.setattr(ProjectTrials, "in_interpreters", ProjectTrials.in_forks)
        monkeypatch.setattr("dagwire_codegen.checks.interpreters._waiting", {1: None})
        monkeypatch.setattr("dagwire_codegen.cli.stop_waiting", lambda: None)
    return Workspace(tmp_path, capfd)
