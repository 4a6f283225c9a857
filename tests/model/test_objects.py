"""DagDef, TaskDef and Bundle."""

import functools
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import pytest
from dateutil import tz
from hypothesis import given, settings
from hypothesis import strategies as st

import dagwire
from dagwire import Asset, Bundle, DagDef, DagError, Intervals, TaskDef, TaskHandler
from dagwire._model import defs
from dagwire._model.option_values import OptionError, checked_value
from dagwire._registry import plan_of
from dagwire.testing import run
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS

T = TypeVar("T")
NAMELESS = datetime(2026, 1, 1, tzinfo=tz.gettz("America/Chicago"))


def one() -> int:
    return 1


def add(n: int, more: int = 1) -> int:
    return n + more


def dag_of(*tasks, id="d"):
    return functools.reduce(DagDef.add_task, tasks, DagDef(id))


def test_a_task_among_the_inputs_is_also_an_edge():
    first = TaskDef("first", one)
    second = TaskDef("second", add).inputs(first, more=10)
    result = run(dag_of(second, first).add_task(TaskDef("third", one), [second]))
    assert [(id, task.value) for id, task in result.tasks.items()] == [
        ("first", 1),
        ("second", 11),
        ("third", 1),
    ]


def test_partials_bound_methods_and_callable_objects_can_be_bodies():
    class Scale:
        factor = 3

        def __call__(self, n: int) -> int:
            return n * self.factor

    first = TaskDef("first", functools.partial(add, 1))
    second = TaskDef("second", Scale()).inputs(first)
    third = TaskDef("third", Scale().__call__).inputs(second)
    assert run(dag_of(first, second, third))["third"].value == 18


def test_a_decorator_that_takes_only_positions_gets_them():
    @functools.wraps(add)
    def wrapper(*args):
        return add(*args)

    assert run(dag_of(TaskDef("t", wrapper).inputs(n=1)))["t"].value == 2


def test_marking_a_task_again_leaves_the_first_as_it_was():
    first = dagwire.Builder.Task(retries=1)(lambda: None)
    second = dagwire.Builder.Task(retries=5)(first)
    assert [TaskDef("t", f).options for f in (first, second)] == [{"retries": 1}, {"retries": 5}]


def test_none_cancels_a_default():
    dag = dag_of(TaskDef("t", one).config("execution_timeout", None)).config("end_date", None)
    plan = plan_of(dag.config("task_defaults", dagwire.Builder.Task(execution_timeout="PT1M")))
    assert (plan.options, plan.tasks["t"].options) == ({}, {})


def test_a_cycle_is_refused_with_its_path():
    a, b, c, tail = (TaskDef(id, one) for id in ("a", "b", "c", "tail"))
    a.depends_on(c), b.depends_on(a), c.depends_on(b), tail.depends_on(c)
    with pytest.raises(DagError, match="cycle: c -> a -> b -> c"):
        Bundle(dag_of(tail, a, b, c))


def test_an_upstream_from_another_dag_is_refused():
    theirs = TaskDef("same", one)
    dag_of(theirs, id="other")
    ours = dag_of(TaskDef("same", one), TaskDef("next", add).inputs(theirs))
    with pytest.raises(DagError, match="not in Dag 'd': it belongs to Dag 'other'"):
        Bundle(ours)


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (lambda: [DagDef("d"), DagDef("d")], "duplicate Dag id 'd'"),
        (lambda: [dag_of(TaskDef("t", one), TaskDef("t", one))], "duplicate task id 't'"),
        (lambda: [TaskHandler("d", "t", one), TaskHandler("d", "t", add)], "duplicate handler"),
        (lambda: [DagDef("d"), TaskHandler("d", "t", one)], "has no stubs"),
        (lambda: [DagDef("my dag")], "may hold only"),
        (lambda: [dag_of(TaskDef(7, one))], "must be text"),
        (lambda: [dag_of(TaskDef("t", add))], "needs an input for 'n'"),
        (lambda: [dag_of(TaskDef("t", add).inputs(1, 2, 3))], "but got 3"),
        (lambda: [dag_of(TaskDef("t", add).inputs(1, mor=2))], "did you mean 'more'"),
        (lambda: [dag_of(TaskDef("t", lambda: 1))], "has no type annotation"),
        (lambda: [DagDef("d").config("catchup", True)], "needs a start_date"),
        (lambda: [DagDef("d").config("schedule", "@continuous")], "max_active_runs=1"),
        (lambda: [DagDef("d").config("start_date", NAMELESS)], "does not give its name"),
        (lambda: [dag_of(TaskDef("t", one).config("on_failure_callback", one))], "one argument"),
        (lambda: [int], "is not a Dag"),
    ],
)
def test_a_bundle_refuses_each_mistake_at_a_line_of_this_file(items, message):
    with pytest.raises(DagError, match=message) as caught:
        Bundle(*items())
    assert {problem.span.path for problem in caught.value.problems} == {__file__}


