"""The supervisor's first message, and what it tells the executor.

Only the fields that we use are read. Airflow sends this message unvalidated and it breaks its own
schema (`ti.region_id` comes as null), so the generated class would refuse it.
"""

import os
from datetime import datetime
from typing import Any

from msgspec import UNSET, Struct

from dagwire._execution.after_wait import resume_from
from dagwire._execution.services import Binding, RunInfo
from dagwire._model.assets import event_from_airflow
from dagwire._model.inputs import Constant, Result
from dagwire._packed.protocol.channel import as_message, split_frame
from dagwire._packed.protocol.frames import ProtocolError
from dagwire_generated import messages

_UPGRADE = "if Airflow was upgraded, pack the bundle with a newer dagwire"


class TaskInstance(Struct):
    """The try that this process runs."""

    id: str
    dag_id: str
    task_id: str
    run_id: str
    try_number: int
    map_index: int | None = None
    queue: str | None = None


class DagRun(Struct):
    """The run that the task belongs to."""

    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    consumed_asset_events: list[Any]
    conf: dict[str, Any] | None = None
    partition_key: str | None = None
    team_name: str | None = None


class LoopContext(Struct):
    """Says which pass of its loop the task is in."""

    index: int


class TIRunContext(Struct):
    """What Airflow's API said when the task started."""

    dag_run: DagRun
    should_retry: bool = False
    loop: LoopContext | None = None
    task_reschedule_count: int = 0
    arg_bindings: list[Any] | None = None
    next_method: str | None = None
    next_kwargs: Any = None
    first_task_reschedule_start_date: datetime | None = None


class StartupDetails(Struct):
    """The request to run one task."""

    ti: TaskInstance
    ti_context: TIRunContext
    dag_rel_path: str

    @property
    def is_stub(self) -> bool:
        """Whether the task is a stub in a Python Dag file. A bundle's name has no suffix."""
        return bool(os.path.splitext(self.dag_rel_path)[1])


def first_message(
    payload: bytes | bytearray,
) -> StartupDetails | messages.DagFileParseRequest:
    """Decode the request that the process was started for. Any other kind is refused by name."""
    _, body, error = split_frame(payload)
    kind = body and body.get("type")
    if kind == "StartupDetails":
        return as_message(body, StartupDetails)
    if kind == "DagFileParseRequest":
        return as_message(body, messages.DagFileParseRequest)
    raise ProtocolError(
        f"the supervisor began with {kind or error!r}, not a task or a parse; {_UPGRADE}"
    )


def run_info(details: StartupDetails) -> RunInfo:
    """Return what the executor needs to know about this try of the task."""
    task, context, run = details.ti, details.ti_context, details.ti_context.dag_run
    resume = resume_from(context.next_method, context.next_kwargs) if context.next_method else None
    events = [as_message(e, messages.AssetEventDagRunReference) for e in run.consumed_asset_events]
    return RunInfo(
        dag_id=task.dag_id,
        task_id=task.task_id,
        run_id=task.run_id,
        try_number=task.try_number,
        map_index=-1 if task.map_index is None else task.map_index,
        loop_pass=context.loop.index if context.loop else 0,
        logical_date=run.logical_date,
        data_interval_start=run.data_interval_start,
        data_interval_end=run.data_interval_end,
        partition_key=run.partition_key,
        conf=run.conf or {},
        can_retry=context.should_retry,
        bindings=[_binding(sent) for sent in context.arg_bindings or ()] or None,
        resume=resume,
        triggering_events=list(map(event_from_airflow, events)),
    )


def _binding(sent: Any) -> Binding:
    kind = sent.get("kind") if isinstance(sent, dict) else None
    if kind not in ("xcom", "literal"):
        raise ProtocolError(
            f"the supervisor sent an argument of the unknown kind {kind!r}; {_UPGRADE}"
        )
    if kind == "xcom":
        upstream = as_message(sent, messages.XComArgBinding)
        return Binding(upstream.name, Result(upstream.task_id, foreign=True))
    literal = as_message(sent, messages.LiteralArgBinding)
    value = None if literal.value is UNSET else literal.value
    return Binding(literal.name, Constant(value), bool(literal.from_default))
