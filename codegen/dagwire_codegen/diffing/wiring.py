"""Describes the parts of a dagwire Dag's wiring that Airflow's stored form does not show."""

from __future__ import annotations

from collections import defaultdict
from datetime import timedelta

from dagwire._model.inputs import Item, Result
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._planner.fusing_rules import STEP_OPTIONS
from dagwire._serialization.encoding import Json
from dagwire_codegen.diffing.arguments import described, labelled, wired_call


def wiring_of(plan: DagPlan) -> dict[str, dict[str, Json]]:
    """Describe each task as it was written: by the id of its Airflow task, then by its own."""
    wiring: dict[str, dict[str, Json]] = defaultdict(dict)
    for task in plan.tasks.values():
        parts = _inputs(task) | _conditions(task)
        if task.fused or task.batch:
            parts |= _of_a_step(task)
        wiring[task.steps_of_tasks.get(task.id, task.id)][task.id] = parts
    return dict(wiring)


def store_of(plan: DagPlan) -> Json:
    """Describe the Dag's store for tables and files."""
    store = next((task.store for task in plan.tasks.values() if task.store), None)
    if store is None:
        return {}
    url = store.url if isinstance(store.url, str) else described(store.url)
    return {"store": {"url": url, "conn_id": store.conn_id}}


def _inputs(task: TaskPlan) -> Json:
    if task.added:
        return {name: described(source) for name, source in task.inputs.items()}
    # An operator's stored fields already show the whole results and the mapped items that it takes.
    if isinstance(task.body, OperatorBody):
        shown = Result | Item
        return {
            f"input {name}": described(source)
            for name, source in task.inputs.items()
            if not isinstance(source, shown)
        }
    return labelled(wired_call(task).arguments)


def _conditions(task: TaskPlan) -> Json:
    conditions = {
        f"runs {id} if": described(branch.condition)
        for branch in task.branches
        for id in branch.task_ids
    }
    if task.gate and task.gate.until:
        conditions["until"] = described(task.gate.until)
    return conditions


def _of_a_step(step: TaskPlan) -> Json:
    """Describe what Airflow would store for a task that was neither fused nor batched."""
    parts: Json = {
        name: value.total_seconds() if isinstance(value, timedelta) else value
        for name, value in step.options.items()
        if name in STEP_OPTIONS and isinstance(value, str | int | float | timedelta)
    }
    lists = [described(item.source) for item in step.items.values()]
    if step.for_each:
        lists.append(described(step.for_each.item.source))
    if lists:
        parts["items"] = lists
    if step.gate and step.loop:
        parts["max_iterations"] = step.loop.max_iterations
    if step.fused:
        parts["after"] = sorted(step.upstream)
    if step.batch:
        parts["batch"] = step.batch
    if step.concurrency > 1:
        parts["concurrency"] = step.concurrency
    return parts