def test_a_type_variable_is_refused():
    def same(value: list[T]) -> None: ...

    with pytest.raises(DagError, match="TypeVar T"):
        Bundle(TaskHandler("d", "t", same))


def test_a_handler_is_found_without_a_runtime():
    bundle = Bundle(dag_of(TaskDef("t", one))).register(TaskHandler("py", "t", add))
    found = [bundle.get_task_handler(dag, "t") for dag in ("d", "py", "missing")]
    assert found == [one, add, None]


def test_a_change_after_registering_is_not_ignored():
    task = TaskDef("t", one)
    bundle = Bundle(dag_of(task))
    task.config("retries", 2)
    assert bundle.plans["d"].tasks["t"].options == {"retries": 2}


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("retires", 1, "did you mean 'retries'"),
        ("schedule", "@daily", "write it in Builder.Dag"),
        ("retries", "3", "whole number"),
        ("retries", True, "whole number"),
        ("retries", -1, "whole number"),
        ("pool_slots", 0, "from 1"),
        ("retry_delay", "5m", "PT5M"),
        ("retry_delay", timedelta(-1), "positive"),
        ("execution_timeout", "-PT1S", "positive"),
        ("start_date", "January", "offset"),
        ("trigger_rule", "all_sucess", "did you mean 'all_success'"),
        ("outlets", ["orders"], "list of assets"),
    ],
)
def test_config_checks_a_task_option_at_once(key, value, message):
    with pytest.raises(DagError, match=message):
        TaskDef("t", one).config(key, value)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("timezone", "America/Chicgo", "did you mean 'America/Chicago'"),
        ("tags", "sales", "a list like"),
        ("schedule", timedelta(0), "positive timedelta"),
        ("schedule", Intervals("@once"), "Intervals"),
        ("params", {"a": 1}, "dataclass"),
    ],
)
def test_config_checks_a_dag_option_at_once(key, value, message):
    with pytest.raises(DagError, match=message):
        DagDef("d").config(key, value)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from([*DAG_FIELDS.values(), *TASK_FIELDS.values()]),
    st.text("PTDHMSWZ0123456789-+:./", max_size=25) | st.floats() | st.integers() | st.binary(),
)
def test_any_option_text_is_accepted_for_good_or_refused_by_name(field, value):
    try:
        checked = checked_value(field, value)
    except OptionError as error:
        assert field.name in str(error)
    else:
        assert checked_value(field, checked) == checked


@pytest.mark.parametrize(
    ("zone", "expected"),
    [(UTC, "UTC"), (ZoneInfo("Asia/Tokyo"), "Asia/Tokyo"), (timezone(timedelta(hours=2)), 7200)],
)
def test_the_time_zone_defaults_to_the_start_dates(zone, expected):
    dag = DagDef("d").config("start_date", datetime(2026, 1, 1, tzinfo=zone))
    assert plan_of(dag).timezone == expected
    assert plan_of(dag.config("timezone", "Europe/Paris")).timezone == "Europe/Paris"


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("S3://bucket/key/?b=1&a=2#top", "s3://bucket/key?a=2&b=1"),
        ("ftp://me:secret@host/file", "ftp://host:21/file"),
        ("postgresql://db/shop/public/orders", "postgres://db:5432/shop/public/orders"),
        ("orders/", "orders/"),
    ],
)
def test_asset_uris_are_spelled_as_airflow_spells_them(written, normal):
    assert Asset("orders", uri=written).uri == normal


def test_a_chain_of_20_000_tasks_builds_and_runs():
    tasks = [TaskDef("t0", one)]
    for number in range(1, 20_000):
        tasks.append(TaskDef(f"t{number}", add).inputs(tasks[-1]))
    assert run(dag_of(*reversed(tasks)))["t19999"].value == 20_000


def test_a_dag_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(defs, "MAX_TASKS", 2)
    with pytest.raises(DagError, match="at most 2 tasks"):
        dag_of(*(TaskDef(id, one) for id in "abc"))


def test_references_nested_past_the_limit_are_refused():
    def keep(anything: Any) -> None: ...

    nested = functools.reduce(lambda inner, _: dagwire.gather([inner]), range(5000), 1)
    with pytest.raises(DagError, match="nested over 100"):
        Bundle(dag_of(TaskDef("t", keep).inputs(nested)))


def test_every_public_name_loads_without_airflow_or_a_build_time_library():
    program = "from dagwire import *; import dagwire.testing, sys; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    loaded = {name.partition(".")[0] for name in modules if not name.startswith("_")}
    assert loaded - sys.stdlib_module_names <= {
        *("dagwire", "dagwire_generated", "msgspec", "typing_extensions", "sitecustomize"),
    }


def test_type_checkers_see_the_same_public_names_as_python():
    with open(dagwire.__file__) as source:
        declared = [line.split()[-1] for line in source if line.startswith("    from ")]
    assert sorted(declared) == dagwire.__all__
