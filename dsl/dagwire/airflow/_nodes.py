"""Each task of a plan as an operator in the Dag."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._model.operator import OperatorBody
from dagwire.airflow._docs import documentation
from dagwire.airflow._expanding import ExpandOverLists, counted
from dagwire.airflow._operators import move_operator, place_operator
from dagwire.airflow._settings import task_settings
from dagwire.airflow._stage import clone
from dagwire.airflow._task import DagwireTask, LoopGateOperator, task_plans

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan


class Nodes:
    """Adds operators to a Dag, upstreams first."""

    def __init__(self, dag: sdk.DAG) -> None:
        self._dag = dag
        self._docs: dict[int, str | None] = {}
        self._firsts: dict[object, tuple[sdk.BaseOperator, dict[str, Any]]] = {}

    def add(self, task: TaskPlan, group: sdk.TaskGroup) -> None:
        """Add the operator for one task to the Dag, inside `group`, with no edges yet."""
        if isinstance(task.body, OperatorBody):
            node = place_operator(task_plans(self._dag)[task.id], self._dag, group)
        else:
            node = self._own_task(task, group)
        if task.role == "setup":
            node.is_setup = True
        elif task.is_teardown:
            node.is_teardown = True

    def _documentation(self, task: TaskPlan) -> str | None:
        function = id(task.body.function)
        if function not in self._docs:
            self._docs[function] = task.body.doc if task.added else documentation(task.body)
        return self._docs[function]

    def _own_task(self, task: TaskPlan, group: sdk.TaskGroup) -> Any:
        settings = task_settings(task, self._dag.default_args)
        prefix = group.child_id("")  # type: ignore[no-untyped-call]
        own: dict[str, Any] = {"task_id": task.id.removeprefix(prefix)}
        own["doc_md"] = settings.pop("doc_md", self._documentation(task))
        place: dict[str, Any] = {"dag": self._dag, "task_group": group}
        if task.is_mapped:
            lists = {name: counted(item.source, self._dag) for name, item in task.items.items()}
            # `expand` takes only the constructor's own parameters, and these are the method's.
            partial = DagwireTask.partial(**place, **own, **settings)
            return partial._expand(ExpandOverLists(lists, {}), strict=False)
        cls = LoopGateOperator if task.gate else DagwireTask
        kind = (cls, task.group, task.role, *((name, id(v)) for name, v in settings.items()))
        if kind in self._firsts:
            return self._copied(self._firsts[kind][0], task.id, group, own)
        # The settings are kept too, so that no other value can get the id of one of them.
        self._firsts[kind] = cls(**place, **own, **settings), settings
        return self._firsts[kind][0]

    def _copied(self, first: Any, task_id: str, group: sdk.TaskGroup, own: dict[str, Any]) -> Any:
        """Add a copy of a task with the same settings. The constructor takes four times as long."""
        operator = clone(first)
        operator.params = deepcopy(first.params)
        operator.doc_md = own["doc_md"]
        move_operator(operator, task_id, self._dag, group)
        operator._BaseOperator__init_kwargs.update(own)
        return operator
