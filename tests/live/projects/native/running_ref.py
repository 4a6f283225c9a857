# Generated from running.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Running
    from running import Running

    # Running.speaks

    # Running.leaks

    # Running.threads

    # Running.large

    # Running.measure

    # Running.flaky

    # Running.overruns

    # Running.ignores_signals

    # Running.holds_the_gil

    # Running.terminated

    # Killed
    from running import Killed

    # Killed.work

    # Killed.alert

    # Unbuildable
    from running import Unbuildable

    # Unbuildable.work

__dagwire_twin__ = True


class RunningRefExpand(Expander):
    """The tasks of Running, mapped over `each(...)`."""

    def speaks(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Running.speaks
        return self._call("speaks")

    def leaks(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Running.leaks
        return self._call("leaks")

    def threads(self) -> TaskRef[list[list[list[int]]]]:
        if TYPE_CHECKING:
            _ = Running.threads
        return self._call("threads")

    def large(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Running.large
        return self._call("large")

    def measure(self, text: In[str] | Each[str]) -> TaskRef[list[tuple[int, str]]]:
        if TYPE_CHECKING:
            _ = Running.measure
        return self._call("measure", text=text)

    def flaky(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Running.flaky
        return self._call("flaky")

    def overruns(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Running.overruns
        return self._call("overruns")

    def ignores_signals(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Running.ignores_signals
        return self._call("ignores_signals")

    def holds_the_gil(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Running.holds_the_gil
        return self._call("holds_the_gil")

    def terminated(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Running.terminated
        return self._call("terminated")


class RunningRef(Twin):
    """The tasks of Running, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_running"
    _source = ("running.py", "Running")

    @property
    def expand(self) -> RunningRefExpand:
        return RunningRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def speaks(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Running.speaks
        return self._call("speaks")

    def leaks(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Running.leaks
        return self._call("leaks")

    def threads(self) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Running.threads
        return self._call("threads")

    def large(self) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Running.large
        return self._call("large")

    def measure(self, text: In[str]) -> TaskRef[tuple[int, str]]:
        if TYPE_CHECKING:
            _ = Running.measure
        return self._call("measure", text=text)

    def flaky(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Running.flaky
        return self._call("flaky")

    def overruns(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Running.overruns
        return self._call("overruns")

    def ignores_signals(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Running.ignores_signals
        return self._call("ignores_signals")

    def holds_the_gil(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Running.holds_the_gil
        return self._call("holds_the_gil")

    def terminated(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Running.terminated
        return self._call("terminated")


class KilledRefExpand(Expander):
    """The tasks of Killed, mapped over `each(...)`."""

    def work(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Killed.work
        return self._call("work")

    def alert(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Killed.alert
        return self._call("alert")


class KilledRef(Twin):
    """The tasks of Killed, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_killed"
    _source = ("running.py", "Killed")

    @property
    def expand(self) -> KilledRefExpand:
        return KilledRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def work(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Killed.work
        return self._call("work")

    def alert(self) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Killed.alert
        return self._call("alert")


class UnbuildableRefExpand(Expander):
    """The tasks of Unbuildable, mapped over `each(...)`."""

    def work(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Unbuildable.work
        return self._call("work")


class UnbuildableRef(Twin):
    """The tasks of Unbuildable, taking and giving references."""

    DAG_ID: ClassVar[str] = "UNIQUE_unbuildable"
    _source = ("running.py", "Unbuildable")

    @property
    def expand(self) -> UnbuildableRefExpand:
        return UnbuildableRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def work(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Unbuildable.work
        return self._call("work")
