"""Reads what a Dag class declares: its options, its tasks and its wiring."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from dagwire._model.body import Body, method_body
from dagwire._model.options import Options, site_of
from dagwire._problems import report
from dagwire._wiring import wiring
from dagwire_generated.builder import Declaration
from dagwire_generated.fields import TASK_FIELDS


class TaskMethod(NamedTuple):
    """One `@Builder.Task` method of a class."""

    id: str
    body: Body
    options: Options
    declared: Body
    """The marked method. It differs from `body` when a subclass overrides it unmarked."""


def declaration_of(cls: type) -> Declaration:
    """Return what the class's `@Builder.Dag(...)` was given."""
    return vars(cls)["__dagwire_dag__"]  # type: ignore[no-any-return]


def twin_name_of(cls: type) -> str:
    """Return the name that `dagwire gen` gives the class's twin."""
    return declaration_of(cls).to or f"{cls.__name__}Ref"


def task_methods(cls: type) -> dict[str, TaskMethod]:
    """Return the class's task methods by name, with the inherited ones."""
    marked = {
        name: (base, declaration)
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if (declaration := _task_declaration(member))
    }
    methods = {}
    for name, (base, declaration) in marked.items():
        options = Options(TASK_FIELDS)
        report(*options.set_keywords(declaration.options, site_of(declaration)))
        body = method_body(cls, name)
        declared = body if base is cls else method_body(base, name)
        task_id = name if declaration.id is None else declaration.id
        methods[name] = TaskMethod(task_id, body, options, declared)
    return methods


def _task_declaration(member: object) -> Declaration | None:
    for holder in (member, getattr(member, "__func__", None)):
        if isinstance(declaration := getattr(holder, "__dagwire_task__", None), Declaration):
            return declaration
    return None


def wirings(cls: type) -> list[Callable[..., Any]]:
    """Return the class's own `@wiring` methods or, if it has none, those that it inherits."""
    for base in cls.__mro__:
        # A linter may have had @staticmethod put on top.
        inner = (m.__func__ if type(m) is staticmethod else m for m in vars(base).values())
        if found := [member.__func__ for member in inner if isinstance(member, wiring)]:
            return found
    return []
