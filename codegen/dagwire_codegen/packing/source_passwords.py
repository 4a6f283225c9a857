"""Finds a password that is written into Python source.

Most text beside a name such as `password` is a label, the name of a setting or a placeholder. So
a value counts only where it is plainly used as a password, or looks like no ordinary word.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dagwire_codegen.syntax import literal_text, try_parse

_HINT = re.compile(rb"passw|secret|_?key|token|://[^\s/]+@", re.I)
_PASSWORD_NAME = re.compile(r"(passw(or)?d|passphrase)$", re.I)
_KEY_NAME = re.compile(r"(secret|(api|secret|access|fernet)_?key|(?<!page_)(?<!page)token)$", re.I)
_URL_PASSWORD = re.compile(r"://([^\s/:@]*):([^\s/@]+)@(?![\w.-]*example\b)[\w\[]")
_TEMPLATE = re.compile(r"[\s{}<>\[\]\\]|^[$%]|%[(s]|\*\*|\.\.\.|://")
_PLACEHOLDER = re.compile(
    r"(^|[\W_])(pass(w(or)?d)?|pwd?|secrets?|token|key|test|none|null|user)($|[\W_])"
    r"|change_?me|dummy|example|fake|placeholder|redacted|sample|your|xxx",
    re.I,
)
_SHORTEST_PASSWORD, _SHORTEST_KEY = 6, 16


def password_line(source: bytes) -> int | None:
    """Return the first line on which the source has a password or a key, if there is one."""
    # What does not parse is a template, or code that no task can import.
    tree = try_parse(source) if _HINT.search(source) else None
    return min(_password_lines(tree), default=None) if tree else None


def _password_lines(tree: ast.AST) -> Iterator[int]:
    docstrings = set()
    for node in ast.walk(tree):  # A node comes before those inside it.
        if isinstance(node, ast.Expr):
            docstrings.add(node.value)
        elif node not in docstrings and _has_login(_text(node)):
            yield node.lineno  # type: ignore[attr-defined]
        for name, value in _named_values(node):
            if _is_secret(name, _text(value), is_argument=isinstance(node, ast.keyword)):
                yield value.lineno


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Yield each value that the node gives a name to, with that name."""
    if isinstance(node, ast.keyword):
        yield node.arg or "", node.value
    elif isinstance(node, ast.Assign):
        yield from ((_name(target), node.value) for target in node.targets)
    elif isinstance(node, ast.AnnAssign) and node.value:
        yield _name(node.target), node.value
    elif isinstance(node, ast.Dict):
        yield from zip(map(_text, node.keys), node.values, strict=True)
    elif isinstance(node, ast.arguments):
        names = [each.arg for each in (*node.posonlyargs, *node.args)]
        yield from zip(reversed(names), reversed(node.defaults), strict=False)
    elif isinstance(node, ast.Call) and len(node.args) == 2:
        if _name(node.func) in ("get", "getenv", "setdefault"):  # The second is a default.
            yield _text(node.args[0]), node.args[1]


def _name(target: ast.expr) -> str:
    if isinstance(target, ast.Subscript):
        return _text(target.slice)
    return getattr(target, "id", "") or getattr(target, "attr", "")


def _text(node: ast.AST | None) -> str:
    return literal_text(node) or ""


def _has_login(text: str) -> bool:
    found = _URL_PASSWORD.findall(text)
    return any(password != user and _could_be_real(password) for user, password in found)


def _is_secret(name: str, text: str, *, is_argument: bool) -> bool:
    if not _could_be_real(text):
        return False
    if _PASSWORD_NAME.search(name):
        is_used = is_argument and name in ("password", "passwd")
        return is_used or _has_odd_part(text, _SHORTEST_PASSWORD)
    return bool(_KEY_NAME.search(name)) and _has_odd_part(text, _SHORTEST_KEY)


def _could_be_real(text: str) -> bool:
    is_stand_in = _TEMPLATE.search(text) or _PLACEHOLDER.search(text)
    return len(text) >= _SHORTEST_PASSWORD and not is_stand_in


def _has_odd_part(text: str, shortest: int) -> bool:
    """Whether a part of this length mixes letters and digits, as no word and no number does."""
    parts = (part for part in re.split(r"[-_./:]", text) if len(part) >= shortest)
    return any(re.search(r"\d", part) and re.search(r"[A-Za-z]", part) for part in parts)
