"""Finds the tasks of a group that would run although the group's first tasks were skipped."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from dagwire._planner.order import downstream_of, upstreams_first

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan
    from dagwire._planner.draft import Draft

_STOPPED_BY_ANY_SKIP = ("all_success", "all_failed", "all_done_min_one_success")
_STOPPED_BY_ALL_SKIPS = ("one_success", "one_failed", "one_done", "none_failed_min_one_success")


def outliving_a_skip(
    draft: Draft, members: Mapping[str, TaskPlan], roots: Collection[str]
) -> Iterator[TaskPlan]:
    """Yield each member that needs the group's condition too, because no skip would stop it.

    A teardown is never one of them: it runs whenever its setup has succeeded.
    """
    inside = {id: [other for other in draft.upstream[id] if other in members] for id in members}
    stopped = set(roots)
    for id in upstreams_first(list(members), inside, downstream_of(inside)):
        task, upstream = members[id], draft.upstream[id]
        if task.is_teardown:
            setups = {other for other in upstream if draft.tasks[other].role == "setup"}
            if not (setups and stopped >= setups):
                continue
        elif not (
            id in stopped
            or (task.trigger_rule in _STOPPED_BY_ANY_SKIP and not stopped.isdisjoint(upstream))
            or (task.trigger_rule in _STOPPED_BY_ALL_SKIPS and stopped >= upstream.keys())
        ):
            yield task
        stopped.add(id)
