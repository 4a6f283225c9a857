"""What names one module binds, found with the standard library's parser."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from importlib.util import decode_source
from typing import NamedTuple

from dagwire._problems import DagError, Problem
from dagwire._sites import Span
from dagwire_codegen.sources import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Import(NamedTuple):
    """`from module import name`, or `import module`. A relative module starts with dots."""

    module: str
    name: str | None = None
    alias: str | None = None

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]


# A name's import, its `class` or `def`, or the value assigned to it.
Binding = Import | ast.stmt | ast.expr


class Outline:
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

    def span(self, node: ast.expr | ast.keyword) -> Span:
        line, end_line = node.lineno, node.end_lineno or node.lineno
        start = len(self._before(line, node.col_offset)) + 1
        end = len(self._before(end_line, node.end_col_offset)) + 1
        return Span(self.path, line, start, end_line, end)

    def name_span(self, node: ast.ClassDef | Function) -> Span:
        keyword = "class" if isinstance(node, ast.ClassDef) else "def"
        line = self.lines[node.lineno - 1]
        start = len(line) - len(line.partition(keyword)[2].lstrip()) + 1
        return Span(self.path, node.lineno, start, node.lineno, start + len(node.name))

    def opening_of(self, function: Function) -> str:
        """The lines of a function up to the end of its docstring, or with `...` for its body."""
        first = function.body[0]
        # A decorated `def` or `class` begins before the place that its node gives.
        if getattr(first, "decorator_list", None) or ast.get_docstring(function, False) is not None:
            line = first.end_lineno or first.lineno
            ending = self._before(line, first.end_col_offset)
        else:
            line = first.lineno
            ending = self._before(line, first.col_offset) + "..."
        return "\n".join([*self.lines[function.lineno - 1 : line - 1], ending])

    def _before(self, line: int, byte_offset: int | None) -> str:
        return self.lines[line - 1].encode()[:byte_offset].decode()


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A scope's statements. Of alternative branches the first comes last, so its names win."""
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
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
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


def dotted_name(node: ast.AST) -> tuple[str, ...]:
    """The parts of `a.b.c`; empty for any other expression."""
    parts: tuple[str, ...] = ()
    while isinstance(node, ast.Attribute):
        parts, node = (node.attr, *parts), node.value
    return (node.id, *parts) if isinstance(node, ast.Name) else ()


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
