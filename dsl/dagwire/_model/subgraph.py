"""The tasks and groups that one call of an operator factory made."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from dagwire._model.defs import DagDef, GroupDef, Node, TaskDef, Upstream
from dagwire._model.refs import NodesRef, Ref

if TYPE_CHECKING:
    from dagwire._model.plan import Role


class Subgraph:
    """Definitions that have their edges to each other, and are ready to join a Dag together."""

    def __init__(self) -> None:
        self.tasks: dict[TaskDef, GroupDef | None] = {}
        """Each task with its group. None is the place where the whole subgraph is added."""
        self.groups: list[GroupDef] = []
        """Parents first."""
        self.drawn: list[tuple[Node, Node, str | None]] = []
        """Edges with a group at one end, and their labels. The tasks already have that order."""
        self.entries: list[Node] = []
        """What must wait, for all of the subgraph to wait."""
        self.exits: list[TaskDef] = []
        """The last tasks of `returned`."""
        self.returned: list[Node] = []
        """What the factory returned, which is what its handle stands for."""

    @property
    def handle(self) -> Ref[Any]:
        """The reference that the wiring gets for what the factory returned."""
        if len(self.returned) == 1 and isinstance(self.returned[0], TaskDef):
            return self.returned[0].result
        return NodesRef(self.returned, [task.result for task in self.exits])

    def add_to(self, dag: DagDef, parent: GroupDef | None) -> None:
        """Add all of the tasks and groups to the Dag, inside the group `parent` if there is one."""
        for group in self.groups:
            group._dags, group.parent = [dag], group.parent or parent
            dag._groups.append(group)
        dag._drawn += self.drawn
        for task, home in self.tasks.items():
            (home or parent or dag).add_task(task)


class LeadTask(TaskDef):
    """The task that `TaskDef.operator` returns. Its methods act on all that the factory made."""

    subgraph: Subgraph
    _is_placed = False

    def depends_on(self, *upstreams: Upstream, label: str | None = None) -> Self:
        for node in self.subgraph.entries:
            TaskDef.depends_on(node, *upstreams, label=label)
        return self

    def when(self, condition: Ref[bool] | TaskDef) -> Self:
        for node in self.subgraph.entries:
            TaskDef.when(node, condition)
        return self

    def config(self, key: str, value: object) -> Self:
        for task in self.subgraph.tasks:
            TaskDef.config(task, key, value)
        return self

    def _become(self, role: Role) -> Self:
        for task in self.subgraph.tasks:
            TaskDef._become(task, role)
        return self

    def _waited_for(self) -> Sequence[Node]:
        return self.subgraph.returned

    def _bring_others(self, dag: DagDef, parent: GroupDef | None) -> bool:
        if self._is_placed:
            return False
        self._is_placed = True
        self.subgraph.add_to(dag, parent)
        return True
