"""The catalogue of an unpacked bundle: it imports the project and runs its wiring."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._packed.carried.hiding import hide_airflow
from dagwire._packed.carried.settings import block_database
from dagwire._packed.catalogue import Carried, encode_dag, encode_with_airflow, folder_names
from dagwire._packed.launch.index import look_up
from dagwire._packed.records import (
    AirflowRecord,
    ProjectRecord,
    TaskRecord,
    checksum_of_options,
    record_task,
)
from dagwire._packed.refusals import refusals
from dagwire._problems import DagError, Problem, collecting, in_source_order

if TYPE_CHECKING:
    from dagwire._packed.launch.bootstrap import BundleFile
    from dagwire._packed.launch.environment import Environment
    from dagwire._project import ProjectDags


class BuildError(DagError):
    """The Dag cannot be built on this machine, or not as it was packed."""

    plain = True


class PackedCatalogue:
    """The `Catalogue` of a packed project. A broken Dag or module leaves the others standing."""

    def __init__(self, bundle: BundleFile, environment: Environment) -> None:
        self._bundle = bundle
        self._environment = environment
        self._queue: str = bundle.header["queue"]
        self._is_dynamic = bundle.header["dags"] is None
        self._airflow = None
        if extent := bundle.header["airflow"]:
            self._airflow = AirflowRecord(*bundle.load(extent))
            block_database()

    def carried(self, dag_id: str | None = None) -> Carried | None:
        """Say how the bundle's own Airflow runs this Dag, or any Dag. None if it does not."""
        light_dags = self._airflow.light_dags if self._airflow else None
        if light_dags is None or dag_id in light_dags:
            return None
        return Carried(self._plan_for_airflow, self._queue, self._environment.project)

    def dags(self) -> tuple[list[bytes], list[str]]:
        """Build every Dag. Return those that encode, and the text of each import error."""
        with_airflow = self.carried() is not None
        project, problems = self._load(with_airflow)
        encoded, refused = [], {}
        for dag_id, plan in project.registry.plans.items():
            try:
                if dag_id not in project.registry.failures:
                    encoded.append(self._encode(plan, with_airflow))
            except DagError as error:
                refused[dag_id] = list(error.problems)
        failures = {id: own for id, own in (refused | project.registry.failures).items() if own}
        errors = [f"Dag {dag_id!r} is broken:\n{DagError(own)}" for dag_id, own in failures.items()]
        attributed = {str(problem) for own in failures.values() for problem in own}
        errors += [text for text in map(str, in_source_order(problems)) if text not in attributed]
        return encoded, errors

    def _encode(self, plan: DagPlan, with_airflow: bool) -> bytes:
        if with_airflow:
            places = self._environment.project, self._environment.libraries, sys.executable
            return encode_with_airflow(plan, self._queue, folder_names(*places))[0]
        if problems := refusals(plan):
            raise DagError(problems)
        return encode_dag(plan, self._queue)

    def first_inputs(self, dag_id: str, task_id: str) -> Sequence[str]:
        """Return the upstreams whose results the task reads, from the bundle's index."""
        packed = self._record(dag_id, task_id)
        return packed.first_inputs if packed else ()

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        """Import the project, and return the task or stub handler with these ids, or None."""
        project = self._project_with(dag_id, task_id, with_airflow=False)
        return project.registry.task_plan(dag_id, task_id) if project else None

    def _plan_for_airflow(self, dag_id: str, task_id: str) -> DagPlan | None:
        project = self._project_with(dag_id, task_id, with_airflow=True)
        if project is None:
            return None
        plan = project.registry.plans[dag_id]
        self.check_unchanged(plan.on_airflow.tasks[task_id])
        return plan

    def _project_with(self, dag_id: str, task_id: str, with_airflow: bool) -> ProjectDags | None:
        """Load the project, ready to run this task. Return None if the bundle has no such task."""
        packed = self._record(dag_id, task_id)
        if not (self._is_dynamic or packed):
            return None
        project, problems = self._load(with_airflow)
        if dag_id in project.registry.failures:
            raise BuildError(project.registry.failures[dag_id])
        if project.registry.task_plan(dag_id, task_id) is None:
            # Its module may be the broken one.
            if problems and dag_id not in project.registry.dags:
                raise BuildError(problems)
            if self._is_dynamic:
                return None
            raise _changed(f"no longer gives task {task_id!r} of Dag {dag_id!r}")
        plan = project.registry.plans.get(dag_id)
        if packed and plan and len(plan.on_airflow.tasks) > packed.dag_size > 0:
            added = next(id for id in plan.on_airflow.tasks if not self._record(dag_id, id))
            raise _changed(f"also gives task {added!r} of Dag {dag_id!r}, which would never run")
        if packed and plan and packed.dag_options not in (None, checksum_of_options(plan)):
            raise _changed(f"changes the schedule or another option of Dag {dag_id!r}")
        if problems:
            message = "Another part of this bundle cannot be loaded on this worker:\n%s"
            logging.getLogger("dagwire").warning(message, DagError(problems))
        project.enter(dag_id)
        return project

    def check_unchanged(self, task: TaskPlan) -> None:
        """Raise BuildError if the wiring has given another task than the one that was packed."""
        if packed := self._record(task.dag_id, task.id):
            differences = record_task(task).checksums.items() ^ packed.checksums.items()
            if parts := sorted({part for part, _ in differences}):
                subject = f"task {task.id!r} of Dag {task.dag_id!r}"
                raise _changed(f"changes the {' and '.join(parts)} of {subject}")

    def _record(self, dag_id: str, task_id: str) -> TaskRecord | None:
        """Read the task's entry in the index. A dynamic bundle's index is empty."""
        entry = look_up(self._bundle, "index", dag_id, task_id)
        return None if entry is None else TaskRecord(*entry)

    def _load(self, with_airflow: bool) -> tuple[ProjectDags, list[Problem]]:
        record = ProjectRecord(*self._bundle.load(self._bundle.header["project"]))
        if self._airflow and not with_airflow:
            record = record._replace(sources=self._airflow.light_sources)
            hide_airflow()
        _work_in(self._environment.project)
        with collecting() as problems:
            return record.load(self._environment.project), problems
        raise BuildError(problems)


def _work_in(folder: str) -> None:
    """Make a relative path lead to the project's files, as it does where the user runs the Dag."""
    for name in os.environ.keys() & {"AIRFLOW_HOME", "AIRFLOW_CONFIG"}:
        if not os.environ[name].startswith(("~", "$")):
            os.environ[name] = os.path.abspath(os.environ[name])
    os.chdir(folder)
    os.environ["PWD"] = folder


def _changed(how: str) -> BuildError:
    message = f"the wiring differs from when the bundle was packed: on this worker it {how}"
    fix = "make the wiring depend only on the project's own files, or pack with --dynamic"
    return BuildError([Problem(message, fix=fix)])
