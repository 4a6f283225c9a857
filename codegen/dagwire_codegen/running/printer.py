"""Prints a run: a row for each task as it ends, failures, questions, and a total."""

from __future__ import annotations

import shutil
import sys
import textwrap
from collections import Counter
from traceback import TracebackException
from typing import Any

import click
import msgspec

from dagwire._execution.errors import TaskTimeoutError
from dagwire._execution.secrets import masked_value
from dagwire._execution.services import Outcome
from dagwire._execution.signals import Ask, Signal
from dagwire._execution.tracebacks import format_error, user_traceback
from dagwire._memory.observer import Observer
from dagwire._memory.results import RunResult, TaskResult
from dagwire._memory.world import World
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._values.tables.reference import described, is_reference, references_in
from dagwire_codegen.running.console import StatusLine
from dagwire_codegen.terminal.text import counted, echo, paint, printable

_LOOKS = {
    "success": ("✓", "green"),
    "failed": ("✗", "red"),
    "upstream_failed": ("·", "yellow"),
    "skipped": ("·", "magenta"),
    "up_for_retry": ("↻", "yellow"),
}
_STATE_WIDTH = max(map(len, _LOOKS))
_MAX_ID_WIDTH = 40
_MIN_VALUE_WIDTH = 40
_MAX_TRACEBACKS = 3
"""For one mapped task, whose instances tend to fail alike."""


