"""An operator that starts another Python, which asks Airflow for a Variable."""

import sys

from airflow.providers.standard.operators.python import ExternalPythonOperator
from child_ref import ChildRef

from dagwire import Builder, wiring


def greeting():
    from airflow.sdk import Variable

    return Variable.get("carried_greeting")


@Builder.Dag(id="UNIQUE_child")
class Child:
    @wiring
    def flow(f: ChildRef) -> None:
        f.operator(
            lambda: ExternalPythonOperator(
                task_id="ask", python=sys.executable, python_callable=greeting
            )
        )
