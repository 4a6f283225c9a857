"""Loads the Dags of one side of a diff, and answers questions about them."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import dagwire
from dagwire._model.plan import DagPlan
from dagwire._planner.needs_airflow import airflow_needs
from dagwire._problems import DagError, Problem, collecting
from dagwire._project import ProjectDags
from dagwire._serialization import serialize_dag
from dagwire._serialization.encoding import Json
from dagwire_codegen.checks.trial_process import Recipe
from dagwire_codegen.dag_files.environment import parser_environment
from dagwire_codegen.dag_files.finding import find_dags_folders, is_stock_file
from dagwire_codegen.dag_files.loader import has_airflow, loading
from dagwire_codegen.dag_files.results import THE_DAG, DagFile, DagsFolder
from dagwire_codegen.diffing import run_inputs, stored_results
from dagwire_codegen.diffing.outline import DagOutline, outline_of
from dagwire_codegen.diffing.run_inputs import Refusal, RunInputs
from dagwire_codegen.diffing.sides import Side, top_of
from dagwire_codegen.diffing.stored_results import Stored, Unreadable
from dagwire_codegen.discovery.candidates import dag_sources
from dagwire_codegen.loading import top_folder
from dagwire_codegen.sources import holds_sources, import_roots
from dagwire_codegen.twins import twins_under, write_twins

_NO_AIRFLOW = "Airflow is not installed"
_NEEDS_AIRFLOW = re.compile(r"No module named '(airflow|cosmos)\b|needs Apache Airflow")


class Unloaded(NamedTuple):
    """A file whose Dags may be missing from the comparison."""

    file: str
    """From the side's own folder."""
    line: int | None
    why: str
    is_error: bool
    """False if the file may be right, and only cannot be loaded on this machine."""


class Loaded(NamedTuple):
    """What one side holds."""

    dags: dict[str, DagOutline]
    unloaded: list[Unloaded]
    with_types: set[str]
    """The ids of the Dags whose edges have types."""


