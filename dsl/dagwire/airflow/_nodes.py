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
from dagwire.airflow._schedule import airflow_asset
from dagwire.airflow._task import DagwireTask
from dagwire.airflow._versions import BACKOFF_FACTOR
from dagwire_generated.fields import TASK_FIELDS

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
        settings = _settings(task)
        node: Any
        if isinstance(task.body, OperatorBody):
            node = provider_operator(task, task.body, settings, self._stage())
            self._place(node, task, group)
        elif task.is_mapped:
            node = self._mapped(task, {"doc_md": self._documentation(task), **settings}, group)
        else:
            settings.setdefault("doc_md", self._documentation(task))
            name = task.id if task.group is None else task.id.removeprefix(f"{task.group}.")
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
        name = task.id if task.group is None else task.id.removeprefix(f"{task.group}.")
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


def _settings(task: TaskPlan) -> dict[str, Any]:
    """The options that Airflow acts on. Callbacks and the retry policy are the executor's."""
    settings = {k: v for k, v in task.options.items() if TASK_FIELDS[k].kind != "virtual"}
    for name in ("inlets", "outlets"):
        if name in task.options:
            settings[name] = [airflow_asset(asset) for asset in task.options[name]]
    if task.is_teardown:
        settings["trigger_rule"] = task.trigger_rule
    if settings.get("wait_for_downstream"):
        settings["depends_on_past"] = True  # The scheduler reads the one only under the other.
    if "retry_exponential_backoff" in settings and not BACKOFF_FACTOR.available:
        settings["retry_exponential_backoff"] = bool(settings["retry_exponential_backoff"])
    return settings
