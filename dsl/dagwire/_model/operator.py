"""A provider operator in the graph. Only `to_dag` can run one, and nothing here imports Airflow."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from dagwire._model.body import Body
from dagwire._model.misuse import refuse_misuse
from dagwire._model.options import OptionError, checked_value
from dagwire._model.refs import UNKNOWN, Uncopied
from dagwire._model.signature import Fault, Parameter, Signature, underlying
from dagwire._model.snapshots import with_variables_snapshotted
from dagwire._problems import DagError, Problem, collecting
from dagwire._sites import CallSite, caller
from dagwire._values.codec import UnsupportedTypeError, codec_for
from dagwire._values.types import type_name
from dagwire_generated.fields import TASK_FIELDS

_ONLY_PASS_ON = "the lambda may only pass its arguments on: compute the value in a task"
_READ_AT_PARSE = ("trigger_dag_id", "external_dag_id")
_WRITTEN = "_BaseOperator__init_kwargs"


class WiredInput(Uncopied):
    """Sits in one of the operator's template fields until Airflow renders it."""

    def __init__(self, name: str, values: Callable[[Any], Mapping[str, Any]]) -> None:
        self._name, self._values = name, values

    def resolve(self, context: Any) -> Any:
        """Airflow calls this in place of rendering, so the value is never a template."""
        return self._values(context)[self._name]

    def __repr__(self) -> str:
        return f"<{self._name}, wired by dagwire>"


class _Untouchable(Uncopied):
    def __init__(self, name: str) -> None:
        self._name = name

    def _label(self) -> str:
        return f"the argument {self._name!r}"


refuse_misuse(_Untouchable, UNKNOWN)


class OperatorBody(Body):
    """`factory` is tried here with stand-ins, to learn the operator's id and check its inputs."""

    def __init__(self, factory: Callable[..., Any], returns: Any) -> None:
        self.factory = factory = with_variables_snapshotted(factory)
        self.names = _input_names(factory)
        if self.names and (problems := _misuses(factory, self.names)):
            raise DagError(problems)
        arguments = [WiredInput(name, lambda _: {}) for name in self.names]
        operator = factory(*arguments)
        if problems := _unusable(operator) or list(_misplaced(operator, arguments)):
            raise DagError(problems)

        self.task_id: str = operator.task_id
        self.operator_name = type(operator).__name__
        self.written = frozenset(getattr(operator, _WRITTEN, ())) & TASK_FIELDS.keys()
        """The names of the task options that the lambda sets."""
        self.options = _options_of(operator, self.written)
        """Those of them that dagwire can check and honour in memory."""
        super().__init__(factory, None, self.operator_name)
        faults: tuple[Fault, ...] = ()
        try:
            codec_for(returns)
        except UnsupportedTypeError as error:
            faults = (Fault(None, f"returns={type_name(returns)} cannot cross an edge: {error}"),)
        data = {name: Parameter(name, Any) for name in self.names}
        self.signature = Signature(tuple(data.values()), data, returns, faults)


def _problem(message: str, fix: str) -> Problem:
    return Problem(message, caller().argument("factory", 0), fix=fix)


def _input_names(factory: Callable[..., Any]) -> list[str]:
    """A parameter with a default is no input: `lambda path, n=n:` only keeps a loop's value."""
    fix = 'write f.operator(lambda: SomeOperator(task_id="..."))'
    if not callable(factory):
        message = f"operator() takes a lambda that makes the operator, not {type(factory).__name__}"
        raise DagError([_problem(message, fix)])
    required = [p for p in inspect.signature(factory).parameters.values() if p.default is p.empty]
    if any(p.kind not in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) for p in required):
        message = "operator() takes a lambda with one plain parameter for each input"
        raise DagError([_problem(message, fix)])
    return [p.name for p in required]


def _misuses(factory: Callable[..., Any], names: list[str]) -> list[Problem]:
    """What the lambda does to its arguments. An operator's constructor is free to look at them."""
    with collecting() as problems, suppress(Exception):
        factory(*map(_Untouchable, names))
    path = getattr(getattr(underlying(factory), "__code__", None), "co_filename", None)
    return [
        problem._replace(fix=_ONLY_PASS_ON)
        for problem in problems
        if isinstance(problem.site, CallSite)
        and problem.site.code.co_filename == path
        and problem.site.code.co_name != "__init__"
    ]


def _unusable(operator: Any) -> list[Problem]:
    if getattr(operator, "is_mapped", False):
        return [_problem("an operator cannot be mapped", "map a task that calls its hook")]
    if not isinstance(getattr(operator, "task_id", None), str):
        message = f"the lambda must return an operator, not {type(operator).__name__}"
        return [_problem(message, "for a Python function, write a task method")]
    if getattr(operator, "_dag", None) is not None:
        message = f"operator {operator.task_id!r} already belongs to a Dag"
        return [_problem(message, "leave out dag=, and do not wire inside `with DAG(...)`")]
    return []


def _misplaced(operator: Any, arguments: list[WiredInput]) -> Iterator[Problem]:
    """Airflow fills in only template fields; anywhere else the stand-in would stay."""
    kind, fields = type(operator).__name__, list(getattr(operator, "template_fields", ()))
    templated = [held for field in fields for held in _held(getattr(operator, field, None))]
    others = {
        name: list(_held(getattr(operator, name, None)))
        for name in getattr(operator, _WRITTEN, ())
        if name not in fields
    }
    for argument in arguments:
        name = argument._name
        if field := next((field for field, held in others.items() if argument in held), None):
            fix = f"its template fields are {', '.join(fields)}" if fields else "it has none"
            message = f"{name!r} is known only at run time, and {kind} cannot take {field} then"
            yield _problem(f"{message}: that is not a template field", fix)
        elif field := next(
            (f for f in _READ_AT_PARSE if getattr(operator, f, None) is argument), None
        ):
            message = f"Airflow reads {field} when it parses the Dag, before {name!r} has a value"
            yield _problem(message, "write it in the lambda, or use client.trigger_dag() in a task")
        elif any(isinstance(held, str) and repr(argument) in held for held in templated):
            yield _problem(f"{name!r} is put into text before it has a value", _ONLY_PASS_ON)
        elif argument not in templated:
            message = f"{name!r} reaches none of {kind}'s template fields"
            yield _problem(message, "pass it to one, or only wait for it with f.after(...)")


def _held(value: object) -> Iterator[str | WiredInput]:
    """The text and the arguments that rendering `value` would come upon."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if isinstance(value, str | WiredInput):
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, dict | list | tuple | set):
                pending.extend(value.values() if isinstance(value, dict) else value)
            else:
                fields = inspect.getattr_static(value, "template_fields", ())
                if isinstance(fields, list | tuple):
                    pending.extend(getattr(value, field, None) for field in fields)


def _options_of(operator: Any, written: frozenset[str]) -> dict[str, Any]:
    options = {}
    for name in sorted(written):
        if TASK_FIELDS[name].kind != "virtual":
            with suppress(OptionError):  # Airflow takes more spellings, and has checked them.
                options[name] = checked_value(TASK_FIELDS[name], getattr(operator, name, None))
    return options
