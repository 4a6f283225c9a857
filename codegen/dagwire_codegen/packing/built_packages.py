"""Rebuilds and checks the packages that uv builds on this machine."""

from __future__ import annotations

import json
import platform
import re
from importlib import metadata
from pathlib import Path

from packaging.tags import Tag, parse_tag

from dagwire._problems import DagError, Problem
from dagwire_codegen.packing.credentials import find_credential, is_environment_file
from dagwire_codegen.packing.installer import Installer
from dagwire_codegen.packing.worker import WorkerSpec

_OLDEST_GLIBC = {"manylinux2014": (2, 17)}


def rebuild_local_packages(uv: Installer) -> None:
    """Build each dependency that comes from a folder again, from its files as they are now.

    uv reuses such a build until its pyproject.toml changes. setuptools also reuses its `build`
    folder, which brings deleted files back, so each build gets an empty one.
    This also replaces the editable install of an old uv, which only points to the folder.
    """
    for name, package in uv.installed().items():
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        if "dir_info" in origin:
            uv.file("setup.cfg", ["[build]", f"build_base = {uv.scratch / 'build' / name}"])
            variables = {"DIST_EXTRA_CONFIG": str(uv.scratch / "setup.cfg")}
            options = ["--no-deps", "--no-sources", f"--reinstall-package={name}"]
            uv.install(*options, f"{name} @ {origin['url']}", variables=variables)
            _refuse_credentials(name, uv.installed()[name])


def check_platform(uv: Installer) -> None:
    """Refuse compiled code that was built here and cannot run on the worker."""
    for name, package in uv.installed().items():
        lines = re.findall(r"^Tag: *(\S+)", package.read_text("WHEEL") or "", re.M)
        tags = [tag for line in lines for tag in parse_tag(line)]
        if tags and not any(_runs_on(tag, uv.worker) for tag in tags):
            message = (
                f"{name} has no wheel for {uv.worker.description}, and what this machine "
                f"builds ({tags[0]}) cannot run there"
            )
            fix = "pack on the workers' own platform, for example in their image"
            raise DagError([Problem(message, fix=fix)])


def _runs_on(tag: Tag, worker: WorkerSpec) -> bool:
    """Return whether a wheel with this tag runs on the worker.

    uv checks published wheels. One that is built here is tagged `linux`, which names no C library.
    """
    if worker.triple is None or not tag.platform.startswith("linux_"):
        return True
    if worker.platform != WorkerSpec().platform:
        return False
    library, version = platform.libc_ver()
    if worker.triple.endswith("musl") or library != "glibc":
        return worker.triple.endswith("musl") and library != "glibc"
    kind = worker.triple.partition("-")[2]
    numbers = re.fullmatch(r"manylinux_(\d+)_(\d+)", kind)
    oldest = tuple(map(int, numbers.groups())) if numbers else _OLDEST_GLIBC.get(kind)
    return oldest is None or tuple(map(int, version.split(".")[:2])) <= oldest


def _refuse_credentials(name: str, package: metadata.Distribution) -> None:
    for file in package.files or []:
        path = Path(file.locate())
        is_environment = is_environment_file(path.name)
        kind = "environment variables" if is_environment else find_credential(path, file)
        if kind:
            message = f"the local dependency {name} would bring {file}, which holds {kind}"
            fix = "keep the file out of that package, or depend on a wheel built from it"
            raise DagError([Problem(message, fix=fix)])
