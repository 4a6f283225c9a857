"""Finds a password that is written into Python source, or into a notebook."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from dagwire_codegen.passwords import Use, is_mixed, is_secret, secret_line
from dagwire_codegen.syntax import literal_text, try_parse

_HINT = re.compile(
    rb"pass|pw|secret|key|token|bearer|auth|login|credential|connect|ftp|identified"
    rb"|curl|sql|jdbc|://[^\s/]+@",
    re.I,
)
_TAKES_A_LOGIN = re.compile(r"(auth|authenticate|login|credentials?)$", re.I)
_CONNECTS = re.compile(r"connect|Connection|FTP(_TLS)?")
_COMMENT = re.compile(rb"(?:^|\s)#.*")
_NOTEBOOK_COMMAND = re.compile(r"^([ \t]*)[%!].*", re.MULTILINE)


def password_line(source: bytes) -> int | None:
    """Return the first line on which the source has a password or a key, if there is one."""
    if not _HINT.search(source):
        return None
    tree = try_parse(source)
    if tree is None:  # A template, say.
        return secret_line(source.decode(errors="replace"))
    return min([*_password_lines(tree), *_commented_lines(source)], default=None)


def password_cell(notebook: bytes) -> int | None:
    """Return the number of the first cell whose source or output has a password or a key."""
    try:
        cells = [(cell, "".join(cell.get("source", ""))) for cell in json.loads(notebook)["cells"]]
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    for number, (cell, source) in enumerate(cells, 1):
        if cell.get("cell_type") == "code":
            code = _NOTEBOOK_COMMAND.sub(r"\1pass", source).encode(errors="replace")
            commands = (found[0] for found in _NOTEBOOK_COMMAND.finditer(source))
            if password_line(code) or any(map(secret_line, commands)):
                return number
        if any(secret_line(text, is_settings=True) for text in _texts(cell.get("outputs"))):
            return number
    return None


def _texts(output: Any) -> Iterator[str]:
    """Yield the text in a cell's outputs, without their images."""
    if isinstance(output, str):
        yield output
    elif isinstance(output, dict):
        yield from _texts([part for kind, part in output.items() if not kind.startswith("image/")])
    elif isinstance(output, list):
        for part in output:
            yield from _texts(part)


def _commented_lines(source: bytes) -> Iterator[int]:
    for found in _COMMENT.finditer(source):
        is_example = re.search(rb"(?i)e\.g\.|example", found[0])
        if not is_example and secret_line(found[0].decode(errors="replace")):
            yield source.count(b"\n", 0, found.end()) + 1


def _password_lines(tree: ast.AST) -> Iterator[int]:
    nodes = list(ast.walk(tree))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = {
        name: value
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for name, value in _named_values(node)
        if isinstance(value, ast.Constant)
    }
    for node in nodes:
        if node not in docstrings and (text := _text(node)) and secret_line(text):
            yield node.lineno  # type: ignore[attr-defined]
        for name, value, use in _possible_secrets(node):
            for choice in _choices(value):
                if use is Use.LOGS_IN and isinstance(choice, ast.Name):
                    choice = constants.get(choice.id, choice)
                if is_secret(name, _text(choice), use):
                    yield choice.lineno


def _possible_secrets(node: ast.AST) -> Iterator[tuple[str, ast.expr | None, Use]]:
    """Yield each value that the node names, or has in a password's place, with its name."""
    for name, value in _named_values(node):
        if isinstance(value, ast.Tuple | ast.List) and len(value.elts) == 2:
            is_pair = isinstance(value, ast.Tuple) and not _text(value.elts[0]).startswith("-")
            if is_pair and name.lower().endswith("auth"):
                yield "password", value.elts[1], Use.LOGS_IN
            elif _TAKES_A_LOGIN.search(name):
                yield "password", value.elts[1], Use.MENTIONED
        elif isinstance(node, ast.keyword) and name in ("password", "passwd"):
            yield name, value, Use.LOGS_IN
        else:
            yield name, value, Use.MENTIONED if isinstance(node, ast.Dict) else Use.ASSIGNED
    if isinstance(node, ast.Call) and len(node.args) >= 2:
        if _TAKES_A_LOGIN.search(name := _name(node.func)):
            is_plain = re.search(r"(basic|digest|ntlm|proxy)_?auth$|^login$|^Plain", name, re.I)
            yield "password", node.args[1], Use.LOGS_IN if is_plain else Use.MENTIONED
        elif _CONNECTS.fullmatch(name):  # Drivers do not agree on the order.
            mixed = (each for each in node.args[1:3] if is_mixed(_text(each)))
            yield from (("password", each, Use.MENTIONED) for each in mixed)
    if isinstance(node, ast.List):  # A command's arguments.
        for flag, argument in zip(node.elts, node.elts[1:], strict=False):
            if _text(flag).startswith("--") and not _text(argument).startswith("-"):
                yield _text(flag), argument, Use.ASSIGNED


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr | None]]:
    """Yield each value that the node gives a name to, with that name."""
    if isinstance(node, ast.keyword):
        yield node.arg or "", node.value
    elif isinstance(node, ast.Assign):
        for target in node.targets:
            if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                yield from zip(map(_name, target.elts), node.value.elts, strict=False)
            else:
                yield _name(target), node.value
    elif isinstance(node, ast.AnnAssign):
        yield _name(node.target), node.value
    elif isinstance(node, ast.Dict):
        yield from zip(map(_text, node.keys), node.values, strict=True)
    elif isinstance(node, ast.arguments):
        names = [each.arg for each in (*node.posonlyargs, *node.args)]
        yield from zip(reversed(names), reversed(node.defaults), strict=False)
        yield from zip((each.arg for each in node.kwonlyargs), node.kw_defaults, strict=True)
    elif isinstance(node, ast.Call) and _name(node.func) in ("get", "getenv", "setdefault"):
        named = [each.value for each in node.keywords if each.arg in ("default", "default_var")]
        for key, default in zip(node.args[:1], [*node.args[1:], *named], strict=False):
            yield _text(key), default


def _choices(value: ast.expr | None) -> Iterator[ast.expr]:
    """Yield each expression that may be the value, as both do in `a or b`."""
    inner: list[ast.expr] = []
    if isinstance(value, ast.BoolOp):
        inner = value.values
    elif isinstance(value, ast.IfExp):
        inner = [value.body, value.orelse]
    elif isinstance(value, ast.Call) and _name(value.func) in ("SecretStr", "quote", "quote_plus"):
        inner = value.args[:1]
    elif value:
        yield value
    for each in inner:
        yield from _choices(each)


def _name(target: ast.expr) -> str:
    if isinstance(target, ast.Subscript):
        return _text(target.slice)
    return getattr(target, "id", "") or getattr(target, "attr", "")


def _text(node: ast.AST | None) -> str:
    """Return a literal's text, with `{}` for each field of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(literal_text(part) or "{}" for part in node.values)
    if isinstance(node, ast.Constant) and isinstance(node.value, bytes):
        return node.value.decode("latin-1")
    if isinstance(node, ast.Constant) and type(node.value) is int and node.value < 10**30:
        return str(node.value)
    return literal_text(node) or ""
