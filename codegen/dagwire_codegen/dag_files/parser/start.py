"""Sets up the parser process before it imports Airflow."""

from __future__ import annotations

import os
import pickle
import sys
from pathlib import Path
from typing import Any

from dagwire._rebuilding.callers import is_users
from dagwire_codegen.dag_files.environment import import_folders
from dagwire_codegen.dag_files.parser.network import refuse_network
from dagwire_codegen.dag_files.results import Request


def main(scratch: str) -> None:
    """Answer the request that is in the scratch folder, and exit."""
    request: Request = pickle.loads(Path(scratch, "request").read_bytes())
    sys.path += import_folders(request.folder)
    refuse_network()
    sys.addaudithook(_refuse_bytecode)
    from dagwire_codegen.dag_files.parser.folder import parse_folder

    unfinished = Path(scratch, "unfinished")
    unfinished.write_bytes(pickle.dumps(parse_folder(request, Path(scratch))))
    unfinished.rename(Path(scratch, "answer"))
    os._exit(0)  # Taking Airflow's objects apart would take a second.


def _refuse_bytecode(event: str, arguments: tuple[Any, ...]) -> None:
    """Keep `__pycache__` out of the user's folders. Libraries still get theirs, to load quickly."""
    if event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT):
        if "__pycache__" in (path := str(arguments[0])) and is_users(path):
            raise PermissionError(path)  # Python goes on without the file.
