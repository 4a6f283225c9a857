"""Installs a project's part of uv.lock, once it is sure that the lock is up to date."""

from __future__ import annotations

import sys
import tomllib
from glob import glob
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dagwire._problems import DagError, Problem
from dagwire_codegen.packing.installer import Installer
from dagwire_codegen.packing.lock_install import install_everything, install_from_lock
from dagwire_codegen.packing.locks import Lock, Table, pylock_packages
from dagwire_codegen.packing.project import ProjectFolder, read_toml

_STALE = Problem("uv cannot confirm that uv.lock matches pyproject.toml", fix="run `uv lock`")


def workspace_of(project: Path) -> Path:
    """Return the uv workspace that has this project as a member, or else the project."""
    for parent in project.parents:
        if (parent / "uv.lock").is_file() and (parent / "pyproject.toml").is_file():
            settings = read_toml(parent / "pyproject.toml").get("tool", {}).get("uv", {})
            members, excluded = (
                _folders_matching(parent, settings.get("workspace", {}).get(key, []))
                for key in ("members", "exclude")
            )
            if project in members - excluded:
                return parent
    return project


def _folders_matching(top: Path, patterns: list[str]) -> set[Path]:
    # Not Path.glob, which refuses the pattern ".".
    names = (name for each in patterns for name in glob(each, root_dir=top, recursive=True))
    return {top / name for name in names}


def install_from_uv_lock(
    project: ProjectFolder, declared: list[Requirement], workspace: Path, uv: Installer
) -> None:
    """Install what the lock has for the project, without its development groups."""
    file, name = workspace / "uv.lock", str(project.settings.get("name"))
    place = ["--directory", str(workspace), "--python", sys.executable]
    options = ["--frozen", "--no-default-groups", "--no-emit-project", "--prune", "dagwire"]
    # Unlike requirements.txt, this format keeps each file's address beside its hash.
    exported = uv.run("export", "--format", "pylock.toml", "--package", name, *place, *options)
    lock = Lock(file, pylock_packages(tomllib.loads(exported), file))
    sources = {each["name"]: each["source"] for each in read_toml(file).get("package", [])}
    ours = sources.get("dagwire", {})
    folder = ours.get("path") or ours.get("directory") or ours.get("editable")
    if folder is None or (workspace / folder).exists():
        uv.run("lock", "--check", *place, failure=_STALE)
        install_everything(lock, uv)
    else:
        # uv's check would read the copy of dagwire that was on the machine that made the lock.
        _check_sources(project.path, sources)
        install_from_lock(lock, declared, uv)


def _check_sources(project: Path, locked: dict[str, Table]) -> None:
    """Refuse a lock that takes from PyPI what pyproject.toml now takes from elsewhere."""
    settings = read_toml(project / "pyproject.toml").get("tool", {}).get("uv", {})
    for name in map(canonicalize_name, settings.get("sources", {})):
        if "//pypi.org/" in locked.get(name, {}).get("registry", ""):
            raise DagError([_STALE])
