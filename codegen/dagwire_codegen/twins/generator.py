"""The generator: sources in, files and problems out. It writes nothing and runs no user code."""

from __future__ import annotations

import os
import re
import warnings
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from dagwire._problems import DagError, Problem, in_source_order, shown_path
from dagwire._sites import Span
from dagwire_codegen.sources import (
    TWIN_SUFFIX,
    Read,
    has_twin_header,
    source_of_twin,
    twin_of_source,
)
from dagwire_codegen.twins.names import Resolver
from dagwire_codegen.twins.stamp import State, state_of
from dagwire_codegen.twins.survey import Survey, Surveyor

_MENTIONS_US = re.compile(rb"dagwire|Builder\.(?:Dag|Task)")
_RUN_GEN = "run `dagwire gen`"
_COMPLAINTS = {
    "missing": "{source} has no twin: {twin} is missing",
    "stale": "{twin} is stale: it no longer matches {source}",
    "edited": "{twin} was edited by hand, so it is stale",
}


class Change(NamedTuple):
    """`content` is None for a twin to remove. `reason` is what `--check` reports."""

    path: str
    content: bytes | None
    reason: Problem


class Generated(NamedTuple):
    """`sources` use dagwire; one with problems has no change. `fresh` twins need none."""

    sources: list[str]
    changes: list[Change]
    fresh: list[str]
    problems: list[Problem]


def generate(
    paths: Iterable[str],
    read: Read,
    library_folders: Iterable[str] = (),
    *,
    check_all_options: bool = True,
) -> Generated:
    """Work out the twins of the files at these absolute paths, and of their base classes.

    Without `check_all_options`, a source whose twin is fresh has its options left to the build.
    """
    run = _Run(read, Resolver(read, list(library_folders)), check_all_options)
    with warnings.catch_warnings(action="ignore"):  # About the user's escapes, from the parsers.
        run.visit_all(paths)
    return run.result._replace(problems=in_source_order(run.result.problems))


class _Run:
    def __init__(self, read: Read, resolver: Resolver, check_all_options: bool) -> None:
        self._read = read
        self._resolver = resolver
        self._surveyor = Surveyor(resolver)
        self._check_all_options = check_all_options
        self._pending: deque[str] = deque()
        self.result = Generated([], [], [], [])

    def visit_all(self, paths: Iterable[str]) -> None:
        for path in paths:
            is_twin = path.endswith(TWIN_SUFFIX) and has_twin_header(self._read(path) or b"")
            self._pending.append(source_of_twin(path) if is_twin else path)
        visited = set()
        while self._pending:
            if (path := self._pending.popleft()) not in visited:
                visited.add(path)
                self._visit(path)

    def _visit(self, path: str) -> None:
        twin_path = twin_of_source(path)
        content = self._read(path) or b""
        has_twin = has_twin_header(self._read(twin_path) or b"")
        ours = has_twin or _MENTIONS_US.search(content)
        if not (ours or (b"class" in content and b"@" in content)):
            return
        problems: list[Problem] = []
        try:
            module = self._resolver.outline(path)
            survey = module and self._surveyor.survey(module)
            if survey and survey.interface.classes:
                ours = True
                self._update(survey, twin_path)
            elif has_twin:
                self._remove(path, twin_path)
        except RecursionError:
            problems = [Problem("types, aliases or base classes nest too deeply", Span(path, 1))]
        except DagError as error:
            problems = error.problems
        if ours:  # Someone else's broken script is no reason to stop.
            self.result.sources.append(path)
            self.result.problems.extend(problems)

    def _update(self, survey: Survey, twin_path: str) -> None:
        interface = survey.interface
        site = interface.classes[0].site
        if not interface.module.stem.isidentifier():
            if any(declared.wiring for declared in interface.classes):
                message = "Python cannot import a twin for this file, because of the file's name"
                fix = "rename the file, using letters, digits and underscores"
                raise DagError([Problem(message, site, fix=fix)])
            return
        problems = [*survey.problems]
        for base in survey.needs:
            if not _is_installed(base.path):
                self._pending.append(base.path)
            elif self._read(twin_of_source(base.path)) is None:
                message = f"a base class comes from {base.source.module}, which ships no twin"
                problems.append(Problem(message, site, fix=f"{_RUN_GEN} in that package's source"))
        state = state_of(self._read(twin_path), interface.digest())
        if self._check_all_options or state != "fresh":
            problems += survey.option_problems
        if state == "foreign":
            message = f"this hand-written file is where the twin of {shown_path(site.path)} goes"
            problems.append(Problem(message, Span(twin_path, 1), fix="rename one of the two"))
        self.result.problems.extend(problems)
        if state == "fresh":
            self.result.fresh.append(twin_path)
            return
        # Imported here because libcst and jinja2 take longer to load than a whole check may.
        from dagwire_codegen.twins.rendering import render

        content = render(interface)
        if not problems:
            self.result.changes.append(Change(twin_path, content, _reason(state, site, twin_path)))

    def _remove(self, path: str, twin_path: str) -> None:
        twin, source = os.path.basename(twin_path), os.path.basename(path)
        why = "is gone" if self._read(path) is None else "declares no Dag or task"
        message = f"{twin} is orphaned: {source} {why}"
        reason = Problem(message, Span(twin_path, 1), fix=f"{_RUN_GEN} to remove it")
        self.result.changes.append(Change(twin_path, None, reason))


def _reason(state: State, site: Span, twin_path: str) -> Problem:
    twin, source = os.path.basename(twin_path), os.path.basename(site.path)
    message = _COMPLAINTS[state].format(twin=twin, source=source)
    return Problem(message, Span(twin_path, 1) if state == "edited" else site, fix=_RUN_GEN)


def _is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
