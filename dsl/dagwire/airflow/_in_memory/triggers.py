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

serde = import_module(
    "airflow.sdk.serde" if SDK_DEFINITIONS.available else "airflow.serialization.serde"
)


def first_event(deferral: Any, ti: Any) -> Any:
    """Return the trigger's first event. Raises TimeoutError, or whatever the trigger raises."""
    trigger = resolve_name(deferral.classpath)(**serde.deserialize(deferral.trigger_kwargs))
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
    kwargs = {**(waiting.next_kwargs or {}), "event": serde.serialize(payload)}
    return {"next_method": waiting.next_method, "next_kwargs": through_jsonb(kwargs)}


def resumed_to_fail(error: BaseException) -> dict[str, Any]:
    """Return the server's record of an operator whose wait has ended with this error."""
    if isinstance(error, TimeoutError):
        return {"next_method": AFTER_FAILURE, "next_kwargs": {"error": TIMED_OUT}}
    kwargs = {"error": f"Trigger failure: {error}", "traceback": format_exception(error)}
    return {"next_method": AFTER_FAILURE, "next_kwargs": kwargs}
