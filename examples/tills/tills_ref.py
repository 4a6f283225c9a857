# Generated from tills.py by `dagwire gen`. Do not edit.
# ruff: noqa
# fmt: off
# isort: skip_file
"""Typed references to tasks. Calling them in a @wiring makes the graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Unpack

from dagwire import DEFAULT, DagDef, DagOptions, Each, Expander, In, Ref, TaskRef, Twin
from workspace_ref import WorkspaceRef, WorkspaceRefExpand

if TYPE_CHECKING:
    # Tills
    from tills import Tills, TillsParams

    # Tills.clean
    from pathlib import Path
    from tills import Staged

    # Tills.load
    from pathlib import Path
    from tills import Loaded, Staged

    # Tills.check_quality

    # Tills.by_item
    from pathlib import Path

    # Tills.by_store
    from pathlib import Path

    # Tills.publish

__dagwire_twin__ = True


class TillsRefExpand(WorkspaceRefExpand):
    """The tasks of Tills, mapped over `each(...)`."""

    def clean(
        self,
        store: In[str] | Each[str],
        folder: In[Path] | Each[Path],
    ) -> TaskRef[list[Staged]]:
        """Keep the rows that have a quantity."""
        if TYPE_CHECKING:
            _ = Tills.clean
        return self._call("clean", store=store, folder=folder)

    def load(
        self,
        files: In[list[Staged]] | Each[list[Staged]],
        folder: In[Path] | Each[Path],
    ) -> TaskRef[list[Loaded]]:
        if TYPE_CHECKING:
            _ = Tills.load
        return self._call("load", files=files, folder=folder)

    def check_quality(
        self,
        rejected: In[int] | Each[int],
        allowed: In[int] | Each[int],
    ) -> TaskRef[list[None]]:
        if TYPE_CHECKING:
            _ = Tills.check_quality
        return self._call("check_quality", rejected=rejected, allowed=allowed)

    def by_item(self, database: In[Path] | Each[Path]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Tills.by_item
        return self._call("by_item", database=database)

    def by_store(self, database: In[Path] | Each[Path]) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Tills.by_store
        return self._call("by_store", database=database)

    def publish(
        self,
        sections: In[dict[str, str | None]] | Each[dict[str, str | None]],
    ) -> TaskRef[list[str]]:
        if TYPE_CHECKING:
            _ = Tills.publish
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
        if TYPE_CHECKING:
            _ = Tills.clean
        return self._call("clean", store=store, folder=folder)

    def load(self, files: In[list[Staged]], folder: In[Path]) -> TaskRef[Loaded]:
        if TYPE_CHECKING:
            _ = Tills.load
        return self._call("load", files=files, folder=folder)

    def check_quality(self, rejected: In[int], allowed: In[int]) -> TaskRef[None]:
        if TYPE_CHECKING:
            _ = Tills.check_quality
        return self._call("check_quality", rejected=rejected, allowed=allowed)

    def by_item(self, database: In[Path]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Tills.by_item
        return self._call("by_item", database=database)

    def by_store(self, database: In[Path]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Tills.by_store
        return self._call("by_store", database=database)

    def publish(self, sections: In[dict[str, str | None]]) -> TaskRef[str]:
        if TYPE_CHECKING:
            _ = Tills.publish
        return self._call("publish", sections=sections)
