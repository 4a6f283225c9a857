"""Stores examples of each task's result, and tries them on the tasks that read it.

The old side stores them with its own codec. The new side reads them with the executor's own code.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from dagwire._execution.binding import bind
from dagwire._execution.errors import MissingXComError
from dagwire._execution.inputs import Absent, Resolver, part_of
from dagwire._execution.services import RunInfo
from dagwire._model.inputs import (
    GroupItem,
    Input,
    Item,
    LoopState,
    Params,
    Part,
    Result,
    Variable,
    leaves,
)
from dagwire._model.plan import DagPlan, TaskPlan
from dagwire._planner.added_tasks import ITEMS, SURVIVORS
from dagwire._values import types
from dagwire._values.codec import ValueMismatchError, codec_for
from dagwire._values.exact_copy import Parts, join, may_have_copy, split
from dagwire._values.mismatch import expected_json
from dagwire._values.notes import items_of
from dagwire._values.tables.access import using
from dagwire_codegen.diffing.examples import Examples
from dagwire_codegen.diffing.tables import ExampleStore

_MOST_POSITIONS = 16
_CONDITION = "when"
_STORE = ExampleStore()
_RUN = RunInfo(dag_id="", task_id="", run_id="")


class Stored(NamedTuple):
    """What one task may have stored."""

    examples: list[Parts]
    is_per_item: bool
    unknown_type: str | None
    """The whole type as text, if it has values for which there is no example."""
    readers: set[tuple[str, str]]
    """Each task that reads it, with the parameter."""


class Unreadable(NamedTuple):
    """An example that one task cannot read."""

    reader: str
    parameter: str
    sender: str
    example: int
    path: str
    """Inside the parameter's value."""
    why: str
    is_sure: bool = True
    """False if there was no example to try."""
    still_sent: bool = False
    """Whether the sender could store this very value now."""


def examples_of(plan: DagPlan) -> dict[str, Stored]:
    """Return what each task may have stored, by its id."""
    stored = {id: _stored(task) for id, task in plan.tasks.items() if not _only_hands_on(task)}
    for reader in plan.tasks.values():
        for name, source in reader.inputs.items():
            for sender in _senders(plan, source):
                stored[sender].readers.add((reader.id, name))
            # Where the sender says only Any, its reader's type tells what it really sends.
            if isinstance(source, Result) and not source.mapped and source.task_id in stored:
                if Any in types.mentioned(plan.tasks[source.task_id].result_type):
                    own, wanted = stored[source.task_id], reader.body.signature.data[name].type
                    examples = own.examples + _examples(wanted)[0]
                    stored[source.task_id] = own._replace(examples=examples)
    return stored


def failures(plan: DagPlan, stored: dict[str, Stored]) -> list[Unreadable]:
    """Return every example that a task of `plan` cannot read."""
    found: list[Unreadable] = []
    for task in plan.tasks.values():
        inputs = [] if _only_hands_on(task) else list(task.inputs.items())
        until = [task.gate.until] if task.gate and task.gate.until else []
        for name, source in [*inputs, *((_CONDITION, each) for each in (*task.guards, *until))]:
            for sender in dict.fromkeys(_senders(plan, source)):
                if sender in stored:
                    with using(_STORE):
                        found += _Edge(plan, task, name, source, sender).failures(stored[sender])
    return found


class _Edge(Resolver):
    """Resolves one input of a task, with an example in place of one sender's result."""

    def __init__(
        self, plan: DagPlan, task: TaskPlan, name: str, source: Input, sender: str
    ) -> None:
        nothing: Any = None  # Every input that would need the services is answered below.
        super().__init__(replace(task, inputs={name: source}), nothing, nothing)
        self._plan, self._name, self._source, self._sender = plan, name, source, sender
        self._example: Parts | None = None
        self._position = self._length = 0

    def failures(self, old: Stored) -> Iterator[Unreadable]:
        new = _stored(self._plan.tasks[self._sender])
        edge = self._task.id, self._name, self._sender
        if old.is_per_item != new.is_per_item:
            why = "one result for each item" if old.is_per_item else "a single result"
            yield Unreadable(*edge, -1, "", f"it stored {why}")
            return
        for number, example in enumerate(old.examples):
            if error := self._error(example):
                path, why = explained(error)
                yield Unreadable(*edge, number, path, why, still_sent=example in new.examples)
        if old.unknown_type and old.unknown_type != new.unknown_type:
            yield Unreadable(*edge, -1, "", old.unknown_type, is_sure=False)

    def _error(self, example: Parts) -> Exception | None:
        self._example, self._position, self._length = example, 0, 1
        while self._position < min(self._length, _MOST_POSITIONS):
            try:
                if self._name in self._task.body.signature.data:
                    bind(self._task, _RUN, self, None)
                else:
                    self.is_true(self._source)
            except _NothingToReadError:
                pass
            except Exception as error:
                # No type promises that a dict has some key, or that a list has some index.
                kinds = [type(cause) for cause in _causes(error)]
                if kinds[0] is not _InsideSenderError or kinds[-1] not in (KeyError, IndexError):
                    return error
            self._position += 1
        return None

    def resolve(self, source: Input) -> Any:
        match source:
            case Result():
                return self._result(source)
            case Item() | GroupItem():
                return self._one_item(self.resolve(source.source))
            case LoopState():
                is_later_pass = source.previous.task_id == self._sender
                return self.resolve(source.previous if is_later_pass else source.start)
            case Part():
                whole = self.resolve(source.source)
                try:
                    return whole if isinstance(whole, Absent) else part_of(whole, source, _STORE)
                except ValueMismatchError as error:
                    raise _InsideSenderError from error
            case Variable():
                return _ordinary(source.type)
            case Params():
                return _ordinary(self._plan.params and self._plan.params.type)
        return super().resolve(source)

    def _result(self, source: Result) -> Any:
        sender = self._plan.tasks[source.task_id]
        if _only_hands_on(sender):
            return self.resolve(sender.inputs["values"])
        if source.task_id == self._sender and (example := self._example):
            value = example.plain
            if may_have_copy(value, source.hides_changes):
                value = join(value, example.copy)[0]
        else:
            value = _ordinary(sender.result_type)
        if source.mapped and source.select not in ("previous_pass", "last_pass"):
            return [value]
        return Absent(source.task_id) if value is None else value

    def _one_item(self, encoded: Any) -> Any:
        items = None if isinstance(encoded, Absent) else items_of(encoded)
        if not isinstance(items, list):
            raise _InsideSenderError from expected_json("array", items)
        self._length = len(items)
        if not items:
            raise _NothingToReadError
        return items[self._position]


