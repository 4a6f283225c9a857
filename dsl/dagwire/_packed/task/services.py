"""The parts of the executor's Services, as requests to the supervisor."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from dagwire._execution.airflow_config import airflow_setting
from dagwire._execution.client import url_key
from dagwire._execution.errors import DagNotFoundError
from dagwire._execution.services import (
    SKIPPED_KEY,
    Display,
    Lifecycle,
    OtherRuns,
    Outcome,
    RunInfo,
    StateBackend,
    XComs,
)
from dagwire._execution.signals import Ask, Defer
from dagwire._model.assets import Asset, AssetEvent, event_from_airflow
from dagwire._model.inputs import RESULT_KEY, Result
from dagwire._packed.protocol.channel import Channel, RefusedError
from dagwire._packed.protocol.startup import StartupDetails, run_info
from dagwire._packed.task.cluster import (
    MOST_KEYED_RESULTS,
    refuse_foreign_xcom,
    refuse_state_reference,
)
from dagwire._packed.task.waiting import deferral
from dagwire_generated import messages


class SupervisorXComs(XComs):
    """Reads and writes XComs."""

    def __init__(self, channel: Channel, details: StartupDetails) -> None:
        super().__init__(run_info(details))
        self._channel = channel
        self._is_stub = details.is_stub
        self._fetching: dict[str, Callable[[], Any]] = {}
        self._keys_set = {RESULT_KEY, SKIPPED_KEY}

    def fetch_ahead(self, task_ids: Sequence[str]) -> None:
        """Have Airflow look up these results while the project is imported."""
        run = self.run
        for task_id in task_ids:
            self._fetching[task_id] = self._fetch(RESULT_KEY, task_id, run.dag_id, run.run_id, -1)

    def result(self, task_id: str) -> Any:
        fetched = self._fetching.pop(task_id, None)
        return fetched() if fetched else super().result(task_id)

    def get(self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int) -> Any:
        return self._fetch(key, task_id, dag_id, run_id, map_index)()

    def _fetch(
        self, key: str, task_id: str, dag_id: str, run_id: str, map_index: int
    ) -> Callable[[], Any]:
        """Ask for an XCom now, and return a function that waits for its value."""
        if self._is_stub or dag_id != self.run.dag_id:
            refuse_foreign_xcom(self._is_stub)
        request = messages.GetXCom(
            key=key, task_id=task_id, dag_id=dag_id, run_id=run_id, map_index=map_index
        )
        pending = self._channel.begin(request)
        return lambda: (found := pending.found(messages.XComResult)) and found.value

    def set(self, key: str, value: Any, mapped_length: int | None = None) -> None:
        run = self.run
        self._keys_set.add(key)
        if self._is_stub and key == RESULT_KEY and isinstance(value, dict):
            self._set_each_key(value)
        if self._is_stub and (key, run.map_index) == (RESULT_KEY, -1):
            # A stock task may map over it, and Airflow refuses a length above its limit.
            limit = int(airflow_setting("core", "max_map_length", "1024"))
            if isinstance(value, list | dict) and len(value) <= limit:
                mapped_length = len(value)
        self._channel.send(
            messages.SetXCom(
                key=key,
                value=value,
                dag_id=run.dag_id,
                run_id=run.run_id,
                task_id=run.task_id,
                map_index=run.map_index,
                mapped_length=mapped_length,
            )
        )

    def _set_each_key(self, result: dict[str, Any]) -> None:
        """Store a handler's result key by key too, since its stub may have `multiple_outputs`.

        Airflow does not say whether it has, and `stub()["key"]` is None if nothing stored the key.
        """
        if len(result) > MOST_KEYED_RESULTS:
            message = 'This result has over %d keys, so no task can take one as stub()["key"].'
            logging.getLogger("dagwire").warning(message, MOST_KEYED_RESULTS)
            return
        for key, value in result.items():
            if key not in self._keys_set and value is not None and _can_be_a_key(key):
                self.set(key, value)

    def leave_with(self, task_id: str, key: str, value: Any) -> None:
        place: dict[str, Any] = self.result_locator(Result(task_id, key=key)) | {"map_index": -1}
        deletion = messages.DeleteXCom(**place)
        self._channel.send(deletion if value is None else messages.SetXCom(**place, value=value))

    def mapped_results(self, source: Result) -> list[Any]:
        request = messages.GetXComSequenceSlice(
            **self.result_locator(source), start=None, stop=None, step=None
        )
        return self._channel.ask(request, messages.XComSequenceSliceResult).root

    def count_mapped_results(self, source: Result) -> int:
        request = messages.GetXComCount(**self.result_locator(source))
        return self._channel.ask(request, messages.XComCountResponse).len

    def mapped_result(self, source: Result, position: int) -> Any:
        request = messages.GetXComSequenceItem(**self.result_locator(source), offset=position)
        found = self._channel.find(request, messages.XComSequenceIndexResult)
        return found and found.root


def _can_be_a_key(text: str) -> bool:
    """Return whether Airflow keeps this XCom key whole, and it is not one of dagwire's."""
    try:
        return not url_key(text, "an XCom").startswith("dagwire_")
    except ValueError:
        return False


