# Generated from workspace.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dagwire import Each, Expander, In, TaskRef, Twin

if TYPE_CHECKING:
    from pathlib import Path

__dagwire_twin__ = "c2b41c8b152e922c-74dfc09cab5b7dd2"


class WorkspaceRefExpand(Expander):
    """The tasks of Workspace, mapped over `each(...)`."""

    def make_folder(self) -> TaskRef[list[Path]]:
        return self._call("make_folder")

    def remove_folder(self, folder: In[Path] | Each[Path]) -> TaskRef[list[None]]:
        return self._call("remove_folder", folder=folder)

    def page_oncall(self) -> TaskRef[list[None]]:
        return self._call("page_oncall")


class WorkspaceRef(Twin):
    """The tasks of Workspace, taking and giving references."""

    _source = ("workspace.py", "Workspace")

    @property
    def expand(self) -> WorkspaceRefExpand:
        return WorkspaceRefExpand(self)

    def make_folder(self) -> TaskRef[Path]:
        return self._call("make_folder")

    def remove_folder(self, folder: In[Path]) -> TaskRef[None]:
        return self._call("remove_folder", folder=folder)

    def page_oncall(self) -> TaskRef[None]:
        return self._call("page_oncall")
