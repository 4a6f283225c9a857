"""The vendored schema is applied to the Dag and to every task."""

import pytest

from dagwire import each
from dagwire._registry import plan_of
from dagwire._serialization import serialize_dag
from dagwire_codegen.schema_validation import validate
from tests.serialization.compare import ours


@pytest.fixture
def serialized():
    def wire(f):
        f.override(id="twin").number()
        f.expand.add(each([1]), f.number())

    return serialize_dag(plan_of(ours(wire)))


def task(serialized, task_id):
    return next(t["__var"] for t in serialized["dag"]["tasks"] if t["__var"]["task_id"] == task_id)


def only_message(serialized):
    (problem,) = validate(serialized)
    return problem.message


def test_a_bad_dag_key_is_named(serialized):
    serialized["dag"]["catchup"] = "yes"
    assert "Dag 'oracle' breaks Airflow's schema at $.dag.catchup" in only_message(serialized)


@pytest.mark.parametrize(
    "bad", [{"retries": "2"}, {"retry_delay": -1}, {"downstream_task_ids": [1]}]
)
def test_a_bad_task_key_is_named_even_after_a_sound_task_like_it(serialized, bad):
    task(serialized, "number").update(bad)
    message = only_message(serialized)
    assert "task 'number' of Dag 'oracle'" in message
    assert f"$.{next(iter(bad))}" in message


def test_a_mapped_tasks_options_are_checked_too(serialized):
    task(serialized, "add")["partial_kwargs"]["pool"] = 3
    assert "task 'add' of Dag 'oracle' breaks Airflow's schema at $.pool" in only_message(
        serialized
    )
