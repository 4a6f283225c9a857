"""What runs in a trial's own interpreter: one build of the project, as the command made it."""

from __future__ import annotations

import os
import pickle
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from dagwire._problems import collecting
from dagwire._project import ProjectDags, Source
from dagwire._rebuilding.snapshot import Sites, snapshot_of
from dagwire._rebuilding.trial import BuildResult, import_time_machine, run_trial
from dagwire_codegen.checks.machine import Disguise, disguised
from dagwire_codegen.discovery.importer import SourceImporter


class Recipe(NamedTuple):
    """All that is needed to build a project's Dags, in this process or another."""

    sources: list[Source]
    shared_roots: list[Path]
    unwritten_twins: dict[str, bytes | None]

    def importer(self) -> SourceImporter:
        """Make the project importable, in place of any that this process loaded before."""
        return SourceImporter(self.shared_roots, self.unwritten_twins)


def build_result(dags: ProjectDags, mistakes: int) -> tuple[BuildResult, Sites]:
    """Describe a build for comparing. Refused Dags count too, so that all mistakes show at once."""
    snapshot, sites = snapshot_of(dags.registry.definitions)
    return BuildResult(snapshot, mistakes), sites


def main() -> None:
    """Read a recipe and conditions on stdin, and write the result on stdout."""
    import_time_machine()  # Import it early, while the command prepares the request.
    recipe, conditions, disguise = pickle.load(sys.stdin.buffer)
    with open(os.dup(1), "wb") as answer:
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)
        pickle.dump(run_trial(conditions, lambda: build(recipe, disguise)), answer)
    os._exit(0)  # The project's threads and exit handlers belong to the real build.


def build(recipe: Recipe, disguise: Disguise | None = None) -> BuildResult:
    """Import the project anew in this process, which must be a trial's."""
    dags = ProjectDags(recipe.importer())
    with ExitStack() as stack, collecting() as problems:
        misled = stack.enter_context(disguised(disguise)) if disguise else []
        dags.load(recipe.sources)
    built, _ = build_result(dags, len(problems))
    return built._replace(suspect=misled[-1]) if problems and misled else built
