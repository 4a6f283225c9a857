"""Watches what a build asks of the machine: its environment, files, name and network.

A Dag that depends on any of these cannot be stored in a bundle, as the worker's are different.
"""

from __future__ import annotations

import errno
import os
import platform
import re
import site
import socket
import sys
import sysconfig
import zoneinfo
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from dagwire._execution.conf import default_of
from dagwire._rebuilding.callers import Caller, caller_of, stack
from dagwire._sites import Span, is_our_frame, is_standard, is_users
from dagwire_codegen.checks.airflow_frames import is_airflows_own
from dagwire_codegen.checks.sealing import sealed

Kind: TypeAlias = Literal["variable", "file", "identity", "outside"]
_Listener: TypeAlias = Callable[[Kind, str, Caller], bool]
"""Hears of a request, and says whether to give it another machine's answer."""

NOT_FROM_AN_INDEX = "NOT_FROM_AN_INDEX"
"""The file that marks a packed library as installed from a path, a URL or git."""

_PATH_EVENTS = frozenset({"open", "os.listdir", "os.scandir"})
_OUTSIDE_EVENTS = {
    **dict.fromkeys(("socket.connect", "socket.getaddrinfo"), "the network"),
    **dict.fromkeys(("socket.gethostbyname", "socket.gethostbyaddr"), "the network"),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn"), "another program"),
    "sqlite3.connect": "a database",
}
_MOST_NAMED = 5
_OTHER_NAME = "another-machine"
# Each function, what it tells, and how another machine's answer is made from this one's.
_IDENTITY: list[tuple[object, str, str, Callable[[Any], object]]] = [
    (socket, "gethostname", "name", lambda _: _OTHER_NAME),
    (platform, "node", "name", lambda _: _OTHER_NAME),
    (os, "uname", "name", lambda real: os.uname_result((real[0], _OTHER_NAME, *real[2:]))),
    (os, "getlogin", "user", lambda _: "another-user"),
    (os, "getuid", "user", lambda real: real),
    (os, "geteuid", "user", lambda real: real),
    (os, "sched_getaffinity", "processor count", lambda real: real),
    (os, "cpu_count", "processor count", lambda real: (real or 1) + 1),
]
# These look at a file, and have no audit event.
_PATH_FUNCTIONS = ("stat", "lstat", "access")
# What a library reads for itself, even when the user's code calls it. It cannot reach a Dag.
_OWN_SETTINGS = ("gettext", "shutil", "_colorize", "tempfile", "linecache", "pydantic.plugin")
# These also read their variables and the machine's size only to tune themselves.
_TUNED = ("numpy", "pandas", "polars", "pyarrow")
_TUNING = ("the environment", "this machine's", "the file /sys/", "the file /proc/")
# Code compares such a variable with names like "prod", so a made-up value would show nothing.
_DEPLOYMENT = re.compile(
    r"the environment variable (?!VIRTUAL_|CONDA_|AWS_EXECUTION_)(\w+_)?(ENV|ENVIRONMENT|STAGE)",
    re.I,
)


class Reading(NamedTuple):
    """Something of this machine that the build asked for."""

    place: Span | None
    """The user's line, or None if a library asked as it was imported."""
    what: str
    """Such as "the environment variable REGION"."""


class Ownership(NamedTuple):
    """Says which files go into the bundle, and which libraries are the team's own code."""

    carried: tuple[str, ...]
    """Folders that are the same on a worker: the project's, and its libraries'."""
    own_libraries: tuple[str, ...] = ()
    """The installed files that hold the team's own code."""


class Disguise(NamedTuple):
    """How a trial makes this machine look like another one to libraries."""

    ownership: Ownership
    opened: frozenset[str]
    """What Python code opened in the real build. Compiled code can read no other outside file."""
    variables: Literal["changed", "unset"]
    spared: frozenset[str] = frozenset()
    """The packages that still get the true variables."""


class Readings(NamedTuple):
    """What a build asked for, by who asked."""

    by_users: list[Reading]
    """With a library's reading of a variable that names the deployment, such as STAGE."""
    by_libraries: list[Reading]
    opened: set[str]
    """Every path that Python code opened or listed, whoever asked."""


@contextmanager
def watching(ownership: Ownership) -> Iterator[Readings]:
    """Note what is asked of the machine. The lists are filled when the block ends."""
    seen: dict[tuple[Caller, Kind], str] = {}
    asked_by_libraries: dict[str, dict[str, None]] = {}

    def note(kind: Kind, what: str, caller: Caller) -> bool:
        if caller.site:
            seen.setdefault((caller._replace(library=None), kind), what)
        elif _DEPLOYMENT.fullmatch(what):
            seen.setdefault((caller, kind), f"{what} (in {_package(caller)})")
        else:
            asked_by_libraries.setdefault(_package(caller), {})[what] = None
        return False

    readings = Readings([], [], set())
    with _listening(ownership, note, readings.opened):
        yield readings
    for (caller, _), what in seen.items():
        readings.by_users.append(Reading(caller.site and caller.site.locate(), what))
    for package, asked in asked_by_libraries.items():
        more = " and more" if len(asked) > _MOST_NAMED else ""
        listed = ", ".join([*asked][:_MOST_NAMED])
        readings.by_libraries.append(Reading(None, f"{listed}{more} (in {package})"))


