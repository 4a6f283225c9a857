"""One instance of an operator in memory. Airflow's own task runner makes each attempt."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import structlog
from airflow.sdk.api.datamodels._generated import TaskInstanceState
from airflow.sdk.execution_time import task_runner

from dagwire._execution.failures import ERROR_KEY
from dagwire._execution.inputs import from_stock
from dagwire._execution.services import SKIPPED_KEY, Outcome, RunInfo
from dagwire._execution.signals import Ask, Defer
from dagwire._model.assets import AssetEvent
from dagwire._model.inputs import RESULT_KEY
from dagwire._values.codec import ValueMismatchError
from dagwire.airflow._in_memory import triggers
from dagwire.airflow._in_memory.children import serving_children
from dagwire.airflow._in_memory.requests import Supervisor
from dagwire.airflow._in_memory.task_instances import task_instance
from dagwire.airflow._in_memory.task_process import RUNNER_LOG, as_task_process

if TYPE_CHECKING:
    from dagwire._memory.run import Run
    from dagwire._model.plan import TaskPlan

_NO_DATE = "This run has no logical date. Give one with --logical-date, or logical_date= in a test."
_DATE_NAMES = ("'ds", "'ts", "'logical_date'", "'data_interval_", "'prev_data_interval_")


class Instance:
    """Keeps what Airflow's server would know of an instance between its attempts."""

    def __init__(self, run: Run, task: TaskPlan, operator: Any) -> None:
        self.run, self.task, self.operator = run, task, operator
        self.retries: int = operator.retries or 0
        self.reschedules = 0
        self.first_start = datetime.now(UTC)
        self.waiting: Any = None
        """The message with which the last attempt deferred, or asked a person."""
        self.question: Any = None

    def attempt(self, info: RunInfo) -> _Attempt:
        """Return its next attempt. After a deferral, that first waits for the trigger."""
        return _Attempt(self, info)


