"""A stock Dag and its port have an empty diff, and each real difference shows."""

from tests.diffing.projects import changes

STOCK = '''\
import datetime as dt, textwrap
from pathlib import Path
import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, Param, TaskGroup, task

@task(outlets=[Asset("rows")], on_failure_callback=print)
def extract() -> list[int]:
    """Read the rows.

    All of them.
    """

@task(queue="big", pool="default_pool", execution_timeout=dt.timedelta(minutes=1))
def double(row, factor): ...

@task(retries=0, retry_exponential_backoff=True, trigger_rule="all_success")
def total(rows, label) -> dict[str, int]: ...

for id in IDS:
    with DAG(
        id, schedule="@daily", start_date=pendulum.datetime(2024, 1, 1, tz="Europe/Paris"),
        catchup=False, max_active_runs=16, tags=["b", "a"], default_args={"retries": 2},
        params={"region": Param("uk", type="string")},
    ):
        rows = extract()
        with TaskGroup("sums"):
            summed = total(double.partial(factor=2).expand(row=rows), "all")
        if id in ("operators", "unstored"):
            here = str(Path(__file__).parent)
            rows >> BashOperator(task_id="echo", bash_command=f"echo {rows}", cwd=here)
            rows >> BashOperator(task_id="hooked", bash_command="true", pre_execute=textwrap.dedent)

with DAG("on_asset", schedule=[Asset("rows")]):
    extract()
'''
PORT = '''\
import datetime as dt, textwrap
from dataclasses import dataclass
from pathlib import Path
from airflow.providers.standard.operators.bash import BashOperator
from dagwire import *
from {id}_ref import PortRef

@dataclass
class Options:
    region: str = "uk"

def alert(ctx: Context) -> None: ...

@Builder.Dag(
    id="{id}", schedule="0 0 * * *", start_date=dt.datetime(2024, 1, 1), timezone="Europe/Paris",
    tags=["a", "b"], task_defaults=Builder.Task(retries=2), params=Options,
)
class Port:
    @Builder.Task(outlets=[Asset("rows")], on_failure_callback=alert)
    def extract(self) -> list[int]:
        """Read the rows.

        All of them.
        """

    @Builder.Task(queue="big", execution_timeout=dt.timedelta(seconds=60))
    def double(self, row: int, factor: int) -> int: ...

    @Builder.Task(retries=0, retry_exponential_backoff=2.0)
    def total(self, rows: list[int], label: str) -> dict[str, int]: ...

    @wiring
    def wire(f: PortRef) -> None:
        rows, g = f.extract(), f.group("sums")
        g.total(g.expand.double(each(rows), 2), "all")
'''
OPERATOR = """\
        here = str(Path(__file__).parent)
        f.operator(lambda x: BashOperator(task_id="echo", bash_command=f"echo {x}", cwd=here), rows)
        hook = {"bash_command": "true", "pre_execute": textwrap.dedent}
        f.after(rows).operator(lambda: BashOperator(task_id="hooked", **hook))
"""
ON_ASSET = '''\
from dagwire import *
from on_asset_ref import OnAssetRef

@Builder.Dag(id="on_asset", schedule=Asset("rows"))
class OnAsset:
    @Builder.Task(outlets=[Asset("rows")], on_failure_callback=lambda ctx: None)
    def extract(self) -> list[int]:
        """Read the rows.

        All of them.
        """

    @wiring
    def wire(f: OnAssetRef) -> None:
        f.extract()
'''
ENTRY = """\
from dagwire.airflow import to_dag
from entered import Port
from keywords import Port as Other
to_dag(Port)
to_dag(Other, max_active_runs=1)
"""
MISTAKES = {
    "schedule": ('"0 0 * * *"', '"0 1 * * *"', "schedule: `0 0 * * *` -> `0 1 * * *`"),
    "zone": ("Europe/Paris", "Europe/Rome", '`timezone`: `"Europe/Paris"` -> `"Europe/Rome"`'),
    "default": ("Task(retries=0, ", "Task(", "`retries`: `0` -> `2`"),
    "mapped": ('queue="big", ', "", '`queue`: `"big"` -> `"default"`'),
    "callback": (", on_failure_callback=alert", "", "`has_on_failure_callback`: `true` -> `false`"),
    "outlet": ('Asset("rows")', 'Asset("other")', "`outlets`"),
    "param": ('= "uk"', '= "fr"', 'param `region`: `default`: `"uk"` -> `"fr"`'),
    "literal": ('"all")', '"some")', '`argument label`: `"all"` -> `"some"`'),
    "partial": ("each(rows), 2", "each(rows), 3", "`argument factor`: `2` -> `3`"),
    "edge": ("g.total(", "g.after(rows).total(", "now waits for `extract`"),
}


def test_only_real_differences_between_a_stock_dag_and_its_port_show(cli):
    same = ["light", "operators", "entered"]
    cli.write(
        "old/stock.py", STOCK.replace("IDS", repr([*same, "keywords", "unstored", *MISTAKES]))
    )
    for id in (*same, "keywords"):
        cli.write(f"new/{id}.py", PORT.format(id=id) + OPERATOR * (id == "operators"))
    for id, (right, wrong, _) in MISTAKES.items():
        assert right in PORT
        cli.write(
            f"new/m_{id}.py", PORT.replace(right, wrong).format(id=f"m_{id}").replace('"m_', '"')
        )
    unstored = OPERATOR.replace('"true",', '"true", "append_env": True, "skip_on_exit_code": 99,')
    cli.write("new/unstored.py", PORT.format(id="unstored") + unstored)
    cli.write("new/on_asset.py", ON_ASSET)
    cli.write("new/entry.py", ENTRY)
    before = cli.files()
    found = [change for change in changes(cli, "old", "new") if "at once" not in change[2]]
    wanted = {id: text for id, (_, _, text) in MISTAKES.items()}
    wanted["unstored"] = "`append_env`: not set -> `true`"
    wanted["keywords"] = "`max_active_runs`: `16` -> `1`"
    assert [(dag, text[: len(wanted.get(dag, text))]) for dag, _, text, _ in found] == sorted(
        wanted.items()
    ), "\n".join(map(str, found))
    assert not any(breaking for *_, breaking in found)
    assert cli.files() == before
