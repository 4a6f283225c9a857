"""Remembers the Dags that did not change between trials, so that Airflow's next parse makes none.

A Dag that changes never matches its note, so a note cannot let one through for long.
"""

from __future__ import annotations

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from dagwire._model.plan import DagPlan
from dagwire._packed.launch.cache_folder import CacheError, private_folder
from dagwire._rebuilding.snapshot import Snapshot
from dagwire._sites import CallSite


class PassedBefore:
    """One Dag's note: a digest of what it was when it last passed. Losing it costs only time."""

    def __init__(self, plan: DagPlan, snapshot: Snapshot) -> None:
        site = plan.site
        source = site.code.co_filename if isinstance(site, CallSite) else site.locate().path
        # Named without the folder, which git-sync changes with each commit.
        self._name = _digest((os.path.basename(source), plan.id))
        edited = os.path.getmtime(source) if os.path.exists(source) else None
        self._content = _digest((source, edited, list(snapshot.values()))).encode()

    def is_noted(self) -> bool:
        """Whether the Dag, exactly as it is now, has passed before."""
        with suppress(OSError, CacheError):
            return self._file().read_bytes() == self._content
        return False

    def note(self) -> None:
        """Remember that the Dag passed, if the cache can be written."""
        with suppress(OSError, CacheError):
            self._file().write_bytes(self._content)

    def forget(self) -> None:
        """Take the note back."""
        with suppress(OSError, CacheError):
            self._file().unlink()

    def _file(self) -> Path:
        return Path(private_folder("passed"), self._name)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