class _Attempt:
    def __init__(self, instance: Instance, info: RunInfo) -> None:
        self._instance, self._info, self._operator = instance, info, instance.operator
        assets = (*self._operator.inlets, *self._operator.outlets)
        self._supervisor = Supervisor(instance.run, info, assets, instance.first_start)
        self._key = (info.dag_id, info.run_id, info.task_id), info.map_index
        self._log = structlog.get_logger(logger_name=RUNNER_LOG)

    def cancel(self, error: BaseException) -> None:
        """Stop as Ctrl-C does. This is called in a signal handler, on the attempt's thread."""
        raise KeyboardInterrupt

    def run(self) -> Outcome:
        if _is_never_run(self._operator):
            return Outcome("success")
        kind = getattr(self._operator, "operator_class", type(self._operator))
        starts_python = hasattr(kind, "_execute_python_callable_in_subprocess")
        children = serving_children(self._supervisor) if starts_python else nullcontext()
        with as_task_process(self._supervisor), children:
            state, error = self._execute()
        if error is not None:
            self._supervisor.masker.add_quoted_by(error)
            if not self._info.logical_date and str(error).startswith(_DATE_NAMES):
                error.add_note(_NO_DATE)
        return self._outcome(state, error)

    def _execute(self) -> tuple[str, BaseException | None]:
        instance = self._instance
        ti = task_instance(
            instance.run,
            instance.task,
            self._operator,
            self._info,
            task_reschedule_count=instance.reschedules,
        )
        try:
            context = ti.get_template_context()
        except Exception as refusal:  # A param does not fit. On Airflow, the process would exit.
            return self._failed_state(), refusal
        if ending := self._resume(ti):
            state, error = ending, None
        else:
            state, _, error = task_runner.run(ti, context, self._log)
        if isinstance(error, KeyboardInterrupt):
            ti.task.on_kill()
            raise error
        context["exception"] = error
        task_runner.finalize(ti, state, context, self._log, error)
        return state.value, error

    def _failed_state(self) -> str:
        return "up_for_retry" if self._info.can_retry else "failed"

    def _resume(self, ti: Any) -> TaskInstanceState | None:
        """Tell `ti` how its wait has ended. Return a state if the trigger has ended the task."""
        resume, waiting = self._info.resume, self._instance.waiting
        if resume is None:
            return None
        if resume.error is not None:
            progress = triggers.resumed_to_fail(resume.error)
        elif resume.answer is not None:
            progress = triggers.resumed_with(waiting, self._response(resume.answer))
        elif self._info.task_id in self._instance.run.request.events:
            progress = triggers.resumed_with(waiting, resume.event)
        else:
            try:
                event = triggers.first_event(waiting, ti)
                if hasattr(event, "task_instance_state"):
                    return self._end_from_trigger(event)
                progress = triggers.resumed_with(waiting, event.payload)
            except Exception as error:
                progress = triggers.resumed_to_fail(error)
        for name, value in progress.items():
            setattr(ti._ti_context_from_server, name, value)
        return None

    def _end_from_trigger(self, event: Any) -> TaskInstanceState:
        for key, value in (event.xcoms or {}).items():
            self._supervisor.services.xcoms.set(key, value)
        state = event.task_instance_state.value
        return TaskInstanceState(self._failed_state() if state == "failed" else state)

    def _response(self, answer: str) -> dict[str, Any]:
        """Return the event for a person's choice, with every field of the form at its default."""
        params = self._instance.question.params or {}
        return {
            "chosen_options": [answer],
            "params_input": {name: param["value"] for name, param in params.items()},
            "responded_at": datetime.now(UTC),
            "responded_by_user": {"id": "dagwire", "name": "dagwire"},
            "timedout": False,
        }

    def _outcome(self, state: str, error: BaseException | None) -> Outcome:
        instance, told = self._instance, self._supervisor.told
        xcoms = instance.run.world.xcoms.setdefault(self._key, {})
        if state == "success":
            return self._success(xcoms)
        if state == "up_for_reschedule":
            instance.reschedules += 1
            delay = told["RescheduleTask"].reschedule_date - datetime.now(UTC)
            return Outcome("up_for_reschedule", delay=delay)
        if state in ("deferred", "awaiting_input"):
            instance.waiting = told.get("DeferTask") or told["AwaitInputTask"]
            if question := told.get("CreateHITLDetailPayload"):
                instance.question = question
                ask = Ask(question.subject, options=question.options, body=question.body)
                return Outcome("awaiting_input", request=ask)
            return Outcome("deferred", request=Defer(instance.waiting.classpath))
        if state == "skipped":
            return Outcome("skipped")
        error = error or RuntimeError("Airflow ended the task as failed, with no exception")
        if state == "up_for_retry":
            instance.reschedules, instance.first_start = 0, datetime.now(UTC)
            return Outcome("up_for_retry", error=error)
        xcoms.setdefault(ERROR_KEY, None)  # In memory, this marks the instance as failed.
        return Outcome("failed", error=error)

    def _success(self, xcoms: dict[str, Any]) -> Outcome:
        skip = self._supervisor.told.get("SkipDownstreamTasks")
        skipped = [id if isinstance(id, str) else id[0] for id in (skip.tasks if skip else ())]
        try:
            value = from_stock(xcoms.get(RESULT_KEY))
        except ValueMismatchError:  # Only Airflow can read it, and another operator still may.
            value = xcoms[RESULT_KEY]
        return Outcome(
            "success",
            value=value,
            events=list(self._events()),
            skipped=skipped,
            skipped_for_item=self._skipped_for_item(xcoms.get(SKIPPED_KEY) or {}),
        )

    def _skipped_for_item(self, decision: dict[str, list[str]]) -> list[str]:
        """Return the tasks that a mapped instance skips for its own item, from its XCom."""
        if self._info.map_index < 0:
            return []
        following = self._operator.downstream_task_ids
        if "followed" in decision:
            return sorted(following - {*decision["followed"]})
        group = self._operator.get_closest_mapped_task_group()
        reached = following | {task.task_id for task in (group.iter_tasks() if group else ())}
        return [id for id in decision.get("skipped", ()) if id in reached]

    def _events(self) -> Iterator[AssetEvent]:
        """Yield an event for each outlet, and for each asset that was added to an alias."""
        supervisor = self._supervisor
        success = supervisor.told.get("SucceedTask")
        emitted = success.outlet_events if success else []
        for outlet in task_runner._build_asset_profiles(self._operator.outlets):
            if outlet.type != "AssetAlias":
                asset = supervisor.asset(outlet.name, outlet.uri)
                extras = [
                    event["extra"]
                    for event in emitted
                    if event["dest_asset_key"]["name"] == asset.name
                    if "source_alias_name" not in event
                ]
                yield from (AssetEvent(asset, extra) for extra in extras or [{}])
        for event in emitted:
            if "source_alias_name" in event:
                yield AssetEvent(supervisor.asset(**event["dest_asset_key"]), event["extra"])


def _is_never_run(operator: Any) -> bool:
    """Return whether Airflow marks the task as a success without running it."""
    has_work = operator.on_execute_callback or operator.on_success_callback
    return bool(operator.inherits_from_empty_operator) and not (
        has_work or operator.outlets or operator.inlets
    )
