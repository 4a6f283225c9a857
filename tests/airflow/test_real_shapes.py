"""Dags in the shapes that teams write are stored as their stock versions are.

The cloud operators are only built. dbt runs for real, on DuckDB.
"""

import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from airflow.sdk import DAG, task

from dagwire import each
from dagwire.airflow import to_dag
from dagwire_codegen.twins import refresh_twins
from tests.airflow.stored import assert_stored_alike
from tests.serialization.compare import ours
from tools.airflow_server import database_only

pytestmark = pytest.mark.wide

START = datetime(2026, 1, 1, tzinfo=UTC)


@task
def partitions():
    return ["a", "b"]


@task
def newest_day():
    return "2026-01-01"


def test_kubernetes_pods_from_a_house_factory():
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
    from kubernetes.client import models as k8s

    def pod(name, env=None, **options):
        resources = k8s.V1ResourceRequirements(limits={"memory": "1Gi"})
        return KubernetesPodOperator(
            task_id=name, name=name, env_vars=env or {}, container_resources=resources, **options
        )

    defaults = {"image": "etl:1", "namespace": "data", "retries": 2}
    override = {"pod_override": k8s.V1Pod(metadata=k8s.V1ObjectMeta(labels={"team": "data"}))}
    with DAG("oracle", default_args=defaults, start_date=START) as stock:
        found, day = partitions(), newest_day()
        for table in ("orders", "users"):
            day >> pod(table, {"DAY": day, "TABLE": table}, executor_config=override)
        KubernetesPodOperator.partial(task_id="each", name="each", image="x").expand(
            arguments=found
        )

    def wire(f):
        found = f.operator(lambda: partitions(), returns=list[list[str]])
        day = f.operator(lambda: newest_day(), returns=str)
        for table in ("orders", "users"):
            f.override(executor_config=override).operator(
                lambda day: pod(table, {"DAY": day, "TABLE": table}),  # noqa: B023
                day,
            )
        f.expand.operator(
            lambda a: KubernetesPodOperator(task_id="each", name="each", image="x", arguments=a),
            each(found),
        )

    dag = to_dag(ours(wire, default_args=defaults, start_date=START))
    assert_stored_alike(dag, stock)


def test_an_input_in_a_pods_environment_is_filled_in_when_airflow_renders_it(monkeypatch):
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

    def pod(rows):
        return KubernetesPodOperator(
            task_id="pod", image="x", env_vars={"A": rows, "B": "{{ ds }}"}
        )

    monkeypatch.setattr("dagwire.airflow._wired.input_value", lambda _, name, steps: f"<{name}>")
    dag = ours(lambda f: f.operator(pod, f.operator(lambda: newest_day(), returns=str)))
    operator = to_dag(dag).get_task("pod")
    operator = operator.prepare_for_execution()
    operator.render_template_fields({"ds": "2026-01-01"})
    assert [each.value for each in operator.env_vars] == ["<rows>", "2026-01-01"]
    assert operator.upstream_task_ids == {"newest_day"}


def test_s3_to_bigquery_with_sql_checks_and_a_slack_notifier():
    from airflow.providers.amazon.aws.operators.s3 import S3CopyObjectOperator, S3ListOperator
    from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
    from airflow.providers.common.sql.operators.sql import SQLColumnCheckOperator
    from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator
    from airflow.providers.slack.notifications.slack import send_slack_notification

    def arrived():
        return S3KeySensor(task_id="arrived", bucket_key="s3://in/{{ ds }}/_OK", deferrable=True)

    def load(keys):
        query = {"query": "CALL load(@keys)", "queryParameters": [{"name": "keys", "value": keys}]}
        return BigQueryInsertJobOperator(task_id="load", configuration={"query": query})

    def check():
        rules = {"id": {"null_check": {"equal_to": 0}}}
        return SQLColumnCheckOperator(task_id="check", table="orders", column_mapping=rules)

    slack = send_slack_notification(text="{{ ti.task_id }} failed", channel="#data")
    defaults = {"on_failure_callback": [slack], "retry_delay": timedelta(minutes=2)}
    defaults |= {"aws_conn_id": "lake", "gcp_conn_id": "bq", "conn_id": "bq", "location": "EU"}
    copy = {"task_id": "copy", "dest_bucket_key": "s3://out/latest"}
    with DAG("oracle", default_args=defaults, start_date=START, tags=["sales"]) as stock:
        keys = arrived() >> S3ListOperator(task_id="keys", bucket="in")
        copied = S3CopyObjectOperator.partial(**copy).expand(source_bucket_key=keys.output)
        copied >> load(keys.output) >> check()

    def wire(f):
        listing = f.after(f.operator(arrived))
        keys = listing.operator(
            lambda: S3ListOperator(task_id="keys", bucket="in"), returns=list[str]
        )
        copied = f.expand.operator(
            lambda key: S3CopyObjectOperator(**copy, source_bucket_key=key),
            each(keys),
        )
        f.after(f.after(copied).operator(load, keys)).operator(check)

    dag = to_dag(ours(wire, default_args=defaults, start_date=START, tags=["sales"]))
    assert_stored_alike(dag, stock)
    assert (dag.get_task("load").gcp_conn_id, dag.get_task("load").location) == ("bq", "EU")


