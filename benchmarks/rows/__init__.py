"""Every row of the benchmark, by name. Those that need a running Airflow come last."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench
from benchmarks.results import Result
from benchmarks.rows import client, commands, in_process, live, scaling

ROWS: dict[str, Callable[[Bench], Iterator[Result]]] = {
    "run": commands.run,
    "check": commands.check,
    "gen": commands.gen,
    "pack": commands.pack,
    "others": commands.others,
    "to-dag": in_process.to_dag,
    "values": in_process.values,
    "testing": in_process.testing,
    "scale-tasks": scaling.tasks,
    "scale-items": scaling.items,
    "scale-files": scaling.files,
    "parse": live.parse,
    "task": live.task,
    "cold": live.cold,
    "client": client.calls,
}
