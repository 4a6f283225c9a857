"""Paths that leave a group and come back. Airflow 3.4 warns of them, and 3.5 refuses them."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from dagwire._planner.order import a_cycle, cycle_text, downstream_of, upstreams_first
from dagwire._problems import Problem, report

if TYPE_CHECKING:
    from dagwire._model.plan import Link
    from dagwire._planner.draft import Draft


def refuse_group_cycles(draft: Draft, links: Collection[Link]) -> None:
    """Report a cycle that appears when each group counts as one task.

    An alert follows every task, so it can close such a cycle through no fault of the wiring. It
    then leaves its group and keeps its id.
    """
    groups = {group.id: group for group in draft.dag._groups}
    while groups and (cycle := _find_cycle(draft, links)):
        alerts = [
            task
            for task in draft.tasks.values()
            if task.role == "alert" and any(g.id in cycle for g in draft.expansions.around(task.id))
        ]
        for alert in alerts:
            alert.group = None
        if not alerts:
            group = next(groups[id] for id in cycle if id in groups)
            message = f"group {group.id!r} is in a cycle, which Airflow 3.5 refuses"
            fix = "move the tasks on that path into the group, or split the group in two"
            report(Problem(f"{message}: {cycle_text(cycle)}", group.site, fix=fix))
            return


def _find_cycle(draft: Draft, links: Collection[Link]) -> list[str]:
    ids = [*(group.id for group in draft.dag._groups), *draft.tasks]
    paths = {id: [id, *(group.id for group in draft.expansions.around(id))][::-1] for id in ids}
    edges = [(other, id) for id, others in draft.upstream.items() for other in others]
    upstream: dict[str, dict[str, None]] = {id: {} for id in ids}
    for start, end in (*edges, *((link.upstream, link.downstream) for link in links)):
        # The edge counts between the two children of the innermost group that holds both ends.
        for before, after in zip(paths[start], paths[end], strict=False):
            if before != after:
                upstream[after][before] = None
                break
    order = upstreams_first(ids, upstream, downstream_of(upstream))
    return a_cycle(upstream, order) if len(order) < len(ids) else []
