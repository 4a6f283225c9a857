# Generated from common.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Reporting
    from .common import Reporting

    # Reporting.report
    from .models import Report

    # Alerting
    from .common import Alerting

    # Alerting.alert

__dagwire_twin__ = True


class ReportingRefExpand(Expander):
    """The tasks of Reporting, mapped over `each(...)`."""

    def report(self, rows: In[int] | Each[int]) -> TaskRef[list[Report]]:
        if TYPE_CHECKING:
            _ = Reporting.report
        return self._call("report", rows=rows)


class ReportingRef(Twin):
    """The tasks of Reporting, taking and giving references."""

    _source = ("common.py", "Reporting")

    @property
    def expand(self) -> ReportingRefExpand:
        return ReportingRefExpand(self)

    def report(self, rows: In[int]) -> TaskRef[Report]:
        if TYPE_CHECKING:
            _ = Reporting.report
        return self._call("report", rows=rows)


class AlertingRefExpand(Expander):
    """The tasks of Alerting, mapped over `each(...)`."""

    def alert(self, text: In[str] | Each[str] = DEFAULT) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Alerting.alert
        return self._call("alert", text=text)


class AlertingRef(Twin):
    """The tasks of Alerting, taking and giving references."""

    _source = ("common.py", "Alerting")

    @property
    def expand(self) -> AlertingRefExpand:
        return AlertingRefExpand(self)

    def alert(self, text: In[str] = DEFAULT) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Alerting.alert
        return self._call("alert", text=text)
