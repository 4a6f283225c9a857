"""Reads the schemas of the installed Airflow, without importing it."""

from __future__ import annotations

import json
import runpy
from importlib import metadata
from pathlib import Path
from typing import Any

from dagwire._problems import DagError, Problem

_SCHEMAS = {
    "serialization.json": ("apache-airflow-core", "airflow/serialization/schema.json"),
    "supervisor.json": ("apache-airflow-task-sdk", "airflow/sdk/execution_time/schema/schema.json"),
}


def vendored_files(rules: dict[str, Any]) -> dict[str, bytes]:
    """Return the files of `dagwire_schema` that come from Airflow, by name."""
    files = {name: _installed(*origin).read_bytes() for name, origin in _SCHEMAS.items()}
    origin = {
        "version": metadata.version("apache-airflow-core"),
        "task_sdk_version": metadata.version("apache-airflow-task-sdk"),
        "choices": {
            reference: _enum_values(reference)
            for section in ("dag", "task")
            for reference in rules[section]["choices"].values()
        },
    }
    files["airflow.json"] = (json.dumps(origin, indent=2) + "\n").encode()
    files["NOTICE"] = _notice().encode()
    return files


def _installed(distribution: str, file: str) -> Path:
    try:
        path = Path(str(metadata.distribution(distribution).locate_file(file)))
    except metadata.PackageNotFoundError:
        fix = "install the apache-airflow release to vendor from"
        raise DagError([Problem(f"{distribution} is not installed", fix=fix)]) from None
    if not path.is_file():
        message = f"{distribution} {metadata.version(distribution)} has no {file}"
        raise DagError([Problem(message, fix="install apache-airflow 3.4 or newer")])
    return path


def _enum_values(reference: str) -> list[str]:
    file, _, name = reference.partition(":")
    enum = runpy.run_path(str(_installed("apache-airflow-core", file)))[name]
    return [member.value for member in enum]


def _notice() -> str:
    origins = "".join(
        f"  {name}: {file} in {distribution} {metadata.version(distribution)}\n"
        for name, (distribution, file) in _SCHEMAS.items()
    )
    # The task SDK's notice is the core's without the credits for the web UI, which we do not copy.
    notice = metadata.distribution("apache-airflow-task-sdk").read_text("licenses/NOTICE")
    return (
        "These files are unchanged copies from Apache Airflow, under the Apache License 2.0\n"
        f"(https://www.apache.org/licenses/LICENSE-2.0):\n\n{origins}\n"
        f"Airflow's own notice follows.\n\n{notice}"
    )
