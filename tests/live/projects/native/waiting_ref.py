# Generated from waiting.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Waiting
    from waiting import Waiting

    # Waiting.asks

    # Waiting.defers
    from typing import Any

    # Waiting.waits_too_long

    # Waiting.unanswered

    # Waiting.never_ready

    # Waiting.unknown_trigger

    # Waiting.wrong_arguments

    # Waiting.unsendable_arguments

    # Waiting.reschedules

    # Waiting.skips

    # Waiting.triggers_nothing

    # Requests
    from waiting import Requests

    # Requests.variables

    # Requests.stores

    # Requests.numbers

    # Requests.halve

    # Requests.describe

    # Requests.all_odd

    # Requests.celebrate

    # Consumer
    from waiting import Consumer

    # Consumer.read
    from typing import Any

__dagwire_twin__ = True


class WaitingRefExpand(Expander):
    """The tasks of Waiting, mapped over `each(...)`."""

    def asks(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Waiting.asks
        return self._call("asks")

    def defers(self) -> TaskRef[list[Any]]:
        if TYPE_CHECKING:
            _ = Waiting.defers
        return self._call("defers")

    def waits_too_long(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.waits_too_long
        return self._call("waits_too_long")

    def unanswered(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.unanswered
        return self._call("unanswered")

    def never_ready(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.never_ready
        return self._call("never_ready")

    def unknown_trigger(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.unknown_trigger
        return self._call("unknown_trigger")

    def wrong_arguments(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.wrong_arguments
        return self._call("wrong_arguments")

    def unsendable_arguments(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.unsendable_arguments
        return self._call("unsendable_arguments")

    def reschedules(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Waiting.reschedules
        return self._call("reschedules")

    def skips(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.skips
        return self._call("skips")

    def triggers_nothing(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Waiting.triggers_nothing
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
        if TYPE_CHECKING:
            _ = Waiting.asks
        return self._call("asks")

    def defers(self) -> TaskRef[Any]:
        if TYPE_CHECKING:
            _ = Waiting.defers
        return self._call("defers")

    def waits_too_long(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.waits_too_long
        return self._call("waits_too_long")

    def unanswered(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.unanswered
        return self._call("unanswered")

    def never_ready(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.never_ready
        return self._call("never_ready")

    def unknown_trigger(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.unknown_trigger
        return self._call("unknown_trigger")

    def wrong_arguments(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.wrong_arguments
        return self._call("wrong_arguments")

    def unsendable_arguments(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.unsendable_arguments
        return self._call("unsendable_arguments")

    def reschedules(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Waiting.reschedules
        return self._call("reschedules")

    def skips(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.skips
        return self._call("skips")

    def triggers_nothing(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Waiting.triggers_nothing
        return self._call("triggers_nothing")


class RequestsRefExpand(Expander):
    """The tasks of Requests, mapped over `each(...)`."""

    def variables(self) -> TaskRef[list[list[str | None]]]:
        if TYPE_CHECKING:
            _ = Requests.variables
        return self._call("variables")

    def stores(self) -> TaskRef[list[list[int | None]]]:
        if TYPE_CHECKING:
            _ = Requests.stores
        return self._call("stores")

    def numbers(self) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Requests.numbers
        return self._call("numbers")

    def halve(self, number: In[int] | Each[int]) -> TaskRef[list[int | None]]:
        if TYPE_CHECKING:
            _ = Requests.halve
        return self._call("halve", number=number)

    def describe(self, half: In[int | None] | Each[int | None]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Requests.describe
        return self._call("describe", half=half)

    def all_odd(self, halves: In[list[str]] | Each[list[str]]) -> TaskRef[list[bool]]:
        if TYPE_CHECKING:
            _ = Requests.all_odd
        return self._call("all_odd", halves=halves)

    def celebrate(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Requests.celebrate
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
        if TYPE_CHECKING:
            _ = Requests.variables
        return self._call("variables")

    def stores(self) -> TaskRef[list[int | None]]:
        if TYPE_CHECKING:
            _ = Requests.stores
        return self._call("stores")

    def numbers(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Requests.numbers
        return self._call("numbers")

    def halve(self, number: In[int]) -> TaskRef[int | None]:
        if TYPE_CHECKING:
            _ = Requests.halve
        return self._call("halve", number=number)

    def describe(self, half: In[int | None]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Requests.describe
        return self._call("describe", half=half)

    def all_odd(self, halves: In[list[str]]) -> TaskRef[bool]:
        if TYPE_CHECKING:
            _ = Requests.all_odd
        return self._call("all_odd", halves=halves)

    def celebrate(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Requests.celebrate
        return self._call("celebrate")


class ConsumerRefExpand(Expander):
    """The tasks of Consumer, mapped over `each(...)`."""

    def read(self) -> TaskRef[list[list[Any]]]:
        if TYPE_CHECKING:
            _ = Consumer.read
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
        if TYPE_CHECKING:
            _ = Consumer.read
        return self._call("read")
