"""Frames through S3 on a Celery worker, as a bundle and through `to_dag`."""

import uuid
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.live.deploying import result
from tests.live.test_examples import deploy_through_to_dag
from tools.local_airflow import EXAMPLES, pack, wait_for

pytestmark = [pytest.mark.live, pytest.mark.wide]

SOURCE = (Path(__file__).parent / "dags/crossing.py").read_text()
PROJECT = """\
[project]
name = "crossing"
version = "0.1.0"
requires-python = ">=3.11"
dependencies = ["polars", "s3fs", "universal-pathlib"]
"""
BUNDLE = "from dagwire import Bundle\nbundle = Bundle(build({id!r})[0])\n"
TO_DAG = "from dagwire.airflow import to_dag\ndag = to_dag(build({id!r})[0])  # airflow DAG\n"
STOCK = """\
from airflow.sdk import ObjectStoragePath, dag, task

@task
def follow(ti, params):
    import pandas as pd

    reference = ti.xcom_pull("extract", dag_id=params["dag"], run_id=params["run"])
    with ObjectStoragePath(reference["url"], conn_id="lake").open("rb") as file:
        return int(pd.read_parquet(file)["amount"].sum())

@dag(dag_id={id!r}, params={{"dag": "", "run": ""}})
def stock():
    follow()

stock()
"""


@pytest.fixture
def airflow(celery_airflow, lake):
    celery_airflow.set_variable("lake_url", lake.url)
    celery_airflow.set_connection("lake", **lake.connection)
    return celery_airflow


@pytest.mark.parametrize("target", ["to_dag", "bundle"])
def test_frames_cross_through_s3_and_a_stock_task_follows(airflow, lake, target, tmp_path, request):
    id = f"crossing_{uuid.uuid4().hex[:6]}"
    stock = airflow.deploy(f"{id}_stock.py", STOCK.format(id=f"{id}_stock"))
    if target == "bundle":
        (tmp_path / "project").mkdir()
        (tmp_path / "project/pyproject.toml").write_text(PROJECT)
        (tmp_path / "project/crossing.py").write_text(SOURCE + BUNDLE.format(id=id))
        ours = airflow.deploy(id, pack(tmp_path / "project", tmp_path / "bundle"))
    else:
        ours = airflow.deploy(f"{id}.py", SOURCE + TO_DAG.format(id=id))
    for file in (stock, ours):
        request.addfinalizer(file.remove)
        file.wait()
    run = airflow.trigger(id).wait(400)
    assert result(run, "read") == ["totals.csv", "amount", "225000", "225000"]

    # The killed try left nothing, and the frame between the fused steps was never written.
    folders = [
        key.rpartition("/")[0].removeprefix(f"dagwire/{id}/{run.run_id}/") for key in lake.objects()
    ]
    assert folders == [
        *("extract/try-2", "finish.export/try-1", "split/try-1", "split/try-1"),
        *("subtotal/item-0/try-1", "subtotal/item-1/try-1"),
    ]
    assert list(run.xcoms("extract")) == ["return_value"]
    assert run.value("extract")["shape"] == [100_000, 2]
    assert lake.connection["password"] not in str(run.value("extract")) + run.log("extract")
    follower = airflow.trigger(f"{id}_stock", {"dag": id, "run": run.run_id})
    assert result(follower, "follow") == 450_000


def test_the_elt_example_loads_its_scheduled_day(airflow, shop_port, warehouse, tmp_path):
    address = urlsplit(warehouse)
    login = {"login": address.username, "password": address.password, "schema": address.path[1:]}
    airflow.set_connection(
        "warehouse", "postgres", host=address.hostname, port=address.port, **login
    )
    airflow.set_connection("shop", "http", host="127.0.0.1", port=shop_port)
    airflow.set_variable("lake_url", str(tmp_path / "lake"))
    (file,) = deploy_through_to_dag(airflow, EXAMPLES / "elt")
    try:
        (run,) = wait_for(lambda: airflow.runs("daily_orders"), "the scheduled run")
        assert result(run.wait(400), "load") == 144
    finally:
        file.remove()
