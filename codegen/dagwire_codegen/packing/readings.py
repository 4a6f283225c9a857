"""Finds what a project's Dags take from the machine that packs them."""

from __future__ import annotations

import os
import sys
import time
from functools import partial
from importlib import metadata
from pathlib import Path
from types import ModuleType

from dagwire._planner.operator_checks import operator_errors
from dagwire._rebuilding.snapshot import Snapshot
from dagwire._rebuilding.trial import BuildResult, Conditions
from dagwire_codegen.checks.machine import NOT_FROM_AN_INDEX, Disguise, Ownership, Reading, watching
from dagwire_codegen.checks.trials import ProjectTrials
from dagwire_codegen.loading import Project, load_project
from dagwire_codegen.terminal.text import first_of

_MOST_SPARED = 4
_MOST_NAMED = 5


def load_watched(path: Path, folder: str, libraries: str) -> tuple[Project, list[Reading]]:
    """Load the project in `folder`, and say what of this machine its Dags may depend on.

    Whatever the team's own code reads counts. Most libraries read settings of their own as they
    are imported, so those count only if the Dags change when the machine looks different. So does
    whatever compiled code may have read, which nothing can watch.
    """
    ownership = Ownership((folder, libraries), _own_libraries(libraries))
    with watching(ownership) as readings:
        # No call of `to_dag` adds macros or a search path to a bundle's Dag.
        check_plan = partial(operator_errors, is_final=True)
        project = load_project(path, refresh=False, check_plan=check_plan)
    suspects = [*_compiled_code(libraries), *readings.by_libraries]
    if readings.by_users or not suspects:
        return project, [_named_briefly(reading, libraries) for reading in readings.by_users]
    disguise = Disguise(ownership, frozenset(readings.opened), "changed")
    is_same = _is_same_elsewhere(project.built.snapshot, project.trials, disguise)
    return project, [] if is_same else suspects


def _compiled_code(libraries: str) -> list[Reading]:
    """Return one reading for the compiled libraries that the build imported, if there are any."""
    # Not getattr: it would wake lazy modules.
    modules = [vars(each) for each in list(sys.modules.values()) if type(each) is ModuleType]
    files = [Path(str(module.get("__file__"))) for module in modules]
    compiled = (file for file in files if file.suffix == ".so" and file.is_relative_to(libraries))
    names = {file.relative_to(libraries).parts[0].partition(".")[0] for file in compiled}
    listed = first_of(sorted(names - {"msgspec"}), _MOST_NAMED)
    what = f"a database, the network or an outside file (in the compiled code of {listed})"
    return [Reading(None, what)] if names - {"msgspec"} else []


def _named_briefly(reading: Reading, libraries: str) -> Reading:
    """Leave the cache's folder out of the path of a library's file."""
    place = reading.place
    short = place and place._replace(path=place.path.removeprefix(libraries + os.sep))
    return reading._replace(place=short)


def _is_same_elsewhere(snapshot: Snapshot, trials: ProjectTrials, changed: Disguise) -> bool:
    def built_under(disguise: Disguise) -> BuildResult | None:
        # Given a made-up HOME, a library would make a folder of that name in the project.
        conditions = Conditions(time.time(), None, seed=1, side_effects=trials.needed_side_effects)
        (built,) = trials.in_interpreters([conditions], disguise)
        return built

    built = built_under(changed)
    if built and not built.mistakes:
        return built.snapshot == snapshot
    # Either the build needs what is hidden, or a library refuses a value that it does not expect.
    unset = built_under(changed._replace(variables="unset"))
    if unset is None or unset.snapshot != snapshot:
        return False
    spared: frozenset[str] = frozenset()
    while built and built.suspect and len(spared) < _MOST_SPARED:
        spared |= {built.suspect}
        built = built_under(changed._replace(spared=spared))
    return built is None or bool(built.mistakes) or built.snapshot == snapshot


def _own_libraries(libraries: str) -> tuple[str, ...]:
    """Return the code that was installed from a path, a URL or git, and not from an index."""
    return tuple(
        {
            os.path.join(libraries, file)
            for distribution in metadata.distributions(path=[libraries])
            if distribution.read_text(NOT_FROM_AN_INDEX) is not None
            for file in distribution.files or ()
            if file.suffix == ".py"
        }
    )
