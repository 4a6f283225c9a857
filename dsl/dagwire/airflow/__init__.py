"""A dagwire Dag as an ordinary Airflow Dag: `sales = to_dag(Sales)` in a Dag file."""

try:
    import airflow.sdk  # noqa: F401
except ModuleNotFoundError as error:
    if error.name not in ("airflow", "airflow.sdk"):
        raise
    raise ModuleNotFoundError(
        "dagwire.airflow needs Apache Airflow 3.1 or newer in this environment; to check, run "
        "or pack the Dag without it, call to_dag() from a file of its own",
        name=error.name,
    ) from None

from dagwire.airflow._dag import to_dag
from dagwire.airflow._task import DagwireTask

__all__ = ["DagwireTask", "to_dag"]
