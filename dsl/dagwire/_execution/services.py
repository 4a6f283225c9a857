"""The one interface between the executor and the place where a task runs.

Values cross it as plain JSON, and a miss is None. Services only store and fetch.
"""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from dagwire._model.inputs import RESULT_KEY

if TYPE_CHECKING:
    from dagwire._execution.connection import Connection
    from dagwire._execution.failures import Failure
    from dagwire._execution.signals import Ask, Defer
    from dagwire._execution.tables.held import Held
    from dagwire._execution.tables.places import LocalStore
    from dagwire._model.assets import Asset, AssetEvent
    from dagwire._model.inputs import Input, Result
    from dagwire._model.plan import OutcomeState

SKIPPED_KEY = "skipmixin_key"
"""The XCom that Airflow reads to keep a cleared branch skipped."""


class Binding(Struct, frozen=True):
    """One argument of a task's call. Those of a `@task.stub` come in its parameter order."""

    name: str
    source: Input
    from_default: bool = False


class Resume(Struct, frozen=True):
    """What a deferred or asking task comes back with. Exactly one field is set."""

    event: Any = None
    answer: str | None = None
    error: Exception | None = None
    """The wait timed out (TaskTimeoutError), the trigger failed, or the answer was bad."""


class RunInfo(Struct, kw_only=True, frozen=True):
    """Says which attempt is running: its task instance, its try, and its Dag run."""

    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1
    loop_pass: int = 0
    """Counted from 1 inside a `repeat`. Each pass has its own instances, tries and XComs."""
    logical_date: datetime | None = None
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None
    partition_key: str | None = None
    conf: Mapping[str, Any] = {}
    can_retry: bool = False
    bindings: Sequence[Binding] | None = None
    """Only from a `@task.stub` call site; they replace the plan's inputs."""
    resume: Resume | None = None
    triggering_events: Sequence[AssetEvent] = ()


def in_utc(moment: datetime | None) -> datetime | None:
    """Return one of a run's dates as a task gets it on Airflow, whatever the Dag's time zone."""
    return moment and moment.astimezone(UTC)


class Outcome(Struct, frozen=True):
    """How one attempt ended. Its result is already stored, and the target reports the state."""

    state: OutcomeState
    value: Any = None
    """The encoded result."""
    error: BaseException | None = None
    """Why it failed, is up for retry, or (a Skip) was skipped."""
    delay: timedelta | None = None
    """Until a reschedule, or a retry (None there: the task's own `retry_delay`)."""
    request: Defer | Ask | None = None
    events: Sequence[AssetEvent] = ()
    """On success, one or more for every outlet."""
    skipped: Sequence[str] = ()
    """On success, the downstream tasks whose condition is false, for the target to skip."""
    skipped_for_item: Sequence[str] = ()
    """The same, for tasks of this task's `for_each`. Only the XCom tells Airflow of these."""
    stops_loop: bool | None = None
    """On the success of a loop's gate, whether this pass is the last."""


class XComs(ABC):
    """Where results and other XComs are kept."""

    keeps_exact = False
    """Whether values come back exactly as they were set, with no database in between."""

    def __init__(self, run: RunInfo) -> None:
        self.run = run

    @abstractmethod
    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        """Return one XCom of any task."""

    @abstractmethod
    def set(self, key: str, value: Any, mapped_length: int | None = None) -> None:
        """Store an XCom of the running task."""

    def leave_with(self, task_id: str, key: str, value: Any) -> None:
        """Store an XCom on another, unmapped task of this run, or with None delete it."""
        raise NotImplementedError("only a task of Airflow's own can store another's XCom")

    def result(self, task_id: str) -> Any:
        """Return what an unmapped upstream returned in this run."""
        return self.get(RESULT_KEY, task_id, self.run.dag_id, self.run.run_id, -1)

    def read(self, source: Result) -> Any:
        """Return what `source` selects among an upstream's results."""
        run = self.run
        if source.select in ("previous_pass", "last_pass"):
            return self.mapped_result(source, -1)
        if source.mapped:
            results = self.mapped_results(source)
            return ([x for batch in results for x in batch] if source.batched else results) or None
        if (source.select, source.key) == ("whole", RESULT_KEY):
            return self.result(source.task_id)
        map_index = run.map_index if source.select == "this_item" else -1
        return self.get(source.key, source.task_id, run.dag_id, run.run_id, map_index)

    def result_locator(self, source: Result) -> dict[str, Any]:
        """Return the fields by which Airflow's requests name a task's results in this run."""
        run = self.run
        fields = {"dag_id": run.dag_id, "run_id": run.run_id, "task_id": source.task_id}
        earlier = {"previous_iteration": True} if source.select == "previous_pass" else {}
        return {"key": source.key, **fields, **earlier}

    @abstractmethod
    def mapped_results(self, source: Result) -> list[Any]:
        """Return what a mapped task's instances pushed in this run, in order, nulls included."""

    @abstractmethod
    def count_mapped_results(self, source: Result) -> int:
        """Return `len(mapped_results(source))`, without fetching them."""

    @abstractmethod
    def mapped_result(self, source: Result, position: int) -> Any:
        """Return `mapped_results(source)[position]`, without fetching the rest.

        To Airflow, the passes of a loop's task are such a list too.
        """


