"""Compares what is packed with the project's stock Dags, as `dagwire check` does."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from dagwire._problems import DagError, shown_path
from dagwire_codegen.checks.shared import Shared
from dagwire_codegen.dag_files.finding import find_dags_folders, is_stock_file
from dagwire_codegen.dag_files.loader import has_airflow, loading
from dagwire_codegen.terminal import counted


def refuse_disagreements(shared: Shared, project: Path, progress: Callable[[str], None]) -> None:
    """Raise DagError if a stock Dag in the project's folder disagrees with an asset or a handler.

    A stock file's own mistakes are left to `check`: the bundle does not run it.
    """
    if shared.is_empty:
        return
    folders = [
        folder._replace(files=stock)
        for folder in find_dags_folders(project)
        if (stock := list(filter(is_stock_file, folder.files)))
    ]
    unread = [path for folder in folders for path in folder.files]
    reason = "Airflow is not installed"
    if folders and has_airflow():
        progress(f"Comparing assets and stubs with {counted(len(unread), 'stock Dag file')}")
        with loading(folders) as wait:
            files = wait()
        if problems := shared.problems(files):
            raise DagError(problems)
        unread = [file.path for file in files if not file.is_loaded]
        reason = "see `dagwire check`"
    if unread:
        names = shown_path(str(unread[0])) + (f" and {len(unread) - 1} more" if unread[1:] else "")
        progress(f"note: cannot load {names} to compare assets and stubs: {reason}")
