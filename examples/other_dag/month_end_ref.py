# Generated from month_end.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # CloseBooks
    from month_end import CloseBooks, Ledger

    # CloseBooks.balance
    from month_end import Ledger

    # MonthEnd
    from month_end import Ledger, MonthEnd

    # MonthEnd.start
    from month_end import Ledger

    # MonthEnd.wait

__dagwire_twin__ = True


class CloseBooksRefExpand(Expander):
    """The tasks of CloseBooks, mapped over `each(...)`."""

    def balance(self, ledger: In[Ledger] | Each[Ledger]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = CloseBooks.balance
        return self._call("balance", ledger=ledger)


class CloseBooksRef(Twin):
    """The tasks of CloseBooks, taking and giving references."""

    DAG_ID: ClassVar[str] = "close_books"
    _source = ("month_end.py", "CloseBooks")

    @property
    def params(self) -> Ref[Ledger]:
        return self._params()

    @property
    def expand(self) -> CloseBooksRefExpand:
        return CloseBooksRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def balance(self, ledger: In[Ledger]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = CloseBooks.balance
        return self._call("balance", ledger=ledger)


class MonthEndRefExpand(Expander):
    """The tasks of MonthEnd, mapped over `each(...)`."""

    def start(self, ledger: In[Ledger] | Each[Ledger]) -> TaskRef[list[str]]:
        """The run id comes from our own, so a retry starts no second run."""
        if TYPE_CHECKING:
            _ = MonthEnd.start
        return self._call("start", ledger=ledger)

    def wait(self, run_id: In[str] | Each[str]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = MonthEnd.wait
        return self._call("wait", run_id=run_id)


class MonthEndRef(Twin):
    """The tasks of MonthEnd, taking and giving references."""

    DAG_ID: ClassVar[str] = "month_end"
    _source = ("month_end.py", "MonthEnd")

    @property
    def params(self) -> Ref[Ledger]:
        return self._params()

    @property
    def expand(self) -> MonthEndRefExpand:
        return MonthEndRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def start(self, ledger: In[Ledger]) -> TaskRef[str]:
        """The run id comes from our own, so a retry starts no second run."""
        if TYPE_CHECKING:
            _ = MonthEnd.start
        return self._call("start", ledger=ledger)

    def wait(self, run_id: In[str]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = MonthEnd.wait
        return self._call("wait", run_id=run_id)
