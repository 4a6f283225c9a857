"""Keeps a failed task's journal through a clear, which by default empties its state store.

The journal is left as an XCom on a task before this one, which a clear of this task leaves alone.
A task with nothing before it leaves none: every other place, such as a Variable, outlives the run
and can be read by people who may not see the Dag.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._execution.services import Services


class Handover:
    """The XCom in which one task instance leaves its journal when it fails."""

    def __init__(self, services: Services, keeper: str | None) -> None:
        self._services, self._keeper, run = services, keeper, services.run
        instance = f"{run.dag_id} {run.task_id} {run.map_index} {run.loop_pass}"
        self._key = f"dagwire_progress_{hashlib.sha256(instance.encode()).hexdigest()[:16]}"

    def read(self) -> str | None:
        """Return what an earlier try has left."""
        run = self._services.run
        if run.try_number == 1 or not self._keeper:
            return None
        stored = self._services.xcoms.get(self._key, self._keeper, run.dag_id, run.run_id, -1)
        return stored["journal"] if stored else None

    def write(self, journal: Callable[[], str]) -> None:
        """Leave the journal's text for the try that a clear will start."""
        if self._keeper:  # An XCom backend would take a bare text for the path of a stored value.
            self._services.xcoms.leave_with(self._keeper, self._key, {"journal": journal()})

    def remove(self) -> None:
        """Delete what was left."""
        if self._keeper:
            self._services.xcoms.leave_with(self._keeper, self._key, None)
