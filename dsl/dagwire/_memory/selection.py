"""Chooses the tasks that must run so that one task can."""

from __future__ import annotations

from collections.abc import Collection

from msgspec.structs import replace

from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._planner.order import reachable


def select(plan: DagPlan, only: str | None, mocked: Collection[str]) -> tuple[DagPlan, list[str]]:
    """Return the plan to follow, and the ids of the tasks to run: `only` and what it needs.

    A mock stands in for its task's result, so what is upstream of it alone does not run.
    """
    if only not in plan.tasks:
        return plan, list(plan.tasks)
    loop = plan.tasks[only].loop  # Without its gate, a loop would end after one pass.
    ends = {id for id in mocked if id in plan.tasks and _runs_once(plan.tasks[id])}
    upstream = {id: () if id in ends else task.upstream for id, task in plan.tasks.items()}
    needed = reachable([only, loop.gate] if loop else [only], upstream)
    # A setup that runs must be torn down.
    setups = [id for id in needed if plan.tasks[id].role == "setup"]
    needed.update(
        id for setup in setups for id in plan.downstream[setup] if plan.tasks[id].role == "teardown"
    )
    cut = {id for id in ends & needed if not needed.issuperset(plan.tasks[id].upstream)}
    if cut:
        tasks = plan.tasks | {id: _cut_off(plan.tasks[id], needed) for id in cut}
        downstream = {
            id: [other for other in following if id in needed or other not in cut]
            for id, following in plan.downstream.items()
        }
        plan = replace(plan, tasks=tasks, downstream=downstream)
    return plan, [id for id in plan.tasks if id in needed]


def _runs_once(task: TaskPlan) -> bool:
    """Return whether it has one instance. Otherwise its upstreams must run, to say how many."""
    return not (task.is_mapped or task.for_each or task.loop)


def _cut_off(task: TaskPlan, needed: set[str]) -> TaskPlan:
    """Return the task with no parameters, waiting only for the upstreams that run anyway."""
    body = object.__new__(type(task.body))
    vars(body).update(vars(task.body))
    body.signature = replace(task.body.signature, parameters=(), data={})
    upstream = tuple(id for id in task.upstream if id in needed)
    return replace(task, body=body, upstream=upstream, inputs={}, guards=())
