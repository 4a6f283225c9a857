# Generated from supervisor.json by `dagwire schema sync`. Do not edit.
# ruff: noqa
# fmt: off

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import UNSET, Meta, Struct, UnsetType


class AssetAliasReferenceAssetEventDagRun(Struct, kw_only=True):
    name: str


class AssetProfile(Struct, kw_only=True):
    type: str
    name: str | None | UnsetType = UNSET
    uri: str | None | UnsetType = UNSET


class BundleInfo(Struct, kw_only=True):
    name: str
    version: str | None | UnsetType = UNSET
    version_data: dict[str, Any] | None | UnsetType = UNSET


class ClearAssetStateStoreByName(
    Struct, kw_only=True, tag_field="type", tag="ClearAssetStateStoreByName"
):
    name: str


class ClearAssetStateStoreByUri(
    Struct, kw_only=True, tag_field="type", tag="ClearAssetStateStoreByUri"
):
    uri: str


class ClearTaskStateStore(Struct, kw_only=True, tag_field="type", tag="ClearTaskStateStore"):
    ti_id: str


class ConnectionResponse(Struct, kw_only=True):
    conn_id: str
    conn_type: str
    host: str | None
    schema: str | None
    login: str | None
    password: str | None
    port: int | None
    extra: str | None


class ConnectionResult(Struct, kw_only=True, tag_field="type", tag="ConnectionResult"):
    conn_id: str
    conn_type: str
    host: str | None
    schema: str | None
    login: str | None
    password: str | None
    port: int | None
    extra: str | None


class DRCount(Struct, kw_only=True, tag_field="type", tag="DRCount"):
    count: int


class DagResult(Struct, kw_only=True, tag_field="type", tag="DagResult"):
    dag_id: str
    is_paused: bool
    bundle_name: str | None
    bundle_version: str | None
    relative_fileloc: str | None
    owners: str | None
    tags: list[str]
    next_dagrun: datetime | None


class DagRunAssetReference(Struct, kw_only=True):
    run_id: str
    dag_id: str
    logical_date: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    state: str
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    partition_key: str | None


DagRunState: TypeAlias = Literal["queued", "running", "success", "failed"]


class DagRunStateResult(Struct, kw_only=True, tag_field="type", tag="DagRunStateResult"):
    state: DagRunState


DagRunType: TypeAlias = Literal[
    "backfill",
    "scheduled",
    "manual",
    "operator_triggered",
    "asset_triggered",
    "asset_materialization",
]


class DagSourceCode(Struct, kw_only=True):
    source_code: str
    language: str


class DeleteAssetStateStoreByName(
    Struct, kw_only=True, tag_field="type", tag="DeleteAssetStateStoreByName"
):
    name: str
    key: str


class DeleteAssetStateStoreByUri(
    Struct, kw_only=True, tag_field="type", tag="DeleteAssetStateStoreByUri"
):
    uri: str
    key: str


class DeleteTaskStateStore(Struct, kw_only=True, tag_field="type", tag="DeleteTaskStateStore"):
    ti_id: str
    key: str


class DeleteVariable(Struct, kw_only=True, tag_field="type", tag="DeleteVariable"):
    key: str


class DeleteXCom(Struct, kw_only=True, tag_field="type", tag="DeleteXCom"):
    key: str
    dag_id: str
    run_id: str
    task_id: str
    map_index: int | None | UnsetType = UNSET


ErrorType: TypeAlias = Literal[
    "CONNECTION_NOT_FOUND",
    "VARIABLE_NOT_FOUND",
    "XCOM_NOT_FOUND",
    "ASSET_NOT_FOUND",
    "TASK_STORE_NOT_FOUND",
    "ASSET_STORE_NOT_FOUND",
    "DAGRUN_ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "GENERIC_ERROR",
    "API_SERVER_ERROR",
]


class GetAssetByName(Struct, kw_only=True, tag_field="type", tag="GetAssetByName"):
    name: str


