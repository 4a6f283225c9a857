"""What a bundle offers Airflow: its Dags for a parse, and a plan for each task."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import msgspec

from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._packed.protocol.parse import location

if TYPE_CHECKING:
    from dagwire._registry import Registry

DEFAULT_QUEUE = "dagwire"
PROJECT_NAME = "<project>"
"""What a stored operator shows in place of the project's folder."""


class Carried(NamedTuple):
    """What Airflow's task runner needs from the bundle that carries it."""

    plan: Callable[[str, str], DagPlan | None]
    """Takes a Dag's id and a task's. Loads the Dag, or returns None if it has no such task."""
    queue: str
    folder: str
    """Where the project is unpacked."""


class Catalogue(Protocol):
    """A source of Dags and tasks. What its methods raise is an import error or a failed task."""

    def dags(self) -> tuple[list[bytes], list[str]]:
        """Return each Dag as `encode_dag` gives it, and the text of each import error."""

    def carried(self, dag_id: str | None = None) -> Carried | None:
        """Say how the bundle's own Airflow runs this Dag, or any Dag. None if it does not."""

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
        """Return each of the registry's Dags. There are no import errors."""
        return [encode_dag(plan, DEFAULT_QUEUE) for plan in self._registry.plans.values()], []

    def carried(self, dag_id: str | None = None) -> Carried | None:
        """Return None, because a script carries no Airflow."""
        return None

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        """Return no upstreams: the Dags are built, so there is no wait in which to fetch them."""
        return ()

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        """Return the registry's task or stub handler with these ids, or None."""
        return self._registry.task_plan(dag_id, task_id)

    def check_unchanged(self, task: TaskPlan) -> None:
        """Accept the task: each parse builds the Dags again, so there is no record to compare."""


def encode_dag(plan: DagPlan, queue: str) -> bytes:
    """Encode one of a parse result's `serialized_dags`, up to where its location goes."""
    from dagwire._serialization import serialize_dag  # Only a parse needs it, and no task.

    return _encoded(serialize_dag(plan, queue=queue, terse=True))


def encode_with_airflow(
    plan: DagPlan, queue: str, folders: Mapping[str, str]
) -> tuple[bytes, set[str]]:
    """Encode a Dag through Airflow's own serializer, and also return its tasks' queues.

    `folders` has the bundle's folders, the project's first, and the name to store for each.
    """
    stored = import_module("dagwire.airflow._stored")  # Airflow is optional, and above this layer.
    document = stored.stored_in_bundle(plan, queue, folders)
    return _encoded(document), stored.queues_of(document)


def folder_names(project: str, libraries: str, python: str) -> dict[str, str]:
    """Return `encode_with_airflow`'s names for the places that differ from machine to machine."""
    return {project: PROJECT_NAME, libraries: "<libraries>", python: "<python>"}


def _encoded(document: dict[str, Any]) -> bytes:
    place = {"fileloc": "", "relative_fileloc": ""}
    dag = {key: value for key, value in document["dag"].items() if key not in place}
    data = {key: value for key, value in document.items() if key != "dag"} | {"dag": dag | place}
    return msgspec.msgpack.encode({"data": data}).removesuffix(location("", ""))
