"""Has the kernel refuse the system calls that change a file, open a connection or start a program.

Python's audit hooks do not see what a library does in C or Rust, as DuckDB, polars and librdkafka
do. A seccomp filter does, and needs no privilege.
"""

from __future__ import annotations

import ctypes
import errno
import os
import signal
import struct
import sys
from collections.abc import Iterable
from typing import NamedTuple

_CHANGES_FILE = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_ANY_BIT = 0xFFFFFFFF


class _Call(NamedTuple):
    x86_64: int
    aarch64: int | None = None
    only_if: tuple[int, int] | None = None
    """The position of an argument, and the bits of which it must have one to be refused."""


_REFUSED = {
    "open": _Call(2, only_if=(1, _CHANGES_FILE)),
    "openat": _Call(257, 56, only_if=(2, _CHANGES_FILE)),
    "openat2": _Call(437, 437),
    "creat": _Call(85),
    "truncate": _Call(76, 45),
    "rename": _Call(82),
    "renameat": _Call(264, 38),
    "renameat2": _Call(316, 276),
    "mkdir": _Call(83),
    "mkdirat": _Call(258, 34),
    "rmdir": _Call(84),
    "unlink": _Call(87),
    "unlinkat": _Call(263, 35),
    "link": _Call(86),
    "linkat": _Call(265, 37),
    "symlink": _Call(88),
    "symlinkat": _Call(266, 36),
    "chmod": _Call(90),
    "fchmodat": _Call(268, 53),
    "connect": _Call(42, 203),
    "sendto": _Call(44, 206, only_if=(5, _ANY_BIT)),  # With no address, it is asyncio's wake-up.
    "sendmsg": _Call(46, 211),
    "sendmmsg": _Call(307, 269),
    "execve": _Call(59, 221),
    "execveat": _Call(322, 281),
    "io_uring_setup": _Call(425, 425),
}

# From the kernel's headers: linux/filter.h, linux/seccomp.h and linux/prctl.h.
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_NUMBER_OFFSET, _ARGUMENTS_OFFSET = 0, 16
_SET_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER_MODE, _SET_PARENT_DEATH_SIGNAL = 38, 22, 2, 1


def end_with_parent() -> None:
    """Have the kernel kill this process when the thread that started it ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))


def refuse_system_calls(only: Iterable[str] = _REFUSED) -> bool:
    """Filter this thread, and each one that it starts, for good. Returns whether that worked."""
    machine = os.uname().machine
    if sys.platform != "linux" or machine not in _Call._fields or sys.maxsize < 2**32:
        return False
    steps = _filter_for(machine, only)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    return bool(prctl(_SET_SECCOMP, _FILTER_MODE, ctypes.addressof(program), 0, 0) == 0)


def _filter_for(machine: str, names: Iterable[str]) -> list[tuple[int, int, int, int]]:
    """Return BPF steps: an operation, how many to skip if it is true and if not, and a value."""
    refuse, allow = (_RETURN, 0, 0, _REFUSE), (_RETURN, 0, 0, _ALLOW)
    steps = [(_LOAD, 0, 0, _NUMBER_OFFSET)]
    for call in map(_REFUSED.__getitem__, names):
        verdict = [refuse]
        if call.only_if:
            position, bits = call.only_if
            load = (_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * position)
            verdict = [load, (_JUMP_IF_ANY_BIT, 0, 1, bits), refuse, allow]
        if (number := getattr(call, machine)) is not None:
            steps += [(_JUMP_IF_EQUAL, 0, len(verdict), number), *verdict]
    return [*steps, allow]
