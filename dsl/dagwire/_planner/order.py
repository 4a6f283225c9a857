"""Putting tasks in running order, without recursion: a chain may be very long."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Mapping, Sequence


def downstream_of(upstream: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    downstream: dict[str, list[str]] = {id: [] for id in upstream}
    for id, others in upstream.items():
        for other in others:
            downstream[other].append(id)
    return downstream


def upstreams_first(
    ids: Sequence[str], upstream: Mapping[str, Collection[str]], downstream: Mapping[str, list[str]]
) -> list[str]:
    """As close to the order of `ids` as the edges allow, leaving out what a cycle blocks."""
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
    """One cycle among the tasks left out of `ordered`, in running order, ending where it began."""
    done = set(ordered)
    id = next(id for id in upstream if id not in done)
    path: dict[str, int] = {}
    while id not in path:
        path[id] = len(path)
        id = next(other for other in upstream[id] if other not in done)
    return [id, *reversed(list(path)[path[id] :])]
