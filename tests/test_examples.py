"""The examples that need no Airflow, run as a user runs them."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from dagwire.testing import World, run

EXAMPLES = Path(__file__).parent.parent / "examples"


def dagwire(*arguments):
    command = [sys.executable, "-m", "dagwire_codegen", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_example_passes_check():
    checked = dagwire("check", EXAMPLES)
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize(
    ("command", "task", "value"),
    [
        ("sales", "report", "south 310.10, north 204.50"),
        ("storage", "average", {f"sensor-{n}": 48.0 + n for n in range(4)}),
        ("objects", "error_rate", 0.2),
        ("customers --dag billing_acme", "invoice", "acme owes 480.00"),
        ("customers --dag billing_globex --var per_seat=10", "invoice", "globex owes 2250.00"),
        ("tills", "publish", "items: tea 19, scones 5, jam 3"),
        (
            'tills --param mode=full --param stores=["york"]',
            "publish",
            "items: tea 7, jam 3; stores: york 10",
        ),
        ("other_dag --dag month_end", "wait", "closed"),
    ],
)
def test_an_example_gives_its_result(command, task, value, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    folder, *options = command.split()
    result = json.loads(dagwire("run", EXAMPLES / folder, "--json", *options).stdout)
    assert (result["state"], result["tasks"][task]["value"]) == ("success", value)


def test_the_tills_pipeline_cleans_up_and_alerts_when_its_data_is_bad():
    ran = dagwire("run", EXAMPLES / "tills", "--json", "--var", "max_rejected=0")
    tasks = json.loads(ran.stdout)["tasks"]
    assert ran.returncode == 1
    assert [tasks[id]["state"] for id in ("check_quality", "page_oncall")] == ["failed", "success"]
    assert not Path(tasks["make_folder"]["value"]).exists()


def test_the_watermark_moves_on_and_each_batch_is_announced(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "watermark")
    module, world = importlib.import_module("watermark"), World()
    copies = [run(module.CopyReadings, world=world)["copy"] for _ in range(3)]
    assert [copy.value for copy in copies] == [[18.5, 19.0, 21.25], [20.0, 17.75], None]
    summary = run(module.Summarize, triggering_events=world.asset_events)
    assert summary["count_new_rows"].value == 5
