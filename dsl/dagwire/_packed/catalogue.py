"""What a bundle offers Airflow: its Dags for a parse, and a plan for each task."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import msgspec

from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._packed.protocol.parse import location
from dagwire._registry import Registry

DEFAULT_QUEUE = "dagwire"


class Catalogue(Protocol):
    """A source of Dags and tasks. What its methods raise is an import error or a failed task."""

    def dags(self) -> tuple[list[bytes], list[str]]:
        """Return each Dag as `encode_dag` gives it, and the text of each import error."""

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        """Return the upstreams whose results the task reads, if known without loading it."""

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        """Load a task or a stub's handler. Return None if the bundle has none with these ids."""

    def check_unchanged(self, task: TaskPlan) -> None:
        """Raise if the loaded task is not the one that Airflow was told about."""


class RegistryCatalogue:
    """The catalogue of `Bundle.serve()`, whose Dags are already built."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def dags(self) -> tuple[list[bytes], list[str]]:
        return [encode_dag(plan, DEFAULT_QUEUE) for plan in self._registry.plans.values()], []

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        return ()

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        return self._registry.task_plan(dag_id, task_id)

    def check_unchanged(self, task: TaskPlan) -> None:
        """Accept the task: each parse builds the Dags again, so there is no record to compare."""


def encode_dag(plan: DagPlan, queue: str) -> bytes:
    """Encode one of a parse result's `serialized_dags`, up to where its location goes."""
    from dagwire._serialization import serialize_dag  # Only a parse needs it, and no task.

    document = serialize_dag(plan, queue=queue, terse=True)
    dag = document.pop("dag")
    del dag["fileloc"], dag["relative_fileloc"]
    data = {**document, "dag": {**dag, "fileloc": "", "relative_fileloc": ""}}
    return msgspec.msgpack.encode({"data": data}).removesuffix(location("", ""))
