"""Makes each teardown wait for the tasks that use its setup."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from dagwire._model.inputs import GroupItem, LoopState, leaves, upstream_ids
from dagwire._planner.order import downstream_of, reached_from
from dagwire._problems import Problem, report

if TYPE_CHECKING:
    from dagwire._model.plan import Link, TaskPlan
    from dagwire._planner.draft import Draft


def hold_back_teardowns(draft: Draft, links: Collection[Link]) -> None:
    """Add the edges without which a teardown could run while its setup is still in use."""
    teardowns = [task for task in draft.tasks.values() if task.role == "teardown"]
    if teardowns:
        users = _Users(draft, links)
        for teardown in teardowns:
            report(*_repeating_problems(draft, teardown))
            users.put_before(teardown)


def _repeating_problems(draft: Draft, teardown: TaskPlan) -> Iterator[Problem]:
    """Report a teardown that would end one shared setup again for every item or pass."""
    repeated = teardown.for_each or teardown.loop
    setups = [draft.tasks[id] for id in draft.upstream[teardown.id]]
    setups = [task for task in setups if task.role == "setup"]
    if not (repeated and setups):
        return
    read = [leaf for source in teardown.inputs.values() for leaf in leaves(source)]
    near = [*setups, *(draft.tasks[id] for leaf in read for id in upstream_ids(leaf))]
    if not (
        any(isinstance(leaf, GroupItem | LoopState) for leaf in read)
        or any(repeated in (task.for_each, task.loop) for task in near)
    ):
        unit = "item" if teardown.for_each else "pass"
        message = (
            f"the teardown {teardown.id!r} runs for each {unit}, but its setup {setups[0].id!r} "
            f"is shared, so another {unit} could still need it"
        )
        yield Problem(message, teardown.site, fix="call the teardown outside the group")


class _Users:
    """Finds the users of setups, from the edges as they were written."""

    def __init__(self, draft: Draft, links: Collection[Link]) -> None:
        self._draft, self._tasks = draft, draft.tasks
        self._written = downstream_of(draft.upstream)
        self._downstream = downstream_of(draft.upstream)
        self._with_after = {plan.id for task, plan in draft.plans.items() if task._after}
        self._inside: dict[str, list[str]] = {}
        for id in draft.tasks:
            for group in draft.expansions.around(id):
                self._inside.setdefault(group.id, []).append(id)
        self._groups_after: dict[str, list[str]] = {}
        for link in links:
            if link.downstream in self._inside:
                self._groups_after.setdefault(link.upstream, []).append(link.downstream)

    def put_before(self, teardown: TaskPlan) -> None:
        """Make `teardown` wait for the users of its setups, unless they already wait for it."""
        upstream = self._draft.upstream
        if not upstream[teardown.id] and any(not t.is_teardown for t in self._tasks.values()):
            message = f"the teardown {teardown.id!r} follows nothing, so it would run first"
            fix = "pass it its setup's result, or write f.after(work).teardown"
            report(Problem(message, teardown.site, fix=fix))
        before = [self._tasks[id] for id in upstream[teardown.id]]
        setups = [task.id for task in before if task.role == "setup"]
        users = dict.fromkeys(self._users_of(setups))
        work = [task.id for task in before if task.role != "setup" and not task.added]
        taken = [id for source in teardown.sources for id in upstream_ids(source)]
        # With no setup, what the teardown ends comes from the tasks whose results it takes.
        sources = setups or taken
        others = list(self._users_of(sources))
        if not work or (teardown.id not in self._with_after and set(taken) >= set(work)):
            # Nothing says where the work ends, so all of it comes first.
            below = reached_from(sources, self._written)
            others += (id for id in below if not self._tasks[id].is_teardown)
        users |= dict.fromkeys(self._in_own_group(others, teardown, sources) if work else others)
        if users.keys() - upstream[teardown.id].keys() <= {teardown.id}:
            return
        ordered = reached_from([teardown.id], upstream)
        ordered |= reached_from([teardown.id], self._downstream)
        missing = [id for id in users if id != teardown.id and id not in ordered]
        # A loop is left only through its gate.
        loops = ((id, self._tasks[id].loop) for id in missing)
        ends = [loop.gate if loop and loop != teardown.loop else id for id, loop in loops]
        covered = reached_from(ends, upstream)
        for id in dict.fromkeys(ends):
            if id not in covered:
                self._draft.link([id], teardown.id)
                self._downstream[id].append(teardown.id)

    def _in_own_group(self, ids: list[str], teardown: TaskPlan, sources: list[str]) -> list[str]:
        """Keep the tasks of the group that holds the teardown and a source, if there is one."""
        for group in self._draft.expansions.around(teardown.id):
            inside = set(self._inside[group.id])
            if not inside.isdisjoint(sources):
                return [id for id in ids if id in inside]
        return ids

    def _users_of(self, setups: list[str]) -> Iterator[str]:
        """Yield what directly follows the setups.

        A later setup uses them until its own teardown.
        """
        pending, seen = list(setups), set(setups)
        for source in pending:
            groups = self._groups_after.get(source, ())
            for id in (*self._written[source], *(id for g in groups for id in self._inside[g])):
                task = self._tasks[id]
                if task.role == "alert" or (task.is_teardown and source in setups):
                    continue
                yield id
                if (task.added or task.role == "setup") and id not in seen:
                    seen.add(id)
                    pending.append(id)
