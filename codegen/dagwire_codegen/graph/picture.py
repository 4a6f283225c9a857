"""Decides what a picture of a Dag shows, whatever its format."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from dagwire._model.inputs import (
    Collection,
    Equals,
    GroupItem,
    Input,
    Item,
    LoopState,
    Params,
    Part,
    Result,
    Variable,
)
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan, GroupPlan, TaskPlan
from dagwire._model.schedule import AssetOrTime, Intervals, Partitions
from dagwire._values.types import type_name
from dagwire_codegen.terminal.text import printable

MARK = "Drawn by dagwire graph"
"""In every file that we write: it tells a picture from a file that must not be replaced."""

NodeKind: TypeAlias = Literal["task", "mapped", "branch", "operator", "lifecycle", "alert", "added"]
EdgeKind: TypeAlias = Literal["data", "branch", "order"]

COLOURS: dict[NodeKind, tuple[str, str]] = {  # Fill and outline.
    "task": ("#eff6ff", "#3b82f6"),
    "mapped": ("#f5f3ff", "#8b5cf6"),
    "branch": ("#fffbeb", "#d97706"),
    "operator": ("#ecfdf5", "#059669"),
    "lifecycle": ("#f1f5f9", "#475569"),
    "alert": ("#fef2f2", "#dc2626"),
    "added": ("#ffffff", "#94a3b8"),
}
_MAX_TEXT = 60


class Edge(NamedTuple):
    """An edge, as seen from the task where it arrives."""

    upstream: str
    kind: EdgeKind
    label: str


class Node(NamedTuple):
    """One task or step in a picture."""

    id: str
    name: str
    """The id without its groups' prefix."""
    group: str | None
    kind: NodeKind
    returns: str
    remarks: tuple[str, ...]
    edges: tuple[Edge, ...]
    """Those that arrive here."""


class Picture(NamedTuple):
    """What is shown of one Dag. All of its text is printable and on one line."""

    dag_id: str
    schedule: str
    nodes: list[Node]
    """Upstreams first."""
    groups: list[GroupPlan]

    @property
    def title(self) -> str:
        """The Dag's id, with its schedule if it has one."""
        return f"{self.dag_id} ({self.schedule})" if self.schedule else self.dag_id

    def nested(self) -> Iterator[Node | GroupPlan | None]:
        """Yield the tasks and groups in order. A group's contents follow it, and end with None."""
        contents: dict[str | None, list[Node | GroupPlan]] = defaultdict(list)
        for node in self.nodes:
            contents[node.group].append(node)
        for group in self.groups:
            contents[group.parent].append(group)
        pending: list[Node | GroupPlan | None] = [*reversed(contents[None])]
        while pending:
            yield (item := pending.pop())
            if isinstance(item, GroupPlan):
                pending += [None, *reversed(contents[item.id])]


def group_title(group: GroupPlan) -> str:
    """Return a group's name, and whether it is mapped, a loop or fused."""
    ways = [f"for each {group.for_each.name}"] if group.for_each else []
    ways += [f"at most {group.loop.max_iterations:,} passes"] if group.loop else []
    ways += ["fused"] if group.fused else []
    return f"{group.name} ({', '.join(ways)})" if ways else group.name


def picture_of(plan: DagPlan) -> Picture:
    """Describe a Dag's tasks as they were written, each fused step among them."""
    conditions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for task in plan.tasks.values():
        for branch in task.branches:
            for task_id in branch.task_ids:
                conditions[task.id, task_id].append(f"when {_condition(branch.condition)}")
    labels = {(link.upstream, link.downstream): link.label for link in plan.links if link.label}

    def edges(task: TaskPlan) -> Iterator[Edge]:
        carried: dict[str, list[str]] = defaultdict(list)
        for source in task.inputs.values():
            for upstream, text in _carried(plan, source):
                carried[upstream].append(text)
        for upstream in task.upstream:
            when = conditions.get((upstream, task.id), [])
            written = [
                labels[start, end]
                for start in (_enclosing(plan, upstream) if labels else ())
                for end in _enclosing(plan, task.id)
                if (start, end) in labels
            ]
            texts = dict.fromkeys([*when, *carried[upstream], *written])
            kind: EdgeKind = "branch" if when else "data" if carried[upstream] else "order"
            # An alert follows every task: its remark says so, where the edges would hide the rest.
            if texts or task.role != "alert":
                yield Edge(upstream, kind, ", ".join(map(_short, texts)))

    nodes = [
        Node(
            task.id,
            task.id.removeprefix(f"{task.group}.") if task.group else task.id,
            task.group,
            _kind(task),
            _short(_returns(task)),
            tuple(map(_short, dict.fromkeys(_remarks(task)))),
            tuple(edges(task)),
        )
        for task in plan.tasks.values()
    ]
    schedule = _short(_schedule(plan.options.get("schedule")))
    return Picture(plan.id, schedule, nodes, list(plan.groups.values()))


