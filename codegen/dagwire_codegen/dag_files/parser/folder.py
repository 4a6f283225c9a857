"""Loads the files of one Dags folder, a few at a time, each in a process of its own."""

from __future__ import annotations

import gc
import os
import shutil
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from airflow import sdk, settings
from airflow.configuration import conf

from dagwire._problems import Problem
from dagwire._rebuilding.trial import BuildResult, import_time_machine
from dagwire._sites import Span
from dagwire.airflow._task import task_plans
from dagwire_codegen.dag_files.assets import assets_defined_in
from dagwire_codegen.dag_files.environment import import_folders
from dagwire_codegen.dag_files.parser import libraries
from dagwire_codegen.dag_files.parser.arguments import unstored_arguments
from dagwire_codegen.dag_files.parser.isolation import Died, in_a_copy
from dagwire_codegen.dag_files.parser.one_file import ParsedFile, serialized_form
from dagwire_codegen.dag_files.parser.stubs import expected_of_handlers
from dagwire_codegen.dag_files.parser.trials import build_result, with_changes
from dagwire_codegen.dag_files.results import IGNORE_FILE, DagFile, DagsFolder, LoadedDag, Request

_MOST_WORKERS = 8
_MOST_FILES_IN_A_BATCH = 10
_SECONDS_FOR_LIBRARIES = 300
_WARM_UP_ROUNDS = 8
"""Python rewrites a function after a few calls, which each copy would otherwise do again."""


def parse_folder(request: Request, scratch: Path) -> list[DagFile]:
    """Return the result for each file that `.airflowignore` lets through."""
    files = _not_ignored(request.folder, scratch / "outline")
    if request.preload:
        # If a library hangs, the alarm ends this process and the command retries without
        # preloading.
        signal.alarm(_SECONDS_FOR_LIBRARIES)
        libraries.preload(files, import_folders(request.folder))
        _warm_up()
        signal.alarm(0)
    import_time_machine()
    # Otherwise garbage collection in each fork would touch, and so copy, all of its memory.
    gc.freeze()
    gc.enable()
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(files))
    size = min(_MOST_FILES_IN_A_BATCH, len(files) // (2 * workers or 1) + 1)
    batches = [files[start : start + size] for start in range(0, len(files), size)]
    if workers < 2:
        return [file for batch in batches for file in _results(request, batch)]
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        return [file for found in pool.map(partial(_results, request), batches) for file in found]


def _not_ignored(folder: DagsFolder, outline: Path) -> list[Path]:
    """Return the files that `.airflowignore` lets through.

    Airflow is shown a copy of the folder with empty files, because the real one may hold a whole
    virtualenv.
    """
    names = {file: file.relative_to(folder.root) for file in folder.files}
    places = {parent / IGNORE_FILE for name in names.values() for parent in name.parents}
    rules = [place for place in places if (folder.root / place).is_file()]
    if not (rules and folder.obeys_ignore_files):
        return folder.files
    for name in names.values():
        (outline / name).parent.mkdir(parents=True, exist_ok=True)
        (outline / name).touch()
    for place in rules:
        shutil.copyfile(folder.root / place, outline / place)
    syntax = conf.get("core", "dag_ignore_file_syntax", fallback="glob")
    walk = import_module("airflow.utils.file").find_path_from_directory
    kept = set(walk(outline, IGNORE_FILE, syntax))
    return [file for file, name in names.items() if str(outline / name) in kept]


def _warm_up() -> None:
    """Do once what a process does for its first Dag: find providers, compile schemas and Jinja."""
    with suppress(Exception):  # If this fails, loading each file reports the same error.
        for _ in range(_WARM_UP_ROUNDS):
            dag = sdk.DAG("warm_up", schedule="@daily", params={"a": 1}, auto_register=False)
            sdk.BaseOperator(task_id="task", dag=dag)
            dag.get_template_env().parse("{{ params.a | ds }}")
            serialized_form(dag)


def _results(request: Request, paths: list[Path]) -> list[DagFile]:
    began = time.monotonic()
    loads = [_result(request, path) for path in paths]
    files = {file.path: file for file, _ in loads}
    if request.check and (with_dags := [load for load in loads if load[0].dags]):
        tried = with_changes(with_dags, request.folder.root, time.monotonic() - began)
        files |= {file.path: file for file in tried}
    return list(files.values())


def _result(request: Request, path: Path) -> tuple[DagFile, BuildResult]:
    seconds = settings.get_dagbag_import_timeout(str(path))
    answer = in_a_copy(partial(_loaded, request, path), seconds)
    if isinstance(answer, Died):
        problem = Problem(f"importing {path.name} {answer.how}", Span(str(path), 1))
        return DagFile(path, [], [problem], is_loaded=False), BuildResult({}, mistakes=1)
    file, built, imported = answer
    if request.preload:
        libraries.learn(imported)
    return file, built


def _loaded(request: Request, path: Path) -> tuple[DagFile, BuildResult, list[str]]:
    """Return the file's result, what to compare with another parse, and the modules it imported."""
    known = len(sys.modules)
    parsed = ParsedFile(path, request.folder.root, check=request.check)
    signal.alarm(0)
    site = parsed.made_at.site
    dags = [
        LoadedDag(
            dag.dag_id,
            site(dag).locate(),
            {task.task_id: site(task).locate() for task in dag.tasks},
            serialized if request.serialize else None,
            is_stock=not task_plans(dag),
            arguments=unstored_arguments(dag) if request.serialize else None,
            assets=assets_defined_in(serialized),
            stub_options=expected_of_handlers(dag),
        )
        for dag, serialized in parsed.dags
    ]
    problems = [
        problem.located() for problem in (*parsed.failures, *parsed.warnings, *parsed.findings)
    ]
    built = build_result(parsed)
    file = DagFile(path, dags, problems, not parsed.failures, parsed.is_guessed, built.snapshot)
    return file, built, list(sys.modules)[known:]
