"""Find the server programs that the tests need, and install one that is missing."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

IS_ROOT = os.geteuid() == 0

CACHE = (
    # PostgreSQL runs as another user when root starts it, and that user cannot read root's home.
    Path("/var/cache") if IS_ROOT else Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
).expanduser() / "dagwire-tests"
"""Holds installed programs and migrated databases between test runs. It is safe to delete."""


@dataclass(frozen=True)
class Program:
    """A server program, and the packages that provide it."""

    command: str
    debian_package: str
    conda_package: str
    folders: tuple[str, ...] = ()
    """Patterns for the folders outside PATH in which packages put it."""

    def find(self) -> Path | None:
        """Return the program's path, or None if it is not installed."""
        folders = [
            *os.get_exec_path(),
            *(folder for pattern in self.folders for folder in _newest_first(pattern)),
            CACHE / self.conda_package / "bin",
        ]
        found = shutil.which(self.command, path=os.pathsep.join(map(str, folders)))
        return Path(found) if found else None

    def how_to_install(self) -> str:
        """Say that the program is missing, and how to get it."""
        return (
            f"{self.command} is not installed, and could not be installed. Install "
            f"{self.debian_package} with your package manager, or put micromamba on PATH."
        )


POSTGRES = Program("postgres", "postgresql", "postgresql", ("usr/lib/postgresql/*/bin",))
REDIS = Program("redis-server", "redis-server", "redis-server")


@functools.cache
def provide(program: Program) -> Path | None:
    """Return the program's path, installing it if it is missing. None means that this failed."""
    # conda-forge comes first: Debian's packages also set up a service for the whole machine.
    if not program.find():
        install_from_conda_forge(program.conda_package, CACHE / program.conda_package)
    if not program.find() and IS_ROOT:
        _run_installer("apt-get", "update", "-qq")
        _run_installer(
            "apt-get", "install", "-y", "--no-install-recommends", program.debian_package
        )
    return program.find()


def install_from_conda_forge(package: str, folder: Path) -> None:
    """Install the package's newest release in `folder`, if micromamba is on PATH."""
    only_conda_forge = ("--override-channels", "--channel", "conda-forge")
    _run_installer(
        "micromamba", "create", "-y", *only_conda_forge, "--prefix", str(folder), package
    )


def _run_installer(*command: str) -> None:
    """Run the command if it exists. A failure is only shown, as another way may still work."""
    if shutil.which(command[0]):
        print(f"Running: {' '.join(command)}", file=sys.stderr)
        environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            print(done.stdout + done.stderr, file=sys.stderr)


def _newest_first(pattern: str) -> list[Path]:
    """List the matching folders. A longer path has a longer, and so a higher, version number."""
    return sorted(Path("/").glob(pattern), key=lambda path: (len(str(path)), path), reverse=True)
