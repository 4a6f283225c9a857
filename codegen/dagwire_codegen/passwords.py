"""Finds passwords and keys in text of any language: settings, SQL, XML, commands and URLs.

Most text beside a name such as `password` is a label, the name of a setting or a placeholder. So
each value is judged by its name, by its look, and by how plainly the text around it uses it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from dagwire._execution.secrets import BEFORE_KEY_IN_URL, is_sensitive


class Use(IntEnum):
    """How plainly the text around a value says that it is the secret itself."""

    EXPRESSION = 0
    """It has no quotes and has spaces before it, so in code it is the name of something else."""
    MENTIONED = 1
    """It stands beside the name, as a label also would."""
    ASSIGNED = 2
    """It is the value of a variable or a setting."""
    LOGS_IN = 3
    """It is given to something that takes a password there."""


class Candidate(NamedTuple):
    """A value that stands where a secret could."""

    name: str
    value: str
    start: int
    use: Use


_PASSWORD_NAME = re.compile(
    r"(pass_?w(or)?d|pass_?phrase|pwd|(?<![a-z])pw|(db|sql|ftp|smtp|mail|user|admin)[._]?pass"
    r"|aws_secret_key|secret_access_key|client_secret)$",
    re.I,
)
_KEY_NAME = re.compile(
    r"(secret(_string)?|(api|secret|access|fernet|account|master|private)[-_.]?key|_pass"
    r"|(?<!page_)(?<!page)(?<!key)(?<!next)(?<!next_)token|bearer)$",
    re.I,
)
_END_OF_NAME = re.compile(
    r"(?:pass(?:_?w(?:or)?d|_?phrase)?|pwd?|secret(?:_string)?|key|token|bearer)\b", re.I
)
_START_OF_NAME = re.compile(r"[\w.-]{0,60}\Z")
_QUOTED = r"""\\?(?P<quote>["'])(?P<quoted>[^\n]{1,4000}?)\\?(?P=quote)"""
_VALUE = rf"""(?:[bENr]?{_QUOTED}|(?P<bare>[^\s"'`;,&()<>\\]++)(?!\())"""
_SET = re.compile(rf"""\\?["']?\]?(?P<sign>[ \t]*(?::=|=>|=(?!=)|:)[ \t]*){_VALUE}""")
_AFTER_A_SPACE = re.compile(rf"\s+(?!-){_VALUE}")
# `<password>x</password>`, and a name with its value beside it, as in XML or a pod's `env`.
_ELEMENT = re.compile(r"""["']?>\s*(?:<!\[CDATA\[)?(?P<bare>[^\s<\]]++)(?:\]\]>)?\s*</""")
_BESIDE = re.compile(rf"""(?:["']|</\w+>)?,?\s*["'<]?value["']?\s*[=:>]\s*{_VALUE}""")
_LOGINS = [
    re.compile(pattern)
    for pattern in (
        # A port with parameters, or an image's tag, can also lead to an `@`.
        r"""://(?P<user>[^\s/:@"']*):(?!\d+[?;#,]|[^\s/@]*@sha256:)(?P<bare>[^\s/@"']+)@"""
        r"(?![\w.-]*example\b)",
        rf"(?i:identified\s+(?:with\s+\w+\s+)?by)\s+{_VALUE}",
        r"""curl\b[^\n]{0,200}? (?:-u ?|--user[ =])["']?(?P<user>[^\s:]+):(?P<bare>[^\s"']+)""",
        rf"sshpass -p ?{_VALUE}",
        rf"mysql(?:dump|admin)? (?:[^\n|;&]{{0,200}}? )?-p{_VALUE}",
        r"""(?:sqlplus |jdbc:oracle:\w+:)(?:-\w )*(?P<user>\w+)/(?P<bare>[^\s@"']+)@""",
    )
]
_NAME_THAT_IS_SET = re.compile(r"""(?<![\w-])[\w-]++(?=["']?\]? ?[=:])""")
_BASIC = re.compile(r"""Authorization\W{1,6}Basic (?P<bare>[\w+/]{12,}=*)""")
_KEY_IN_URL = re.compile(rf"""(?:{BEFORE_KEY_IN_URL})(?P<bare>[^\s&;"']+)""", re.I)

_UUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.I)
_PATH = re.compile(r"[~.]*/")
_TEMPLATE = re.compile(
    r"[\s{}<>\[\]\\`]|^[$%:@&!]\(?[A-Za-z_]\w*\)?%?$|^\$\(|%[(s]|\*\*|\.\.\.|://"
)
_PLACEHOLDER = re.compile(
    r"(^|[\W_])((my|new|some)?(pass(w(or)?d|phrase)?|pwd?|secrets?|token|key)|test|none|null|user)"
    r"($|[\W_])|change_?me|dummy|example|fake|placeholder|redact|sample|your|xxx"
    r"|^(airflow|postgres)$|^env:"
    # The type of a column of passwords or what is done to it, and a blockchain token's address.
    r"|^(sha-?\d+|n?varchar\d+|excluded?|removed?|0x[\da-f]{40})$",
    re.I,
)
_SAYS_WHAT_IT_IS = re.compile(
    r"default|string|required|optional|hidden|masked|encrypted|prompt"
    r"|undefined|unknown|boolean|varchar|false|.*(pass|pwd|secret).*"
)
"""Words that describe a password, as a schema or a form does."""
_SHORTEST_PASSWORD, _SHORTEST_KEY = 6, 16


def candidates_in(text: str) -> Iterator[Candidate]:
    """Yield each value that has a secret's name, or a password's place in a URL or a command."""
    for end in _END_OF_NAME.finditer(text):
        before = _START_OF_NAME.search(text, max(end.start() - 60, 0), end.start())
        if is_secret_name(name := (before[0] if before else "") + end[0]):
            yield from _values_after(name, text, end.end())
    for pattern in _LOGINS:
        for found in pattern.finditer(text):
            is_prose = found[0].startswith(("identified", "Identified")) and not found["quote"]
            candidate = _candidate("password", found, Use.MENTIONED if is_prose else Use.LOGS_IN)
            if candidate.value != found.groupdict().get("user"):
                yield candidate
    yield from (_candidate("password", found, Use.LOGS_IN) for found in _BASIC.finditer(text))


def _values_after(name: str, text: str, position: int) -> Iterator[Candidate]:
    if found := _SET.match(text, position):
        is_expression = found["bare"] and found["sign"] != "="
        use = Use.ASSIGNED if found["quote"] and "=" in found["sign"] else Use.MENTIONED
        yield _candidate(name, found, Use.EXPRESSION if is_expression else use)
    elif found := _ELEMENT.match(text, position) or _BESIDE.match(text, position):
        yield _candidate(name, found, Use.ASSIGNED)
    elif found := _AFTER_A_SPACE.match(text, position):
        is_sql = found["quote"] == "'" and not found["quoted"].isidentifier()
        if found["quote"] and (name.isupper() or is_sql or _follows_sql(text, position)):
            yield _candidate(name, found, Use.LOGS_IN)
        elif found["quote"] or name.startswith("--") or name.lower() == "bearer":
            yield _candidate(name, found, Use.ASSIGNED if name[0] == "-" else Use.MENTIONED)


def _follows_sql(text: str, position: int) -> bool:
    statement = text[max(position - 200, 0) : position]
    return bool(re.search(r"\b(create|alter)\s[^;]*\Z", statement, re.I))


def _candidate(name: str, found: re.Match[str], use: Use) -> Candidate:
    group = "bare" if found["bare"] else "quoted"
    return Candidate(name, found[group], found.start(group), use)


def is_secret_name(name: str) -> bool:
    """Return whether the name ends as that of a password or a key does."""
    return bool(_PASSWORD_NAME.search(name) or _KEY_NAME.search(name))


def is_secret(name: str, value: str, use: Use) -> bool:
    """Return whether a value is a real secret. The plainer its use, the plainer it may look."""
    if not could_be_real(value):
        return False
    if _PASSWORD_NAME.search(name):
        if use is Use.LOGS_IN:
            return True
        if use is Use.ASSIGNED and re.fullmatch(r"[a-z]+|\d+", value):
            return not _SAYS_WHAT_IT_IS.fullmatch(value)
        is_odd = is_mixed(value) or _has_odd_part(value, _SHORTEST_PASSWORD)
        return is_odd and not _PATH.match(value)
    # A UUID called a token is often only the id of a request.
    if _UUID.fullmatch(value) and not name.lower().endswith("token"):
        value = value.replace("-", "")
    is_random = len(value) >= 2 * _SHORTEST_KEY and re.fullmatch(r"[A-Za-z\d+/=]+", value)
    is_odd = _has_odd_part(value, _SHORTEST_KEY) or bool(is_random and is_mixed(value, "/"))
    return is_odd and bool(_KEY_NAME.search(name))


def could_be_real(value: str) -> bool:
    """Return whether a value is long enough for a secret, and is no template or placeholder."""
    is_stand_in = _TEMPLATE.search(value) or _PLACEHOLDER.search(value)
    return len(value) >= _SHORTEST_PASSWORD and not is_stand_in


def is_mixed(value: str, allowed: str = "") -> bool:
    """Return whether it has digits and both cases of letters, as the name of a thing seldom has."""
    has_all = all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return has_all and ("/" in allowed or "/" not in value)


def _has_odd_part(value: str, shortest: int) -> bool:
    """Return whether a part of this length mixes letters and digits, as no word or number does."""
    parts = (part for part in re.split(r"[-_./:]", value) if len(part) >= shortest)
    return any(re.search(r"\d", part) and re.search(r"[A-Za-z]", part) for part in parts)


def secret_line(text: str, *, is_settings: bool = False) -> int | None:
    """Return the first line of the text that has a secret, if there is one.

    In a settings file, a value needs no quotes.
    """
    starts = []
    for name, value, start, use in candidates_in(text):
        if is_settings and use is not Use.LOGS_IN and _ends_its_line(text, start + len(value)):
            use = Use.ASSIGNED
        if (is_settings or use is not Use.EXPRESSION) and is_secret(name, value, use):
            starts.append(start)
    return text.count("\n", 0, min(starts)) + 1 if starts else None


def _ends_its_line(text: str, position: int) -> bool:
    return bool(re.match(r"""["']?,?[ \t\r]*(\n|[#;}]|\Z)""", text[position : position + 80]))


def without_passwords(text: str) -> str:
    """Return the text with `***` for every value that stands where a secret could."""
    candidates = [*candidates_in(text)]
    candidates += (_candidate("key", found, Use.LOGS_IN) for found in _KEY_IN_URL.finditer(text))
    for name in _NAME_THAT_IS_SET.finditer(text):
        if is_sensitive(name[0]):
            candidates += _values_after(name[0], text, name.end())
    for _, value, start, _ in sorted(candidates, key=lambda each: -each.start):
        if text.startswith(value, start) and not value.startswith(("{{", "$")):
            text = f"{text[:start]}***{text[start + len(value) :]}"
    return text
