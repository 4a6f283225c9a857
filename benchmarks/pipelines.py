"""One pipeline in three spellings: fused by dagwire, as stock tasks, and merged by hand."""

from __future__ import annotations

from typing import NamedTuple

_FUNCTIONS = """\
import hashlib
import re


def numbers(count: int) -> list[int]:
    return list(range({first}, {first} + count))


def step(value: int) -> int:
{work}    return value + 1


def total(values: list[int]) -> list[int]:
    with open("/proc/self/status") as status:
        return [sum(values), int(re.search("VmHWM:(.*)kB", status.read())[1])]

"""
_FIRST = 1_000_000
"""So that every item takes the same number of bytes, however many there are."""
_WORK = '    hashlib.pbkdf2_hmac("sha256", b"a", b"b", 200_000)\n'

_OURS = """
from dagwire import DagDef, TaskDef, for_each

dag = DagDef({id!r})


def chain(group, value):
    for position in range({steps}):
        group.add_task(value := TaskDef(f"s{{position}}", step).inputs(value))
    return value


group = dag.group("work", fused=True)
"""
_OUR_ITEMS = """\
dag.add_task(listing := TaskDef("numbers", numbers).inputs({items}))
dag.add_task(TaskDef("total", total).inputs(for_each(group, listing, chain, batch={batch})))
"""

_STOCK = """
from airflow.sdk import DAG, task, task_group


def chain(value):
    for position in range({steps}):
        value = task(step, task_id=f"s{{position}}")(value)
    return value


def every_step(value):
    for _ in range({steps}):
        value = step(value)
    return value


@task
def batches():
    items = numbers({items})
    return [items[start : start + {batch}] for start in range(0, len(items), {batch})]


@task
def work(batch):
    return [every_step(value) for value in batch]


@task(task_id="total")
def total_of_batches(results):
    return total([value for batch in results for value in batch])


@task(task_id="total")
def total_of_items(results):
    return total(list(results))


with DAG({id!r}):
    {wiring}
"""


class Pipeline(NamedTuple):
    """`items` values through `steps` steps and into a total. With no items, one chain of steps."""

    steps: int
    items: int = 0
    batch: int = 1
    works: bool = False
    """Each step hashes for some tens of milliseconds, where a trivial one adds 1."""

    def __str__(self) -> str:
        steps = (
            f"{self.steps} {'hashing' if self.works else 'trivial'} step{'s' * (self.steps > 1)}"
        )
        return f"{self.items:,} items, {steps}, batch={self.batch:,}" if self.items else steps

    @property
    def expected_total(self) -> int:
        return sum(range(self.items)) + self.items * (_FIRST + self.steps)

    def bundle(self, id: str) -> str:
        """Return the module to pack."""
        return f"{self._ours(id)}\nfrom dagwire import Bundle\nbundle = Bundle(dag)\n"

    def to_dag(self, id: str) -> str:
        """Return the Dag file that uses `to_dag`."""
        return f"{self._ours(id)}\nfrom dagwire.airflow import to_dag\nmade = to_dag(dag)\n"

    def stock(self, id: str) -> str:
        """Return the Dag file with a task instance for each step and item."""
        mapped = "task_group(chain)" if self.steps > 1 else "task(step)"
        results = f"{mapped}.expand(value=task(numbers)({self.items}))"
        return self._stock(id, f"total_of_items({results})" if self.items else "chain(0)")

    def merged(self, id: str) -> str:
        """Return the Dag file whose plain Python loops make as few instances as fusing does."""
        mapped = "total_of_batches(work.expand(batch=batches()))"
        return self._stock(id, mapped if self.items else "task(every_step)(0)")

    def _ours(self, id: str) -> str:
        wiring = _OUR_ITEMS if self.items else "chain(group, 0)\n"
        return self._filled(_OURS + wiring, id=id)

    def _stock(self, id: str, wiring: str) -> str:
        return self._filled(_STOCK, id=id, wiring=wiring)

    def _filled(self, text: str, **fields: str) -> str:
        return (_FUNCTIONS + text).format(
            **self._asdict(), **fields, first=_FIRST, work=_WORK * self.works
        )
