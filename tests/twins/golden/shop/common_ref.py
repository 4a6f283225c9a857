# Generated from common.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagwire import DEFAULT, Each, Expander, In, TaskRef, Twin

if TYPE_CHECKING:
    from .models import Report

__dagwire_twin__ = "6a0cc557a1c0c2a2-39e67fa8ba876720"


class ReportingRefExpand(Expander):
    """The tasks of Reporting, mapped over `each(...)`."""

    def report(self, rows: In[int] | Each[int]) -> TaskRef[list[Report]]:
        return self._call("report", rows=rows)


class ReportingRef(Twin):
    """The tasks of Reporting, taking and giving references."""

    _source = ("common.py", "Reporting")

    @property
    def expand(self) -> ReportingRefExpand:
        return ReportingRefExpand(self)

    def report(self, rows: In[int]) -> TaskRef[Report]:
        return self._call("report", rows=rows)


class AlertingRefExpand(Expander):
    """The tasks of Alerting, mapped over `each(...)`."""

    def alert(self, text: In[str] | Each[str] = DEFAULT) -> TaskRef[list[None]]:
        return self._call("alert", text=text)


class AlertingRef(Twin):
    """The tasks of Alerting, taking and giving references."""

    _source = ("common.py", "Alerting")

    @property
    def expand(self) -> AlertingRefExpand:
        return AlertingRefExpand(self)

    def alert(self, text: In[str] = DEFAULT) -> TaskRef[None]:
        return self._call("alert", text=text)
