"""The same Dags as dagwire source and as stock TaskFlow source."""

from __future__ import annotations

import random
from collections.abc import Callable
from importlib.metadata import version
from typing import NamedTuple

_LAYER = 10


def _layers(index: int) -> list[int]:
    above = (index // _LAYER - 1) * _LAYER
    return [above + index % _LAYER, above + (index + 1) % _LAYER] if above >= 0 else [0]


SHAPES: dict[str, Callable[[int], list[int]]] = {
    "chain": lambda index: [index - 1],
    "layers": _layers,
    "fan-out": lambda index: [0],
    "random": lambda index: random.Random(index).sample(range(index), min(index, 1 + index % 3)),
}
"""For each task but the first, the tasks whose results it takes."""

# The first task gives its own peak memory in kB. getrusage would count the parent's too.
_FIRST_BODY = """\
with open("/proc/self/status") as status:
    return int(status.read().split("VmHWM:")[1].split()[0])"""


class Dags(NamedTuple):
    """One case: a Dag of some shape and size, or several copies of it."""

    id: str
    shape: str
    tasks: int
    copies: int = 1
    imports_pandas: bool = False

    def __str__(self) -> str:
        dags = f"{self.copies} Dags of " if self.copies > 1 else ""
        extras = ", pandas" * self.imports_pandas
        return f"{dags}{self.tasks:,} tasks, {self.shape}{extras}"

    @property
    def ids(self) -> list[str]:
        """The Dag id of each copy."""
        return [self.id] if self.copies == 1 else [f"{self.id}_{n}" for n in range(self.copies)]

    def dagwire(self, queue: str | None = None) -> dict[str, str]:
        """Write the dagwire source: one file for each Dag, with `flow0.py` first."""
        options = f", task_defaults=Builder.Task(queue={queue!r})" if queue else ""
        files = {f"flow{n}.py": self._class(n, id, options) for n, id in enumerate(self.ids)}
        return files | ({"pyproject.toml": pandas_project()} if self.imports_pandas else {})

    def stock(self) -> str:
        """Write the TaskFlow source: one file for all the Dags, the least work for Airflow."""
        lines = ["from airflow.sdk import DAG, task", self._imports]
        for id in self.ids:
            lines.append(f"with DAG({id!r}, max_active_tasks=1):")
            for index in range(self.tasks):
                lines += ["    @task", *self._function(index, [])]
            lines += [f"    r{index} = {self._call(index)}" for index in range(self.tasks)]
        return "\n".join(lines) + "\n"

    @property
    def _imports(self) -> str:
        return "import pandas" if self.imports_pandas else ""

    def _class(self, number: int, id: str, options: str) -> str:
        lines = ["from dagwire import Builder, wiring", f"from flow{number}_ref import FlowRef"]
        lines += [self._imports, f"@Builder.Dag(id={id!r}, max_active_tasks=1{options})"]
        lines.append("class Flow:")
        for index in range(self.tasks):
            lines += ["    @Builder.Task", *self._function(index, ["self"])]
        lines += ["    @wiring", "    def flow(f: FlowRef) -> None:"]
        lines += [f"        r{index} = f.{self._call(index)}" for index in range(self.tasks)]
        return "\n".join(lines) + "\n"

    def _upstreams(self, index: int) -> list[int]:
        return SHAPES[self.shape](index) if index else []

    def _function(self, index: int, first: list[str]) -> list[str]:
        parameters = [*first, *(f"x{n}: int" for n in range(len(self._upstreams(index))))]
        body = "return x0 + 1" if index else _FIRST_BODY
        signature = f"    def t{index}({', '.join(parameters)}) -> int:"
        return [signature, *(f"        {line}" for line in body.splitlines())]

    def _call(self, index: int) -> str:
        return f"t{index}({', '.join(f'r{upstream}' for upstream in self._upstreams(index))})"


def pandas_project() -> str:
    """Write a pyproject.toml that needs the installed pandas."""
    pins = [f"{name}=={version(name)}" for name in ("numpy", "pandas")]
    return f'[project]\nname = "bench"\nversion = "1"\ndependencies = {pins}\n'


def mapping(items: int) -> dict[str, str]:
    """Write the source of a Dag that maps one task over this many items."""
    source = f"""\
from dagwire import Builder, each, wiring
from flow0_ref import FlowRef

@Builder.Dag(id="mapping")
class Flow:
    @Builder.Task
    def numbers(self) -> list[int]:
        return list(range({items}))
    @Builder.Task
    def double(self, number: int) -> int:
        return 2 * number
    @Builder.Task
    def total(self, numbers: list[int]) -> int:
        return sum(numbers)
    @wiring
    def flow(f: FlowRef) -> None:
        f.total(f.expand.double(each(f.numbers())))
"""
    return {"flow0.py": source}
