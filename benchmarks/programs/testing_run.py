"""Prints the milliseconds that `dagwire.testing.run` takes on the Dag in the working folder."""

import os
import sys
import time
from importlib import import_module

from dagwire.testing import run

sys.path.insert(0, os.getcwd())
dag = import_module("flow0").Flow
for _ in range(int(sys.argv[1])):
    start = time.perf_counter()
    assert run(dag).state == "success"
    print("took", (time.perf_counter() - start) * 1000)
