"""Installs a project's dependencies, and the runtime's, into a folder."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import sys
import tempfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from dagwire._packed.launch.venv import PORTABLE_SHEBANG
from dagwire._problems import DagError, Problem
from dagwire_codegen.checks.machine import NOT_FROM_AN_INDEX
from dagwire_codegen.packing.built_packages import check_platform, rebuild_local_packages
from dagwire_codegen.packing.credentials import without_logins
from dagwire_codegen.packing.installer import Installer
from dagwire_codegen.packing.lock_install import (
    install_everything,
    install_from_lock,
)
from dagwire_codegen.packing.locks import (
    read_lock,
    refuse_unbuilt_poetry_table,
    refuse_unlocked_sources,
    refuse_unread_locks,
)
from dagwire_codegen.packing.project import ProjectFolder
from dagwire_codegen.packing.requirement_files import (
    as_constraints,
    index_variables,
    link_options,
    read_lines,
    requirements_file,
)
from dagwire_codegen.packing.uv_lock import install_from_uv_lock, workspace_of
from dagwire_codegen.packing.worker import WorkerSpec

# Whatever a registry has under that name is not ours, so no requirement may reach one.
_NO_DAGWIRE = "dagwire ; sys_platform == 'never'"
_OTHER_DECLARATIONS = {
    "pyproject.toml": b"[tool.poetry.dependencies]",
    "Pipfile": b"[packages]",
    "setup.py": b"install_requires",
    "setup.cfg": b"install_requires",
}
_WITH_STORAGE = re.compile(r"^dagwire *\[[^\]]*\bstorage\b", re.I | re.M)


def install_dependencies(project: ProjectFolder, worker: WorkerSpec, folder: Path) -> None:
    """Fill a new `folder` with the packages that the bundle carries. Raises DagError."""
    declared = _declared(project)
    _check_python(project, worker)
    folder.mkdir()
    with tempfile.TemporaryDirectory(prefix="dagwire-") as scratch:
        uv = Installer(project.path, worker, folder, Path(scratch))
        workspace = workspace_of(project.path)
        if project.settings and (workspace / "uv.lock").is_file():
            install_from_uv_lock(project, declared, workspace, uv)
        else:
            uv.variables = index_variables(project.path)
            _install_without_uv_lock(project, declared, uv)
        rebuild_local_packages(uv)
        _add_runtime(project, declared, uv)
        check_platform(uv)


def _install_without_uv_lock(
    project: ProjectFolder, declared: list[Requirement], uv: Installer
) -> None:
    is_dynamic = "dependencies" in project.settings.get("dynamic", [])
    listed, lock = requirements_file(project.path), read_lock(project.path)
    overrides = uv.file("overrides.txt", [_NO_DAGWIRE])
    options = [*link_options(project.path), "--overrides", overrides, "--requirements"]
    if not (declared or is_dynamic):
        if listed:
            refuse_unlocked_sources(project.path)
            uv.install(*options, listed.name)
            return
        _refuse_other_declarations(project.path)
        if lock and lock.file.name == "pylock.toml" and "dependencies" not in project.settings:
            install_everything(lock, uv)
            return
    if is_dynamic:
        refuse_unbuilt_poetry_table(project.path)
    if lock:
        install_from_lock(lock, _built_requirements(uv) if is_dynamic else declared, uv)
    elif is_dynamic or any(canonicalize_name(each.name) != "dagwire" for each in declared):
        refuse_unlocked_sources(project.path)
        if not listed:
            refuse_unread_locks(project.path)
        # As constraints, so that the development tools in the file stay out.
        pins = ["--constraints", uv.file("pins.txt", [*as_constraints(listed)])] if listed else []
        uv.install(*pins, *options, "pyproject.toml")


def _built_requirements(uv: Installer) -> list[Requirement]:
    """Build the project by itself, since only its build backend knows its dependencies."""
    alone = Installer(uv.project, WorkerSpec(), uv.scratch / "project", uv.scratch)
    alone.install("--no-deps", "--reinstall", ".", variables=uv.variables)
    (package,) = alone.installed().values()
    return [Requirement(text) for text in package.requires or []]


def _add_runtime(project: ProjectFolder, declared: list[Requirement], uv: Installer) -> None:
    """Add what dagwire's runtime needs. What the project chose stays as it is."""
    versions = {name: package.version for name, package in uv.installed().items()}
    if missing := _missing_for_runtime(project, declared, versions):
        chosen = [f"{name}=={version}" for name, version in versions.items()]
        arguments = [*missing, "--constraints", uv.file("chosen.txt", chosen)]
        # An exact version that uv already has needs no word with the index.
        if len(missing) == 1 and missing[0].startswith("msgspec=="):
            with suppress(DagError):
                uv.install(*arguments, "--offline")
                return
        uv.install(*arguments)


