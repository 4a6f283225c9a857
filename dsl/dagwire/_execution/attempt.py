"""Runs one attempt at a task: reads its inputs, calls its body, and stores its result."""

from __future__ import annotations

import logging
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from dagwire._execution.binding import bind
from dagwire._execution.cancellation import Cancellation
from dagwire._execution.client import Client
from dagwire._execution.context import Context
from dagwire._execution.current import running
from dagwire._execution.display import InputsView, ResolvedArguments
from dagwire._execution.errors import TaskLoadError, TaskTimeoutError
from dagwire._execution.exact_xcoms import store
from dagwire._execution.failures import ERROR_KEY, error_text, leave_for_alerts
from dagwire._execution.hidden_secrets import refuse_hidden_secrets
from dagwire._execution.results import refuse_to_store_secrets, store_result, succeeded
from dagwire._execution.services import Outcome, Services
from dagwire._execution.signals import Ask, Defer, Fail, Reschedule, Retry, Signal, Skip
from dagwire._execution.tracebacks import format_error
from dagwire._model.inputs import NEXT_PASS_KEY
from dagwire._model.option_values import as_list
from dagwire._model.plan import CALLBACK_OPTIONS
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.notes import items_of
from dagwire._values.types import type_name

if TYPE_CHECKING:
    from dagwire._model.plan import TaskPlan


def failed_or_retried(services: Services, error: BaseException) -> Outcome:
    """Return the outcome of an ordinary error: a retry if one is left, and otherwise failure."""
    return Outcome("up_for_retry" if services.run.can_retry else "failed", error=error)


