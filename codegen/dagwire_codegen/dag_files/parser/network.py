"""Keeps Dag files off the network. This guards against accidents, not against attacks."""

from __future__ import annotations

import socket
import sys
from typing import Any

from dagwire._rebuilding.callers import caller_of
from dagwire._sites import CallSite

_SENDING = frozenset({"socket.connect", "socket.sendto"})
_LOOKING_UP = frozenset({"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"})

refused_at: list[CallSite | None] = []
"""The user's lines that tried to reach a server."""


def refuse_network() -> None:
    """Make Python's connections and name look-ups fail, for the rest of this process."""
    own_names = (None, "", "localhost", "127.0.0.1", "::1", socket.gethostname())

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _SENDING or (event in _LOOKING_UP and arguments[0] not in own_names):
            refused_at.append(caller_of(sys._getframe(1)).site)
            raise PermissionError("dagwire loads Dag files without the network")

    sys.addaudithook(audit)