class _NothingToReadError(Exception):
    """The list to map over is empty, or another part of the input has no example."""


class _InsideSenderError(Exception):
    """The failure's path is inside the sender's whole result, of which the task takes a part."""


def _only_hands_on(task: TaskPlan) -> bool:
    return task.body is ITEMS or task.body is SURVIVORS


def _senders(plan: DagPlan, source: Input) -> Iterator[str]:
    for leaf in leaves(source):
        if isinstance(leaf, GroupItem):
            yield from _senders(plan, leaf.source)
        elif isinstance(leaf, LoopState):
            yield from (*_senders(plan, leaf.start), leaf.previous.task_id)
        elif isinstance(leaf, Result) and _only_hands_on(plan.tasks[leaf.task_id]):
            yield from _senders(plan, plan.tasks[leaf.task_id].inputs["values"])
        elif isinstance(leaf, Result):
            yield leaf.task_id


def _stored(task: TaskPlan) -> Stored:
    examples, is_complete = _examples(task.result_type)
    if not task.options.get("do_xcom_push", True):
        examples = [Parts(None, None)]
    unknown = None if is_complete else spelled_out(task.result_type, [])
    return Stored(examples, task.is_mapped or task.for_each is not None, unknown, set())


_made: dict[object, tuple[list[Parts], bool]] = {}


def _examples(annotation: Any) -> tuple[list[Parts], bool]:
    """Return examples as they are stored, and whether they cover the whole type."""
    key = types.identity_of(annotation)
    if key not in _made:
        stored, is_complete = [], False
        with suppress(Exception):  # Making and encoding a value runs the user's code.
            examples, codec = Examples(annotation), codec_for(annotation)
            for value in examples.values:
                with suppress(Exception):
                    stored.append(split(codec.encode(value), codec.traits))
            is_complete = examples.is_complete and bool(stored)
        _made[key] = stored, is_complete
    return _made[key]


def _ordinary(annotation: Any) -> Any:
    for example in _examples(annotation)[0]:
        return join(example.plain, example.copy)[0]
    raise _NothingToReadError


def spelled_out(annotation: Any, seen: list[Any]) -> str:
    """Return a type's name, and after it the fields of every record that it mentions."""
    text = types.type_name(annotation)
    for cls in types.mentioned(annotation):
        has_fields = (
            types.is_record(cls) or types.is_pydantic_model(cls) or types.is_typed_dict(cls)
        )
        if has_fields and cls not in seen:
            seen.append(cls)
            fields = types.field_types(cls, with_marks=True).items()
            text += f"({', '.join(f'{name}: {spelled_out(kind, seen)}' for name, kind in fields)})"
    return text


def _causes(error: BaseException | None) -> list[BaseException]:
    return [error, *_causes(error.__context__ or error.__cause__)] if error else []


def explained(error: Exception) -> tuple[str, str]:
    """Return the path to what could not be read, and the reason."""
    if isinstance(error, MissingXComError):
        return "", "it may have returned None"
    causes = _causes(error)
    steps = [cause for cause in causes if isinstance(cause, ValueMismatchError)]
    path = "".join(step for cause in steps for step in reversed(cause.steps))
    why = steps[-1].what if steps else f"{type(error).__name__}: {error}"
    for cause in causes:
        if type(cause).__module__.startswith("pydantic") and hasattr(cause, "errors"):
            first = cause.errors()[0]
            path += "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
            why = first["msg"]
    if field := re.search(r"(?:missing required|unknown) field `(.*)`", why):
        path += f".{field[1]}"
    why = why.replace("`", "")[:200]
    if isinstance(error, _InsideSenderError):
        return "", f"{why}, at result{path}" if path else why
    return path, why
