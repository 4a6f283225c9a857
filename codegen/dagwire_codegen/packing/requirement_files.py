"""Reads requirements files and pip's settings, and turns them into what uv needs."""

from __future__ import annotations

import configparser
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dagwire._problems import DagError, Problem
from dagwire_codegen.packing.credentials import without_logins
from dagwire_codegen.packing.project import place_of, read_text, read_toml

_INCLUDE = re.compile(r"(?:-[rc]|--requirement|--constraint)[ =]*(?!\S*://)(\S+)")
_INDEX = re.compile(r"(?:-i|--index-url|--extra-index-url)[ =]*(\S+)")
_NAMED = re.compile(r"(?![^\s;@]*\.(whl|zip|gz)(\s|$))[\w.-]*\w *(\[.*?\])? *($|[-<>=!~@;(])")
_UV_INDEX_SETTINGS = {"index", "index-url", "extra-index-url"}
_UV_INDEX_VARIABLES = ("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL")


def requirements_file(project: Path) -> Path | None:
    """Return the project's requirements.lock, or else its requirements.txt, if it has one."""
    files = (project / "requirements.lock", project / "requirements.txt")
    return next(filter(Path.is_file, files), None)


def read_lines(file: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str]]:
    """Yield each logical line with its file, those of included files too."""
    for line in re.sub(r"\\\n", " ", read_text(file)).splitlines():
        line = re.sub(r"(^|\s)#.*", "", line).strip()
        if included := _INCLUDE.match(line):
            other = (file.parent / included[1]).resolve()
            if not other.is_file():
                raise DagError([Problem(f"{included[1]} does not exist", place_of(line, file))])
            if other not in above:
                yield from read_lines(other, (*above, other))
        elif line:
            yield file, line


def as_constraints(file: Path) -> Iterator[str]:
    """Rewrite the file as constraints. These need a name, which a line like `-e ./lib` lacks."""
    for origin, line in read_lines(file):
        line = re.sub(r"^(-e|--editable)[ =]*", "", line)
        if line.startswith("-") or _NAMED.match(line):
            yield line
            continue
        address, rest = re.split(r"(?=\s+--|\s*;\s|$)", line, maxsplit=1)
        address = re.sub(r"\[.*\]$", "", address)
        name = next(iter(re.findall(r"[#&]egg=([\w.-]+)", address)), None)
        if "://" not in address or address.startswith("file:"):
            local = unquote(urlsplit(address).path) if address.startswith("file:") else address
            path = (file.parent / local.partition("#")[0]).resolve()
            if path == file.parent.resolve():  # The project itself.
                continue
            address = path.as_uri()
            if (path / "pyproject.toml").is_file():
                name = read_toml(path / "pyproject.toml").get("project", {}).get("name", name)
        if address.endswith(".whl"):
            name = address.rpartition("/")[2].partition("-")[0]
        if not name:
            message = f"pack cannot tell which package {without_logins(line)} is"
            fix = "write the line as `name @ address`"
            raise DagError([Problem(message, place_of(line, origin), fix=fix)])
        yield f"{name} @ {address} {rest}"


def listed_indexes(project: Path) -> list[str]:
    """Return the indexes that the project's requirements file names."""
    file = requirements_file(project)
    matches = (_INDEX.match(line) for _, line in (read_lines(file) if file else ()))
    return [os.path.expandvars(match[1]) for match in matches if match]


def index_variables(project: Path) -> dict[str, str]:
    """Return uv's variables for the indexes in the requirements file, or else in pip's settings.

    uv prefers an extra index to the main one. With a private `--index-url` and PyPI as the
    `--extra-index-url`, it would take a public package in place of a private one.
    """
    if urls := listed_indexes(project):
        return {"UV_INDEX": " ".join([*_private(urls), *os.environ.get("UV_INDEX", "").split()])}
    if _has_uv_indexes(project):
        return {}
    main, extra = _pip_setting("index-url"), _pip_setting("extra-index-url")
    variables = {"UV_DEFAULT_INDEX": main[0]} if main else {}
    if extra:  # pip also goes on to the next index for a version that one lacks.
        variables["UV_INDEX"] = " ".join([*_private(extra + main), *main, *extra])
        variables["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    return variables


def link_options(project: Path) -> list[str]:
    """Return pip's `find-links` and `no-index` as options of uv, where pip's settings apply."""
    if listed_indexes(project) or _has_uv_indexes(project):
        return []
    links = map(os.path.expanduser, _pip_setting("find-links"))
    options = [
        f"--find-links={each}" for each in links if "://" in each or (project / each).exists()
    ]
    is_off = "".join(_pip_setting("no-index")).lower() in ("1", "true", "yes", "on")
    return [*options, "--no-index"] if is_off else options


def _private(urls: list[str]) -> list[str]:
    return [url for url in urls if urlsplit(url).hostname not in ("pypi.org", "pypi.python.org")]


def _has_uv_indexes(project: Path) -> bool:
    folders = (project, *project.parents)
    files = [folder / "uv.toml" for folder in (*folders, _config_home() / "uv", Path("/etc/uv"))]
    tables = [read_toml(file) for file in files if os.path.isfile(file)]
    if (project / "pyproject.toml").is_file():
        tables.append(read_toml(project / "pyproject.toml").get("tool", {}).get("uv", {}))
    in_files = any(_UV_INDEX_SETTINGS & {*table, *table.get("pip", {})} for table in tables)
    return in_files or any(map(os.environ.get, _UV_INDEX_VARIABLES))


def _pip_setting(key: str) -> list[str]:
    home = Path.home()
    folders = [Path("/etc/xdg/pip"), Path("/etc"), home / ".pip"]
    folders += [home / "Library/Application Support/pip", _config_home() / "pip", Path(sys.prefix)]
    files = [folder / "pip.conf" for folder in folders]
    named = os.environ.get("PIP_CONFIG_FILE", "")
    settings = configparser.RawConfigParser(strict=False)
    try:
        settings.read([] if named == os.devnull else [*files, named], encoding="utf-8-sig")
    except configparser.Error as error:
        raise DagError([Problem(without_logins(f"cannot read pip's settings: {error}"))]) from None
    values = [settings.get(section, key, fallback="") for section in ("install", "global")]
    variable = os.environ.get(f"PIP_{key.upper().replace('-', '_')}")
    urls = (variable or values[0] or values[1]).split()
    # pip passes over a folder that does not exist, and uv fails on it.
    return [url for url in urls if url[:5] != "file:" or os.path.isdir(unquote(urlsplit(url).path))]


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
