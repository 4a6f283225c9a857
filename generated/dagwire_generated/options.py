# Generated from serialization.json and rules.toml by `dagwire schema sync`. Do not edit.
"""The options of Dags and tasks, for type checkers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from datetime import datetime, timedelta

    from dagwire import Asset, Callback, RetryPolicy, Schedule, Store
    from dagwire_generated.builder import Declaration

TriggerRule = Literal[
    "all_success",
    "all_failed",
    "all_done",
    "all_done_min_one_success",
    "all_done_setup_success",
    "one_success",
    "one_failed",
    "one_done",
    "none_failed",
    "none_skipped",
    "always",
    "none_failed_min_one_success",
    "all_skipped",
]
WeightRule = Literal[
    "downstream",
    "upstream",
    "absolute",
]


class DagOptions(TypedDict, total=False):
    """What `Builder.Dag` takes. An option that is left out keeps Airflow's default."""

    schedule: Schedule
    timezone: str
    params: object
    task_defaults: Declaration
    default_args: Mapping[str, object]
    deadline: object
    store: Store
    airflow: Mapping[str, object]
    catchup: bool
    fail_fast: bool
    dag_display_name: str
    description: str
    max_active_tasks: int
    max_active_runs: int
    max_consecutive_failed_dag_runs: int
    start_date: datetime | str | None
    end_date: datetime | str | None
    dagrun_timeout: timedelta | str | None
    doc_md: str
    is_paused_upon_creation: bool
    render_template_as_native_obj: bool
    tags: list[str] | tuple[str, ...] | set[str] | frozenset[str]
    disable_bundle_versioning: bool


class TaskOptions(TypedDict, total=False):
    """What `Builder.Task` takes. An option that is left out keeps Airflow's default."""

    inlets: Sequence[Asset]
    outlets: Sequence[Asset]
    retry_policy: RetryPolicy | None
    on_success_callback: Callback | Sequence[Callback] | None
    on_retry_callback: Callback | Sequence[Callback] | None
    on_failure_callback: Callback | Sequence[Callback] | None
    on_skipped_callback: Callback | Sequence[Callback] | None
    executor_config: Mapping[str, object]
    airflow: Mapping[str, object]
    task_display_name: str
    owner: str
    start_date: datetime | str | None
    end_date: datetime | str | None
    trigger_rule: TriggerRule
    depends_on_past: bool
    ignore_first_depends_on_past: bool
    wait_for_past_depends_before_skipping: bool
    wait_for_downstream: bool
    retries: int
    queue: str
    pool: str
    pool_slots: int
    execution_timeout: timedelta | str | None
    retry_delay: timedelta | str
    retry_exponential_backoff: float
    max_retry_delay: timedelta | str | None
    priority_weight: int
    weight_rule: WeightRule
    executor: str
    do_xcom_push: bool
    email_on_failure: bool
    email_on_retry: bool
    doc_md: str
    map_index_template: str
    max_active_tis_per_dag: int
    max_active_tis_per_dagrun: int
