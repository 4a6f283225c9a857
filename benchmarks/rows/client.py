"""Each `Client` call beside its `airflow.sdk` equivalent, inside real tasks."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.bench import Bench, unique
from benchmarks.registry import row
from benchmarks.results import Result, Sample

# In each, `n` counts the repeats and NAME is unique to the side.
_CALLS = {
    "set_variable": ('client.set_variable(f"{NAME}{n}", "v")', 'Variable.set(f"{NAME}{n}", "v")'),
    "get_variable": ('client.get_variable(f"{NAME}{n}")', 'Variable.get(f"{NAME}{n}")'),
    "delete_variable": ('client.delete_variable(f"{NAME}{n}")', 'Variable.delete(f"{NAME}{n}")'),
    "get_connection": ("client.get_connection(NAME)", "Connection.get(NAME)"),
    "set_xcom": ('client.set_xcom(key=f"k{n}", value=n)', 'ti.xcom_push(f"k{n}", n)'),
    "get_xcom": ('client.get_xcom(key=f"k{n}")', 'ti.xcom_pull("calls", key=f"k{n}")'),
    "mask_secret": ('client.mask_secret(f"secret-{n}")', 'mask_secret(f"secret-{n}")'),
    "task_state.set": ('client.task_state.set(f"k{n}", n)', 'state.set(f"k{n}", n)'),
    "task_state.get": ('client.task_state.get(f"k{n}")', 'state.get(f"k{n}")'),
    "task_state.delete": ('client.task_state.delete(f"k{n}")', 'state.delete(f"k{n}")'),
    "task_state.clear": ("client.task_state.clear()", "state.clear()"),
    "asset_state.set": ('client.asset_state(ASSET).set("k", n)', 'assets[ASSET].set("k", n)'),
    "asset_state.get": ('client.asset_state(ASSET).get("k")', 'assets[ASSET].get("k")'),
    "asset_events": ("client.asset_events(ASSET)", 'list(context["inlet_events"][ASSET])'),
    "trigger_dag": (
        'client.trigger_dag(TARGET, run_id=f"{ctx.run_id}{n}")',
        # What TriggerDagRunOperator has the task runner send.
        'runner.SUPERVISOR_COMMS.send(TriggerDagRun(dag_id=TARGET, run_id=f"{ti.run_id}{n}"))',
    ),
    "get_dag_run_state": (
        'client.get_dag_run_state(TARGET, f"{ctx.run_id}{n}")',
        'ti.get_dagrun_state(TARGET, f"{ti.run_id}{n}")',
    ),
    "storage": ("client.storage(URL).exists()", "ObjectStoragePath(URL).exists()"),
}

_COMMON = """\
import time
NAME, TARGET, URL = {name!r}, {target!r}, "file:///tmp"
ASSET = Asset(NAME)

def timed(call):
    timings = []
    for n in range({repeats}):
        start = time.perf_counter()
        call(n)
        timings.append((time.perf_counter() - start) * 1000)
    return timings
"""
_OURS = """\
from dagwire import Asset, Builder, Client, Context, wiring
from flow0_ref import FlowRef
{common}
@Builder.Dag(id={name!r})
class Flow:
    @Builder.Task(inlets=[ASSET])
    def calls(self, client: Client, ctx: Context) -> dict[str, list[float]]:
        return {calls}
    @wiring
    def flow(f: FlowRef) -> None:
        f.calls()
"""
_STOCK = """\
from airflow.sdk import DAG, Asset, Connection, ObjectStoragePath, Variable, task
from airflow.sdk.execution_time import task_runner as runner
from airflow.sdk.execution_time.comms import TriggerDagRun
from airflow.sdk.log import mask_secret
{common}
target = DAG(TARGET, is_paused_upon_creation=True)
with DAG(NAME):
    @task(inlets=[ASSET])
    def calls(ti, **context):
        state, assets = context["task_state_store"], context["asset_state_store"]
        return {calls}
    calls()
"""
_PROJECT = '[project]\nname = "bench"\nversion = "1"\ndependencies = ["dagwire[storage]"]\n'


@row("client", "`Client` calls", live=True)
def calls(bench: Bench) -> Iterator[Result]:
    """Each call inside a running task, beside its `airflow.sdk` equivalent.

    Nearly all wait for the same request to Airflow's API server, which sets their time.
    """
    airflow = bench.airflow
    names, target = [unique("ours"), unique("stock")], unique("target")
    ours, stock = (
        template.format(
            name=name,
            common=_COMMON.format(name=name, target=target, repeats=bench.pick(16, 3)),
            calls=_dictionary(side),
        )
        for side, (name, template) in enumerate(zip(names, (_OURS, _STOCK), strict=True))
    )
    bundle = bench.packed({"flow0.py": ours, "pyproject.toml": _PROJECT})
    deployed = [
        airflow.deploy(f"benchmarks/{names[0]}", bundle),
        airflow.deploy(f"benchmarks/{names[1]}.py", stock),
    ]
    timings: list[dict[str, list[float]]] = [{call: [] for call in _CALLS} for _ in names]
    try:
        for deployment, name in zip(deployed, names, strict=True):
            deployment.wait()
            airflow.set_connection(name, password="a password")
        sides = list(zip(names, timings, strict=True))
        for _ in range(bench.repeats(8)):
            sides.reverse()  # Going first costs more.
            for name, seen in sides:
                run = airflow.trigger(name).wait()
                if run.state != "success":
                    raise RuntimeError(f"{name} failed:\n{run.log('calls')}")
                for call, values in run.value("calls").items():
                    seen[call] += values[1:]  # The first pays for imports.
    finally:
        for deployment in deployed:
            deployment.remove()
    for call in _CALLS:
        samples = Sample("Client", timings[0][call]), Sample("airflow.sdk", timings[1][call])
        yield Result(f"`{call}`", *samples)


def _dictionary(side: int) -> str:
    entries = (f"{call!r}: timed(lambda n: {code[side]})" for call, code in _CALLS.items())
    return "{" + ", ".join(entries) + "}"
