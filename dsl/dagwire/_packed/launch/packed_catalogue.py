"""The catalogue of an unpacked bundle: it imports the project and runs its wiring."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagwire._model.plan import TaskPlan
from dagwire._packed.catalogue import encode_dag
from dagwire._packed.launch.index import look_up
from dagwire._packed.records import ProjectRecord, TaskRecord, record_task
from dagwire._packed.refusals import refusals
from dagwire._problems import DagError, Problem, collecting, in_source_order
from dagwire._project import ProjectDags

if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import BundleFile


class BuildError(DagError):
    """The Dag cannot be built on this machine, or not as it was packed."""

    plain = True


class PackedCatalogue:
    """The `Catalogue` of a packed project. A broken Dag or module leaves the others standing."""

    def __init__(self, bundle: BundleFile, project_folder: str) -> None:
        self._bundle = bundle
        self._project_folder = project_folder
        self._is_dynamic = bundle.header["dags"] is None

    def dags(self) -> tuple[list[bytes], list[str]]:
        project, problems = self._load()
        plans = project.registry.plans
        refused = {dag_id: refusals(plan) for dag_id, plan in plans.items()}
        failures = {id: own for id, own in (refused | project.registry.failures).items() if own}
        errors = [f"Dag {dag_id!r} is broken:\n{DagError(own)}" for dag_id, own in failures.items()]
        attributed = {str(problem) for own in failures.values() for problem in own}
        errors += [text for text in map(str, in_source_order(problems)) if text not in attributed]
        sound = [plan for dag_id, plan in plans.items() if dag_id not in failures]
        return [encode_dag(plan, self._bundle.header["queue"]) for plan in sound], errors

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        packed = self._record(dag_id, task_id)
        return packed.first_inputs if packed else ()

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        if not (self._is_dynamic or self._record(dag_id, task_id)):
            return None
        project, problems = self._load()
        if dag_id in project.registry.failures:
            raise BuildError(project.registry.failures[dag_id])
        task = project.registry.task_plan(dag_id, task_id)
        if task is None:
            if (
                problems and dag_id not in project.registry.dags
            ):  # Its module may be the broken one.
                raise BuildError(problems)
            if self._is_dynamic:
                return None
            raise _changed(f"no longer gives task {task_id!r} of Dag {dag_id!r}")
        if problems:
            message = "Another part of this bundle cannot be loaded on this worker:\n%s"
            logging.getLogger("dagwire").warning(message, DagError(problems))
        project.enter(dag_id)
        return task

    def check_unchanged(self, task: TaskPlan) -> None:
        if packed := self._record(task.dag_id, task.id):
            differences = record_task(task).checksums.items() ^ packed.checksums.items()
            if parts := sorted({part for part, _ in differences}):
                subject = f"task {task.id!r} of Dag {task.dag_id!r}"
                raise _changed(f"changes the {' and '.join(parts)} of {subject}")

    def _record(self, dag_id: str, task_id: str) -> TaskRecord | None:
        """Read the task's entry in the index. A dynamic bundle's index is empty."""
        entry = look_up(self._bundle, "index", dag_id, task_id)
        return None if entry is None else TaskRecord(*entry)

    def _load(self) -> tuple[ProjectDags, list[Problem]]:
        record = ProjectRecord(*self._bundle.load(self._bundle.header["project"]))
        with collecting() as problems:
            return record.load(self._project_folder), problems
        raise BuildError(problems)


def _changed(how: str) -> BuildError:
    message = f"the wiring differs from when the bundle was packed: on this worker it {how}"
    fix = "make the wiring depend only on the project's own files, or pack with --dynamic"
    return BuildError([Problem(message, fix=fix)])
