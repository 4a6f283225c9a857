"""Loads Dag files again under other conditions, to see whether their Dags come out the same."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir
from functools import partial
from pathlib import Path

from dagwire._problems import Problem
from dagwire._rebuilding.comparing import distant_conditions, find_changes
from dagwire._rebuilding.forking import ForkedTrials
from dagwire._rebuilding.trial import BuildResult, Conditions, run_trials
from dagwire._sites import Span, is_ours
from dagwire_codegen.dag_files.changes import problems_of, stored_parts
from dagwire_codegen.dag_files.parser.isolation import Died, in_a_copy
from dagwire_codegen.dag_files.parser.libraries import is_library
from dagwire_codegen.dag_files.parser.one_file import ParsedFile
from dagwire_codegen.dag_files.results import DagFile

_LEAST_PATIENCE_SECONDS = 30
_PATIENCE_FOR_EACH_SECOND = 20
"""A trial is slower than the real load, and a file can need a dozen."""


def build_result(parsed: ParsedFile) -> BuildResult:
    """Describe what Airflow would store of the file."""
    return BuildResult(
        stored_parts(serialized for _, serialized in parsed.dags), len(parsed.failures)
    )


def with_changes(
    loads: list[tuple[DagFile, BuildResult]], root: Path, seconds: float
) -> list[DagFile]:
    """Return the files, each with a problem for what would be different at its next parse.

    To copy this process takes longer than to load a file. So the first trials share one copy, and
    only a file that comes out differently there is tried in copies of its own.

    Args:
        loads: Each file with the result of its real load.
        seconds: How long the real loads took in all.
    """
    distant = distant_conditions()
    patience = _LEAST_PATIENCE_SECONDS + _PATIENCE_FOR_EACH_SECOND * seconds
    builds = [partial(_load_and_forget, file.path, root) for file, _ in loads]
    together = in_a_copy(partial(run_trials, distant, builds), patience / 2)
    quick = [None] * len(loads) if isinstance(together, Died) else together
    return [
        _tried(file, first, seen, distant, ForkedTrials(build, patience))
        for (file, first), seen, build in zip(loads, quick, builds, strict=True)
    ]


def _tried(
    file: DagFile,
    first: BuildResult,
    quick: BuildResult | None,
    distant: Conditions,
    forks: ForkedTrials,
) -> DagFile:
    builds = [quick]

    def noted(all_conditions: Sequence[Conditions]) -> Iterator[BuildResult | None]:
        for built in forks(all_conditions):
            builds.append(built)
            yield built

    problems = problems_of(
        find_changes(first, noted, None, distant, quick=quick, may_act=True), file
    )
    whole = [built for built in builds if built and built.mistakes <= first.mistakes]
    if not whole:
        message = f"{file.path.name} did not load a second time, so it was not checked for changes"
        fix = "move connections, subprocesses and slow work from import time into tasks"
        problems.append(Problem(message, Span(str(file.path), 1), fix=fix, is_warning=True))
    uses_sets = not problems and any(built.uses_sets for built in whole)
    return file._replace(problems=file.problems + problems, uses_sets=uses_sets)


def _load_and_forget(path: Path, root: Path) -> BuildResult:
    """Load the file, and then undo the changes that could affect the next file."""
    modules, import_path, environment = set(sys.modules), list(sys.path), dict(os.environ)
    with chdir(os.getcwd()):
        built = build_result(ParsedFile(path, root))
    new = sys.modules.keys() - modules
    for name in [name for name in new if not (is_library(name) or is_ours(name))]:
        del sys.modules[name]
    sys.path[:] = import_path
    if os.environ != environment:
        os.environ.clear()
        os.environ.update(environment)
    return built
