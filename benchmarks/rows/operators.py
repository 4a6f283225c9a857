"""Really executing a Dag's operators on a developer's machine."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench, Command, dagwire
from benchmarks.registry import row
from benchmarks.results import Result

_STEP = """\
from airflow.providers.standard.operators.bash import BashOperator

def step(n):
    return BashOperator(task_id=f"step{n}", bash_command="echo {{ run_id }}")
"""
_STOCK = """
from airflow.sdk import DAG, chain

with DAG("operators"):
    chain(*map(step, range(COUNT)))
"""
_OURS = """
from dagwire import Builder, wiring
from flow_ref import OperatorsRef

@Builder.Dag(id="operators")
class Operators:
    @wiring
    def flow(f: OperatorsRef) -> None:
        last = f.operator(lambda: step(0))
        for n in range(1, COUNT):
            last = f.after(last).operator(lambda: step(n))
"""


@row("run-operators", "Running operators locally")
def run_operators(bench: Bench) -> Iterator[Result]:
    """`dagwire run --operators` beside `airflow dags test`, on a chain of `BashOperator`s.

    A first run also builds the Dag a second time, to see whether it changes. So does the run after
    any edit to the graph.
    """
    for count, repeats in bench.pick([(10, 3), (200, 1)], [(3, 1)]):
        stock, ours = (_STEP + text.replace("COUNT", str(count)) for text in (_STOCK, _OURS))
        folder = bench.folder({"dag.py": stock})
        settings = bench.database | {"AIRFLOW__CORE__DAGS_FOLDER": str(folder)}
        line = ["airflow", "dags", "test", "operators"]
        test = Command("airflow dags test", folder, [line], environment=settings)
        run = dagwire(bench.project({"flow.py": ours}), "run", "--operators")
        cache = bench.folder()
        run = run._replace(environment={"XDG_CACHE_HOME": str(cache)})
        first, later = bench.time(3, run._replace(before=partial(shutil.rmtree, cache)), run)
        (beside,) = bench.time(repeats, test, warm_up=False)
        yield Result(f"{count} operators, first run", first.time, beside.time)
        yield Result(f"{count} operators, later runs", later.time, beside.time)
