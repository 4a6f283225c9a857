"""Checks that each input of a factory went where Airflow will fill it in."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any

from dagwire._model.callbacks import CALLBACKS, is_for_dagwire, misplaced_callback
from dagwire._model.option_values import as_list
from dagwire._model.refs import UNKNOWN, Each, Placeholder
from dagwire._problems import Problem
from dagwire._sites import caller
from dagwire.airflow._checks.fields import rendered_parts
from dagwire.airflow._settings import setting_of
from dagwire.airflow._stage import StagedOperator
from dagwire.airflow._wired import FactoryParameter, WiredInput, WiredItem, contents, inputs_in

_READ_AT_PARSE = ("trigger_dag_id", "external_dag_id")


def filled_in_values(staged: StagedOperator) -> list[Any]:
    """Return the operator's values in which Airflow replaces an XComArg before the task runs."""
    operator = staged.operator
    # A mapped group's list is an input of its first tasks, as Airflow draws it.
    values = [
        group._expand_input
        for group in operator.iter_mapped_task_groups()
        if any(root is operator for root in group.roots)
    ]
    if operator.is_mapped:
        return [*values, operator._get_specified_expand_input(), operator.partial_kwargs]
    return [*values, *(getattr(operator, field, None) for field in operator.template_fields)]


def factory_problems(
    made: list[StagedOperator], parameters: list[FactoryParameter]
) -> Iterator[Problem]:
    """Report each input that reaches no operator, or a field that Airflow does not render."""
    # An input that only makes an edge counts as used. An item does not, because Airflow maps a task
    # only over its arguments.
    used = {
        parameter
        for parameter in parameters
        if parameter.stand_in.downstream_task_ids and not isinstance(parameter.value, Each)
    }
    for staged in made:
        yield from _strays(staged, parameters)
        reached = inputs_in(filled_in_values(staged), parameters)
        given = inputs_in([staged.arguments, staged.wired_params], parameters)
        used.update(wired._parameter for wired in (*reached, *given))
        for parameter in parameters:
            if problem := _misplaced(staged, parameter, reached):
                used.add(parameter)
                yield problem
    for parameter in parameters:
        if parameter.stand_in.upstream_task_ids:
            fix = "call the factory first, and write f.after(...) on that task"
            yield _problem(
                f"the factory cannot put a task before its input {parameter.name!r}", fix
            )
        elif parameter not in used:
            fix = "pass it to a template field, or only wait for it with f.after(...)"
            yield _problem(f"{parameter.name!r} reaches no operator", fix)


def _strays(staged: StagedOperator, parameters: list[FactoryParameter]) -> Iterator[Problem]:
    """Report a reference that reached the operator without being one of the factory's inputs."""
    for held in contents([staged.arguments, staged.wired_params, filled_in_values(staged)]):
        is_anothers = isinstance(held, WiredInput) and held._parameter not in parameters
        if is_anothers or (isinstance(held, Placeholder) and held is not UNKNOWN):
            what = held._label() if isinstance(held, Placeholder) else "another factory's input"
            fix = "make it one: f.operator(lambda x: SomeOperator(..., field=x), ref)"
            yield _problem(f"the factory uses {what}, which is not one of its inputs", fix)
    for name in CALLBACKS:
        if any(map(is_for_dagwire, as_list(setting_of(staged.operator, name, None)))):
            yield Problem(misplaced_callback(name), staged.made_at)


def _misplaced(
    staged: StagedOperator, parameter: FactoryParameter, reached: list[WiredInput]
) -> Problem | None:
    operator, name = staged.operator, parameter.name
    fields = list(operator.template_fields)
    for held in contents(filled_in_values(staged)):
        if isinstance(held, str) and f"<{name}" in held and ", wired by dagwire>" in held:
            message = f"{name!r} has no value yet, so repr() cannot put it into text"
            return _problem(message, f'write f"{{{name}}}", or compute the text in a task')
    arguments = operator.partial_kwargs if operator.is_mapped else staged.arguments or {}
    arguments = arguments | ({} if staged.wired_params is None else {"params": staged.wired_params})
    # An item may go anywhere: Airflow makes each instance's operator when its value is known.
    takers = [
        field
        for field, value in arguments.items()
        for wired in inputs_in(value, [parameter])
        if wired._parameter is parameter and not isinstance(wired, WiredItem)
    ]
    if field := next((field for field in takers if field in _READ_AT_PARSE), None):
        message = f"Airflow reads {field} when it parses the Dag, before {name!r} has a value"
        return _problem(message, "write it in the factory, or use client.trigger_dag() in a task")
    untemplated = [field for field in takers if field not in fields]
    # A constructor may pass an argument on to a template field that has another name.
    passed_on = len(untemplated) == len(takers) and not operator.is_mapped
    if untemplated and not (passed_on and any(wired._parameter is parameter for wired in reached)):
        message = (
            f"{name!r} is known only at run time, and {operator.task_type} cannot take "
            f"{untemplated[0]} then: that is not a template field"
        )
        known = f"its template fields are {', '.join(fields)}" if fields else "it has none"
        return _problem(message, known)
    if field := _with_unrendered_text(arguments, staged, parameter):
        message = f"{name!r} is put into text for {field}, which is not a template field"
        return _problem(message, "pass the item as it is, and make the text where the list is made")
    if field := _with_buried_input(staged, parameter):
        message = (
            f"{name!r} would never be filled in: Airflow does not look at that part of {field}"
        )
        fix = "pass it whole, in a list or as a dict's value, or build that part in a task"
        return _problem(message, fix)
    return None


def _with_buried_input(staged: StagedOperator, parameter: FactoryParameter) -> str | None:
    """Return the argument that hides the input from Airflow, in a key, an object or a function."""

    def within(value: object) -> list[WiredInput]:
        return [wired for wired in inputs_in(value, [parameter]) if wired._parameter is parameter]

    for field, value in (staged.arguments or {}).items():
        for held in filter(within, contents([*_beyond_plain_data(value)])):
            rendered = rendered_parts(staged.operator)
            reached = set(within(_texts(rendered) if isinstance(held, str) else rendered))
            # The constructor may have moved it into a template field, or taken a part of it there.
            if not reached.issuperset(within(held)) and reached.issubset(within(staged.arguments)):
                return field
    return None


def _beyond_plain_data(value: Any) -> Iterator[Any]:
    """Yield the keys, the objects and the closures' variables inside nested lists and dicts."""
    if type(value) is dict:
        yield from value
        value = list(value.values())
    if type(value) in (list, tuple):
        for item in value:
            yield from _beyond_plain_data(item)
    elif isinstance(value, FunctionType):
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                if isinstance(cell.cell_contents, str | WiredInput):
                    yield cell.cell_contents
    elif not isinstance(value, str | WiredInput):
        yield value


def _with_unrendered_text(
    arguments: dict[str, Any], staged: StagedOperator, parameter: FactoryParameter
) -> str | None:
    """Return the argument with an f-string of the input that reaches no template field."""
    if not parameter.texts:
        return None
    fields = staged.operator.template_fields
    given = _texts([value for field, value in arguments.items() if field in fields])
    passed_on = _texts(filled_in_values(staged)) - given
    for field in [field for field in arguments if field not in fields]:
        for text in _texts(arguments[field]):
            has_input = any(template in text for template in parameter.texts)
            if has_input and not any(text in each for each in passed_on):
                return field
    return None


def _texts(value: object) -> set[str]:
    return {held for held in contents(value) if isinstance(held, str)}


def _problem(message: str, fix: str) -> Problem:
    return Problem(message, caller().argument("factory", 0), fix=fix)