class GetAssetByUri(Struct, kw_only=True, tag_field="type", tag="GetAssetByUri"):
    uri: str


class GetAssetEventByAsset(Struct, kw_only=True, tag_field="type", tag="GetAssetEventByAsset"):
    name: str | None
    uri: str | None
    after: datetime | None | UnsetType = UNSET
    before: datetime | None | UnsetType = UNSET
    limit: int | None | UnsetType = UNSET
    ascending: bool | UnsetType = True
    partition_key: str | None | UnsetType = UNSET
    partition_key_regexp_pattern: str | None | UnsetType = UNSET
    extra: dict[str, str] | None | UnsetType = UNSET


class GetAssetEventByAssetAlias(
    Struct, kw_only=True, tag_field="type", tag="GetAssetEventByAssetAlias"
):
    alias_name: str
    after: datetime | None | UnsetType = UNSET
    before: datetime | None | UnsetType = UNSET
    limit: int | None | UnsetType = UNSET
    ascending: bool | UnsetType = True
    partition_key: str | None | UnsetType = UNSET
    partition_key_regexp_pattern: str | None | UnsetType = UNSET
    extra: dict[str, str] | None | UnsetType = UNSET


class GetAssetStateStoreByName(
    Struct, kw_only=True, tag_field="type", tag="GetAssetStateStoreByName"
):
    name: str
    key: str


class GetAssetStateStoreByUri(
    Struct, kw_only=True, tag_field="type", tag="GetAssetStateStoreByUri"
):
    uri: str
    key: str


class GetAssetsByAlias(Struct, kw_only=True, tag_field="type", tag="GetAssetsByAlias"):
    alias_name: str


class GetConnection(Struct, kw_only=True, tag_field="type", tag="GetConnection"):
    conn_id: str


class GetDRCount(Struct, kw_only=True, tag_field="type", tag="GetDRCount"):
    dag_id: str
    logical_dates: list[datetime] | None | UnsetType = UNSET
    run_ids: list[str] | None | UnsetType = UNSET
    states: list[str] | None | UnsetType = UNSET


class GetDag(Struct, kw_only=True, tag_field="type", tag="GetDag"):
    dag_id: str


class GetDagRun(Struct, kw_only=True, tag_field="type", tag="GetDagRun"):
    dag_id: str
    run_id: str


class GetDagRunState(Struct, kw_only=True, tag_field="type", tag="GetDagRunState"):
    dag_id: str
    run_id: str


class GetHITLDetailResponse(Struct, kw_only=True, tag_field="type", tag="GetHITLDetailResponse"):
    ti_id: str


class GetPrevSuccessfulDagRun(
    Struct, kw_only=True, tag_field="type", tag="GetPrevSuccessfulDagRun"
):
    ti_id: str


class GetPreviousDagRun(Struct, kw_only=True, tag_field="type", tag="GetPreviousDagRun"):
    dag_id: str
    logical_date: datetime
    state: str | None | UnsetType = UNSET


class GetTICount(Struct, kw_only=True, tag_field="type", tag="GetTICount"):
    dag_id: str
    map_index: int | None | UnsetType = UNSET
    task_ids: list[str] | None | UnsetType = UNSET
    task_group_id: str | None | UnsetType = UNSET
    logical_dates: list[datetime] | None | UnsetType = UNSET
    run_ids: list[str] | None | UnsetType = UNSET
    states: list[str] | None | UnsetType = UNSET


class GetTaskBreadcrumbs(Struct, kw_only=True, tag_field="type", tag="GetTaskBreadcrumbs"):
    dag_id: str
    run_id: str


class GetTaskRescheduleStartDate(
    Struct, kw_only=True, tag_field="type", tag="GetTaskRescheduleStartDate"
):
    ti_id: str
    try_number: int | UnsetType = 1


class GetTaskStateStore(Struct, kw_only=True, tag_field="type", tag="GetTaskStateStore"):
    ti_id: str
    key: str