@contextmanager
def disguised(disguise: Disguise) -> Iterator[list[str]]:
    """Give libraries another environment and host name, no network, and no outside files.

    Lists, in order, the package behind each variable that was changed. Only for a trial's process.
    """
    misled: list[str] = []

    def misleads(kind: Kind, what: str, caller: Caller) -> bool:
        if kind != "variable":
            return True
        if disguise.variables == "unset" or _package(caller) in disguise.spared:
            return False
        misled.append(_package(caller))
        return True

    if disguise.variables == "unset":
        # Without its home, Airflow would read the settings in the user's own.
        kept = {name: text for name, text in os.environ.items() if name == "AIRFLOW_HOME"}
        os.environ.clear()
        os.environ.update(kept, PATH=os.defpath)
    folders = [*_same_everywhere(disguise.ownership), os.environ.get("AIRFLOW_HOME", "")]
    with sealed(folders, disguise.opened), _listening(disguise.ownership, misleads, set()):
        yield misled


def _same_everywhere(ownership: Ownership) -> set[str]:
    """Return the folders that a worker has too, each with a separator at its end."""
    # Not all of sys.prefix: it can be /usr or /usr/local, which also hold a machine's settings.
    python = [
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "scripts")),
        *site.getsitepackages(),
    ]
    python += [os.path.dirname(os.path.realpath(sys.executable))]
    python += [path for path in sys.path if path.endswith(".zip") and not os.path.exists(path)]
    folders = [*ownership.carried, *python, *zoneinfo.TZPATH, "/dev", "/proc/self"]
    spellings = (spelling for f in folders for spelling in (f, os.path.realpath(f)))
    return {os.path.join(spelling, "") for spelling in spellings}


@contextmanager
def _listening(ownership: Ownership, listener: _Listener, opened: set[str]) -> Iterator[None]:
    same_everywhere = _same_everywhere(ownership)
    is_on = True

    def is_own(path: str) -> bool:
        if path.startswith(ownership.own_libraries):
            return True
        return is_users(path) and not path.startswith(ownership.carried[1:])

    def asks(kind: Kind, what: str) -> bool:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals is globals():
            frame = frame.f_back
        if "airflow" in sys.modules and is_airflows_own(frame, is_own):
            return False
        caller = caller_of(frame, is_own)
        if not any(caller) and _is_default_factory(frame):
            caller = Caller(None, "a param's default_factory")
        if _package(caller) in _TUNED and what.startswith(_TUNING):
            return False
        return any(caller) and not _is_own_setting(frame) and listener(kind, what, caller)

    def check_path(path: object, *, reads: bool = True) -> None:
        if isinstance(path, str | bytes | os.PathLike):
            absolute = os.path.abspath(os.fsdecode(path))
            inside = os.path.join(absolute, "")
            if reads:
                opened.add(absolute)
            # To resolve a path, code looks at each folder above it.
            is_same = any(
                inside.startswith(folder) or (not reads and folder.startswith(inside))
                for folder in same_everywhere
            )
            if not is_same and asks("file", f"the file {absolute}"):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), absolute)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if not is_on:
            return
        if event in _PATH_EVENTS and not (event == "open" and arguments[2] & os.O_WRONLY):
            check_path(arguments[0])
        elif event in _OUTSIDE_EVENTS:
            asks("outside", _OUTSIDE_EVENTS[event])

    def look_at(real: Any, /, path: Any, *given: Any, **options: Any) -> Any:
        try:
            if options.get("dir_fd") is None:
                check_path(path, reads=False)
        except FileNotFoundError:
            path = ""  # Each function then answers as it does for a missing file.
        return real(path, *given, **options)

    def identity(real: Any, what: str, other: Callable[[Any], object], *given: Any) -> object:
        answer = real(*given)
        return other(answer) if asks("identity", f"this machine's {what}") else answer

    with ExitStack() as undo:

        def replace(owner: object, name: str, value: object) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        # Changing the class, not the object, also catches `from os import environ` and os.getenv.
        watched = _watched_environment(asks)
        replace(os.environ, "__class__", watched)
        replace(os.environb, "__class__", watched)
        for name in _PATH_FUNCTIONS:
            real = getattr(os, name)
            replace(os, name, partial(look_at, real))
            for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
                if real in supported:
                    supported.add(getattr(os, name))
        for module, name, what, other in _IDENTITY:
            if hasattr(module, name):
                replace(module, name, partial(identity, getattr(module, name), what, other))
        sys.addaudithook(audit)
        try:
            yield
        finally:
            is_on = False


def _watched_environment(asks: Callable[[Kind, str], bool]) -> type:
    ordinary: Any = type(os.environ)

    class Watched(ordinary):  # type: ignore[misc]
        def __getitem__(self, key: Any) -> Any:
            if not asks("variable", f"the environment variable {os.fsdecode(key)}"):
                return super().__getitem__(key)
            # Most settings accept a digit, whether they are text, a number or a switch.
            is_zero = self._data.get(self.encodekey(key)) == b"0"
            return self.decodevalue(b"1" if is_zero else b"0")

        def __iter__(self) -> Any:
            asks("variable", "the environment")
            return super().__iter__()

    return Watched


def _package(caller: Caller) -> str:
    return (caller.library or "").partition(".")[0]


def _is_default_factory(start: Any) -> bool:
    """Whether this runs for a param's factory that has no frame of its own, like a `partial`."""
    frames = (frame for frame in stack(start) if not is_standard(frame.f_code.co_filename))
    nearest = next(frames, start)
    return nearest.f_code is default_of.__code__


def _is_own_setting(start: Any) -> bool:
    """Return whether a library reads this for itself, so that it cannot reach a Dag."""
    for frame in stack(start):
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_OWN_SETTINGS) and frame.f_code.co_name != "which":
            return True
        if is_our_frame(frame) or module.partition(".")[0] not in sys.stdlib_module_names:
            return False
    return False
