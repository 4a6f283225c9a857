"""Serializes one task, with only what the scheduler needs to know.

Its arguments stay in the bundle. Sending them as `_arg_bindings` would need `is_stub`, which makes
the API server load the whole Dag to start one task, and that form cannot express most inputs.
Callbacks are not announced either: the scheduler would send them to a Python Dag file.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from dagwire._model.expansions import GATE_TYPE
from dagwire._model.inputs import Collection, Constant, GroupItem, Input, Item, Result
from dagwire._serialization.assets import inlet_or_outlet
from dagwire._serialization.encoding import Json, schema_options, tag, tagged
from dagwire._values.jsonb import with_stand_ins
from dagwire._values.notes import without_notes
from dagwire_generated.fields import TASK_FIELDS

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan

TASK_TYPE = "DagwireTask"


def serialize_task(task: TaskPlan, dag: DagPlan, queue: str | None, terse: bool) -> Json:
    """Return one entry of a serialized Dag's `tasks`. See `serialize_dag` for the arguments."""
    node: Json = {
        "task_id": task.id,
        "task_type": getattr(task.body, "operator_name", TASK_TYPE),
        "_task_module": "dagwire",
    }
    if task.for_each or task.loop:  # Airflow does not work this out when it loads a Dag.
        node["_needs_expansion"] = task.for_each is not None or task.is_mapped
    if task.gate:
        node["task_type"] = GATE_TYPE
    if not terse:
        node.update(ui_color="#fff", ui_fgcolor="#000", template_fields=[])
    if downstream := dag.downstream.get(task.id):
        node["downstream_task_ids"] = sorted(downstream)
    if task.can_skip:
        node["_can_skip_downstream"] = True
    settings = _settings(task, queue)
    # As in a Python Dag, a task's dates can only narrow its Dag's.
    for key, narrower in (("start_date", max), ("end_date", min)):
        if key in settings:
            own, dags = settings.pop(key), dag.options.get(key)
            node[key] = own if dags is None else narrower(own, dags.timestamp())
    if items := task.items:
        if "_task_display_name" in settings:  # A mapped task keeps its constructor's spelling.
            settings["task_display_name"] = settings.pop("_task_display_name")
        settings = {
            "_is_mapped": True,
            "_disallow_kwargs_override": False,
            "_expand_input_attr": "expand_input",
            "expand_input": expand_input(items),
            "partial_kwargs": settings,
        }
    node.update(settings)
    return tag("operator", node)


def _settings(task: TaskPlan, queue: str | None) -> Json:
    settings = schema_options(task.options, TASK_FIELDS)
    if queue is not None:
        settings.setdefault("queue", queue)
    if config := task.options.get("executor_config"):
        settings["executor_config"] = tagged(config)
    if doc := task.body.doc:
        settings.setdefault("doc_md", doc)
    if settings.get("wait_for_downstream"):
        # The scheduler reads `wait_for_downstream` only if `depends_on_past` is set.
        settings["depends_on_past"] = True
    for key in ("inlets", "outlets"):
        if assets := task.options.get(key):
            settings[key] = [inlet_or_outlet(asset) for asset in assets]
    if task.role == "setup":
        settings["is_setup"] = True
    elif task.is_teardown:
        settings.update(is_teardown=True, trigger_rule=task.trigger_rule)
    return settings


def expand_input(items: Mapping[str, Item | GroupItem]) -> Json:
    """Return the lists that a task or a group is mapped over, for the scheduler to count."""
    lists = {name: _counted(item.source) for name, item in items.items()}
    return {"type": "dict-of-lists", "value": tag("dict", lists)}


def _counted(source: Input) -> object:
    """Return a list as the scheduler counts it, with None for an item that is not known yet."""
    if isinstance(source, Result):
        return tag("xcomref", {"task_id": source.task_id, "key": "return_value"})
    if isinstance(source, Collection):
        return [_counted(item) for item in source.items]
    return (
        tagged(with_stand_ins(without_notes(source.value)))
        if isinstance(source, Constant)
        else None
    )