class GetTaskStates(Struct, kw_only=True, tag_field="type", tag="GetTaskStates"):
    dag_id: str
    map_index: int | None | UnsetType = UNSET
    task_ids: list[str] | None | UnsetType = UNSET
    task_group_id: str | None | UnsetType = UNSET
    logical_dates: list[datetime] | None | UnsetType = UNSET
    run_ids: list[str] | None | UnsetType = UNSET


class GetVariable(Struct, kw_only=True, tag_field="type", tag="GetVariable"):
    key: str


class GetVariableKeys(Struct, kw_only=True, tag_field="type", tag="GetVariableKeys"):
    prefix: str | None | UnsetType = UNSET
    limit: int | UnsetType = 1000
    offset: int | UnsetType = 0


class GetXCom(Struct, kw_only=True, tag_field="type", tag="GetXCom"):
    key: str
    dag_id: str
    run_id: str
    task_id: str
    previous_iteration: bool | UnsetType = False
    map_index: int | None | UnsetType = UNSET
    include_prior_dates: bool | UnsetType = False


class GetXComCount(Struct, kw_only=True, tag_field="type", tag="GetXComCount"):
    key: str
    dag_id: str
    run_id: str
    task_id: str
    previous_iteration: bool | UnsetType = False


class GetXComSequenceItem(Struct, kw_only=True, tag_field="type", tag="GetXComSequenceItem"):
    key: str
    dag_id: str
    run_id: str
    task_id: str
    offset: int
    previous_iteration: bool | UnsetType = False


class GetXComSequenceSlice(Struct, kw_only=True, tag_field="type", tag="GetXComSequenceSlice"):
    key: str
    dag_id: str
    run_id: str
    task_id: str
    start: int | None
    stop: int | None
    step: int | None
    previous_iteration: bool | UnsetType = False
    include_prior_dates: bool | UnsetType = False


class HITLUser(Struct, kw_only=True):
    id: str
    name: str


class InactiveAssetsResult(Struct, kw_only=True, tag_field="type", tag="InactiveAssetsResult"):
    inactive_assets: list[AssetProfile] | None | UnsetType = UNSET


JsonValue: TypeAlias = Any


class LazyDeserializedDAG(Struct, kw_only=True):
    data: dict[str, Any]
    last_loaded: datetime | None | UnsetType = UNSET


class LoopDecisionPayload(Struct, kw_only=True):
    stop: bool
    reason: str | None | UnsetType = UNSET


class MaskSecret(Struct, kw_only=True, tag_field="type", tag="MaskSecret"):
    value: JsonValue
    name: str | None | UnsetType = UNSET


class OKResponse(Struct, kw_only=True, tag_field="type", tag="OKResponse"):
    ok: bool


class PrevSuccessfulDagRunResult(
    Struct, kw_only=True, tag_field="type", tag="PrevSuccessfulDagRunResult"
):
    data_interval_start: datetime | None | UnsetType = UNSET
    data_interval_end: datetime | None | UnsetType = UNSET
    start_date: datetime | None | UnsetType = UNSET
    end_date: datetime | None | UnsetType = UNSET


class PreviousTIResponse(Struct, kw_only=True):
    task_id: str
    dag_id: str
    run_id: str
    try_number: int
    logical_date: datetime | None | UnsetType = UNSET
    start_date: datetime | None | UnsetType = UNSET
    end_date: datetime | None | UnsetType = UNSET
    state: str | None | UnsetType = UNSET
    map_index: int | None | UnsetType = -1
    region_id: str | None | UnsetType = UNSET
    region_index: int | None | UnsetType = UNSET
    duration: float | None | UnsetType = UNSET


class PreviousTIResult(Struct, kw_only=True, tag_field="type", tag="PreviousTIResult"):
    task_instance: PreviousTIResponse | None | UnsetType = UNSET


class PutVariable(Struct, kw_only=True, tag_field="type", tag="PutVariable"):
    key: str
    value: str | None
    description: str | None


