"""What a command asks of the parser process, and what it gets back. All of it is plain data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dagwire._problems import Problem
from dagwire._rebuilding.snapshot import Snapshot
from dagwire._sites import Span

IGNORE_FILE = ".airflowignore"
THE_DAG = ""
"""Stands for the Dag itself among the ids of its tasks, which are never empty."""


class DagsFolder(NamedTuple):
    """A folder that Airflow would be pointed at, and the files in it that may hold Dags."""

    root: Path
    files: list[Path]
    obeys_ignore_files: bool = True
    """False for a file that was asked for by name."""

    @property
    def home(self) -> Path:
        """The folder that holds `plugins`, `config` and `include`, as AIRFLOW_HOME does."""
        return self.root.parent if self.root.name == "dags" else self.root


class Request(NamedTuple):
    """One job for a parser process."""

    folder: DagsFolder
    serialize: bool
    check: bool
    preload: bool = True
    """Whether to import the files' libraries once for all of them."""
    hash_seed: int = 0
    """It is fixed, so that the same files always give the same result."""


class LoadedDag(NamedTuple):
    """A Dag that Airflow accepts."""

    id: str
    site: Span
    task_sites: dict[str, Span]
    """By task id: the user's line that made the task."""
    serialized: dict[str, Any] | None
    """What Airflow stores, `{"__version": 3, "dag": {...}}`, if that was asked for."""
    is_stock: bool = True
    """False if `to_dag` made it."""
    arguments: dict[str, dict[str, Any]] | None = None
    """With `serialized`: by task id or `THE_DAG`, the arguments that Airflow does not store."""
    assets: Sequence[dict[str, Any]] = ()
    """The assets that it defines, as Airflow stores them."""
    stub_options: Mapping[str, dict[str, object]] = {}
    """By the id of each stub: its options that only its handler can act on. A callback is True."""


class DagFile(NamedTuple):
    """What loading one file gave."""

    path: Path
    dags: list[LoadedDag]
    problems: list[Problem]
    """Errors, and warnings (`is_warning`)."""
    is_loaded: bool = True
    """False if the file failed, so that it may hold Dags that are not listed."""
    is_guessed: bool = False
    """Whether it asked for a Variable, a Connection or a server that it could not have here."""
    snapshot: Snapshot | None = None
    """What Airflow would store of its Dags, to compare with another parse."""
    uses_sets: bool = False
    """With `check`: whether its Dags may follow the order of a set, and change in no other way."""
