"""Projects whose bundles carry Airflow.

Installing and compiling Airflow takes long, so all tests share two sets of libraries, through
dagwire's own cache.
"""

from pathlib import Path

from tests.packing.projects import pyproject, write
from tools.local_airflow import pack

AIRFLOW = "apache-airflow==3.4.1"
# No cluster of these tests has the IMAP provider.
OLDER = pyproject(
    AIRFLOW, "apache-airflow-providers-imap==3.9.4", "apache-airflow-providers-postgres"
)
NEWER = pyproject(
    AIRFLOW, "apache-airflow-providers-imap==3.13.1", "apache-airflow-providers-openlineage"
)
DAGS = Path(__file__).with_name("dags")


def sources(*names, prefix):
    """The files of `dags/`, with Dag ids that no other run uses."""
    return {name: (DAGS / name).read_text().replace("UNIQUE", prefix) for name in names}


def packed(folder, files, *options):
    """Pack the files as a project in `folder`, with its libraries in a store beside it."""
    store = [] if "--dynamic" in options else ["--libraries", str(folder.parent / "libraries")]
    return pack(write(folder, files), folder / "dist/bundle", *store, *options)


def prepare_mail(airflow):
    airflow.set_connection("carried_mail", "imap", host="mail.invalid")
    airflow.set_variable("carried_greeting", "hello")
