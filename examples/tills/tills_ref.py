# Generated from tills.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DagDef, DagOptions, Each, In, Ref, TaskRef
from workspace_ref import WorkspaceRef, WorkspaceRefExpand

if TYPE_CHECKING:
    from pathlib import Path

    from tills import Loaded, Staged, TillsParams

__dagwire_twin__ = "12cdb78e45292df7-ba7afcf98bdfe6c6"


class TillsRefExpand(WorkspaceRefExpand):
    """The tasks of Tills, mapped over `each(...)`."""

    def clean(
        self,
        store: In[str] | Each[str],
        folder: In[Path] | Each[Path],
    ) -> TaskRef[list[Staged]]:
        """Keep the rows that have a quantity."""
        return self._call("clean", store=store, folder=folder)

    def load(
        self,
        files: In[list[Staged]] | Each[list[Staged]],
        folder: In[Path] | Each[Path],
    ) -> TaskRef[list[Loaded]]:
        return self._call("load", files=files, folder=folder)

    def check_quality(
        self,
        rejected: In[int] | Each[int],
        allowed: In[int] | Each[int],
    ) -> TaskRef[list[None]]:
        return self._call("check_quality", rejected=rejected, allowed=allowed)

    def by_item(self, database: In[Path] | Each[Path]) -> TaskRef[list[str]]:
        return self._call("by_item", database=database)

    def by_store(self, database: In[Path] | Each[Path]) -> TaskRef[list[str]]:
        return self._call("by_store", database=database)

    def publish(
        self,
        sections: In[dict[str, str | None]] | Each[dict[str, str | None]],
    ) -> TaskRef[list[str]]:
        return self._call("publish", sections=sections)


class TillsRef(WorkspaceRef):
    """The tasks of Tills, taking and giving references."""

    DAG_ID: ClassVar[str] = "tills"
    _source = ("tills.py", "Tills")

    @property
    def params(self) -> Ref[TillsParams]:
        return self._params()

    @property
    def expand(self) -> TillsRefExpand:
        return TillsRefExpand(self)

    @classmethod
    def dag(cls) -> DagDef:
        """The Dag's configuration, with no tasks."""
        return cls._dag()

    @classmethod
    def build(cls, *, id: str | None = None, **options: Unpack[DagOptions]) -> DagDef:
        """The wired Dag. `id` and the options replace those on the class."""
        return cls._build(id, options)

    def clean(self, store: In[str], folder: In[Path]) -> TaskRef[Staged]:
        """Keep the rows that have a quantity."""
        return self._call("clean", store=store, folder=folder)

    def load(self, files: In[list[Staged]], folder: In[Path]) -> TaskRef[Loaded]:
        return self._call("load", files=files, folder=folder)

    def check_quality(self, rejected: In[int], allowed: In[int]) -> TaskRef[None]:
        return self._call("check_quality", rejected=rejected, allowed=allowed)

    def by_item(self, database: In[Path]) -> TaskRef[str]:
        return self._call("by_item", database=database)

    def by_store(self, database: In[Path]) -> TaskRef[str]:
        return self._call("by_store", database=database)

    def publish(self, sections: In[dict[str, str | None]]) -> TaskRef[str]:
        return self._call("publish", sections=sections)
