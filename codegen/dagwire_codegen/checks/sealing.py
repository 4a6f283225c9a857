"""Has the kernel hide this machine's files and network from a trial.

Python's audit hooks do not see what a library reads in C or Rust, as psycopg2 and DuckDB do. If the
Dags come out the same without those, they do not depend on them. Landlock needs no privilege.
"""

from __future__ import annotations

import ctypes
import os
import stat
import struct
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from dagwire._rebuilding.system_calls import refuse_system_calls

# What a program needs in order to start, and to load its libraries.
_SYSTEM_FOLDERS = (
    *(
        f"{top}/{name}"
        for top in ("", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
        for name in ("lib", "lib64", "libexec", "bin", "sbin", "ssl", "pyvenv.cfg")
    ),
    *("/usr/share", "/nix", "/proc", "/sys", "/dev"),
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/ssl", "/etc/pki"),
)
# From the kernel's headers: asm-generic/unistd.h and linux/landlock.h.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_READ_FILE, _LIST_FOLDER = 1 << 2, 1 << 3
_PATH_BENEATH = 1


@contextmanager
def sealed(folders: Iterable[str], paths: Iterable[str]) -> Iterator[None]:
    """Refuse connections, and hide all but the system's files. Nothing is allowed again afterwards.

    Args:
        folders: All that is in these stays readable.
        paths: These files stay readable, and these folders can still be listed.
    """
    with tempfile.TemporaryDirectory(prefix="dagwire-", ignore_cleanup_errors=True) as scratch:
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        if refuse_system_calls(only=("connect",)):
            linked = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
            _allow_only([*_SYSTEM_FOLDERS, *sys.path, *linked, *folders, scratch], paths)
        yield


def _allow_only(folders: Iterable[str], paths: Iterable[str]) -> None:
    """Let this thread read nothing else. A kernel without Landlock hides nothing."""
    call = ctypes.CDLL(None).syscall
    handled = struct.pack("Q", _READ_FILE | _LIST_FOLDER)
    ruleset = call(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    if ruleset < 0:
        return
    rights = dict.fromkeys(paths, _LIST_FOLDER) | dict.fromkeys(folders, _READ_FILE | _LIST_FOLDER)
    for path, of_folder in rights.items():
        with suppress(OSError):
            descriptor = os.open(path, os.O_PATH)
            allowed = of_folder if stat.S_ISDIR(os.fstat(descriptor).st_mode) else _READ_FILE
            call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", allowed, descriptor), 0)
            os.close(descriptor)
    call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