class RescheduleTask(Struct, kw_only=True, tag_field="type", tag="RescheduleTask"):
    reschedule_date: datetime
    end_date: datetime
    state: Literal["up_for_reschedule"] | UnsetType = "up_for_reschedule"


class ResendLoggingFD(Struct, kw_only=True, tag_field="type", tag="ResendLoggingFD"):
    pass


class RetryTask(Struct, kw_only=True, tag_field="type", tag="RetryTask"):
    end_date: datetime
    state: Literal["up_for_retry"] | UnsetType = "up_for_retry"
    rendered_map_index: str | None | UnsetType = UNSET
    retry_delay_seconds: float | None | UnsetType = UNSET
    retry_reason: str | None | UnsetType = UNSET


class SentFDs(Struct, kw_only=True, tag_field="type", tag="SentFDs"):
    fds: list[int]


class SetAssetStateStoreByName(
    Struct, kw_only=True, tag_field="type", tag="SetAssetStateStoreByName"
):
    name: str
    key: str
    value: JsonValue


class SetAssetStateStoreByUri(
    Struct, kw_only=True, tag_field="type", tag="SetAssetStateStoreByUri"
):
    uri: str
    key: str
    value: JsonValue


class SetExecutionTimeout(Struct, kw_only=True, tag_field="type", tag="SetExecutionTimeout"):
    timeout_seconds: Annotated[float, Meta(gt=0.0)]


class SetRenderedFields(Struct, kw_only=True, tag_field="type", tag="SetRenderedFields"):
    rendered_fields: dict[str, JsonValue]


class SetRenderedMapIndex(Struct, kw_only=True, tag_field="type", tag="SetRenderedMapIndex"):
    rendered_map_index: str


class SetTaskStateStore(Struct, kw_only=True, tag_field="type", tag="SetTaskStateStore"):
    ti_id: str
    key: str
    value: JsonValue
    expires_at: datetime | None


class SetXCom(Struct, kw_only=True, tag_field="type", tag="SetXCom"):
    key: str
    value: JsonValue
    dag_id: str
    run_id: str
    task_id: str
    map_index: int | None | UnsetType = UNSET
    dag_result: bool | UnsetType = False
    mapped_length: int | None | UnsetType = UNSET


Tasks: TypeAlias = tuple[str, int]


class SkipDownstreamTasks(Struct, kw_only=True, tag_field="type", tag="SkipDownstreamTasks"):
    tasks: list[str | Tasks]


class SucceedTask(Struct, kw_only=True, tag_field="type", tag="SucceedTask"):
    end_date: datetime
    state: Literal["success"] | UnsetType = "success"
    task_outlets: list[AssetProfile] | None | UnsetType = UNSET
    outlet_events: list[dict[str, Any]] | None | UnsetType = UNSET
    rendered_map_index: str | None | UnsetType = UNSET
    loop_decision: LoopDecisionPayload | None | UnsetType = UNSET


class TICount(Struct, kw_only=True, tag_field="type", tag="TICount"):
    count: int


class TaskBreadcrumbsResult(Struct, kw_only=True, tag_field="type", tag="TaskBreadcrumbsResult"):
    breadcrumbs: list[dict[str, Any]]


TaskInstanceState: TypeAlias = Literal[
    "removed",
    "scheduled",
    "queued",
    "running",
    "success",
    "restarting",
    "failed",
    "up_for_retry",
    "up_for_reschedule",
    "upstream_failed",
    "skipped",
    "deferred",
    "awaiting_input",
]


class TaskRescheduleStartDate(
    Struct, kw_only=True, tag_field="type", tag="TaskRescheduleStartDate"
):
    start_date: datetime | None


class TaskState(Struct, kw_only=True, tag_field="type", tag="TaskState"):
    state: Literal["failed", "skipped", "removed"]
    end_date: datetime | None | UnsetType = UNSET
    rendered_map_index: str | None | UnsetType = UNSET
    retry_reason: str | None | UnsetType = UNSET
    loop_decision: LoopDecisionPayload | None | UnsetType = UNSET


