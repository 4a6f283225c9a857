"""Comparing what Airflow would store for two of its Dags."""

from airflow.serialization.serialized_objects import DagSerialization

from dagwire._serialization.dag import SOURCE_HEADING
from tests.serialization.compare import describe_dag, load_stock


def assert_stored_alike(dag, stock):
    found, wanted = _tasks(dag), _tasks(stock)
    assert sorted(found) == sorted(wanted)
    for id, task in wanted.items():
        assert found[id] == task, _differences(found[id], task)
    found, wanted = describe_dag(load_stock(dag)), describe_dag(load_stock(stock))
    # Only `to_dag` adds the wiring's source to the documentation.
    found["doc_md"] = (found["doc_md"] or "").partition(SOURCE_HEADING)[0].rstrip() or None
    assert found == wanted, _differences(found, wanted)


def _tasks(dag):
    tasks = (task["__var"] for task in DagSerialization.to_dict(dag)["dag"]["tasks"])
    return {task["task_id"]: task for task in tasks}


def _differences(found, wanted):
    pairs = {key: (found.get(key), wanted.get(key)) for key in found | wanted}
    return {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
