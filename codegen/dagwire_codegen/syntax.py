"""Small helpers for reading Python source without running it."""

from __future__ import annotations

import ast
import warnings

Function = ast.FunctionDef | ast.AsyncFunctionDef
FunctionOrClass = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def try_parse(source: bytes) -> ast.Module | None:
    """Return the syntax tree, or None if this Python cannot read the source."""
    try:
        # Importing the file shows the same warnings, with its path.
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def dotted_name(node: ast.AST) -> tuple[str, ...]:
    """Return the parts of `a.b.c`, or an empty tuple for any other expression."""
    parts: tuple[str, ...] = ()
    while isinstance(node, ast.Attribute):
        parts, node = (node.attr, *parts), node.value
    return (node.id, *parts) if isinstance(node, ast.Name) else ()


def literal_text(node: ast.AST | None) -> str | None:
    """Return the text of a string literal, or None for any other node."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def subscript_arguments(node: ast.Subscript) -> list[ast.expr]:
    """Return what is between the brackets of `dict[str, int]`."""
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
