"""The object style: one task for each log file, a graph made from data."""

import re
from collections import Counter
from pathlib import Path

from dagwire import Bundle, DagDef, TaskDef, gather

HERE = Path(__file__).parent


def count_statuses(name: str) -> dict[int, int]:
    text = (HERE / name).read_text(encoding="utf-8")
    return Counter(int(status) for status in re.findall(r'" (\d{3}) ', text))


def error_rate(counts: dict[str, dict[int, int]], lowest_error: int) -> float:
    total: Counter[int] = Counter()
    for statuses in counts.values():
        total.update(statuses)
    return sum(n for status, n in total.items() if status >= lowest_error) / total.total()


dag = DagDef("logs").config("schedule", "@hourly")
counters = {}
for server in ("web", "api"):
    counters[server] = TaskDef(f"count_{server}", count_statuses).inputs(f"{server}.txt")
    dag.add_task(counters[server].config("retries", 2))
counts = gather({server: task.result for server, task in counters.items()})
dag.add_task(TaskDef("error_rate", error_rate).inputs(counts, 500))

bundle = Bundle(dag)
