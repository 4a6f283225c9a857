"""Keeps a build from changing anything outside its own process.

A build that is made only to be compared may see a date far in the future. Code that deletes old
files, or sends a message, must not act on that. This guards against accidents, not against attacks.
"""

from __future__ import annotations

import builtins
import io
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from threading import get_ident
from types import ModuleType
from typing import Any, NoReturn

from dagwire._rebuilding.system_calls import refuse_system_calls

_WRITING = os.O_WRONLY | os.O_RDWR
_MAKING = os.O_CREAT | os.O_TRUNC
_OVERWRITING = os.O_WRONLY | os.O_TRUNC
"""A file that is opened with one of these flags is not opened for what it holds."""
_LARGEST_COPIED = 1 << 24
_REMOVALS = ("remove", "unlink", "rmdir")
_ACCESS_CHANGES = ("chmod", "fchmod", "chown", "fchown")
_FILE_CHANGES = (*_REMOVALS, *_ACCESS_CHANGES, "mkdir", "rename", "replace", "truncate", "utime")
_FILE_EVENTS = ("os.remove", "os.rmdir", "os.rename", "os.truncate", "os.link", "os.symlink")
_REFUSED_EVENTS = frozenset(
    {
        *("socket.connect", "socket.sendto", "socket.sendmsg"),
        *("subprocess.Popen", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.kill"),
    }
)
_IN_MEMORY = ":memory:"
"""The name of a database that SQLite or DuckDB keeps inside the process."""


def _on_own_thread() -> Callable[..., Any]:
    """Start a thread, and return a function that makes a call on it and waits for the result."""
    pool = ThreadPoolExecutor(1)
    thread = pool.submit(get_ident).result()

    def call(function: Callable[..., Any], /, *given: Any, **named: Any) -> Any:
        work = partial(function, *given, **named)
        return work() if get_ident() == thread else pool.submit(work).result()

    return call


def _content_of(path: Any, flags: int, folder: int | None) -> bytes | None:
    """Return what the private copy of a file starts with, or None if it can have no copy."""
    if not os.access(path, os.F_OK, dir_fd=folder) and flags & os.O_CREAT:
        return b""
    status = os.stat(path, dir_fd=folder)
    if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_COPIED:
        # A folder is opened for writing to make a file with no name in it.
        return b"" if flags & os.O_CREAT or stat.S_ISDIR(status.st_mode) else None
    with open(os.open(path, os.O_RDONLY, dir_fd=folder), "rb") as file:
        return file.read()


@contextmanager
def side_effects_stopped() -> Iterator[tuple[list[str], bool]]:
    """Drop Python's changes to files. Make C's fail, and connections and subprocesses too.

    It gives the list of what Python code has been refused, and whether C code is held back too.
    It is for a process that ends after the block. Nothing is allowed again after it, because a
    thread that the build started may still be running.
    """
    refused: list[str] = []
    temporary: list[str] = []
    cleaner: int | None = None
    real_open, real_os_open = io.open, os.open
    real_import = builtins.__import__
    # The kernel's filter spares a thread that was there before it. Harmless changes go through it.
    unfiltered = _on_own_thread()

    def is_temporary(path: object) -> bool:
        return str(path).startswith(tuple(temporary))

    def is_harmless(file: object) -> bool:
        return isinstance(file, int) or file == os.devnull or is_temporary(file)

    def open_for_nothing(file: Any, mode: str = "r", *rest: Any, **named: Any) -> Any:
        if isinstance(file, int) or not set(mode) & set("wax+"):
            return real_open(file, mode, *rest, **named)
        opener = named.pop("opener", None) or partial(open_descriptor, mode=0o666)
        # The audit hook judges the name that `open` is given, though the opener chooses the file.
        named["opener"] = lambda _, flags: opener(file, flags)
        return real_open(file if is_harmless(file) else os.devnull, mode, *rest, **named)

    def open_descriptor(path: Any, flags: int, *rest: Any, **named: Any) -> Any:
        if flags & (_WRITING | _MAKING) and not is_harmless(path):
            content = b"" if flags & _OVERWRITING else _content_of(path, flags, named.get("dir_fd"))
            if content is not None:
                # Use a temporary file: the null device cannot be synced, truncated, locked or read
                # back.
                descriptor, _ = tempfile.mkstemp()
                os.pwrite(descriptor, content, 0)
                return descriptor
        opener = partial(unfiltered, real_os_open) if flags & _WRITING else real_os_open
        return opener(path, flags, *rest, **named)

    def is_allowed(arguments: Iterable[object]) -> bool:
        paths = [each for each in arguments if isinstance(each, str | bytes | os.PathLike)]
        return cleaner == get_ident() or (bool(paths) and all(map(is_temporary, paths)))

    def only_if_allowed(name: str) -> Callable[..., None]:
        change = partial(unfiltered, getattr(os, name))
        # `rmtree` names files by a folder's descriptor, so temporary ones stay until the cleaning.
        if name in _REMOVALS:
            return lambda *given, **named: change(*given, **named) if is_allowed(()) else None
        return lambda *given, **named: (
            change(*given, **named) if is_allowed([*given, *named.values()]) else None
        )

    def refuse(event: str) -> NoReturn:
        refused.append(event)
        raise PermissionError(f"{event} is switched off while dagwire compares builds")

    def connect_in_memory(driver: str, connect: Any, /, *given: Any, **named: Any) -> Any:
        default = _IN_MEMORY if driver == "duckdb" else None
        if (given[0] if given else named.get("database", default)) != _IN_MEMORY:
            refuse(f"{driver}.connect")
        return connect(*given, **named)

    def disconnect(module: Any) -> Any:
        # A database driver, as PEP 249 defines it, may connect from C, unseen by an audit hook.
        if type(module) is ModuleType and {"apilevel", "connect"} <= vars(module).keys():
            if getattr(module.connect, "func", None) is not connect_in_memory:
                driver = module.__name__.lstrip("_")
                vars(module)["connect"] = partial(connect_in_memory, driver, module.connect)
        return module

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
            temporary.append(str(arguments[0]))
        elif (
            event in _REFUSED_EVENTS
            or (event == "sqlite3.connect" and arguments[0] != _IN_MEMORY)
            or (event in _FILE_EVENTS and not is_allowed(arguments))
            or (event == "open" and arguments[2] & _WRITING and not is_harmless(arguments[0]))
        ):
            refuse(event)

    tempfile.gettempdir()  # The first call writes a file to try the folder.
    sys.dont_write_bytecode = True
    vars(os).update({name: only_if_allowed(name) for name in _FILE_CHANGES}, open=open_descriptor)
    # NamedTemporaryFile calls the real `unlink`, which the kernel refuses. So its file is deleted
    # later, with the scratch folder.
    named_file = tempfile.NamedTemporaryFile
    vars(tempfile).update(
        NamedTemporaryFile=lambda *given, **named: named_file(*given, **named | {"delete": False})
    )
    for module in list(sys.modules.values()):
        disconnect(module)
    builtins.__import__ = lambda *given, **named: disconnect(real_import(*given, **named))
    builtins.open = io.open = open_for_nothing
    sys.addaudithook(audit)
    try:
        yield refused, refuse_system_calls()
    finally:
        cleaner = get_ident()
        for path in temporary:
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                os.unlink(path)
