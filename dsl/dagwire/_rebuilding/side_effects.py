"""Keeps a build from changing anything outside its own process.

A build that is made only to be compared may see a date far in the future. Code that deletes old
files, or sends a message, must not act on that. This guards against accidents, not against attacks.
"""

from __future__ import annotations

import builtins
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR
_FILE_CHANGES = ("remove", "unlink", "rmdir", "rename", "replace", "truncate", "chmod", "utime")
_REFUSED_EVENTS = frozenset(
    {
        *("socket.connect", "socket.sendto", "socket.sendmsg", "sqlite3.connect"),
        *("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.kill"),
        *("os.remove", "os.rmdir", "os.rename", "os.truncate", "os.link", "os.symlink"),
    }
)


@contextmanager
def side_effects_stopped() -> Iterator[list[str]]:
    """Drop changes to files, and make connections and subprocesses fail. Lists what failed.

    It is for a process that ends after the block: an audit hook cannot be removed.
    """
    refused: list[str] = []
    temporary: list[str] = []
    is_on = True
    real_open = io.open

    def is_harmless(file: object) -> bool:
        return isinstance(file, int) or str(file).startswith((os.devnull, *temporary))

    def open_for_nothing(file: Any, mode: str = "r", *rest: Any, **named: Any) -> Any:
        if set(mode) & set("wax") and not (is_harmless(file) or named.get("opener")):
            file, mode = os.devnull, mode.replace("x", "w")
        return real_open(file, mode, *rest, **named)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
            temporary.append(str(arguments[0]))
        elif is_on and (
            event in _REFUSED_EVENTS
            or (event == "open" and arguments[2] & _WRITING and not is_harmless(arguments[0]))
        ):
            refused.append(event)
            raise PermissionError(f"{event} is switched off while dagwire compares builds")

    tempfile.gettempdir()  # The first call writes a file to try the folder.
    sys.dont_write_bytecode = True
    originals = {name: getattr(os, name) for name in _FILE_CHANGES}
    vars(os).update(dict.fromkeys(originals, lambda *_, **__: None))
    builtins.open = io.open = open_for_nothing
    sys.addaudithook(audit)
    try:
        yield refused
    finally:
        is_on = False
        builtins.open = io.open = real_open
        vars(os).update(originals)
        for path in temporary:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                os.unlink(path)
