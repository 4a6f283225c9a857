"""Loads a Dag of ours and a stock one with Airflow's deserializer, and describes each as data."""

import json
from typing import Any

from airflow.sdk import DAG, BaseOperator
from airflow.serialization.definitions.baseoperator import SerializedBaseOperator
from airflow.serialization.definitions.dag import SerializedDAG
from airflow.serialization.definitions.xcom_arg import SchedulerPlainXComArg
from airflow.serialization.serialized_objects import DagSerialization
from airflow.utils.dag_edges import dag_edges

from dagwire import DagDef
from dagwire._registry import plan_of
from dagwire._serialization import serialize_dag
from dagwire_codegen.schema_validation import validate
from tests.serialization.steps import Wire
from tests.serialization.steps_ref import AnyShapeRef

# Everything else that Airflow serializes is compared.
DAG_FIELDS = SerializedDAG.get_serialized_fields() - {"fileloc", "relative_fileloc"}
TASK_FIELDS = SerializedBaseOperator.get_serialized_fields() - {
    "task_type",  # The operator's class.
    "params",  # A stock task carries a copy of its Dag's, which only its own runner reads.
    "email",  # Not an option of ours. `Step` sets it, or Airflow drops the email_on_* switches.
}


class Step(BaseOperator):
    """The stock equivalent of one of our tasks."""

    def __init__(self, a: Any = None, b: Any = None, record: Any = None, **options: Any) -> None:
        super().__init__(**options)


class Decider(Step):
    inherits_from_skipmixin = True


def ours(wire: Wire = lambda f: f.number(), **options: Any) -> DagDef:
    return AnyShapeRef.build(wire, **options)


def load(dag: DagDef, terse: bool = False, **settings: Any) -> SerializedDAG:
    """As the Dag processor loads a bundle's answer."""
    serialized = serialize_dag(plan_of(dag), terse=terse, **settings)
    assert terse or validate(serialized) == []
    sent = json.loads(json.dumps(serialized, allow_nan=False))
    DagSerialization.fill_config_defaults(sent)
    return DagSerialization.validate_serialized_dag(sent)


def load_stock(dag: DAG) -> SerializedDAG:
    dag.validate()
    return DagSerialization.from_json(DagSerialization.to_json(dag))


def assert_same(dag: DagDef, stock: DAG, **settings: Any) -> None:
    wanted = load_stock(stock)
    for terse in (False, True):
        found = load(dag, terse, **settings)
        assert sorted(found.task_dict) == sorted(wanted.task_dict)
        for task_id, task in found.task_dict.items():
            assert describe_task(task) == describe_task(wanted.task_dict[task_id])
        assert describe_dag(found) == describe_dag(wanted)


def describe_dag(dag: SerializedDAG) -> dict[str, Any]:
    params = {name: dag.params.get_param(name) for name in dag.params}
    return {name: getattr(dag, name, None) for name in DAG_FIELDS} | {
        "timetable": (type(dag.timetable), dag.timetable.serialize()),
        "timezone": dag.timezone.name,
        "task_group": describe_group(dag.task_group),
        "picture": dag_edges(dag),
        "dag_dependencies": dag.dag_dependencies,
        "params": [(name, p.value, p.description, p.schema) for name, p in params.items()],
    }


def describe_group(group: Any) -> dict[str, Any]:
    """Without its lists of linked tasks: `a >> b` and `b << a` differ there, but draw the same."""
    names = "group_id group_display_name prefix_group_id tooltip ui_color ui_fgcolor doc_md"
    return {name: getattr(group, name) for name in names.split()} | {
        "links": (group.upstream_group_ids, group.downstream_group_ids),
        "children": {
            label: describe_group(child) if hasattr(child, "children") else child.task_id
            for label, child in group.children.items()
        },
    }


def describe_task(task: Any) -> dict[str, Any]:
    described = {name: _setting(task, name) for name in TASK_FIELDS} | {
        "weight_rule": type(task.weight_rule),
        "_needs_expansion": bool(task.get_needs_expansion()),
        "upstream_task_ids": task.upstream_task_ids,
        "group": task.task_group.group_id,
        "can_skip": task.inherits_from_skipmixin,
        "is_stub": task.is_stub,
    }
    if task.is_mapped:
        described["expand_input"] = {
            name: ("result", over.operator.task_id, over.key)
            if isinstance(over, SchedulerPlainXComArg)
            else over
            for name, over in task.expand_input.value.items()
        }
    return described


def _setting(task: Any, name: str) -> Any:
    if hasattr(task, name):
        return getattr(task, name)
    return task.partial_kwargs.get(name, getattr(SerializedBaseOperator, name, None))
