"""A Dag that is always late, and the check that Airflow calls both kinds of callback for it."""

from tools.airflow_client import wait_for

_LATE = """\
from datetime import timedelta

from airflow.sdk import AsyncCallback, DeadlineAlert, DeadlineReference, SyncCallback

from dagwire import Bundle, DagDef, Reschedule, TaskDef


def wait() -> None:
    raise Reschedule(timedelta(hours=1))


alerts = [
    DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, timedelta(seconds=1), callback)
    for callback in (
        AsyncCallback("asyncio.sleep", {{"delay": 0, "result": "paged"}}),
        SyncCallback("os.makedirs", {{"name": {mark!r}}}),
    )
]
late = DagDef({id!r}).config("deadline", alerts).add_task(TaskDef("wait", wait))
"""


def late_source(id, mark, ending):
    """Return the Dag's module. Its callback on a worker makes the folder `mark`."""
    return _LATE.format(id=id, mark=str(mark)) + ending


def assert_both_callbacks_ran(run, mark):
    ended = (
        "SELECT callback.state, output FROM deadline"
        " JOIN dag_run ON dag_run.id = dagrun_id JOIN callback ON callback.id = callback_id"
        " WHERE dag_run.dag_id = ? AND missed AND callback.state IN ('success', 'failed')"
    )
    wait_for(lambda: len(run.airflow.query(ended, run.dag_id)) == 2, "both callbacks")
    rows = run.airflow.query(ended, run.dag_id)
    assert [row["state"] for row in rows] == ["success", "success"], rows
    assert "paged" in [row["output"] for row in rows]
    assert mark.is_dir()
    assert run.state in ("queued", "running")
