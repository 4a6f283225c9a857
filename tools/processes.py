"""What the local servers share: an error, a free port and a quiet environment."""

from __future__ import annotations

import socket

NO_CALLS_HOME = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "DO_NOT_TRACK": "1",
    "SCARF_NO_ANALYTICS": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
}
"""Turns off telemetry, and the cloud libraries' search for credentials at metadata addresses."""


class AirflowError(RuntimeError):
    """The local Airflow, or a server that it needs, did not do what was asked of it."""


def free_port(wanted: int = 0) -> int:
    """Return a loopback port on which nothing listens: `wanted`, or any port if that is 0."""
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise AirflowError(f"cannot listen on port {wanted}: {error.strerror}") from None
