"""Recognises files that hold a credential, by their name and by their content."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from dagwire_codegen.packing.source_passwords import password_cell, password_line
from dagwire_codegen.passwords import secret_line

_CHUNK = 1 << 20
_OVERLAP = 1 << 12

_ENVIRONMENT_FILE = re.compile(
    r"\.env(rc)?([._-].*)?|.+\.env(\.(bak|old|orig|local)|~)?|env\.(local|dev|prod|staging|bak)\w*"
)
_NAMES = {
    "a private key": r"id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(p12|pfx|ppk|keytab)",
    "a login": r"[._]netrc|\.?pgpass(\.conf)?|\.pypirc|\.git-credentials|\.?htpasswd"
    r"|(credentials|secrets)\.(json|ya?ml|toml|ini)|simple_auth_manager_passwords\.json.*|standalone_admin_password\.txt",
}
# Each pattern starts with fixed text, which the search skips to quickly in a large file.
_FORMATS = {
    "a private key": [
        rb"PRIVATE KEY(?: BLOCK)?-----(?:\r?\n\s*[\w+/]{4}|(?:\\+[rn]|[\s\"'])+[\w+/]{40})",
        rb"PuTTY-User-Key-File-\d: ",
        rb"AGE-SECRET-KEY-1\w{50}",
        rb"client-key-data\"?: *\"?[\w+/]{40}",
        rb"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|PUEVOU1NI)[\w+/]{40}",  # In base64.
    ],
    "an access token": [
        rb"gh[opsu]_[A-Za-z0-9]{36}",
        rb"github_pat_\w{60}",
        rb"glpat-[\w-]{20}",
        rb"xox[abp]-\d{8,}-[\w-]{20}",
        rb"hooks\.slack\.com/services/T\w{8,}/B\w{8,}/(?=\w*[a-z])(?=\w*[A-Z])\w{24}",
        rb"pypi-AgE[\w-]{50}",
        rb"sk_live_\w{24}",
        rb"sig=(?<=[?&;]sig=)[A-Za-z\d%+/]{43,}(?:%3[dD]|=)",  # A URL that Azure has signed.
        rb"sk-(?:ant|proj)-[\w-]{60}",
        rb"dapi[\da-f]{32}\b",
        rb"AccountKey=[\w+/]{86}==",
        rb"secret_access_key[\"']?\s*[=:]\s*[\"']?[A-Za-z0-9+/]{40}(?![\w(])",
        rb"SECRET_ACCESS_KEY[\"']?\s*[=:]\s*[\"']?[A-Za-z0-9+/]{40}(?![\w(])",
    ],
}
_LITERAL = rb"[^\s\"'$%{}<>*`(),]"
"""A character of a real value. The others belong to a template or a placeholder."""
_SECRET_NAME = (
    rb"(?:PASSWORD|PASSWD|SECRET|(?:API|SECRET|ACCESS|FERNET)_?KEY"
    rb"|(?<!PAGE_)(?<!PAGE)(?<!NEXT)TOKEN)"
)
_LINE_END = rb"(?:\s*$|[ \t]+[#;])"
"""The end of a line, or the start of its comment."""
# In code and prose, text like this is usually an example or an expression.
_SETTINGS = {
    "a service account's key": rb'"(?:private_key|refresh_token|client_secret)"\s*:\s*"'
    + rb'(?:-----BEGIN|%s{4,}")' % _LITERAL,
    "a password": rb"(?m)^[ \t]*(?:export +)?(?:[A-Z0-9_]*%s|fernet_key) *= *[\"']?%s{4,}[\"']?%s"
    % (_SECRET_NAME, _LITERAL, _LINE_END),
    "a URL with a token": rb"https?://[\w-]{20,}@",
}
_SETTINGS_SUFFIX = re.compile(
    r"|\.(bash|cfg|cnf|conf|config|ini?|json|lock|properties|sh|tfvars|toml|txt|ya?ml)"
)
_PROSE_OR_DATA_SUFFIX = re.compile(r"\.(md|rst|adoc|html?|po|csv|tsv|jsonl|ndjson|svg|map)")
_BACKUP = re.compile(r"(\.(bak|old|orig|local|j2|jinja2?)|~)$")
_TEST_FILE = re.compile(r"(.*/)?(tests?/.*|test_[^/]*|[^/]*_test\.py|conftest\.py)")
_URL_LOGIN = re.compile(r"(?<=://)[^\s/]+@")


def is_environment_file(name: str) -> bool:
    """Whether a file of this name sets environment variables, as `.env` does."""
    return not name.endswith(".py") and bool(_ENVIRONMENT_FILE.fullmatch(name))


def find_credential(file: Path, relative: PurePath) -> str | None:
    """Say what kind of credential the file holds, such as "a private key", or return None.

    `relative` is the file's path in its project or package.
    """
    real_name = file.resolve().name if file.is_symlink() else file.name
    for kind, names in _NAMES.items():
        if re.fullmatch(names, file.name) or re.fullmatch(names, real_name):
            return kind
    # A larger file holds data, not settings.
    suffix, is_small = _suffix(file.name), file.stat().st_size < _CHUNK
    is_settings = is_small and bool(_SETTINGS_SUFFIX.fullmatch(suffix))
    is_made_up = _TEST_FILE.fullmatch(relative.as_posix()) and not is_settings
    is_code = suffix not in (".py", ".ipynb") and not _PROSE_OR_DATA_SUFFIX.fullmatch(suffix)
    has_passwords = is_code and not is_made_up and (is_small or suffix == ".sql")
    for chunk in _chunks_of(file):
        for kind, patterns in _FORMATS.items():
            if any(re.search(pattern, chunk) for pattern in patterns):
                return kind
        if relative.match("*.dist-info/METADATA"):  # After its fields comes the package's README.
            chunk = chunk.partition(b"\n\n")[0]
        if has_passwords and b"\0" not in chunk:
            if line := secret_line(chunk.decode(errors="replace"), is_settings=is_settings):
                return f"a password on line {line}" if is_small else "a password"
            for kind, pattern in _SETTINGS.items() if is_settings else ():
                if re.search(pattern, chunk):
                    return kind
    if suffix == ".py" and not is_made_up and (line := password_line(file.read_bytes())):
        return f"a password on line {line}"
    if suffix == ".ipynb" and not is_made_up and (cell := password_cell(file.read_bytes())):
        return f"a password in cell {cell}"
    return None


def _suffix(name: str) -> str:
    return Path(_BACKUP.sub("", name)).suffix.lower()


def without_logins(text: str) -> str:
    """Return `text` with the user and password of every URL masked."""
    return _URL_LOGIN.sub("***@", text)


def _chunks_of(file: Path) -> Iterator[bytes]:
    """Read the file in pieces that overlap, so that a credential lies whole in one of them."""
    with file.open("rb") as stream:
        chunk = stream.read(_CHUNK)
        if chunk.startswith(codecs.BOM_UTF16_LE):  # As PowerShell saves text.
            chunk = chunk.decode("utf-16", "replace").encode()
        yield chunk.removeprefix(codecs.BOM_UTF8)
        while more := stream.read(_CHUNK):
            chunk = chunk[-_OVERLAP:] + more
            yield chunk
