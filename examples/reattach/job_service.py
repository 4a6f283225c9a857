"""Stands in for a batch service: each job is a process that outlives whoever submitted it."""

import subprocess
import sys
import tempfile
from pathlib import Path

JOB = """
import os, pathlib, sys, time
time.sleep(float(sys.argv[1]))
pathlib.Path("draft").write_text(f"job {os.getcwd()} is done")
os.rename("draft", "output")
"""


def submit(seconds: float) -> str:
    job_id = tempfile.mkdtemp(prefix="job-")
    subprocess.Popen(
        [sys.executable, "-c", JOB, str(seconds)],
        cwd=job_id,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    return job_id


def output(job_id: str) -> str | None:
    """None while the job runs."""
    file = Path(job_id, "output")
    return file.read_text() if file.exists() else None
