from __future__ import annotations

import contextlib

import psutil
import pytest

from tools import airflow_server
from tools.local_airflow import AirflowError, LocalAirflow

pytestmark = pytest.mark.live


def test_every_socket_is_on_loopback(airflow: LocalAirflow) -> None:
    hosts = set()
    for component in airflow_server.running(airflow.home):
        for process in (component, *component.children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                ends = (end for c in process.net_connections() for end in (c.laddr, c.raddr))
                hosts |= {end[0] for end in ends if end}
    assert hosts == {"127.0.0.1"}


def test_a_second_start_in_the_same_home_is_refused(airflow: LocalAirflow) -> None:
    with pytest.raises(AirflowError, match="already running"):
        LocalAirflow.start(airflow.home)
