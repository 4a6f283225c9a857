"""Records the options that a factory assigns to an operator, as in `operator.retries = 0`.

The value alone cannot tell this, since it may equal Airflow's default. It must still win over the
`default_args` that `to_dag` brings later.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any


class _Watched(dict[str, Any]):
    """Replaces the dict of arguments that Airflow updates at each assignment."""

    def __init__(self, arguments: dict[str, Any], when_made: Callable[[], None]) -> None:
        super().__init__(arguments)
        self._when_made = when_made
        self.assigned: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __contains__(self, name: object) -> bool:
        if (frame := sys._getframe(1)).f_code.co_name == "__setattr__":
            self._note(str(name), frame)
        return super().__contains__(name)

    def __setitem__(self, name: str, value: Any) -> None:
        self._note(name, sys._getframe(1))
        super().__setitem__(name, value)

    def update(self, *arguments: Any, **named: Any) -> None:
        super().update(*arguments, **named)
        self._when_made()  # Airflow adds a constructor's arguments when that has returned.

    def _note(self, name: str, frame: FrameType) -> None:
        while frame.f_back and frame.f_code.co_name in ("__setattr__", name):
            frame = frame.f_back
        if not str(frame.f_globals.get("__name__")).startswith("airflow.sdk."):
            self.assigned.add(name)


def watch_assignments(operator: Any, when_made: Callable[[], None]) -> None:
    """Start to record what code other than Airflow's SDK assigns to the operator.

    `when_made` is called as each constructor ends, and so last for the outermost.
    """
    attribute = _attribute(operator)
    if type(arguments := getattr(operator, attribute, None)) is dict:
        object.__setattr__(operator, attribute, _Watched(arguments, when_made))


def stop_watching(operator: Any) -> set[str]:
    """Return the names that were assigned."""
    attribute = _attribute(operator)
    if not isinstance(watched := getattr(operator, attribute, None), _Watched):
        return set()
    object.__setattr__(operator, attribute, dict(watched))
    return watched.assigned


def _attribute(operator: Any) -> str:
    return "partial_kwargs" if operator.is_mapped else "_BaseOperator__init_kwargs"
