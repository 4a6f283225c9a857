"""Finds the mistakes in a decorator's options that show in its source."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from dagwire._model.option_values import OptionError, checked_value
from dagwire._model.options import unknown_option
from dagwire._problems import Problem
from dagwire_codegen.syntax import literal_text
from dagwire_codegen.twins.parsed_module import ParsedModule
from dagwire_generated.fields import DAG_FIELDS, TASK_FIELDS


def option_problems(module: ParsedModule, call: ast.Call, is_dag: bool) -> Iterator[Problem]:
    """Report unknown options and bad ISO-8601 text. The build checks the other values."""
    fields, structural = (DAG_FIELDS, ("id", "to")) if is_dag else (TASK_FIELDS, ("id",))
    for argument in call.args:
        message = f"Builder.{'Dag' if is_dag else 'Task'} takes keyword arguments only"
        yield Problem(message, module.span(argument), fix="to give the id, write id=...")
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg in structural:
            continue
        field = fields.get(keyword.arg)
        if field is None:
            message, fix = unknown_option(keyword.arg, fields)
            yield Problem(message, module.span(keyword.value), fix=fix)
        elif field.kind in ("duration", "datetime") and literal_text(keyword.value) is not None:
            try:
                checked_value(field, literal_text(keyword.value))
            except OptionError as error:
                yield Problem(str(error), module.span(keyword.value))
