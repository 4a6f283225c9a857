"""Runs commands and prints [milliseconds, peak MB].

A process of its own, and a small one, because a child's peak memory starts from its parent's.
"""

import json
import os
import sys
import time

quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
peak = 0
start = time.perf_counter()
for line in json.loads(sys.argv[1]):
    _, status, usage = os.wait4(os.posix_spawnp(line[0], line, os.environ, file_actions=quiet), 0)
    if status:
        sys.exit(f"{line} failed")
    peak = max(peak, usage.ru_maxrss)
print([(time.perf_counter() - start) * 1000, peak / 1024])
