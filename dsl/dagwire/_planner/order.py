"""Sorts tasks and walks their edges, without recursion, because a chain may be very long."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

_LONGEST_CYCLE_SHOWN = 40


def downstream_of(upstream: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """Return the same edges, by the task that they leave."""
    downstream: dict[str, list[str]] = {id: [] for id in upstream}
    for id, others in upstream.items():
        for other in others:
            downstream[other].append(id)
    return downstream


def upstreams_first(
    ids: Sequence[str], upstream: Mapping[str, Collection[str]], downstream: Mapping[str, list[str]]
) -> list[str]:
    """Sort `ids`, moving them as little as the edges allow. Leave out what a cycle blocks."""
    place = {id: index for index, id in enumerate(ids)}
    waiting = {id: len(upstream[id]) for id in ids}
    ready = [place[id] for id in ids if not waiting[id]]
    order = []
    while ready:
        order.append(id := ids[heapq.heappop(ready)])
        for follower in downstream[id]:
            waiting[follower] -= 1
            if not waiting[follower]:
                heapq.heappush(ready, place[follower])
    return order


def a_cycle(upstream: Mapping[str, Collection[str]], ordered: Collection[str]) -> list[str]:
    """Return one cycle among the tasks left out of `ordered`. It ends where it begins."""
    done = set(ordered)
    id = next(id for id in upstream if id not in done)
    path: dict[str, int] = {}
    while id not in path:
        path[id] = len(path)
        id = next(other for other in upstream[id] if other not in done)
    return [id, *reversed(list(path)[path[id] :])]


def reached_from(
    start: Iterable[str], edges: Mapping[str, Collection[str]], admit: Callable[[str], bool] = bool
) -> dict[str, None]:
    """Return the tasks that one or more edges lead to from `start`, as a set that keeps order.

    The walk passes only through the tasks for which `admit` is true.
    """
    found: dict[str, None] = {}
    pending = list(start)
    while pending:
        for id in edges[pending.pop()]:
            if id not in found and admit(id):
                found[id] = None
                pending.append(id)
    return found


def reachable(
    start: Collection[str],
    edges: Mapping[str, Collection[str]],
    admit: Callable[[str], bool] = bool,
) -> set[str]:
    """Return the tasks of `start`, together with those that are `reached_from` them."""
    return {*start, *reached_from(start, edges, admit)}


def cycle_text(cycle: list[str]) -> str:
    """Write a cycle with arrows, leaving out the middle of a long one."""
    if len(cycle) > _LONGEST_CYCLE_SHOWN:
        cycle = [*cycle[:10], f"({len(cycle) - 20} more)", *cycle[-10:]]
    return " -> ".join(cycle)
