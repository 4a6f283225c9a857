"""The one operator behind every dagwire task."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec
from airflow import sdk

from dagwire._execution.after_wait import resume_from
from dagwire._execution.attempt import Attempt
from dagwire._execution.errors import TaskCancelledError
from dagwire._execution.services import Resume
from dagwire._execution.signals import Signal
from dagwire._fusing import attempt_for
from dagwire._model.default_args import in_our_spelling
from dagwire._model.refs import Uncopied
from dagwire._planner.fusing_rules import RETRY_OPTIONS
from dagwire._values.codec import ValueMismatchError, to_json
from dagwire.airflow._comms import guard_forks
from dagwire.airflow._outcomes import tell_airflow
from dagwire.airflow._services import airflow_services
from dagwire.airflow._settings import OPERATOR_DEFAULTS
from dagwire.airflow._versions import SKIPPED_INSTANCES

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan, TaskPlan


class _Plans(Uncopied, dict[str, "TaskPlan"]):
    """Kept on the Dag: Airflow would serialize a mapped operator's own arguments."""


def attach_plan(dag: sdk.DAG, plan: DagPlan) -> None:
    """Keep the plans of the tasks on their Dag, where `task_plans` finds them."""
    plans = vars(dag)["_dagwire_tasks"] = _Plans(plan.tasks)
    # This Airflow cannot skip single instances, so each one checks its own condition.
    if not SKIPPED_INSTANCES.available:
        for branch in (branch for task in plan.tasks.values() for branch in task.branches):
            for task in (plans[id] for id in branch.task_ids):
                if not (task.is_mapped or task.for_each):
                    continue
                guards = (*task.guards, branch.condition)
                plans[task.id] = msgspec.structs.replace(task, guards=guards)


def task_plans(dag: sdk.DAG) -> dict[str, TaskPlan]:
    """Return the plans of the tasks in a Dag that `to_dag` made, by id. A stock Dag has none."""
    plans: dict[str, TaskPlan] = vars(dag).get("_dagwire_tasks", {})
    return plans


def attempt_at(task: TaskPlan, context: Any, resume: Resume | None = None) -> Attempt:
    """Return an attempt at `task` in Airflow's task runner."""
    defaults = _step_defaults(context["ti"].task) if task.fusion else {}
    return attempt_for(task, airflow_services(context, resume), defaults)


def _step_defaults(operator: Any) -> dict[str, Any]:
    """Return the retries and timeout that a step would get from Airflow, as a task of its own."""
    names = (*RETRY_OPTIONS, "execution_timeout")
    given = OPERATOR_DEFAULTS | operator.dag.default_args
    defaults = {n: in_our_spelling(n, given[n]) for n in names if given.get(n) is not None}
    if operator.execution_timeout:  # From a cluster policy.
        defaults["execution_timeout"] = operator.execution_timeout
    return defaults


class DagwireTask(sdk.BaseOperator):
    """What `to_dag` makes of a task. It has no template fields, so no literal is ever rendered."""

    _attempt: Attempt | None = None

    @property
    def _plan(self) -> TaskPlan:
        return task_plans(self.dag)[self.task_id]

    @property
    def inherits_from_skipmixin(self) -> bool:
        return self._plan.can_skip

    @property
    def arguments(self) -> dict[str, Any]:
        """The running task's arguments, for `map_index_template="{{ task.arguments.name }}"`."""
        try:
            context = sdk.get_current_context()
            return attempt_at(self._plan, context).arguments()
        except (Exception, Signal):  # If the task is running, it reports the same error itself.
            return {}

    def execute(self, context: Any) -> None:
        self._run(context, None)

    def resume_execution(
        self, next_method: str, next_kwargs: dict[str, Any] | None, context: Any
    ) -> None:
        try:
            resume = resume_from(next_method, to_json(next_kwargs))
        except ValueMismatchError as error:
            resume = Resume(error=error.about("the trigger's event cannot be read"))
        self._run(context, resume)

    def on_kill(self) -> None:
        if self._attempt is not None:
            self._attempt.cancel(TaskCancelledError("the task got SIGTERM"))

    def iter_mapped_dependants(self) -> Iterator[Any]:
        """Yield the tasks that are mapped over this one, but none once it has run.

        Airflow would then ask for the list, which the executor has already pushed.
        """
        return super().iter_mapped_dependants() if self._attempt is None else iter(())

    def _run(self, context: Any, resume: Resume | None) -> None:
        guard_forks()
        plan = self._plan
        if self.execution_timeout:
            # The executor keeps the time, as on every target, in place of Airflow's alarm.
            signal.setitimer(signal.ITIMER_REAL, 0)
        if self.execution_timeout != plan.timeout:  # From default_args, a policy or a setting.
            options = plan.options | {"execution_timeout": self.execution_timeout or None}
            plan = msgspec.structs.replace(plan, options=options)
        self._attempt = attempt_at(plan, context, resume)
        outcome = self._attempt.run()
        if plan.fusion and outcome.state == "success":  # A skipped step updates no asset.
            missed = {*plan.options.get("outlets", ())} - {event.asset for event in outcome.events}
            names = {asset.name for asset in missed}
            self.outlets = [o for o in self.outlets if getattr(o, "name", None) not in names]
        tell_airflow(outcome, context)


class LoopGateOperator(DagwireTask):
    """The gate of a `repeat`. Airflow knows a gate by the name of its class."""
