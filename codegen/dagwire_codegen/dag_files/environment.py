"""The environment of a parser process: the user's Airflow settings, cut off from every server."""

from __future__ import annotations

import os
from pathlib import Path

from dagwire._execution.airflow_config import airflow_home
from dagwire_codegen.dag_files.results import DagsFolder
from dagwire_codegen.sources import import_roots

SWITCHED_OFF = {
    "AIRFLOW__SECRETS__BACKEND": "",
    "AIRFLOW__SECRETS__USE_CACHE": "False",
    "AIRFLOW__WORKERS__SECRETS_BACKEND": "",
    "AIRFLOW__LOGGING__REMOTE_LOGGING": "False",
    "AIRFLOW__LOGGING__LOGGING_CONFIG_CLASS": "",
    "AIRFLOW__LOGGING__LOGGING_LEVEL": "ERROR",
    "AIRFLOW__METRICS__STATSD_ON": "False",
    "AIRFLOW__METRICS__STATSD_DATADOG_ENABLED": "False",
    "AIRFLOW__METRICS__LEGACY_NAMES_ON": "False",  # Airflow would parse a long YAML file for them.
    "AIRFLOW__METRICS__OTEL_ON": "False",
    "AIRFLOW__TRACES__OTEL_ON": "False",
    "AIRFLOW__SENTRY__SENTRY_ON": "False",
    "AIRFLOW__OPENLINEAGE__DISABLED": "True",
    "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "False",
    "AIRFLOW__COSMOS__ENABLE_CACHE": "False",  # It is kept in Airflow's database.
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "DO_NOT_TRACK": "1",
    "_AIRFLOW_PROCESS_CONTEXT": "client",
}


def parser_environment(folder: DagsFolder, scratch: Path) -> dict[str, str]:
    """Return the variables under which Airflow writes only to `scratch`, and calls nobody."""
    configs = (folder.home / "airflow.cfg", Path(airflow_home(), "airflow.cfg"))
    defaults = {
        "AIRFLOW_CONFIG": str(next(filter(Path.is_file, configs), scratch / "airflow.cfg")),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(folder.home / "plugins"),
    }
    places = {
        # Dag files often find their SQL or their dbt project from here.
        "AIRFLOW_HOME": str(folder.home),
        "AIRFLOW__CORE__DAGS_FOLDER": str(folder.root),
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{scratch}/none.db",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC": f"sqlite+aiosqlite:///{scratch}/none.db",
        "AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(scratch / "logs"),
        "AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY": str(scratch / "logs"),
    }
    return defaults | dict(os.environ) | SWITCHED_OFF | places


def import_folders(folder: DagsFolder) -> list[str]:
    """Return what Dag files may import from, after the installed packages.

    Airflow adds `config`, `plugins` and the Dags folder. Its usual images add their home, for
    `include`.
    """
    home = folder.home
    folders = [home / "config", home / "plugins", folder.root, home, *import_roots(folder.root)]
    return [str(each) for each in dict.fromkeys(folders)]
