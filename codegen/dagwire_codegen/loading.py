"""From a path to its checked Dags. `check`, `run`, `serialize`, `graph` and `pack` start here."""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import click

from dagwire._model.plan import DagPlan
from dagwire._problems import (
    DagError,
    Problem,
    collecting,
    did_you_mean,
    problem_from_exception,
    report,
    shown_path,
)
from dagwire._registry import Registry, absorb, discover
from dagwire._sites import Span
from dagwire_codegen.checks.clock import clock_problems
from dagwire_codegen.checks.cron import cron_problems
from dagwire_codegen.discovery.candidates import dag_sources
from dagwire_codegen.discovery.importer import Importer
from dagwire_codegen.sources import Source, import_roots, source_at, twin_of_source
from dagwire_codegen.terminal.streams import stdout_to_stderr
from dagwire_codegen.twins import twins_under, write_twins

_NO_DAGS = "declare a @Builder.Dag class, or put DagDefs in a module-level `bundle = Bundle(...)`"


class Project(NamedTuple):
    bundle: Registry
    sources: list[Source]
    """The files that were imported for their Dags."""
    refreshed: list[Path]
    """The twins that were written or removed."""
    roots: dict[str, Path]
    """By Dag id: the folder from which its module was imported."""
    importer: Importer

    def dags(self, only: str | None = None) -> list[DagPlan]:
        """Every Dag in the order of their ids, or the one that `--dag` names; never none."""
        plans = dict(sorted(self.bundle.plans.items()))
        if stubs := [task for key, task in self.bundle.handlers.items() if only in (None, key[0])]:
            if only or not plans:
                message = f"{stubs[0].dag_id!r} is a Python Dag: only its stubs' handlers are here"
                fix = "add a @wiring to define a Dag, or `dagwire pack` the handlers for Airflow"
                raise DagError([Problem(message, stubs[0].site, fix=fix)])
        if only is None:
            return list(plans.values())
        if only not in plans:
            hint = did_you_mean(only, plans) or f"there is {', '.join(plans) or 'none'}"
            raise click.BadParameter(f"no Dag {only!r}; {hint}", param_hint="--dag")
        return [plans[only]]

    def enter(self, dag_id: str) -> None:
        """Make the imports inside this Dag's tasks find the modules beside it."""
        self.importer.enter(self.roots[dag_id])


def top_folder(path: Path) -> Path:
    """The folder that every Dag module under `path` may import from, after its own root."""
    path = Path(os.path.abspath(path))
    file = path / "__init__.py" if path.is_dir() else path
    return source_at(file).root if file.is_file() else path


def load_project(path: Path, refresh: bool) -> Project:
    """Raises DagError with every problem. Without `refresh`, an outdated twin is one of them."""
    path = Path(os.path.abspath(path))
    folder = top_folder(path)
    # The Dags are built against twins as they should be, so that one run shows all the mistakes.
    twins = twins_under(path)
    importer = Importer(import_roots(folder), twins.files | twins.drafts)
    project = Project(Registry(), dag_sources(path, twins.with_dags), [], {}, importer)
    with stdout_to_stderr(), collecting() as problems:
        imported = _build(project)

    if not refresh:
        problems += twins.outdated
    if twins.problems or problems:
        problems = twins.problems + _outside(twins.blocked, problems)
    elif not (project.roots or project.bundle.handlers):
        place = Span(str(path), 1) if path.is_file() else None
        raise DagError([Problem(f"no Dags found in {_shown(path)}", place, fix=_NO_DAGS)])
    if refresh and imported and not twins.problems:
        project.refreshed.extend(write_twins(twins.files))
    if problems:
        raise DagError(problems)
    return project


def _build(project: Project) -> bool:
    """Fill the project's bundle. False if a module could not be imported."""
    by_root: dict[Path, list[Source]] = defaultdict(list)
    for source in project.sources:
        by_root[source.root].append(source)
    failures: dict[object, Problem] = {}
    for root, sources in by_root.items():
        project.importer.enter(root)
        modules = []
        for source in sources:
            try:
                modules.append(_imported(source))
            except DagError as error:
                failures.update({problem: problem for problem in error.problems})
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                doing = f"importing {source.path.name}"
                problem = problem_from_exception(error, doing, Span(str(source.path), 1))
                # A broken helper fails in the same place for each module that imports it.
                failures.setdefault(problem.span, problem)
        bundle = discover(modules)
        report(*(problem for dag in bundle.definitions for problem in cron_problems(dag)))
        report(*clock_problems(bundle.definitions, project.importer.modules()))
        for dag_id in bundle.plans:
            project.roots.setdefault(dag_id, root)
        absorb(project.bundle, bundle)
    report(*failures.values())
    return not failures


def _imported(source: Source) -> ModuleType:
    place = Span(str(source.path), 1)
    if "." in source.path.stem:
        message = "Python cannot import this file, because of the dot in its name"
        raise DagError([Problem(message, place, fix="rename it")])
    top = source.module.partition(".")[0]
    module = sys.modules.get(top)
    if module is None or _is_under(module, source.root / top):
        module = import_module(source.module)
        if _is_under(module, source.path.with_suffix("")) or source.path.stem == "__init__":
            return module
    other = getattr(module, "__file__", None)
    taken_by = shown_path(other) if other else "a module built into Python"
    message = f"the module name {module.__name__!r} is taken by {taken_by}"
    raise DagError([Problem(message, place, fix=f"rename {top!r}")])


def _is_under(module: ModuleType, stem: Path) -> bool:
    """Whether the module is `stem`.py, or the package `stem`."""
    places = [getattr(module, "__file__", None), *getattr(module, "__path__", ())]
    wanted = {os.path.realpath(stem), os.path.realpath(f"{stem}.py")}
    return any(place and os.path.realpath(place) in wanted for place in places)


def _outside(blocked: set[str], problems: list[Problem]) -> list[Problem]:
    """Drop the build's problems in files that have no usable twin, as they follow from that."""
    files = {*blocked, *map(twin_of_source, blocked)}
    return [problem for problem in problems if not (problem.span and problem.span.path in files)]


def _shown(path: Path) -> str:
    return "this folder" if path == Path.cwd() else shown_path(str(path))
