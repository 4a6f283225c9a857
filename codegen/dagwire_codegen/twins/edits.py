"""Finds out whether a twin was edited by hand, or is only out of date."""

from __future__ import annotations

import ast
import re

from dagwire_codegen.syntax import dotted_name, try_parse

_GENERATED_COMMENT = re.compile(r"# (Generated from |ruff: noqa$|fmt: off$|isort: skip_file$)")
_GENERATED_VARIABLES = {("__dagwire_twin__",), ("DAG_ID",), ("_source",), ("_",)}
_GENERATED_CALL = re.compile(r"\w+\._(call|build|dag|params)|\w+Expand")


def was_edited(twin: bytes) -> bool:
    """Return whether the file holds a statement or top-level comment of a kind we never write."""
    if (tree := try_parse(twin)) is None:
        return True
    comments = [line for line in twin.decode(errors="replace").splitlines() if line[:1] == "#"]
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    return not (
        all(map(_GENERATED_COMMENT.match, comments))
        and all(map(_is_generated, statements))
        and not any(isinstance(node, ast.FunctionDef) for node in tree.body)
    )


def _is_generated(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.If(test=ast.Name(), orelse=[]):
            return True
        case ast.Expr(value=ast.Constant(value=str())) | ast.ClassDef(bases=[_, *_]):
            return True
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return dotted_name(target) in _GENERATED_VARIABLES
        case ast.FunctionDef(body=[*_, ast.Return()]):
            return True
        case ast.Return(value=ast.Call(func=function)):
            return bool(_GENERATED_CALL.fullmatch(".".join(dotted_name(function))))
    return False
