"""Lets a result be decoded after its task has ended."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from dagwire._execution.attempt import Attempt
from dagwire._execution.current import running
from dagwire._memory.services import current_services
from dagwire._values.tables.access import using
from dagwire._values.tables.kind import kind_named
from dagwire._values.tables.reference import TYPE_KEY, references_in

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._memory.run import Run
    from dagwire._model.plan import TaskPlan


@contextmanager
def as_the_task(run: Run, task: TaskPlan, info: RunInfo, encoded: Any) -> Iterator[None]:
    """Give codecs the task's Client and Context inside this block, and read tables whole."""
    services = current_services(run, info)
    attempt = Attempt(task, services)
    store = attempt.client._store
    if services.local_store:
        store.scratch = services.local_store.scratch
    if any(kind_named(each[TYPE_KEY]).keeps_file_open for each in references_in(encoded)):
        store.scratch.keep_until_exit()
    with running(attempt.client, attempt.context), using(store, "whole"):
        yield
