"""Reading one of Airflow's settings, without importing Airflow."""

from __future__ import annotations

import os
from configparser import ConfigParser
from contextlib import suppress
from functools import lru_cache


def airflow_setting(section: str, key: str, default: str) -> str:
    """Return a setting from the environment or from `airflow.cfg`, in Airflow's own order."""
    from_environment = os.environ.get(f"AIRFLOW__{section}__{key}".upper())
    if from_environment is not None:
        return from_environment
    path = os.environ.get("AIRFLOW_CONFIG") or os.path.join(airflow_home(), "airflow.cfg")
    return _config_file(path).get(section, key, fallback=default)


def airflow_home() -> str:
    """Return the folder that holds Airflow's settings and plugins, unless they say otherwise."""
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))


@lru_cache(maxsize=1)
def _config_file(path: str) -> ConfigParser:
    config = ConfigParser(interpolation=None, strict=False)
    path = os.path.expanduser(os.path.expandvars(path))
    with suppress(OSError), open(path, encoding="utf-8") as file:
        # Every task reads this file, and nine lines in ten of it are comments.
        config.read_file(line for line in file if not line.startswith("#") and line != "\n")
    return config
