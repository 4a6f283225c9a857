"""Keeps the tasks of a fused or expanded group next to each other in the running order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from dagwire._planner.order import a_cycle, downstream_of, upstreams_first
from dagwire._problems import Problem, report

if TYPE_CHECKING:
    from dagwire._model.defs import GroupDef
    from dagwire._planner.draft import Draft


def with_blocks_together(draft: Draft, order: list[str]) -> list[str]:
    """Return `order` with each such group's tasks together, or report why they cannot be."""
    if not any(group.fused or group._expansion for group in draft.dag._groups):
        return order
    blocks = {
        id: [g for g in draft.expansions.around(id) if g.fused or g._expansion][::-1]
        for id in order
    }
    return _ordered(draft, order, blocks, 0)


def _ordered(
    draft: Draft, ids: list[str], blocks: Mapping[str, list[GroupDef]], depth: int
) -> list[str]:
    groups = {blocks[id][depth].id: blocks[id][depth] for id in ids if len(blocks[id]) > depth}
    node_of = {id: blocks[id][depth].id if len(blocks[id]) > depth else id for id in ids}
    contents: dict[str, list[str]] = {}
    upstream: dict[str, dict[str, None]] = {}
    for id, node in node_of.items():
        contents.setdefault(node, []).append(id)
        others = (node_of.get(other, node) for other in draft.upstream[id])
        upstream.setdefault(node, {}).update({other: None for other in others if other != node})
    nodes = upstreams_first(list(contents), upstream, downstream_of(upstream))
    if len(nodes) < len(contents):
        cycle = a_cycle(upstream, nodes)
        group = next(groups[node] for node in cycle if node in groups)
        kind = "the fused group" if group.fused else "the expanded group"
        message = f"a path leaves {kind} {group.id!r} and comes back: {' -> '.join(cycle)}"
        report(Problem(message, group.site, fix="move the tasks on that path into the group"))
        return ids
    return [
        id
        for node in nodes
        for id in (_ordered(draft, contents[node], blocks, depth + 1) if node in groups else [node])
    ]
