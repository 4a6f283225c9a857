"""Records which line of the user's code made each Dag and each task."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

from airflow import sdk

from dagwire._rebuilding.callers import stack
from dagwire._sites import CallSite, Site, Span, is_our_frame, is_users


class MadeAt:
    """Watches Airflow's `DAG` class for the rest of this process."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._sites: dict[int, tuple[object, list[CallSite]]] = {}
        watched: Any = sdk.DAG
        finish_dag, add_task = watched.__attrs_post_init__, watched.add_task

        def noting_dag(dag: Any) -> None:
            finish_dag(dag)
            self._note(dag)

        def noting_task(dag: Any, task: Any) -> None:
            self._note(task)
            add_task(dag, task)

        watched.__attrs_post_init__ = noting_dag
        watched.add_task = noting_task

    def calls(self, made: object) -> Sequence[Site]:
        """Return the user's lines that led to a Dag or a task, innermost first, or the file."""
        return self._sites.get(id(made), (None, []))[1] or [Span(self._file, 1)]

    def site(self, made: object) -> Site:
        """Return the innermost of the user's lines that led to a Dag or a task."""
        return self.calls(made)[0]

    def _note(self, made: object) -> None:
        sites = [
            CallSite(frame.f_code, frame.f_lasti)
            for frame in stack(sys._getframe())
            if (frame.f_code.co_filename == self._file or is_users(frame.f_code.co_filename))
            and not is_our_frame(frame)
            and not (frame.f_code.co_name == "__init__" and frame.f_locals.get("self") is made)
        ]
        self._sites.setdefault(id(made), (made, sites))  # Kept alive, so that its id stays its own.
