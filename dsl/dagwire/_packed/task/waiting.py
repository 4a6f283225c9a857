"""The messages that defer a task to a trigger or put a question to a person."""

from __future__ import annotations

import os

from dagwire._execution.after_wait import AFTER_ANSWER, AFTER_EVENT
from dagwire._execution.signals import Ask, Defer
from dagwire._packed.protocol.startup import TaskInstance
from dagwire._values.airflow_serde import wrap
from dagwire_generated import messages


def deferral(request: Defer, task: TaskInstance) -> messages.DeferTask:
    """Return the message that hands the task to a trigger. Raises TypeError for bad arguments."""
    try:
        arguments = wrap(request.kwargs, "kwargs")
    except TypeError as error:
        raise TypeError(f"cannot defer to {request.trigger_classpath}: {error}") from None
    has_queues = os.environ.get("AIRFLOW__TRIGGERER__QUEUES_ENABLED", "").lower() == "true"
    return messages.DeferTask(
        classpath=request.trigger_classpath,
        trigger_kwargs=arguments,
        trigger_timeout=request.timeout,
        queue=task.queue if has_queues else None,
        next_method=AFTER_EVENT,
        next_kwargs={},
    )


def question(request: Ask, task: TaskInstance) -> messages.CreateHITLDetailPayload:
    """Return the message that shows a question in Airflow's UI."""
    return messages.CreateHITLDetailPayload(
        ti_id=task.id,
        subject=request.subject,
        options=request.options,
        body=request.body,
        params={},
        assigned_users=[],
    )


def awaiting(request: Ask) -> messages.AwaitInputTask:
    """Return the message that pauses the task until its question is answered."""
    return messages.AwaitInputTask(
        timeout=request.timeout, next_method=AFTER_ANSWER, next_kwargs={"options": request.options}
    )
