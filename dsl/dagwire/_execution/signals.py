"""Exceptions that a task raises to end in a state other than success or plain failure."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import TypeAlias

from dagwire._values.scalars import as_duration


class Signal(BaseException):
    """The base of these exceptions. It is no Exception, so `except Exception` cannot swallow it."""


class Skip(Signal):
    """End the task as skipped."""

    def __init__(self, why: str = "") -> None:
        super().__init__(why)


class Fail(Signal):
    """Fail the task now, whatever retries it has left."""

    def __init__(self, why: str = "") -> None:
        super().__init__(why)


class Retry(Signal):
    """Use one of the task's retries, after `after` rather than its `retry_delay`."""

    def __init__(self, why: str = "", *, after: timedelta | str | None = None) -> None:
        super().__init__(why or "the task asked for a retry")
        self.after = _optional_duration("Retry(after=)", after)


class Reschedule(Signal):
    """Free the worker and call the task again later, without using a retry.

    The task fails once `timeout` has passed since it first ran. A retry starts that time again.
    """

    def __init__(self, after: timedelta | str, *, timeout: timedelta | str | None = None) -> None:
        super().__init__(after)
        self.after = _duration("Reschedule(after=)", after)
        self.timeout = _optional_duration("Reschedule(timeout=)", timeout)


class Defer(Signal):
    """Wait on one of Airflow's triggers, then call the task again with `ctx.event` set."""

    def __init__(
        self,
        trigger_classpath: str,
        kwargs: Mapping[str, object] | None = None,
        *,
        timeout: timedelta | str | None = None,
    ) -> None:
        super().__init__(trigger_classpath)
        parts = trigger_classpath.split(".") if isinstance(trigger_classpath, str) else []
        if len(parts) < 2 or not all(part.isidentifier() for part in parts):
            raise ValueError(
                f"Defer needs a trigger's dotted class path, not {trigger_classpath!r}; for "
                "example 'airflow.providers.standard.triggers.temporal.TimeDeltaTrigger'"
            )
        self.trigger_classpath = trigger_classpath
        self.kwargs = dict(kwargs or {})
        self.timeout = _optional_duration("Defer(timeout=)", timeout)


class Ask(Signal):
    """Wait for a person to choose an option, then call the task again with `ctx.answer` set."""

    def __init__(
        self,
        subject: str,
        *,
        options: Sequence[str] = ("Approve", "Reject"),
        body: str | None = None,
        timeout: timedelta | str | None = None,
    ) -> None:
        super().__init__(subject)
        if not isinstance(subject, str) or not subject.strip():
            raise ValueError("Ask needs a subject: the question, as text")
        if isinstance(options, str) or not options or not all(isinstance(o, str) for o in options):
            raise ValueError(f"Ask(options=) needs a list of one or more strings, not {options!r}")
        self.subject = subject
        self.options = list(options)
        self.body = body
        self.timeout = _optional_duration("Ask(timeout=)", timeout)


RetryPolicy: TypeAlias = Callable[[Exception], Retry | Fail | Skip | Reschedule | None]


def _duration(name: str, value: timedelta | str) -> timedelta:
    duration = as_duration(value)
    if duration is None or duration < timedelta(0):
        raise ValueError(f'{name} needs a timedelta of zero or more, or "PT5M", not {value!r}')
    return duration


def _optional_duration(name: str, value: timedelta | str | None) -> timedelta | None:
    return None if value is None else _duration(name, value)