def _kind(task: TaskPlan) -> NodeKind:
    if task.role != "work":
        return "alert" if task.role == "alert" else "lifecycle"
    if task.branches:
        return "branch"
    if isinstance(task.body, OperatorBody):
        return "operator"
    return "added" if task.added else "mapped" if task.is_mapped or task.for_each else "task"


def _remarks(task: TaskPlan) -> Iterator[str]:
    if isinstance(task.body, OperatorBody):
        yield task.body.operator_name
    if task.is_mapped:
        yield f"for each {' and '.join(task.items)}"
    if task.for_each:
        yield f"for each {task.for_each.name}"
    if task.batch:
        yield f"{task.batch:,} to a task"
    if task.concurrency > 1:
        yield f"{task.concurrency:,} at once"
    if task.gate and task.loop:
        until = f"until {_condition(task.gate.until)}, at most " if task.gate.until else ""
        yield f"repeats {until}{task.loop.max_iterations:,} times"
    if task.fused:
        yield f"step of {task.fused}"
    if task.role != "work":
        yield "on any failure" if task.role == "alert" else task.role
    elif task.trigger_rule != "all_success":
        yield task.trigger_rule
    for source in task.inputs.values():
        yield from _settings(source)
    yield from (f"updates {asset.name}" for asset in task.options.get("outlets", ()))


def _returns(task: TaskPlan) -> str:
    name = type_name(task.result_type)
    return f"list[{name}]" if task.is_mapped else name


def _carried(plan: DagPlan, source: Input) -> Iterator[tuple[str, str]]:
    """Yield each upstream that an argument reads, with the type that comes from it."""
    if isinstance(source, Result):
        returns = _returns(plan.tasks[source.task_id])
        yield source.task_id, f"list[{returns}]" if source.select == "all_items" else returns
    elif isinstance(source, LoopState):
        yield from _carried(plan, source.start)
    elif isinstance(source, Collection):
        for item in source.items:
            yield from _carried(plan, item)
    elif isinstance(source, Part | Item | GroupItem | Equals):
        for upstream, text in _carried(plan, source.source):
            if isinstance(source, Part):
                yield upstream, f"{_steps(source)}: {type_name(source.type)}"
            else:
                yield upstream, f"each of {text}" if isinstance(source, Item | GroupItem) else text


def _settings(source: Input) -> Iterator[str]:
    """Yield the params and Variables that an argument reads."""
    if isinstance(source, Variable):
        yield f"Variable {source.key}"
    elif isinstance(source, Params):
        yield "params"
    elif isinstance(source, Collection):
        for item in source.items:
            yield from _settings(item)
    elif isinstance(source, Part) and isinstance(source.source, Params):
        yield f"params{_steps(source)}"
    elif isinstance(source, LoopState):
        yield from _settings(source.start)
    elif isinstance(source, Part | Item | Equals):
        yield from _settings(source.source)


def _condition(source: Input) -> str:
    if isinstance(source, Equals):
        subject = f"{_steps(source.source)} " if isinstance(source.source, Part) else ""
        return f"{subject}== {source.other!r}"
    return _steps(source) if isinstance(source, Part) else "true"


def _steps(part: Part) -> str:
    return "".join(map(str, part.steps))


def _enclosing(plan: DagPlan, task_id: str) -> Iterator[str]:
    """Yield the task's id, then the ids of the groups around it."""
    yield task_id
    group = plan.tasks[task_id].group
    while group:
        yield group
        group = plan.groups[group].parent


def _schedule(schedule: object) -> str:
    if isinstance(schedule, Intervals):
        return f"intervals of {schedule.every}"
    if isinstance(schedule, Partitions):
        return f"partitions of {schedule.cron}"
    if isinstance(schedule, AssetOrTime):
        return f"{schedule.assets} or {_schedule(schedule.cron)}"
    if isinstance(schedule, list | tuple):
        return ", ".join(schedule)
    return "" if schedule is None else str(schedule)


def _short(text: str) -> str:
    text = printable(text, one_line=True)
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 1]}…"
