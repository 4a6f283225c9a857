"""Decides which of a bundle's Dags run on the Airflow among its libraries."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from dagwire._packed.launch.environment import Environment
from dagwire._packed.launch.venv import create_venv
from dagwire._packed.records import AirflowRecord, ProjectRecord
from dagwire._packed.refusals import ADD_AIRFLOW
from dagwire._problems import DagError, Problem
from dagwire_codegen.dag_files.environment import SWITCHED_OFF
from dagwire_codegen.packing.airflow_imports import sources_with_airflow
from dagwire_codegen.packing.build import Build, BuildRequest
from dagwire_codegen.packing.manifest import SUPERVISOR_SCHEMA_VERSION
from dagwire_codegen.packing.two_builds import build_twice, build_without_airflow

_SCHEMA = "airflow/sdk/execution_time/schema/schema.json"
_WITHIN_THE_OLDEST = ("2026-12-01",)
"""Versions in which every message is also one of `SUPERVISOR_SCHEMA_VERSION`, with its meaning."""


class Carrying(NamedTuple):
    """How a bundle uses the Airflow among its libraries."""

    record: AirflowRecord | None = None
    """None if there is no Airflow among them."""
    dags: Sequence[str] = ()
    """The ids of the Dags that run on it."""
    schema_version: str = SUPERVISOR_SCHEMA_VERSION
    """Of the messages that the bundle exchanges with the supervisor."""


class _LightPart(NamedTuple):
    """The part of a project that can be imported and run without Airflow."""

    project: ProjectRecord
    build: Build


def build_project(
    request: BuildRequest, copy: Path, work: Path, *, with_airflow: bool, dynamic: bool
) -> tuple[Build, Carrying]:
    """Build the Dags, each for the runtime that it needs. Raises DagError."""
    libraries = Path(request.libraries)
    environment = _with_the_bundles_commands(request, copy, work)
    if not (libraries / "airflow" / "__init__.py").is_file():
        if with_airflow:
            message = "--with-airflow takes the project's own Airflow along, and it has none"
            raise DagError([Problem(message, fix=ADD_AIRFLOW)])
        return build_twice(request, copy, work, environment), Carrying()
    environment = _without_airflows_settings(environment, work)
    sources, roots = request.record
    heavy = sources_with_airflow(sources, copy, roots, libraries)
    record = ProjectRecord([source for source in sources if source[0] not in heavy], roots)
    light = build_without_airflow(request._replace(record=record), copy, work, environment)
    request = request._replace(light_dags=[] if with_airflow else list(light.dags))
    build = build_twice(request, copy, work, environment)
    dynamic = dynamic or bool(build.readings)
    return build, _choose_runtimes(request, _LightPart(record, light), build, dynamic)


def _with_the_bundles_commands(request: BuildRequest, copy: Path, work: Path) -> dict[str, str]:
    """Return this process's variables, with the commands that a worker has first on `PATH`."""
    folders = Environment(request.runtime, request.libraries, str(work))
    folders.project = str(copy)
    create_venv(folders, request.record.shared_roots)
    return {**os.environ, "PATH": os.pathsep.join([folders.commands, *os.get_exec_path()])}


def _without_airflows_settings(environment: dict[str, str], work: Path) -> dict[str, str]:
    """Return the variables without this machine's Airflow settings, so that none gets in a Dag."""
    settings = ("AIRFLOW__", "AIRFLOW_CONFIG", "_AIRFLOW")
    kept = {name: value for name, value in environment.items() if not name.startswith(settings)}
    return kept | SWITCHED_OFF | {"AIRFLOW_HOME": str(work / "airflow-home")}


def _choose_runtimes(
    request: BuildRequest, light: _LightPart, build: Build, dynamic: bool
) -> Carrying:
    """Choose the light runtime or the carried Airflow for each Dag. Raises DagError."""
    light_dags = request.light_dags or []
    for key, task in build.tasks.items():
        dag_id, task_id = key
        if key in build.handlers and key not in light.build.handlers:
            message = f"the handler for task {task_id!r} of Dag {dag_id!r} can import Airflow"
            fix = "a stub's handler runs without Airflow: use dagwire's Client in its modules"
            raise DagError([Problem(message, fix=fix)])
        if dag_id in light_dags and not dynamic and light.build.tasks.get(key) != task:
            message = f"a module that imports Airflow changes task {task_id!r} of Dag {dag_id!r}"
            raise DagError([Problem(message, build.sites[dag_id], fix="pack --with-airflow")])
    dags = [dag_id for dag_id in build.dags if dag_id not in light_dags]
    if not dags and not (dynamic and light.project != request.record):
        return Carrying(AirflowRecord(None, light.project.sources))
    if dynamic:  # Only the worker knows which Dags there are, and it must choose before it looks.
        light_dags, dags = [], list(build.dags)
    record = AirflowRecord(light_dags, light.project.sources)
    return Carrying(record, dags, _schema_version(Path(request.libraries)))


def _schema_version(libraries: Path) -> str:
    """Return the oldest version that the carried task runner speaks, if dagwire speaks it too."""
    file = libraries / _SCHEMA
    version: str = json.loads(file.read_bytes())["api_version"] if file.is_file() else ""
    ours = json.loads((resources.files("dagwire_schema") / "supervisor.json").read_bytes())
    if version < SUPERVISOR_SCHEMA_VERSION:
        message = "a bundle can carry Airflow 3.4 or newer, and the project's is older"
        raise DagError([Problem(message, fix="upgrade apache-airflow in its dependencies")])
    if version > ours["api_version"]:
        message = f"the project's Airflow talks in version {version}, which dagwire does not know"
        raise DagError([Problem(message, fix="upgrade dagwire, or lock an earlier Airflow")])
    return SUPERVISOR_SCHEMA_VERSION if version in _WITHIN_THE_OLDEST else version
