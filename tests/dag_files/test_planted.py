"""`dagwire check` on stock Dags with mistakes that Airflow shows only at run time, or never."""

import re
import subprocess
from collections import defaultdict

import pytest

from tests.commands.workspace import DAGWIRE
from tests.dag_files.planted import FILES, FINE, MISTAKES


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The Dags folder, and what one run of the command says of each file in it."""
    dags = tmp_path_factory.mktemp("planted") / "dags"
    sources = {f"{name}.py": case.source(name) for name, case in (MISTAKES | FINE).items()}
    for name, text in (sources | FILES).items():
        (dags / name).parent.mkdir(parents=True, exist_ok=True)
        (dags / name).write_text(text)
    ended = subprocess.run([*DAGWIRE, "check"], cwd=dags, capture_output=True, text=True)
    assert ended.returncode == 1, ended
    said = defaultdict(list)
    for block in ended.stderr.split("\n\n")[:-1]:
        said[block.partition(":")[0]].append(block)
    return dags, said


def test_each_mistake_is_reported_once_at_its_line(checked):
    dags, said = checked
    missed = {}
    for name, case in MISTAKES.items():
        file = case.file or f"{name}.py"
        lines = (dags / file).read_text().splitlines()
        (line,) = (number for number, text in enumerate(lines, 1) if text.endswith("<-"))
        wanted = rf"{file}:{line}:\d+: {case.level}: .*{re.escape(case.says)}"
        if len(said[file]) != 1 or not re.match(wanted, said[file][0], re.S):
            missed[name] = (line, *said[file])
    assert missed == {}


def test_nothing_else_is_reported(checked):
    _, said = checked
    planted = {case.file or f"{name}.py" for name, case in MISTAKES.items()}
    assert {file: blocks for file, blocks in said.items() if file not in planted} == {}
