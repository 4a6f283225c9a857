"""Whether a run in memory and one on Airflow agree, given that Airflow's own order can decide.

Airflow marks a task `skipped` or `upstream_failed` as soon as it sees a reason, without waiting
for the other upstreams. A task that has a reason for each gets whichever came first. Only that
difference is allowed, with those that follow from it downstream. Airflow's own code says what
counts as a reason, so a fault in dagwire's rules cannot excuse itself.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from dagwire._model.plan import DagPlan, TaskPlan
from tests.conformance.airflow_rules import state_instead_of_running
from tests.conformance.targets import Finished

NOT_RUN = {"skipped", "upstream_failed"}


class Verdict(NamedTuple):
    differences: list[str]
    raced: list[str]
    """The tasks where the order decided otherwise than memory did."""


def compare(plan: DagPlan, memory: Finished, airflow: Finished) -> Verdict:
    """List where the two runs differ, and where only Airflow's order made them differ."""
    differences, raced = [], []
    excused: set[str] = set()
    ancestors: dict[str, set[str]] = {}
    for task in plan.tasks.values():
        ancestors[task.id] = set(task.upstream).union(*(ancestors[u] for u in task.upstream))
        ours, theirs = _ending(memory, task.id), _ending(airflow, task.id)
        if ours == theirs:
            continue
        setups = [id for id in ancestors[task.id] if plan.tasks[id].role == "setup"]
        endings = _states(memory, task.id) | _states(airflow, task.id)
        if excused.intersection([*task.upstream, *setups]):
            excused.add(task.id)
        elif endings <= NOT_RUN <= _reasons(plan, task, setups, airflow):
            excused.add(task.id)
            raced.append(task.id)
        else:
            differences.append(f"{task.id}: {ours} in memory, {theirs} on Airflow")
    if memory.state != airflow.state and not excused:
        differences.append(f"the run: {memory.state} in memory, {airflow.state} on Airflow")
    return Verdict(differences, raced)


def _ending(run: Finished, task_id: str) -> tuple[Any, Any]:
    """Airflow expands a literal list even if the task never runs; memory has no instances then."""
    states = _states(run, task_id)
    if len(states) == 1 and states <= NOT_RUN:
        return states.pop(), None
    return run.states[task_id], run.values[task_id]


def _states(run: Finished, *task_ids: str) -> set[str]:
    found = [run.states[task_id] for task_id in task_ids]
    return {state for each in found for state in (each if isinstance(each, list) else [each])}


def _reasons(plan: DagPlan, task: TaskPlan, setups: list[str], run: Finished) -> set[str | None]:
    """The states that Airflow could give the task in place of running it."""
    if task.is_teardown:
        return set()
    direct = _states(run, *task.upstream)
    needed = _states(run, *setups) | (direct if task.trigger_rule == "all_success" else set())
    reasons = {state_instead_of_running("all_success", [state]) for state in needed}
    reasons.add(state_instead_of_running(task.trigger_rule, direct))
    return reasons | ({"skipped"} if _is_refused(plan, task, run) else set())


def _is_refused(plan: DagPlan, task: TaskPlan, run: Finished) -> bool:
    """Tell whether a `when` refused the task. Every random condition is `flag.equals(...)`."""
    return any(
        run.states[id] == "success" and run.values[id] != branch.condition.other  # type: ignore[union-attr]
        for id in task.upstream
        for branch in plan.tasks[id].branches
        if task.id in branch.task_ids
    )