def _refuse_other_declarations(project: Path) -> None:
    for name, sign in _OTHER_DECLARATIONS.items():
        if (project / name).is_file() and sign in (project / name).read_bytes():
            message = f"pack cannot read the dependencies in the way that {name} declares them"
            fix = "list them in [project].dependencies, or export a requirements.txt"
            raise DagError([Problem(message, fix=fix)])


def _declared(project: ProjectFolder) -> list[Requirement]:
    try:
        return [Requirement(text) for text in project.settings.get("dependencies", [])]
    except (InvalidRequirement, TypeError) as error:
        message = without_logins(f"pyproject.toml has a bad dependency: {error}")
        raise DagError([Problem(message)]) from None


def _check_python(project: ProjectFolder, worker: WorkerSpec) -> None:
    text = str(project.settings.get("requires-python", ""))
    try:
        allowed = SpecifierSet(text)
    except InvalidSpecifier:
        raise DagError([Problem(f"pyproject.toml has a bad requires-python: {text!r}")]) from None
    if not any(f"{worker.version}.{patch}" in allowed for patch in range(50)):
        message = f"the project requires Python {text}, so it cannot run on {worker.version}"
        raise DagError([Problem(message, fix="name the worker's version with --python-version")])


def _missing_for_runtime(
    project: ProjectFolder, declared: list[Requirement], installed: dict[str, str]
) -> list[str]:
    """List the runtime's needs that the project does not bring, at the versions running now."""
    file = requirements_file(project.path)
    listed = [*map(str, declared), *(line for _, line in (read_lines(file) if file else ()))]
    needed = {"msgspec", *("universal-pathlib" for text in listed if _WITH_STORAGE.search(text))}
    missing = []
    for requirement in map(Requirement, metadata.requires("dagwire") or []):
        name = canonicalize_name(requirement.name)
        if name not in needed:
            continue
        if name not in installed:
            running = next(iter(metadata.distributions(name=name)), None)
            missing.append(f"{name}{f'=={running.version}' if running else requirement.specifier}")
        elif not requirement.specifier.contains(installed[name], True):
            wanted = f"{name}{requirement.specifier}"
            raise DagError([Problem(f"dagwire needs {wanted}, not {name} {installed[name]}")])
    return missing


def forget_this_machine(folder: Path) -> bytes:
    """Remove the records of where and how the install ran, and list each file's digest."""
    (folder / ".lock").unlink(missing_ok=True)
    listing = []
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        kept = []
        for line in sorted(record.read_bytes().splitlines()):
            name = os.fsdecode(line.rsplit(b",", 2)[0])
            if _describes_this_machine(name):
                (folder / name).unlink(missing_ok=True)
                if name.endswith("/direct_url.json"):
                    record.with_name(NOT_FROM_AN_INDEX).touch()
                    kept.append(os.fsencode(f"{record.parent.name}/{NOT_FROM_AN_INDEX},,"))
            elif name.startswith("bin/") and (script := _portable_script(folder / name)):
                (folder / name).unlink()
                (folder / name).write_bytes(script)
                digest = base64.urlsafe_b64encode(hashlib.sha256(script).digest()).rstrip(b"=")
                kept.append(b"%s,sha256=%s,%d" % (os.fsencode(name), digest, len(script)))
            else:
                kept.append(line)
        record.unlink()  # It may be a link into uv's cache.
        record.write_bytes(b"\n".join(kept) + b"\n")
        listing += kept
    return b"\n".join(listing)


def _describes_this_machine(name: str) -> bool:
    parent, _, file = name.rpartition("/")
    is_note = file in ("direct_url.json", "REQUESTED") or file.startswith("uv_")
    return is_note and parent.endswith(".dist-info")


def _portable_script(file: Path) -> bytes | None:
    """Return a command's text without the path of the Python that installed it, if it has that."""
    content = file.read_bytes() if file.is_file() else b""
    # uv starts Python through the shell where its path is too long for a `#!` line.
    python = re.escape(os.fsencode(sys.executable))
    start = re.match(rb"#!/bin/sh\n'''exec' .*\n' '''\n|#!%s.*\n" % python, content)
    return PORTABLE_SHEBANG + b"\n" + content[start.end() :] if start else None
