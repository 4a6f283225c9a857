"""How a task comes back from a wait on Airflow, whether a bundle or an operator runs it."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from dagwire._execution.errors import TaskTimeoutError
from dagwire._execution.services import Resume
from dagwire._values.airflow_serde import unwrap
from dagwire._values.notes import without_notes

# Airflow hands the method's name back to us; a failed wait replaces it with its own.
AFTER_EVENT, AFTER_ANSWER, AFTER_FAILURE = "dagwire_event", "dagwire_answer", "__fail__"
TIMED_OUT = "Trigger timeout"
"""The error that Airflow gives when a trigger has not fired in time."""

SHORTEST_RESCHEDULE = timedelta(seconds=10)
"""Any sooner, the scheduler may queue the task before it has seen this process end, and fail it."""


def resume_from(method: str, stored: object) -> Resume:
    """Return what a task comes back with, from Airflow's `next_method` and `next_kwargs`."""
    try:
        arguments = without_notes(unwrap(stored)) if isinstance(stored, dict) else {}
    except ValueError as error:
        return Resume(error=error)
    if method == AFTER_FAILURE:
        return Resume(error=_trigger_failure(arguments))
    if method == AFTER_ANSWER:
        return _answer(arguments.get("event") or {}, arguments.get("options") or [])
    return Resume(event=arguments.get("event"))


def _trigger_failure(arguments: dict[str, Any]) -> Exception:
    reason = arguments.get("error")
    if reason == TIMED_OUT:
        return TaskTimeoutError("the trigger did not fire before the Defer's timeout")
    lines = "".join(arguments.get("traceback") or ()).strip().splitlines()
    cause = lines[-1] if lines else f"{reason}; see the triggerer's log"
    error = RuntimeError(f"the trigger failed: {cause}")
    if len(lines) > 1:
        error.add_note("\n".join(["In the triggerer:", *lines]))
    return error


def _answer(event: dict[str, Any], options: list[str]) -> Resume:
    if event.get("error_type") == "timeout":
        return Resume(error=TaskTimeoutError("nobody answered before the Ask's timeout"))
    if "error" in event:
        return Resume(error=RuntimeError(f"the question failed: {event['error']}"))
    chosen = event.get("chosen_options") or []
    if len(chosen) != 1 or chosen[0] not in options:
        return Resume(error=ValueError(f"the answer must be one of {options}, not {chosen}"))
    return Resume(answer=chosen[0])
