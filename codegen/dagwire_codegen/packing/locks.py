"""Reads pylock.toml, poetry.lock and pdm.lock: each package's version, source and hashes."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from dagwire._problems import DagError, Problem
from dagwire_codegen.packing.project import place_of, read_toml
from dagwire_codegen.packing.requirement_files import listed_indexes

Table = dict[str, Any]

_COMMANDS = {
    "uv.lock": "run `uv lock`",
    "pylock.toml": "export it again",
    "poetry.lock": "run `poetry lock`",
    "pdm.lock": "run `pdm lock`",
}


class Locked(NamedTuple):
    """One package of a lock, in a form that uv installs."""

    name: str
    version: str | None
    marker: str | None
    line: str
    """A line of a requirements file, with hashes. For pylock.toml, a TOML table."""
    indexes: tuple[str, ...] = ()
    """The private indexes to ask first."""
    is_table: bool = False


class Lock(NamedTuple):
    """A lock file and its packages."""

    file: Path
    packages: list[Locked]

    @property
    def fix(self) -> str:
        """How the user brings the lock up to date."""
        return _COMMANDS[self.file.name]


def read_lock(project: Path) -> Lock | None:
    """Read the first of the three kinds of lock that the project has. Raises DagError."""
    readers = {"pylock.toml": _read_pylock, "poetry.lock": _read_poetry, "pdm.lock": _read_pdm}
    for name, read in readers.items():
        if (file := project / name).is_file():
            try:
                return Lock(file, read(file))
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                message = f"pack cannot read {name} ({type(error).__name__}: {error})"
                raise DagError([Problem(message, fix=_COMMANDS[name])]) from None
    return None


def refuse_unlocked_sources(project: Path) -> None:
    """Refuse Poetry's and PDM's sources where only uv's would be used."""
    if _settings(project, "uv").keys() & {"index", "sources"} or listed_indexes(project):
        return
    for tool in ("poetry", "pdm"):
        if _settings(project, tool).get("source") or _poetry_sources(project, tool):
            message = (
                f"uv does not read the package sources in [tool.{tool}], so it could take a "
                "public package of the same name"
            )
            fix = f"{_COMMANDS[f'{tool}.lock']}, or name the sources in [tool.uv]"
            place = place_of(f"tool.{tool}", project / "pyproject.toml")
            raise DagError([Problem(message, place, fix=fix)])


def refuse_unread_locks(project: Path) -> None:
    """Refuse a lock that `pack` would pass over, with its versions and its private sources."""
    for file in sorted([*project.glob("pylock.*.toml"), *project.glob("Pipfile.lock")]):
        message = f"pack does not read {file.name}, so it could take other packages than are locked"
        fix = "give the workers' lock the name pylock.toml, or export a requirements.txt"
        raise DagError([Problem(message, fix=fix)])


def refuse_unbuilt_poetry_table(project: Path) -> None:
    """Refuse dynamic dependencies in Poetry's table, unless its own backend will read them."""
    build = read_toml(project / "pyproject.toml").get("build-system", {})
    listed = _settings(project, "poetry").get("dependencies", {}).keys() - {"python"}
    if listed and "poetry" not in build.get("build-backend", ""):
        message = "pack cannot read [tool.poetry.dependencies] without Poetry's build backend"
        raise DagError([Problem(message, fix="list them in [project].dependencies")])


def _pylock_table(package: Table, base: Path) -> str:
    """Write one package of a pylock.toml, with its paths made absolute from `base`."""

    def toml(value: Any, key: str = "") -> str:
        if isinstance(value, dict):
            pairs = (f"{toml(name)} = {toml(each, name)}" for name, each in value.items())
            return f"{{ {', '.join(pairs)} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(toml, value))}]"
        if isinstance(value, str | int):
            return json.dumps(
                str(base / str(value)) if key == "path" else value, ensure_ascii=False
            )
        return str(value.isoformat())

    kept = (key for key in package if key not in ("dependencies", "marker", "tool"))
    return "\n".join(["[[packages]]", *(f"{key} = {toml(package[key])}" for key in kept)])


def _read_pylock(file: Path) -> list[Locked]:
    return pylock_packages(read_toml(file), file)


