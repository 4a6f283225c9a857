"""Reads Airflow's settings, without importing Airflow.

Every parse and every task of a bundle reads them, so this module imports nothing but `os`.
"""

from __future__ import annotations

import os

_FILES: dict[str, dict[tuple[str, str], str]] = {}


def airflow_setting(section: str, key: str, default: str) -> str:
    """Return a setting from the environment or from `airflow.cfg`, in Airflow's own order."""
    value = os.environ.get(f"AIRFLOW__{section}__{key}".upper())
    if value is None:
        path = os.environ.get("AIRFLOW_CONFIG") or os.path.join(airflow_home(), "airflow.cfg")
        if path not in _FILES:
            _FILES[path] = _settings_in(_expanded(path))
        value = _FILES[path].get((section, key), default)
    return _expanded(value)


def airflow_home() -> str:
    """Return the folder that holds Airflow's settings and plugins, unless they say otherwise."""
    return os.path.expanduser(os.environ.get("AIRFLOW_HOME", "~/airflow"))


def plugins_folder() -> str:
    """Return the folder from which Airflow loads plugins."""
    return airflow_setting("core", "plugins_folder", f"{airflow_home()}/plugins")


def secret_in_environment(kind: str, name: str, team: str | None = None) -> str | None:
    """Return the text of `AIRFLOW_VAR_*` or `AIRFLOW_CONN_*`. `kind` is VAR or CONN."""
    if "___" in name and is_true(airflow_setting("core", "multi_team", "")):
        return None  # It could spell the name of another team's secret.
    of_team = team and os.environ.get(f"AIRFLOW_{kind}__{team}___{name}".upper())
    return of_team or os.environ.get(f"AIRFLOW_{kind}_{name}".upper())


def is_true(text: str) -> bool:
    """Return whether Airflow reads a setting's text as true."""
    return text.partition("#")[0].strip().lower() in ("true", "t", "1")


def _expanded(text: str) -> str:
    return os.path.expanduser(os.path.expandvars(text))


def _settings_in(path: str) -> dict[tuple[str, str], str]:
    """Read the file as `configparser` does, which takes longer to import than a whole parse."""
    try:
        with open(path, "rb") as file:
            lines = file.read().decode(errors="replace").split("\n")
    except OSError:
        return {}
    settings: dict[tuple[str, str], str] = {}
    section, key, key_indent = "", "", 0
    for line in lines:
        text = line.strip()
        if not text or text[0] in "#;":
            continue
        indent = len(line) - len(line.lstrip())
        if key and indent > key_indent:
            settings[section, key] = f"{settings[section, key]}\n{text}".lstrip()
        elif text[0] == "[":
            section, key = text[1:].rpartition("]")[0], ""
        else:
            name = text.partition("=")[0].partition(":")[0]
            key, key_indent = name.rstrip().lower(), indent
            settings[section, key] = text[len(name) + 1 :].lstrip()
    return settings
