"""A run that keeps each task instance's result, and reuses those that still hold."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from dagwire._execution.failures import ERROR_KEY
from dagwire._execution.services import Outcome, Services
from dagwire._memory.restoring import RESULT_KEYS, restore
from dagwire._memory.results import TaskResult
from dagwire._memory.run import Run
from dagwire._model.assets import AssetEvent
from dagwire._model.operator import OperatorBody
from dagwire_codegen.running.resuming.environment import watching_environment
from dagwire_codegen.running.resuming.fingerprints import Fingerprints
from dagwire_codegen.running.resuming.kept_results import InstanceKey, KeptEntry, KeptResults
from dagwire_codegen.running.resuming.lineage import Lineage
from dagwire_codegen.running.resuming.operators import operator_definition
from dagwire_codegen.running.resuming.surroundings import ENVIRONMENT, NOTHING, Surroundings, Trace

if TYPE_CHECKING:
    from dagwire._memory.observer import Observer
    from dagwire._memory.request import RunRequest
    from dagwire._memory.world import World
    from dagwire._model.expansions import Loop
    from dagwire._model.plan import DagPlan, TaskPlan

_QUICK_SECONDS = 0.001
"""A kill may lose the results of a few items that took less than this."""


class Reuse(NamedTuple):
    """Which kept results a run may use."""

    salt: str
    forced: frozenset[str] = frozenset()
    """These run whatever is kept."""
    only: frozenset[str] | None = None
    """For `--only`: the task, and those that take part for its sake."""
    loop: Loop | None = None
    """For `--only`: the loop around the task."""
    last_pass: int = 0
    """The pass in which the task runs. Those before it are reused."""
    in_last_pass: frozenset[str] = frozenset()
    """The tasks of the loop that this pass needs."""


class KeepingRun(Run):
    """Keeps the result of each instance that ends, and reuses a kept result that still holds."""

    def __init__(
        self,
        plan: DagPlan,
        world: World,
        request: RunRequest,
        observer: Observer,
        kept: KeptResults,
        reuse: Reuse,
    ) -> None:
        self._kept, self._reuse = kept, reuse
        super().__init__(plan, world, request, observer)
        self._surroundings, self._lineage = Surroundings(self, reuse.salt), Lineage(self.plan)
        self._traces: dict[InstanceKey, Trace] = {}
        self._stamps = map(f"{os.urandom(8).hex()}{{:x}}".format, count())
        self._reached: set[InstanceKey] = set()
        self.edited: dict[str, None] = {}
        """The tasks whose results `--only` has used although their code has changed."""
        # Before any task runs, since a task may change its module's variables.
        fingerprints = Fingerprints()
        self._code = {id: self._code_of(id, fingerprints) for id in self._selected}

    def _choose(self, selected: Sequence[str]) -> tuple[list[str], list[str]]:
        only, forced = self._reuse.only, self._reuse.forced
        if only is None:
            return super()._choose(selected)
        return [id for id in selected if id in only], [id for id in selected if id in forced]

    def _code_of(self, id: str, fingerprints: Fingerprints) -> str:
        task, mocks = self.plan.tasks[id], self.request.mocks
        if id in mocks:
            return fingerprints.of(["mock", mocks[id]])
        if isinstance(task.body, OperatorBody):
            instance = self.operators.instance(task) if self.operators else None
            return fingerprints.of(operator_definition(task.body, instance))
        signature = task.body.signature
        types = [each.type for each in signature.data.values()], task.result_type
        return fingerprints.of([task.body.function, task.body.name, types], task.body.owner)

    def services_for_attempt(self, services: Services) -> Services:
        """Return the services, watched by the trace of its instance."""
        run = services.run
        trace = self._traces.get((run.task_id, run.loop_pass, run.map_index))
        return trace.watched(services, self._lineage.upstreams(run.task_id)) if trace else services

    def _run_task(self, task: TaskPlan) -> TaskResult:
        if self._is_in_last_pass(task) and task.id not in self._reuse.in_last_pass:
            return TaskResult(task, "skipped")
        return super()._run_task(task)

    def _is_in_last_pass(self, task: TaskPlan) -> bool:
        reuse = self._reuse
        return bool(task.loop and task.loop == reuse.loop) and self.loop_pass >= reuse.last_pass

    def _is_forced(self, task: TaskPlan) -> bool:
        in_loop = task.loop and task.loop == self._reuse.loop
        return task.id in self._reuse.forced and (not in_loop or self._is_in_last_pass(task))

    def _outcome_of(self, task: TaskPlan, map_index: int) -> tuple[TaskResult, Outcome]:
        key = task.id, self.loop_pass, map_index
        self._reached.add(key)
        entry, obstacle = self._kept.entries.get(key), None
        if not (task.id in self.request.mocks or self._is_forced(task)):
            obstacle = self._obstacle(entry) if entry else "the last run kept no result of it"
            if entry and not obstacle:
                return self._reused(task, entry)
        return self._run_afresh(task, key, obstacle)

    def _obstacle(self, entry: KeptEntry) -> str | None:
        """Return why this entry cannot stand for its instance, or None if it can."""
        (task_id, _, map_index), is_only = entry.key, self._reuse.only is not None
        if entry.holds_secret:
            return "its result holds a secret, so it was not kept"
        if entry.state == "running":
            return "it did not end in the last run"
        if not is_only and (entry.state != "success" or entry.must_repeat):
            return "it has to run again"
        if not is_only and entry.code != self._code[task_id]:
            return "its code has changed"
        if not entry.is_mock and entry.inputs != self._lineage.inputs(task_id, map_index):
            return "its inputs have changed since it ran"
        for question, digest in entry.reads:
            # `--only` ignores a changed environment, as it ignores changed code.
            if is_only and question[0] == ENVIRONMENT:
                continue
            now = self._surroundings.digest(tuple(question))
            # With `--only`, nobody has to supply again what only the reused tasks need.
            if now != digest and not (is_only and now == NOTHING):
                return f"it ran with another {question[0]} {question[1]!r}"
        if not all(map(os.path.exists, entry.files())):
            return "a file of its result is gone"
        return None

    def _reused(self, task: TaskPlan, entry: KeptEntry) -> tuple[TaskResult, Outcome]:
        map_index = entry.key[2]
        self._lineage.stamp(task.id, map_index, entry.stamp)
        is_operator = isinstance(task.body, OperatorBody)
        if entry.code != self._code[task.id] and not (entry.is_mock or is_operator):
            self.edited[task.id] = None
        for question, value in entry.writes:
            self._surroundings.write(tuple(question), value)
        outlets = dict.fromkeys(task.options.get("outlets", ()))
        outcome = Outcome(
            entry.state,  # type: ignore[arg-type]
            entry.value,
            events=[*map(AssetEvent, outlets, entry.extras)],
            skipped=entry.skipped,
            skipped_for_item=entry.skipped_for_item,
            stops_loop=entry.stops_loop,
        )
        return restore(self, task, map_index, outcome, entry.xcoms), outcome

    def _run_afresh(
        self, task: TaskPlan, key: InstanceKey, obstacle: str | None
    ) -> tuple[TaskResult, Outcome]:
        """Run an instance and keep its outcome. `obstacle` is None if it had to run anyway."""
        kept, map_index = self._kept, key[2]
        if key in kept.entries:  # If it is killed halfway, its earlier work may be undone.
            kept.add(KeptEntry(key, "running"))
        if task.role == "teardown":
            self._note_teardown(task)
        self._traces[key] = trace = Trace(self._surroundings)
        with watching_environment(partial(trace.read, ENVIRONMENT)):
            result, outcome = super()._outcome_of(task, map_index)
        del self._traces[key]
        stored = self.world.xcoms.get(((self.plan.id, self.info.run_id, task.id), map_index), {})
        # An operator stores its result in Airflow's own form, which `restore` cannot make.
        left_out = [ERROR_KEY, *(() if isinstance(task.body, OperatorBody) else RESULT_KEYS)]
        entry = KeptEntry(
            key,
            result.state,
            self._new_stamp(task, map_index),
            self._code[task.id],
            self._lineage.inputs(task.id, map_index),
            [(list(question), digest) for question, digest in trace.reads.copy().items()],
            outcome.value,
            {name: stored[name] for name in stored if name not in left_out},
            [(list(question), value) for question, value in trace.writes.items()],
            [event.extra for event in outcome.events],
            list(outcome.skipped),
            list(outcome.skipped_for_item),
            outcome.stops_loop,
            is_mock=task.id in self.request.mocks,
            must_repeat=trace.must_repeat,
        )
        kept.add(entry, [*self.world.secrets], may_wait=result.seconds < _QUICK_SECONDS)
        return result, outcome

    def _new_stamp(self, task: TaskPlan, map_index: int) -> str:
        """Return a new stamp for an instance that has run. A mock's stamp comes from its value."""
        stamp = self._code[task.id] if task.id in self.request.mocks else next(self._stamps)
        self._lineage.stamp(task.id, map_index, stamp)
        return stamp

    def _note_teardown(self, teardown: TaskPlan) -> None:
        setups = {id for id in teardown.upstream if self.plan.tasks[id].role == "setup"}
        for id in setups & self.results.keys():
            loop_pass = self.loop_pass if self.plan.tasks[id].loop else 0
            for index in range(len(self.results[id].instances)) or [-1]:
                entry = self._kept.entries.get((id, loop_pass, index))
                if entry and not entry.is_torn_down:
                    self._kept.add(replace(entry, is_torn_down=True))

    def _task_ended(self, task: TaskPlan, result: TaskResult) -> None:
        self._lineage.ended(task.id, result)
        self._kept.flush()
        super()._task_ended(task, result)

    def drop_outdated(self) -> None:
        """Forget the instances that the Dag no longer has, or that this run went past."""
        tasks, entries = self.plan.tasks, self._kept.entries
        for key in entries.keys() - self._reached:
            if key[0] not in tasks or (key[0] in self.results and self._reuse.only is None):
                del entries[key]
