"""From a path to its checked Dags. `check`, `run`, `serialize`, `graph` and `pack` start here."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import click

from dagwire._importer import Importer
from dagwire._model.plan import DagPlan
from dagwire._problems import (
    DagError,
    Problem,
    collecting,
    did_you_mean,
    report,
    shown_path,
)
from dagwire._project import ProjectDags
from dagwire._registry import Registry
from dagwire._sites import Span
from dagwire_codegen.checks.clock import clock_problems
from dagwire_codegen.checks.cron import cron_problems
from dagwire_codegen.discovery.candidates import dag_sources
from dagwire_codegen.discovery.importer import SourceImporter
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
    importer = SourceImporter(import_roots(folder), twins.files | twins.drafts)
    dags = ProjectDags(importer)
    project = Project(dags.registry, dag_sources(path, twins.with_dags), [], dags.roots, importer)
    with stdout_to_stderr(), collecting() as problems:
        imported = dags.load(project.sources, lambda found: _check(found, importer))

    if not refresh:
        problems += twins.outdated
    if twins.problems or problems:
        problems = twins.problems + _outside(twins.blocked, problems)
    elif not project.roots:
        place = Span(str(path), 1) if path.is_file() else None
        raise DagError([Problem(f"no Dags found in {_shown(path)}", place, fix=_NO_DAGS)])
    if refresh and imported and not twins.problems:
        project.refreshed.extend(write_twins(twins.files))
    if problems:
        raise DagError(problems)
    return project


def _check(found: Registry, importer: Importer) -> None:
    """Report the mistakes in one import root's Dags that only the commands look for."""
    report(*(problem for dag in found.definitions for problem in cron_problems(dag)))
    report(*clock_problems(found.definitions, importer.modules()))


def _outside(blocked: set[str], problems: list[Problem]) -> list[Problem]:
    """Drop the build's problems in files that have no usable twin, as they follow from that."""
    files = {*blocked, *map(twin_of_source, blocked)}
    return [problem for problem in problems if not (problem.span and problem.span.path in files)]


def _shown(path: Path) -> str:
    return "this folder" if path == Path.cwd() else shown_path(str(path))
