"""The generator: sources in, files and problems out. It writes nothing and runs no user code."""

from __future__ import annotations

import os
import re
import warnings
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from dagwire._problems import DagError, Problem, in_source_order, shown_path
from dagwire._sites import Span, is_installed
from dagwire_codegen.sources import (
    TWIN_FILE_SUFFIX,
    Read,
    has_twin_header,
    source_of_twin,
    twin_of_source,
)
from dagwire_codegen.twins.classes import ClassFinder, ModuleClasses
from dagwire_codegen.twins.edits import was_edited
from dagwire_codegen.twins.name_resolver import NameResolver
from dagwire_codegen.twins.rendering import render

# Syntax trees are large, so we start afresh this often, and parse shared modules again.
_FILES_PER_BATCH = 100
_MENTIONS_US = re.compile(rb"dagwire|Builder\.(?:Dag|Task)")
_RUN_GEN = "run `dagwire gen`"


@dataclass
class Generated:
    """What the generator made of some files. Every path is absolute."""

    sources: list[str] = field(default_factory=list)
    """The files that use dagwire."""
    with_dags: set[str] = field(default_factory=set)
    """The sources that have a `@Builder.Dag` class."""
    fresh: list[str] = field(default_factory=list)
    """The twins that are up to date."""
    outdated: list[Problem] = field(default_factory=list)
    """Why each entry of `files` must change."""
    files: dict[str, bytes | None] = field(default_factory=dict)
    """Each outdated twin's new content, or None to remove it, for sources with no problem."""
    problems: list[Problem] = field(default_factory=list)
    drafts: dict[str, bytes] = field(default_factory=dict)
    """Twins of sources with problems. They are never written, but a build can use them."""
    blocked: set[str] = field(default_factory=set)
    """The sources of which no twin can be made at all."""


def generate(
    paths: Iterable[str],
    read: Read,
    library_folders: Iterable[str] = (),
) -> Generated:
    """Make the twins of the files at these absolute paths, and of their base classes."""
    result = Generated()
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
            batch = _Batch(result, read, list(library_folders), pending)
        visited.add(path)
        # Python's parser warns of invalid escapes in the user's strings.
        with warnings.catch_warnings(action="ignore"):
            batch.add(path)
    result.problems = in_source_order(result.problems)
    return result


class _Batch:
    """Adds files to a result. They share the modules that have been parsed."""

    def __init__(
        self,
        result: Generated,
        read: Read,
        library_folders: list[str],
        pending: deque[str],
    ) -> None:
        self._result, self._read, self._pending = result, read, pending
        self._resolver = NameResolver(read, library_folders)
        self._finder = ClassFinder(self._resolver)

    def add(self, path: str) -> None:
        content = self._read(path) or b""
        has_twin = has_twin_header(self._read(twin_of_source(path)) or b"")
        ours = bool(has_twin or _MENTIONS_US.search(content))
        if not (ours or (b"class" in content and b"@" in content)):
            return
        try:
            module = self._resolver.parsed(path)
            found = self._finder.classes_of(module) if module else None
            if found and found.classes:
                ours = True
                self._add_twin(path, found)
            elif has_twin:
                self._add_orphan(path, source_exists=module is not None)
        except (DagError, RecursionError) as error:
            too_deep = [Problem("types, aliases or base classes nest too deeply", Span(path, 1))]
            if ours:  # Someone else's broken script is no reason to stop.
                self._result.problems += getattr(error, "problems", too_deep)
                self._result.blocked.add(path)
        if ours:
            self._result.sources.append(path)

    def _add_twin(self, path: str, found: ModuleClasses) -> None:
        """Add the twin of one source to the result. Raises DagError if none can be made."""
        result, twin, site = self._result, twin_of_source(path), found.classes[0].site
        if any(each.is_dag for each in found.classes):
            result.with_dags.add(path)
        if not found.module.stem.isidentifier():
            if any(each.wiring for each in found.classes):
                message = "Python cannot import a twin for this file, because of the file's name"
                fix = "rename the file, using letters, digits and underscores"
                raise DagError([Problem(message, site, fix=fix)])
            return
        result.problems += found.faults
        existing = self._read(twin) or b""  # An empty file holds nobody's work.
        blocking = found.problems + self._follow_bases(found)
        if existing and not has_twin_header(existing):
            message = f"this hand-written file is where the twin of {shown_path(path)} goes"
            blocking.append(Problem(message, Span(twin, 1), fix="rename one of the two"))
        if blocking:
            raise DagError(blocking)
        content = render(found.module, found.classes)
        if found.faults:
            result.drafts[twin] = content
        elif content == existing.replace(b"\r\n", b"\n"):  # As git checks it out on Windows.
            result.fresh.append(twin)
        else:
            result.files[twin] = content
            result.outdated.append(_why_outdated(path, existing, site))

    def _follow_bases(self, found: ModuleClasses) -> list[Problem]:
        """Queue the project's modules that hold base classes, and check the installed ones."""
        problems = []
        for base in found.base_modules:
            if not is_installed(base.path):
                self._pending.append(base.path)
            elif self._read(twin_of_source(base.path)) is None:
                message = f"a base class comes from {base.source.module}, which ships no twin"
                fix = f"{_RUN_GEN} in that package's source"
                problems.append(Problem(message, found.classes[0].site, fix=fix))
        return problems

    def _add_orphan(self, path: str, source_exists: bool) -> None:
        twin = twin_of_source(path)
        why = "declares no Dag or task" if source_exists else "is gone"
        message = f"{os.path.basename(twin)} is orphaned: {os.path.basename(path)} {why}"
        if was_edited(self._read(twin) or b""):  # Perhaps a copy that someone made their own.
            fix = "it was edited by hand, so delete it yourself, or remove its header to keep it"
            self._result.problems.append(Problem(message, Span(twin, 1), fix=fix))
        else:
            self._result.files[twin] = None
            fix = f"{_RUN_GEN} to remove it"
            self._result.outdated.append(Problem(message, Span(twin, 1), fix=fix))


def _why_outdated(path: str, existing: bytes, site: Span) -> Problem:
    twin = twin_of_source(path)
    twin_name, source_name = os.path.basename(twin), os.path.basename(path)
    if not existing:
        return Problem(f"{source_name} has no twin: {twin_name} is missing", site, fix=_RUN_GEN)
    if was_edited(existing):
        message = f"{twin_name} was edited by hand, so it is stale"
        return Problem(message, Span(twin, 1), fix=_RUN_GEN)
    return Problem(f"{twin_name} is stale: it no longer matches {source_name}", site, fix=_RUN_GEN)
