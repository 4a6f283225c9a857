"""Answers the task runner's requests from a `World`, as Airflow's supervisor and server would."""

from __future__ import annotations

import re
from copy import deepcopy
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms
from msgspec.structs import asdict

from dagwire._execution.connection import secrets_of
from dagwire._execution.masker import Masker
from dagwire._execution.secrets import is_sensitive, secrets_within
from dagwire._model.assets import Asset
from dagwire._model.option_values import as_list
from dagwire._values.jsonb import through_jsonb
from dagwire.airflow._in_memory.run_requests import RunRequests
from dagwire.airflow._in_memory.task_instances import event_fields

if TYPE_CHECKING:
    from dagwire._execution.services import RunInfo
    from dagwire._memory.run import Run

# These need no answer. The attempt reads those that decide its outcome from `told`.
_STATEMENTS = {
    *("SucceedTask", "TaskState", "RetryTask", "RescheduleTask", "DeferTask", "AwaitInputTask"),
    *("SkipDownstreamTasks", "CreateHITLDetailPayload", "UpdateDagRunNote"),
    *("SetRenderedFields", "SetRenderedMapIndex", "SetExecutionTimeout"),
}


@cache
def _method_for(request: str) -> str:
    return "_" + re.sub("(?<=[a-z])(?=[A-Z])|(?<=TI|DR)(?=[A-Z])", "_", request).lower()


