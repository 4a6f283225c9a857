"""Handlers for a stock Dag's `@task.stub` tasks, on real Airflow."""

from __future__ import annotations

from collections.abc import Iterator

import pytest

from tests.live.deploying import Project, failure, result
from tools.local_airflow import LocalAirflow, Run

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def project(airflow: LocalAirflow, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Project]:
    project = Project(airflow, "stubs", tmp_path_factory.mktemp("stubs"))
    dag_file = project.deploy(project.folder / "stub_dag.py")
    project.deploy(project.pack(), handlers=True)
    dag_file.wait()
    yield project
    project.remove()


@pytest.fixture(scope="module")
def run(project: Project) -> Run:
    return project.trigger("stubs")


def test_stock_results_arrive_as_the_declared_types(run: Run) -> None:
    assert result(run, "typed") == (
        "Everything(lines=[Line(at=datetime.datetime(2026, 7, 1, 12, 0, "
        "tzinfo=zoneinfo.ZoneInfo(key='Europe/Paris')), price=Decimal('1.10'))], "
        "day=datetime.date(2026, 1, 2), wait=datetime.timedelta(seconds=90), "
        "key=UUID('00000000-0000-0000-0000-000000000001'), pair=(1, 'a'), tags={'x'}, "
        "model={'since': datetime.date(2020, 1, 1)})"
    )


def test_a_stock_task_takes_one_key_of_a_handlers_result(run: Run) -> None:
    assert result(run, "listed") == [3, 9, 6]


def test_arguments_bind_by_position_whatever_their_names(run: Run) -> None:
    assert result(run, "by_position") == [1, "{{ ds }}", 0.5, True, False, "{{ ds }}"]


def test_a_task_input_binds_by_name_and_logs_what_nothing_matched(run: Run) -> None:
    assert result(run, "by_name") == ["uk", "nightly", None, 10]
    [warning] = [r["event"] for r in run.records("by_name") if "field 'limit'" in r["event"]]
    assert "RegionCode" in warning


def test_an_upstream_that_pushed_nothing_gives_none_to_an_optional_parameter(run: Run) -> None:
    assert result(run, "optional") is True


@pytest.mark.parametrize(
    ("task_id", "words"),
    [
        ("too_few", ["BindingError", "right"]),
        ("swapped", ["BindingError", "order"]),
        ("folded_together", ["BindingError", "region", "Re_gion"]),
        ("unmatched", ["BindingError", "region", "zone"]),
        ("required", ["MissingXComError", "'value'", "'nothing'"]),
        ("mistyped", ["'value'", "int", "str"]),
        ("slow", ["execution_timeout"]),
        ("unhandled", ["no handler for task 'unhandled'"]),
    ],
)
def test_a_call_that_does_not_fit_fails_by_name(run: Run, task_id: str, words: list[str]) -> None:
    log = failure(run, task_id)
    assert [word for word in words if word not in log] == [], log


def test_a_stock_task_maps_over_a_handlers_list(run: Run) -> None:
    assert [run.wait().value("double", index) for index in (0, 1)] == [2, 4]


def test_a_mapped_stub_fails_rather_than_use_its_handlers_defaults(run: Run) -> None:
    assert run.wait().states()["mapped[0]"] == "failed"
    assert "no arguments to a mapped stub" in run.log("mapped", map_index=0)


def test_a_handler_emits_its_outlets_event(airflow: LocalAirflow, run: Run) -> None:
    sql = "SELECT source_task_id FROM asset_event WHERE source_run_id = ?"
    assert airflow.query(sql, run.wait().run_id) == [{"source_task_id": "makes"}]


def test_handlers_may_also_sit_beside_the_dag_file(project: Project) -> None:
    project.deploy(project.folder / "dist" / "bundle")
    assert result(project.trigger("beside"), "required") == 7
