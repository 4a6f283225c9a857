"""Carrying a failed task's journal over a clear, which by default empties its state store.

The journal is left as an XCom on a task before this one, which a clear of this task leaves alone.
A task with nothing before it leaves it in a Variable, which its next failed run replaces.
"""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagwire._execution.host import Host


class Handover:
    """The place where one task instance leaves its journal when it fails."""

    def __init__(self, host: Host, keeper: str | None) -> None:
        self._host, self._keeper, run = host, keeper, host.run
        instance = f"{run.dag_id} {run.task_id} {run.map_index} {run.loop_pass}"
        self._key = f"dagwire_progress_{hashlib.sha256(instance.encode()).hexdigest()[:16]}"
        self._prefix = f"{run.run_id}\n"

    def read(self) -> str | None:
        """Return what an earlier try of this run has left."""
        host, run = self._host, self._host.run
        if run.try_number == 1:
            return None
        if self._keeper:
            stored = host.xcoms.get(self._key, self._keeper, run.dag_id, run.run_id, -1)
            text = stored and stored["journal"]
        else:
            text = host.secrets.get_variable(self._key)
        return text.removeprefix(self._prefix) if text and text.startswith(self._prefix) else None

    def write(self, journal: str) -> None:
        """Leave the journal for the try that a clear will start."""
        host, run, text = self._host, self._host.run, self._prefix + journal
        if self._keeper:  # An XCom backend would take a bare text for the path of a stored value.
            host.xcoms.leave_with(self._keeper, self._key, {"journal": text})
            return
        about = (
            f"Lets the failed task {run.task_id!r} of Dag {run.dag_id!r} resume. Safe to delete."
        )
        host.secrets.set_variable(self._key, text, about)

    def remove(self) -> None:
        """Delete what was left."""
        if self._keeper:
            self._host.xcoms.leave_with(self._keeper, self._key, None)
        else:
            self._host.secrets.delete_variable(self._key)
