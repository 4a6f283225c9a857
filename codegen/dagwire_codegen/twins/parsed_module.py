"""One parsed source file, and the names that it binds."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import decode_source
from typing import NamedTuple

from dagwire._problems import DagError, Problem
from dagwire._sites import Span, name_span
from dagwire_codegen.sources import Source
from dagwire_codegen.syntax import Function, FunctionOrClass


class Import(NamedTuple):
    """`from module import name`, or `import module`. A relative module starts with dots."""

    module: str
    name: str | None = None
    alias: str | None = None

    @property
    def bound(self) -> str:
        """The name that this import gives to the importing module."""
        return self.alias or self.name or self.module.partition(".")[0]


# A name's import, its `class` or `def`, or the value assigned to it.
Binding = Import | ast.stmt | ast.expr


class ParsedModule:
    """One parsed module. Raises DagError if it is not valid Python."""

    def __init__(self, source: Source, content: bytes) -> None:
        self.source = source
        self.path = str(source.path)
        self.stem = source.path.stem
        text, tree = _parse(self.path, content)
        self.lines = text.split("\n")
        self.bindings: dict[str, Binding] = {}
        self.star_imports: list[str] = []
        self.module_imports: list[Import] = []
        for statement in statements(tree.body):
            for name, binding in bound_by(statement):
                if isinstance(binding, Import) and name == "*":
                    self.star_imports.append(binding.module)
                    continue
                if isinstance(binding, Import) and not (binding.name or binding.alias):
                    self.module_imports.append(binding)
                self.bindings[name] = binding
        classes = [node for node in self.bindings.values() if isinstance(node, ast.ClassDef)]
        self.classes = sorted(classes, key=lambda node: node.lineno)

    def span(self, node: ast.expr | ast.keyword | ast.arg) -> Span:
        """Return the node's place in the file, in characters and not in bytes."""
        line, end_line = node.lineno, node.end_lineno or node.lineno
        start = len(self._before(line, node.col_offset)) + 1
        end = len(self._before(end_line, node.end_col_offset)) + 1
        return Span(self.path, line, start, end_line, end)

    def name_span(self, node: ast.ClassDef | Function) -> Span:
        """Return the place of the name in a `class` or `def` line."""
        return name_span(self.path, self.lines[node.lineno - 1], node)

    def _before(self, line: int, byte_offset: int | None) -> str:
        return self.lines[line - 1].encode()[:byte_offset].decode()


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield a scope's statements, also those inside `if`, `try` and `with`.

    Of two branches the first comes last, so that its names replace those of the other.
    """
    for statement in body:
        if isinstance(statement, ast.If):
            yield from statements(statement.orelse + statement.body)
        elif isinstance(statement, ast.Try):
            fallbacks = [each for handler in statement.handlers for each in handler.body]
            yield from statements(fallbacks + statement.body + statement.orelse)
        elif isinstance(statement, ast.With):
            yield from statements(statement.body)
        else:
            yield statement


def bound_by(statement: ast.stmt) -> Iterator[tuple[str, Binding]]:
    """Yield each name that the statement binds, with what it binds it to."""
    if isinstance(statement, FunctionOrClass):
        yield statement.name, statement
    elif isinstance(statement, ast.ImportFrom):
        module = "." * statement.level + (statement.module or "")
        for each in statement.names:
            alias = each.asname if each.asname != each.name else None
            yield each.asname or each.name, Import(module, each.name, alias)
    elif isinstance(statement, ast.Import):
        for each in statement.names:
            imported = Import(each.name, None, each.asname)
            yield imported.bound, imported
    elif isinstance(statement, ast.Assign):
        for target in statement.targets:
            if isinstance(target, ast.Name):
                yield target.id, statement.value
            elif isinstance(target, ast.Tuple):
                yield from ((n.id, statement) for n in target.elts if isinstance(n, ast.Name))
    elif isinstance(statement, ast.AnnAssign):
        if isinstance(statement.target, ast.Name) and statement.value:
            yield statement.target.id, statement.value
    elif type(statement).__name__ == "TypeAlias":  # `type X = ...`, a node since Python 3.12.
        fields = dict(ast.iter_fields(statement))
        yield fields["name"].id, fields["value"]


@lru_cache(maxsize=256)
def parsed_annotation(text: str) -> ast.expr | None:
    """Parse a quoted annotation. Return None if the text is not an expression."""
    try:
        return ast.parse(f"(\n{text}\n)", mode="eval").body if text.strip() else None
    except (SyntaxError, ValueError, MemoryError):
        return None


def _parse(path: str, content: bytes) -> tuple[str, ast.Module]:
    try:
        text = decode_source(content)
        return text, ast.parse(text, path)
    except SyntaxError as error:
        message, line, column = error.msg, error.lineno or 1, error.offset or 1
    except UnicodeDecodeError as error:
        message = f"the file is not valid {error.encoding}"
        line, column = content.count(b"\n", 0, error.start) + 1, 1
    except (ValueError, LookupError) as error:  # A null byte; a coding line that names no charset.
        message, line, column = str(error), 1, 1
    except (RecursionError, MemoryError):
        message, line, column = "nested too deeply for Python's parser", 1, 1
    raise DagError([Problem(f"syntax error: {message}", Span(path, line, max(column, 1)))])
