# Generated from inside.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DagDef, DagOptions, Each, Expander, In, TaskRef, Twin

if TYPE_CHECKING:
    from .inside import Image

__dagwire_twin__ = "33565550077cba9a-56bf1da8fabf81c7"


class InsideRefExpand(Expander):
    """The tasks of Inside, mapped over `each(...)`."""

    def hook(self) -> TaskRef[list[tuple[int, str]]]:
        return self._call("hook")

    def stock_skip(self) -> TaskRef[list[None]]:
        return self._call("stock_skip")

    def stock_fail(self) -> TaskRef[list[None]]:
        return self._call("stock_fail")

    def stock_reschedule(self) -> TaskRef[list[int]]:
        return self._call("stock_reschedule")

    def broken(self) -> TaskRef[list[None]]:
        return self._call("broken")

    def threads(self) -> TaskRef[list[list[int]]]:
        return self._call("threads")

    def terminated(self) -> TaskRef[list[None]]:
        return self._call("terminated")

    def deaf(self) -> TaskRef[list[None]]:
        return self._call("deaf")

    def payloads(self) -> TaskRef[list[list[dict[str, str]]]]:
        return self._call("payloads")

    def keys(
        self,
        payload: In[dict[str, str]] | Each[dict[str, str]],
    ) -> TaskRef[list[list[str]]]:
        return self._call("keys", payload=payload)

    def resize(self, image: In[Image] | Each[Image]) -> TaskRef[list[None]]:
        return self._call("resize", image=image)

    def publish(self) -> TaskRef[list[None]]:
        return self._call("publish")

    def latest(self) -> TaskRef[list[list[tuple[str | None, str]]]]:
        return self._call("latest")

    def forks(self) -> TaskRef[list[list[int | None]]]:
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
        return self._call("hook")

    def stock_skip(self) -> TaskRef[None]:
        return self._call("stock_skip")

    def stock_fail(self) -> TaskRef[None]:
        return self._call("stock_fail")

    def stock_reschedule(self) -> TaskRef[int]:
        return self._call("stock_reschedule")

    def broken(self) -> TaskRef[None]:
        return self._call("broken")

    def threads(self) -> TaskRef[list[int]]:
        return self._call("threads")

    def terminated(self) -> TaskRef[None]:
        return self._call("terminated")

    def deaf(self) -> TaskRef[None]:
        return self._call("deaf")

    def payloads(self) -> TaskRef[list[dict[str, str]]]:
        return self._call("payloads")

    def keys(self, payload: In[dict[str, str]]) -> TaskRef[list[str]]:
        return self._call("keys", payload=payload)

    def resize(self, image: In[Image]) -> TaskRef[None]:
        return self._call("resize", image=image)

    def publish(self) -> TaskRef[None]:
        return self._call("publish")

    def latest(self) -> TaskRef[list[tuple[str | None, str]]]:
        return self._call("latest")

    def forks(self) -> TaskRef[list[int | None]]:
        return self._call("forks")


class SlowRefExpand(Expander):
    """The tasks of Slow, mapped over `each(...)`."""

    def sleep(self) -> TaskRef[list[None]]:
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
        return self._call("sleep")
