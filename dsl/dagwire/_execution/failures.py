"""What an alert is told about the tasks that failed."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from traceback import format_exception_only
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

from msgspec import Struct

from dagwire._execution.airflow_config import airflow_setting
from dagwire._execution.previews import storable
from dagwire._execution.secrets import masked
from dagwire._execution.services import RunInfo, Services
from dagwire._model.inputs import Result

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


def leave_for_alerts(services: Services, key: str, value: object) -> None:
    """Store the running task's error, or its failed steps, for `failures_so_far` to read."""
    # Airflow gives the XComs of a task's items and passes as a list, with no indexes.
    has_siblings = services.run.map_index >= 0 or services.run.loop_pass
    services.xcoms.set(
        key, {"map_index": services.run.map_index, "error": value} if has_siblings else value
    )


def failures_so_far(services: Services, steps_of_tasks: Mapping[str, str]) -> list[Failure]:
    """Return the failed tasks of the current run, by id and then by index.

    The steps and items of a fused task are listed as they would be if it were not fused.
    """
    run, fused = services.run, set(steps_of_tasks.values())
    rows_by_task: dict[str, list[Mapping[str, Any]]] = {}
    for ended in services.other_runs.ended_instances(run):
        if ended["state"] == "failed":
            rows_by_task.setdefault(ended["task_id"], []).append(ended)
    failures = services.failed_steps() if services.failed_steps else []
    for id, rows in rows_by_task.items():
        steps = _left_by(services, FAILED_STEPS_KEY, rows) if id in fused else [None] * len(rows)
        for row, own, error in zip(rows, steps, _left_by(services, ERROR_KEY, rows), strict=True):
            # A fused task has no list if it was killed, or failed before its steps could run.
            for task_id, index, text in [(id, row["map_index"], error)] if own is None else own:
                failures.append(Failure(task_id, index, text, _log_url(run, row)))
    return sorted(failures, key=lambda failure: (failure.task_id, failure.map_index))


def _left_by(services: Services, key: str, rows: Sequence[Mapping[str, Any]]) -> list[Any]:
    """Return what each of one task's failed instances has stored under `key`, or None."""
    run, task_id = services.run, rows[0]["task_id"]
    if "region_id" not in rows[0]:
        found = (
            services.xcoms.get(key, task_id, run.dag_id, run.run_id, r["map_index"]) for r in rows
        )
        return [each["error"] if isinstance(each, dict) else each for each in found]
    # The task is mapped or in a loop. From outside a loop, Airflow answers only for all passes.
    by_index: dict[int, list[Any]] = {}
    for each in services.xcoms.mapped_results(Result(task_id, key=key, mapped=True)):
        if isinstance(each, dict):
            by_index.setdefault(each["map_index"], []).append(each["error"])
    # One index may have failed in several passes, and both lists end with the latest.
    return [(by_index.get(row["map_index"]) or [None]).pop() for row in reversed(rows)][::-1]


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
