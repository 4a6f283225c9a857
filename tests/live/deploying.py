"""Packs the projects of these tests and deploys them under Dag ids that no other run uses."""

from __future__ import annotations

import uuid
from pathlib import Path

from dagwire_codegen.twins import refresh_twins
from tools.local_airflow import Deployment, LocalAirflow, Run, pack

PROJECTS = Path(__file__).with_name("projects")


class Project:
    """A copy of a project in which the word UNIQUE is replaced."""

    def __init__(self, airflow: LocalAirflow, name: str, folder: Path) -> None:
        self.airflow = airflow
        self.prefix = f"{name}_{uuid.uuid4().hex[:6]}"
        self.folder = folder
        self._deployed: list[Deployment] = []
        for source in (PROJECTS / name).glob("*.py"):
            if not source.stem.endswith("_ref"):
                text = source.read_text().replace("UNIQUE", self.prefix)
                (folder / source.name).write_text(text)
        refresh_twins(folder)

    def pack(self, *options: str) -> Path:
        return pack(self.folder, self.folder / "dist" / "bundle", *options)

    def deploy(self, file: Path, *, handlers: bool = False) -> Deployment:
        name = f"{self.prefix}{file.suffix}"
        self._deployed.append(self.airflow.deploy(name, file, handlers=handlers))
        return self._deployed[-1]

    def trigger(self, name: str) -> Run:
        return self.airflow.trigger(f"{self.prefix}_{name}")

    def remove(self) -> None:
        for deployment in self._deployed:
            deployment.remove()


def failure(run: Run, task_id: str) -> str:
    """The log of a task that must have failed."""
    assert run.wait().states()[task_id] == "failed", run.log(task_id)
    return run.log(task_id)


def result(run: Run, task_id: str) -> object:
    """The value of a task that must have succeeded."""
    assert run.wait().states()[task_id] == "success", run.log(task_id)
    return run.value(task_id)
