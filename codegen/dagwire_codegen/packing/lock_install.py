"""Installs from a lock exactly the packages that the project's dependencies lead to.

Nothing is resolved, so no index is ever asked about a name that the lock does not give it. Each
round installs what is wanted so far, and the installed packages say what is wanted next.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dagwire._problems import DagError, Problem
from dagwire_codegen.packing.credentials import without_logins
from dagwire_codegen.packing.installer import Installer
from dagwire_codegen.packing.locks import Lock, Locked
from dagwire_codegen.packing.worker import WorkerSpec

_PROJECT = "pyproject.toml"


def install_from_lock(lock: Lock, declared: list[Requirement], uv: Installer) -> None:
    """Install `declared` and all that it needs. Raises DagError if the lock does not cover it."""
    chosen: dict[str, Locked] = {}
    followed: set[tuple[str, str]] = set()
    wanted = [(_PROJECT, each) for each in _applying(declared, uv.worker, "")]
    while wanted:
        new = {}
        for asker, requirement in wanted:
            package = _choose(lock, asker, requirement, uv.worker)
            if package.name not in chosen:
                new[package.name] = chosen[package.name] = package
        _install(new.values(), uv)
        installed = uv.installed()
        asked = {
            (str(canonicalize_name(requirement.name)), extra)
            for _, requirement in wanted
            for extra in ("", *requirement.extras)
        }
        wanted = [
            (name, each)
            for name, extra in sorted(asked - followed)
            for each in _applying(
                map(Requirement, installed[name].requires or []), uv.worker, extra
            )
        ]
        followed |= asked


def install_everything(lock: Lock, uv: Installer) -> None:
    """Install every package that the lock has for the worker."""
    wanted = (each for each in lock.packages if _holds(each.marker, uv.worker))
    _install((each for each in wanted if each.name != "dagwire"), uv)


def _applying(
    requirements: Iterable[Requirement], worker: WorkerSpec, extra: str
) -> list[Requirement]:
    """Keep the requirements that hold on the worker. dagwire itself is never one of them."""
    environment = {**worker.marker_values, "extra": extra}
    return [
        each
        for each in requirements
        if canonicalize_name(each.name) != "dagwire"
        and (each.marker is None or each.marker.evaluate(environment))
    ]


def _install(packages: Iterable[Locked], uv: Installer) -> None:
    """Install these packages and nothing else, with one run of uv for each source."""
    groups: dict[tuple[bool, tuple[str, ...]], list[str]] = defaultdict(list)
    for package in packages:
        groups[package.is_table, package.indexes].append(package.line)
    for (is_table, indexes), lines in groups.items():
        if is_table:
            _install_pylock(lines, uv)
        else:
            # The hashes make it safe to go on to the next index for a version that one lacks.
            options = ["--index-strategy=unsafe-first-match"] if indexes else []
            listed = uv.file("locked.txt", lines)
            uv.install("--no-deps", "--requirements", listed, *options, indexes=indexes)


def _install_pylock(tables: list[str], uv: Installer) -> None:
    """Install packages of a pylock.toml, each from its own address and checked by its hash."""
    uv.file("pylock.toml", ['lock-version = "1.0"', 'created-by = "dagwire"', *tables])
    uv.install("--requirements", str(uv.scratch / "pylock.toml"))


def _choose(lock: Lock, asker: str, requirement: Requirement, worker: WorkerSpec) -> Locked:
    found = [each for each in lock.packages if each.name == canonicalize_name(requirement.name)]
    if len({each.version for each in found}) > 1:
        found = [each for each in found if _holds(each.marker, worker)]
    versions = {each.version for each in found}
    if len(versions) > 1:
        message = f"{lock.file.name} does not say which version of {requirement.name} to use"
        raise DagError([Problem(message, fix=f"{lock.fix}, with a recent version of the tool")])
    # What a package asks for may have been overridden on purpose when the lock was made.
    fits = asker != _PROJECT or all(requirement.specifier.contains(v, True) for v in versions if v)
    moved = requirement.url and not any(each.is_table or " @ " in each.line for each in found)
    if not found or not fits or moved:
        asked = without_logins(str(requirement))
        message = f"{asker} asks for {asked}, which is not what {lock.file.name} has"
        raise DagError([Problem(message, fix=lock.fix)])
    return found[0]


def _holds(marker: str | None, worker: WorkerSpec) -> bool:
    groups = {"extras": frozenset[str](), "dependency_groups": frozenset({"default", "main"})}
    try:
        return marker is None or Marker(marker).evaluate({**worker.marker_values, **groups})
    except ValueError:
        fix = "lock again, and make sure that `packaging` is at version 25 or newer"
        raise DagError([Problem(f"cannot read the lock's marker {marker!r}", fix=fix)]) from None
