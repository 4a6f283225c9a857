"""Runs Airflow's plan of a Dag without Airflow, so that fused tasks can be tested by the thousand.

The tasks see what they would on a worker: only XComs, states and a state store. The live tests
check the same things on a real Airflow.
"""

from unittest import mock

from msgspec.structs import replace

from dagwire._fusing import attempt_for
from dagwire._memory import instance
from dagwire._memory.observer import Observer
from dagwire._memory.request import RunRequest
from dagwire._memory.run import Run
from dagwire._memory.world import World
from dagwire._model.inputs import RESULT_KEY, Result
from dagwire._registry import plan_of


class LoweredRun(Run):
    cleared = None

    def _outcome_of(self, task, map_index):
        ended = vars(self.world).setdefault("ended", {})
        key = self.info.run_id, task.id, map_index, self.loop_pass
        if self.cleared is None or task.id in self.cleared or key not in ended:
            ended[key] = super()._outcome_of(task, map_index)
        return ended[key]

    def _indexes(self, task):
        indexes = super()._indexes(task)
        for item in task.items.values():
            if isinstance(item.source, Result) and (size := self._splits(item.source)):
                return range(-(-len(indexes) // size))
        return indexes

    def _splits(self, source):
        return self.plan.tasks[source.task_id].splits

    def _task_ended(self, task, result):
        super()._task_ended(task, result)
        key, lists = (self.plan.id, self.info.run_id, task.id), self.world.mapped_results
        if task.fusion:  # An instance that has failed still leaves its XComs.
            for name in {name for owner, name in lists if owner == key} | {RESULT_KEY}:
                lists[key, name] = []
            for index in range(len(result.instances)):
                for name, value in self.world.xcoms.get((key, index), {}).items():
                    lists.setdefault((key, name), []).append(value)


def run_lowered(dag, world=None, earlier_tries=0, cleared=None, **request):
    """Return the result by Airflow's task ids. A clear has the same `world` and `run_id`.

    With `cleared`, the other tasks that have run before are left as they are.
    """

    def attempt(task, services):
        run = replace(services.run, try_number=services.run.try_number + earlier_tries)
        return attempt_for(task, replace(services, run=run))

    run = LoweredRun(plan_of(dag).on_airflow, world or World(), RunRequest(**request), Observer())
    run.cleared = cleared
    with mock.patch.object(instance, "Attempt", attempt):
        return run.execute()
