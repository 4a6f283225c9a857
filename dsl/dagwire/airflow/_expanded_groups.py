"""`for_each` and `repeat` as Airflow's mapped task group and task loop."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.sdk.definitions._internal.expandinput import DictOfListsExpandInput
from airflow.sdk.definitions.taskgroup import MappedTaskGroup

from dagwire._serialization.groups import loop_settings
from dagwire.airflow._expanding import counted

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, GroupPlan


def empty_group(plan: DagPlan, group: GroupPlan, **settings: Any) -> sdk.TaskGroup:
    """Return a task group of the kind that `group` needs. `settings` go to its constructor."""
    if group.for_each:  # Its list may come from a task that is not in the Dag yet.
        return MappedTaskGroup(group.name, expand_input=DictOfListsExpandInput({}), **settings)
    if not group.loop:
        return sdk.TaskGroup(group.name, **settings)
    fields = loop_settings(plan, group.loop)
    limits = {name: fields.pop(name) for name in ("max_iterations", "has_until")}
    loops = import_module("airflow.sdk.definitions._internal.loop")  # New in Airflow 3.4.
    made: sdk.TaskGroup = loops.LoopTaskGroup(group.name, **limits, **settings)
    for name, task_id in fields.items():
        setattr(made, name, task_id)
    return made


def give_list(made: sdk.TaskGroup, group: GroupPlan) -> None:
    """Tell a mapped group what to expand over, once every task is in the Dag."""
    if group.for_each and isinstance(made, MappedTaskGroup):
        items = counted(group.for_each.item.source, made.dag)
        made._expand_input = DictOfListsExpandInput({group.for_each.name: items})
