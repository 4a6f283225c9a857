"""Finds the Dag modules from which some import leads to Airflow, even inside a function."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from dagwire_codegen.packing.module_search import ModuleSearch
from dagwire_codegen.packing.task_imports import imported_by_call, module_of, parse_file

_NEEDS_AIRFLOW = re.compile(r"(?i)apache[-_.]airflow(?!.*\bextra\b)")
_ONLY_FOR_TYPES = ("TYPE_CHECKING", "typing.TYPE_CHECKING")


def sources_with_airflow(
    sources: Sequence[tuple[str, str, str]], copy: Path, roots: Sequence[str], libraries: Path
) -> set[str]:
    """Return the files among `sources`, as a `ProjectRecord` lists them, that can import Airflow.

    A module counts as a whole, and so does a guarded import: to leave Airflow out wrongly would
    change what a task does, and to take it along only costs time.
    """
    search = ModuleSearch(copy, roots, libraries)
    airflows = {"airflow", "dagwire.airflow", *_built_on_airflow(libraries)}
    imports_of = cache(_imports_of)

    def reaches_airflow(module: str, root: Path) -> bool:
        pending, seen = [module], set()
        while pending:
            name = pending.pop()
            if not name or name in seen:
                continue
            seen.add(name)
            pending.append(name.rpartition(".")[0])
            found = search.find(name, root)
            if found and found.file:
                pending += imports_of(found.file, name)
            elif name in airflows:
                return True
        return False

    return {file for file, root, module in sources if reaches_airflow(module, copy / root)}


def _built_on_airflow(libraries: Path) -> set[str]:
    """Return the packages, such as `cosmos`, of the libraries that depend on Airflow."""
    return {
        file.parts[0].removesuffix(".py")
        for distribution in metadata.distributions(path=[str(libraries)])
        if any(map(_NEEDS_AIRFLOW.match, distribution.requires or ()))
        for file in distribution.files or ()
        if file.suffix == ".py"
    }


def _imports_of(file: Path, module: str) -> list[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    return [name for node in _at_run_time(parse_file(file)) for name in _names(node, package)]


def _at_run_time(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.If) and ast.unparse(node.test) in _ONLY_FOR_TYPES:
            pending += node.orelse
        else:
            pending += ast.iter_child_nodes(node)


def _names(node: ast.AST, package: str) -> list[str]:
    """Return the modules that the node may import."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [f"{module_of(node, package)}.{alias.name}" for alias in node.names]
    return [name] if (name := imported_by_call(node)) else []
