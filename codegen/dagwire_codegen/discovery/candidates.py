"""Tells from their source which files can hold Dags. To import any other could run a script."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from dagwire._wiring import TWIN_SUFFIX
from dagwire_codegen.sources import Source, find_sources
from dagwire_codegen.syntax import Function, FunctionOrClass, dotted_name, try_parse

_TEST_CODE = re.compile(rb"^((async )?def test|class Test|(import|from) (pytest|unittest))", re.M)
_TWIN_BUILD = "build"


def dag_sources(path: Path, with_dag_classes: set[str]) -> list[Source]:
    """Return the files that have a Dag class, or whose import makes a `Bundle` or a `DagDef`.

    Tests do not count. A file that is asked for by name does, whatever it looks like.
    """
    if not path.is_dir():
        return find_sources(path)
    files = _files_under(path)
    found = {file for file in files if str(file.source.path) in with_dag_classes}
    with_bundles, with_definitions = _users_of(files, "Bundle"), _users_of(files, "DagDef")
    if others := (with_bundles.keys() | with_definitions.keys()) - found:
        scripts = _users_of(files, "testing") | _users_of(files, "serve")
        for_airflow = _users_of(files, "to_dag")
        for file in others:
            if file in scripts:
                is_wanted = any(map(_is_assignment, with_bundles.get(file, ())))
            else:
                is_kept = not all(map(_is_bare_call, with_definitions.get(file, ())))
                is_wanted = file in with_bundles or (is_kept and file not in for_airflow)
            if is_wanted:
                found.add(file)
    # Importing a file with a syntax error reports it.
    found.update(f for f in files if f.mentions(["Bundle", "DagDef"]) and f.is_broken_dagwire_code)
    return [file.source for file in files if file in found]


def entry_sources(path: Path) -> list[Source]:
    """Return the files under a folder that hand Dags to Airflow with `to_dag`."""
    files = _files_under(path) if path.is_dir() else []
    users = _users_of(files, "to_dag")
    return [
        file.source
        for file in files
        if file in users or (file.mentions(["to_dag"]) and file.is_broken_dagwire_code)
    ]


class _File:
    """A source file, which is parsed only if its text names something of interest."""

    def __init__(self, source: Source, own_packages: set[str]) -> None:
        self.source, self._own_packages = source, own_packages
        self.text = source.path.read_bytes()

    def mentions(self, names: Iterable[str]) -> bool:
        return any(name.encode() in self.text for name in names)

    @cached_property
    def tree(self) -> ast.Module | None:
        return try_parse(self.text)

    @property
    def is_broken_dagwire_code(self) -> bool:
        return b"dagwire" in self.text and self.tree is None

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """The statements that run when the file is imported."""
        return list(_run_on_import(self.tree)) if self.tree else []

    @cached_property
    def imports(self) -> list[tuple[str, str, str]]:
        """The module, the name there and the name here, for each name that is imported."""
        found = []
        for node in ast.walk(self.tree) if self.tree else ():
            if isinstance(node, ast.Import):
                found += [(a.name, "", a.asname or a.name.partition(".")[0]) for a in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                found += [(module, a.name, a.asname or a.name) for a in node.names]
        return found

    def uses(self, names: set[str]) -> Iterator[ast.stmt]:
        """Yield the statements that refer to any of these names of dagwire's or the project's."""
        own = [i for i in self.imports if i[0].partition(".")[0] in self._own_packages]
        local = {here for _, there, here in own if there in names}
        local.update(
            s.name for s in self.statements if isinstance(s, FunctionOrClass) and s.name in names
        )
        if any(there == "*" for _, there, _ in own):
            local |= names
        owners = {here for _, _, here in own}
        twins = {here for module, there, here in own if TWIN_SUFFIX in module + there}

        def is_use(node: ast.AST) -> bool:
            if not isinstance(node, ast.Attribute):
                return isinstance(node, ast.Name) and node.id in local
            if node.attr == _TWIN_BUILD and "DagDef" in names:
                return _first_name(node) in twins
            return node.attr in names and (node.attr == "serve" or _first_name(node) in owners)

        return (each for each in self.statements if any(map(is_use, _evaluated(each))))


def _users_of(files: list[_File], name: str) -> dict[_File, list[ast.stmt]]:
    """Find the statements that use `name` on import, directly or through the project's code."""
    names = {name}
    users: dict[_File, list[ast.stmt]] = {}
    news = {name, f".{_TWIN_BUILD}"} if name == "DagDef" else {name}
    while news:
        defined = set()
        for file in [file for file in files if file.mentions(news)]:
            uses = list(file.uses(names))
            defined |= {use.name for use in uses if isinstance(use, FunctionOrClass)}
            if at_import := [use for use in uses if not isinstance(use, FunctionOrClass)]:
                users[file] = at_import
        news = defined - names
        names |= news
    return users


def _files_under(folder: Path) -> list[_File]:
    sources = find_sources(folder)
    own_packages = {"", "dagwire", *(source.module.partition(".")[0] for source in sources)}
    own_packages |= {name + TWIN_SUFFIX for name in own_packages}
    own_packages |= {entry.name for entry in folder.iterdir()}  # Packages with no __init__.py.
    files = (_File(source, own_packages) for source in sources)
    return [file for file in files if not is_test_code(file.source.path, folder, file.text)]


def is_test_code(path: Path, folder: Path, text: bytes) -> bool:
    """Whether a file under `folder`, with this content, belongs to the project's tests."""
    folders = path.parent.relative_to(folder).parts if path.is_relative_to(folder) else ()
    if path.name == "conftest.py" or {"test", "tests"}.intersection(folders):
        return True
    # The name is not enough: ab_test.py may well be a Dag.
    named_so = path.stem.startswith("test_") or path.stem.endswith("_test")
    return named_so and _TEST_CODE.search(text) is not None


def _run_on_import(parent: ast.AST) -> Iterator[ast.stmt]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            yield from _run_on_import(ast.Module(node.orelse, []))
            continue
        is_function = isinstance(node, Function)
        if isinstance(node, ast.stmt) and not (is_function and isinstance(parent, ast.ClassDef)):
            yield node
        if not (is_function or isinstance(node, ast.expr)):
            yield from _run_on_import(node)


def _evaluated(statement: ast.stmt) -> Iterator[ast.AST]:
    """Yield the nodes of a whole definition, or of one statement, without the annotations."""
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        yield node
        annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
        pending += [
            child
            for child in ast.iter_child_nodes(node)
            if child not in annotations
            and (isinstance(statement, FunctionOrClass) or not isinstance(child, ast.stmt))
        ]


def _first_name(node: ast.expr) -> str | None:
    """Return `a` for `a.b.c`."""
    return next(iter(dotted_name(node)), None)


def _is_assignment(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign | ast.AnnAssign)


def _is_bare_call(statement: ast.stmt) -> bool:
    """Whether it is like `main()`, which keeps no result."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
