"""One build of a project's Dags, in a process of its own.

The rehearsal runs this with only what the bundle carries, so it imports no build-time library.
"""

from __future__ import annotations

import os
import pickle
import sys
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from dagwire._model.plan import DagPlan
from dagwire._packed.carried.hiding import hide_airflow
from dagwire._packed.catalogue import encode_dag, encode_with_airflow, folder_names
from dagwire._packed.launch.environment import add_site_folders
from dagwire._packed.records import ProjectRecord, TaskRecord, checksum_of_options, record_task
from dagwire._packed.refusals import refusals
from dagwire._planner.stores import missing_store
from dagwire._problems import DagError, Problem, collecting
from dagwire._registry import Registry, plan_of
from dagwire._sites import Span, is_ours
from dagwire_codegen.checks.machine import Reading
from dagwire_codegen.checks.shared import Shared, shared_by
from dagwire_codegen.packing.folder_order import reverse_listings
from dagwire_codegen.packing.store_needs import missing_for_tables

TaskKey = tuple[str, str]


class BuildRequest(NamedTuple):
    """What one build needs to know. Its paths are text, so that it can be sent as JSON."""

    path: str
    project: str
    record: ProjectRecord
    queue: str
    runtime: str
    libraries: str
    result: str
    light_dags: list[str] | None = None
    """If the libraries hold Airflow, the ids of the Dags that do without it."""
    original: str = ""
    """If `project` is the bundle's copy, the folder that it was copied from."""

    def is_light(self, dag_id: str) -> bool:
        """Whether the light runtime runs this Dag."""
        return self.light_dags is None or dag_id in self.light_dags


class Build(NamedTuple):
    """What one build gave."""

    problems: list[Problem]
    readings: list[Reading]
    dags: dict[str, bytes]
    """As they go to Airflow."""
    sites: dict[str, Span]
    queues: list[str]
    tasks: dict[TaskKey, TaskRecord]
    """Also what the wiring passes to each task, which a serialized Dag leaves out."""
    handlers: list[TaskKey]
    shared: Shared
    strays: list[str]
    """Imported files that the bundle does not carry."""
    imported: list[str]
    """The modules that the rehearsal imported, however they were found."""


def check(request: BuildRequest) -> None:
    """First build: load the project in place, and make every check of `dagwire check`."""
    # The rehearsal imports this module too, and has none of what the commands need.
    from dagwire_codegen.packing.readings import load_watched

    registry = Registry()
    readings: list[Reading] = []
    with collecting() as problems:
        project, readings = load_watched(Path(request.path), request.project, request.libraries)
        registry = project.registry
    problems += [problem for plan in registry.plans.values() for problem in missing_store(plan)]
    if request.light_dags is None:
        problems += [problem for plan in registry.plans.values() for problem in refusals(plan)]
    _finish(request, _summary(registry, request, problems, readings))


def try_without_airflow(request: BuildRequest) -> None:
    """Build what needs no Airflow. Give nothing if a module fails, or even looks for Airflow."""
    add_site_folders(request.runtime, request.libraries)
    reverse_listings(request.project, request.original)
    hider = hide_airflow()
    registry = Registry()
    with collecting() as problems:
        registry = ProjectRecord(*request.record).load(request.project).registry
    registry = Registry() if problems or hider.was_asked else registry
    registry.dags = {id: dag for id, dag in registry.dags.items() if not refusals(plan_of(dag))}
    _finish(request, _summary(registry, request._replace(light_dags=None), [], []))


def rehearse(request: BuildRequest) -> None:
    """Second build: load the bundle's copy of the project, as a worker would."""
    add_site_folders(request.runtime, request.libraries)
    reverse_listings(request.project, request.original)
    carried, known = tuple(f"{path}/" for path in sys.path), set(sys.modules)
    registry = Registry()
    with collecting() as problems:
        registry = ProjectRecord(*request.record).load(request.project).registry
    build = _summary(registry, request, problems, [])
    if not build.problems:
        build.imported.extend(sys.modules.keys() - known)
        build.strays.extend(_strays(known, (*carried, f"{request.project}/")))
        missing = (each for plan in registry.plans.values() for each in missing_for_tables(plan))
        build.problems.extend(map(Problem.located, missing))
    _finish(request, build)


def _strays(known: set[str], carried: tuple[str, ...]) -> list[str]:
    modules = [module for name, module in sys.modules.items() if name not in known]
    # Not getattr: it would wake lazy modules.
    specs = [vars(module).get("__spec__") for module in modules if type(module) is ModuleType]
    files = [spec.origin for spec in specs if spec and spec.has_location and not is_ours(spec.name)]
    return [file for file in files if not os.path.abspath(file).startswith(carried)]


def _summary(
    registry: Registry, request: BuildRequest, problems: list[Problem], readings: list[Reading]
) -> Build:
    if problems:
        registry = Registry()
    plans = registry.plans.values()
    dags, queues = {}, {request.queue}
    for plan in plans:
        try:
            dags[plan.id], used = _encode(plan, request)
            queues |= used
        except DagError as error:
            problems = [*problems, *error.problems]
    return Build(
        problems=[problem.located() for problem in problems],
        readings=readings,
        dags=dags,
        sites={plan.id: plan.site.locate() for plan in plans},
        queues=sorted(queues),
        tasks=_task_records(registry),
        handlers=list(registry.handlers),
        shared=shared_by(registry),
        strays=[],
        imported=[],
    )


def _encode(plan: DagPlan, request: BuildRequest) -> tuple[bytes, set[str]]:
    """Return the Dag as it goes to Airflow, and the queues of its tasks."""
    if request.is_light(plan.id):
        queues = {task.options.get("queue", request.queue) for task in plan.tasks.values()}
        return encode_dag(plan, request.queue), queues
    folders = folder_names(request.project, request.libraries, sys.executable)
    return encode_with_airflow(plan, request.queue, folders)


def _task_records(registry: Registry) -> dict[TaskKey, TaskRecord]:
    records = {key: record_task(handler) for key, handler in registry.handlers.items()}
    for plan in registry.plans.values():
        tasks, options = plan.on_airflow.tasks, checksum_of_options(plan)
        for id, task in tasks.items():
            records[plan.id, id] = record_task(task)._replace(
                dag_size=len(tasks), dag_options=options
            )
    return records


def _finish(request: BuildRequest, build: Build) -> None:
    Path(request.result).write_bytes(pickle.dumps(build))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # A thread that the project started on import must not keep `pack` waiting.
