# Generated from shared.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from dagwire import Each, Expander, In, TaskRef, Twin

__dagwire_twin__ = "85bde244360a8943-0dec9802751e710c"


class SharedRefExpand(Expander):
    """The tasks of Shared, mapped over `each(...)`."""

    def notify(self, text: In[str] | Each[str]) -> TaskRef[list[bool]]:
        return self._call("notify", text=text)


class SharedRef(Twin):
    """The tasks of Shared, taking and giving references."""

    _source = ("shared.py", "Shared")

    @property
    def expand(self) -> SharedRefExpand:
        return SharedRefExpand(self)

    def notify(self, text: In[str]) -> TaskRef[bool]:
        return self._call("notify", text=text)
