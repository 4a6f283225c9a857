"""The examples that need a real Airflow, deployed as `tools.local_airflow` deploys them."""

from __future__ import annotations

import os
import re
import shutil
import signal
from collections.abc import Iterator

import pytest

from tests.live.deploying import result
from tools.local_airflow import EXAMPLES, LocalAirflow, deploy_example, wait_for

pytestmark = pytest.mark.live


@pytest.fixture(scope="module", autouse=True)
def examples(airflow: LocalAirflow) -> Iterator[None]:
    files = [f for name in ("mixed", "reattach") for f in deploy_example(airflow, EXAMPLES / name)]
    assert [dag_id for file in files for dag_id in file.dag_ids()] == ["invoices", "reattach"]
    yield
    for file in files:
        file.remove()


def test_the_mixed_dag_passes_typed_values_both_ways(airflow: LocalAirflow) -> None:
    run = airflow.trigger("invoices")
    text = "Acme owes 88.32 by 2026-04-01"
    assert result(run, "render") == {"due": "2026-04-01", "text": text}
    assert f"Sending: {text}" in run.log("send")


def test_a_killed_task_reattaches_to_its_job(airflow: LocalAirflow) -> None:
    run = airflow.trigger("reattach", {"seconds": 3})
    run.wait_for_task("wait_for_job", "running")
    submitted = wait_for(
        lambda: re.search(r"Submitted job (\S+)", run.log("wait_for_job")), "a job"
    )
    os.kill(run.instance("wait_for_job")["pid"], signal.SIGKILL)
    assert result(run, "wait_for_job") == f"job {os.path.realpath(submitted[1])} is done"
    assert f"Reattached to job {submitted[1]}" in run.log("wait_for_job", try_number=2)
    shutil.rmtree(submitted[1])