class TaskStateStoreResult(Struct, kw_only=True, tag_field="type", tag="TaskStateStoreResult"):
    value: JsonValue | None


class TaskStatesResult(Struct, kw_only=True, tag_field="type", tag="TaskStatesResult"):
    task_states: dict[str, Any]


class TriggerDagRun(Struct, kw_only=True, tag_field="type", tag="TriggerDagRun"):
    dag_id: str
    run_id: str
    logical_date: datetime | None | UnsetType = UNSET
    run_after: datetime | None | UnsetType = UNSET
    conf: dict[str, Any] | None | UnsetType = UNSET
    reset_dag_run: bool | None | UnsetType = False
    partition_key: str | None | UnsetType = UNSET
    note: str | None | UnsetType = UNSET


class UpdateDagRunNote(Struct, kw_only=True, tag_field="type", tag="UpdateDagRunNote"):
    ti_id: str
    note: str | None


class UpdateHITLDetail(Struct, kw_only=True, tag_field="type", tag="UpdateHITLDetail"):
    ti_id: str
    chosen_options: Annotated[list[str], Meta(min_length=1)]
    params_input: dict[str, Any] | None | UnsetType = UNSET


class ValidateInletsAndOutlets(
    Struct, kw_only=True, tag_field="type", tag="ValidateInletsAndOutlets"
):
    ti_id: str


class VariableKeysResult(Struct, kw_only=True, tag_field="type", tag="VariableKeysResult"):
    keys: list[str]
    total_entries: int


class VariableResponse(Struct, kw_only=True):
    key: str
    value: str | None


class VariableResult(Struct, kw_only=True, tag_field="type", tag="VariableResult"):
    key: str
    value: str | None


class XComCountResponse(Struct, kw_only=True, tag_field="type", tag="XComCountResponse"):
    len: int


class XComResult(Struct, kw_only=True, tag_field="type", tag="XComResult"):
    key: str
    value: JsonValue | None


class XComSequenceIndexResult(
    Struct, kw_only=True, tag_field="type", tag="XComSequenceIndexResult"
):
    root: JsonValue


class XComSequenceSliceResult(
    Struct, kw_only=True, tag_field="type", tag="XComSequenceSliceResult"
):
    root: list[JsonValue]


ArgValueSchema: TypeAlias = dict[str, JsonValue]


class LiteralArgBinding(Struct, kw_only=True, tag_field="kind", tag="literal"):
    name: str
    value_schema: ArgValueSchema | None | UnsetType = UNSET
    value: JsonValue | None | UnsetType = UNSET
    from_default: bool | UnsetType = False


class XComArgBinding(Struct, kw_only=True, tag_field="kind", tag="xcom"):
    name: str
    task_id: str
    value_schema: ArgValueSchema | None | UnsetType = UNSET


class AssetReferenceAssetEventDagRun(Struct, kw_only=True):
    name: str
    uri: str
    extra: dict[str, JsonValue]


class LoopContext(Struct, kw_only=True):
    node_id: str
    index: Annotated[int, Meta(ge=1)]
    max_iterations: Annotated[int, Meta(gt=0)]
    terminal_task_id: str
    terminal_is_mapped: bool
    region_id: str
    trajectory: Annotated[int, Meta(ge=1)]
    forked_from_region_id: str | UnsetType = UNSET
    resumes_from_index: int | UnsetType = UNSET


class TaskInstance(Struct, kw_only=True):
    id: str
    task_id: str
    dag_id: str
    run_id: str
    try_number: int
    dag_version_id: str
    map_index: int | UnsetType = -1
    region_id: str | UnsetType = UNSET
    region_index: int | UnsetType = UNSET
    hostname: str | None | UnsetType = UNSET
    context_carrier: dict[str, Any] | None | UnsetType = UNSET
    queue: str | UnsetType = "default"


class AssetResponse(Struct, kw_only=True):
    name: str
    uri: str
    group: str
    extra: dict[str, JsonValue | None] | None | UnsetType = UNSET


