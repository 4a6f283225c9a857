"""The worker's plugins folder, whose files may have the names of a bundle's own modules."""

import json
import os
import subprocess
import sys

from tests.packing.projects import write

FILES = {
    "plugins/utils.py": "OF = 'the cluster'",
    "plugins/hooks/settings.py": "OF = 'the cluster'",
    "plugins/hooks/click.py": "raise ImportError('only the cluster has what this needs')",
    "plugins/team/names.py": "OF = 'the cluster'",
    "plugins/greeting.py": """
from airflow.sdk.plugins_manager import AirflowPlugin
import team.names, utils
class Greeting(AirflowPlugin):
    name = f"{utils.OF}, {team.names.OF}"
""",
    "config/airflow_local_settings.py": "import common",
    "config/common.py": "OF = 'the cluster'",
    "project/dags/common.py": "OF = 'the project'",
    "project/utils.py": "OF = 'the project'",
    "project/team/names.py": "OF = 'the project'",
    "project/dags/settings.py": "OF = 'the project'",
}
TASK = """
import json, sys
from importlib import import_module
from dagwire._packed.carried.plugins import keep_plugins_apart

project = sys.argv[1]
sys.path.append(project)
import airflow
keep_plugins_apart(project)
seen = []
# The Task SDK loads them before the Dag is imported, and the core may do so during the task.
for manager in ("airflow.sdk.plugins_manager", "airflow.plugins_manager"):
    plugins, _ = import_module(manager)._get_plugins()
    sys.path.insert(0, f"{project}/dags")
    import click, common, settings, team.names, utils
    own = [common.OF, settings.OF, team.names.OF, utils.OF, click.echo.__name__, id(utils)]
    seen.append([plugins[0].name, *own])
print(json.dumps(seen))
"""


def test_the_bundle_and_the_plugins_each_get_their_own_modules(tmp_path):
    home = write(tmp_path, FILES)
    settings = {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__PLUGINS_FOLDER": str(home / "plugins")}
    command = [sys.executable, "-c", TASK, home / "project"]
    said = subprocess.check_output(command, env=os.environ | settings, text=True)
    before_the_dag, during_the_task = json.loads(said.splitlines()[-1])
    assert before_the_dag[:-1] == ["the cluster, the cluster", *["the project"] * 4, "echo"]
    assert during_the_task == before_the_dag
