"""Reads Airflow's settings, without importing Airflow.

Every parse and every task of a bundle reads them, so this module imports nothing but `os`.
"""

from __future__ import annotations

import os

_FILES: dict[str, dict[str, dict[str, str]]] = {}


def airflow_setting(section: str, key: str, default: str) -> str:
    """Return a setting from the environment or from `airflow.cfg`, in Airflow's own order."""
    value = os.environ.get(f"AIRFLOW__{section}__{key}".upper())
    if value is None:
        path = os.environ.get("AIRFLOW_CONFIG") or os.path.join(airflow_home(), "airflow.cfg")
        if path not in _FILES:
            _FILES[path] = _settings_in(_expanded(path))
        value = _FILES[path].get(section, {}).get(key, default)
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


def _settings_in(path: str) -> dict[str, dict[str, str]]:
    """Return the file's values by section and key, as `configparser` reads them.

    That module would make each of a bundle's parses and tasks several milliseconds slower.
    Unlike it, this leaves a reference to another value, `%(name)s`, as it is written.
    """
    try:
        with open(path, "rb") as file:
            lines = file.read().replace(b"%%", b"%").splitlines()
    except OSError:
        return {}
    sections: dict[str, dict[str, str]] = {}
    values: dict[str, str] = {}
    key, key_indent, blank_lines = "", 0, 0
    for line in lines:
        rest = line.lstrip()
        if not rest:
            blank_lines += 1
            continue
        if rest[0] in b"#;":
            continue
        text, indent = rest.rstrip().decode(errors="replace"), len(line) - len(rest)
        if key and indent > key_indent:
            values[key] += "\n" * (blank_lines + 1) + text
        elif text[0] == "[":
            values, key = sections.setdefault(text[1:].rpartition("]")[0], {}), ""
        else:
            name = text.partition("=")[0].partition(":")[0]
            key, key_indent = name.rstrip().lower(), indent
            values[key] = text[len(name) + 1 :].lstrip()
        blank_lines = 0
    return {name: sections.get("DEFAULT", {}) | own for name, own in sections.items()}
