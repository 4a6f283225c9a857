"""Keeps Dag files off the network, and bytecode out of their folders.

This guards against accidents, not against attacks.
"""

from __future__ import annotations

import os
import socket
import sys
from typing import Any

from dagwire._rebuilding.callers import caller_of
from dagwire._sites import CallSite, is_users

_SENDING = frozenset({"socket.connect", "socket.sendto"})
_LOOKING_UP = frozenset({"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"})
_WATCHED = _SENDING | _LOOKING_UP | {"os.mkdir", "open"}

refused_at: list[CallSite | None] = []
"""The user's lines that tried to reach a server."""


def put_up_guards() -> None:
    """Make connections, name look-ups and `__pycache__` fail, for the rest of this process."""
    own_names = (None, "", "localhost", "127.0.0.1", "::1", socket.gethostname())

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED:
            return
        if event in _SENDING or (event in _LOOKING_UP and arguments[0] not in own_names):
            refused_at.append(caller_of(sys._getframe(1)).site)
            raise PermissionError("dagwire loads Dag files without the network")
        if event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT):
            # Libraries still get their bytecode, so that the next run loads them quickly.
            if "__pycache__" in (path := str(arguments[0])) and is_users(path):
                # Python then imports the module without writing its .pyc.
                raise PermissionError(path)

    sys.addaudithook(audit)
