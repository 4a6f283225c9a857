"""`dagwire run --operators`, in a process of its own, since Airflow reads its settings once."""

import signal
import subprocess
from textwrap import dedent

import pytest

from tests.airflow.test_real_shapes import DBT_DAG, DBT_FILES
from tests.commands.workspace import DAGWIRE, HEADER, Workspace

DAG = """
    from airflow.providers.standard.operators.bash import BashOperator
    def bash(): return BashOperator(task_id="sh", bash_command=COMMAND, retries=3)
    @dataclass
    class Settings:
        size: int = 1
    @Builder.Dag(params=Settings)
    class Demo:
        @wiring
        def flow(f: DemoRef) -> None:
            f.operator(bash)
    """


def test_a_run_reads_its_options_and_the_environment_and_hides_secrets(cli: Workspace) -> None:
    text = "echo {{ var.value.a }} {{ var.value.b }} {{ params.size }} {{ conn.db.password }}"
    cli.write("demo.py", HEADER.format(module="demo") + dedent(DAG).replace("COMMAND", repr(text)))
    home = cli.folder / "home"
    options = ["--var", "a=option", "--param", "size=5", "--conn", "db=x://u:pa55word@h"]
    environment = {"AIRFLOW_VAR_A": "no", "AIRFLOW_VAR_B": "shell", "AIRFLOW_HOME": str(home)}
    done = cli.spawn("run", "--operators", "--json", *options, **environment)
    assert done.values == {"sh": "option shell 5 ***"}, done.err
    assert "option shell 5 ***" in done.err and "pa55word" not in done.err
    assert not home.exists()


def test_sigterm_stops_the_operator_and_the_run(cli: Workspace) -> None:
    text = "echo ready-$((1+1)); sleep 100"
    cli.write("demo.py", HEADER.format(module="demo") + dedent(DAG).replace("COMMAND", repr(text)))
    command = [*DAGWIRE, "run", "--operators"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr and any("ready-2" in line for line in process.stderr)
        process.send_signal(signal.SIGTERM)
        _, rest = process.communicate(timeout=60)
    assert process.returncode and "ready-2" not in rest and "SIGTERM" in rest


@pytest.mark.wide
def test_cosmos_runs_dbt(cli: Workspace) -> None:
    for name, text in DBT_FILES.items():
        cli.write(f"shop/{name}", text.format(db=cli.folder / "shop" / "shop.duckdb"))
    cli.write("models.py", DBT_DAG)
    done = cli.spawn("run", "--operators", "--json")
    states = {id: task["state"] for id, task in done.json["tasks"].items()}
    assert set(states.values()) == {"success"}, done.err
    assert {"dbt.orders.run", "dbt.orders.test", "verify"} < states.keys()
