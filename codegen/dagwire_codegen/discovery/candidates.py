"""Which files can hold Dags, told from their source: importing any other could run a script."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from dagwire_codegen.sources import Source, find_sources

_MENTION = re.compile(rb"\bBundle\b")
_TEST_CODE = re.compile(rb"^((async )?def test|class Test|(import|from) (pytest|unittest))", re.M)


def dag_sources(path: Path, with_dag_classes: set[str]) -> list[Source]:
    """Those with a Dag class, which the generator has found, or a module-level `Bundle`.

    Tests do not count. A file that is asked for by name does, whatever it looks like.
    """
    sources = find_sources(path)
    if not path.is_dir():
        return sources
    texts = {source: source.path.read_bytes() for source in sources}
    texts = {source: text for source, text in texts.items() if not _is_test(source, text, path)}
    ours = {"dagwire", *(source.module.partition(".")[0] for source in sources)}

    found = {source for source in texts if str(source.path) in with_dag_classes}
    factories = set()
    for source, text in texts.items():
        if not _MENTION.search(text):
            continue
        tree = _parsed(text)
        if tree is None:  # Importing it reports the syntax error.
            if re.search(rb"dagwire", text):
                found.add(source)
            continue
        imported = _imported_from(tree, ours)
        bundles = {name for name, original in imported.items() if original.endswith("Bundle")}
        for statement in _module_level(tree):
            if _names_bundle(statement, bundles, imported):
                if isinstance(statement, ast.FunctionDef):
                    factories.add(statement.name)
                elif isinstance(statement, ast.Assign | ast.AnnAssign):
                    found.add(source)

    for source, text in texts.items():  # bundle = make_bundle()
        if source not in found and any(name.encode() in text for name in factories):
            tree = _parsed(text)
            if tree and _assigns_from(tree, factories, _imported_from(tree, ours)):
                found.add(source)
    return [source for source in sources if source in found]


def _is_test(source: Source, text: bytes, folder: Path) -> bool:
    path = source.path
    folders = path.parent.relative_to(folder).parts if path.is_relative_to(folder) else ()
    if path.name == "conftest.py" or {"test", "tests"}.intersection(folders):
        return True
    # The name is not enough: ab_test.py may well be a Dag.
    named_so = path.stem.startswith("test_") or path.stem.endswith("_test")
    return named_so and _TEST_CODE.search(text) is not None


def _parsed(text: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # The import gives them, with the path.
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _module_level(parent: ast.AST) -> Iterator[ast.stmt]:
    """The statements that run on import."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            continue
        if isinstance(node, ast.stmt):
            yield node
        if not isinstance(node, ast.expr | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _module_level(node)


def _imported_from(tree: ast.Module, packages: set[str]) -> dict[str, str]:
    """Local name to original name, for what comes from dagwire or the project itself."""
    names = {}
    for node in _module_level(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                if (top := alias.name.partition(".")[0]) in packages:
                    names[alias.asname or top] = alias.name
        elif isinstance(node, ast.ImportFrom) and (
            node.level or (node.module or "").partition(".")[0] in packages
        ):
            for alias in node.names:
                if alias.name == "*":
                    names["Bundle"] = "Bundle"
                else:
                    names[alias.asname or alias.name] = alias.name
    return names


def _names_bundle(statement: ast.stmt, bundles: set[str], imported: dict[str, str]) -> bool:
    names = (_dotted(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call))
    return any(
        name in bundles or (name.endswith(".Bundle") and name.partition(".")[0] in imported)
        for name in names
    )


def _assigns_from(tree: ast.Module, factories: set[str], imported: dict[str, str]) -> bool:
    local = {node.name for node in _module_level(tree) if isinstance(node, ast.FunctionDef)}
    for statement in _module_level(tree):
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            first, *rest = _dotted(statement.value).split(".")
            original = rest[-1] if rest else imported.get(first, first)
            if original in factories and (first in imported or first in local):
                return True
    return False


def _dotted(node: ast.expr) -> str:
    """`a.b` for `a.b` and for `a.b(...)`; empty for anything else."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
