"""What decides the work of an operator that is really executed."""

from __future__ import annotations

import os
import re
from typing import Any

from dagwire._model.operator import OperatorBody

_LOADS_TEMPLATE = re.compile(r"\{%[-+]?\s*(include|import|from|extends)\b")


def operator_definition(body: OperatorBody, instance: Any) -> object:
    """Return its class, arguments and template files, or a random value if they are not known."""
    staged: Any = body.staged
    # A mapped operator is made anew for each item, so its arguments are not known here.
    if instance is None or staged.arguments is None:
        return os.urandom(16)
    operator = instance.operator
    # These now hold the text of the files that they named.
    templates = [getattr(operator, name, None) for name in operator.template_fields]
    if _LOADS_TEMPLATE.search(repr(templates)):
        return os.urandom(16)
    places = ("dag", "task_group", "default_args", "params")
    arguments = {name: value for name, value in staged.arguments.items() if name not in places}
    dag = operator.dag
    jinja = dag.user_defined_macros, dag.user_defined_filters, dag.render_template_as_native_obj
    params = {name: operator.params.get_param(name).value for name in operator.params}
    return [type(operator), arguments, templates, jinja, params, body.signature.returns]
