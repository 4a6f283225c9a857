"""Says which packages a call of `client.storage()` will import on the worker."""

from __future__ import annotations

import ast

from dagwire_codegen.packing.import_guards import words
from dagwire_codegen.syntax import dotted_name, literal_text

_DRIVERS = {
    **dict.fromkeys(("s3", "s3a"), "s3fs"),
    **dict.fromkeys(("gs", "gcs"), "gcsfs"),
    **dict.fromkeys(("abfs", "abfss", "az"), "adlfs"),
    **dict.fromkeys(("sftp", "ssh"), "paramiko"),
    **dict.fromkeys(("http", "https"), "aiohttp"),
}


def needed_by_storage(call: ast.Call, function: ast.AST) -> dict[str, str]:
    """Return each module with its package, if this calls `storage` on the function's Client."""
    given = getattr(function, "args", None)
    parameters = [*given.posonlyargs, *given.args, *given.kwonlyargs] if given else []
    clients = [p.arg for p in parameters if p.annotation and "Client" in words(p.annotation)]
    if dotted_name(call.func) not in [(name, "storage") for name in clients]:
        return {}
    urls = [*call.args[:1], *(each.value for each in call.keywords if each.arg == "url")]
    scheme, is_url, _ = _start_of(urls[0]).partition("://") if urls else ("", "", "")
    driver = _DRIVERS.get(scheme) if is_url else None
    return {"upath": "universal-pathlib"} | ({driver: driver} if driver else {})


def _start_of(text: ast.expr) -> str:
    """Return the literal text that an expression starts with."""
    if isinstance(text, ast.JoinedStr) and text.values:
        return _start_of(text.values[0])
    if isinstance(text, ast.BinOp):
        return _start_of(text.left)
    return literal_text(text) or ""
