"""Remembers the Dags that did not change between trials, so that the next parse or run makes none.

A Dag that changes never matches its record, so it is always checked again.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from dagwire._model.plan import DagPlan
from dagwire._packed.launch.cache_folder import CacheError, private_folder
from dagwire._rebuilding.snapshot import Snapshot
from dagwire._sites import CallSite


class PassedBefore:
    """A digest of what some Dags were when they last passed. Losing it costs only time."""

    def __init__(self, name: object, content: object) -> None:
        self._name, self._content = _digest(name), _digest(content).encode()

    @classmethod
    def of_dag(cls, plan: DagPlan, snapshot: Snapshot) -> Self:
        """Return one Dag's record, which any edit to its file makes out of date."""
        site = plan.site
        source = site.code.co_filename if isinstance(site, CallSite) else site.locate().path
        edited = os.path.getmtime(source) if os.path.exists(source) else None
        # Named without the folder, which git-sync changes with each commit.
        return cls((os.path.basename(source), plan.id), (source, edited, list(snapshot.values())))

    def is_recorded(self) -> bool:
        """Return whether the Dag, exactly as it is now, has passed before."""
        with suppress(OSError, CacheError):
            return self._file().read_bytes() == self._content
        return False

    def record(self) -> None:
        """Remember that the Dag passed, if the cache can be written."""
        with suppress(OSError, CacheError):
            self._file().write_bytes(self._content)

    def forget(self) -> None:
        """Delete the record, so that the Dag is checked again."""
        with suppress(OSError, CacheError):
            self._file().unlink()

    def _file(self) -> Path:
        return Path(private_folder("passed"), self._name)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
