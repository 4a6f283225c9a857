"""Finds a password that is written into Python source.

Most text beside a name such as `password` is a label, the name of a setting or a placeholder. So
a value counts only where it is plainly used as a password, or looks like no ordinary word.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from dagwire_codegen.syntax import literal_text, try_parse

NO_PASSWORD = r"(?!\d+[?;#,]|[^\s/@]*@sha256:)"
"""After a URL's first colon, a port with parameters or an image's tag can also lead to an `@`."""

_HINT = re.compile(rb"pass[wp]|_pass|pwd|secret|key|token|bearer|://[^\s/]+@", re.I)
_PASSWORD_NAME = re.compile(
    r"(passw(or)?d|passphrase|pwd|(db|sql|ftp|smtp|mail|user|admin)_pass)$", re.I
)
_KEY_NAME = re.compile(
    r"(secret|(api|secret|access|fernet)[-_]?key|(?<!page_)(?<!page)(?<!key)token|bearer)$", re.I
)
_URL_PASSWORD = re.compile(rf"://([^\s/:@]*):{NO_PASSWORD}([^\s/@]+)@(?![\w.-]*example\b)")
# As in a connection string, a command line or a header.
_NAMED_IN_TEXT = re.compile(r"\b(\w+(?==)|Bearer)[= ]['\"]?([^\s;&,()'\"]+)")
_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.I)
_PATH = re.compile(r"[~.]*/")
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
            for choice in _choices(value):
                if _is_secret(name, _text(choice), is_argument=isinstance(node, ast.keyword)):
                    yield choice.lineno


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr | None]]:
    """Yield each value that the node gives a name to, with that name."""
    if isinstance(node, ast.keyword):
        yield node.arg or "", node.value
    elif isinstance(node, ast.Assign):
        yield from ((_name(target), node.value) for target in node.targets)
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
    return literal_text(node) or ""


def _has_login(text: str) -> bool:
    if any(word != user and _could_be_real(word) for user, word in _URL_PASSWORD.findall(text)):
        return True
    return any(_is_secret(name, value) for name, value in _NAMED_IN_TEXT.findall(text))


def _is_secret(name: str, text: str, *, is_argument: bool = False) -> bool:
    if not _could_be_real(text):
        return False
    if _PASSWORD_NAME.search(name):
        if is_argument and name in ("password", "passwd"):
            return True
        # The name of a setting or of a secret seldom has digits and both cases of letters.
        is_mixed = "/" not in text and all(re.search(k, text) for k in ("[a-z]", "[A-Z]", r"\d"))
        return not _PATH.match(text) and (is_mixed or _has_odd_part(text, _SHORTEST_PASSWORD))
    if _UUID.fullmatch(text) and not name.lower().endswith("token"):  # That may name a request.
        text = text.replace("-", "")
    return bool(_KEY_NAME.search(name)) and _has_odd_part(text, _SHORTEST_KEY)


def _could_be_real(text: str) -> bool:
    is_stand_in = _TEMPLATE.search(text) or _PLACEHOLDER.search(text)
    return len(text) >= _SHORTEST_PASSWORD and not is_stand_in


def _has_odd_part(text: str, shortest: int) -> bool:
    """Whether a part of this length mixes letters and digits, as no word and no number does."""
    parts = (part for part in re.split(r"[-_./:]", text) if len(part) >= shortest)
    return any(re.search(r"\d", part) and re.search(r"[A-Za-z]", part) for part in parts)
