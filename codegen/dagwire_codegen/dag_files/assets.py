"""The assets that a Dag defines, read from what Airflow stores of the Dag."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dagwire._serialization.encoding import Json


def assets_defined_in(serialized: Json) -> list[Json]:
    """Return each distinct definition: its name, uri, group and extra, and perhaps more."""
    dag = serialized["dag"]
    tasks = [task.get("__var", task) for task in dag["tasks"]]
    holders = [*tasks, *(task.get("partial_kwargs", {}) for task in tasks)]
    lists = [holder.get(name) for holder in holders for name in ("inlets", "outlets")]
    return list({repr(asset): asset for asset in _within([dag.get("timetable"), lists])}.values())


def _within(stored: Any) -> Iterator[Json]:
    if isinstance(stored, dict) and stored.get("__type") == "asset":
        # A task wraps the fields, and a timetable does not.
        yield {key: value for key, value in stored.get("__var", stored).items() if key != "__type"}
    elif isinstance(stored, dict | list):
        for part in stored.values() if isinstance(stored, dict) else stored:
            yield from _within(part)
