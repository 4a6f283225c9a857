"""Adds tasks that fail the run when a step fails. Airflow looks only at a run's last tasks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from dagwire._model.inputs import Constant, GroupItem, Result
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._planner.added_tasks import OUTCOME
from dagwire._planner.draft import inherited_options

if TYPE_CHECKING:
    from dagwire._planner.fused_task import FusedTask

_PASS_ON_FAILURE = ("all_success", "none_failed", "none_failed_min_one_success")


def outcome_tasks(
    plan: DagPlan, lowered: DagPlan, fused: Sequence[FusedTask]
) -> Iterator[TaskPlan]:
    """Yield a last task for each task whose failure would leave the run green only once fused.

    That happens when a step was a last task, and what follows its group's other steps runs whether
    they fail or not; and before a fused `for_each` that may have no items.
    """
    fatal_steps, fatal = set[str](), set[str]()
    for task in reversed(plan.tasks.values()):
        if _fails_the_run(task, plan.tasks, plan.downstream, fatal_steps):
            fatal_steps.add(task.id)
    needed = fatal_steps | {each.id for each in fused if not fatal_steps.isdisjoint(each.ids)}
    for task in reversed(lowered.tasks.values()):
        if _fails_the_run(task, lowered.tasks, lowered.downstream, fatal):
            fatal.add(task.id)
        elif task.id in needed and not task.loop:
            fatal.add(task.id)
            yield TaskPlan(
                dag_id=plan.id,
                id=f"{task.id}__outcome",
                body=OUTCOME,
                options=inherited_options(task),
                upstream=(task.id,),
                group=plan.groups[task.for_each.group].parent if task.for_each else task.group,
                added=True,
                site=task.site,
            )


def _fails_the_run(
    task: TaskPlan,
    tasks: Mapping[str, TaskPlan],
    downstream: Mapping[str, list[str]],
    fatal: set[str],
) -> bool:
    work = [tasks[id] for id in downstream[task.id] if not tasks[id].is_teardown]
    if not work:
        return not task.is_teardown
    return any(other.id in fatal and _fails_after(other, task.id) for other in work)


def _fails_after(task: TaskPlan, failed: str) -> bool:
    """Return whether a failure of its upstream `failed` always keeps `task` from succeeding."""
    fusion = task.fusion
    if not (fusion and fusion.upstreams):
        return task.trigger_rule in _PASS_ON_FAILURE
    if source := fusion.items.source if isinstance(fusion.items, GroupItem) else fusion.items:
        if isinstance(source, Result) and source.task_id == failed:
            return True
        if source == Constant([]) or isinstance(source, Result):
            return False  # With no items it is skipped, and never looks at its upstreams.
    broken = {id for id, upstream in fusion.upstreams.items() if upstream.task_id == failed}
    for step in map(fusion.dag.tasks.__getitem__, fusion.steps):
        if step.trigger_rule in _PASS_ON_FAILURE and not broken.isdisjoint(step.upstream):
            broken.add(step.id)
    return not broken.isdisjoint(fusion.last)
