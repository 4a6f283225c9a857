"""`check` and `pack` compare the project with the stock Dags beside it."""

import pytest

STOCK = """
from airflow.providers.standard.triggers.file import FileDeleteTrigger
from airflow.sdk import DAG, Asset, AssetWatcher, BaseOperator

watcher = AssetWatcher(name="gone", trigger=FileDeleteTrigger(filepath="/data/flag"))
with DAG("stock", schedule=Asset("watched", watchers=[watcher]) & Asset("plain")):
    outlets = [Asset("noted", group="lake", extra={"team": "a"}), Asset("placed", uri="x://a")]
    BaseOperator(task_id="write", outlets=[*outlets, Asset("named", extra={"team": "a"})])
"""
DEMO = """
from dagwire import Asset
@Builder.Dag(schedule=Asset("watched") | Asset("plain") | Asset.ref("named"))
class Demo:
    @Builder.Task(inlets=[Asset("noted")])
    def read(self) -> None: ...
    @wiring
    def flow(f: DemoRef) -> None:
        f.read()
"""
ENTRY = """
from dagwire import Asset, DagDef, TaskDef
from dagwire.airflow import to_dag

def work() -> None: ...
to_dag(DagDef("entry").config("schedule", Asset("placed")).add_task(TaskDef("work", work)))
"""


@pytest.fixture(autouse=True)
def _packing_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DAGWIRE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def test_an_asset_that_a_stock_dag_defines_otherwise_is_refused(cli):
    cli.write("stock.py", STOCK)
    cli.write("entry.py", ENTRY)
    cli.dag(DEMO)
    result = cli("check")
    assert [error.partition("error: ")[2].partition(" from ")[0] for error in result.errors] == [
        "the asset 'watched' differs in its watchers",
        "the asset 'noted' differs in its group and extra",
        "the asset 'placed' differs in its uri",
    ]
    assert "Asset.ref('watched')" in result.err


STUBS = """
from datetime import timedelta
from airflow.sdk import DAG, Asset, task

@task.stub(execution_timeout=timedelta(minutes=1), on_failure_callback=print, email="a@b")
def fetch() -> dict[str, int]: ...

@task.stub(execution_timeout=timedelta(minutes=1), outlets=[Asset("a"), Asset("b")])
def count() -> dict[str, int]: ...

@task.stub(on_failure_callback=print)
def in_another_language(): ...

@task
def show(rows): ...

with DAG("mixed"):
    show(fetch()["rows"]) >> in_another_language()
    show(count()["rows"])
"""
HANDLERS = """
from dataclasses import dataclass
from dagwire import Asset
@dataclass
class Counted:
    rows: int
@Builder.Dag(id="mixed")
class Demo:
    @Builder.Task(execution_timeout="PT1M")
    def fetch(self) -> dict[str, int]: return {"rows": 1}
    @Builder.Task(execution_timeout="PT1H", outlets=[Asset("a")])
    def count(self) -> Counted: return Counted(1)
"""


def test_an_option_on_a_stub_that_its_handler_would_ignore_is_refused(cli):
    cli.write("stubs.py", STUBS)
    cli.dag(HANDLERS)
    errors = [error.partition("error: ")[2] for error in cli("check").errors]
    assert [error.partition(" would ")[0] for error in errors] == [
        "on_failure_callback on the stub 'fetch'",
        "email on the stub 'fetch'",
        "multiple_outputs on the stub 'fetch'",
        "execution_timeout on the stub 'count'",
        "outlets on the stub 'count'",
    ]


def test_pack_refuses_the_same_even_if_its_path_holds_one_side(cli):
    cli.write("pyproject.toml", '[project]\nname = "demo"\nversion = "1"\n')
    cli.write("dags/stock.py", STOCK)
    cli.write("dags/stubs.py", STUBS)
    cli.write("dags/broken.py", "from airflow.sdk import DAG\nimport not_installed\n")
    cli.write("ours/handlers.py", "from dagwire import Builder\n" + HANDLERS)
    cli.write("ours/entry.py", PACKED)
    cli("gen")
    errors = "\n".join(cli("pack", "ours", "-o", "bundle").errors)
    assert "the asset 'watched' differs in its watchers" in errors
    assert "on_failure_callback on the stub 'fetch'" in errors
    assert "not_installed" not in errors


PACKED = """
from dagwire import Asset, DagDef, TaskDef
def work() -> None: ...
dag = DagDef("entry").config("schedule", Asset("watched")).add_task(TaskDef("work", work))
"""


def test_a_schedule_that_stock_dags_would_read_otherwise_gets_a_warning(cli, monkeypatch):
    monkeypatch.setenv("AIRFLOW__CORE__DEFAULT_TIMEZONE", "Asia/Tokyo")
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS", "True")
    source = "from dagwire import DagDef, TaskDef\ndef work() -> None: ...\n"
    source += 'dag = DagDef("d").config("schedule", "@daily").add_task(TaskDef("work", work))'
    cli.write("one.py", source)
    result = cli("check")
    assert result.status == 0
    assert "one.py:3:38: warning: this schedule runs in UTC" in result.err
    assert "one.py:3:38: warning: this schedule gives an empty data interval" in result.err
