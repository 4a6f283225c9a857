"""Reads annotations, with the names that a module imports only for type checkers."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
import sys
from functools import cache
from importlib import import_module
from typing import Any

_CHEAP_TO_IMPORT = (
    "airflow.sdk.",
    "airflow.providers.standard.",
    "airflow.providers.common.compat.",
)


@cache
def constructor_annotation(cls: type, parameter: str) -> Any:
    """Return a parameter's annotation in the nearest `__init__` that has it."""
    for base in cls.__mro__:
        if inspect.isfunction(constructor := inspect.unwrap(vars(base).get("__init__", len))):
            if parameter in inspect.signature(constructor).parameters:
                return annotation_of(constructor, parameter)
    return Any


def annotation_of(function: Any, name: str) -> Any:
    """Return one annotation of a function. Any part that cannot be found counts as Any."""
    try:
        written = function.__annotations__.get(name, Any)
        return eval(written, {}, _Names(function)) if isinstance(written, str) else written
    except Exception:  # Such as an attribute of a name that was not found.
        return Any


class _Names(dict[str, Any]):
    """The names that a type checker sees in a function's module."""

    def __init__(self, function: Any) -> None:
        super().__init__(vars(builtins) | function.__globals__)
        self._file = function.__code__.co_filename

    def __missing__(self, name: str) -> Any:
        module, original = _imports_in(self._file).get(name, ("", name))
        if module in sys.modules or module.startswith(_CHEAP_TO_IMPORT):
            return getattr(import_module(module), original, Any)
        return Any


@cache
def _imports_in(file: str) -> dict[str, tuple[str, str]]:
    """Return the module and the original name of each thing that the file imports under `if`."""
    return {
        alias.asname or alias.name: (node.module, alias.name)
        for statement in ast.parse("".join(linecache.getlines(file))).body
        if isinstance(statement, ast.If)
        for node in ast.walk(statement)
        if isinstance(node, ast.ImportFrom) and node.module and not node.level
        for alias in node.names
    }