class Secrets(ABC):
    """Variables and Connections, and keeping their secrets out of the log."""

    @abstractmethod
    def get_variable(self, key: str) -> str | None:
        """Return a Variable's text, or None if it does not exist."""

    @abstractmethod
    def set_variable(self, key: str, value: str, description: str | None) -> None:
        """Create a Variable, or replace it."""

    @abstractmethod
    def delete_variable(self, key: str) -> None:
        """Delete a Variable, if it exists."""

    @abstractmethod
    def get_connection(self, conn_id: str) -> Connection | None:
        """Return a Connection, or None if it does not exist."""

    @abstractmethod
    def mask(self, secrets: Sequence[str]) -> None:
        """Keep these strings, as they are written, out of the log.

        The Client never sends one twice.
        """

    def masked_for_others(self) -> Collection[str]:
        """Return the secrets of all else that shares this process's log: hooks, steps or tasks."""
        return ()


class StateBackend(ABC):
    """The state stores. Each method uses the asset's store or, with no asset, the task's own."""

    @abstractmethod
    def get(self, asset: Asset | None, key: str) -> Any:
        """Return the value under a key, or None if there is none."""

    @abstractmethod
    def set(self, asset: Asset | None, key: str, value: Any, expires_at: datetime | None) -> None:
        """Store a value. With no `expires_at` it stays until it is deleted."""

    @abstractmethod
    def delete(self, asset: Asset | None, key: str) -> None:
        """Remove a key, if it exists."""

    @abstractmethod
    def clear(self, asset: Asset | None) -> None:
        """Remove every key."""

    def is_available(self) -> bool:
        """Return whether this Airflow has state stores."""
        return True

    def default_retention_days(self) -> str:
        """Return the setting `[state_store] default_retention_days`, unparsed."""
        return os.environ.get("AIRFLOW__STATE_STORE__DEFAULT_RETENTION_DAYS", "30")


class OtherRuns(ABC):
    """What lies outside this task: the rest of its run, other Dags' runs, and asset events."""

    @abstractmethod
    def ended_instances(self, run: RunInfo) -> list[dict[str, Any]]:
        """Return Airflow's row for each task instance of this Dag run that has ended.

        A row has `task_id`, `map_index`, `state` and `duration`, and in a loop its region.
        """

    @abstractmethod
    def task_states(self, run: RunInfo, task_id: str, map_index: int | None) -> list[str]:
        """Return the states of a task's instances in this Dag run, or of one of them."""

    @abstractmethod
    def asset_events(
        self, asset: Asset, after: datetime | None, before: datetime | None, limit: int | None
    ) -> list[AssetEvent]:
        """Return events oldest first, bounds included; with a limit, the newest that many."""

    @abstractmethod
    def trigger_dag(
        self, dag_id: str, run_id: str, conf: dict[str, Any], logical_date: datetime | None
    ) -> bool:
        """Start a run. Return False if it already exists. Raises DagNotFoundError."""

    @abstractmethod
    def get_dag_run_state(self, dag_id: str, run_id: str) -> str | None:
        """Return the state of a run, or None if it does not exist."""


class Lifecycle(ABC):
    """How an attempt waits and ends on this target."""

    @abstractmethod
    def time_waited(self) -> timedelta:
        """Return the time since this task first ran before its reschedules; zero without any."""

    @abstractmethod
    def check_wait(self, request: Defer | Ask) -> None:
        """Raise if this wait cannot be sent. It fails the task like any error of the body."""

    def translate(self, error: BaseException) -> BaseException:
        """Return what the body's exception means here, such as Skip for Airflow's own."""
        return error

    def abandon(self, outcome: Outcome) -> None:
        """Give up on a cancelled body that will not stop. This is called on another thread.

        A target that owns the process reports `outcome` and exits. If this returns, the executor
        keeps interrupting the body.
        """
        return


class Display(ABC):
    """The task instance's page in Airflow's UI."""

    @abstractmethod
    def show_inputs(self, fields: dict[str, Any], label: str | None) -> None:
        """Store these as its rendered fields, and name a mapped instance by `label`."""


class Services(Struct, frozen=True, kw_only=True):
    """Everything that a target gives one attempt. Several threads may use it at once."""

    run: RunInfo
    xcoms: XComs
    secrets: Secrets
    state: StateBackend
    other_runs: OtherRuns
    lifecycle: Lifecycle
    display: Display | None = None
    """None where the task has no page of its own."""
    airflow_context: Mapping[str, Any] | None = None
    """Airflow's own context, where the task runs in Airflow's task runner."""
    memo: dict[int, Any] | None = None
    """Work that a mapped task's instances share, if they all run in one process."""
    local_store: LocalStore | None = None
    """In a local run, where tables go instead of to the Dag's store."""
    held: Held | None = None
    """For a step of a fused task, the tables that have not been written."""
    failed_steps: Callable[[], list[Failure]] | None = None
    """For a step of a fused task, gives the steps beside it that have failed so far."""
