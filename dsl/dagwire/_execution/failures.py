"""What an alert is told about the tasks that failed."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from traceback import format_exception_only
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from dagwire._execution.airflow_config import airflow_setting
from dagwire._execution.host import Host, RunInfo, TaskInstanceKey
from dagwire._execution.previews import storable
from dagwire._execution.secrets import masked

ERROR_KEY = "dagwire_error"
"""The XCom in which a task that an alert watches leaves the text of its error."""
_MAX_ERROR_LENGTH = 2000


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


def failures_so_far(host: Host) -> list[Failure]:
    """Return the failed tasks of the host's run, by id and then by index."""
    run = host.run
    return [
        Failure(
            key.task_id,
            key.map_index,
            host.xcoms.get(ERROR_KEY, key.task_id, run.dag_id, run.run_id, key.map_index),
            _log_url(run, key),
        )
        for key in sorted(host.other_runs.failed_instances(run), key=lambda key: key[:2])
    ]


def failed_among(breadcrumbs: Iterable[Mapping[str, Any]]) -> list[TaskInstanceKey]:
    """Pick the failed ones from Airflow's list of a run's ended task instances."""
    return [
        TaskInstanceKey(
            crumb["task_id"],
            crumb["map_index"],
            {name: crumb[name] for name in ("region_id", "region_index") if name in crumb},
        )
        for crumb in breadcrumbs
        if crumb["state"] == "failed"
    ]


def _log_url(run: RunInfo, key: TaskInstanceKey) -> str:
    # A bundle is told "/" when the setting is not made, which is no use in a message.
    base = airflow_setting("api", "base_url", "").rstrip("/") or "http://localhost:8080"
    page = f"{base}/dags/{run.dag_id}/runs/{quote(run.run_id)}/tasks/{key.task_id}"
    page += f"/mapped/{key.map_index}" if key.map_index >= 0 else ""
    return f"{page}?{urlencode(key.region)}" if key.region else page