class SupervisorState(StateBackend):
    """Reads and writes the state stores of the task and of assets."""

    def __init__(self, channel: Channel, details: StartupDetails) -> None:
        self._channel = channel
        self._instance_id = details.ti.id
        self._is_stub = details.is_stub

    def default_retention_days(self) -> str:
        return airflow_setting("state_store", "default_retention_days", "30")

    def get(self, asset: Asset | None, key: str) -> Any:
        found: messages.TaskStateStoreResult | messages.AssetStateStoreResult | None
        if asset is None:
            of_task = messages.GetTaskStateStore(ti_id=self._instance_id, key=key)
            found = self._channel.find(of_task, messages.TaskStateStoreResult)
        else:
            of_asset = messages.GetAssetStateStoreByName(name=asset.name, key=key)
            found = self._channel.find(of_asset, messages.AssetStateStoreResult)
        refuse_state_reference(found and found.value, self._is_stub)
        return found and found.value

    def set(self, asset: Asset | None, key: str, value: Any, expires_at: datetime | None) -> None:
        self._channel.send(
            messages.SetAssetStateStoreByName(name=asset.name, key=key, value=value)
            if asset
            else messages.SetTaskStateStore(
                ti_id=self._instance_id, key=key, value=value, expires_at=expires_at
            )
        )

    def delete(self, asset: Asset | None, key: str) -> None:
        self._channel.send(
            messages.DeleteAssetStateStoreByName(name=asset.name, key=key)
            if asset
            else messages.DeleteTaskStateStore(ti_id=self._instance_id, key=key)
        )

    def clear(self, asset: Asset | None) -> None:
        self._channel.send(
            messages.ClearAssetStateStoreByName(name=asset.name)
            if asset
            else messages.ClearTaskStateStore(ti_id=self._instance_id)
        )


class SupervisorRuns(OtherRuns):
    """Reads asset events, and starts and follows runs of other Dags."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def ended_instances(self, run: RunInfo) -> list[dict[str, Any]]:
        request = messages.GetTaskBreadcrumbs(dag_id=run.dag_id, run_id=run.run_id)
        return self._channel.ask(request, messages.TaskBreadcrumbsResult).breadcrumbs

    def task_states(self, run: RunInfo, task_id: str, map_index: int | None) -> list[str]:
        request = messages.GetTaskStates(
            dag_id=run.dag_id, run_ids=[run.run_id], task_ids=[task_id], map_index=map_index
        )
        states = self._channel.ask(request, messages.TaskStatesResult).task_states
        return list(states.get(run.run_id, {}).values())

    def asset_events(
        self, asset: Asset, after: datetime | None, before: datetime | None, limit: int | None
    ) -> list[AssetEvent]:
        request = messages.GetAssetEventByAsset(
            name=asset.name,
            uri=asset.known_uri,
            after=after,
            before=before,
            limit=limit,
            ascending=False,
        )
        newest_first = self._channel.ask(request, messages.AssetEventsResult).asset_events
        return [event_from_airflow(event) for event in reversed(newest_first)]

    def trigger_dag(
        self, dag_id: str, run_id: str, conf: dict[str, Any], logical_date: datetime | None
    ) -> bool:
        request = messages.TriggerDagRun(
            dag_id=dag_id, run_id=run_id, conf=conf, logical_date=logical_date
        )
        try:
            self._channel.send(request)
        except RefusedError as error:
            if error.kind == "DAGRUN_ALREADY_EXISTS":
                return False
            if error.status == 404:
                raise DagNotFoundError(f"Airflow has no active Dag {dag_id!r}") from None
            raise
        return True

    def get_dag_run_state(self, dag_id: str, run_id: str) -> str | None:
        request = messages.GetDagRunState(dag_id=dag_id, run_id=run_id)
        try:
            return self._channel.ask(request, messages.DagRunStateResult).state
        except RefusedError as error:
            if error.status == 404:
                return None
            raise


class SupervisorDisplay(Display):
    """Shows a task's details in Airflow's UI."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self.label: str | None = None
        """The message that ends the task must repeat it, or Airflow clears it."""

    def show_inputs(self, fields: dict[str, Any], label: str | None) -> None:
        # Nothing waits for the replies, so the body runs while Airflow stores these.
        self._channel.begin(messages.SetRenderedFields(rendered_fields=fields))
        if label:
            self.label = label
            self._channel.begin(messages.SetRenderedMapIndex(rendered_map_index=label))


class SupervisorLifecycle(Lifecycle):
    """Lets the task wait, and gives up on one that does not stop."""

    def __init__(self, details: StartupDetails, abandon: Callable[[Outcome], None]) -> None:
        self._details = details
        self._abandon = abandon

    def time_waited(self) -> timedelta:
        first = self._details.ti_context.first_task_reschedule_start_date
        return datetime.now(UTC) - first if first else timedelta(0)

    def check_wait(self, request: Defer | Ask) -> None:
        if isinstance(request, Defer):
            deferral(request, self._details.ti)

    def abandon(self, outcome: Outcome) -> None:
        self._abandon(outcome)
