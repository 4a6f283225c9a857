"""What a bundle offers Airflow: its Dags for a parse, and a plan for each task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

import msgspec

from dagwire._packed.protocol.parse import location
from dagwire._problems import DagError, Problem, collecting, in_source_order

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan
    from dagwire._registry import Registry

DEFAULT_QUEUE = "dagwire"


class Catalogue(Protocol):
    """What these methods raise becomes an import error or a failed task."""

    def prepare(self) -> None:
        """Make the runtime's dependencies importable. Called before a task, maybe twice."""

    def dags(self) -> tuple[list[bytes], list[str]]:
        """Each native Dag as `encode_dag` gives it, and the text of each import error."""

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        """Upstreams whose results the task will read, if that is known without loading it."""

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        """None if the bundle has no such task or handler."""


def encode_dag(plan: DagPlan, queue: str) -> bytes:
    """One of a parse result's `serialized_dags`, cut short where its location goes."""
    from dagwire._serialization import serialize_dag

    document = serialize_dag(plan, queue=queue, terse=True)
    dag = document.pop("dag")
    del dag["fileloc"], dag["relative_fileloc"]
    data = {**document, "dag": {**dag, "fileloc": "", "relative_fileloc": ""}}
    return msgspec.msgpack.encode({"data": data}).removesuffix(location("", ""))


class BundleCatalogue:
    """Builds the Dags in this process. A broken one does not take the others with it."""

    def __init__(
        self,
        load: Callable[[], Registry],
        queue: str = DEFAULT_QUEUE,
        refusals: Callable[[DagPlan], list[Problem]] = lambda plan: [],
    ) -> None:
        self._load = load
        self._queue = queue
        self._refusals = refusals

    def prepare(self) -> None:
        pass

    def dags(self) -> tuple[list[bytes], list[str]]:
        bundle, problems = self._build()
        refused = {dag_id: self._refusals(plan) for dag_id, plan in bundle.plans.items()}
        failures = {dag_id: own for dag_id, own in {**refused, **bundle.failures}.items() if own}
        errors = [f"Dag {dag_id!r} is broken:\n{DagError(own)}" for dag_id, own in failures.items()]
        attributed = {str(problem) for own in failures.values() for problem in own}
        errors += [text for text in map(str, in_source_order(problems)) if text not in attributed]
        sound = [plan for dag_id, plan in bundle.plans.items() if dag_id not in failures]
        return [encode_dag(plan, self._queue) for plan in sound], errors

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        return ()

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        bundle, problems = self._build()
        if dag_id in bundle.failures:
            raise _BuildError(bundle.failures[dag_id])
        plan = bundle.task_plan(dag_id, task_id)
        # It may be in a module that failed to import, and that is no reason to call it removed.
        if plan is None and problems and dag_id not in bundle.plans:
            raise _BuildError(problems)
        return plan

    def _build(self) -> tuple[Registry, list[Problem]]:
        with collecting() as problems:
            return self._load(), problems
        raise _BuildError(problems)


class _BuildError(DagError):
    plain = True
