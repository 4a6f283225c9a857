"""A twin's task methods, and what happens when one is called wrongly."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from dagwire._problems import Problem, did_you_mean
from dagwire._sites import caller
from dagwire._wiring.twin import DEFAULT, Calls, Twin

_NOT_TASKS = frozenset(dir(Twin))


def task_calls(cls: type[Calls]) -> dict[str, Callable[..., Any]]:
    return {
        name: member
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if inspect.isfunction(member) and not name.startswith("__") and name not in _NOT_TASKS
    }


def guard_calls(cls: type[Calls]) -> None:
    """Make a call with the wrong arguments one reported mistake, not the end of the wiring."""
    if "_guarded" in vars(cls):
        return
    for name, call in task_calls(cls).items():
        setattr(cls, name, _guarded(getattr(call, "__wrapped__", call)))
    cls._guarded = True  # type: ignore[attr-defined]


def _guarded(call: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(call)
    def guarded(self: Calls, /, *args: object, **kwargs: object) -> Any:
        try:
            return call(self, *args, **kwargs)
        except TypeError as error:
            if error.__traceback__ and error.__traceback__.tb_next:
                raise
            return self._scope.mistake(_wrong_arguments(call, args, kwargs))

    return guarded


def _wrong_arguments(
    call: Callable[..., Any], args: tuple[object, ...], kwargs: dict[str, object]
) -> Problem:
    signature = inspect.signature(call)
    parameters = list(signature.parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    shown = ", ".join(p.name + ("=..." if p.default is DEFAULT else "") for p in parameters)
    fix = f"it takes ({shown})"
    for keyword in kwargs:
        if keyword not in names:
            message = f"{call.__name__}() has no parameter {keyword!r}"
            return Problem(
                message, caller().argument(keyword), (), did_you_mean(keyword, names) or fix
            )
    try:
        signature.bind(None, *args, **kwargs)
    except TypeError as error:
        return Problem(f"{call.__name__}(): {error}", caller(), fix=fix)
    return Problem(f"{call.__name__}() got the wrong arguments", caller(), fix=fix)
