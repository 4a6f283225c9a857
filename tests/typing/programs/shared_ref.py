# Generated from shared.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Shared
    from shared import Shared

    # Shared.notify

__dagwire_twin__ = True


class SharedRefExpand(Expander):
    """The tasks of Shared, mapped over `each(...)`."""

    def notify(self, text: In[str] | Each[str]) -> TaskRef[list[bool]]:
        if TYPE_CHECKING:
            _ = Shared.notify
        return self._call("notify", text=text)


class SharedRef(Twin):
    """The tasks of Shared, taking and giving references."""

    _source = ("shared.py", "Shared")

    @property
    def expand(self) -> SharedRefExpand:
        return SharedRefExpand(self)

    def notify(self, text: In[str]) -> TaskRef[bool]:
        if TYPE_CHECKING:
            _ = Shared.notify
        return self._call("notify", text=text)
