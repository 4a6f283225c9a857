"""Builds the DagDef of a `@Builder.Dag` class."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dagwire._model.defs import DagDef
from dagwire._model.options import site_of
from dagwire._planner.dag import plan_dag
from dagwire._problems import DagError, Problem, collecting, problem_from_exception, report
from dagwire._sites import FunctionSite, caller
from dagwire._wiring.calls import DEFAULT
from dagwire._wiring.methods import declaration_of, task_methods, twin_name_of, wirings
from dagwire._wiring.pairing import require_match, twin_of_class
from dagwire._wiring.scope import Recording, Scope


def is_dag_class(value: object) -> bool:
    """Return whether the value is a class that is itself marked `@Builder.Dag`."""
    return isinstance(value, type) and "__dagwire_dag__" in vars(value)


def dag_id_of(cls: type) -> str:
    """Return the Dag's id: the one that was written, or else the name of the class."""
    written = declaration_of(cls).id
    return cls.__name__ if written is None else written


def is_template(cls: type) -> bool:
    """Return whether its wiring needs arguments, so that only `build(...)` can make a Dag of it."""
    return any(
        parameter.default is parameter.empty
        for flow in wirings(cls)
        for parameter in list(inspect.signature(flow).parameters.values())[1:]
    )


def configured(cls: type) -> DagDef:
    """Return the class's Dag with its options, and no tasks."""
    declaration = declaration_of(cls)
    dag = DagDef(dag_id_of(cls))
    dag.source, dag.site = cls, site_of(declaration)
    dag._refuse(dag._options.set_keywords(declaration.options, dag.site))
    return dag


def built(
    cls: type, dag_id: str | None, options: Mapping[str, object], arguments: Mapping[str, object]
) -> DagDef:
    """Run the class's wiring, and return its checked Dag. Every problem is reported at once."""
    with collecting() as problems:
        dag = configured(cls)
        if dag_id is not None:
            dag.id, dag.site = dag_id, caller()
        report(*dag._options.set_keywords(options, caller()))
        given = {name: value for name, value in arguments.items() if value is not DEFAULT}
        _wire(cls, dag, given, problems)
    dag._problems = list(problems)
    plan_dag(dag)
    return dag


def _wire(cls: type, dag: DagDef, arguments: Mapping[str, object], problems: list[Problem]) -> None:
    methods = task_methods(cls)
    for method in methods.values():
        report(*method.body.problems())
    report(*constructor_problems(cls))
    flow = _only_wiring(cls)
    twin = twin_of_class(cls)
    require_match(twin, cls, dag_id_of(cls), methods)
    recording = Recording(dag, methods)
    if not _ran(flow, twin(Scope(recording)), arguments, problems):
        return
    # A wiring with arguments may call a task only for some of them.
    if len(inspect.signature(flow).parameters) == 1:
        for name, method in methods.items():
            if name not in recording.used and method.declared.owner is cls:
                message = f"the task {name}() is never called by {flow.__name__}()"
                fix = f"call f.{name}(...), or remove it"
                report(Problem(message, method.body.site, fix=fix))
    for site, modifier in recording.unused_modifiers.items():
        # A modifier may go unused because a loop was empty. It is a mistake only as a statement by
        # itself.
        if modifier and site.is_discarded():
            fix = f"it applies to the call that follows it: f.{modifier}(...).task()"
            report(Problem(f"{modifier}() does nothing on its own", site, fix=fix))


def _only_wiring(cls: type) -> Callable[..., Any]:
    flows = wirings(cls)
    if not flows:
        message = f"{cls.__name__} has no @wiring, so it supplies handlers and defines no Dag"
        raise DagError([Problem(message, site_of(declaration_of(cls)))])
    if len(flows) > 1:
        message = f"{cls.__name__} has more than one @wiring"
        fix = "keep one, and call the others from it as plain functions"
        raise DagError([Problem(message, FunctionSite(flows[1].__code__), fix=fix)])
    return flows[0]


def _ran(
    flow: Callable[..., Any], twin: object, arguments: Mapping[str, object], problems: list[Problem]
) -> bool:
    site = FunctionSite(flow.__code__)
    try:
        inspect.signature(flow).bind(twin, **arguments)
    except TypeError as error:
        fix = (
            f"it takes the twin, with no self; pass anything else to {type(twin).__name__}.build()"
        )
        report(Problem(f"{flow.__name__}() cannot be called: {error}", site, fix=fix))
        return False
    try:
        result = flow(twin, **arguments)
    except DagError:
        raise
    except Exception as error:
        problem = problem_from_exception(error, "the wiring", site)
        # On a line that already has a problem, the exception only follows from it.
        if _line_of(problem) not in map(_line_of, problems):
            report(problem)
        return False
    if inspect.iscoroutine(result) or inspect.isgenerator(result):
        result.close()
        report(Problem("a @wiring must be a plain `def`, with no async or yield", site))
        return False
    return True


def _line_of(problem: Problem) -> object:
    return (span := problem.span) and span[:2]


def unmarked_wirings(cls: type) -> Iterator[Problem]:
    """Report a method that takes the twin and lacks `@wiring`.

    Without this check, the class would silently supply stub handlers and no Dag.
    """
    twin_name = twin_name_of(cls)
    for name, member in vars(cls).items():
        function = getattr(member, "__func__", member)
        if inspect.isfunction(function) and not hasattr(member, "__dagwire_task__"):
            written = (getattr(a, "__name__", a) for a in function.__annotations__.values())
            if any(str(text).rpartition(".")[2] == twin_name for text in written):
                message = f"{name}() takes the twin, but {cls.__name__} has no @wiring"
                yield Problem(message, FunctionSite(function.__code__), fix="put @wiring above it")


def constructor_problems(cls: type) -> Iterator[Problem]:
    """Report a class that cannot be made with no arguments, as each of its tasks needs."""
    if missing := sorted(getattr(cls, "__abstractmethods__", ())):
        message = f"{cls.__name__} is abstract, so no task could run"
        yield Problem(message, site_of(declaration_of(cls)), fix=f"define {', '.join(missing)}")
    constructor = inspect.getattr_static(cls, "__init__")
    if inspect.isfunction(constructor):
        try:
            inspect.signature(constructor).bind(None)
        except TypeError as error:
            yield Problem(
                f"each task run makes a fresh {cls.__name__}(), with no arguments, but: {error}",
                site_of(declaration_of(cls)),
                fix="give the arguments defaults, or wire them to the tasks as inputs",
            )
