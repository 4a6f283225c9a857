"""Imports the files that call `to_dag`, as Airflow's Dag processor will."""

from __future__ import annotations

from importlib.util import find_spec

from dagwire._importer import Importer
from dagwire._problems import collecting, report
from dagwire._project import ProjectDags, Source
from dagwire._rebuilding.in_process import trials_allowed
from dagwire_codegen.terminal.streams import stdout_to_stderr


def check_entry_files(entries: list[Source], importer: Importer) -> bool:
    """Raise DagError if any of the files fails. Returns False if Airflow is not installed."""
    airflow = find_spec("airflow")
    if airflow is None or not airflow.has_location:  # A folder of that name is not Airflow.
        return False
    with stdout_to_stderr(), trials_allowed(), collecting() as problems:
        ProjectDags(importer).load(entries)
    report(*problems)
    return True
