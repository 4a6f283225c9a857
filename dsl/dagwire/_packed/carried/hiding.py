"""Keeps the bundle's Airflow from a task that the light runtime runs.

Such an Airflow could not reach the supervisor, so it would find no Variable and no Connection.
"""

from __future__ import annotations

import sys


class AirflowHider:
    """An import hook that makes Airflow look as if it were not installed."""

    def __init__(self) -> None:
        self.was_asked = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Refuse to import `airflow`, and leave every other module to the next finder."""
        if name == "airflow":
            self.was_asked = True
            message = "this task runs without Airflow: pack the bundle with --with-airflow"
            raise ModuleNotFoundError(message, name=name)


def hide_airflow() -> AirflowHider:
    """Refuse every import of Airflow in this process from now on."""
    sys.meta_path.insert(0, hider := AirflowHider())
    return hider
