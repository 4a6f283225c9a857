"""Every way for a task to end, or to pause."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from dagwire import (
    Ask,
    Builder,
    Client,
    Context,
    Defer,
    Fail,
    Reschedule,
    Retry,
    Skip,
    each,
    wiring,
)

from . import named
from .endings_ref import AskingRef, CallbacksRef, DeferringRef, EndingsRef, ReschedulingRef

NOW, SOON, NEVER = timedelta(0), timedelta(seconds=1), timedelta(days=1)
TEMPORAL = "airflow.providers.standard.triggers.temporal"
MOMENT = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)


def policy(error: Exception) -> Retry | Fail | Skip | None:
    if isinstance(error, ConnectionError):
        return Retry(after=NOW)
    if isinstance(error, PermissionError):
        return Fail("trying again will not help")
    return Skip("no file today") if isinstance(error, FileNotFoundError) else None


class Raising:
    @Builder.Task
    def end(self, ctx: Context, how: str, times: int = 1) -> int:
        """Raises on its first `times` tries, then returns the number of the try."""
        if ctx.try_number > times:
            return ctx.try_number
        raise {
            "skip": Skip("nothing to do"),
            "fail": Fail("no use going on"),
            "retry": Retry("not yet", after=NOW),
            "connection": ConnectionError("no route"),
            "permission": PermissionError("denied"),
            "file": FileNotFoundError("a.csv"),
            "other": RuntimeError("something else"),
        }[how]


@Builder.Dag(id=named("endings"), task_defaults=Builder.Task(retries=1, retry_delay=NOW))
class Endings(Raising):
    @Builder.Task(retries=0)
    def backwards(self) -> None:
        raise Retry(after=-SOON)

    @Builder.Task(retries=0, execution_timeout=SOON)
    def slow(self) -> None:
        time.sleep(600)

    @wiring
    def flow(f: EndingsRef) -> None:
        f.after(f.override(id="skip").end("skip")).override(id="below_skip").end("other", 0)
        f.override(id="fail").end("fail")
        f.override(id="flaky").end("other")
        f.override(id="hopeless").end("other", 9)
        f.override(id="retry", retry_delay=NEVER).end("retry")
        f.override(id="retry_with_none_left", retries=0).end("retry")
        f.backwards()
        f.slow()
        decided = f.override(retry_policy=policy)
        decided.override(id="policy_retries", retry_delay=NEVER).end("connection")
        decided.override(id="policy_fails").end("permission")
        decided.override(id="policy_skips").end("file")
        decided.override(id="policy_abstains").end("other")


def on_success(ctx: Context) -> None:
    print(f"success callback of {ctx.task_id}, try {ctx.try_number}")


def on_retry(ctx: Context) -> None:
    print(f"retry callback of {ctx.task_id}, try {ctx.try_number}")


def on_failure(ctx: Context) -> None:
    print(f"failure callback of {ctx.task_id}, try {ctx.try_number}")


def explode(ctx: Context) -> None:
    raise RuntimeError("the callback exploded")


@Builder.Dag(
    id=named("callbacks"),
    task_defaults=Builder.Task(
        retry_delay=NOW,
        on_success_callback=on_success,
        on_retry_callback=on_retry,
        on_failure_callback=on_failure,
    ),
)
class Callbacks(Raising):
    @wiring
    def flow(f: CallbacksRef) -> None:
        f.override(id="recovers", retries=1).end("other")
        f.override(id="fails").end("other")
        f.override(id="explodes", on_success_callback=explode).end("other", 0)


@Builder.Dag(id=named("rescheduling"))
class Rescheduling:
    @Builder.Task
    def poll(self, client: Client, ctx: Context, after: timedelta) -> dict[str, int]:
        calls = client.task_state.get("calls", type=int, default=0) + 1
        client.task_state.set("calls", calls)
        if calls < 2:
            raise Reschedule(after=after)
        return {"calls": calls, "try": ctx.try_number}

    @Builder.Task
    def in_vain(self) -> None:
        raise Reschedule(after=SOON, timeout=2 * SOON)

    @wiring
    def flow(f: ReschedulingRef) -> None:
        f.expand.poll(each([SOON, NOW]))
        f.in_vain()


@Builder.Dag(id=named("deferring"))
class Deferring:
    @Builder.Task
    def until_moment(self, ctx: Context, note: str) -> dict[str, Any]:
        if ctx.event is None:
            raise Defer(f"{TEMPORAL}.DateTimeTrigger", {"moment": MOMENT})
        return {"event": ctx.event, "note": note, "try": ctx.try_number}

    @Builder.Task
    def too_long(self) -> None:
        raise Defer(f"{TEMPORAL}.TimeDeltaTrigger", {"delta": NEVER}, timeout=SOON)

    @Builder.Task
    def bad_path(self, path: str) -> None:
        raise Defer(path)

    @Builder.Task
    def unsendable(self) -> None:
        raise Defer(f"{TEMPORAL}.DateTimeTrigger", {"moment": lambda: MOMENT})

    @wiring
    def flow(f: DeferringRef) -> None:
        f.until_moment("wired")
        f.override(id="mapped").expand.until_moment(each(["a", "b"]))
        f.too_long()
        f.override(id="not_a_path").bad_path("DateTime Trigger")
        f.override(id="no_such_trigger").bad_path(f"{TEMPORAL}.NoSuchTrigger")
        f.override(id="missing_arguments").bad_path(f"{TEMPORAL}.DateTimeTrigger")
        f.unsendable()


@Builder.Dag(id=named("asking"))
class Asking:
    @Builder.Task
    def ask(self, ctx: Context, options: list[str], timeout: timedelta | None = None) -> str:
        if ctx.answer is None:
            raise Ask("Ship it?", options=options, timeout=timeout)
        return ctx.answer

    @wiring
    def flow(f: AskingRef) -> None:
        f.override(id="answered").ask(["ship", "hold"])
        f.override(id="ignored").ask(["ship"], SOON)
        f.override(id="no_options").ask([])
