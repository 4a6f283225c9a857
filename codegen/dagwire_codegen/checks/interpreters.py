"""Starts the interpreters in which a command makes its trials.

Only a new interpreter has another hash seed, and imports every library anew. This module imports
nothing of dagwire, so that a command can start one before it spends time on its own imports.
"""

from __future__ import annotations

import os
import subprocess
import sys

_START = """\
import sys
sys.path[:] = sys.argv[1:]
del sys.argv[1:]
from dagwire._gc import importing_dagwire
with importing_dagwire():
    from dagwire_codegen.checks.trial_process import main
main()
"""
_FIRST_SEED = 1
_waiting: dict[int, subprocess.Popen[bytes]] = {}


def start_early() -> None:
    """Start the first trial's interpreter, so that it imports dagwire while this process does."""
    if _FIRST_SEED not in _waiting:
        _waiting[_FIRST_SEED] = _started(_FIRST_SEED, dict(os.environ), os.getcwd(), sys.path)


def started_early() -> subprocess.Popen[bytes] | None:
    """Return the interpreter that `start_early` started, if no trial has taken it yet."""
    return _waiting.get(_FIRST_SEED)


def interpreter(
    seed: int, environment: dict[str, str], folder: str, import_path: list[str]
) -> subprocess.Popen[bytes]:
    """Return a process that reads one trial's request on stdin, and answers on stdout."""
    return _waiting.pop(seed, None) or _started(seed, environment, folder, import_path)


def stop(process: subprocess.Popen[bytes]) -> None:
    """End the process and close its pipes."""
    with process:
        process.kill()


def stop_waiting() -> None:
    """End an interpreter that was started early and never used."""
    while _waiting:
        stop(_waiting.popitem()[1])


def _started(
    seed: int, environment: dict[str, str], folder: str, import_path: list[str]
) -> subprocess.Popen[bytes]:
    # A user who has fixed the hash seed may have chosen ours.
    hash_seed = seed + 1000 * (environment.get("PYTHONHASHSEED") == str(seed))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, *import_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=folder,
        env=environment | {"PYTHONHASHSEED": str(hash_seed)},
    )
