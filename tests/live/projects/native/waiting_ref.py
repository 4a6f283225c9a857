# Generated from waiting.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DagDef, DagOptions, Each, Expander, In, TaskRef, Twin

if TYPE_CHECKING:
    from typing import Any

__dagwire_twin__ = "2cc70eb18d6fb81e-ef5b8b756a1ffe32"


class WaitingRefExpand(Expander):
    """The tasks of Waiting, mapped over `each(...)`."""

    def asks(self) -> TaskRef[list[str]]:
        return self._call("asks")

    def defers(self) -> TaskRef[list[Any]]:
        return self._call("defers")

    def waits_too_long(self) -> TaskRef[list[None]]:
        return self._call("waits_too_long")

    def unanswered(self) -> TaskRef[list[None]]:
        return self._call("unanswered")

    def never_ready(self) -> TaskRef[list[None]]:
        return self._call("never_ready")

    def unknown_trigger(self) -> TaskRef[list[None]]:
        return self._call("unknown_trigger")

    def wrong_arguments(self) -> TaskRef[list[None]]:
        return self._call("wrong_arguments")

    def unsendable_arguments(self) -> TaskRef[list[None]]:
        return self._call("unsendable_arguments")

    def reschedules(self) -> TaskRef[list[int]]:
        return self._call("reschedules")

    def skips(self) -> TaskRef[list[None]]:
        return self._call("skips")

    def triggers_nothing(self) -> TaskRef[list[None]]:
        return self._call("triggers_nothing")


class WaitingRef(Twin):
    """The tasks of Waiting, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_waiting"
    _source = ("waiting.py", "Waiting")

    @property
    def expand(self) -> WaitingRefExpand:
        return WaitingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def asks(self) -> TaskRef[str]:
        return self._call("asks")

    def defers(self) -> TaskRef[Any]:
        return self._call("defers")

    def waits_too_long(self) -> TaskRef[None]:
        return self._call("waits_too_long")

    def unanswered(self) -> TaskRef[None]:
        return self._call("unanswered")

    def never_ready(self) -> TaskRef[None]:
        return self._call("never_ready")

    def unknown_trigger(self) -> TaskRef[None]:
        return self._call("unknown_trigger")

    def wrong_arguments(self) -> TaskRef[None]:
        return self._call("wrong_arguments")

    def unsendable_arguments(self) -> TaskRef[None]:
        return self._call("unsendable_arguments")

    def reschedules(self) -> TaskRef[int]:
        return self._call("reschedules")

    def skips(self) -> TaskRef[None]:
        return self._call("skips")

    def triggers_nothing(self) -> TaskRef[None]:
        return self._call("triggers_nothing")


class RequestsRefExpand(Expander):
    """The tasks of Requests, mapped over `each(...)`."""

    def variables(self) -> TaskRef[list[list[str | None]]]:
        return self._call("variables")

    def stores(self) -> TaskRef[list[list[int | None]]]:
        return self._call("stores")

    def numbers(self) -> TaskRef[list[list[int]]]:
        return self._call("numbers")

    def halve(self, number: In[int] | Each[int]) -> TaskRef[list[int | None]]:
        return self._call("halve", number=number)

    def describe(self, half: In[int | None] | Each[int | None]) -> TaskRef[list[str]]:
        return self._call("describe", half=half)

    def all_odd(self, halves: In[list[str]] | Each[list[str]]) -> TaskRef[list[bool]]:
        return self._call("all_odd", halves=halves)

    def celebrate(self) -> TaskRef[list[None]]:
        return self._call("celebrate")


class RequestsRef(Twin):
    """The tasks of Requests, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_requests"
    _source = ("waiting.py", "Requests")

    @property
    def expand(self) -> RequestsRefExpand:
        return RequestsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def variables(self) -> TaskRef[list[str | None]]:
        return self._call("variables")

    def stores(self) -> TaskRef[list[int | None]]:
        return self._call("stores")

    def numbers(self) -> TaskRef[list[int]]:
        return self._call("numbers")

    def halve(self, number: In[int]) -> TaskRef[int | None]:
        return self._call("halve", number=number)

    def describe(self, half: In[int | None]) -> TaskRef[str]:
        return self._call("describe", half=half)

    def all_odd(self, halves: In[list[str]]) -> TaskRef[bool]:
        return self._call("all_odd", halves=halves)

    def celebrate(self) -> TaskRef[None]:
        return self._call("celebrate")


class ConsumerRefExpand(Expander):
    """The tasks of Consumer, mapped over `each(...)`."""

    def read(self) -> TaskRef[list[list[Any]]]:
        return self._call("read")


class ConsumerRef(Twin):
    """The tasks of Consumer, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_consumer"
    _source = ("waiting.py", "Consumer")

    @property
    def expand(self) -> ConsumerRefExpand:
        return ConsumerRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def read(self) -> TaskRef[list[Any]]:
        return self._call("read")
