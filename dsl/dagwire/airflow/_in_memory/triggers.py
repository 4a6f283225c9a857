"""Runs the trigger of a deferred operator in this process, as Airflow's triggerer would."""

from __future__ import annotations

import asyncio
from importlib import import_module
from pkgutil import resolve_name
from traceback import format_exception
from typing import Any

from dagwire._execution.after_wait import AFTER_FAILURE, TIMED_OUT
from dagwire._values.jsonb import through_jsonb
from dagwire.airflow._versions import SDK_DEFINITIONS


def first_event(deferral: Any, ti: Any) -> Any:
    """Return the trigger's first event. Raises TimeoutError, or whatever the trigger raises."""
    trigger = resolve_name(deferral.classpath)(**_decoded(deferral.trigger_kwargs))
    trigger.task_instance = ti
    timeout = deferral.trigger_timeout

    async def wait() -> Any:
        try:
            async for event in trigger.run():
                return event
        except TimeoutError as error:  # It must not look like the end of the deferral's time.
            raise RuntimeError(f"the trigger raised {error!r}") from error
        finally:
            await trigger.cleanup()
        raise RuntimeError("the trigger ended without an event")

    return asyncio.run(asyncio.wait_for(wait(), timeout and timeout.total_seconds()))


def resumed_with(waiting: Any, payload: object) -> dict[str, Any]:
    """Return the server's record of an operator that goes on with this event."""
    return _record(waiting.next_method, waiting.next_kwargs or {}, event=payload)


def resumed_to_fail(error: BaseException) -> dict[str, Any]:
    """Return the server's record of an operator whose wait has ended with this error."""
    if isinstance(error, TimeoutError):
        return _record(AFTER_FAILURE, {}, error=TIMED_OUT)
    text = f"Trigger failure: {error}"
    return _record(AFTER_FAILURE, {}, error=text, traceback=format_exception(error))


def _decoded(kwargs: Any) -> Any:
    """Return the arguments that a deferral holds. Airflow 3.1 has not encoded them yet."""
    if not SDK_DEFINITIONS.available:
        return kwargs
    return import_module("airflow.sdk.serde").deserialize(kwargs)


def _record(method: str, held: dict[str, Any], **added: object) -> dict[str, Any]:
    """Return the call of `method`, with a deferral's arguments and more, as Airflow stores them."""
    if SDK_DEFINITIONS.available:
        kwargs = held | import_module("airflow.sdk.serde").serialize(added)
    else:
        encoder = import_module("airflow.serialization.serialized_objects").BaseSerialization
        kwargs = encoder.serialize(held | added)
    return {"next_method": method, "next_kwargs": through_jsonb(kwargs)}
