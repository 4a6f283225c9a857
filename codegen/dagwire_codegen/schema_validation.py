"""Checks a serialized Dag against the vendored copy of Airflow's JSON schema."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec

from dagwire._problems import Problem

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

    from dagwire._sites import Site

_SAME_FOR_THE_SCHEMA = {"task_id": "", "downstream_task_ids": []}


def validate(serialized: dict[str, Any], site: Site | None = None) -> list[Problem]:
    """Return a problem, at `site`, for each way in which the Dag or a task breaks the schema."""
    dag = serialized["dag"]
    name = f"Dag {dag.get('dag_id')!r}"
    problems = _problems(name, None, serialized, site)
    if problems:
        return problems
    # The schema never refers to its own definition of a task, so that is applied here.
    sound: set[bytes] = set()
    for entry in dag["tasks"]:
        task = entry["__var"]
        # jsonschema is slow, and most tasks of a large Dag differ only in their ids.
        shape = msgspec.json.encode(_without_ids(task))
        if shape not in sound:
            # A mapped task keeps its options one level down, where the schema does not look.
            whole = {**task.get("partial_kwargs", {}), **task}
            found = _problems(f"task {task['task_id']!r} of {name}", "operator", whole, site)
            problems += found
            if not found:
                sound.add(shape)
    return problems


def _without_ids(task: dict[str, Any]) -> dict[str, Any]:
    downstream = task.get("downstream_task_ids", [])
    if isinstance(downstream, list) and all(isinstance(task_id, str) for task_id in downstream):
        return task | _SAME_FOR_THE_SCHEMA
    return task


def _problems(what: str, definition: str | None, value: Any, site: Site | None) -> list[Problem]:
    return [
        Problem(f"{what} breaks Airflow's schema at {error.json_path}: {error.message}", site)
        for error in _validator(definition).iter_errors(value)
    ]


@cache
def _validator(definition: str | None) -> Validator:
    from jsonschema.validators import validator_for

    schema = msgspec.json.decode((files("dagwire_schema") / "serialization.json").read_bytes())
    if definition is not None:
        kept = {key: schema[key] for key in ("$schema", "definitions")}
        schema = kept | schema["definitions"][definition]
    return validator_for(schema)(schema)