class Attempt:
    """One call of a task's body, on any target."""

    def __init__(self, task: TaskPlan, services: Services) -> None:
        self._task, self._services = task, services
        self._cancellation = Cancellation(self._abandon)
        self._give_up: Callable[[Outcome], None] = services.lifecycle.abandon
        self._abandoned: Outcome | None = None
        self.client = Client(task, services)
        self.context = Context(task, services, self._cancellation)
        self._resolver = self.client._resolver
        self._masker = self.client._masker
        self.resolved_arguments = ResolvedArguments()
        self._view: InputsView | None = None
        if services.display:
            self._view = InputsView(services.display, self.resolved_arguments, self._masker.known)

    def run(self) -> Outcome:
        """Run the task once and return how it ended. Raises nothing but KeyboardInterrupt."""
        if self._task.concurrency == 1 or self._task.timeout is None:
            return self._run_here()
        # Only the main thread can be woken from a sleep or a read. An item that runs out of time
        # in one is left behind on a thread of its own, and the other items go on.
        outcomes = SimpleQueue[Outcome]()
        self._give_up = outcomes.put
        work = partial(copy_context().run, lambda: outcomes.put(self._run_here()))
        threading.Thread(target=work, daemon=True).start()
        return outcomes.get()

    def _abandon(self, reason: Exception) -> None:
        self._abandoned = self._ended_by(reason)
        self._give_up(self._abandoned)

    def _run_here(self) -> Outcome:
        with running(self.client, self.context):
            try:
                plain = self._cancellation.call(self._call_and_encode, self._task.timeout)
                self._show_inputs()
                outcome = self._succeeded(plain)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                return self._abandoned or self._ended_by(error)
            finally:
                self.client._store.scratch.remove()
            self.call_back(outcome)
            return outcome

    def cancel(self, reason: Exception) -> None:
        """Stop the body, and fail the attempt. Safe from a signal handler or another thread."""
        self._cancellation.cancel(reason)

    def arguments(self) -> dict[str, Any]:
        """Return the values of the data parameters. Raises what `check_may_start` raises."""
        self.check_may_start()
        return bind(self._task, self._services.run, self._resolver, self.resolved_arguments)

    def check_may_start(self) -> None:
        """Raise Fail if the run's params do not fit, and Skip if a `when` did not come true."""
        try:
            self._resolver.check_params()
        except ValueMismatchError as error:
            raise Fail(str(error)) from None  # Trying again would meet the same params.
        if not all(map(self._resolver.is_true, self._task.guards)):
            raise Skip("its when() did not come true")

    def record_failure(self, outcome: Outcome) -> None:
        """If the task has failed for good, leave its error where `ctx.failures` finds it."""
        if outcome.state == "failed" and (error := outcome.error):
            with suppress(Exception):  # Reporting the task's state matters more.
                leave_for_alerts(self._services, ERROR_KEY, error_text(error, self._masker.known))

    def call_back(self, outcome: Outcome) -> None:
        """Run the callbacks for this outcome. If one raises, that is logged and changes nothing."""
        option = CALLBACK_OPTIONS.get(outcome.state, "")
        for callback in as_list(self._task.options.get(option)):
            self.context.error = outcome.error
            with running(self.client, self.context):
                self._safely(option, partial(callback, self.context))

    def _call_and_encode(self) -> Any:
        """Call the body and encode its result.

        The timeout must cover both, because a lazy frame does its work when it is encoded.
        """
        result = self._call()
        if isinstance(result, Awaitable):
            result = self._cancellation.wait_for(result)
        return None if self._cancellation.reason else self._encoded(result)

    def _call(self) -> Any:
        resume, body = self._services.run.resume, self._task.body
        if resume and resume.error:
            raise resume.error
        if faults := body.signature.faults:
            raise TaskLoadError(faults[0].message)
        values = self.arguments()
        if self._services.held and not self._task.added:
            self._services.held.write(values)  # A parameter declared Any gets the reference itself.
        self._show_inputs()
        try:
            function = body.bound()
        except Exception as error:
            owner = body.owner and body.owner.__name__
            message = f"the constructor {owner}() raised {type(error).__name__}: {error}"
            raise TaskLoadError(f"{message}, so {body.name}() never started") from error
        injected = {Client: self.client, Context: self.context}
        positional = []
        for parameter in body.signature.parameters:
            if parameter.name not in body.signature.data:
                values[parameter.name] = injected[parameter.type]
            if parameter.positional_only or (body.needs_positions and not parameter.keyword_only):
                positional.append(values.pop(parameter.name, parameter.default))
        return function(*positional, **values)

    def _encoded(self, result: object) -> Any:
        task, returns = self._task, self._task.body.signature.returns
        self.client._store.holds = True
        try:
            plain = codec_for(returns).encode_result(result)
            refuse_hidden_secrets(plain, self._masker.known)
            if task.feeds_mapping and not isinstance(items_of(plain), list):
                raise ValueMismatchError("it is mapped over, so it must be a list")
        except ValueMismatchError as error:
            subject = f"task {task.id!r} returned a value that does not fit {type_name(returns)}"
            raise error.about(subject) from None
        finally:
            self.client._store.holds = False
        return plain

    def _succeeded(self, plain: Any) -> Outcome:
        task = self._task
        refuse_to_store_secrets(task, plain, self._masker.known)
        self._resolver.remember(task.id, plain)
        skipped = {
            id: None
            for branch in task.branches
            if not self._resolver.is_true(branch.condition)
            for id in branch.task_ids
        }
        stops_loop = self._stops_loop()
        if stops_loop is False:
            store(self._services.xcoms, NEXT_PASS_KEY, plain)
        else:
            store_result(task, self._services, plain)
        return succeeded(task, plain, self.context._outlet_events(), skipped, stops_loop)

    def _stops_loop(self) -> bool | None:
        """Return whether this pass is the last, or None if the task is not a loop's gate."""
        gate, loop = self._task.gate, self._task.loop
        if not (gate and loop):
            return None
        at_limit = self._services.run.loop_pass >= loop.max_iterations
        if gate.until is None:
            return at_limit
        done = self._resolver.is_true(gate.until)
        if at_limit and not done:
            limit = f"max_iterations={loop.max_iterations}"
            raise Fail(f"until is still false after the last pass of {loop.group!r} ({limit})")
        return done

    def _ended_by(self, raised: BaseException) -> Outcome:
        error = self._services.lifecycle.translate(_unwrap_exception_group(raised))
        try:
            self._masker.add_quoted_by(error)
            outcome = self._outcome_of(error, error)
        except Exception as refusal:
            outcome = self._outcome_of(refusal.with_traceback(error.__traceback__), refusal)
        self._show_inputs()
        self.record_failure(outcome)
        self.call_back(outcome)
        return outcome

    def _show_inputs(self) -> None:
        if self._view:
            self._view.show()

    def _outcome_of(self, error: BaseException, cause: BaseException) -> Outcome:
        match error:
            case Skip():
                return Outcome("skipped", error=error)
            case Fail():
                return Outcome("failed", error=cause)
            case Retry() if self._services.run.can_retry:
                return Outcome("up_for_retry", error=cause, delay=error.after)
            case Reschedule():
                if (
                    error.timeout is not None
                    and self._services.lifecycle.time_waited() >= error.timeout
                ):
                    message = f"the task timed out: still not ready after {error.timeout}"
                    return Outcome("failed", error=TaskTimeoutError(message))
                return Outcome("up_for_reschedule", delay=error.after)
            case Defer() | Ask():
                self._services.lifecycle.check_wait(error)
                return Outcome(
                    "deferred" if isinstance(error, Defer) else "awaiting_input", request=error
                )
            case Exception() if (decision := self._policy_decision(error)) is not None:
                return self._outcome_of(decision, cause)
        return failed_or_retried(self._services, cause)

    def _policy_decision(self, error: Exception) -> Signal | None:
        policy = self._task.options.get("retry_policy")

        def decide() -> Signal | None:
            try:
                decision = policy(error) if policy else None
            except Signal as raised:
                decision = raised
            if not isinstance(decision, Retry | Fail | Skip | Reschedule | None):
                raise TypeError(f"expected Retry, Fail, Skip, Reschedule or None, got {decision!r}")
            return decision

        return self._safely("retry_policy", decide)  # type: ignore[no-any-return]

    def _safely(self, option: str, call: Callable[[], Any]) -> Any:
        try:
            result = call()
            return self._cancellation.wait_for(result) if isinstance(result, Awaitable) else result
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            message = "%s of task %r raised, which does not change the task's state:\n%s"
            logging.getLogger("dagwire").error(message, option, self._task.id, format_error(error))
            return None


def _unwrap_exception_group(error: BaseException) -> BaseException:
    """Return the signal that all of a group's errors are, such as a Skip in a TaskGroup."""
    inner = error
    while isinstance(inner, BaseExceptionGroup) and len(set(map(type, inner.exceptions))) == 1:
        inner = inner.exceptions[0]
    return inner if isinstance(inner, Signal) else error
