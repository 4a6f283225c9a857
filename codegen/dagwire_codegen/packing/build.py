"""One build of a project's Dags, in a process of its own.

The rehearsal runs this with only what the bundle carries, so it imports no build-time library.
"""

from __future__ import annotations

import os
import pickle
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import msgspec

from dagwire._model.inputs import Result, leaves
from dagwire._model.plan import TaskPlan
from dagwire._packed import building
from dagwire._packed.catalogue import encode_dag
from dagwire._packed.frozen import freeze
from dagwire._packed.launch.packed_catalogue import add_libraries, add_project
from dagwire._packed.refusals import refusals
from dagwire._problems import Note, Problem, collecting
from dagwire._registry import Registry
from dagwire._sites import Span, is_ours
from dagwire_codegen.packing.environment import Reading, watching_environment

TaskKey = tuple[str, str]

_MOST_FETCHED_AHEAD = 8
"""A task that cannot be loaded reports so only after Airflow has answered these."""


class Request(NamedTuple):
    path: str
    project: str
    roots: list[str]
    modules: list[str]
    queue: str
    runtime: str
    libraries: str
    result: str


class Build(NamedTuple):
    problems: list[Problem]
    readings: list[Reading]
    dags: dict[str, bytes]
    """As they go to Airflow."""
    sites: dict[str, Span]
    queues: list[str]
    arguments: dict[TaskKey, bytes]
    """What the wiring passes to each task, which a serialized Dag leaves out."""
    handlers: list[TaskKey]
    holders: dict[TaskKey, str]
    """The module whose import gives each task."""
    frozen: dict[TaskKey, bytes | None]
    first_inputs: dict[tuple[str, ...], list[str]]
    twins: dict[str, list[str]]
    """The classes of each twin module."""
    strays: list[str]
    """Imported files that the bundle does not carry."""
    bypassed: list[tuple[str, str]]
    """A module that holds a Dag, and another with a task of it that starts without the first."""


def check(request: Request) -> None:
    """Where the project is, with all of `dagwire check`."""
    from dagwire_codegen.loading import load_project

    sys.path += [os.path.join(request.project, root) for root in request.roots]
    bundle = Registry()
    with watching_environment(request.project) as readings, collecting() as problems:
        bundle = load_project(Path(request.path), refresh=False).bundle
    problems += [problem for plan in bundle.plans.values() for problem in refusals(plan)]
    _finish(request, _summary(bundle, request.queue, problems, readings))


def rehearse(request: Request) -> None:
    """From the bundle's copy of the project, as a worker would."""
    add_libraries(request.runtime, request.libraries, has_pth=True)
    add_project(request.project, request.roots)
    carried, known = tuple(f"{path}/" for path in sys.path), set(sys.modules)
    bundle = Registry()
    with collecting() as problems:
        bundle = building.build(request.modules)
    build = _summary(bundle, request.queue, problems, [])
    if not problems:
        tasks = _tasks(bundle)
        build.holders.update(_holders(bundle, [sys.modules[name] for name in request.modules]))
        build.frozen.update({key: freeze(task) for key, task in tasks.items()})
        build.first_inputs.update({key: _first_inputs(task) for key, task in tasks.items()})
        build.twins.update(_twins())
        build.strays.extend(_strays(known, (*carried, f"{request.project}/")))
        homes = {(build.holders[key], _home(tasks[key])) for key in tasks if build.frozen[key]}
        build.bypassed.extend(
            sorted((holder, home) for holder, home in homes if home != holder and not is_ours(home))
        )
    _finish(request, build)


def _strays(known: set[str], carried: tuple[str, ...]) -> list[str]:
    modules = [module for name, module in sys.modules.items() if name not in known]
    # Not getattr: it would wake lazy modules.
    specs = [vars(module).get("__spec__") for module in modules if type(module) is ModuleType]
    files = [spec.origin for spec in specs if spec and spec.has_location and not is_ours(spec.name)]
    return [file for file in files if not os.path.abspath(file).startswith(carried)]


def _first_inputs(task: TaskPlan) -> list[str]:
    """The results to ask for while the task's module loads. A guard may make all of them moot."""
    sources = [] if task.guards else [leaf for one in task.inputs.values() for leaf in leaves(one)]
    results = {
        leaf.task_id: None for leaf in sources if isinstance(leaf, Result) and not leaf.mapped
    }
    return list(results)[:_MOST_FETCHED_AHEAD]


def _twins() -> dict[str, list[str]]:
    scopes = {name: vars(m) for name, m in sorted(sys.modules.items()) if type(m) is ModuleType}
    return {
        module: [name for name, value in scope.items() if isinstance(value, type)]
        for module, scope in scopes.items()
        if "__dagwire_twin__" in scope
    }


def _home(task: TaskPlan) -> str:
    """The module that thawing the task imports."""
    return str(getattr(task.body.owner or task.body.function, "__module__", "dagwire"))


def _summary(
    bundle: Registry, queue: str, problems: list[Problem], readings: list[Reading]
) -> Build:
    if problems:
        bundle = Registry()
    plans = bundle.plans.values()
    queues = {task.options.get("queue", queue) for plan in plans for task in plan.tasks.values()}
    return Build(
        problems=[_located(problem) for problem in problems],
        readings=readings,
        dags={plan.id: encode_dag(plan, queue) for plan in plans},
        sites={plan.id: plan.site.locate() for plan in plans},
        queues=sorted({queue, *queues}),
        arguments={key: _arguments(task) for key, task in _tasks(bundle).items()},
        handlers=list(bundle.handlers),
        holders={},
        frozen={},
        first_inputs={},
        twins={},
        strays=[],
        bypassed=[],
    )


def _tasks(bundle: Registry) -> dict[TaskKey, TaskPlan]:
    native = (task for plan in bundle.plans.values() for task in plan.tasks.values())
    return {**bundle.handlers, **{(task.dag_id, task.id): task for task in native}}


def _arguments(task: TaskPlan) -> bytes:
    """Types are left out: they come from the source, which is the same in every build."""
    wired = [task.inputs, task.branches, task.guards]
    return msgspec.msgpack.encode(wired, enc_hook=lambda declared_type: None)


def _holders(bundle: Registry, modules: Sequence[ModuleType]) -> dict[TaskKey, str]:
    by_file = {module.__file__: module.__name__ for module in modules}
    by_dag = {id: by_file.get(plan.site.locate().path) for id, plan in bundle.plans.items()}
    holders = {
        key: by_dag.get(key[0]) or getattr(task.body.owner, "__module__", modules[0].__name__)
        for key, task in _tasks(bundle).items()
    }
    # A Bundle may hold a class from elsewhere, built with other options than its own.
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, Registry):
                holders |= dict.fromkeys(_tasks(value), module.__name__)
    return holders


def _located(problem: Problem) -> Problem:
    """Without code objects, which cannot leave this process."""
    notes = tuple(Note(note.text, note.site and note.site.locate()) for note in problem.notes)
    return Problem(problem.message, problem.span, notes, problem.fix)


def _finish(request: Request, build: Build) -> None:
    Path(request.result).write_bytes(pickle.dumps(build))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # A thread that the project started on import must not keep `pack` waiting.
