# Generated from reattach.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Reattach
    from reattach import JobParams, Reattach

    # Reattach.wait_for_job

    # Reattach.report

__dagwire_twin__ = True


class ReattachRefExpand(Expander):
    """The tasks of Reattach, mapped over `each(...)`."""

    def wait_for_job(self, seconds: In[float] | Each[float]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Reattach.wait_for_job
        return self._call("wait_for_job", seconds=seconds)

    def report(self, output: In[str] | Each[str]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Reattach.report
        return self._call("report", output=output)


class ReattachRef(Twin):
    """The tasks of Reattach, taking and giving references."""

    DAG_ID: ClassVar[str] = "reattach"
    _source = ("reattach.py", "Reattach")

    @property
    def params(self) -> Ref[JobParams]:
        return self._params()

    @property
    def expand(self) -> ReattachRefExpand:
        return ReattachRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def wait_for_job(self, seconds: In[float]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Reattach.wait_for_job
        return self._call("wait_for_job", seconds=seconds)

    def report(self, output: In[str]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Reattach.report
        return self._call("report", output=output)
