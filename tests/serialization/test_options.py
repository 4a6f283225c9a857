"""Every option in the field table loads as the same option does in a stock Dag."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from airflow.sdk import DAG

from dagwire import Builder, each
from dagwire._registry import plan_of
from dagwire._serialization import serialize_dag
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS, Field
from tests.serialization.compare import Step, assert_same, describe_dag, describe_task, load, ours
from tests.serialization.steps_ref import DocumentedRef

pytestmark = pytest.mark.filterwarnings("ignore:Setting email")

START = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)
DAY = timedelta(days=1)
SAMPLES = {
    "str": ["some text", 'naïve {{ ds }} "text"\n'],
    "bool": [True, False],
    "int": [1, 7],
    "float": [0.0, 2.5],
    "duration": [timedelta(seconds=90.5), timedelta(days=2)],
    "datetime": [START, START.astimezone(timezone(timedelta(hours=5, minutes=30)))],
    "strings": [["b", "a"], []],
}
EMAIL = {"email": "ops@example.com"}


def cases(fields: dict[str, Field]) -> list:
    return [
        pytest.param({name: value}, id=f"{name}-{value}")
        for name, field in fields.items()
        if field.kind != "virtual"
        for value in field.choices or SAMPLES[field.kind]
    ]


def with_what_it_needs(option: dict) -> dict:
    return option | {"start_date": START} if "catchup" in option else option


@pytest.mark.parametrize("option", cases(DAG_FIELDS))
def test_dag_option(option):
    option = with_what_it_needs(option)
    with DAG("oracle", **option) as stock:
        Step(task_id="number")
    assert_same(ours(**option), stock)


@pytest.mark.parametrize("option", cases(TASK_FIELDS))
def test_task_option(option):
    with DAG("oracle") as stock:
        Step(task_id="number") >> Step(task_id="add", **option, **EMAIL)
    assert_same(ours(lambda f: f.after(f.number()).override(**option).add()), stock)


@pytest.mark.parametrize("option", cases(TASK_FIELDS))
def test_mapped_task_option(option):
    # `Step(...)` makes this follow by itself, and `Step.partial(...)` forgets to.
    implied = {"depends_on_past": True} if option.get("wait_for_downstream") else {}
    with DAG("oracle") as stock:
        mapped = Step.partial(task_id="add", **option, **implied, **EMAIL).expand(a=[1, 2])
        Step(task_id="number") >> mapped
    dag = ours(lambda f: f.after(f.number()).override(**option).expand.add(each([1, 2])))
    assert_same(dag, stock)


def test_the_comparison_sees_every_option():
    def loaded_dag(option):
        return describe_dag(load(ours(**with_what_it_needs(option))))

    def loaded_task(option):
        dag = ours(lambda f: f.after(f.number()).override(**option).add())
        return describe_task(load(dag).task_dict["add"])

    for fields, loaded in ((DAG_FIELDS, loaded_dag), (TASK_FIELDS, loaded_task)):
        options = [case.values[0] for case in cases(fields)]
        seen = {name for option in options if loaded(option) != loaded({}) for name in option}
        assert seen == {name for name, field in fields.items() if field.kind != "virtual"}


def test_iso_8601_text_means_what_the_objects_do():
    with DAG("oracle", start_date=START, dagrun_timeout=timedelta(hours=1.5)) as stock:
        Step(task_id="number", retry_delay=timedelta(days=1, seconds=5), end_date=START + DAY)
    dag = ours(
        lambda f: f.override(retry_delay="P1DT5S", end_date="2026-01-03T04:04:05+01:00").number(),
        start_date="2026-01-02T03:04:05Z",
        dagrun_timeout="PT1H30M",
    )
    assert_same(dag, stock)


@pytest.mark.parametrize("shift", [-DAY, DAY])
def test_a_tasks_dates_only_narrow_its_dags(shift):
    dags = {"start_date": START, "end_date": START + 9 * DAY}
    own = {name: date + shift for name, date in dags.items()}
    with DAG("oracle", **dags) as stock:
        Step(task_id="number", **own)
        Step.partial(task_id="add", **own).expand(a=[1])

    def wire(f):
        f.override(**own).number()
        f.override(**own).expand.add(each([1]))

    assert_same(ours(wire, **dags), stock)


def test_task_defaults_are_default_args():
    with DAG("oracle") as stock:
        Step(task_id="number", retries=2, owner="data")
        Step(task_id="add", retries=0, owner="data")
    dag = ours(
        lambda f: (f.number(), f.override(retries=0).add()),
        task_defaults=Builder.Task(retries=2, owner="data"),
    )
    assert_same(dag, stock)


def test_the_bundles_queue_goes_to_tasks_that_name_none():
    with DAG("oracle") as stock:
        Step(task_id="number", queue="dagwire")
        Step(task_id="flag", queue="gpu")
        Step.partial(task_id="add", queue="dagwire").expand(a=[1])
    dag = ours(lambda f: (f.number(), f.override(queue="gpu").flag(), f.expand.add(each([1]))))
    assert_same(dag, stock, queue="dagwire")


def test_docstrings_are_shown_unless_doc_md_is_written():
    with DAG("oracle") as stock:
        Step(task_id="documented", doc_md="Loads the *orders*.\n\nTwice, if need be.")
        Step(task_id="written", doc_md="Other words.")
    dag = ours(
        lambda f: (f.documented(), f.override(id="written", doc_md="Other words.").documented())
    )
    assert_same(dag, stock)


def test_a_class_docstring_is_the_dags_doc_md():
    assert load(DocumentedRef.build()).doc_md == "Sales, *daily*."
    assert load(DocumentedRef.build(doc_md="Other words.")).doc_md == "Other words."


def test_unwritten_options_are_left_to_airflow():
    dag = serialize_dag(plan_of(ours()))["dag"]
    (task,) = dag["tasks"]
    assert {field.key for field in DAG_FIELDS.values()} & set(dag) == {"timezone", "params"}
    assert not {field.key for field in TASK_FIELDS.values()} & set(task["__var"])


def test_callbacks_are_not_announced_to_a_scheduler_that_cannot_send_them():
    callbacks = dict.fromkeys(
        ["on_success_callback", "on_retry_callback", "on_failure_callback"], print
    )
    with DAG("oracle") as stock:
        Step(task_id="number")
    assert_same(ours(lambda f: f.override(**callbacks).number()), stock)
