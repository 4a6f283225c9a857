# Generated from inside.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Inside
    from .inside import Inside

    # Inside.hook

    # Inside.stock_skip

    # Inside.stock_fail

    # Inside.stock_reschedule

    # Inside.broken

    # Inside.threads

    # Inside.terminated

    # Inside.deaf

    # Inside.payloads

    # Inside.keys

    # Inside.resize
    from .inside import Image

    # Inside.publish

    # Inside.latest

    # Inside.forks

    # Slow
    from .inside import Slow

    # Slow.sleep

__dagwire_twin__ = True


class InsideRefExpand(Expander):
    """The tasks of Inside, mapped over `each(...)`."""

    def hook(self) -> TaskRef[list[tuple[int, str]]]:
        if TYPE_CHECKING:
            _ = Inside.hook
        return self._call("hook")

    def stock_skip(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.stock_skip
        return self._call("stock_skip")

    def stock_fail(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.stock_fail
        return self._call("stock_fail")

    def stock_reschedule(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Inside.stock_reschedule
        return self._call("stock_reschedule")

    def broken(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.broken
        return self._call("broken")

    def threads(self) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Inside.threads
        return self._call("threads")

    def terminated(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.terminated
        return self._call("terminated")

    def deaf(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.deaf
        return self._call("deaf")

    def payloads(self) -> TaskRef[list[list[dict[str, str]]]]:
        if TYPE_CHECKING:
            _ = Inside.payloads
        return self._call("payloads")

    def keys(
        self,
        payload: In[dict[str, str]] | Each[dict[str, str]],
    ) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = Inside.keys
        return self._call("keys", payload=payload)

    def resize(self, image: In[Image] | Each[Image]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.resize
        return self._call("resize", image=image)

    def publish(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Inside.publish
        return self._call("publish")

    def latest(self) -> TaskRef[list[list[tuple[str | None, str]]]]:
        if TYPE_CHECKING:
            _ = Inside.latest
        return self._call("latest")

    def forks(self) -> TaskRef[list[list[int | None]]]:
        if TYPE_CHECKING:
            _ = Inside.forks
        return self._call("forks")


class InsideRef(Twin):
    """The tasks of Inside, taking and giving references."""

    DAG_ID: ClassVar[str] = "to_dag_inside"
    _source = ("inside.py", "Inside")

    @property
    def expand(self) -> InsideRefExpand:
        return InsideRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def hook(self) -> TaskRef[tuple[int, str]]:
        if TYPE_CHECKING:
            _ = Inside.hook
        return self._call("hook")

    def stock_skip(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.stock_skip
        return self._call("stock_skip")

    def stock_fail(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.stock_fail
        return self._call("stock_fail")

    def stock_reschedule(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Inside.stock_reschedule
        return self._call("stock_reschedule")

    def broken(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.broken
        return self._call("broken")

    def threads(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Inside.threads
        return self._call("threads")

    def terminated(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.terminated
        return self._call("terminated")

    def deaf(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.deaf
        return self._call("deaf")

    def payloads(self) -> TaskRef[list[dict[str, str]]]:
        if TYPE_CHECKING:
            _ = Inside.payloads
        return self._call("payloads")

    def keys(self, payload: In[dict[str, str]]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Inside.keys
        return self._call("keys", payload=payload)

    def resize(self, image: In[Image]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.resize
        return self._call("resize", image=image)

    def publish(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Inside.publish
        return self._call("publish")

    def latest(self) -> TaskRef[list[tuple[str | None, str]]]:
        if TYPE_CHECKING:
            _ = Inside.latest
        return self._call("latest")

    def forks(self) -> TaskRef[list[int | None]]:
        if TYPE_CHECKING:
            _ = Inside.forks
        return self._call("forks")


class SlowRefExpand(Expander):
    """The tasks of Slow, mapped over `each(...)`."""

    def sleep(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Slow.sleep
        return self._call("sleep")


class SlowRef(Twin):
    """The tasks of Slow, taking and giving references."""

    DAG_ID: ClassVar[str] = "to_dag_slow"
    _source = ("inside.py", "Slow")

    @property
    def expand(self) -> SlowRefExpand:
        return SlowRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def sleep(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Slow.sleep
        return self._call("sleep")
