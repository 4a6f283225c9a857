"""A Dag whose wiring asks Airflow for a setting and a Variable."""

from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import Variable, conf
from dynamic_ref import DynamicRef

from dagwire import Builder, wiring


def reach_database():
    from airflow.utils.session import create_session

    with create_session() as session:
        session.connection()


@Builder.Dag(id="UNIQUE_dynamic", tags=[conf.get("core", "executor")])
class Dynamic:
    @wiring
    def flow(f: DynamicRef) -> None:
        name = Variable.get("carried_greeting", "unknown")
        f.operator(lambda: PythonOperator(task_id=name, python_callable=reach_database))
