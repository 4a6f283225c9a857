# Generated from workspace.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin

if TYPE_CHECKING:
    # Workspace
    from workspace import Workspace

    # Workspace.make_folder
    from pathlib import Path

    # Workspace.remove_folder
    from pathlib import Path

    # Workspace.page_oncall

__dagwire_twin__ = True


class WorkspaceRefExpand(Expander):
    """The tasks of Workspace, mapped over `each(...)`."""

    def make_folder(self) -> TaskRef[list[Path]]:
        if TYPE_CHECKING:
            _ = Workspace.make_folder
        return self._call("make_folder")

    def remove_folder(self, folder: In[Path] | Each[Path]) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Workspace.remove_folder
        return self._call("remove_folder", folder=folder)

    def page_oncall(self) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Workspace.page_oncall
        return self._call("page_oncall")


class WorkspaceRef(Twin):
    """The tasks of Workspace, taking and giving references."""

    _source = ("workspace.py", "Workspace")

    @property
    def expand(self) -> WorkspaceRefExpand:
        return WorkspaceRefExpand(self)

    def make_folder(self) -> TaskRef[Path]:
        if TYPE_CHECKING:
            _ = Workspace.make_folder
        return self._call("make_folder")

    def remove_folder(self, folder: In[Path]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Workspace.remove_folder
        return self._call("remove_folder", folder=folder)

    def page_oncall(self) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Workspace.page_oncall
        return self._call("page_oncall")