class RunPrinter(Observer):
    """Shows a run in the terminal. With `debug`, it opens the debugger where a task fails."""

    def __init__(self, plan: DagPlan, world: World, status: StatusLine, debug: bool) -> None:
        self._world, self._status, self._debug = world, status, debug
        self.saw_timeout = False
        self._total = len(plan.tasks)
        self._times_ended = Counter[str]()
        """By task. One in a loop ends in every pass."""
        self._id_width = min(max(map(len, plan.tasks), default=0), _MAX_ID_WIDTH)
        used = self._id_width + _STATE_WIDTH + 16
        self._value_width = max(
            shutil.get_terminal_size((120, 24)).columns - used, _MIN_VALUE_WIDTH
        )

    def started(self, task: TaskPlan, map_index: int, try_number: int) -> None:
        """Show in the status line which attempt is running."""
        again = f", try {try_number}" if try_number > 1 else ""
        position = len(self._times_ended) + (task.id not in self._times_ended)
        self._status.show(f"[{position}/{self._total}] {_name(task, map_index)}{again}")

    def attempted(self, task: TaskPlan, map_index: int, outcome: Outcome) -> None:
        """Show a retry or a reschedule, or debug a failure."""
        name = _name(task, map_index)
        self.saw_timeout |= isinstance(outcome.error, TaskTimeoutError)
        if outcome.state == "up_for_retry":
            self._row(name, outcome.state, "", _summary(outcome.error))
        elif outcome.state == "up_for_reschedule":
            self._status.show(f"{name} is rescheduled")
        elif outcome.state == "failed" and outcome.error and self._debug:
            self._post_mortem(name, outcome.error)

    def finished(self, task: TaskPlan, result: TaskResult) -> None:
        """Print the task's row, and the tracebacks of its failures."""
        self._times_ended[task.id] += 1
        self._status.show(None)
        if result.state == "success":
            plain = masked_value(result.encoded, self._world.secrets)
            detail = "" if plain is None else _value_text(plain)
        else:
            detail = _summary(result.error)
        states = Counter(instance.state for instance in result.instances)
        if states.keys() - {"success"}:
            detail = f"({_tally(states)}) {detail}"
        if not result.reused and (reused := sum(each.reused for each in result.instances)):
            detail = f"({reused:,} reused) {detail}"
        if task.loop:
            detail = f"(pass {self._times_ended[task.id]}) {detail}"
        time = "reused" if result.reused else _duration(result.seconds) if result.tries else ""
        self._row(task.id, result.state, time, detail)

        instances = enumerate(result.instances) if result.instances else [(-1, result)]
        failures = [
            (i, each.error) for i, each in instances if each.state == "failed" and each.error
        ]
        for index, error in failures[:_MAX_TRACEBACKS] if not self._debug else ():
            self._traceback(_name(task, index), error)

    def answer(self, task: TaskPlan, ask: Ask) -> str | None:
        """Ask the person at the terminal. Returns None if there is no terminal."""
        if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return None
        self._status.show(None)
        lines = [f"{paint('?', 'cyan')} {task.id} asks: {paint(ask.subject, bold=True)}"]
        lines += [textwrap.indent(printable(ask.body), "  ")] if ask.body else []
        lines += [f"  {n}. {printable(option)}" for n, option in enumerate(ask.options, 1)]
        echo("\n".join(lines), err=True)
        # An option's own text wins over a number that stands for another.
        choices = {str(n): option for n, option in enumerate(ask.options, 1)}
        choices |= {option.casefold(): option for option in ask.options}
        choices |= {option: option for option in ask.options}
        while True:
            reply = click.prompt("  Your choice", err=True).strip()
            if choice := choices.get(reply) or choices.get(reply.casefold()):
                return choice

    def summarize(self, result: RunResult, seconds: float) -> None:
        """Print the state of the run, and of each run that it triggered."""
        echo()
        for run in result.triggered:
            echo(f"{run.dag_id} (triggered): {_state(run.state)}")
            for id, task in run.tasks.items():
                if task.state == "failed" and task.error:
                    self._traceback(f"{run.dag_id}'s {id}", task.error)
        states = Counter(task.state for task in result.tasks.values())
        tally = f": {_tally(states)}" if len(states) > 1 else ""
        facts = f"{counted(len(result.tasks), 'task')} in {_duration(seconds)}{tally}"
        echo(f"{paint(result.dag_id, bold=True)}: {_state(result.state)} ({facts})")

    def _row(self, name: str, state: str, time: str, detail: str) -> None:
        symbol, colour = _LOOKS[state]
        # Masked before it is cut, or half of a secret would show.
        detail = printable(self._world.masked(detail)[: self._value_width + 1], one_line=True)
        if len(detail) > self._value_width:
            detail = detail[: self._value_width - 1] + "…"
        cells = [
            f"{paint(symbol, colour)} {name:{self._id_width}}",
            paint(state, colour) + " " * (_STATE_WIDTH - len(state)),
            paint(f"{time:>8}", dim=True) if time else " " * 8,
            detail,
        ]
        self._status.end_line()
        echo("  ".join(cells).rstrip())

    def _traceback(self, name: str, error: BaseException) -> None:
        text = textwrap.indent(printable(self._world.masked(format_error(error))), "    ")
        echo(f"  {paint(f'{name} failed:', 'red')}\n{text}", err=True)

    def _post_mortem(self, name: str, error: BaseException) -> None:
        import pdb

        self._status.show(None)
        self._traceback(name, error)
        own = user_traceback(error)
        if own is None:
            echo("  It failed outside your code, so there is no frame to debug.", err=True)
        else:
            pdb.post_mortem(own)


def _value_text(plain: Any) -> str:
    """Return a result as JSON, with a few words in place of each table's reference."""
    if is_reference(plain):
        return described(plain)
    if next(references_in(plain), None) is None:
        return msgspec.json.format(msgspec.json.encode(plain), indent=0).decode()
    if isinstance(plain, list):
        return f"[{', '.join(map(_value_text, plain))}]"
    return "{" + ", ".join(f"{_value_text(k)}: {_value_text(v)}" for k, v in plain.items()) + "}"


def _name(task: TaskPlan, map_index: int) -> str:
    return task.id if map_index < 0 else f"{task.id}[{map_index}]"


def _summary(error: BaseException | None) -> str:
    if error is None:
        return ""
    text = str(TracebackException(type(error), error, None))  # Safe from a broken __str__.
    return text if isinstance(error, Signal) else f"{type(error).__name__}: {text}"


def _state(state: str) -> str:
    return paint(state, "green" if state == "success" else "red", bold=True)


def _tally(states: Counter[str]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in states.most_common())


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds:.2f} s" if seconds < 60 else f"{seconds // 60:.0f}m {int(seconds % 60):02}s"