class AssetResult(Struct, kw_only=True, tag_field="type", tag="AssetResult"):
    name: str
    uri: str
    group: str
    extra: dict[str, JsonValue | None] | None | UnsetType = UNSET


class AssetStateStoreResult(Struct, kw_only=True, tag_field="type", tag="AssetStateStoreResult"):
    value: JsonValue | None


class AssetsByAliasResult(Struct, kw_only=True, tag_field="type", tag="AssetsByAliasResult"):
    assets: list[AssetResult]


class AwaitInputTask(Struct, kw_only=True, tag_field="type", tag="AwaitInputTask"):
    next_method: str
    state: Literal["awaiting_input"] | UnsetType = "awaiting_input"
    timeout: timedelta | None | UnsetType = UNSET
    next_kwargs: dict[str, JsonValue | None] | None | UnsetType = UNSET
    rendered_map_index: str | None | UnsetType = UNSET


class CreateHITLDetailPayload(
    Struct, kw_only=True, tag_field="type", tag="CreateHITLDetailPayload"
):
    ti_id: str
    options: Annotated[list[str], Meta(min_length=1)]
    subject: str
    body: str | None | UnsetType = UNSET
    defaults: list[str] | None | UnsetType = UNSET
    multiple: bool | None | UnsetType = False
    params: dict[str, Any] | None | UnsetType = UNSET
    assigned_users: list[HITLUser] | None | UnsetType = UNSET


class DagFileParsingResult(Struct, kw_only=True, tag_field="type", tag="DagFileParsingResult"):
    fileloc: str
    serialized_dags: list[LazyDeserializedDAG]
    warnings: list[Any] | None | UnsetType = UNSET
    import_errors: dict[str, str] | None | UnsetType = UNSET
    parsed_definitions: list[str] | UnsetType = UNSET
    dag_source_codes: dict[str, DagSourceCode] | UnsetType = UNSET


class DeferTask(Struct, kw_only=True, tag_field="type", tag="DeferTask"):
    classpath: str
    next_method: str
    state: Literal["deferred"] | UnsetType = "deferred"
    trigger_kwargs: dict[str, JsonValue | None] | None | UnsetType = UNSET
    trigger_timeout: timedelta | None | UnsetType = UNSET
    queue: str | None | UnsetType = UNSET
    next_kwargs: dict[str, JsonValue | None] | None | UnsetType = UNSET
    rendered_map_index: str | None | UnsetType = UNSET


class ErrorResponse(Struct, kw_only=True, tag_field="type", tag="ErrorResponse"):
    error: ErrorType | UnsetType = "GENERIC_ERROR"
    detail: dict[str, Any] | None | UnsetType = UNSET


class GetPreviousTI(Struct, kw_only=True, tag_field="type", tag="GetPreviousTI"):
    dag_id: str
    task_id: str
    logical_date: datetime | None | UnsetType = UNSET
    map_index: int | UnsetType = -1
    state: TaskInstanceState | None | UnsetType = UNSET


class HITLDetailRequestResult(
    Struct, kw_only=True, tag_field="type", tag="HITLDetailRequestResult"
):
    ti_id: str
    options: Annotated[list[str], Meta(min_length=1)]
    subject: str
    body: str | None | UnsetType = UNSET
    defaults: list[str] | None | UnsetType = UNSET
    multiple: bool | None | UnsetType = False
    params: dict[str, Any] | None | UnsetType = UNSET
    assigned_users: list[HITLUser] | None | UnsetType = UNSET


TaskArgBinding: TypeAlias = XComArgBinding | LiteralArgBinding


class AssetEventDagRunReference(Struct, kw_only=True):
    asset: AssetReferenceAssetEventDagRun
    extra: dict[str, JsonValue]
    source_task_id: str | None
    source_dag_id: str | None
    source_run_id: str | None
    source_map_index: int | None
    source_aliases: list[AssetAliasReferenceAssetEventDagRun]
    timestamp: datetime
    partition_key: str | None | UnsetType = UNSET


