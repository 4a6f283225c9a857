"""`Bundle`: a checked set of Dags and stub handlers that can answer Airflow."""

from typing import NoReturn

from dagwire._packed.launch.script import serve_registry
from dagwire._registry import Registry


class Bundle(Registry):
    """Holds `@Builder.Dag` classes, DagDefs and TaskHandlers. Any mistake raises DagError."""

    def serve(self) -> NoReturn:
        """Answer the Airflow supervisor that started this process, then exit."""
        serve_registry(self)
