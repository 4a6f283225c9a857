"""Loads and checks the Dags under a path. Every command that needs Dags starts here."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click

from dagwire._importer import Importer
from dagwire._model.plan import DagPlan
from dagwire._planner.operator_checks import operator_errors
from dagwire._problems import (
    DagError,
    Problem,
    collecting,
    did_you_mean,
    shown_path,
)
from dagwire._project import ProjectDags
from dagwire._rebuilding.comparing import change_problems, find_changes
from dagwire._rebuilding.passed import PassedBefore
from dagwire._rebuilding.trial import BuildResult
from dagwire._registry import Registry
from dagwire._sites import Span
from dagwire_codegen.checks.trial_process import Recipe, build_result
from dagwire_codegen.checks.trials import ProjectTrials
from dagwire_codegen.discovery.candidates import dag_sources
from dagwire_codegen.sources import Source, import_roots, source_at, twin_of_source
from dagwire_codegen.terminal.streams import stdout_to_stderr
from dagwire_codegen.twins import twins_under, write_twins

_NO_DAGS = "declare a @Builder.Dag class, or keep a DagDef or a Bundle at module level"


class Project(NamedTuple):
    """A project whose Dags are imported and have passed every check."""

    registry: Registry
    sources: list[Source]
    """The files that were imported for their Dags."""
    refreshed: list[Path]
    """The twins that were written or removed."""
    roots: dict[str, Path]
    """By Dag id: the folder from which its module was imported."""
    importer: Importer
    built: BuildResult
    """What this build gave, to compare with `trials`."""
    trials: ProjectTrials

    def dags(self, only: str | None = None) -> list[DagPlan]:
        """Return every Dag in the order of their ids, or the one that `--dag` names; never none."""
        plans = dict(sorted(self.registry.plans.items()))
        if stubs := [
            task for key, task in self.registry.handlers.items() if only in (None, key[0])
        ]:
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
    """Return the folder that every Dag module under `path` may import from, after its own root."""
    path = Path(os.path.abspath(path))
    file = path / "__init__.py" if path.is_dir() else path
    return source_at(file).root if file.is_file() else path


def load_project(
    path: Path,
    refresh: bool,
    *,
    may_be_empty: bool = False,
    remember_trials: bool = False,
    check_plan: Callable[[DagPlan], list[Problem]] = operator_errors,
) -> Project:
    """Import the Dags under `path` and check them. Raises DagError with every problem.

    With `refresh`, outdated twins are written. Without it, each is one of the problems.
    `check_plan` gives the further errors of a Dag that the planner has accepted.
    With `remember_trials`, Dags that are exactly as when they last passed are not built again,
    and others may be built again in a copy of this process, in place of a new interpreter.
    """
    path = Path(os.path.abspath(path))
    # The Dags are built against twins as they should be, so that one run shows all the mistakes.
    twins = twins_under(path)
    sources = dag_sources(path, twins.with_dags)
    recipe = Recipe(sources, import_roots(top_folder(path)), twins.files | twins.drafts)
    dags = ProjectDags(recipe.importer())
    trials = ProjectTrials(recipe)
    distant = trials.begin_first()
    with stdout_to_stderr(), collecting() as problems:
        imported = dags.load(sources)
    built, sites = build_result(dags, len(problems))
    passed = PassedBefore(str(path), built.snapshot) if remember_trials else None
    if built.snapshot and not (passed and passed.is_recorded()):
        # A new interpreter would import Airflow again, which takes longer than most runs.
        is_slow_to_start = remember_trials and "airflow" in sys.modules
        (quick,) = trials.in_forks([distant]) if is_slow_to_start else [None]
        changes = find_changes(built, trials.in_forks, trials.in_interpreters, distant, quick=quick)
        problems += change_problems(changes, sites)
        if passed and not problems:
            passed.record()
    with stdout_to_stderr():
        problems += [each for plan in dags.registry.plans.values() for each in check_plan(plan)]
    project = Project(dags.registry, sources, [], dags.roots, dags.importer, built, trials)

    if not refresh:
        problems += twins.outdated
    if twins.problems or problems:
        problems = twins.problems + _outside(twins.blocked, problems)
    elif not (project.roots or may_be_empty):
        place = Span(str(path), 1) if path.is_file() else None
        raise DagError([Problem(f"no Dags found in {_shown(path)}", place, fix=_NO_DAGS)])
    if refresh and imported and not twins.problems:
        project.refreshed.extend(write_twins(twins.files))
    if problems:
        raise DagError(problems)
    return project


def _outside(blocked: set[str], problems: list[Problem]) -> list[Problem]:
    """Drop the problems in files that have no usable twin, since the bad twin causes them."""
    files = {*blocked, *map(twin_of_source, blocked)}
    return [problem for problem in problems if not (problem.span and problem.span.path in files)]


def _shown(path: Path) -> str:
    return "this folder" if path == Path.cwd() else shown_path(str(path))
