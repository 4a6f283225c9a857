"""Each task of a plan as an operator in the Dag."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from airflow import sdk

from dagwire._model.operator import OperatorBody
from dagwire.airflow._docs import documentation
from dagwire.airflow._expanding import ExpandOverLists, counted
from dagwire.airflow._operators import place_operator
from dagwire.airflow._settings import task_settings
from dagwire.airflow._task import DagwireTask, LoopGateOperator, task_plans

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan


class Nodes:
    """Adds operators to a Dag, upstreams first."""

    def __init__(self, dag: sdk.DAG) -> None:
        self._dag = dag
        self._docs: dict[int, str | None] = {}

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
        settings: dict[str, Any] = {"doc_md": self._documentation(task)}
        settings |= task_settings(task, self._dag.default_args)
        place: dict[str, Any] = {"dag": self._dag, "task_group": group}
        place["task_id"] = task.id.removeprefix(group.child_id(""))  # type: ignore[no-untyped-call]
        if not task.is_mapped:
            return (LoopGateOperator if task.gate else DagwireTask)(**place, **settings)
        lists = {name: counted(item.source, self._dag) for name, item in task.items.items()}
        # `expand` takes only the constructor's own parameters, and these are the method's.
        partial = DagwireTask.partial(**place, **settings)
        return partial._expand(ExpandOverLists(lists, {}), strict=False)
