"""Calling a lambda later, as if it were still now."""

from __future__ import annotations

from collections.abc import Callable
from types import CellType, FunctionType
from typing import Any


class _GlobalsAsOfNow(dict[str, Any]):
    """A name that is defined later in the module is still found."""

    def __init__(self, module: dict[str, Any]) -> None:
        super().__init__(module)
        self._module = module

    def __missing__(self, name: str) -> Any:
        return self._module[name]


def with_variables_snapshotted(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy that keeps its variables' present values, which a loop is about to change."""
    if not isinstance(function, FunctionType):
        return function
    scope = function.__globals__
    if "<locals>" not in function.__qualname__:  # Then a loop's variable is a global.
        scope = _GlobalsAsOfNow(scope)
    cells = tuple(map(_copied, function.__closure__ or ()))
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _copied(cell: CellType) -> CellType:
    try:
        return CellType(cell.cell_contents)
    except ValueError:  # Not assigned yet.
        return cell
