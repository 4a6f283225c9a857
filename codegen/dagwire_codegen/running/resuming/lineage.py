"""Tracks which outcomes of earlier tasks each task instance depends on.

An instance that really runs gets a new stamp, even if it gives the same value again: it may
have rewritten a file or a table that the tasks after it read.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagwire._model.inputs import upstream_ids
from dagwire_codegen.running.resuming.surroundings import digest_of

if TYPE_CHECKING:
    from dagwire._memory.results import TaskResult
    from dagwire._model.plan import DagPlan, TaskPlan


class Lineage:
    """The stamps of a run's tasks. In a loop they are those of the latest pass."""

    def __init__(self, plan: DagPlan) -> None:
        self._plan = plan
        self._of_tasks: dict[str, str] = {}
        self._of_instances: dict[str, dict[int, str]] = {}
        self._shared: dict[str, tuple[str, list[str], frozenset[str]]] = {}

    def inputs(self, task_id: str, map_index: int) -> str:
        """Return a digest of the instance's wiring, and of the stamps of what comes before it."""
        shared, same_item, _ = self._shared_by_instances(task_id)
        if not same_item:
            return shared
        stamps = [self._of_instances.get(id, {}).get(map_index) for id in same_item]
        return digest_of([shared, stamps])

    def upstreams(self, task_id: str) -> frozenset[str]:
        """Return the tasks whose stamps are in `inputs`."""
        return self._shared_by_instances(task_id)[2]

    def stamp(self, task_id: str, map_index: int, stamp: str) -> None:
        """Record an instance's outcome."""
        self._of_instances.setdefault(task_id, {})[map_index] = stamp

    def ended(self, task_id: str, result: TaskResult) -> None:
        """Stamp the task. An instance that gave nothing passes on the stamps before it."""
        instances = dict(enumerate(result.instances)) or {-1: result}
        stamped = self._of_instances.get(task_id, {})
        self._of_instances[task_id] = stamps = {
            index: stamped[index]
            if each.state in ("success", "failed") and index in stamped
            else digest_of([each.state, self.inputs(task_id, index)])
            for index, each in instances.items()
        }
        self._of_tasks[task_id] = digest_of([*stamps.values()])
        self._shared.pop(task_id, None)

    def _shared_by_instances(self, task_id: str) -> tuple[str, list[str], frozenset[str]]:
        if task_id not in self._shared:
            task = self._plan.tasks[task_id]
            before = {*task.upstream, *(id for each in task.sources for id in upstream_ids(each))}
            # In a loop, a task also depends on the gate of the previous pass.
            before.update([task.loop.gate] if task.loop else ())
            same_item = before & task.for_each.members if task.for_each else set()
            stamps = {id: self._of_tasks.get(id) for id in sorted(before - same_item)}
            digest = digest_of([_wiring(task), stamps])
            self._shared[task_id] = digest, sorted(same_item), frozenset(before)
        return self._shared[task_id]


def _wiring(task: TaskPlan) -> object:
    outlets = [(asset.name, asset.uri) for asset in task.options.get("outlets", ())]
    return [task.inputs, task.sources, task.branches, task.gate and task.loop, outlets]
