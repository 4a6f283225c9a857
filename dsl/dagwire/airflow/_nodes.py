"""Each task of a plan as an operator in the Dag."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.sdk.definitions._internal.expandinput import DictOfListsExpandInput

from dagwire._model.inputs import Result
from dagwire._model.operator import OperatorBody
from dagwire.airflow._docs import documentation
from dagwire.airflow._providers import provider_operator
from dagwire.airflow._settings import task_settings
from dagwire.airflow._task import DagwireTask

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan


class _CountedOnly(DictOfListsExpandInput):
    """Tells the scheduler how many instances to make. The executor fetches each one's item."""

    def resolve(self, context: Mapping[str, Any]) -> tuple[Mapping[str, Any], set[int]]:
        return {}, set()


class Nodes:
    def __init__(self, dag: sdk.DAG) -> None:
        self._dag = dag
        self._docs: dict[int, str | None] = {}

    def add(self, task: TaskPlan, group: sdk.TaskGroup) -> None:
        settings = task_settings(task, self._dag.default_args)
        node: Any
        if isinstance(task.body, OperatorBody):
            node = provider_operator(task, task.body, settings, self._stage())
            self._place(node, task, group)
        elif task.is_mapped:
            node = self._mapped(task, {"doc_md": self._documentation(task), **settings}, group)
        else:
            settings.setdefault("doc_md", self._documentation(task))
            name = task.id.removeprefix(group.child_id(""))
            node = DagwireTask(task_id=name, dag=self._dag, task_group=group, **settings)
        if task.role == "setup":
            node.is_setup = True
        elif task.is_teardown:
            node.is_teardown = True

    def _documentation(self, task: TaskPlan) -> str | None:
        function = id(task.body.function)
        if function not in self._docs:
            self._docs[function] = task.body.doc if task.added else documentation(task.body)
        return self._docs[function]

    def _mapped(self, task: TaskPlan, settings: dict[str, Any], group: sdk.TaskGroup) -> Any:
        lists = {
            name: self._dag.task_dict[item.source.task_id].output
            if isinstance(item.source, Result)
            else item.source.value
            for name, item in task.items.items()
        }
        name = task.id.removeprefix(group.child_id(""))
        partial = DagwireTask.partial(task_id=name, dag=self._dag, task_group=group, **settings)
        # `expand` takes only the constructor's own parameters, and these are the method's.
        return partial._expand(_CountedOnly(lists), strict=False)

    def _stage(self) -> sdk.DAG:
        """An empty Dag with the same defaults, in which an operator can take any id."""
        stage = copy(self._dag)
        vars(stage).update(task_dict={}, auto_register=False)
        vars(stage).update(task_group=sdk.TaskGroup.create_root(stage))
        return stage

    def _place(self, node: sdk.BaseOperator, task: TaskPlan, group: sdk.TaskGroup) -> None:
        """Move an operator from a stage into the Dag, under the task's id."""
        vars(node).update(task_id=task.id, task_group=None, _dag=None)
        group.add(node)
        self._dag.add_task(node)
