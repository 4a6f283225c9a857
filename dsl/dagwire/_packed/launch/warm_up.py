"""Importing what a task needs while Airflow is still telling its API that the task has started."""

from __future__ import annotations

import gc
import os
import sys

from dagwire._gc import collector_paused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dagwire._packed.catalogue import Catalogue

_NEEDED_BY_TASKS = (
    "dagwire._packed.task.run",
    "dagwire._packed.frozen",
    "dagwire._model.body",
    "dagwire_generated.builder",  # For the task's own module.
)


def warm_up(catalogue: Catalogue) -> None:
    with collector_paused():
        try:
            catalogue.prepare()
            _import_msgspec()
            for name in _NEEDED_BY_TASKS:
                __import__(name)
            _prepare_types()
        except Exception:
            pass  # It recurs after the first message, when Airflow is reading our log.
        gc.freeze()


def _prepare_types() -> None:
    """msgspec reads a class's annotations when it first decodes one."""
    from msgspec.msgpack import Decoder

    from dagwire._packed.protocol.startup import StartupDetails
    from dagwire_generated.messages import XComResult

    Decoder(StartupDetails)
    Decoder(XComResult)


def _import_msgspec() -> None:
    """Without two modules that are a third of its start, and that a task has no use for.

    `uuid` asks `platform` for the system's name, and JSON schemas use `textwrap`.
    """
    postponed = [_Postponed("platform", system=lambda: os.uname().sysname), _Postponed("textwrap")]
    try:
        __import__("msgspec")
    finally:
        for module in postponed:
            module._withdraw()


class _Postponed(type(sys)):  # type: ignore[misc]
    """Stands in for a module, and imports it if asked for more than is `known`."""

    def __init__(self, name: str, **known: object) -> None:
        super().__init__(name)
        self.__dict__.update(known)
        sys.modules.setdefault(name, self)

    def __getattr__(self, name: str) -> Any:
        self._withdraw()
        return getattr(__import__(self.__name__), name)

    def _withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
