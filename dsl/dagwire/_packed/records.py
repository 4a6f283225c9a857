"""What `pack` writes down about a project and its tasks, for a worker to read."""

from __future__ import annotations

import zlib
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dagwire._gc import importing_dagwire
from dagwire._importer import Importer
from dagwire._model.inputs import RESULT_KEY, Result, json_without_types, leaves
from dagwire._model.operator import OperatorBody
from dagwire._model.plan import DagPlan, TaskPlan

if TYPE_CHECKING:
    from dagwire._project import ProjectDags

_MOST_FETCHED_AHEAD = 8
"""A task that cannot be loaded reports so only after Airflow has answered these requests."""


class ProjectRecord(NamedTuple):
    """How to import a project. Paths are relative to its folder."""

    sources: list[tuple[str, str, str]]
    """Each Dag module's file, import root and name, in the order in which they are imported."""
    shared_roots: list[str]
    """The folders that every module may import from, after its own root."""

    def load(self, folder: str) -> ProjectDags:
        """Import the project's copy in `folder`, and build its Dags as `dagwire run` does."""
        with importing_dagwire():  # Only now, so that a task has asked for its inputs first.
            from dagwire._project import ProjectDags, Source
        dags = ProjectDags(Importer([Path(folder, root) for root in self.shared_roots]))
        dags.load(
            Source(Path(folder, file), Path(folder, root), module)
            for file, root, module in self.sources
        )
        return dags


class AirflowRecord(NamedTuple):
    """What runs without Airflow, in a bundle whose libraries hold it."""

    light_dags: list[str] | None
    """The ids of the Dags that the light runtime runs. None stands for every Dag."""
    light_sources: list[tuple[str, str, str]]
    """The Dag modules that cannot import Airflow. The light runtime imports only these."""


class TaskRecord(NamedTuple):
    """One task, as it was when its bundle was packed."""

    checksums: dict[str, int]
    """Of each part of the task that the wiring decides, by the part's name in an error."""
    first_inputs: list[str]
    """The upstreams whose results can be fetched while the project is imported."""
    dag_size: int = 0
    """How many tasks its Dag had on Airflow."""
    dag_options: int | None = None
    """The checksum of its Dag's own options. A stub's handler has none."""


def checksum_of_options(dag: DagPlan) -> int:
    """Sum up the options that decide when and how the Dag runs. Text for people is left out."""
    options = {
        key: value
        for key, value in sorted(dag.options.items())
        if isinstance(value, int | float | date | timedelta)
    }
    schedule = repr(dag.options.get("schedule"))
    return zlib.crc32(json_without_types([options, schedule, dag.timezone]))


def record_task(task: TaskPlan) -> TaskRecord:
    """Describe a task in a way that is the same on every machine and in every process."""
    function = task.body.owner or task.body.function
    # Callbacks and other objects may rightly hold the worker's own settings.
    scalars = str | int | float | date | timedelta
    parts = {
        "function": [getattr(function, "__qualname__", None), task.body.name],
        "arguments": [task.inputs, task.params and task.params.defaults],
        "conditions": [task.branches, task.guards],
        "upstreams": sorted(task.upstream),
        "options": {
            key: value for key, value in task.options.items() if isinstance(value, scalars)
        },
    }
    if isinstance(task.body, OperatorBody):  # Its options follow the worker's Airflow settings.
        del parts["options"]
    if fusion := task.fusion:
        parts["steps"] = {id: record_task(fusion.dag.tasks[id]).checksums for id in fusion.steps}
    if task.batch or task.splits:
        parts["batches"] = [task.batch, task.splits, fusion and fusion.items]
    if task.for_each or task.loop:
        parts["group"] = [task.for_each and task.for_each.item, task.loop, task.gate]
    # Types are left out. They come from the source, which the bundle carries.
    checksums = {name: zlib.crc32(json_without_types(part)) for name, part in parts.items()}
    return TaskRecord(checksums, _first_inputs(task))


def _first_inputs(task: TaskPlan) -> list[str]:
    if task.guards:  # A false guard skips the task before it reads any input.
        return []
    steps = [task.fusion.dag.tasks[id] for id in task.fusion.steps] if task.fusion else [task]
    sources = (leaf for step in steps for given in step.inputs.values() for leaf in leaves(given))
    results = [
        leaf.task_id
        for leaf in sources
        if isinstance(leaf, Result)
        and (leaf.mapped, leaf.select, leaf.key) == (False, "whole", RESULT_KEY)
        and leaf.task_id in task.upstream
    ]
    return list(dict.fromkeys(results))[:_MOST_FETCHED_AHEAD]
