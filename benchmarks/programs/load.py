"""Prints the milliseconds that running a Dag file takes, as Airflow does it: in a forked child."""

import os
import runpy
import sys
import time

# Airflow's Dag processor has these already, and imports a file's `airflow` modules beforehand.
import airflow.dag_processing.processor
import airflow.providers.standard.decorators.python
import airflow.sdk  # noqa: F401

import dagwire.airflow._plugin  # noqa: F401 - Airflow loads plugins before it forks.

sys.path.insert(0, os.getcwd())
for _ in range(int(sys.argv[2])):
    if os.fork() == 0:
        start = time.perf_counter()
        runpy.run_path(sys.argv[1])
        print("took", (time.perf_counter() - start) * 1000, flush=True)
        os._exit(0)
    if os.wait()[1]:
        sys.exit(1)
