"""Makes each teardown wait for the tasks that use its setup."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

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
            users.put_before(teardown)


class _Users:
    """Finds the users of setups, from the edges as they were written."""

    def __init__(self, draft: Draft, links: Collection[Link]) -> None:
        self._draft, self._tasks = draft, draft.tasks
        self._written = downstream_of(draft.upstream)
        self._downstream = downstream_of(draft.upstream)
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
        if all(task.role == "setup" or task.added for task in before):
            # Nothing says where the work ends, so all of it comes first.
            below = reached_from(setups, self._written)
            users |= {id: None for id in below if not self._tasks[id].is_teardown}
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

    def _users_of(self, setups: list[str]) -> Iterator[str]:
        """Yield what directly follows the setups. A setup that follows lasts to its teardown."""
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
