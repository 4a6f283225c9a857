"""The generator: sources in, files and problems out. It writes nothing and runs no user code."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import NamedTuple

from dagwire._problems import DagError, Problem, in_source_order
from dagwire._sites import Span
from dagwire_codegen.sources import Read, twin_of_source
from dagwire_codegen.twins.interface import Interface
from dagwire_codegen.twins.review import TOO_DEEP, review


class Generated(NamedTuple):
    """`sources` are the files that use dagwire. One with problems has no entry in `files`."""

    sources: list[str]
    fresh: list[str]
    outdated: list[Problem]
    files: dict[str, bytes | None]
    """Each outdated twin's new content, or None to remove it."""
    problems: list[Problem]
    with_dags: set[str]
    """The sources that have a `@Builder.Dag` class."""


def generate(
    paths: Iterable[str],
    read: Read,
    library_folders: Iterable[str] = (),
    *,
    check_all_options: bool = True,
    with_files: bool = True,
) -> Generated:
    """The twins of the files at these absolute paths, and of their base classes."""
    result = Generated([], [], [], {}, [], set())
    for verdict in review(paths, read, list(library_folders), check_all_options):
        source, problems, interface, outdated = verdict
        twin, content = twin_of_source(source), None
        if outdated and interface and with_files:
            try:
                content = _rendered(interface)
            except DagError as error:
                problems = [*problems, *error.problems]
        result.sources.append(source)
        result.problems.extend(problems)
        if interface and any(declared.is_dag for declared in interface.classes):
            result.with_dags.add(source)
        if outdated and not problems:
            result.outdated.append(outdated)
            if with_files:
                result.files[twin] = content
        elif interface and not problems:
            result.fresh.append(twin)
    return result._replace(problems=in_source_order(result.problems))


def _rendered(interface: Interface) -> bytes:
    # Imported here because libcst and jinja2 take longer to load than a whole check may.
    from dagwire_codegen.twins.rendering import render

    try:
        with warnings.catch_warnings(action="ignore"):  # About the user's escapes.
            return render(interface)
    except RecursionError:
        raise DagError([Problem(TOO_DEEP, Span(interface.module.path, 1))]) from None
