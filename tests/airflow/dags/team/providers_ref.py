# Generated from providers.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Providers
    from .providers import Providers, Settings

    # Providers.report
    from .providers import Report

    # Providers.command

    # Providers.double

    # Providers.describe
    from datetime import date
    from decimal import Decimal

__dagwire_twin__ = True


class ProvidersRefExpand(Expander):
    """The tasks of Providers, mapped over `each(...)`."""

    def report(self) -> TaskRef[list[Report]]:
        if TYPE_CHECKING:
            _ = Providers.report
        return self._call("report")

    def command(self) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Providers.command
        return self._call("command")

    def double(self, number: In[int] | Each[int]) -> TaskRef[list[int]]:
        if TYPE_CHECKING:
            _ = Providers.double
        return self._call("double", number=number)

    def describe(
        self,
        pair: In[tuple[date, Decimal]] | Each[tuple[date, Decimal]],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Providers.describe
        return self._call("describe", pair=pair)


class ProvidersRef(Twin):
    """The tasks of Providers, taking and giving references."""

    DAG_ID: ClassVar[str] = "to_dag_providers"
    _source = ("providers.py", "Providers")

    @property
    def params(self) -> Ref[Settings]:
        return self._params()

    @property
    def expand(self) -> ProvidersRefExpand:
        return ProvidersRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def report(self) -> TaskRef[Report]:
        if TYPE_CHECKING:
            _ = Providers.report
        return self._call("report")

    def command(self) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Providers.command
        return self._call("command")

    def double(self, number: In[int]) -> TaskRef[int]:
        if TYPE_CHECKING:
            _ = Providers.double
        return self._call("double", number=number)

    def describe(self, pair: In[tuple[date, Decimal]]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Providers.describe
        return self._call("describe", pair=pair)
