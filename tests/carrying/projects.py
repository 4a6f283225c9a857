"""Projects whose bundles carry Airflow.

Installing and compiling Airflow takes long, so all tests share two sets of libraries, through
dagwire's own cache.
"""

import shutil
from pathlib import Path

from tests.packing.projects import pyproject

AIRFLOW = "apache-airflow==3.4.1"
# No cluster of these tests has this provider.
OLDER = pyproject(AIRFLOW, "apache-airflow-providers-imap==3.9.4")
NEWER = pyproject(
    AIRFLOW, "apache-airflow-providers-imap==3.13.1", "apache-airflow-providers-openlineage"
)
DAGS = Path(__file__).with_name("dags")


def sources(*names, prefix):
    """The files of `dags/`, with Dag ids that no other run uses."""
    return {name: (DAGS / name).read_text().replace("UNIQUE", prefix) for name in names}


def copy_of(folder, destination):
    return Path(shutil.copytree(folder, destination, ignore=shutil.ignore_patterns("__pycache__")))