class DagRun(Struct, kw_only=True):
    dag_id: str
    run_id: str
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime
    start_date: datetime | None
    end_date: datetime | None
    run_type: DagRunType
    state: DagRunState
    consumed_asset_events: list[AssetEventDagRunReference]
    partition_key: str | None
    clear_number: int | UnsetType = 0
    conf: dict[str, Any] | None | UnsetType = UNSET
    triggering_user_name: str | None | UnsetType = UNSET
    partition_date: datetime | None | UnsetType = UNSET
    note: str | None | UnsetType = UNSET
    team_name: str | None | UnsetType = UNSET


class TIRunContext(Struct, kw_only=True):
    dag_run: DagRun
    max_tries: int
    loop: LoopContext | None | UnsetType = UNSET
    expanded_ti_count: int | UnsetType = UNSET
    task_reschedule_count: int | UnsetType = 0
    first_task_reschedule_start_date: datetime | None | UnsetType = UNSET
    variables: list[VariableResponse] | UnsetType = UNSET
    connections: list[ConnectionResponse] | UnsetType = UNSET
    next_method: str | None | UnsetType = UNSET
    next_kwargs: dict[str, Any] | str | None | UnsetType = UNSET
    xcom_keys_to_clear: list[str] | UnsetType = UNSET
    should_retry: bool | UnsetType = False
    start_date: datetime | None | UnsetType = UNSET
    arg_bindings: list[TaskArgBinding] | None | UnsetType = UNSET
    multi_team: bool | UnsetType = False


class AssetEventResponse(Struct, kw_only=True):
    id: int
    timestamp: datetime
    asset: AssetResponse
    created_dagruns: list[DagRunAssetReference]
    extra: dict[str, JsonValue | None] | None | UnsetType = UNSET
    source_task_id: str | None | UnsetType = UNSET
    source_dag_id: str | None | UnsetType = UNSET
    source_run_id: str | None | UnsetType = UNSET
    source_map_index: int | None | UnsetType = UNSET
    partition_key: str | None | UnsetType = UNSET


class AssetEventsResult(Struct, kw_only=True, tag_field="type", tag="AssetEventsResult"):
    asset_events: list[AssetEventResponse]


class DagRunContext(Struct, kw_only=True):
    dag_run: DagRun | None | UnsetType = UNSET
    last_ti: TaskInstance | None | UnsetType = UNSET


class DagRunResult(Struct, kw_only=True, tag_field="type", tag="DagRunResult"):
    dag_id: str
    run_id: str
    logical_date: datetime | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime
    start_date: datetime | None
    end_date: datetime | None
    run_type: DagRunType
    state: DagRunState
    consumed_asset_events: list[AssetEventDagRunReference]
    partition_key: str | None
    clear_number: int | None | UnsetType = 0
    conf: dict[str, Any] | None | UnsetType = UNSET
    triggering_user_name: str | None | UnsetType = UNSET
    partition_date: datetime | None | UnsetType = UNSET
    note: str | None | UnsetType = UNSET
    team_name: str | None | UnsetType = UNSET


class EmailRequest(Struct, kw_only=True, tag_field="type", tag="EmailRequest"):
    filepath: str
    bundle_name: str
    bundle_version: str | None
    ti: TaskInstance
    context_from_server: TIRunContext
    version_data: dict[str, Any] | None | UnsetType = UNSET
    msg: str | None | UnsetType = UNSET
    email_type: Literal["failure", "retry"] | UnsetType = "failure"


class PreviousDagRunResult(Struct, kw_only=True, tag_field="type", tag="PreviousDagRunResult"):
    dag_run: DagRun | None | UnsetType = UNSET


class StartupDetails(Struct, kw_only=True, tag_field="type", tag="StartupDetails"):
    ti: TaskInstance
    dag_rel_path: str
    bundle_info: BundleInfo
    start_date: datetime
    ti_context: TIRunContext
    sentry_integration: str


