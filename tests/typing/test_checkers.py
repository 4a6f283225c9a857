"""mypy and pyright, with no plugin, on good and bad programs and on the golden twins."""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import pytest

from dagwire_codegen.twins import twins_under
from tests.twins.project import GOLDEN

PROGRAMS = Path(__file__).with_name("programs")
Findings = dict[tuple[str, int], list[str]]


def output_of(folder: Path, *command: str) -> str:
    result = subprocess.run(
        [sys.executable, "-m", *command],
        cwd=folder,
        env={**os.environ, "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"},  # Or it looks for an update.
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1, result.stdout + result.stderr
    return result.stdout


def mypy(folder: Path) -> Findings:
    findings = defaultdict(list)
    for line in output_of(folder, "mypy", "--strict", "--output=json", ".").splitlines():
        if (finding := json.loads(line))["severity"] == "error":
            findings[Path(finding["file"]).name, finding["line"]].append(finding["message"])
    return findings


def pyright(folder: Path) -> Findings:
    findings = defaultdict(list)
    output = output_of(folder, "pyright", "--outputjson", "--pythonpath", sys.executable, ".")
    for finding in json.loads(output)["generalDiagnostics"]:
        line = finding["range"]["start"]["line"] + 1
        findings[Path(finding["file"]).name, line].append(finding["message"])
    return findings


def test_the_programs_twins_are_fresh() -> None:
    generated = twins_under(PROGRAMS)
    assert generated.problems + generated.outdated == []


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_every_wrong_line_is_flagged_and_no_other(
    checker: Callable[[Path], Findings], tmp_path: Path
) -> None:
    for folder in (PROGRAMS, GOLDEN):
        shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    lines = (PROGRAMS / "bad.py").read_text().splitlines()
    marks = ("# wrong", f"# wrong for {checker.__name__}")
    wrong = {("bad.py", n): line for n, line in enumerate(lines, 1) if line.endswith(marks)}

    findings = checker(tmp_path)

    flagged_in_error = {place: text for place, text in findings.items() if place not in wrong}
    missed = [line.strip() for place, line in wrong.items() if place not in findings]
    assert (flagged_in_error, missed) == ({}, [])
