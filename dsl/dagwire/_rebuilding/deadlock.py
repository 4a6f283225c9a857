"""Tells when a forked process waits for a thread that only its parent has, such as polars'."""

from __future__ import annotations

import os
from pathlib import Path

_FUTEX_CALLS = {"x86_64": "202", "aarch64": "98"}
_PRIVATE_FLAG = 128


def endless_waits(process: int) -> dict[str, str] | None:
    """Describe the process's threads, if each waits for another of them with no time limit.

    The same answer twice means that none has run in between, so none ever will.
    It is None if a thread may go on, or where the system does not say.
    """
    futex = _FUTEX_CALLS.get(os.uname().machine)
    threads = {}
    try:
        for thread in Path(f"/proc/{process}/task").iterdir():
            call, _, operation, _, timeout, *_ = (thread / "syscall").read_text().split()
            if call != futex or not int(operation, 16) & _PRIVATE_FLAG or int(timeout, 16):
                return None
            threads[thread.name] = (thread / "schedstat").read_text()
    except (OSError, ValueError):
        return None
    return threads or None
