"""Stores and fetches XComs as plain JSON, through Airflow's task runner.

Airflow's serializer has nothing to add to plain JSON and refuses some of its keys, so values go
around it. A custom XCom backend is still given every value to store.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import msgspec
from airflow.sdk.bases.xcom import BaseXCom
from airflow.sdk.execution_time import comms, task_runner
from airflow.sdk.execution_time.xcom import XCom

from dagwire._execution.services import RunInfo, XComs
from dagwire._model.inputs import RESULT_KEY, Result
from dagwire._values.codec import Encoded, codec_for
from dagwire.airflow._comms import send, turn

if TYPE_CHECKING:
    from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

_RESERVED_KEYS = (b'"__classname__":', b'"__id__":', b'"__type":', b'"__dagwire_json__":')
_AS_TEXT = "__dagwire_json__"


class AirflowXComs(XComs):
    """XComs through the task runner's channel."""

    def __init__(self, run: RunInfo, ti: RuntimeTaskInstance) -> None:
        super().__init__(run)
        self._ti = ti

    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        request = comms.GetXCom(
            key=key, task_id=task_id, dag_id=dag_id, run_id=run_id, map_index=map_index
        )
        return _loaded(send(request).value)

    def set(self, key: str, value: Any, mapped_length: int | None = None) -> None:
        if XCom is BaseXCom:
            push_to_database(self._ti, key, value, mapped_length)
            return
        # Backends use Airflow's serializer, so a value with one of its keys travels as text.
        text = msgspec.json.encode(value)
        if any(reserved in text for reserved in _RESERVED_KEYS):
            value = {_AS_TEXT: text.decode()}
        with turn():
            task_runner._xcom_push(self._ti, key, value, mapped_length=mapped_length)

    def leave_with(self, task_id: str, key: str, value: Any) -> None:
        run = self.run
        place: dict[str, Any] = {"dag_id": run.dag_id, "run_id": run.run_id, "task_id": task_id}
        with turn():
            if value is None:
                XCom.delete(key, **place, map_index=-1)
            else:
                XCom.set(key, value, **place, map_index=-1)

    def mapped_results(self, source: Result) -> list[Any]:
        request = comms.GetXComSequenceSlice(
            **self.result_locator(source), start=None, stop=None, step=None
        )
        return [_loaded(stored) for stored in send(request).root]

    def count_mapped_results(self, source: Result) -> int:
        return int(send(comms.GetXComCount(**self.result_locator(source))).len)

    def mapped_result(self, source: Result, position: int) -> Any:
        reply = send(comms.GetXComSequenceItem(**self.result_locator(source), offset=position))
        return None if isinstance(reply, comms.ErrorResponse) else _loaded(reply.root)


def push_to_database(
    ti: RuntimeTaskInstance, key: str, value: Any, mapped_length: int | None = None
) -> None:
    """Store an XCom in Airflow's database, without its serializer or any XCom backend."""
    # The value is known to be JSON, and validating a large one again is slow.
    send(
        comms.SetXCom.model_construct(
            key=key,
            value=value,
            dag_id=ti.dag_id,
            task_id=ti.task_id,
            run_id=ti.run_id,
            map_index=ti.map_index,
            mapped_length=mapped_length,
        )
    )


def _loaded(stored: Any) -> Any:
    if XCom is BaseXCom or stored is None:
        return stored
    # From 3.4 on, a backend has two hooks for loading, and `_load` picks between them.
    load = getattr(XCom, "_load", XCom.deserialize_value)
    with turn():
        value = load(comms.XComResult(key=RESULT_KEY, value=stored))
    if isinstance(value, dict) and value.keys() == {_AS_TEXT}:
        return msgspec.json.decode(value[_AS_TEXT])
    return codec_for(Encoded).encode(value)
