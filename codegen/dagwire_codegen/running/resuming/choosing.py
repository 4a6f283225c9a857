"""Chooses, before any task runs, what `--resume` and `--only` must run and may reuse."""

from __future__ import annotations

from copy import copy
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dagwire._execution.services import Outcome
from dagwire._memory.observer import Observer
from dagwire._memory.results import TaskResult
from dagwire._memory.run import Run
from dagwire._memory.selection import select
from dagwire._memory.world import World
from dagwire._model.plan import CALLBACK_OPTIONS
from dagwire._planner.order import reachable
from dagwire._problems import DagError, Problem
from dagwire_codegen.running.resuming.keeping_run import KeepingRun, Reuse

if TYPE_CHECKING:
    from dagwire._memory.request import RunRequest
    from dagwire._model.plan import DagPlan, TaskPlan
    from dagwire_codegen.running.resuming.kept_results import InstanceKey, KeptResults


class _DryRun(KeepingRun):
    """Goes through a run with the kept results and the mocks alone, and lists what would run."""

    def __init__(
        self, plan: DagPlan, world: World, request: RunRequest, kept: KeptResults, reuse: Reuse
    ) -> None:
        apart = World()
        apart.variables, apart.connections = copy(world.variables), world.connections
        super().__init__(plan, apart, request, Observer(), kept, reuse)
        self.would_run: dict[str, str | None] = {}
        """By task: why its result cannot be reused, or None if it was to run anyway."""
        self.execute()

    def _is_stopped(self, task: TaskPlan) -> bool:
        return False

    def _run_afresh(
        self, task: TaskPlan, key: InstanceKey, obstacle: str | None
    ) -> tuple[TaskResult, Outcome]:
        if task.id not in self.request.mocks:
            self.would_run.setdefault(task.id, obstacle)
            return TaskResult(task, "failed"), Outcome("failed")
        self._new_stamp(task, key[2])
        options = {k: v for k, v in task.options.items() if k not in CALLBACK_OPTIONS.values()}
        return Run._outcome_of(self, replace(task, options=options), key[2])


def reuse_for_resume(
    plan: DagPlan, world: World, request: RunRequest, kept: KeptResults, salt: str
) -> Reuse:
    """Reuse each valid result, but run a setup again if it was torn down and is needed."""
    setups = _torn_down(plan, kept)
    if not setups:
        return Reuse(salt)
    dry_run = _DryRun(plan, world, request, kept, Reuse(salt))
    succeeded = {id for (id, _, _), entry in kept.entries.items() if entry.state == "success"}
    # A teardown that failed is tried again on the same setup. One that succeeded needs a new one.
    needers = {id: _users(plan, id) | succeeded.intersection(_teardowns(plan, id)) for id in setups}
    forced: set[str] = set()
    while True:
        running = reachable({*dry_run.would_run, *forced}, plan.downstream)
        running.intersection_update(dry_run.results)
        if not (needed := {id for id in setups - forced if needers[id] & running}):
            return Reuse(salt, frozenset(forced))
        forced |= needed


def reuse_for_only(
    plan: DagPlan, world: World, request: RunRequest, kept: KeptResults, salt: str
) -> Reuse:
    """Run `request.only` alone, between its setups and teardowns. Raises DagError if it cannot."""
    target = plan.tasks[request.only or ""]
    selected = select(plan, target.id, request.mocks)[0]
    upstream = {id: task.upstream for id, task in selected.tasks.items()}
    before = reachable([target.id], upstream)
    setups = {id for id in _torn_down(plan, kept) & before if target.id in _users(plan, id)}
    teardowns = {id for setup in setups for id in _teardowns(plan, setup)}
    forced = frozenset({target.id, *setups, *teardowns})
    reuse = Reuse(salt, forced, forced | before)
    if loop := target.loop:
        passes = (loop_pass for id, loop_pass, _ in kept.entries if id == target.id)
        everything = forced | reachable([target.id, loop.gate], upstream)
        reuse = Reuse(salt, forced, everything, loop, max(passes, default=1), forced | before)

    dry_run = _DryRun(plan, world, request, kept, reuse)
    obstacles = {id: why for id, why in dry_run.would_run.items() if why}
    between = (before & reachable(setups, plan.downstream)) - forced - dry_run.request.mocks.keys()
    obstacles |= dict.fromkeys(sorted(between), "the setup that it used has been torn down")
    for id, why in obstacles.items():
        raise refusal(target, f"it needs {id!r}, and {why}")
    if not (setups or target.id in dry_run.would_run or target.id in request.mocks):
        results = dry_run.results
        if failed := [id for id in results if id in before and results[id].state == "failed"]:
            raise refusal(target, f"it needs {failed[0]!r}, which failed in the last run")
        raise refusal(target, "it is skipped on the last run's results")
    return reuse


def refusal(target: TaskPlan, reason: str) -> DagError:
    """Return the error for a task that `--only` cannot run."""
    fix = f"run it with what it needs: --resume --task {target.id}"
    return DagError([Problem(f"{target.id!r} cannot run alone: {reason}", target.site, fix=fix)])


def _torn_down(plan: DagPlan, kept: KeptResults) -> set[str]:
    ids = {id for (id, _, _), entry in kept.entries.items() if entry.is_torn_down}
    return {id for id in ids if id in plan.tasks and plan.tasks[id].role == "setup"}


def _teardowns(plan: DagPlan, setup: str) -> list[str]:
    return [id for id in plan.downstream[setup] if plan.tasks[id].role == "teardown"]


def _users(plan: DagPlan, setup: str) -> set[str]:
    """Return the tasks between a setup and its teardowns."""
    teardowns, below = _teardowns(plan, setup), reachable([setup], plan.downstream)
    upstream = {id: plan.tasks[id].upstream for id in below}
    return reachable(teardowns, upstream, below.__contains__) - {setup, *teardowns}
