"""`dagwire check` on a folder of stock Dag files."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks.bench import Bench, Command, dagwire
from benchmarks.registry import row
from benchmarks.results import Result, Sample

_OPERATORS = [
    (
        "google.cloud.operators.bigquery",
        "BigQueryInsertJobOperator",
        """configuration={"query": {"query": "select '{{ ds }}', {{ params.limit }}"}}""",
    ),
    ("amazon.aws.operators.s3", "S3ListOperator", 'bucket="lake", prefix="in/{{ ds_nodash }}/"'),
    (
        "cncf.kubernetes.operators.pod",
        "KubernetesPodOperator",
        'image="job", env_vars={"DAY": "{{ data_interval_start | ds }}"}',
    ),
    (
        "google.cloud.transfers.gcs_to_bigquery",
        "GCSToBigQueryOperator",
        'bucket="b", source_objects=["{{ ds }}/*"], destination_project_dataset_table="d.t"',
    ),
]
_TASKS = 6
_ONE_DAG_BAG = """\
from airflow.dag_processing.dagbag import DagBag
bag = DagBag(".")
assert len(bag.dags) == {count} and not bag.import_errors, bag.import_errors
"""


@row("check-stock", "Checking stock Dag files", needs="apache-airflow-providers-google")
def check_stock(bench: Bench) -> Iterator[Result]:
    """`dagwire check` on files that each use two operators of Google, Amazon or Kubernetes.

    "A process each" is `python FILE`, timed for four files, one of each kind, and scaled up to all
    of them, one after the other. One `DagBag` only imports the files, in a single process. `check`
    also serializes each Dag, checks its templates, and loads it again to see whether it changes.
    """
    count = bench.pick(100, 4)
    folder = bench.folder({f"dag_{n}.py": _dag_file(n) for n in range(count)})
    bag = Command("one DagBag", folder, [["python", "-c", _ONE_DAG_BAG.format(count=count)]])
    ours, together = bench.time(1 if bench.brief else 3, dagwire(folder, "check"), bag)
    lines = [["python", f"dag_{n}.py"] for n in range(bench.pick(len(_OPERATORS), 1))]
    (apart,) = bench.time(1, Command("python FILE", folder, lines), warm_up=False)
    scaled = [each * count / len(lines) for each in apart.time.values]
    yield Result(f"{count} files", ours.time, Sample("a process each, scaled up", scaled))
    yield Result(f"{count} files, together", ours.time, together.time)


def _dag_file(number: int) -> str:
    used = [_OPERATORS[(number + step) % len(_OPERATORS)] for step in range(2)]
    lines = ["from datetime import datetime", "from airflow.sdk import DAG, chain"]
    lines += [f"from airflow.providers.{module} import {name}" for module, name, _ in used]
    options = 'schedule="@daily", start_date=datetime(2026, 1, 1), params={"limit": 5}'
    lines += [f'with DAG("dag_{number}", {options}):', "    chain("]
    for task in range(_TASKS):
        _, name, arguments = used[task % 2]
        lines.append(f'        {name}(task_id="task_{task}", {arguments}),')
    return "\n".join([*lines, "    )", ""])
