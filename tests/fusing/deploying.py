"""Putting the Dags of one module in `dags/` on a real Airflow, as a bundle or through `to_dag`."""

import contextlib
import uuid
from pathlib import Path

from tools.local_airflow import pack

DAGS = Path(__file__).parent / "dags"
ENDINGS = {
    "bundle": "from dagwire import Bundle\nbundle = Bundle(*filter(None, {dags}))\n",
    "to_dag": (
        "from dagwire.airflow import to_dag\n"
        "globals().update({{dag.id: to_dag(dag) for dag in filter(None, {dags})}})  # airflow DAG\n"
    ),
}


@contextlib.contextmanager
def deployed(airflow, target, folder, module, dags):
    """`dags` is the text of an expression that gives the DagDefs, inside the module."""
    name = f"{module}_{target}_{uuid.uuid4().hex[:6]}"
    text = (DAGS / f"{module}.py").read_text() + ENDINGS[target].format(dags=dags)
    if target == "bundle":
        (folder / name).mkdir()
        (folder / name / f"{name}.py").write_text(text)
        pack(folder / name, folder / f"{name}_bundle")
        deployment = airflow.deploy(name, folder / f"{name}_bundle")
    else:
        deployment = airflow.deploy(f"{name}.py", text)
    try:
        yield deployment.wait()
    finally:
        deployment.remove()
