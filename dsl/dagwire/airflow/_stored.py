"""A Dag that has operators, as Airflow's own serializer stores it."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any

from airflow.serialization.serialized_objects import DagSerialization

from dagwire._problems import DagError, Problem
from dagwire._sites import CallSite
from dagwire.airflow._dag import _converted

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan


def stored_dag(plan: DagPlan) -> dict[str, Any]:
    """Return the JSON that Airflow stores for the Dag that `to_dag` gives. Raises DagError."""
    assert isinstance(plan.site, CallSite)
    dag = _converted(plan, {}, plan.site)
    # Like `serialize_dag`, name only the file, so that the output is the same in every folder.
    dag.fileloc = dag.relative_fileloc = os.path.basename(dag.fileloc)
    try:
        stored: dict[str, Any] = json.loads(DagSerialization.to_json(dag))
    except Exception as error:
        reason = error.__cause__ or error.__context__ or error
        problem = Problem(f"Airflow cannot store Dag {plan.id!r}: {reason}", plan.site)
        raise DagError([problem]) from None
    stored["dag"].pop("_processor_dags_folder", None)
    return stored
