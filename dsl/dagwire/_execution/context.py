"""`Context`, which tells a task about its own run."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from msgspec.structs import replace

from dagwire._execution.airflow_keys import Unknown, airflow_keys
from dagwire._execution.failures import Failure, failures_so_far
from dagwire._model.assets import AssetEvent
from dagwire._model.defs import TaskDef
from dagwire._model.signature import Injected
from dagwire._values.codec import ValueMismatchError, codec_for, to_json
from dagwire._values.plain_json import to_lossless_json
from dagwire._values.types import type_name

if TYPE_CHECKING:
    from threading import Event

    from dagwire._execution.cancellation import Cancellation
    from dagwire._execution.services import Services
    from dagwire._model.assets import Asset
    from dagwire._model.plan import TaskPlan

T = TypeVar("T")


class Context(Injected):
    """The facts of the running attempt. A parameter of this type gets one."""

    def __init__(self, task: TaskPlan, services: Services, cancellation: Cancellation) -> None:
        run = services.run
        self.dag_id: str = run.dag_id
        self.task_id: str = run.task_id
        self.run_id: str = run.run_id
        self.try_number: int = run.try_number
        self.map_index: int = run.map_index
        """-1 unless the task is mapped."""
        self.logical_date: datetime | None = run.logical_date
        """In UTC. None in a run that assets started, or a manual one that was given no date."""
        self.data_interval_start: datetime | None = run.data_interval_start
        self.data_interval_end: datetime | None = run.data_interval_end
        self.partition_key: str | None = run.partition_key
        """Which partition the run is for, such as "2026-01-02T00:00:00". None if it has none."""
        self.triggering_events: list[AssetEvent] = sorted(run.triggering_events, key=_age)
        """Oldest first. Airflow sends them in no set order."""
        self.event: Any = run.resume.event if run.resume else None
        """After a Defer, the trigger's payload as plain JSON. None on the first call."""
        self.answer: str | None = run.resume.answer if run.resume else None
        """After an Ask, the chosen option. None on the first call."""
        self.error: BaseException | None = None
        """In a failure or retry callback, what went wrong."""
        if run.resume and self.event is None and self.answer is None:
            self.event = {}  # A null payload must not look like the first call.
        self._task, self._services = task, services
        self._cancellation = cancellation
        self._added_keys: dict[str, Any] = {}
        self._emitted: list[tuple[Asset, dict[str, Any]]] = []

    @property
    def cancelled(self) -> Event:
        """An event that is set on SIGTERM or timeout.

        A task that reads this property gets a moment to stop by itself before it is interrupted.
        """
        return self._cancellation.event

    @property
    def failures(self) -> list[Failure]:
        """The tasks of this run that have failed so far, for an alert to name."""
        return failures_so_far(self._services, self._task.steps_of_tasks)

    @property
    def task_def(self) -> TaskDef:
        """The running task's definition, with the options in force for it."""
        task = self._task
        definition = TaskDef(task.id, task.body)
        definition.role = task.role
        definition._options.values.update(task.options)
        return definition

    def events_of(self, asset: Asset[T]) -> list[AssetEvent[T]]:
        """Return this asset's events among `triggering_events`, with `extra` as its type."""
        events: list[AssetEvent[Any]] = [
            e for e in self.triggering_events if asset.matches(e.asset)
        ]
        if asset.event_type is None:
            return events
        codec = codec_for(asset.event_type)
        try:
            return [
                replace(event, extra=codec.decode(to_json(event.extra, Any))) for event in events
            ]
        except ValueMismatchError as error:
            subject = f"an event of {asset!r} does not fit {type_name(asset.event_type)}"
            raise error.about(subject) from None

    def emit(self, asset: Asset[T], extra: T | None = None) -> None:
        """Attach `extra` to this outlet's event, which is sent if the task succeeds."""
        outlets = self._task.options.get("outlets", ())
        outlet = next(filter(asset.matches, outlets), None)
        if outlet is None:
            raise ValueError(
                f"{asset!r} is not an outlet of task {self.task_id!r}, which declares "
                f"{list(outlets)}; add it with Builder.Task(outlets=[...])"
            )
        kind = outlet.event_type or asset.event_type
        try:
            plain = to_lossless_json(extra, kind) if kind else to_json(extra or {}, dict[str, Any])
        except ValueMismatchError as error:
            raise error.about(f"the extra of an event of {asset!r} cannot be sent") from None
        if not isinstance(plain, dict):
            raise TypeError(f"the extra of an event must be a record or a dict, not {extra!r}")
        self._emitted.append((outlet, plain))

    if not TYPE_CHECKING:
        # A callback with no annotation may be written for Airflow's context, which is a dict.

        def _as_airflows(self):
            own = airflow_keys(self._task, self._services.run)
            airflows = self._services.airflow_context or {}
            return {**own, **airflows, "exception": self.error, **self._added_keys}

        def __getitem__(self, key):
            return self._as_airflows()[key]

        def __setitem__(self, key, value):
            self.update({key: value})

        def update(self, *others, **values):
            """Add keys, as a notifier does before it renders its templates."""
            # A new dict, so that a copy of this Context does not change with it.
            self._added_keys = self._added_keys | dict(*others, **values)

        def __iter__(self):
            return iter(self._as_airflows())

        def keys(self):
            """Return the keys of Airflow's context, so that `**context` works."""
            return self._as_airflows().keys()

        def items(self):
            """Return the keys of Airflow's context, with their values."""
            return self._as_airflows().items()

        def __contains__(self, key):
            return self.get(key) is not None

        def get(self, key, default=None):
            """Return a key of Airflow's context, or `default` if this target does not have it."""
            value = self._as_airflows().get(key, default)
            return default if isinstance(value, Unknown) else value

    def _outlet_events(self) -> list[AssetEvent]:
        """Return one event for each outlet, as Airflow does. Several `emit`s merge their extras."""
        extras: dict[Asset, dict[str, Any]] = {a: {} for a in self._task.options.get("outlets", ())}
        if not extras:
            return []
        for asset, extra in self._emitted:
            extras[asset].update(extra)
        return [AssetEvent(asset, extra) for asset, extra in extras.items()]


def _age(event: AssetEvent) -> float:
    return event.timestamp.timestamp() if event.timestamp else 0.0


Callback: TypeAlias = Callable[[Context], object]
