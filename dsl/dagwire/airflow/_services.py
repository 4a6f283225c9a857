"""The executor's Services, on `airflow.sdk` inside Airflow's own task runner."""

from __future__ import annotations

import inspect
import re
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from airflow import sdk
from airflow.sdk._shared.secrets_masker import _secrets_masker
from airflow.sdk.exceptions import AirflowRuntimeError, ErrorType
from airflow.sdk.execution_time import comms
from airflow.sdk.execution_time import context as accessors
from airflow.sdk.log import mask_secret

from dagwire._execution.connection import Connection, connection_from_airflow
from dagwire._execution.errors import DagNotFoundError
from dagwire._execution.secrets import spellings
from dagwire._execution.services import (
    Display,
    Lifecycle,
    OtherRuns,
    Outcome,
    Resume,
    RunInfo,
    Secrets,
    Services,
    StateBackend,
    in_utc,
)
from dagwire._execution.signals import Ask, Defer
from dagwire._model.assets import Asset, AssetEvent, event_from_airflow
from dagwire._values.airflow_serde import wrap
from dagwire.airflow import _outcomes
from dagwire.airflow._comms import send, status_of, turn
from dagwire.airflow._versions import (
    EARLY_LABELS,
    ENDED_TASKS,
    FILTERED_EVENTS,
    STATE_STORES,
    exceptions,
)
from dagwire.airflow._xcoms import AirflowXComs

if TYPE_CHECKING:
    from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance


def airflow_services(context: Any, resume: Resume | None = None) -> Services:
    """Return the Services for the task whose Airflow context this is."""
    run = _run_info(context["ti"], resume)
    return Services(
        run=run,
        airflow_context=context,
        xcoms=AirflowXComs(run, context["ti"]),
        secrets=_Secrets(),
        state=_State(context),
        other_runs=_OtherRuns(context),
        lifecycle=_Lifecycle(context),
        display=_Display(context),
    )


class _Secrets(Secrets):
    def get_variable(self, key: str) -> str | None:
        try:
            with turn():
                return str(sdk.Variable.get(key))
        except AirflowRuntimeError as error:
            if error.error.error == ErrorType.VARIABLE_NOT_FOUND:
                return None
            raise

    def set_variable(self, key: str, value: str, description: str | None) -> None:
        # `Variable.set` and `Variable.delete` only log a refusal on Airflow 3.1.
        with turn():
            accessors._set_variable(key, value, description)

    def delete_variable(self, key: str) -> None:
        with turn():
            accessors._delete_variable(key)

    def get_connection(self, conn_id: str) -> Connection | None:
        try:
            with turn():
                found = sdk.Connection.get(conn_id)
        except exceptions.AirflowNotFoundException:
            return None
        return connection_from_airflow(found)

    def mask(self, secrets: Sequence[str]) -> None:
        with turn():
            mask_secret(list(secrets))

    def masked_for_others(self) -> Collection[str]:
        # Airflow keeps each one as an escaped regular expression.
        patterns = [*_secrets_masker().patterns]
        secrets = (re.sub(r"\\(.)", r"\1", pattern, flags=re.DOTALL) for pattern in patterns)
        return {form for secret in secrets for form in spellings(secret)}


class _State(StateBackend):
    def __init__(self, context: Any) -> None:
        self._context = context

    def _store(self, asset: Asset | None) -> Any:
        STATE_STORES.require()
        if asset is None:
            return self._context["task_state_store"]
        return accessors.AssetStateStoreAccessor(name=asset.name)

    def get(self, asset: Asset | None, key: str) -> Any:
        with turn():
            return self._store(asset).get(key)

    def set(self, asset: Asset | None, key: str, value: Any, expires_at: datetime | None) -> None:
        with turn():
            store = self._store(asset)
            if asset is not None:
                store.set(key, value)
            elif expires_at is None:
                store.set(key, value, retention=sdk.NEVER_EXPIRE)
            else:
                store.set(key, value, retention=expires_at - datetime.now(UTC))

    def delete(self, asset: Asset | None, key: str) -> None:
        with turn():
            self._store(asset).delete(key)

    def clear(self, asset: Asset | None) -> None:
        with turn():
            self._store(asset).clear()

    def is_available(self) -> bool:
        return STATE_STORES.available

    def default_retention_days(self) -> str:
        STATE_STORES.require()
        return str(sdk.conf.get("state_store", "default_retention_days"))


