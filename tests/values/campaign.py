"""Many drawn values through a real Airflow on PostgreSQL: `python -m tests.values.campaign`."""

import contextlib
import shutil
import tempfile
import uuid
from importlib.metadata import version
from pathlib import Path

import click

from tools.local_airflow import LocalAirflow, pack

ENTRY = """\
from {package}.campaign_dag import campaign_dag
{imports}

dag = {wrap}(campaign_dag({package!r}, range({first}, {last}), {per_task}))
"""


def write_package(folder):
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    for name in ("drawing.py", "campaign_dag.py"):
        shutil.copy(Path(__file__).with_name(name), folder)


def deploy(airflow, target, package, scratch, stack, **numbers):
    if target == "bundle":
        project = scratch / "project"
        write_package(project / package)
        needs = [f"{name}=={version(name)}" for name in ("attrs", "pydantic")]
        settings = f'[project]\nname = "campaign"\nversion = "0"\ndependencies = {needs}\n'
        (project / "pyproject.toml").write_text(settings)
        imports = "from dagwire import Bundle"
        entry = ENTRY.format(package=package, imports=imports, wrap="Bundle", **numbers)
        (project / "entry.py").write_text(entry)
        deployment = airflow.deploy(package, pack(project, scratch / "bundle"))
    else:
        write_package(airflow.dags_folder / package)
        stack.callback(shutil.rmtree, airflow.dags_folder / package)
        (airflow.dags_folder / package / ".airflowignore").write_text("*\n")
        imports = "from dagwire.airflow import to_dag"
        entry = ENTRY.format(package=package, imports=imports, wrap="to_dag", **numbers)
        deployment = airflow.deploy(f"{package}_entry.py", entry)
    stack.callback(deployment.remove)
    deployment.wait()


def faults_of(run):
    run.wait()
    for row in run.instances():
        task_id = row["task_id"]
        if row["state"] == "failed":
            yield f"{task_id} failed: {run.log(task_id, map_index=row['map_index'])[-1500:]}"
        elif task_id.startswith("take_") and (changed := run.value(task_id)) != []:
            yield f"{task_id} ended as {row['state']}, and found these changed: {changed}"


@click.command()
@click.option("--first", default=0, show_default=True, help="The first seed.")
@click.option("--count", default=600, show_default=True, help="How many values.")
@click.option("--per-task", default=100, show_default=True, help="How many cross one edge.")
@click.option("--target", "targets", type=click.Choice(["bundle", "to_dag"]), multiple=True)
def main(first, count, per_task, targets):
    """Compare each value that arrives with the one that was sent. Exit 1 on any difference."""
    faults = 0
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        airflow = LocalAirflow.start(scratch / "airflow")
        stack.callback(airflow.stop)
        for target in targets or ("bundle", "to_dag"):
            package = f"values_{target}_{uuid.uuid4().hex[:6]}"
            numbers = {"first": first, "last": first + count, "per_task": per_task}
            deploy(airflow, target, package, scratch, stack, **numbers)
            found = list(faults_of(airflow.trigger(package, {})))
            click.echo("\n".join([*found, f"{target}: {count} values, {len(found)} faults"]))
            faults += len(found)
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
