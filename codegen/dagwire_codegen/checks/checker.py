"""The steps of `dagwire check`, for dagwire's Dags and for Airflow's own Dag files."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dagwire._model.plan import DagPlan
from dagwire._planner.operator_checks import has_operators, operator_problems
from dagwire._problems import Problem, collecting, in_source_order, shown_path
from dagwire._registry import Registry
from dagwire_codegen.checks.cluster_schedules import schedule_warnings
from dagwire_codegen.checks.shared import shared_by
from dagwire_codegen.checks.unrendered import unrendered_templates
from dagwire_codegen.dag_files.finding import find_dags_folders, is_stock_file
from dagwire_codegen.dag_files.loader import has_airflow, loading
from dagwire_codegen.dag_files.results import DagFile
from dagwire_codegen.loading import Project, load_project
from dagwire_codegen.terminal import counted


class Report(NamedTuple):
    """What `dagwire check` prints."""

    problems: list[Problem]
    counts: list[str]
    """Such as "2 Dags"."""
    remarks: list[str]


def run_checks(path: Path) -> Report:
    """Check what is under `path`. Airflow's files load in other processes meanwhile."""
    folders = find_dags_folders(path)
    paths = [file for folder in folders for file in folder.files]
    remarks = []
    if paths and not has_airflow():
        what = f"{shown_path(str(paths[0]))} was"
        what = f"{len(paths)} Airflow Dag files were" if paths[1:] else what
        remarks.append(f"{what} not checked, as Airflow is not installed")
        folders = []
    project = None
    warnings: list[Problem] = []
    with loading(folders, check=True) as wait:
        dag_files = cache(wait)

        def check_plan(plan: DagPlan) -> list[Problem]:
            found = [
                *unrendered_templates(plan),
                *schedule_warnings(plan),
                *_operator_problems(plan, dag_files),
            ]
            warnings.extend(problem for problem in found if problem.is_warning)
            return [problem for problem in found if not problem.is_warning]

        with collecting() as problems:
            if paths != [path] or not is_stock_file(path):
                project = load_project(path, False, may_be_empty=bool(paths), check_plan=check_plan)
        files = dag_files()
    # A `to_dag` file would only repeat the project's mistakes, or fail on an outdated twin.
    shown = [file for file in files if not problems or is_stock_file(file.path)]
    problems += [*warnings, *(problem for file in shown for problem in file.problems)]
    if files:
        problems += shared_by(project.registry if project else Registry()).problems(files)
    problems = _once_for_each_place(problems)
    counts = _counts(project, files, problems)
    if not (counts or remarks):
        fix = "see whether .airflowignore hides them"
        problems.append(Problem(f"no Dags found in {shown_path(str(path))}", fix=fix))
    return Report(problems, counts, remarks)


def _operator_problems(plan: DagPlan, dag_files: Callable[[], list[DagFile]]) -> list[Problem]:
    """Check the operators of a Dag, unless a `to_dag` file has, with the keywords that it adds."""
    if not has_operators(plan):
        return []
    if any(dag.id == plan.id and not dag.is_stock for file in dag_files() for dag in file.dags):
        return []
    # A `to_dag` file that failed may have been about to add them.
    is_final = all(file.is_loaded or is_stock_file(file.path) for file in dag_files())
    return operator_problems(plan, is_final=is_final)


def _once_for_each_place(problems: list[Problem]) -> list[Problem]:
    """Drop repeats: a broken helper fails in the same way for each file that imports it."""
    distinct: dict[object, Problem] = {}
    for problem in in_source_order(problems):
        cause = problem.message.partition(" raised ")[2] or problem.message
        distinct.setdefault((problem.span, cause, problem.is_warning), problem)
    return list(distinct.values())


def _counts(project: Project | None, files: list[DagFile], problems: list[Problem]) -> list[str]:
    sizes = {dag.id: len(dag.task_sites) for file in files for dag in file.dags}
    if project:
        sizes |= {id: len(plan.tasks) for id, plan in project.registry.plans.items()}
    own = {source.path for source in project.sources} if project else set()
    entries = [f for f in files if f.path not in own and not is_stock_file(f.path)]
    others = {
        "stub handler": len(project.registry.handlers) if project else 0,
        "to_dag file": len(entries),
        "warning": len(problems),
    }
    counts = [counted(len(sizes), "Dag"), counted(sum(sizes.values()), "task")] if sizes else []
    return counts + [counted(count, what) for what, count in others.items() if count]
