"""The parts of the Services that a step has for itself. The rest is its Airflow task's."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from dagwire._execution.exact_xcoms import fetch_by_key
from dagwire._execution.failures import ERROR_KEY, FAILED_STEPS_KEY
from dagwire._execution.services import Lifecycle, Outcome, RunInfo, Secrets, StateBackend, XComs
from dagwire._model.fusion import OWN_ITEMS

if TYPE_CHECKING:
    from dagwire._execution.connection import Connection
    from dagwire._execution.signals import Ask, Defer
    from dagwire._fusing.outside import Outside
    from dagwire._model.assets import Asset
    from dagwire._model.inputs import Result

_SECONDS_TO_SHARE_A_SECRET = 1.0
_changing_state = threading.Lock()  # A step may set two keys from two threads.


class StepResults:
    """The XComs of the steps that have ended. They never leave the process one by one."""

    def __init__(self, steps: Sequence[str], outside: Outside, airflow: XComs) -> None:
        self.outside, self.airflow = outside, airflow
        self.by_step: dict[str, dict[int, Mapping[str, Any]]] = {id: {} for id in steps}
        """By step, and then by item."""
        self.lists: dict[tuple[str, str], list[Any]] = {}
        """By step and key: its items' results, or what the last pass of a gate stored."""


class StepXComs(XComs):
    """One step's view of the XComs: its own, the other steps', and those fetched from outside."""

    keeps_exact = True

    def __init__(self, run: RunInfo, results: StepResults, own: dict[str, Any]) -> None:
        super().__init__(run)
        self._results, self._own = results, own

    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        run, by_step = self.run, self._results.by_step
        if task_id not in by_step or (dag_id, run_id) != (run.dag_id, run.run_id):
            return fetch_by_key(self._results.airflow, key, task_id, dag_id, run_id, map_index)
        if (task_id, map_index) == (run.task_id, run.map_index):
            return self._own.get(key)
        outside = self._results.outside
        position, items = map_index - outside.first_index, outside.items
        if map_index >= 0 and items is not None and not 0 <= position < len(items):
            raise ValueError(
                f"item {map_index} of {task_id!r} runs in another task instance, so its XComs "
                "cannot be looked up; pass its result as an argument"
            )
        return by_step[task_id].get(map_index, {}).get(key)

    def set(self, key: str, value: Any, mapped_length: int | None = None) -> None:
        self._own[key] = value

    def read(self, source: Result) -> Any:
        if source.task_id in self._results.by_step:
            return super().read(source)
        return self._results.outside.results[source]

    def mapped_results(self, source: Result) -> list[Any]:
        if source.key in (ERROR_KEY, FAILED_STEPS_KEY):  # Only Airflow's own tasks store these.
            return self._results.airflow.mapped_results(source)
        if source.task_id in self._results.by_step:
            return self._results.lists.get((source.task_id, source.key), [])
        return self.read(source) or []

    def count_mapped_results(self, source: Result) -> int:
        return len(self.mapped_results(source))

    def mapped_result(self, source: Result, position: int) -> Any:
        outside = self._results.outside
        if source == OWN_ITEMS and outside.items is not None:
            return outside.items[position - outside.first_index]
        results = self.mapped_results(source)
        return results[position] if results else None


class StepState(StateBackend):
    """Keeps one step's state, for one item and one pass, as one value in the task's store."""

    def __init__(self, run: RunInfo, airflow: StateBackend, on_use: Callable[[], None]) -> None:
        self._run, self._airflow, self._on_use = run, airflow, on_use

    @property
    def _key(self) -> str:
        return f"dagwire.step.{self._run.task_id}.{self._run.map_index}.{self._run.loop_pass}"

    def _load(self) -> dict[str, list[Any]]:
        """Return each value that has not expired, with the time when it will."""
        self._on_use()
        stored = self._airflow.get(None, self._key) or {}
        return {k: v for k, v in stored.items() if v[1] is None or v[1] > time.time()}

    def _store(self, values: dict[str, list[Any]]) -> None:
        if not values:
            self._airflow.delete(None, self._key)
            return
        ends = [end for _, end in values.values()]
        last = None if None in ends else datetime.fromtimestamp(max(ends), UTC)
        self._airflow.set(None, self._key, values, last)

    def get(self, asset: Asset | None, key: str) -> Any:
        return self._airflow.get(asset, key) if asset else self._load().get(key, [None])[0]

    def set(self, asset: Asset | None, key: str, value: Any, expires_at: datetime | None) -> None:
        if asset:
            self._airflow.set(asset, key, value, expires_at)
            return
        with _changing_state:
            self._store(self._load() | {key: [value, expires_at and expires_at.timestamp()]})

    def delete(self, asset: Asset | None, key: str) -> None:
        if asset:
            self._airflow.delete(asset, key)
            return
        with _changing_state:
            self._store({name: value for name, value in self._load().items() if name != key})

    def clear(self, asset: Asset | None) -> None:
        if asset:
            self._airflow.clear(asset)
        else:
            self._store({})

    def default_retention_days(self) -> str:
        return self._airflow.default_retention_days()


class SharedSecrets(Secrets):
    """Lets the items of one step share a Variable or a Connection for a moment.

    Airflow runs such items side by side, so none of them may count on what another has set.
    """

    def __init__(self, airflow: Secrets, masked: set[str], *, shares: bool) -> None:
        self._airflow, self._masked, self._shares = airflow, masked, shares
        self._recent: dict[tuple[str, str], tuple[float, Any]] = {}

    def _shared(self, kind: str, key: str, ask: Callable[[str], Any]) -> Any:
        until, value = self._recent.get((kind, key), (0.0, None))
        if value is None or not self._shares or until < time.monotonic():
            value = ask(key)
            self._recent[kind, key] = (time.monotonic() + _SECONDS_TO_SHARE_A_SECRET, value)
        return value

    def get_variable(self, key: str) -> str | None:
        return self._shared("variable", key, self._airflow.get_variable)  # type: ignore[no-any-return]

    def set_variable(self, key: str, value: str, description: str | None) -> None:
        self._shares = False
        self._airflow.set_variable(key, value, description)

    def delete_variable(self, key: str) -> None:
        self._shares = False
        self._airflow.delete_variable(key)

    def get_connection(self, conn_id: str) -> Connection | None:
        return self._shared("connection", conn_id, self._airflow.get_connection)  # type: ignore[no-any-return]

    def mask(self, secrets: Sequence[str]) -> None:
        if new := [secret for secret in secrets if secret not in self._masked]:
            self._airflow.mask(new)
            self._masked.update(new)

    def masked_for_others(self) -> Collection[str]:
        return {*self._masked, *self._airflow.masked_for_others()}


class StepLifecycle(Lifecycle):
    """Keeps a step's own clock for `Reschedule`. `since` is when the step first ran."""

    def __init__(
        self,
        airflow: Lifecycle,
        since: float | None,
        can_wait: bool,
        abandon: Callable[[Outcome], None],
    ) -> None:
        self._airflow, self._abandon = airflow, abandon
        self._since, self._can_wait = since, can_wait

    def time_waited(self) -> timedelta:
        return timedelta(seconds=time.time() - self._since if self._since else 0)

    def check_wait(self, request: Defer | Ask) -> None:
        if not self._can_wait:
            name = type(request).__name__
            raise NotImplementedError(
                f"{name} in a fused or batched task needs Airflow 3.3 or newer"
            )
        self._airflow.check_wait(request)

    def translate(self, error: BaseException) -> BaseException:
        return self._airflow.translate(error)

    def abandon(self, outcome: Outcome) -> None:
        self._abandon(outcome)
