"""What an alert is told about the tasks that failed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from traceback import format_exception_only
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

from msgspec import Struct

from dagwire._execution.airflow_config import airflow_setting
from dagwire._execution.host import Host, RunInfo
from dagwire._execution.previews import storable
from dagwire._execution.secrets import masked

ERROR_KEY = "dagwire_error"
"""The XCom in which a task that an alert watches leaves the text of its error."""
FAILED_STEPS_KEY = "dagwire_failed_steps"
"""The XCom in which a fused or batched task lists its steps and items that have failed."""
_MAX_ERROR_LENGTH = 2000

StepFailure: TypeAlias = tuple[str, int, str | None]
"""The step's id, its item's index, and the text of its error."""


class Failure(Struct, frozen=True):
    """A task, or one item of a mapped task, that has failed."""

    task_id: str
    map_index: int
    """-1 unless the task is mapped."""
    error: str | None
    """The exception's type and message, with secrets masked. None if the process was killed."""
    log_url: str
    """The page in Airflow's UI that shows the log of its last try."""


def error_text(error: BaseException, secrets: Collection[str]) -> str:
    """Return the exception's type and message, in a form that is safe to store."""
    text = "".join(format_exception_only(error)).removeprefix(f"{type(error).__module__}.")
    return storable(masked(text, secrets).strip()[:_MAX_ERROR_LENGTH])


def failures_so_far(host: Host, steps_of_tasks: Mapping[str, str]) -> list[Failure]:
    """Return the failed tasks of the host's run, by id and then by index.

    The steps and items of a fused task are listed as they would be if it were not fused.
    """
    run, fused = host.run, set(steps_of_tasks.values())
    failures = [
        Failure(*failure, _log_url(run, row))
        for row in host.other_runs.ended_instances(run)
        if row["state"] == "failed"
        for failure in _failures_in(host, row["task_id"], row["map_index"], fused)
    ]
    if host.failed_steps:
        failures += host.failed_steps()
    return sorted(failures, key=lambda failure: (failure.task_id, failure.map_index))


def _failures_in(
    host: Host, task_id: str, map_index: int, fused: Collection[str]
) -> Iterator[StepFailure]:
    place = task_id, host.run.dag_id, host.run.run_id, map_index
    # A fused task has no list if it was killed, or failed before its steps could run.
    if task_id in fused and (steps := host.xcoms.get(FAILED_STEPS_KEY, *place)) is not None:
        yield from steps
    else:
        yield task_id, map_index, host.xcoms.get(ERROR_KEY, *place)


def own_log_url(run: RunInfo) -> str:
    """Return the page in Airflow's UI of the task instance that is running."""
    return _log_url(run, {"task_id": run.task_id, "map_index": run.map_index})


def _log_url(run: RunInfo, row: Mapping[str, Any]) -> str:
    # A bundle is told "/" when the setting is not made, which is no use in a message.
    base = airflow_setting("api", "base_url", "").rstrip("/") or "http://localhost:8080"
    page = f"{base}/dags/{run.dag_id}/runs/{quote(run.run_id)}/tasks/{row['task_id']}"
    page += f"/mapped/{row['map_index']}" if row["map_index"] >= 0 else ""
    region = {name: row[name] for name in ("region_id", "region_index") if name in row}
    return f"{page}?{urlencode(region)}" if region else page
