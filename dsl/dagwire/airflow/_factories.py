"""Calls an operator's factory: once, at its own line, inside a real Airflow Dag."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from itertools import islice
from typing import Any

from airflow import sdk
from airflow.sdk.definitions._internal.abstractoperator import AbstractOperator
from airflow.sdk.definitions._internal.contextmanager import TaskGroupContext
from airflow.sdk.definitions.xcom_arg import PlainXComArg

from dagwire._model.operator import FactoryCall
from dagwire._model.refs import UNKNOWN, Each
from dagwire._model.signature import underlying
from dagwire._model.subgraph import Subgraph
from dagwire._problems import DagError, Problem, problem_from_exception
from dagwire._sites import caller
from dagwire.airflow._expanding import mapped_version
from dagwire.airflow._factory_checks import factory_problems
from dagwire.airflow._factory_reader import Reader, factory_settings
from dagwire.airflow._stage import Stage, clone, shared_stage
from dagwire.airflow._wired import FactoryParameter, WiredInput, WiredItem, WiredValue
from dagwire.airflow._wired_options import inputs_in_options

_OWN_EXPAND = (
    "if the constructor needs the item's value, let Airflow call it later: "
    "f.operator(lambda items: SomeOperator.partial(...).expand(field=items), items)"
)


def call_factory(call: FactoryCall) -> Subgraph:
    """Return the definitions of everything that the factory makes. Raises DagError."""
    names = _input_names(call.factory)
    if len(call.inputs) > len(names):
        message = f"the factory takes {len(names)} input(s), but got {len(call.inputs)}"
        raise _refusal(message, "give it one parameter, with no default, for each input")
    is_mapped = any(isinstance(value, Each) for value in call.inputs)
    # An operator that gets another id, or is only a pattern, must not use up its id in the Dag.
    is_shared = call.dag is not None and call.id is None
    stage = shared_stage(call.dag) if call.dag and is_shared else Stage(call.dag)
    first_stage = Stage(call.dag) if is_mapped else stage
    values = [*call.inputs, *[UNKNOWN] * (len(names) - len(call.inputs))]
    code = getattr(underlying(call.factory), "__code__", None)
    parameters = [
        FactoryParameter(name, value, first_stage, code)
        for name, value in zip(names, values, strict=True)
    ]
    for parameter in parameters:
        parameter.dag_id = call.dag.id if call.dag else None
    try:
        children = stage.mirror(call.group).children
        known = len(children)
        first_stage.parameters = parameters
        with inputs_in_options(first_stage) if parameters else nullcontext():
            returned = _returned_nodes(
                first_stage.call(call.group, _run, call.factory, first_stage), first_stage
            )
        for staged in first_stage.joined:
            staged.written = factory_settings(staged)
        if problems := list(factory_problems(first_stage.joined, parameters)):
            raise DagError(problems)
        if is_mapped:
            returned = [mapped_version(first_stage, stage, call.group, parameters)]
        new = [*islice(reversed(children.values()), len(children) - known)]
        return Reader(call, stage, parameters).read(returned, new[::-1])
    except DagError:
        raise
    except Exception as error:
        raise DagError([_raised(error, is_mapped)]) from None
    finally:
        first_stage.parameters = []
        for parameter in parameters:
            parameter.is_open = False


def _raised(error: Exception, is_mapped: bool) -> Problem:
    """Describe a factory's exception, with the fix if it took an input for the value itself."""
    problem = problem_from_exception(error, "making the operator", caller())
    if WiredValue.__name__ not in problem.message:
        return problem._replace(fix=_OWN_EXPAND if is_mapped else None)
    fix = "an input has no value yet: put it in an f-string, or compute the value in a task"
    return problem._replace(
        message=problem.message.replace(WiredValue.__name__, "XComArg"), fix=fix
    )


def _refusal(message: str, fix: str) -> DagError:
    return DagError([Problem(message, caller().argument("factory", 0), fix=fix)])


def _input_names(factory: Callable[..., Any]) -> list[str]:
    """Return the parameters that have no default. `lambda path, n=n:` has one input."""
    fix = 'write f.operator(lambda: SomeOperator(task_id="..."))'
    if not callable(factory):
        message = f"operator() takes a lambda that makes the operator, not {type(factory).__name__}"
        raise _refusal(message, fix)
    required = [p for p in inspect.signature(factory).parameters.values() if p.default is p.empty]
    if any(p.kind not in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) for p in required):
        raise _refusal("operator() takes a lambda with one plain parameter for each input", fix)
    return [p.name for p in required]


def _run(factory: Callable[..., object], stage: Stage) -> object:
    inputs = [(WiredItem if isinstance(s.value, Each) else WiredValue)(s) for s in stage.parameters]
    result = factory(*inputs)
    # The operator was made outside the factory.
    if isinstance(result, sdk.BaseOperator) and result.get_dag() is None:
        result = clone(result)
        group = TaskGroupContext.get_current(stage) or stage.task_group
        result.task_id = group.child_id(result.task_id)  # type: ignore[no-untyped-call]
        group.add(result)
        stage.add_task(result)
    return result


def _returned_nodes(result: object, stage: Stage) -> list[Any]:
    """Return the operators and groups that the factory's result stands for."""
    if result is None and stage.joined:
        return []
    nodes: list[Any] = []
    values = list(result.values()) if isinstance(result, dict) else result
    for value in values if isinstance(values, list | tuple) and values else [result]:
        if isinstance(value, PlainXComArg) and not isinstance(value, WiredInput):
            nodes.append(value if value.key != "return_value" else value.operator)
        else:
            nodes.append(value)
    made = {id(staged.operator) for staged in stage.joined}
    for node in nodes:
        if isinstance(node, sdk.XComArg):
            fix = "return the task's whole result, and take a part of it with ref.get(...)"
            raise _refusal(f"the factory must return an operator, not {node!r}", fix)
        if not isinstance(node, AbstractOperator | sdk.TaskGroup):
            message = f"the factory must return an operator or a group, not {type(node).__name__}"
            raise _refusal(message, "for a Python function, write a task method")
        is_group = isinstance(node, sdk.TaskGroup)
        if node.dag is not stage or (not is_group and id(node) not in made):
            message = f"{node.node_id!r} already belongs to a Dag"
            raise _refusal(message, "make it inside the factory, and leave out dag=")
    return nodes