def pylock_packages(document: Table, file: Path) -> list[Locked]:
    """Return the packages of a pylock.toml. Its paths are relative to the folder of `file`."""
    packages = []
    for entry in document.get("packages", []):
        marker = entry.get("marker")
        if {"wheels", "sdist", "archive", "directory", "vcs"} & entry.keys():
            name, table = canonicalize_name(entry["name"]), _pylock_table(entry, file.parent)
            packages.append(Locked(name, entry.get("version"), marker, table, is_table=True))
        else:
            indexes = [entry["index"]] if "index" in entry else []
            packages.append(_locked(file, entry, marker, None, [], indexes))
    return packages


def _read_poetry(file: Path) -> list[Locked]:
    document = read_toml(file)
    wanted_sources = _poetry_sources(file.parent, "poetry")
    packages = []
    for entry in document.get("package", []):
        source, address, indexes = entry.get("source", {}), None, []
        kind = source.get("type")
        if kind == "git":
            address = f"git+{_git_url(source['url'])}@{source['resolved_reference']}"
        elif kind in ("file", "directory"):
            address = (file.parent / source["url"]).resolve().as_uri()
        elif kind == "url":
            address = source["url"]
        elif kind:
            indexes = [f"{source['reference']}={source['url']}"]
        if not kind and canonicalize_name(entry["name"]) in wanted_sources:
            message = f"pyproject.toml gives {entry['name']} a source that poetry.lock lacks"
            raise DagError([Problem(message, fix=_COMMANDS[file.name])])
        if address and source.get("subdirectory"):
            address += f"#subdirectory={source['subdirectory']}"
        marker = entry.get("markers")
        marker = marker.get("main") if isinstance(marker, dict) else marker
        older = document.get("metadata", {}).get("files", {}).get(entry["name"], [])
        packages.append(_locked(file, entry, marker, address, entry.get("files", older), indexes))
    return packages


def _read_pdm(file: Path) -> list[Locked]:
    """Read pdm.lock. It names no source for a package, so all are asked and the hash decides."""
    sources = _settings(file.parent, "pdm").get("source", [])
    indexes = [f"{each['name']}={os.path.expandvars(each['url'])}" for each in sources]
    packages = []
    for entry in read_toml(file).get("package", []):
        address, files = entry.get("url"), entry.get("files", [])
        if "git" in entry:
            address = f"git+{_git_url(entry['git'])}@{entry['revision']}"
        elif "path" in entry:
            address = (file.parent / entry["path"]).resolve().as_uri()
        elif {"hg", "svn", "bzr"} & entry.keys():
            raise ValueError(f"uv cannot fetch {entry['name']}, which is not in git")
        if address:
            address = address.replace("file:///${PROJECT_ROOT}", file.parent.as_uri())
        if address and entry.get("subdirectory"):
            address += f"#subdirectory={entry['subdirectory']}"
        asked = [] if address else indexes
        packages.append(_locked(file, entry, entry.get("marker"), address, files, asked))
    return packages


def _locked(
    file: Path,
    entry: Table,
    marker: str | None,
    address: str | None,
    files: list[Table],
    indexes: list[str],
) -> Locked:
    name = canonicalize_name(entry["name"])
    if indexes and not files:
        message = (
            f"{file.name} has no hash for {name}, so a public package of that name could be "
            "taken for the private one"
        )
        raise DagError([Problem(message, place_of(entry["name"], file), fix=_COMMANDS[file.name])])
    line = f"{name} @ {address}" if address else f"{name}=={entry['version']}"
    line += "".join(f" --hash={each['hash']}" for each in files)
    return Locked(name, entry.get("version"), marker or None, line, tuple(indexes))


def _git_url(address: str) -> str:
    """Turn git's short form, `git@host:path`, into a URL."""
    return address if "://" in address else "ssh://" + address.replace(":", "/", 1)


def _settings(project: Path, tool: str) -> Table:
    file = project / "pyproject.toml"
    settings: Table = read_toml(file).get("tool", {}).get(tool, {}) if file.is_file() else {}
    return settings


def _poetry_sources(project: Path, tool: str) -> set[str]:
    """Return the dependencies that the tool's own table takes from somewhere other than PyPI."""
    return {
        canonicalize_name(name)
        for name, details in _settings(project, tool).get("dependencies", {}).items()
        if isinstance(details, dict) and {"source", "git", "path", "url"} & details.keys()
        if details.get("source", "").lower() != "pypi" and name != "dagwire"
    }
