# Generated from graphs.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Steps
    from .graphs import Steps

    # Steps.clock

    # Steps.same

    # Steps.listed

    # Steps.batch
    from .graphs import Batch

    # Mapping
    from .graphs import Mapping, Settings

    # Mapping.odd_or_none

    # Mapping.describe

    # Mapping.reduce

    # Mapping.flaky

    # Mapping.picky

    # Shrinking
    from .graphs import Shrinking

    # Branching
    from .graphs import Branching, Settings

    # Branching.refuse

    # Branching.join

    # Groups
    from .graphs import Groups

    # Teardowns
    from .graphs import Teardowns, Trouble

    # Teardowns.part

    # Teardowns.delete

    # Alerts
    from .graphs import Alerts, Ending

    # Alerts.work
    from .graphs import Ending

    # Alerts.page

__dagwire_twin__ = True


class StepsRefExpand(Expander):
    """The tasks of Steps, mapped over `each(...)`."""

    def clock(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.clock
        return self._call("clock")

    def same(self, number: In[int] | Each[int]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.same
        return self._call("same", number=number)

    def listed(
        self,
        numbers: In[list[int]] | Each[list[int]],
    ) -> TaskRef[list[list[int]]]:
        if TYPE_CHECKING:
            _ = Steps.listed
        return self._call("listed", numbers=numbers)

    def batch(self) -> TaskRef[list[Batch]]:
        if TYPE_CHECKING:
            _ = Steps.batch
        return self._call("batch")


class StepsRef(Twin):
    """The tasks of Steps, taking and giving references."""

    _source = ("graphs.py", "Steps")

    @property
    def expand(self) -> StepsRefExpand:
        return StepsRefExpand(self)

    def clock(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Steps.clock
        return self._call("clock")

    def same(self, number: In[int]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Steps.same
        return self._call("same", number=number)

    def listed(self, numbers: In[list[int]]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Steps.listed
        return self._call("listed", numbers=numbers)

    def batch(self) -> TaskRef[Batch]:
        if TYPE_CHECKING:
            _ = Steps.batch
        return self._call("batch")


class MappingRefExpand(StepsRefExpand):
    """The tasks of Mapping, mapped over `each(...)`."""

    def odd_or_none(self, number: In[int] | Each[int]) -> TaskRef[list[int | None]]:
        if TYPE_CHECKING:
            _ = Mapping.odd_or_none
        return self._call("odd_or_none", number=number)

    def describe(
        self,
        number: In[int | None] | Each[int | None],
        letter: In[str] | Each[str] = DEFAULT,
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Mapping.describe
        return self._call("describe", number=number, letter=letter)

    def reduce(
        self,
        numbers: In[list[int | None]] | Each[list[int | None]],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Mapping.reduce
        return self._call("reduce", numbers=numbers)

    def flaky(self, number: In[int] | Each[int]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Mapping.flaky
        return self._call("flaky", number=number)

    def picky(self, verdict: In[str] | Each[str]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Mapping.picky
        return self._call("picky", verdict=verdict)


class MappingRef(StepsRef):
    """The tasks of Mapping, taking and giving references."""

    _source = ("graphs.py", "Mapping")

    @property
    def params(self) -> Ref[Settings]:
        return self._params()

    @property
    def expand(self) -> MappingRefExpand:
        return MappingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def odd_or_none(self, number: In[int]) -> TaskRef[int | None]:
        if TYPE_CHECKING:
            _ = Mapping.odd_or_none
        return self._call("odd_or_none", number=number)

    def describe(
        self,
        number: In[int | None],
        letter: In[str] = DEFAULT,
    ) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Mapping.describe
        return self._call("describe", number=number, letter=letter)

    def reduce(self, numbers: In[list[int | None]]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Mapping.reduce
        return self._call("reduce", numbers=numbers)

    def flaky(self, number: In[int]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Mapping.flaky
        return self._call("flaky", number=number)

    def picky(self, verdict: In[str]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Mapping.picky
        return self._call("picky", verdict=verdict)


class ShrinkingRefExpand(StepsRefExpand):
    """The tasks of Shrinking, mapped over `each(...)`."""


class ShrinkingRef(StepsRef):
    """The tasks of Shrinking, taking and giving references."""

    _source = ("graphs.py", "Shrinking")

    @property
    def expand(self) -> ShrinkingRefExpand:
        return ShrinkingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)


class BranchingRefExpand(StepsRefExpand):
    """The tasks of Branching, mapped over `each(...)`."""

    def refuse(self) -> TaskRef[list[bool]]:
        if TYPE_CHECKING:
            _ = Branching.refuse
        return self._call("refuse")

    def join(
        self,
        quick: In[int | None] | Each[int | None],
        full: In[int | None] | Each[int | None],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Branching.join
        return self._call("join", quick=quick, full=full)


class BranchingRef(StepsRef):
    """The tasks of Branching, taking and giving references."""

    _source = ("graphs.py", "Branching")

    @property
    def params(self) -> Ref[Settings]:
        return self._params()

    @property
    def expand(self) -> BranchingRefExpand:
        return BranchingRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def refuse(self) -> TaskRef[bool]:
        if TYPE_CHECKING:
            _ = Branching.refuse
        return self._call("refuse")

    def join(self, quick: In[int | None], full: In[int | None]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Branching.join
        return self._call("join", quick=quick, full=full)


class GroupsRefExpand(StepsRefExpand):
    """The tasks of Groups, mapped over `each(...)`."""


class GroupsRef(StepsRef):
    """The tasks of Groups, taking and giving references."""

    _source = ("graphs.py", "Groups")

    @property
    def expand(self) -> GroupsRefExpand:
        return GroupsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)


class TeardownsRefExpand(StepsRefExpand):
    """The tasks of Teardowns, mapped over `each(...)`."""

    def part(
        self,
        name: In[str] | Each[str],
        failing: In[str] | Each[str],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Teardowns.part
        return self._call("part", name=name, failing=failing)

    def delete(
        self,
        made: In[str] | Each[str],
        failing: In[str] | Each[str],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Teardowns.delete
        return self._call("delete", made=made, failing=failing)


class TeardownsRef(StepsRef):
    """The tasks of Teardowns, taking and giving references."""

    _source = ("graphs.py", "Teardowns")

    @property
    def params(self) -> Ref[Trouble]:
        return self._params()

    @property
    def expand(self) -> TeardownsRefExpand:
        return TeardownsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def part(self, name: In[str], failing: In[str]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Teardowns.part
        return self._call("part", name=name, failing=failing)

    def delete(self, made: In[str], failing: In[str]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Teardowns.delete
        return self._call("delete", made=made, failing=failing)


class AlertsRefExpand(StepsRefExpand):
    """The tasks of Alerts, mapped over `each(...)`."""

    def work(self, ending: In[Ending] | Each[Ending]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Alerts.work
        return self._call("work", ending=ending)

    def page(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Alerts.page
        return self._call("page")


class AlertsRef(StepsRef):
    """The tasks of Alerts, taking and giving references."""

    _source = ("graphs.py", "Alerts")

    @property
    def params(self) -> Ref[Ending]:
        return self._params()

    @property
    def expand(self) -> AlertsRefExpand:
        return AlertsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def work(self, ending: In[Ending]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Alerts.work
        return self._call("work", ending=ending)

    def page(self) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Alerts.page
        return self._call("page")
