"""Starts the suite's Dags on each target, and shows every finished run in the same way."""

from __future__ import annotations

import contextlib
import importlib
import io
import logging
import shutil
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dagwire import DagDef, DagError, testing
from dagwire._discovery import discover
from tools.local_airflow import AirflowError, LocalAirflow, Run, pack, wait_for

PACKAGE = Path(__file__).parent / "dags"
VARIABLES = {"limit": "25", "switch": "true"}
PASSWORD = "correct-horse"
WAREHOUSE = {
    "conn_type": "generic",
    "host": "db",
    "port": 5432,
    "login": "etl",
    "password": PASSWORD,
}

DAG_FILE = """\
from dagwire._discovery import discover
from dagwire.airflow import to_dag

from {prefix} import {module}

for dag_id, dag in discover([{module}]).dags.items():
    globals()[dag_id] = to_dag(dag)
"""


@dataclass(eq=False)
class Start:
    """One run of one Dag. Those that a test module holds as globals are started together."""

    module: str
    dag: str
    params: Mapping[str, object] = field(default_factory=dict)
    answers: Mapping[str, str] = field(default_factory=dict)
    events: Mapping[str, object] = field(default_factory=dict)
    """What the triggerer will send. Memory has none, so it is told."""
    scheduled: Mapping[str, Any] = field(default_factory=dict)
    """For a Dag that the scheduler starts: what memory must be told about the run instead."""


@dataclass
class Finished:
    """A mapped task that was expanded has a list, by index, of states, values and tries."""

    state: str
    states: dict[str, Any]
    values: dict[str, Any]
    """Plain JSON, as a task in another language would read it."""
    tries: dict[str, Any]

    def log(self, task_id: str) -> str:
        raise NotImplementedError

    def assert_logged(self, task_id: str, *texts: str) -> None:
        log = self.log(task_id)
        assert [text for text in texts if text not in log] == [], log

    def assert_failed(self, task_id: str, *causes: str) -> None:
        assert self.states[task_id] == "failed"
        self.assert_logged(task_id, *causes)


class RefusedError(Exception):
    """The target would not start the run."""


class Target:
    name: str
    prefix: str

    def named(self, name: str) -> str:
        return f"{self.prefix}_{name}"

    def finished(self, start: Start) -> Finished:
        raise NotImplementedError


def dags(module: str) -> dict[str, DagDef]:
    return discover([importlib.import_module(f"tests.conformance.dags.{module}")]).dags


@dataclass
class FinishedInMemory(Finished):
    result: testing.RunResult
    output: str

    def log(self, task_id: str) -> str:
        """The task's own error, and whatever the whole run printed or logged."""
        error = self.result[task_id].error
        return f"{self.output}\n{type(error).__name__}: {error}" if error else self.output


class Memory(Target):
    name, prefix = "memory", PACKAGE.name

    def __init__(self) -> None:
        self._finished: dict[Start, Finished] = {}

    def finished(self, start: Start) -> Finished:
        if start not in self._finished:
            others = dags(start.module)
            self._finished[start] = self.run(others[self.named(start.dag)], start, others.values())
        return self._finished[start]

    def run(self, dag: DagDef, start: Start, others: Iterable[DagDef] = ()) -> Finished:
        world, output = testing.World(), io.StringIO()
        logging.root.addHandler(handler := logging.StreamHandler(output))
        try:
            with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
                result = testing.run(
                    dag,
                    params=start.params,
                    variables={self.named(key): text for key, text in VARIABLES.items()},
                    connections={self.named("warehouse"): WAREHOUSE},
                    answers=start.answers,
                    events=start.events,
                    dags=others,
                    world=world,
                    **start.scheduled,
                )
        except DagError as error:
            raise RefusedError(str(error)) from None
        finally:
            logging.root.removeHandler(handler)

        def by_task(name: str) -> dict[str, Any]:
            return {
                task_id: [getattr(each, name) for each in task.instances] or getattr(task, name)
                for task_id, task in result.tasks.items()
            }

        columns = by_task("state"), by_task("encoded"), by_task("tries")
        return FinishedInMemory(result.state, *columns, result, world.masked(output.getvalue()))


