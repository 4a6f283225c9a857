"""What the rows share: scratch folders, timed commands and a real Airflow."""

from __future__ import annotations

import json
import subprocess
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, TypeVar

from benchmarks.results import Sample
from tools import airflow_server
from tools.local_airflow import LocalAirflow

T = TypeVar("T")
PROGRAMS = Path(__file__).parent / "programs"
_COMPILED = ("airflow", "dagwire", "dagwire_codegen", "dagwire_generated")


class Command(NamedTuple):
    """Something to time: command lines, and the folder in which they run."""

    name: str
    folder: Path
    lines: Sequence[Sequence[str]]
    """Run one after the other, and timed together."""
    before: Callable[[], object] = lambda: None
    """Called before each repeat, and not timed."""
    environment: Mapping[str, str] = {}


class Cost(NamedTuple):
    """A command's milliseconds and peak megabytes."""

    time: Sample
    memory: Sample


class Bench:
    """The tools of one benchmark run. Every row gets it as its argument."""

    def __init__(
        self, folder: Path, airflow_home: Path | None, *, quick: bool, brief: bool
    ) -> None:
        self.quick, self.brief = quick, brief
        self._folder = folder
        self._airflow_home = airflow_home
        self._servers = ExitStack()
        # Also drops PYTHONDONTWRITEBYTECODE: without bytecode, Airflow imports far more slowly.
        self.environment = airflow_server.environment(folder / "idle-airflow")
        self.environment["AIRFLOW__CORE__LOAD_EXAMPLES"] = "False"
        self.environment["XDG_CACHE_HOME"] = str(folder / "cache")
        self.environment.pop("DAGWIRE_CACHE_DIR", None)
        self.environment.setdefault("UV_CACHE_DIR", _uv_cache())
        specs = [find_spec(name) for name in _COMPILED]
        folders = [path for spec in specs if spec for path in spec.submodule_search_locations or ()]
        subprocess.run([sys.executable, "-m", "compileall", "-qq", *folders], check=False)

    def close(self) -> None:
        """Stop the servers that were started."""
        self._servers.close()

    def pick(self, full: T, quick: T) -> T:
        """Return `quick` under --quick, and `full` otherwise."""
        return quick if self.quick else full

    def repeats(self, full: int) -> int:
        """Return how many samples to take, where a full run takes `full`."""
        if self.quick:
            return 1
        return min(full, max(3, full // 3)) if self.brief else full

    def folder(self, files: Mapping[str, str] = {}) -> Path:
        """Create a scratch folder that holds these files."""
        folder = self._folder / unique("case")
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def project(self, files: Mapping[str, str]) -> Path:
        """Create a folder that holds these files and their twins."""
        folder = self.folder(files)
        self.run(folder, "dagwire", "gen")
        return folder

    def packed(self, files: Mapping[str, str]) -> Path:
        """Pack these files, and return the bundle's path."""
        folder = self.project(files)
        self.run(folder, "dagwire", "pack")
        return folder / "dist/bundle"

    def run(self, folder: Path, *line: str, environment: Mapping[str, str] = {}) -> str:
        """Run a command that must succeed, and return its output."""
        finished = subprocess.run(
            line, cwd=folder, env=self.environment | dict(environment), capture_output=True
        )
        if finished.returncode:
            said = finished.stderr.decode(errors="replace")[-3000:]
            raise RuntimeError(f"`{' '.join(line)}` gave {finished.returncode}:\n{said}")
        return finished.stdout.decode()

    def time(self, repeats: int, *commands: Command, warm_up: bool = True) -> list[Cost]:
        """Time the commands. They take turns, so that a slow spell falls on all of them."""
        costs = [Cost(Sample(each.name, []), Sample(each.name, [])) for each in commands]
        for turn in range(-warm_up, self.repeats(repeats)):
            for command, cost in zip(commands, costs, strict=True):
                command.before()
                timer = (sys.executable, "-I", "-S", str(PROGRAMS / "timer.py"))
                lines = json.dumps(command.lines)
                output = self.run(command.folder, *timer, lines, environment=command.environment)
                milliseconds, megabytes = json.loads(output)
                if turn >= 0:
                    cost.time.values.append(milliseconds)
                    cost.memory.values.append(megabytes)
        return costs

    @cached_property
    def airflow(self) -> LocalAirflow:
        """A running Airflow on PostgreSQL, started on first use."""
        if self._airflow_home:
            return LocalAirflow(self._airflow_home)
        started = LocalAirflow.start(self._folder / "airflow")
        self._servers.callback(started.stop)
        return started

    @cached_property
    def database(self) -> dict[str, str]:
        """The variables that give `airflow dags test` a PostgreSQL, started on first use."""
        home = self._folder / "database"
        self._servers.enter_context(airflow_server.database_only(home))
        return {"AIRFLOW_HOME": str(home)}


def dagwire(folder: Path, *arguments: str) -> Command:
    """Describe one `dagwire` command for `Bench.time`."""
    return Command(f"dagwire {' '.join(arguments)}", folder, [["dagwire", *arguments]])


def unique(prefix: str) -> str:
    """Return a name that no other case uses."""
    return f"{prefix}_{uuid.uuid4().hex[:8]}"


def _uv_cache() -> str:
    """Return the user's own uv cache, so that no timing includes a download."""
    return subprocess.check_output([sys.executable, "-m", "uv", "cache", "dir"], text=True).strip()
