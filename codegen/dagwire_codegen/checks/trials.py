"""Builds a project again in other processes, to see whether its Dags come out the same."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from dagwire._rebuilding.comparing import distant_conditions
from dagwire._rebuilding.forking import ForkedTrials
from dagwire._rebuilding.trial import BuildResult, Conditions
from dagwire_codegen.checks import interpreters
from dagwire_codegen.checks.machine import Disguise
from dagwire_codegen.checks.trial_process import Recipe, build

_LEAST_PATIENCE_SECONDS = 30
_MOST_AT_ONCE = 4


class ProjectTrials:
    """Makes a project's trials.

    Create it before the real build, which may change the environment, folder or `sys.path`.
    """

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._surroundings = dict(os.environ), os.getcwd(), list(sys.path)
        self._forks = ForkedTrials(self._build_again)
        self._made = time.monotonic()
        self._patience: float | None = None
        self._begun: subprocess.Popen[bytes] | None = None
        self.needed_side_effects = False
        """Whether a trial was allowed side effects, because the project does not build without."""

    def begin_first(self) -> Conditions:
        """Return the first trial's conditions. If an interpreter is ready, it starts on them now.

        The caller's next trial in an interpreter must have these conditions.
        """
        conditions = distant_conditions()
        self._begun = interpreters.started_early()
        if self._begun:
            self._ask(self._begun, conditions, None)
        return conditions

    def in_forks(self, all_conditions: Sequence[Conditions]) -> Iterator[BuildResult | None]:
        """Yield the result under each of the conditions, from a copy of this process."""
        return self._forks(all_conditions)

    def in_interpreters(
        self, all_conditions: Sequence[Conditions], disguise: Disguise | None = None
    ) -> Iterator[BuildResult | None]:
        """Yield the result under each of the conditions, from a few new interpreters at once."""
        # A build that waits for the stopped clock would never end.
        real_build = time.monotonic() - self._made
        self._patience = self._patience or _LEAST_PATIENCE_SECONDS + 5 * real_build
        are_harmless = not any(conditions.side_effects for conditions in all_conditions)
        self.needed_side_effects |= not (are_harmless or disguise)
        at_once = min(os.cpu_count() or 1, _MOST_AT_ONCE) if are_harmless else 1
        running: deque[subprocess.Popen[bytes]] = deque()
        with ExitStack() as cleanup:
            for conditions in all_conditions:
                process = interpreters.interpreter(conditions.seed, *self._surroundings)
                cleanup.callback(interpreters.stop, process)
                running.append(process)
                if process is not self._begun:
                    self._ask(process, conditions, disguise)
                if len(running) == at_once:
                    yield self._answer(running.popleft())
            yield from map(self._answer, running)

    def _ask(
        self, process: subprocess.Popen[bytes], conditions: Conditions, disguise: Disguise | None
    ) -> None:
        assert process.stdin
        with suppress(BrokenPipeError):
            pickle.dump((self._recipe, conditions, disguise), process.stdin)
            process.stdin.flush()

    def _build_again(self) -> BuildResult:
        os.chdir(self._surroundings[1])
        return build(self._recipe)

    def _answer(self, process: subprocess.Popen[bytes]) -> BuildResult | None:
        try:
            answer, _ = process.communicate(timeout=self._patience)
        except subprocess.TimeoutExpired:
            return None
        built: BuildResult | None = pickle.loads(answer) if answer else None
        return built
