"""Answers what a Dag file would ask of Airflow's Dag processor, with no database behind it."""

from __future__ import annotations

import sys
from typing import Any

from airflow.sdk import Variable
from airflow.sdk.exceptions import ErrorType
from airflow.sdk.execution_time import comms, context, task_runner

from dagwire._problems import Problem
from dagwire._rebuilding.callers import caller_of, stack
from dagwire._sites import Span

_STAND_IN = "1"
"""It passes for a name, a number and JSON alike."""
_VARIABLE_GET = Variable.get.__code__


class DagProcessorStandIn:
    """Takes the Dag processor's place for one file, and records the secrets that it reads."""

    def __init__(self, file: Span) -> None:
        self._file = file
        self.warnings: list[Problem] = []
        self.has_guessed = False
        """Whether the file got a default or a stand-in, where Airflow may have a real value."""
        vars(task_runner)["SUPERVISOR_COMMS"] = self
        # A value from the environment never gets as far as `send`.
        self._watch("_get_variable", "Variable", "{{{{ var.value.get({!r}) }}}}")
        self._watch("_get_connection", "Connection", "{{{{ conn.get({!r}).host }}}}")

    def send(self, msg: Any) -> Any:
        """Answer one request of Airflow's SDK."""
        if isinstance(msg, comms.MaskSecret | comms.PutVariable | comms.DeleteVariable):
            return None
        self.has_guessed = True
        if isinstance(msg, comms.GetConnection):
            unset = dict.fromkeys(("schema", "port", "extra"))
            named = dict.fromkeys(("host", "login", "password"), "unknown")
            fields: dict[str, Any] = unset | named
            return comms.ConnectionResult(conn_id=msg.conn_id, conn_type="generic", **fields)
        if isinstance(msg, comms.GetVariable):
            if (value := _stand_in()) is not None:
                return comms.VariableResult(key=msg.key, value=value)
            return comms.ErrorResponse(error=ErrorType.VARIABLE_NOT_FOUND)
        return comms.ErrorResponse(error=ErrorType.GENERIC_ERROR)

    def _watch(self, function: str, kind: str, template: str) -> None:
        read = getattr(context, function)

        def noted(*arguments: Any, **named: Any) -> Any:
            name = arguments[0] if arguments else named.get("key", named.get("conn_id"))
            site = caller_of(sys._getframe(1)).site or self._file
            message = f"the {kind} {name!r} is read each time Airflow parses this file"
            fix = f'read it in a task, or in a template: "{template.format(name)}"'
            self.warnings.append(Problem(message, site, fix=fix, is_warning=True))
            return read(*arguments, **named)

        setattr(context, function, noted)


def _stand_in() -> str | None:
    """Return a value for the Variable that is being read, or None if the caller has a default."""
    for frame in stack(sys._getframe()):
        if frame.f_code is _VARIABLE_GET:
            if frame.f_locals["default"] is not Variable.get.__defaults__[0]:  # type: ignore[index]
                return None
            return "{}" if frame.f_locals["deserialize_json"] else _STAND_IN
    return _STAND_IN