@dataclass
class FinishedOnAirflow(Finished):
    run: Run

    def log(self, task_id: str) -> str:
        tries = range(1, self.tries[task_id] + 1)
        return "\n".join(self.run.log(task_id, try_number=number) for number in tries)


def read(run: Run) -> FinishedOnAirflow:
    run.wait()
    finished = FinishedOnAirflow(run.state, {}, {}, {}, run)
    for row in run.instances():
        task_id, index = row["task_id"], row["map_index"]
        for column, value in (
            (finished.states, row["state"]),
            (finished.values, run.value(task_id, index)),
            (finished.tries, row["try_number"]),
        ):
            column[task_id] = value if index < 0 else [*column.get(task_id, []), value]
    return finished


class OnAirflow(Target):
    """A copy of the package under a name of its own, as a bundle or as `to_dag` Dag files."""

    def __init__(self, name: str, airflow: LocalAirflow, scratch: Path) -> None:
        self.name, self.airflow = name, airflow
        self.prefix = f"conformance_{name}_{uuid.uuid4().hex[:6]}"
        self._scratch = scratch / self.prefix
        self._runs: dict[Start, Run] = {}
        self._finished: dict[Start, Finished] = {}
        self._cleanup = contextlib.ExitStack()

    def deploy(self, modules: Iterable[str], seeds: Sequence[int] | None = None) -> None:
        modules = sorted(set(modules))
        copy = self._scratch / self.prefix
        copy.mkdir(parents=True)
        helpers = ["__init__", "seeds", "shapes"]
        for stem in (*helpers, *modules, *(f"{module}_ref" for module in modules)):
            shutil.copy(PACKAGE / f"{stem}.py", copy)
        if seeds is not None:
            (copy / "seeds.py").write_text(f"SEEDS = {list(seeds)}\n")
        if self.name == "bundle":
            self.add_files({self.prefix: self._packed("typed_values" in modules)})
        else:
            (copy / ".airflowignore").write_text("*\n")
            installed = shutil.move(copy, self.airflow.dags_folder / self.prefix)
            self._cleanup.callback(shutil.rmtree, installed)
            self.add_files(
                {
                    f"{self.named(m)}.py": DAG_FILE.format(prefix=self.prefix, module=m)
                    for m in modules
                }
            )

    def add_files(self, files: Mapping[str, Path | str]) -> None:
        deployments = [self.airflow.deploy(name, content) for name, content in files.items()]
        for deployment in deployments:
            self._cleanup.callback(deployment.remove)
        for deployment in deployments:
            deployment.wait()

    def add_settings(self) -> None:
        for key, text in VARIABLES.items():
            self.airflow.set_variable(self.named(key), text)
        self.airflow.set_connection(self.named("warehouse"), **WAREHOUSE)  # type: ignore[arg-type]

    def started(self, start: Start) -> Run:
        if start not in self._runs:
            dag_id = self.named(start.dag)
            if start.scheduled:
                self._runs[start] = wait_for(lambda: self.airflow.runs(dag_id), dag_id)[0]
            else:
                try:
                    self._runs[start] = self.airflow.trigger(dag_id, start.params)
                except AirflowError as error:
                    raise RefusedError(str(error)) from None
        return self._runs[start]

    def finished(self, start: Start) -> Finished:
        if start not in self._finished:
            run = self.started(start)
            for task_id, option in start.answers.items():
                run.answer(task_id, option)
            self._finished[start] = read(run)
        return self._finished[start]

    def remove(self) -> None:
        self._cleanup.close()

    def _packed(self, with_models: bool) -> Path:
        needs = [f"{name}=={version(name)}" for name in ("attrs", "pydantic") if with_models]
        project = f'[project]\nname = "conformance"\nversion = "0"\ndependencies = {needs}\n'
        (self._scratch / "pyproject.toml").write_text(project)
        bundle = self._scratch.with_name(f"{self.prefix}_bundle")
        pack(self._scratch, bundle)
        return bundle
