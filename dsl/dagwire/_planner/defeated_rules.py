"""Finds trigger rules that cannot work, because of the graph around their task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from dagwire._model.inputs import upstream_ids
from dagwire._planner.order import reached_from
from dagwire._problems import Problem, Remark

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan

_NEED_NO_SUCCESS = ("all_failed", "all_skipped")
_NEED_A_SETBACK = (*_NEED_NO_SUCCESS, "one_failed")
_NEED_A_SUCCESS = ("none_failed_min_one_success", "all_done_min_one_success")
_JOIN_BRANCHES = ("none_failed", "none_failed_min_one_success", "one_success")


def defeated_rule_problems(
    tasks: Mapping[str, TaskPlan], downstream: Mapping[str, list[str]]
) -> Iterator[Problem]:
    """Report each rule that would never hold, would always hold, or would be overruled."""
    deciders: dict[str, list[str]] = {}
    for task in tasks.values():
        for id in (id for branch in task.branches for id in branch.task_ids):
            deciders.setdefault(id, []).append(task.id)
    for task in tasks.values():
        if task.role == "work" and task.trigger_rule != "all_success":
            yield from _upstream_problems(task, deciders.get(task.id, []))
    conditional = set(deciders)
    for task in tasks.values():  # Upstreams come first.
        if task.trigger_rule == "all_success" and not conditional.isdisjoint(task.upstream):
            conditional.add(task.id)
        if task.role == "setup" and task.id in conditional:
            yield from _skipped_setup_problems(task, tasks, downstream)


def _upstream_problems(task: TaskPlan, deciders: list[str]) -> Iterator[Problem]:
    rule, site = task.trigger_rule, task.site
    remarks = (Remark("the rule is set", task.option_sites.get("trigger_rule")),)
    subject = f"{task.id!r} has trigger_rule={rule!r}"
    lists = upstream_ids(task.for_each.item) if task.for_each else []
    needed = [id for id in (*deciders, *lists) if id in task.upstream]
    if not task.upstream and rule in _NEED_A_SETBACK and "trigger_rule" in task.own_options:
        fix = "name what it watches with f.after(...), or use f.on_failure to watch every task"
        yield Problem(f"{subject} and no upstream, so it would always run", site, remarks, fix)
    elif needed and rule in _NEED_NO_SUCCESS:
        message = f"{subject}, but needs its upstream {needed[0]!r} to succeed"
        fix = "put the rule on a task before it"
        yield Problem(f"{message}, so it would never run", site, remarks, fix)
    elif needed and rule in _NEED_A_SUCCESS and set(task.upstream) - set(needed):
        part = "decides its when()" if deciders else "lists its items"
        message = f"{subject}, but {needed[0]!r} {part}, and always counts as the one"
        fix = "put the rule on a task before it, or use none_failed"
        yield Problem(f"{message} success", site, remarks, fix)


def _skipped_setup_problems(
    setup: TaskPlan, tasks: Mapping[str, TaskPlan], downstream: Mapping[str, list[str]]
) -> Iterator[Problem]:
    """Report a join below a setup that may be skipped.

    Airflow skips every task below a skipped setup, whatever its rule, unless the setup has a
    teardown.
    """
    if any(tasks[id].role == "teardown" for id in downstream[setup.id]):
        return
    below = reached_from([setup.id], downstream)
    for task in map(tasks.__getitem__, below):
        if task.trigger_rule in _JOIN_BRANCHES and not below.keys() >= set(task.upstream):
            message = (
                f"{task.id!r} has trigger_rule={task.trigger_rule!r}, but Airflow would skip it "
                f"whenever a when() skips the setup {setup.id!r}"
            )
            fix = "give that setup a teardown, or make it an ordinary task"
            yield Problem(message, task.site, (Remark("the setup is", setup.site),), fix)
