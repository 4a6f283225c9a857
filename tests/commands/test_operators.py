"""The commands on a Dag that has Airflow's operators."""

from tests.commands.workspace import Workspace

DAG = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import TaskGroup, task
    def models():
        with TaskGroup("dbt") as group:
            BashOperator(task_id="run", bash_command=COMMAND)
        return group
    @task.short_circuit
    def gate(): ...
    @Builder.Dag(default_args={"cwd": "/srv", "retries": 2})
    class Demo:
        @Builder.Task(airflow={"run_as_user": "etl", "on_failure_callback": print})
        def report(self) -> None: ...
        @wiring
        def flow(f: DemoRef) -> None:
            f.after(f.after(f.operator(models)).operator(lambda: gate())).report()
    """


def test_serialize_gives_what_airflow_stores(cli: Workspace) -> None:
    cli.dag(DAG.replace("COMMAND", "'dbt run'"))
    (stored,) = cli("serialize").json
    tasks = {task["__var"]["task_id"]: task["__var"] for task in stored["dag"]["tasks"]}
    run = tasks["dbt.run"]
    assert (run["bash_command"], run["cwd"], run["retries"]) == ("dbt run", "/srv", 2)
    assert run["_task_module"] == "airflow.providers.standard.operators.bash"
    assert tasks["report"]["has_on_failure_callback"]
    assert "/" not in stored["dag"]["fileloc"]


def test_a_mock_with_no_declared_type_is_read_as_json(cli: Workspace) -> None:
    cli.dag(DAG.replace("COMMAND", "'dbt run'"))
    values = cli("run", "--mock", "dbt=done", "--mock", "gate=false", "--json").values
    assert (values["dbt.run"], values["gate"]) == ("done", False)


def test_an_operators_argument_that_changes_at_every_parse_is_refused(cli: Workspace) -> None:
    cli.dag(DAG.replace("COMMAND", "str(__import__('uuid').uuid4())"))
    assert "dbt.run" in cli("check").err
