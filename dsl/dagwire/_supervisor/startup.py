"""The supervisor's first message, and what it tells the executor."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec import UNSET

from dagwire._execution.host import Binding, RunInfo
from dagwire._model.inputs import Constant, Result
from dagwire._supervisor.channel import as_message, split_frame
from dagwire._supervisor.frames import ProtocolError
from dagwire_generated import messages

if TYPE_CHECKING:
    from dagwire._model.assets import AssetEvent


def first_message(
    payload: bytes | bytearray,
) -> messages.StartupDetails | messages.DagFileParseRequest:
    _, body, error = split_frame(payload)
    kind = body and body.get("type")
    if kind == "StartupDetails":
        return as_message(body, messages.StartupDetails)
    if kind == "DagFileParseRequest":
        return as_message(body, messages.DagFileParseRequest)
    raise ProtocolError(f"the supervisor began with {kind or error!r}, not a task or a parse")


def run_info(details: messages.StartupDetails) -> RunInfo:
    task, context, run = details.ti, details.ti_context, details.ti_context.dag_run
    resume = None
    if context.next_method:
        from dagwire._execution.resuming import resume_from

        resume = resume_from(context.next_method, context.next_kwargs)
    return RunInfo(
        dag_id=task.dag_id,
        task_id=task.task_id,
        run_id=task.run_id,
        try_number=task.try_number,
        map_index=-1 if task.map_index is UNSET else task.map_index,
        logical_date=run.logical_date,
        data_interval_start=run.data_interval_start,
        data_interval_end=run.data_interval_end,
        conf=run.conf or {},
        can_retry=bool(context.should_retry),
        bindings=[_binding(sent) for sent in context.arg_bindings or ()] or None,
        resume=resume,
        triggering_events=sorted(
            map(asset_event, run.consumed_asset_events), key=lambda event: event.timestamp or 0
        ),
    )


def _binding(sent: messages.XComArgBinding | messages.LiteralArgBinding) -> Binding:
    if isinstance(sent, messages.XComArgBinding):
        return Binding(sent.name, Result(sent.task_id, foreign=True))
    value: Any = None if sent.value is UNSET else sent.value
    return Binding(sent.name, Constant(value), bool(sent.from_default))


def asset_event(
    event: messages.AssetEventDagRunReference | messages.AssetEventResponse,
) -> AssetEvent:
    from dagwire._model.assets import Asset, AssetEvent

    return AssetEvent(
        Asset(event.asset.name, event.asset.uri),
        event.extra or {},
        event.timestamp,
        event.source_dag_id or None,
        event.source_task_id or None,
        event.source_run_id or None,
    )
