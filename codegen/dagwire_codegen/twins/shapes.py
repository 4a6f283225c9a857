"""Fingerprints a method, so that an unchanged one need not be read with libcst again."""

from __future__ import annotations

import ast
from functools import lru_cache

from dagwire_codegen.twins.names import Name
from dagwire_codegen.twins.outline import Function, dotted_name


def task_shape(function: Function, names: set[Name]) -> str:
    """Text that changes with anything a twin shows of the task. Adds the names that it uses."""
    parameters = _parameters(function.args, names, 0)
    return f"{parameters}->{_expression(function.returns, names)}:{_docstring(function)}"


def wiring_shape(function: Function, names: set[Name]) -> str:
    """Only the parameters after the twin reach `build()`."""
    return _parameters(function.args, names, 1)


def _parameters(arguments: ast.arguments, names: set[Name], skipped: int) -> str:
    positional = arguments.posonlyargs + arguments.args
    required = [default is None for default in arguments.kw_defaults]
    parts = [
        f"{each.arg}:{_expression(each.annotation, names)}"
        for each in positional[skipped:] + arguments.kwonlyargs
    ]
    kinds = (len(arguments.posonlyargs), len(positional), len(arguments.defaults), required)
    return f"{parts}{kinds}{bool(arguments.vararg)}{bool(arguments.kwarg)}"


def _docstring(function: Function) -> list[str]:
    return docstring_lines(ast.get_docstring(function))


def docstring_lines(docstring: str | None) -> list[str]:
    text = (docstring or "").strip()
    return [line.rstrip() for line in text.split("\n")] if text else []


def _expression(node: object, names: set[Name]) -> str:
    """Like ast.dump, but the same on every Python, and noting each dotted name."""
    if isinstance(node, ast.Name | ast.Attribute) and (name := dotted_name(node)):
        names.add(name)
        return ".".join(name)
    if isinstance(node, ast.Constant):
        if isinstance(node.value, str):
            _expression(parsed_annotation(node.value), names)
        return ascii(node.value)
    if isinstance(node, ast.Subscript):
        return f"{_expression(node.value, names)}[{_expression(node.slice, names)}]"
    if isinstance(node, ast.AST):
        children = ",".join(_expression(child, names) for child in ast.iter_child_nodes(node))
        return f"{type(node).__name__}({children})"
    return ""


@lru_cache(maxsize=256)
def parsed_annotation(text: str) -> ast.expr | None:
    """None if the text is no expression: a value in Literal[...], or a mistake."""
    try:
        return ast.parse(f"(\n{text}\n)", mode="eval").body if text.strip() else None
    except (SyntaxError, ValueError, MemoryError):
        return None
