"""Serializes the tree of task groups, and the labels on edges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagwire._serialization.encoding import Json
from dagwire._serialization.task import expand_input

if TYPE_CHECKING:
    from dagwire._model.expansions import Loop
    from dagwire._model.plan import DagPlan


def root_group(plan: DagPlan) -> Json:
    """Return the group that holds every other group and task."""
    linked = _linked_ids(plan)
    groups: dict[str | None, Json] = {None: _group(None, {})}
    for group in plan.groups.values():
        groups[group.id] = _group(group.name, group.options)
        if each := group.for_each:
            groups[group.id].update(
                is_mapped=True, expand_input=expand_input({each.name: each.item})
            )
        if group.loop:
            groups[group.id]["loop"] = loop_settings(plan, group.loop)
        groups[group.parent]["children"][group.id] = ["taskgroup", groups[group.id]]
    for (group_id, key), ids in linked.items():
        groups[group_id][key] = sorted(ids)
    for task in plan.tasks.values():
        groups[task.group]["children"][task.id] = ["operator", task.id]
    return groups[None]


def loop_settings(plan: DagPlan, loop: Loop) -> Json:
    """Return the fields of Airflow's loop group."""
    gate = plan.tasks[loop.gate]
    inside = [id for id in gate.upstream if plan.tasks[id].loop == loop]
    return {
        "max_iterations": loop.max_iterations,
        "has_until": gate.gate is not None and gate.gate.until is not None,
        "terminal_task_id": inside[-1],
        "gate_task_id": gate.id,
    }


def edge_labels(plan: DagPlan) -> Json:
    """Return the Dag's `edge_info`: each label, by the ids at the two ends of its edge."""

    def end(node: str, side: str) -> str:
        return f"{node}.{side}_join_id" if node in plan.groups else node

    labels: Json = {}
    for link in plan.links:
        if link.label is not None:
            targets = labels.setdefault(end(link.upstream, "downstream"), {})
            targets[end(link.downstream, "upstream")] = {"label": link.label}
    return labels


def _linked_ids(plan: DagPlan) -> dict[tuple[str, str], set[str]]:
    """Return the ids that each group is linked to, by group and key ("upstream_task_ids")."""
    linked: dict[tuple[str, str], set[str]] = {}
    for link in plan.links:
        for own, side, other in (
            (link.upstream, "downstream", link.downstream),
            (link.downstream, "upstream", link.upstream),
        ):
            if own in plan.groups:
                kind = "group" if other in plan.groups else "task"
                linked.setdefault((own, f"{side}_{kind}_ids"), set()).add(other)
    return linked


def _group(name: str | None, options: Json) -> Json:
    return {
        "_group_id": name,
        "group_display_name": options.get("display_name", ""),
        "prefix_group_id": options.get("prefix", True),
        **({"doc_md": options["doc_md"]} if "doc_md" in options else {}),
        "tooltip": "",
        "ui_color": "CornflowerBlue",
        "ui_fgcolor": "#000",
        "children": {},
        "upstream_group_ids": [],
        "downstream_group_ids": [],
        "upstream_task_ids": [],
        "downstream_task_ids": [],
    }
