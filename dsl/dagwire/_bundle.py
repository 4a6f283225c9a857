"""`Bundle`: a checked set of Dags and stub handlers that can answer Airflow."""

import sys
from typing import NoReturn

from dagwire._discovery import BUNDLES_MADE
from dagwire._model.defs import DagDef
from dagwire._model.plan import DagPlan
from dagwire._packed.launch.script import serve_registry
from dagwire._planner.operator_checks import operator_errors
from dagwire._problems import report
from dagwire._rebuilding.callers import importing_frame
from dagwire._rebuilding.in_process import is_inside_dagwire, refuse_changing
from dagwire._registry import Registrable, Registry


class Bundle(Registry):
    """Holds `@Builder.Dag` classes, DagDefs and TaskHandlers. Any mistake raises DagError."""

    def __init__(self, *items: Registrable) -> None:
        super().__init__(*items)
        # A script or a notebook is never searched for Dags, and would only keep them for ever.
        if (frame := importing_frame()) and frame.f_globals.get("__name__") != "__main__":
            frame.f_globals.setdefault(BUNDLES_MADE, []).append(self)

    def serve(self) -> NoReturn:
        """Answer the Airflow supervisor that started this process, then exit."""
        serve_registry(self)

    def _check_further(self, dag: type | DagDef, plan: DagPlan) -> None:
        # Airflow gives a script this argument when it starts it, perhaps to run a task.
        if not any(argument.startswith("--comm") for argument in sys.argv):
            refuse_changing(dag, plan)
            if not is_inside_dagwire():  # A command checks the operators itself.
                report(*operator_errors(plan))