class TaskCallbackRequest(Struct, kw_only=True, tag_field="type", tag="TaskCallbackRequest"):
    filepath: str
    bundle_name: str
    bundle_version: str | None
    ti: TaskInstance
    version_data: dict[str, Any] | None | UnsetType = UNSET
    msg: str | None | UnsetType = UNSET
    task_callback_type: TaskInstanceState | None | UnsetType = UNSET
    context_from_server: TIRunContext | None | UnsetType = UNSET


class DagCallbackRequest(Struct, kw_only=True, tag_field="type", tag="DagCallbackRequest"):
    filepath: str
    bundle_name: str
    bundle_version: str | None
    dag_id: str
    run_id: str
    version_data: dict[str, Any] | None | UnsetType = UNSET
    msg: str | None | UnsetType = UNSET
    context_from_server: DagRunContext | None | UnsetType = UNSET
    is_failure_callback: bool | None | UnsetType = True


CallbackRequests: TypeAlias = DagCallbackRequest | TaskCallbackRequest | EmailRequest


class DagFileParseRequest(Struct, kw_only=True, tag_field="type", tag="DagFileParseRequest"):
    file: str
    bundle_path: str
    bundle_name: str
    callback_requests: list[CallbackRequests] | UnsetType = UNSET


Message: TypeAlias = (
    AssetEventsResult
    | AssetResult
    | AssetStateStoreResult
    | AssetsByAliasResult
    | AwaitInputTask
    | ClearAssetStateStoreByName
    | ClearAssetStateStoreByUri
    | ClearTaskStateStore
    | ConnectionResult
    | CreateHITLDetailPayload
    | DRCount
    | DagCallbackRequest
    | DagFileParseRequest
    | DagFileParsingResult
    | DagResult
    | DagRunResult
    | DagRunStateResult
    | DeferTask
    | DeleteAssetStateStoreByName
    | DeleteAssetStateStoreByUri
    | DeleteTaskStateStore
    | DeleteVariable
    | DeleteXCom
    | EmailRequest
    | ErrorResponse
    | GetAssetByName
    | GetAssetByUri
    | GetAssetEventByAsset
    | GetAssetEventByAssetAlias
    | GetAssetStateStoreByName
    | GetAssetStateStoreByUri
    | GetAssetsByAlias
    | GetConnection
    | GetDRCount
    | GetDag
    | GetDagRun
    | GetDagRunState
    | GetHITLDetailResponse
    | GetPrevSuccessfulDagRun
    | GetPreviousDagRun
    | GetPreviousTI
    | GetTICount
    | GetTaskBreadcrumbs
    | GetTaskRescheduleStartDate
    | GetTaskStateStore
    | GetTaskStates
    | GetVariable
    | GetVariableKeys
    | GetXCom
    | GetXComCount
    | GetXComSequenceItem
    | GetXComSequenceSlice
    | HITLDetailRequestResult
    | InactiveAssetsResult
    | MaskSecret
    | OKResponse
    | PrevSuccessfulDagRunResult
    | PreviousDagRunResult
    | PreviousTIResult
    | PutVariable
    | RescheduleTask
    | ResendLoggingFD
    | RetryTask
    | SentFDs
    | SetAssetStateStoreByName
    | SetAssetStateStoreByUri
    | SetExecutionTimeout
    | SetRenderedFields
    | SetRenderedMapIndex
    | SetTaskStateStore
    | SetXCom
    | SkipDownstreamTasks
    | StartupDetails
    | SucceedTask
    | TICount
    | TaskBreadcrumbsResult
    | TaskCallbackRequest
    | TaskRescheduleStartDate
    | TaskState
    | TaskStateStoreResult
    | TaskStatesResult
    | TriggerDagRun
    | UpdateDagRunNote
    | UpdateHITLDetail
    | ValidateInletsAndOutlets
    | VariableKeysResult
    | VariableResult
    | XComCountResponse
    | XComResult
    | XComSequenceIndexResult
    | XComSequenceSliceResult
)


API_VERSION = "2026-12-01"
