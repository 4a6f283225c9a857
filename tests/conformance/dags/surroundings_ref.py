# Generated from surroundings.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from dagwire import DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    from typing import Any

    from .surroundings import Report

__dagwire_twin__ = "f21448f6597aba96-a740d0dbbd101323"


class ParamsRefExpand(Expander):
    """The tasks of Params, mapped over `each(...)`."""

    def show(
        self,
        report: In[Report] | Each[Report],
        region: In[str] | Each[str],
    ) -> TaskRef[list[str]]:
        return self._call("show", report=report, region=region)

    def unrelated(self) -> TaskRef[list[str]]:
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
        return self._call("show", report=report, region=region)

    def unrelated(self) -> TaskRef[str]:
        return self._call("unrelated")


class SurroundingsRefExpand(Expander):
    """The tasks of Surroundings, mapped over `each(...)`."""

    def wired(
        self,
        text: In[str] | Each[str],
        number: In[int] | Each[int],
        fallback: In[int] | Each[int],
    ) -> TaskRef[list[str]]:
        return self._call("wired", text=text, number=number, fallback=fallback)

    def variables(self) -> TaskRef[list[list[str]]]:
        return self._call("variables")

    def connections(self) -> TaskRef[list[list[Any]]]:
        return self._call("connections")

    def write_xcom(self) -> TaskRef[list[int]]:
        return self._call("write_xcom")

    def read_xcom(self) -> TaskRef[list[list[str]]]:
        return self._call("read_xcom")

    def speak(self) -> TaskRef[list[dict[str, Any]]]:
        return self._call("speak")

    def remember(self) -> TaskRef[list[list[str]]]:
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
        return self._call("wired", text=text, number=number, fallback=fallback)

    def variables(self) -> TaskRef[list[str]]:
        return self._call("variables")

    def connections(self) -> TaskRef[list[Any]]:
        return self._call("connections")

    def write_xcom(self) -> TaskRef[int]:
        return self._call("write_xcom")

    def read_xcom(self) -> TaskRef[list[str]]:
        return self._call("read_xcom")

    def speak(self) -> TaskRef[dict[str, Any]]:
        return self._call("speak")

    def remember(self) -> TaskRef[list[str]]:
        return self._call("remember")