class _OtherRuns(OtherRuns):
    def __init__(self, context: Any) -> None:
        self._task_ids = context["dag"].task_dict

    def ended_instances(self, run: RunInfo) -> list[dict[str, Any]]:
        if ENDED_TASKS.available:
            request = comms.GetTaskBreadcrumbs(dag_id=run.dag_id, run_id=run.run_id)
            return list(send(request).breadcrumbs)
        # An older Airflow gives no durations, and names a mapped instance `task_3`.
        reply = send(comms.GetTaskStates(dag_id=run.dag_id, run_ids=[run.run_id]))
        rows = []
        for name, state in reply.task_states.get(run.run_id, {}).items():
            task_id, _, index = (name, "", "-1") if name in self._task_ids else name.rpartition("_")
            if state in ("success", "failed", "skipped") and task_id in self._task_ids:
                rows.append({"task_id": task_id, "map_index": int(index), "state": state})
        return rows

    def task_states(self, run: RunInfo, task_id: str, map_index: int | None) -> list[str]:
        request = comms.GetTaskStates(
            dag_id=run.dag_id, run_ids=[run.run_id], task_ids=[task_id], map_index=map_index
        )
        return list(send(request).task_states.get(run.run_id, {}).values())

    def asset_events(
        self, asset: Asset, after: datetime | None, before: datetime | None, limit: int | None
    ) -> list[AssetEvent]:
        query: dict[str, Any] = {"name": asset.name, "uri": asset.known_uri}
        if FILTERED_EVENTS.available:
            query.update(after=after, before=before, limit=limit, ascending=False)
        found = sorted(send(comms.GetAssetEventByAsset(**query)).asset_events, key=_age)
        events = [
            event_from_airflow(event)
            for event in found
            if (after or event.timestamp) <= event.timestamp <= (before or event.timestamp)
        ]
        return events if limit is None else events[max(len(events) - limit, 0) :]

    def trigger_dag(
        self, dag_id: str, run_id: str, conf: dict[str, Any], logical_date: datetime | None
    ) -> bool:
        request = comms.TriggerDagRun(
            dag_id=dag_id, run_id=run_id, conf=conf, logical_date=logical_date
        )
        try:
            reply = send(request)
        except Exception as error:
            if status_of(error) == 404:
                raise DagNotFoundError(f"Airflow has no active Dag {dag_id!r}") from None
            raise
        if not isinstance(reply, comms.ErrorResponse):
            return True
        if reply.error == ErrorType.DAGRUN_ALREADY_EXISTS:
            return False
        raise AirflowRuntimeError(reply)

    def get_dag_run_state(self, dag_id: str, run_id: str) -> str | None:
        try:
            return str(send(comms.GetDagRunState(dag_id=dag_id, run_id=run_id)).state.value)
        except Exception as error:
            if status_of(error) == 404:
                return None
            raise


class _Display(Display):
    def __init__(self, context: Any) -> None:
        self._context = context

    def show_inputs(self, fields: dict[str, Any], label: str | None) -> None:
        send(comms.SetRenderedFields(rendered_fields=fields))
        if label and not self._context["task"].map_index_template:
            # The task runner renders this when the task ends, and would clear any other label.
            self._context.update(map_index_template="{{ item_label }}", item_label=label)
            self._context["ti"].rendered_map_index = label
            if EARLY_LABELS.available:
                send(comms.SetRenderedMapIndex(rendered_map_index=label))


class _Lifecycle(Lifecycle):
    def __init__(self, context: Any) -> None:
        self._context = context

    def time_waited(self) -> timedelta:
        with turn():
            first = self._context["ti"].get_first_reschedule_date(self._context)
        return datetime.now(UTC) - first if first else timedelta(0)

    def check_wait(self, request: Defer | Ask) -> None:
        """Refuse a bad trigger now, which is possible as a worker has the triggerer's packages."""
        if isinstance(request, Defer):
            try:
                wrap(request.kwargs, "kwargs")
                inspect.signature(resolve_name(request.trigger_classpath)).bind(**request.kwargs)
            except (ImportError, AttributeError, TypeError) as error:
                raise TypeError(f"cannot defer to {request.trigger_classpath}: {error}") from None

    def translate(self, error: BaseException) -> BaseException:
        return _outcomes.signal_for(error)

    def abandon(self, outcome: Outcome) -> None:
        _outcomes.abandon(outcome, self._context)


def _run_info(ti: RuntimeTaskInstance, resume: Resume | None) -> RunInfo:
    server = ti._ti_context_from_server
    assert server is not None
    run = server.dag_run
    return RunInfo(
        dag_id=ti.dag_id,
        task_id=ti.task_id,
        run_id=ti.run_id,
        try_number=ti.try_number,
        map_index=-1 if ti.map_index is None else ti.map_index,
        loop_pass=loop.index if (loop := getattr(server, "loop", None)) else 0,
        logical_date=in_utc(run.logical_date),
        data_interval_start=in_utc(run.data_interval_start),
        data_interval_end=in_utc(run.data_interval_end),
        partition_key=getattr(run, "partition_key", None),  # Airflow 3.1 has none.
        conf=run.conf or {},
        can_retry=bool(server.should_retry),
        resume=resume,
        triggering_events=[event_from_airflow(event) for event in run.consumed_asset_events],
    )


def _age(event: Any) -> tuple[datetime, int]:
    return event.timestamp, event.id
