"""The one interface between the executor and the place where a task runs.

Values cross it as plain JSON, and a miss is None. Hosts store and fetch; they decide nothing.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from msgspec import Struct

if TYPE_CHECKING:
    from dagwire._execution.connection import Connection
    from dagwire._execution.signals import Ask, Defer
    from dagwire._model.assets import Asset, AssetEvent
    from dagwire._model.inputs import Input

RESULT_KEY = "return_value"
SKIPPED_KEY = "skipmixin_key"
"""The XCom that Airflow reads to keep a cleared branch skipped."""

OutcomeState: TypeAlias = Literal[
    "success",
    "failed",
    "up_for_retry",
    "skipped",
    "up_for_reschedule",
    "deferred",
    "awaiting_input",
]


CALLBACK_OPTIONS: dict[OutcomeState, str] = {
    "success": "on_success_callback",
    "up_for_retry": "on_retry_callback",
    "failed": "on_failure_callback",
}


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
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1
    logical_date: datetime | None = None
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None
    conf: Mapping[str, Any] = {}
    can_retry: bool = False
    bindings: Sequence[Binding] | None = None
    """Only from a `@task.stub` call site; they replace the plan's inputs."""
    resume: Resume | None = None
    triggering_events: Sequence[AssetEvent] = ()


class Outcome(Struct, frozen=True):
    """How one attempt ended. Results are already pushed; the host reports the state."""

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
    """On success, the downstream tasks whose condition is false, for the host to skip."""


class Host:
    """Each target subclasses this. Methods may be called from several threads at once."""

    run: RunInfo
    memo: dict[int, Any] | None = None
    """For a host that runs a whole mapped task in one process: work that its instances share."""

    def get_xcom(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        raise NotImplementedError

    def set_xcom(self, key: str, value: Any, mapped_length: int | None = None) -> None:
        raise NotImplementedError

    def result(self, task_id: str) -> Any:
        """What an unmapped upstream returned in this run."""
        return self.get_xcom(RESULT_KEY, task_id, self.run.dag_id, self.run.run_id, -1)

    def mapped_results(self, task_id: str) -> list[Any]:
        """What a mapped task's instances in this run pushed, in index order, nulls kept."""
        raise NotImplementedError

    def count_mapped_results(self, task_id: str) -> int:
        raise NotImplementedError

    def mapped_result(self, task_id: str, position: int) -> Any:
        """`mapped_results(task_id)[position]`, without fetching the rest."""
        raise NotImplementedError

    def get_variable(self, key: str) -> str | None:
        raise NotImplementedError

    def set_variable(self, key: str, value: str, description: str | None) -> None:
        raise NotImplementedError

    def delete_variable(self, key: str) -> None:
        raise NotImplementedError

    def get_connection(self, conn_id: str) -> Connection | None:
        raise NotImplementedError

    def mask_secrets(self, secrets: Sequence[str]) -> None:
        """Keep these exact strings out of the log. The Client never sends one twice."""
        raise NotImplementedError

    def get_state(self, asset: Asset | None, key: str) -> Any:
        """From the asset's state store or, with no asset, this task's. So too below."""
        raise NotImplementedError

    def set_state(
        self, asset: Asset | None, key: str, value: Any, expires_at: datetime | None
    ) -> None:
        raise NotImplementedError

    def delete_state(self, asset: Asset | None, key: str) -> None:
        raise NotImplementedError

    def clear_state(self, asset: Asset | None) -> None:
        raise NotImplementedError

    def default_retention_days(self) -> str:
        """The setting `[state_store] default_retention_days`, unparsed."""
        import os

        return os.environ.get("AIRFLOW__STATE_STORE__DEFAULT_RETENTION_DAYS", "30")

    def asset_events(
        self, asset: Asset, after: datetime | None, before: datetime | None, limit: int | None
    ) -> list[AssetEvent]:
        """Oldest first, bounds included; with a limit, the newest that many."""
        raise NotImplementedError

    def trigger_dag(
        self, dag_id: str, run_id: str, conf: dict[str, Any], logical_date: datetime | None
    ) -> bool:
        """False if that run already exists. Raises DagNotFoundError."""
        raise NotImplementedError

    def get_dag_run_state(self, dag_id: str, run_id: str) -> str | None:
        raise NotImplementedError

    def time_waited(self) -> timedelta:
        """Since this task first ran before its reschedules; zero if it has had none."""
        raise NotImplementedError

    def check_wait(self, request: Defer | Ask) -> None:
        """Raise if this wait cannot be sent. It fails the task like any error of the body."""

    def translate(self, error: BaseException) -> BaseException:
        """What the body's exception means here: a host may map its own to Skip or Fail."""
        return error

    def abandon(self, outcome: Outcome) -> None:
        """The cancelled body will not stop. Called on another thread.

        A host that owns the process reports `outcome` and exits. If this returns, the executor
        keeps interrupting the body.
        """