DBT_FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop\nversion: '1.0.0'\nconfig-version: 2\n",
    "profiles.yml": "shop: {{target: dev, outputs: {{dev: {{type: duckdb, path: '{db}'}}}}}}\n",
    "models/orders.sql": "select 1 as id, {{{{ var('amount', 0) }}}} as amount\n",
    "models/totals.sql": "select sum(amount) as total from {{{{ ref('orders') }}}}\n",
    "models/schema.yml": "version: 2\nmodels: [{{name: orders, columns: [{{name: id, "
    "data_tests: [not_null]}}]}}]\n",
}

DBT_DAG = """\
import os, duckdb
from cosmos import DbtTaskGroup, ProfileConfig, ProjectConfig
from dagwire import Builder, wiring
from dagwire.airflow import to_dag
from models_ref import ModelsRef

PROJECT = os.path.join(os.path.dirname(__file__), "shop")

def models(amount):
    profile = ProfileConfig("shop", "dev", profiles_yml_filepath=f"{PROJECT}/profiles.yml")
    return DbtTaskGroup(
        group_id="dbt",
        project_config=ProjectConfig(PROJECT),
        profile_config=profile,
        operator_args={"vars": {"amount": f"{amount}"}, "emit_datasets": False},
    )

@Builder.Dag(id="oracle", default_args={"retries": 0})
class Models:
    @Builder.Task
    def amount(self) -> int:
        return 42

    @Builder.Task
    def verify(self) -> None:
        with duckdb.connect(f"{PROJECT}/shop.duckdb") as database:
            assert database.sql("select total from totals").fetchall() == [(42,)]

    @wiring
    def flow(f: ModelsRef) -> None:
        f.after(f.operator(models, f.amount())).verify()

dag = to_dag(Models)
"""


@pytest.fixture
def dags(tmp_path):
    project = tmp_path / "dags" / "shop"
    for name, text in DBT_FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text.format(db=project / "shop.duckdb"))
    return project.parent


def test_a_cosmos_task_group(dags, monkeypatch):
    monkeypatch.setattr("cosmos.settings.enable_cache", False)  # It is kept in a Variable.
    from cosmos import DbtTaskGroup, LoadMode, ProfileConfig, ProjectConfig, RenderConfig

    def models():
        profile = ProfileConfig("shop", "dev", profiles_yml_filepath=dags / "shop/profiles.yml")
        return DbtTaskGroup(
            group_id="dbt",
            project_config=ProjectConfig(dags / "shop"),
            profile_config=profile,
            render_config=RenderConfig(load_method=LoadMode.DBT_LS),
            default_args={"retries": 3},
        )

    with DAG("oracle", default_args={"owner": "data"}) as stock:
        partitions() >> models() >> partitions()

    def wire(f):
        built = f.after(f.operator(lambda: partitions())).operator(models)
        f.after(built).operator(lambda: partitions())

    dag = to_dag(ours(wire, default_args={"owner": "data"}))
    assert {"dbt.orders.run", "dbt.orders.test"} < set(dag.task_ids)
    assert_stored_alike(dag, stock)


@pytest.mark.live
def test_cosmos_runs_dbt_with_an_input_from_a_task(dags):
    (dags / "models.py").write_text(DBT_DAG)
    refresh_twins(dags)
    with database_only(dags.parent, {"cosmos": {"enable_cache": False}}) as environment:
        command = [sys.executable, "-m", "airflow", "dags", "test", "oracle"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-4000:]
    assert "task_id=verify" in done.stdout + done.stderr
