"""Connections and params as a test or a command line gives them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from dagwire._execution.conf import conf_to_store
from dagwire._execution.connection import Connection
from dagwire._execution.inputs import checked_params
from dagwire._problems import DagError, Problem, did_you_mean
from dagwire._sites import Site
from dagwire._values.codec import ValueMismatchError, codec_for, to_json
from dagwire._values.jsonb import through_jsonb
from dagwire._values.plain_json import to_equal_json
from dagwire._values.types import field_types

if TYPE_CHECKING:
    from dagwire._model.plan import DagPlan


def connection_from(conn_id: str, value: object) -> Connection:
    """Return a Connection, given one, a dict of its fields, JSON or a URI. Raises DagError."""
    if isinstance(value, Connection):
        return msgspec.structs.replace(value, conn_id=conn_id)
    try:
        if isinstance(value, str):
            value = msgspec.json.decode(value) if value.lstrip()[:1] == "{" else _uri_fields(value)
        fields = msgspec.convert(value, dict[str, Any]) | {"conn_id": conn_id}
        if isinstance(fields.get("extra"), Mapping):
            fields["extra"] = msgspec.json.encode(fields["extra"]).decode()
        if isinstance(kind := fields.get("conn_type"), str):
            fields["conn_type"] = "postgres" if kind == "postgresql" else kind.replace("-", "_")
        if unknown := fields.keys() - {*Connection.__struct_fields__, "description"}:
            raise DagError([Problem(f"Connection {conn_id!r} has no field {min(unknown)!r}")])
        return msgspec.convert(fields, Connection, strict=False)
    except (ValueError, msgspec.DecodeError):
        # The parser's own message may quote the password.
        fix = 'write "postgres://user:password@host:5432/db", with special characters %-quoted'
        problem = Problem(f"Connection {conn_id!r} is not a valid URI or JSON object", fix=fix)
        raise DagError([problem]) from None


def _uri_fields(uri: str) -> dict[str, object]:
    conn_type, separator, rest = uri.partition("://")
    if not separator:
        raise ValueError("no scheme")
    # Airflow allows a second scheme, which belongs to the host: http://https://example.com.
    protocol, separator, address = rest.partition("://")
    nested = bool(separator) and protocol.isalnum()
    parts = urlsplit(f"//{address if nested else rest}")
    host = parts.netloc.rpartition("@")[2]
    host = unquote(host.rpartition(":")[0] if parts.port is not None else host)
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    return {
        "conn_type": conn_type,
        "host": f"{protocol}://{host}" if nested else host.strip("[]"),
        "schema": unquote(parts.path[1:]),
        "login": parts.username and unquote(parts.username),
        "password": parts.password and unquote(parts.password),
        "port": parts.port,
        "extra": query.get("__extra__", query or None),
    }


def params_from_text(plan: DagPlan, texts: Mapping[str, str]) -> dict[str, object]:
    """Parse each param's text as its declared type. Raises DagError."""
    types = field_types(plan.params.type) if plan.params else {}
    values: dict[str, object] = {}
    problems = []
    for name, text in texts.items():
        try:
            values[name] = codec_for(types.get(name, str)).from_text(text)
        except ValueMismatchError as error:
            problems.append(_bad_param(plan, name, error))
    if problems:
        raise DagError(problems)
    return values


def conf_from(plan: DagPlan, params: object) -> dict[str, Any]:
    """Return a run's conf, given a mapping or an instance of the params class. Raises DagError."""
    types = field_types(plan.params.type) if plan.params else {}
    if plan.params and isinstance(params, plan.params.type):
        params = {
            name: getattr(params, name) for name in params.__dataclass_fields__ if name in types
        }
    if not isinstance(params, Mapping):
        raise DagError(
            [Problem(f"params must be a dict, not {type(params).__name__}", _site(plan))]
        )
    conf, problems = {}, []
    for name, value in params.items():
        if name not in types:
            fix = did_you_mean(name, types) or f"it has {', '.join(types) or 'none'}"
            problems.append(Problem(f"Dag {plan.id!r} has no param {name!r}", _site(plan), fix=fix))
            continue
        try:
            conf[name] = _param_json(value, types[name])
        except ValueMismatchError as error:
            problems.append(_bad_param(plan, name, error))
    if plan.params and not problems:
        try:
            checked_params(plan.params, conf_to_store(conf))
        except ValueMismatchError as error:
            problems.append(Problem(str(error), _site(plan)))
    if problems:
        raise DagError(problems)
    return dict(through_jsonb(conf_to_store(conf)))


def _param_json(value: object, annotation: Any) -> Any:
    """Return the JSON of a param that is given as a value of its type, or as that JSON."""
    codec = codec_for(annotation)
    try:
        codec.encode(value)
    except ValueMismatchError:
        plain = to_json(value)
        codec.decode(plain)
        return plain
    return to_equal_json(value, annotation)


def _site(plan: DagPlan) -> Site:
    return plan.option_sites.get("params", plan.site)


def _bad_param(plan: DagPlan, name: str, error: ValueMismatchError) -> Problem:
    return Problem(f"the value for the param {name!r} does not fit: {error}", _site(plan))
