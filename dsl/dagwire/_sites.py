"""Places in the user's source. They are cheap to record and located only when shown."""

from __future__ import annotations

import ast
import linecache
import os
import sys
from functools import lru_cache
from opcode import opname
from types import CodeType, FrameType
from typing import NamedTuple

_OUR_PACKAGES = frozenset({"dagwire", "dagwire_generated", "dagwire_codegen"})
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


class Span(NamedTuple):
    """A range of text in a file.

    Lines and columns count from 1, in characters. The end column is not part of the range.
    """

    path: str
    line: int
    column: int = 1
    end_line: int | None = None
    end_column: int | None = None

    def locate(self) -> Span:
        """Return the span itself. The other kinds of `Site` must read the source to find theirs."""
        return self


class CallSite(NamedTuple):
    """The place of a bytecode instruction, or of one argument of the call that it makes."""

    code: CodeType
    offset: int
    keyword: str | None = None
    position: int | None = None

    def argument(self, keyword: str | None = None, position: int | None = None) -> CallSite:
        """Return the place of the call's argument with this keyword, or else at this position."""
        return CallSite(self.code, self.offset, keyword, position)

    def is_discarded(self) -> bool:
        """Return whether the program does nothing with this instruction's result."""
        following = (opname[code] for code in self.code.co_code[self.offset + 2 :: 2])
        return next(name for name in following if name != "CACHE") == "POP_TOP"

    def locate(self) -> Span:
        """Find the line and column in the source."""
        path = self.code.co_filename
        line, end_line, start, end = _positions(self.code, path)[self.offset // 2]
        if line is None or end_line is None or start is None or end is None:
            return Span(path, line or self.code.co_firstlineno)
        if self.keyword is not None or self.position is not None:
            call = _index_file(path).calls.get((end_line, end))
            if call and (node := self._argument_of(call)):
                return _node_span(path, node)
        return _span(path, line, start, end_line, end)

    def _argument_of(self, call: ast.Call) -> ast.expr | None:
        for keyword in call.keywords:
            if keyword.arg and keyword.arg == self.keyword:
                return keyword.value
        if self.position is not None and self.position < len(call.args):
            return call.args[self.position]
        return None


class FunctionSite(NamedTuple):
    """The place of a function's `def`, or of one of its parameters ("return" for its result)."""

    code: CodeType
    parameter: str | None = None

    def locate(self) -> Span:
        """Find the line and column in the source."""
        path = self.code.co_filename
        node = _index_file(path).functions.get(self.code.co_firstlineno)
        if node is None:
            return Span(path, self.code.co_firstlineno)
        if self.parameter == "return":
            if node.returns:
                return _node_span(path, node.returns)
            return name_span(path, source_line(path, node.lineno), node)
        for parameter in ast.iter_child_nodes(node.args):
            if isinstance(parameter, ast.arg) and parameter.arg == self.parameter:
                return _node_span(path, parameter)
        return _span(path, node.lineno, node.col_offset, node.lineno, node.col_offset + 1)


Site = Span | CallSite | FunctionSite


def is_ours(module_name: object) -> bool:
    """Return whether the module with this name is a part of dagwire."""
    return isinstance(module_name, str) and module_name.partition(".")[0] in _OUR_PACKAGES


_is_our_module = lru_cache(maxsize=1024)(is_ours)  # A wiring asks this many times for each task.


def is_our_frame(frame: FrameType) -> bool:
    """Return whether the frame runs dagwire's own code, or a generated twin's."""
    names = frame.f_globals
    return "__dagwire_twin__" in names or _is_our_module(str(names.get("__name__")))


def is_installed(path: str) -> bool:
    """Return whether the file belongs to an installed package."""
    return _INSTALLED[0] in path or _INSTALLED[1] in path


def is_standard(path: str) -> bool:
    """Return whether the code is Python's own, or has no file, like a dataclass's `__init__`."""
    return path.startswith(("<", _STANDARD_LIBRARY)) and not is_installed(path)


def is_users(path: str) -> bool:
    """Return whether the file is neither Python's nor an installed package's."""
    return not (is_standard(path) or is_installed(path))


def caller() -> CallSite:
    """Return the place in the user's code from which dagwire was called."""
    frame = sys._getframe(1)
    while frame.f_back and is_our_frame(frame):
        frame = frame.f_back
    return CallSite(frame.f_code, frame.f_lasti)


def source_line(path: str, line: int) -> str:
    """Return the text of one line of a file, without its line ending."""
    return linecache.getline(path, line).rstrip("\r\n")


def name_span(
    path: str, line: str, node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
) -> Span:
    """Return the place of the name in a `class` or `def`, given the text of its first line."""
    keyword = "class" if isinstance(node, ast.ClassDef) else "def"
    start = len(line) - len(line.partition(keyword)[2].lstrip()) + 1
    return Span(path, node.lineno, start, node.lineno, start + len(node.name))


def _span(path: str, line: int, start: int, end_line: int, end: int) -> Span:
    return Span(path, line, _column(path, line, start), end_line, _column(path, end_line, end))


def _node_span(path: str, node: ast.expr | ast.arg) -> Span:
    end = node.end_col_offset or node.col_offset
    return _span(path, node.lineno, node.col_offset, node.end_lineno or node.lineno, end)


def _column(path: str, line: int, byte_offset: int) -> int:
    before = source_line(path, line).encode()[:byte_offset]
    return (len(before.decode(errors="ignore")) or byte_offset) + 1


@lru_cache(maxsize=16)
def _positions(
    code: CodeType, path: str
) -> list[tuple[int | None, int | None, int | None, int | None]]:
    return list(code.co_positions())


class _SyntaxIndex(NamedTuple):
    calls: dict[tuple[int | None, int | None], ast.Call]
    functions: dict[int, ast.FunctionDef | ast.AsyncFunctionDef]


def _index_file(path: str) -> _SyntaxIndex:
    linecache.checkcache(path)
    return _index_source("".join(linecache.getlines(path)))


@lru_cache(maxsize=16)
def _index_source(source: str) -> _SyntaxIndex:
    index = _SyntaxIndex({}, {})
    try:
        tree = ast.parse(source)
    except SyntaxError:  # The file changed after it was imported.
        return index
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            # By its end: in a chain of calls, several start at the same place.
            index.calls[node.end_lineno, node.end_col_offset] = node
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = node.decorator_list[0] if node.decorator_list else node
            index.functions[first.lineno] = node
    return index
