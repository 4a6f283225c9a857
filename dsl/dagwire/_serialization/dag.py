"""Serializes a whole Dag. Airflow copies, checks and hashes this on every parse, so it is short."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from dagwire._model.default_args import task_options_in
from dagwire._serialization.assets import dag_dependencies
from dagwire._serialization.encoding import Json, schema_options, tagged
from dagwire._serialization.groups import edge_labels, root_group
from dagwire._serialization.params import serialize_params
from dagwire._serialization.task import serialize_task
from dagwire._serialization.timetable import timetable
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan

FORMAT_VERSION = 3
SOURCE_HEADING = "#### Defined by the class"
"""Starts what `to_dag` adds to a Dag's documentation."""


def serialize_dag(
    plan: DagPlan,
    *,
    fileloc: str | None = None,
    relative_fileloc: str | None = None,
    queue: str | None = None,
    terse: bool = False,
) -> Json:
    """Return the Dag as plain JSON, which is the same on every build.

    Args:
        fileloc: It defaults to the source's file name, and so does `relative_fileloc`.
        queue: The queue of the tasks that name none.
        terse: Leave out of each task the keys that the schema requires but Airflow fills in by
            itself, so that Airflow loads a large Dag sooner.
    """
    plan = plan.on_airflow
    if fileloc is None:
        fileloc = os.path.basename(plan.site.locate().path)
    dag: Json = {
        "dag_id": plan.id,
        "fileloc": fileloc,
        "relative_fileloc": relative_fileloc or os.path.basename(fileloc),
        "timezone": plan.timezone,
        "timetable": timetable(plan.options.get("schedule"), plan.timezone),
        **({"doc_md": plan.doc} if plan.doc else {}),
        **schema_options(plan.options, DAG_FIELDS),
        "params": [],
        "dag_dependencies": dag_dependencies(plan),
        "edge_info": edge_labels(plan),
        "task_group": root_group(plan),
        "tasks": [serialize_task(task, plan, queue, terse) for task in plan.tasks.values()],
    }
    if plan.options.get("schedule") is not None and "start_date" not in plan.options:
        dag["catchup"] = False  # With `catchup_by_default`, Airflow would refuse the Dag.
    if defaults := task_options_in(plan.options.get("default_args", {})):
        stored = {k: v for k, v in defaults.items() if TASK_FIELDS[k].kind != "virtual"}
        dag["default_args"] = tagged(stored)
    if plan.params is not None:
        dag["params"] = serialize_params(plan.params)
    return {"__version": FORMAT_VERSION, "dag": dag}
