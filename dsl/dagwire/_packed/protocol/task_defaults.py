"""The options that a cluster's settings give to every task that does not state them."""

from __future__ import annotations

from dagwire._execution.airflow_config import airflow_setting

# For each option: its setting's section and name, and Airflow's own default.
_SETTINGS = {
    "retries": ("core", "default_task_retries", "0"),
    "retry_delay": ("core", "default_task_retry_delay", "300"),
    "execution_timeout": ("core", "default_task_execution_timeout", ""),
    "weight_rule": ("core", "default_task_weight_rule", "downstream"),
    "owner": ("operators", "default_owner", "airflow"),
}
CLUSTER_OPTIONS = tuple(_SETTINGS)
DURATIONS = ("retry_delay", "execution_timeout")


def cluster_defaults() -> dict[str, int | str]:
    """Return the defaults that differ from Airflow's own. Durations are in seconds."""
    defaults: dict[str, int | str] = {}
    for option, (section, name, usual) in _SETTINGS.items():
        text = airflow_setting(section, name, usual)
        if text in (usual, ""):
            continue
        is_number = option == "retries" or option in DURATIONS
        if is_number and not text.isdecimal():
            raise ValueError(f"Airflow's [{section}] {name} must be a whole number, not {text!r}")
        defaults[option] = int(text) if is_number else text
    return defaults