class Supervisor(RunRequests):
    """The other end of one attempt's channel. The request `GetXCom` goes to `_get_xcom`."""

    def __init__(
        self, run: Run, info: RunInfo, assets: tuple[Any, ...] = (), started: datetime | None = None
    ) -> None:
        """Start one attempt of a try that began at `started`, with these inlets and outlets."""
        super().__init__(run, info)
        self._assets, self._started = assets, started
        self.masked = run.world.masked
        self.masker = Masker(self.services.secrets)
        self.told: dict[str, Any] = {}
        """The last message of each kind that needs no answer, by the name of its class."""

    def send(self, msg: Any) -> Any:
        """Return the answer to a request."""
        kind = type(msg).__name__
        if kind in _STATEMENTS:
            self.told[kind] = msg
            return None
        answer = getattr(self, _method_for(kind), None)
        if answer is None:
            message = f"a run in memory cannot answer Airflow's request {kind}"
            raise NotImplementedError(f"{message}; give this task a mock")
        return answer(msg)

    async def asend(self, msg: Any) -> Any:
        """Return the answer to a request of a trigger or of an async task."""
        return self.send(msg)

    def _xcoms(self, msg: Any) -> dict[str, Any]:
        """Return the XComs of the one instance that the request names."""
        index = -1 if msg.map_index is None else msg.map_index
        return self._world.xcoms.setdefault(((msg.dag_id, msg.run_id, msg.task_id), index), {})

    def _sequence(self, msg: Any) -> list[Any]:
        """Return what each instance of a task stored under a key."""
        task = msg.dag_id, msg.run_id, msg.task_id
        if (task, msg.key) in self._world.mapped_results:
            return self._world.mapped_results[task, msg.key]
        run = self._world.runs.get(task[:2])
        ended = run.tasks.get(msg.task_id) if run else None
        count = len(ended.instances) if ended else self.services.run.map_index + 1
        stored = (self._world.xcoms.get((task, index), {}) for index in range(-1, count))
        return [xcoms[msg.key] for xcoms in stored if msg.key in xcoms]

    def _get_xcom(self, msg: Any) -> Any:
        value = deepcopy(self._xcoms(msg).get(msg.key))
        return comms.XComResult.model_construct(key=msg.key, value=value)

    def _set_xcom(self, msg: Any) -> None:
        self._xcoms(msg)[msg.key] = through_jsonb(deepcopy(msg.value))

    def _delete_xcom(self, msg: Any) -> None:
        self._xcoms(msg).pop(msg.key, None)

    def _get_xcom_count(self, msg: Any) -> Any:
        return comms.XComCountResponse(len=len(self._sequence(msg)))

    def _get_xcom_sequence_item(self, msg: Any) -> Any:
        values = self._sequence(msg)
        if not -len(values) <= msg.offset < len(values):
            return comms.ErrorResponse(error=ErrorType.XCOM_NOT_FOUND)
        return comms.XComSequenceIndexResult.model_construct(root=deepcopy(values[msg.offset]))

    def _get_xcom_sequence_slice(self, msg: Any) -> Any:
        values = self._sequence(msg)[msg.start : msg.stop : msg.step]
        return comms.XComSequenceSliceResult.model_construct(root=deepcopy(values))

    def _get_variable(self, msg: Any) -> Any:
        value = self.services.secrets.get_variable(msg.key)
        if value is None:
            return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)
        self.masker.add(secrets_within({msg.key: value}))
        return comms.VariableResult(key=msg.key, value=value)

    def _get_variable_keys(self, msg: Any) -> Any:
        keys = sorted(key for key in self._world.variables if key.startswith(msg.prefix or ""))
        page = keys[msg.offset : msg.offset + msg.limit]
        return comms.VariableKeysResult(keys=page, total_entries=len(keys))

    def _put_variable(self, msg: Any) -> None:
        self.services.secrets.set_variable(msg.key, msg.value, msg.description)

    def _delete_variable(self, msg: Any) -> Any:
        self.services.secrets.delete_variable(msg.key)
        return comms.OKResponse(ok=True)

    def _get_connection(self, msg: Any) -> Any:
        connection = self.services.secrets.get_connection(msg.conn_id)
        if connection is None:
            return comms.ErrorResponse(error=ErrorType.CONNECTION_NOT_FOUND)
        self.masker.add(secrets_of(connection))
        fields = asdict(connection) | {"conn_type": connection.conn_type or "generic"}
        return comms.ConnectionResult.model_validate(fields)

    def _mask_secret(self, msg: Any) -> None:
        is_secret = not isinstance(msg.value, dict) and (not msg.name or is_sensitive(msg.name))
        self.masker.add(secrets_within(msg.value, is_secret))

    def _get_task_reschedule_start_date(self, msg: Any) -> Any:
        return comms.TaskRescheduleStartDate(start_date=self._started)

    def _get_task_state_store(self, msg: Any) -> Any:
        value = self.services.state.get(None, msg.key)
        if value is None:
            return comms.ErrorResponse(error=ErrorType.TASK_STORE_NOT_FOUND)
        return comms.TaskStateStoreResult(value=deepcopy(value))

    def _set_task_state_store(self, msg: Any) -> None:
        self.services.state.set(None, msg.key, deepcopy(msg.value), msg.expires_at)

    def _delete_task_state_store(self, msg: Any) -> None:
        self.services.state.delete(None, msg.key)

    def _clear_task_state_store(self, msg: Any) -> None:
        self.services.state.clear(None)

    def asset(self, name: str | None, uri: str | None) -> Asset:
        """Return the asset with this name or URI, as the operator or some Dag defines it."""
        own = [Asset(each.name, each.uri) for each in self._assets if hasattr(each, "extra")]
        declared = (
            asset
            for plan in self._world.dags.values()
            for task in plan.tasks.values()
            for asset in as_list(task.options.get("outlets"))
        )
        for asset in (*own, *declared, *(event.asset for event in self._world.asset_events)):
            if name in (None, asset.name) and uri in (None, asset.uri) and not asset.is_ref:
                return asset
        return Asset(name or uri or "", uri)

    def _named_asset(self, msg: Any) -> Asset:
        return self.asset(getattr(msg, "name", None), getattr(msg, "uri", None))

    def _get_asset_by_name(self, msg: Any) -> Any:
        asset = self._named_asset(msg)
        return comms.AssetResult(
            name=asset.name, uri=asset.uri, group=asset.group, extra=asset.extra
        )

    def _get_asset_state_store_by_name(self, msg: Any) -> Any:
        value = self.services.state.get(self._named_asset(msg), msg.key)
        if value is None:
            return comms.ErrorResponse(error=ErrorType.ASSET_STORE_NOT_FOUND)
        return comms.AssetStateStoreResult(value=deepcopy(value))

    def _set_asset_state_store_by_name(self, msg: Any) -> None:
        self.services.state.set(self._named_asset(msg), msg.key, deepcopy(msg.value), None)

    def _delete_asset_state_store_by_name(self, msg: Any) -> None:
        self.services.state.delete(self._named_asset(msg), msg.key)

    def _clear_asset_state_store_by_name(self, msg: Any) -> None:
        self.services.state.clear(self._named_asset(msg))

    _get_asset_by_uri = _get_asset_by_name
    _get_asset_state_store_by_uri = _get_asset_state_store_by_name
    _set_asset_state_store_by_uri = _set_asset_state_store_by_name
    _delete_asset_state_store_by_uri = _delete_asset_state_store_by_name
    _clear_asset_state_store_by_uri = _clear_asset_state_store_by_name

    def _get_asset_event_by_asset(self, msg: Any) -> Any:
        asset = self._named_asset(msg)
        asked = {"after": None, "before": None, "limit": None} | vars(msg)  # 3.1 has no filters.
        events = self.services.other_runs.asset_events(asset, asked["after"], asked["before"], None)
        records = [event_fields(event) for event in events]
        for number, record in enumerate(records):
            record.update(id=number, created_dagruns=[])
            record["asset"]["group"] = asset.group
        wanted = (asked.get("extra") or {}).items()
        records = [r for r in records if all(str(r["extra"].get(k)) == v for k, v in wanted)]
        records = records if asked.get("ascending", True) else records[::-1]
        return comms.AssetEventsResult.model_validate({"asset_events": records[: asked["limit"]]})

    def _validate_inlets_and_outlets(self, msg: Any) -> Any:
        return comms.InactiveAssetsResult(inactive_assets=[])
