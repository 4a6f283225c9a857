"""Where the steps of one Airflow task meet the rest of the Dag."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan


def holds(plan: DagPlan, outer: str | None, group: str | None) -> bool:
    """Return whether `outer` is the group `group`, or a group around it."""
    while group is not None and group != outer:
        group = plan.groups[group].parent
    return group is not None


def runs_per_item(plan: DagPlan, step: TaskPlan) -> bool:
    """Return whether the fused group around `step` is a `for_each`, or lies inside one."""
    return step.for_each is not None and holds(plan, step.for_each.group, step.fused)


def followers_outside(plan: DagPlan, steps: Sequence[str]) -> dict[str, list[str]]:
    """Return each other task that waits for some of `steps`, with those. Alerts are left out."""
    inside, followers = set(steps), dict[str, list[str]]()
    for step in steps:
        for id in plan.downstream[step]:
            if id not in inside and plan.tasks[id].role != "alert":
                followers.setdefault(id, []).append(step)
    return followers


def last_steps(plan: DagPlan, steps: Sequence[str]) -> list[str]:
    """Return the steps that a task outside waits for, and the work that no other work follows."""
    exits = {id for ids in followers_outside(plan, steps).values() for id in ids}
    tasks = plan.tasks
    return [
        id
        for id in steps
        if id in exits
        or (not tasks[id].is_teardown and all(tasks[f].is_teardown for f in plan.downstream[id]))
    ]
