"""Finds out from the call stack whether Airflow reads something for itself or for a Dag."""

from __future__ import annotations

from collections.abc import Callable
from types import FrameType

from dagwire._rebuilding.callers import stack
from dagwire._sites import is_our_frame, is_standard


def is_airflows_own(start: FrameType, is_users: Callable[[str], bool]) -> bool:
    """Whether `start` runs because Airflow is being imported, or looks up one of its settings.

    `pack` builds under Airflow's defaults, and a task builds again under the worker's settings.
    A setting that other code asks Airflow for may shape the Dag, and so it is not Airflow's own.
    """
    is_in_configuration = False
    for frame in stack(start):
        path = frame.f_code.co_filename
        if is_our_frame(frame):
            return is_in_configuration
        if is_users(path):
            break
        package, *modules = str(frame.f_globals.get("__name__")).split(".")
        if package == "airflow" and frame.f_code.co_name == "<module>":
            return True
        # `to_dag` asks for the parsing context only to decide which checks to make.
        is_setting = "configuration" in modules or frame.f_code.co_name == "get_parsing_context"
        if package == "airflow" and is_setting:
            is_in_configuration = True
        elif package == "airflow" and is_in_configuration:
            return True
        elif not is_standard(path):
            is_in_configuration = False
    return False
