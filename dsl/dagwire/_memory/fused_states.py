"""How the steps of a fused group add up to the state of one Airflow task."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from dagwire._memory.trigger_rules import States
from dagwire._planner.boundaries import last_steps, runs_per_item

if TYPE_CHECKING:
    from dagwire._memory.results import TaskResult
    from dagwire._model.plan import DagPlan


def breakage(
    results: Mapping[str, TaskResult], steps: Collection[str], last: Collection[str], item: int = -1
) -> str | None:
    """Return the state of a step that fails the fused task, if any. `item` picks one instance.

    Any step that failed does. One that never ran because of a failure outside does so only if it
    is among the `last`, since a later step may have made up for it.
    """
    if any("failed" in _states(ran, item) for id in steps for ran in _passes(results[id])):
        return "failed"
    if any("upstream_failed" in _states(results[id], item) for id in last):
        return "upstream_failed"
    return None


def show_as_one_task(
    plan: DagPlan,
    steps: list[str],
    results: Mapping[str, TaskResult],
    states: dict[str, States],
    item_states: dict[str, list[str]],
) -> set[int]:
    """Give later tasks the states for these steps that they would see on Airflow.

    Returns the `map_index` of each instance of the fused task that has not succeeded for a failure.
    """
    last = [id for id in last_steps(plan, steps) if id in results]
    count = max(len(item_states.get(id, ())) for id in steps)
    if count and runs_per_item(plan, plan.tasks[steps[0]]):
        broken = [breakage(results, steps, last, item) for item in range(count)]
        for id in item_states.keys() & steps:
            item_states[id] = [new or old for new, old in zip(broken, item_states[id], strict=True)]
            states[id] = States(item_states[id])
        return {item for item, state in enumerate(broken) if state}
    if state := breakage(results, steps, last):
        for id in steps:
            states[id] = States([state])
            item_states.pop(id, None)
    return {-1} if state else set()


def _passes(result: TaskResult) -> list[TaskResult]:
    return result.passes or [result]


def _states(result: TaskResult, item: int) -> Iterator[str]:
    instances = result.instances if item < 0 else result.instances[item : item + 1]
    return (each.state for each in instances or [result])
