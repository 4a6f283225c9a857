# Generated from serialization.json and rules.toml by `dagwire schema sync`. Do not edit.
"""The decorators that declare Dags and tasks. They only mark; the build checks the options."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack, overload

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from datetime import datetime, timedelta
    from types import CodeType, FrameType

    from dagwire import Asset, Callback, RetryPolicy, Schedule

_Class = TypeVar("_Class", bound=type)
_Method = TypeVar("_Method", bound="Callable[..., object]")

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

# By (file, class name), so that a twin finds its class whatever name the module runs under.
DECLARED_DAGS: dict[tuple[str, str], type] = {}


class DagOptions(TypedDict, total=False):
    """What `Builder.Dag` takes. An option that is left out keeps Airflow's default."""

    schedule: Schedule
    timezone: str
    params: object
    task_defaults: Declaration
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
    on_success_callback: Callback | None
    on_retry_callback: Callback | None
    on_failure_callback: Callback | None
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


class Declaration:
    """What one use of a decorator said, and the instruction that said it."""

    __slots__ = ("code", "id", "offset", "options", "to")

    def __init__(
        self, id: str | None, to: str | None, options: dict[str, object], caller: FrameType
    ) -> None:
        self.id = id
        self.to = to
        self.options = options
        self.code: CodeType = caller.f_code
        self.offset = caller.f_lasti

    def __call__(self, method: _Method, /) -> _Method:
        if hasattr(method, "__dagwire_task__"):  # Another class's task, which must not change.
            method = _copy_of(method)
        method.__dagwire_task__ = self  # type: ignore[attr-defined]
        return method


def _copy_of(method: Any) -> Any:
    from functools import wraps

    return wraps(method)(lambda *args, **kwargs: method(*args, **kwargs))


class Builder:
    """Declares a class as a Dag, and its methods as tasks."""

    @overload
    @staticmethod
    def Dag(dag: _Class, /) -> _Class: ...

    @overload
    @staticmethod
    def Dag(
        *, id: str | None = None, to: str | None = None, **options: Unpack[DagOptions]
    ) -> Callable[[_Class], _Class]: ...

    @staticmethod
    def Dag(
        dag: Any = None, /, *, id: str | None = None, to: str | None = None, **options: Any
    ) -> Any:
        """Declare a Dag. `id` defaults to the class name, and `to` names the class's twin."""
        caller = sys._getframe(1)
        declaration = Declaration(id, to, options, caller)
        file = caller.f_globals.get("__file__", "")

        def declare(cls: Any) -> Any:
            cls.__dagwire_dag__ = declaration
            DECLARED_DAGS[file, cls.__name__] = cls
            return cls

        return declare if dag is None else declare(dag)

    @overload
    @staticmethod
    def Task(method: _Method, /) -> _Method: ...

    @overload
    @staticmethod
    def Task(*, id: str | None = None, **options: Unpack[TaskOptions]) -> Declaration: ...

    @staticmethod
    def Task(method: Any = None, /, *, id: str | None = None, **options: Any) -> Any:
        """Declare a task. `id` defaults to the method name; the method stays callable as it is."""
        declaration = Declaration(id, None, options, sys._getframe(1))
        return declaration if method is None else declaration(method)
