"""Serves Airflow from a script that calls `Bundle.serve()`, with nothing packed."""

from __future__ import annotations

import sys
from _socket import socket
from typing import NoReturn

from dagwire._packed.catalogue import RegistryCatalogue
from dagwire._packed.launch.bootstrap import BundleError, connect
from dagwire._packed.launch.serving import serve
from dagwire._registry import Registry


def serve_registry(registry: Registry) -> NoReturn:
    """Connect where the command line's `--comm` and `--logs` say, and serve."""
    serve(_connect("--comm"), _connect("--logs"), lambda: RegistryCatalogue(registry))


def _connect(option: str) -> socket:
    given = [text for text in sys.argv[1:] if text.startswith(f"{option}=")]
    host, _, port = (given[-1] if given else "").removeprefix(f"{option}=").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        print(
            f"error: serve() needs {option}=HOST:PORT, which Airflow passes when it starts a "
            "bundle. To run the Dags here, use `dagwire run`.",
            file=sys.stderr,
        )
        sys.exit(2)
    try:
        return connect(f"{host}:{port}")
    except BundleError as error:
        sys.exit(f"error: {error}")
