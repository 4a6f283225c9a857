"""`dagwire run --replay` on a real Airflow."""

import uuid
from datetime import UTC, datetime

import pytest

pytestmark = pytest.mark.live

SOURCE = """
from airflow.providers.standard.operators.bash import BashOperator

@dataclass
class Settings:
    region: str = "uk"

def refuse(value):
    if "FIXED" not in os.environ:
        raise ValueError("not fixed")
    return value

@Builder.Dag(id="NAME", params=Settings)
class Demo:
    @Builder.Task
    def exact(self, client: Client) -> dict[str, Any]:
        client.set_xcom("a/b", {"bb": 1, "a": 2})
        return {"zz": 6.02e23, "a": (1, "[2]")}
    @Builder.Task
    def double(self, n: int) -> int:
        return n * 2
    @Builder.Task
    def numbers(self) -> list[int]:
        return [1, 2, 3]
    @Builder.Task
    def report(
        self, exact: dict[str, Any], mapped: list[int], batched: list[int], word: str,
        settings: Settings, client: Client, ctx: Context,
    ) -> str:
        left = client.get_xcom("a/b", task_id="exact"), client.get_variable("where", None)
        day = ctx.logical_date.day
        return refuse(repr([exact, mapped, batched, word, settings.region, day, left]))
    @Builder.Task
    def grow(self, n: int) -> int:
        return n * 10
    @Builder.Task
    def check(self, n: int) -> int:
        return n if n < 6 else refuse(n)
    @Builder.Task
    def limit(self, n: int) -> int:
        return n if n < 100 else refuse(n)
    @wiring
    def flow(f: DemoRef) -> None:
        numbers = f.numbers()
        word = f.operator(lambda: BashOperator(task_id="say", bash_command="echo 12"), returns=str)
        batched = f.group("batched").expand.double(each(numbers, batch=2))
        f.report(f.exact(), f.expand.double(each(numbers)), batched, word, f.params)
        for_each(f.group("fused", fused=True), numbers, lambda g, n: g.check(g.double(n)))
        repeat(f.group("loop"), 1, lambda g, n: g.limit(g.grow(n)), max_iterations=3)
"""


def test_a_task_that_failed_there_runs_here_on_the_same_inputs(airflow, cli, monkeypatch):
    name = f"replay_{uuid.uuid4().hex[:6]}"
    entry = "\nfrom dagwire.airflow import to_dag\ndag = to_dag(Demo)\n"
    source = cli.dag(SOURCE.replace("NAME", name), f"{name}.py")
    deployed = [
        airflow.deploy(f"{name}_ref.py", source.with_stem(f"{name}_ref")),
        airflow.deploy(source.name, source.read_text() + entry).wait(),
    ]
    run = airflow.trigger(name, {"region": "de"}, logical_date=datetime(2026, 3, 4, tzinfo=UTC))
    assert run.wait().states()["report"] == "failed"
    token = airflow._http.headers["Authorization"].removeprefix("Bearer ")
    monkeypatch.setenv("AIRFLOW_CLI_TOKEN", token)
    replay = ["run", "--replay", run.run_id, "--airflow", airflow.url, "--only"]
    stored = airflow.query("SELECT count(*) FROM log WHERE dag_id = ?", name)

    debugged = cli.spawn(*replay, "report", "--pdb", stdin="p value\nq\n")
    assert (debugged.status, "[2, 4, 6], '12', 'de', 4" in debugged.out) == (1, True), debugged

    monkeypatch.setenv("FIXED", "1")
    report = cli(*replay, "report", "--json", "--var", "where=here")
    exact, left = {"zz": 6.02e23, "a": (1, "[2]")}, ({"bb": 1, "a": 2}, "here")
    assert report.values["report"] == repr([exact, [2, 4, 6], [2, 4, 6], "12", "de", 4, left])
    assert report.json["tasks"]["double"] == {
        "state": "success",
        "value": [2, 4, 6],
        "reused": True,
    }
    for task, value in [
        ("fused.check", [2, 4, 6]),
        ("batched.double", [2, 4, 6]),
        ("loop.limit", 100),
        ("loop.grow", 100),
    ]:
        assert cli(*replay, task, "--json").values[task] == value
    assert airflow.query("SELECT count(*) FROM log WHERE dag_id = ?", name) == stored
    assert not (cli.folder / ".dagwire").exists()

    assert "has no run 'other'" in cli(*replay, "report", "--replay", "other").errors[0]
    monkeypatch.setenv("AIRFLOW_CLI_TOKEN", token[:-3])
    refused = cli(*replay, "report")
    assert "refused the token" in refused.errors[0]
    assert token[:20] not in refused.err + report.err + debugged.err + debugged.out
    for each in deployed:
        each.remove()
