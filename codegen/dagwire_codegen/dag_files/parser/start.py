"""Sets up the parser process before it imports Airflow."""

from __future__ import annotations

import os
import pickle
import sys
from pathlib import Path

from dagwire_codegen.dag_files.environment import import_folders
from dagwire_codegen.dag_files.parser.guards import put_up_guards
from dagwire_codegen.dag_files.results import Request


def main(scratch: str) -> None:
    """Answer the request that is in the scratch folder, and exit."""
    request: Request = pickle.loads(Path(scratch, "request").read_bytes())
    sys.path += import_folders(request.folder)
    put_up_guards()
    from dagwire_codegen.dag_files.parser.folder import parse_folder

    unfinished = Path(scratch, "unfinished")
    unfinished.write_bytes(pickle.dumps(parse_folder(request, Path(scratch))))
    unfinished.rename(Path(scratch, "answer"))
    os._exit(0)  # Taking Airflow's objects apart would take a second.
