"""Judges each source's twin: fresh, or why not. It loads neither libcst nor jinja2."""

from __future__ import annotations

import os
import re
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dagwire._problems import DagError, Problem, shown_path
from dagwire._sites import Span
from dagwire_codegen.sources import (
    TWIN_FILE_SUFFIX,
    Read,
    has_twin_header,
    source_of_twin,
    twin_of_source,
)
from dagwire_codegen.twins.interface import Interface
from dagwire_codegen.twins.names import Resolver
from dagwire_codegen.twins.stamp import state_of
from dagwire_codegen.twins.survey import Survey, Surveyor

TOO_DEEP = "types, aliases or base classes nest too deeply"
# Syntax trees are large, so we start afresh this often, and parse shared modules again.
_FILES_PER_BATCH = 100
_MENTIONS_US = re.compile(rb"dagwire|Builder\.(?:Dag|Task)")
_RUN_GEN = "run `dagwire gen`"
_COMPLAINTS = {
    "missing": "{source} has no twin: {twin} is missing",
    "stale": "{twin} is stale: it no longer matches {source}",
    "edited": "{twin} was edited by hand, so it is stale",
}


class Verdict(NamedTuple):
    """On one source that uses dagwire.

    `interface` is None if it gets no twin. `outdated` says why its twin must change, if it must.
    """

    source: str
    problems: list[Problem]
    interface: Interface | None = None
    outdated: Problem | None = None


def review(
    paths: Iterable[str], read: Read, library_folders: list[str], check_all_options: bool
) -> Iterator[Verdict]:
    """The files at these absolute paths, and those of their base classes.

    Without `check_all_options`, a source whose twin is fresh has its options left to the build.
    """
    pending = deque(
        source_of_twin(path)
        if path.endswith(TWIN_FILE_SUFFIX) and has_twin_header(read(path) or b"")
        else path
        for path in paths
    )
    visited: set[str] = set()
    while pending:
        if (path := pending.popleft()) in visited:
            continue
        if len(visited) % _FILES_PER_BATCH == 0:
            reviewer = _Reviewer(read, library_folders, check_all_options, pending)
        visited.add(path)
        with warnings.catch_warnings(action="ignore"):  # The parser's, about the user's escapes.
            verdict = reviewer.verdict(path)
        if verdict:
            yield verdict


class _Reviewer:
    def __init__(
        self, read: Read, library_folders: list[str], check_all_options: bool, pending: deque[str]
    ) -> None:
        self._read = read
        self._resolver = Resolver(read, library_folders)
        self._surveyor = Surveyor(self._resolver)
        self._check_all_options = check_all_options
        self._pending = pending

    def verdict(self, path: str) -> Verdict | None:
        content = self._read(path) or b""
        has_twin = has_twin_header(self._read(twin_of_source(path)) or b"")
        ours = has_twin or _MENTIONS_US.search(content)
        if not (ours or (b"class" in content and b"@" in content)):
            return None
        try:
            module = self._resolver.outline(path)
            survey = self._surveyor.survey(module) if module else None
        except (DagError, RecursionError) as error:
            too_deep = [Problem(TOO_DEEP, Span(path, 1))]
            # Someone else's broken script is no reason to stop.
            return Verdict(path, getattr(error, "problems", too_deep)) if ours else None
        if survey and survey.interface.classes:
            return self._on_twin(path, survey)
        if has_twin:
            return self._on_orphan(path, source_exists=module is not None)
        return Verdict(path, []) if ours else None

    def _on_twin(self, path: str, survey: Survey) -> Verdict:
        interface, twin = survey.interface, twin_of_source(path)
        site = interface.classes[0].site
        if not interface.module.stem.isidentifier():
            message = "Python cannot import a twin for this file, because of the file's name"
            fix = "rename the file, using letters, digits and underscores"
            is_wired = any(declared.wiring for declared in interface.classes)
            return Verdict(path, [Problem(message, site, fix=fix)] if is_wired else [])
        problems = [*survey.problems]
        for base in survey.needs:
            if not _is_installed(base.path):
                self._pending.append(base.path)
            elif self._read(twin_of_source(base.path)) is None:
                message = f"a base class comes from {base.source.module}, which ships no twin"
                problems.append(Problem(message, site, fix=f"{_RUN_GEN} in that package's source"))
        state = state_of(self._read(twin), interface.digest())
        if self._check_all_options or state != "fresh":
            problems += survey.option_problems
        if state == "foreign":
            message = f"this hand-written file is where the twin of {shown_path(path)} goes"
            problems.append(Problem(message, Span(twin, 1), fix="rename one of the two"))
        if state not in _COMPLAINTS:
            return Verdict(path, problems, interface)
        names = {"twin": os.path.basename(twin), "source": os.path.basename(path)}
        place = Span(twin, 1) if state == "edited" else site
        outdated = Problem(_COMPLAINTS[state].format(**names), place, fix=_RUN_GEN)
        return Verdict(path, problems, interface, outdated)

    def _on_orphan(self, path: str, source_exists: bool) -> Verdict:
        twin = twin_of_source(path)
        why = "declares no Dag or task" if source_exists else "is gone"
        message = f"{os.path.basename(twin)} is orphaned: {os.path.basename(path)} {why}"
        if (
            state_of(self._read(twin), "") == "edited"
        ):  # Perhaps a copy that someone made their own.
            fix = "it was edited by hand, so delete it yourself, or remove its header to keep it"
            return Verdict(path, [Problem(message, Span(twin, 1), fix=fix)])
        outdated = Problem(message, Span(twin, 1), fix=f"{_RUN_GEN} to remove it")
        return Verdict(path, [], outdated=outdated)


def _is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))