class SideLoader:
    """Holds one side's Dags. `load` changes the process, so only a SideProcess may call it."""

    def __init__(self, side: Side, newer: Side, scratch: Path) -> None:
        self.side, self._scratch = side, scratch
        self._newer_folder = newer.original_folder
        self._plans: dict[str, DagPlan] = {}
        self._unloaded: list[Unloaded] = []

    def load(self) -> Loaded:
        """Load the dagwire Dags and Airflow's Dag files. One that fails leaves the others."""
        sys.dont_write_bytecode = True
        os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
        self._scratch.mkdir()
        for folder in self.side.missing_submodules:
            if folder.is_relative_to(self.side.path):
                why = "this clone lacks that commit of the submodule; fetch it"
                self._unloaded.append(Unloaded(self._name_of(folder), None, why, False))
        serialized: dict[str, Any] = {}
        if self.side.path.exists():
            with collecting() as problems:
                serialized = self._serialized_dags()
            self._note(problems)
        moves = [(re.compile(re.escape(a) + r"(?![\w.-])"), b) for a, b in self._moves() if a != b]

        def moved(value: Any) -> Any:
            text = json.dumps(value, ensure_ascii=False)
            for folder, other in moves:
                text = folder.sub(other.replace("\\", r"\\"), text)
            return json.loads(text)

        dags = {id: outline_of(dag, self._plans.get(id), moved) for id, dag in serialized.items()}
        return Loaded(dags, list(dict.fromkeys(self._unloaded)), set(self._plans))

    def stored_results(self, dag_ids: Iterable[str]) -> dict[str, dict[str, Stored]]:
        """Return examples of what each task of these Dags may have stored."""
        return {id: stored_results.examples_of(self._entered(id)) for id in dag_ids}

    def failures(self, stored: dict[str, dict[str, Stored]]) -> dict[str, list[Unreadable]]:
        """Give those examples to this side's tasks, and return the ones that they cannot read."""
        return {id: stored_results.failures(self._entered(id), own) for id, own in stored.items()}

    def run_inputs(self, schemas: dict[str, dict[str, Json]]) -> dict[str, RunInputs]:
        """Return examples of what runs were started with, given each Dag's params by its id."""
        sent = run_inputs.sent_types(self._plans.values())
        return {id: run_inputs.inputs_of(self._plan(id), own, sent) for id, own in schemas.items()}

    def refusals(
        self, given: dict[str, RunInputs], schemas: dict[str, dict[str, Json]]
    ) -> dict[str, list[Refusal]]:
        """Give those examples to this side's Dags, and return the ones that they cannot read."""
        return {
            id: list(run_inputs.refusals(self._plan(id), schemas[id], own))
            for id, own in given.items()
        }

    def _plan(self, dag_id: str) -> DagPlan | None:
        return self._entered(dag_id) if dag_id in self._plans else None

    def _entered(self, dag_id: str) -> DagPlan:
        self._project.enter(dag_id)
        return self._plans[dag_id]

    def _serialized_dags(self) -> dict[str, Any]:
        self._import_from_this_side()
        twins = twins_under(self.side.path)
        folders = find_dags_folders(self.side.path)
        files = [file for folder in folders for file in folder.files]
        if twins.files and has_airflow() and not all(map(is_stock_file, files)):
            self._put_twins_on_disk()
            twins, folders = twins_under(self.side.path), find_dags_folders(self.side.path)
        path = self.side.path
        self._note(twins.problems)
        settings_from = folders[0] if folders else DagsFolder(top_folder(path), [])
        os.environ.update(parser_environment(settings_from, self._scratch))
        if not has_airflow():
            self._note_files(files)
            folders = []
        with loading(folders, serialize=True) as wait:
            is_stock = files == [path] and is_stock_file(path)
            sources = [] if is_stock else dag_sources(path, twins.with_dags)
            recipe = Recipe(sources, import_roots(top_folder(path)), twins.files | twins.drafts)
            self._project = ProjectDags(recipe.importer())
            with collecting() as problems:
                self._project.load(sources)
                self._plans = self._project.registry.plans
            self._note(problems)
            serialized = self._from_files(wait())
        # A `to_dag` file's version of a Dag wins, because it can add options.
        for id in sorted(self._plans.keys() - serialized.keys()):
            with collecting() as problems:
                serialized[id] = _serialized(self._entered(id))
            self._note(problems)
        return serialized

    def _import_from_this_side(self) -> None:
        """Make an editable install, PYTHONPATH and relative paths lead to this side's files."""
        side = self.side
        is_copy = side.top != side.original_top
        in_use = side.original_top if is_copy else top_of(Path.cwd())
        ours = Path(dagwire.__file__).parents[2]

        def here(text: str) -> str:
            folder = Path(text).resolve()
            is_installed = (
                folder.is_relative_to(Path(sys.prefix).resolve()) or folder.parent == ours
            )
            if is_installed or not folder.is_relative_to(in_use):
                return str(folder)
            moved = side.top / folder.relative_to(in_use)
            return str(moved if moved.is_dir() else folder)

        sys.path[:] = map(here, sys.path)
        os.chdir(here("."))

    def _put_twins_on_disk(self) -> None:
        """Write fresh twins into a copy of the project, as Airflow imports them from files."""
        if self.side.top == self.side.original_top:
            copy = self._scratch / "copy" / self.side.top.name

            def left_out(parent: str, names: list[str]) -> list[str]:
                paths = (Path(parent, name) for name in names)
                return [
                    path.name
                    for path in paths
                    if not (path.is_file() or (path.is_dir() and holds_sources(path)))
                    or self._scratch.is_relative_to(path.resolve())
                ]

            with suppress(shutil.Error):  # A Dag that needs an unreadable file will say so.
                shutil.copytree(self.side.top, copy, ignore=left_out)
            self.side = self.side.copied_to(copy)
            self._import_from_this_side()
        files = twins_under(self.side.path).files
        top = self.side.top.resolve()  # A link may lead out of the copy.
        write_twins({p: text for p, text in files.items() if Path(p).resolve().is_relative_to(top)})

    def _from_files(self, files: list[DagFile]) -> dict[str, Any]:
        for file in files:
            errors = [problem for problem in file.problems if not problem.is_warning]
            self._note(errors or ([] if file.is_loaded else file.problems[:1]))
        return {
            dag.id: _joined(dag.serialized, dag.arguments) for file in files for dag in file.dags
        }

    def _note_files(self, files: list[Path]) -> None:
        self._unloaded += [
            Unloaded(self._name_of(file), None, _NO_AIRFLOW, False) for file in files
        ]

    def _note(self, problems: list[Problem]) -> None:
        for problem in problems:
            span = problem.span
            path = Path(span.path) if span else self.side.path
            if not has_airflow() and _NEEDS_AIRFLOW.search(problem.message):
                self._note_files([path])
                continue
            why = problem.message.replace(str(self.side.top), str(self.side.original_top))
            line = span.line if span else None
            self._unloaded.append(Unloaded(self._name_of(path), line, why, not problem.is_warning))

    def _name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.side.folder)

    def _moves(self) -> list[tuple[str, str]]:
        """Return how to rewrite folders, so that a path made from `__file__` is no difference."""
        side, newer = self.side, self._newer_folder
        folder = side.original_folder
        moves = [(side.top, side.original_top)]
        if not newer.is_relative_to(folder):
            is_same_layout = folder.name == newer.name and not newer.is_relative_to(folder.parent)
            moves.append((folder.parent, newer.parent) if is_same_layout else (folder, newer))
        return [(str(source), str(target)) for source, target in moves]


def _serialized(plan: DagPlan) -> dict[str, Any]:
    need = next(airflow_needs(plan), None)
    if need is None:
        return serialize_dag(plan, terse=True)
    if not has_airflow():
        raise DagError([Problem(f"the Dag {plan.id!r} needs Apache Airflow", need.site)])
    from dagwire.airflow._bundled import bundled_dag
    from dagwire.airflow._stored import stored_dag
    from dagwire_codegen.dag_files.parser.arguments import unstored_arguments

    return _joined(stored_dag(plan), unstored_arguments(bundled_dag(plan, None)))


def _joined(serialized: Any, arguments: Any) -> dict[str, Any]:
    """Return a serialized Dag that also has the other arguments of the Dag and of each operator."""
    for entry in serialized["dag"]["tasks"]:
        entry["__var"] = arguments[entry["__var"]["task_id"]] | entry["__var"]
    return {**serialized, "dag": arguments[THE_DAG] | serialized["dag"]}
