# Generated from surroundings.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Params
    from .surroundings import Params, Report

    # Params.show
    from .surroundings import Report

    # Params.unrelated

    # Surroundings
    from .surroundings import Surroundings

    # Surroundings.wired

    # Surroundings.variables

    # Surroundings.connections
    from typing import Any

    # Surroundings.arguments
    from datetime import date
    from typing import Any

    # Surroundings.keep_quiet

    # Surroundings.write_xcom

    # Surroundings.read_xcom

    # Surroundings.speak
    from typing import Any

    # Surroundings.remember

    # Dated
    from .surroundings import Dated

    # Dated.dates
    from datetime import datetime

    # Nightly
    from .surroundings import Nightly

    # Daily
    from .surroundings import Daily

__dagwire_twin__ = True


class ParamsRefExpand(Expander):
    """The tasks of Params, mapped over `each(...)`."""

    def show(
        self,
        report: In[Report] | Each[Report],
        region: In[str] | Each[str],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Params.show
        return self._call("show", report=report, region=region)

    def unrelated(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Params.unrelated
        return self._call("unrelated")


class ParamsRef(Twin):
    """The tasks of Params, taking and giving references."""

    _source = ("surroundings.py", "Params")

    @property
    def params(self) -> Ref[Report]:
        return self._params()

    @property
    def expand(self) -> ParamsRefExpand:
        return ParamsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def show(self, report: In[Report], region: In[str]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Params.show
        return self._call("show", report=report, region=region)

    def unrelated(self) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Params.unrelated
        return self._call("unrelated")


class SurroundingsRefExpand(Expander):
    """The tasks of Surroundings, mapped over `each(...)`."""

    def wired(
        self,
        text: In[str] | Each[str],
        number: In[int] | Each[int],
        fallback: In[int] | Each[int],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Surroundings.wired
        return self._call("wired", text=text, number=number, fallback=fallback)

    def variables(self) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = Surroundings.variables
        return self._call("variables")

    def connections(self) -> TaskRef[list[list[Any]]]:
        if TYPE_CHECKING:
            _ = Surroundings.connections
        return self._call("connections")

    def arguments(
        self,
        day: In[date] | Each[date],
        unwired: In[int] | Each[int] = DEFAULT,
    ) -> TaskRef[list[list[Any]]]:
        if TYPE_CHECKING:
            _ = Surroundings.arguments
        return self._call("arguments", day=day, unwired=unwired)

    def keep_quiet(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Surroundings.keep_quiet
        return self._call("keep_quiet")

    def write_xcom(self) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Surroundings.write_xcom
        return self._call("write_xcom")

    def read_xcom(self) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = Surroundings.read_xcom
        return self._call("read_xcom")

    def speak(self) -> TaskRef[list[dict[str, Any]]]:
        if TYPE_CHECKING:
            _ = Surroundings.speak
        return self._call("speak")

    def remember(self) -> TaskRef[list[list[str]]]:
        if TYPE_CHECKING:
            _ = Surroundings.remember
        return self._call("remember")


class SurroundingsRef(Twin):
    """The tasks of Surroundings, taking and giving references."""

    _source = ("surroundings.py", "Surroundings")

    @property
    def expand(self) -> SurroundingsRefExpand:
        return SurroundingsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def wired(self, text: In[str], number: In[int], fallback: In[int]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Surroundings.wired
        return self._call("wired", text=text, number=number, fallback=fallback)

    def variables(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Surroundings.variables
        return self._call("variables")

    def connections(self) -> TaskRef[list[Any]]:
        if TYPE_CHECKING:
            _ = Surroundings.connections
        return self._call("connections")

    def arguments(
        self,
        day: In[date],
        unwired: In[int] = DEFAULT,
    ) -> TaskRef[list[Any]]:
        if TYPE_CHECKING:
            _ = Surroundings.arguments
        return self._call("arguments", day=day, unwired=unwired)

    def keep_quiet(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Surroundings.keep_quiet
        return self._call("keep_quiet")

    def write_xcom(self) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Surroundings.write_xcom
        return self._call("write_xcom")

    def read_xcom(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Surroundings.read_xcom
        return self._call("read_xcom")

    def speak(self) -> TaskRef[dict[str, Any]]:
        if TYPE_CHECKING:
            _ = Surroundings.speak
        return self._call("speak")

    def remember(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Surroundings.remember
        return self._call("remember")


class DatedRefExpand(Expander):
    """The tasks of Dated, mapped over `each(...)`."""

    def dates(self) -> TaskRef[list[list[datetime | None]]]:
        if TYPE_CHECKING:
            _ = Dated.dates
        return self._call("dates")


class DatedRef(Twin):
    """The tasks of Dated, taking and giving references."""

    _source = ("surroundings.py", "Dated")

    @property
    def expand(self) -> DatedRefExpand:
        return DatedRefExpand(self)

    def dates(self) -> TaskRef[list[datetime | None]]:
        if TYPE_CHECKING:
            _ = Dated.dates
        return self._call("dates")


class NightlyRefExpand(DatedRefExpand):
    """The tasks of Nightly, mapped over `each(...)`."""


class NightlyRef(DatedRef):
    """The tasks of Nightly, taking and giving references."""

    _source = ("surroundings.py", "Nightly")

    @property
    def expand(self) -> NightlyRefExpand:
        return NightlyRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)


class DailyRefExpand(DatedRefExpand):
    """The tasks of Daily, mapped over `each(...)`."""


class DailyRef(DatedRef):
    """The tasks of Daily, taking and giving references."""

    _source = ("surroundings.py", "Daily")

    @property
    def expand(self) -> DailyRefExpand:
        return DailyRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)
