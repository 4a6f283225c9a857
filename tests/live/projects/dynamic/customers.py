"""Five Dags that follow files on the worker, so that they can change after they are packed."""

import os
from pathlib import Path

from dagwire import Bundle, DagDef, TaskDef

# The defaults would keep a missing task waiting for three minutes.
os.environ["AIRFLOW__WORKERS__MISSING_DAG_RETRIES"] = "1"
os.environ["AIRFLOW__WORKERS__MISSING_DAG_RETRY_DELAY"] = "0"


def flagged(name: str) -> bool:
    return Path(os.environ.get("AIRFLOW_HOME", "absent"), f"UNIQUE.{name}").exists()


def work() -> str:
    return "worked"


def build(number: int) -> DagDef:
    dag = DagDef(f"UNIQUE_{number}")
    task = TaskDef("renamed" if flagged("renamed") else "work", work)
    if number == 3 and flagged("broken"):
        task.depends_on(TaskDef("stranger", work))
    return dag.add_task(task)


if flagged("unimportable"):
    raise OSError("the customer list is gone")

bundle = Bundle(*map(build, range(5)))
