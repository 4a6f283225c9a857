"""Installing a project's dependencies, and the runtime's, into a folder with uv."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from dagwire._problems import DagError, Note, Problem
from dagwire_codegen.packing.project import ProjectFolder, read_text, read_toml
from dagwire_codegen.packing.target import Target

# Whatever a registry has under that name is not ours, so no requirement may reach one.
_NO_DAGWIRE = "dagwire ; sys_platform == 'never'"
_TOML_LOCKS = {"pylock.toml": "packages", "poetry.lock": "package", "pdm.lock": "package"}
_OTHER_DECLARATIONS = {
    "pyproject.toml": b"[tool.poetry.dependencies]",
    "Pipfile": b"[packages]",
    "setup.py": b"install_requires",
    "setup.cfg": b"install_requires",
}
_WITH_STORAGE = re.compile(r"^dagwire *\[[^\]]*\bstorage\b", re.I | re.M)
_TEXT_LOCKS = ("requirements.lock", "requirements.txt")


def install_dependencies(project: ProjectFolder, target: Target, folder: Path) -> None:
    declared = _declared(project)
    _check_python(project, target)
    folder.mkdir()
    with tempfile.TemporaryDirectory(prefix="dagwire-") as scratch:
        uv = _Uv(project.path, target, folder, Path(scratch))
        if arguments := _project_arguments(project, declared, uv):
            uv.install(*arguments)
            # uv keeps a local folder's wheel until its pyproject.toml changes, edits or not.
            if local := _from_local_folders(folder):
                uv.install(*arguments, *(f"--reinstall-package={name}" for name in local))
            _check_lock(declared, _versions(folder))
        if missing := _missing_for_runtime(project, declared, _versions(folder)):
            # Only to add: what the project chose stays as it is.
            chosen = [f"{name}=={version}" for name, version in _versions(folder).items()]
            arguments = [*missing, "--constraints", uv.file("chosen.txt", chosen)]
            # An exact version that uv already has needs no word with the index.
            if len(missing) == 1 and missing[0].startswith("msgspec=="):
                with suppress(DagError):
                    uv.install(*arguments, "--offline")
                    return
            uv.install(*arguments)


class _Uv:
    def __init__(self, project: Path, target: Target, folder: Path, scratch: Path) -> None:
        self.project, self.target, self.folder, self.scratch = project, target, folder, scratch

    def file(self, name: str, lines: list[str]) -> str:
        (self.scratch / name).write_text("\n".join(lines), encoding="utf-8")
        # As a URL, because uv splits some of its path arguments at spaces.
        return (self.scratch / name).as_uri()

    def install(self, *arguments: str) -> None:
        options = ["--target", str(self.folder), "--python", sys.executable, "--no-editable"]
        if self.target.bytecode is None:
            options += ["--python-version", self.target.version]
        if self.target.triple:
            options += ["--python-platform", self.target.triple]
        self.run("pip", "install", *options, *arguments)

    def run(self, *arguments: str) -> str:
        environment = {**os.environ, "UV_COMPILE_BYTECODE": "0"}
        finished = subprocess.run(
            [find_uv_bin(), "--quiet", "--color=never", *arguments],
            cwd=self.project,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if finished.returncode:
            said = tuple(Note(line.strip()) for line in finished.stderr.splitlines() if line)
            wanted = f"Python {self.target.version} on {self.target.triple or self.target.platform}"
            message = f"uv cannot install the project's dependencies for {wanted}"
            raise DagError([Problem(message, notes=said)])
        return finished.stdout


def _project_arguments(project: ProjectFolder, declared: list[Requirement], uv: _Uv) -> list[str]:
    if project.settings and (lock := _uv_lock(project, uv)):
        return ["--requirements", lock]
    text_locks = [name for name in _TEXT_LOCKS if (project.path / name).is_file()][:1]
    arguments = ["--overrides", uv.file("overrides.txt", [_NO_DAGWIRE])]
    if "dependencies" not in project.settings.get("dynamic", []):
        if not declared and text_locks:
            return [*arguments, "--requirements", *text_locks]
        if not declared:
            _refuse_other_declarations(project.path)
        if all(canonicalize_name(each.name) == "dagwire" for each in declared):
            return []
    # These locks only choose versions, so that their development tools stay out.
    pins = _pins(project.path) or [
        line for name in text_locks for line in _as_constraints(project.path / name)
    ]
    if pins:
        arguments += ["--constraints", uv.file("pins.txt", pins)]
    return [*arguments, "--requirements", "pyproject.toml"]


def _refuse_other_declarations(project: Path) -> None:
    for name, sign in _OTHER_DECLARATIONS.items():
        if (project / name).is_file() and sign in (project / name).read_bytes():
            message = f"pack cannot read the dependencies in the way that {name} declares them"
            fix = "list them in [project].dependencies, or export a requirements.txt"
            raise DagError([Problem(message, fix=fix)])


def _uv_lock(project: ProjectFolder, uv: _Uv) -> str | None:
    """uv.lock's part for this project as a pylock.toml, which keeps each file's URL and hash."""
    workspace = _workspace(project.path)
    if not (workspace / "uv.lock").is_file():
        return None
    options = ["--frozen", "--no-default-groups", "--no-emit-project", "--prune", "dagwire"]
    options += ["--directory", str(workspace), "--package", str(project.settings.get("name"))]
    exported = uv.run("export", "--format", "pylock.toml", *options)
    # Local paths in it are relative to the workspace, and uv reads them relative to the file.
    prefix = json.dumps(f"{workspace}/", ensure_ascii=False)[:-1]
    lines = [
        line if 'path = "/' in line else line.replace('{ path = "', "{ path = " + prefix)
        for line in exported.splitlines()
    ]
    uv.file("pylock.toml", lines)
    return str(uv.scratch / "pylock.toml")


def _workspace(project: Path) -> Path:
    """The root of the uv workspace that has this project as a member, or else the project."""
    for parent in project.parents:
        if (parent / "uv.lock").is_file() and (parent / "pyproject.toml").is_file():
            settings = read_toml(parent / "pyproject.toml").get("tool", {}).get("uv", {})
            members = settings.get("workspace", {}).get("members", [])
            if any(project in parent.glob(pattern) for pattern in members):
                return parent
    return project


def _pins(project: Path) -> list[str]:
    for name, table in _TOML_LOCKS.items():
        if (project / name).is_file():
            packages = [each for each in read_toml(project / name).get(table, []) if "name" in each]
            count = Counter(each["name"] for each in packages)
            return [
                f"{each['name']}=={each['version']}" + (f" ; {marker}" if marker else "")
                for each in packages
                if "version" in each
                and ((marker := _marker(each, count[each["name"]])) is not None)
            ]
    return []


def _as_constraints(lock: Path) -> Iterator[str]:
    """A constraint needs a name, which `-e .` lacks."""
    for line in read_text(lock).splitlines():
        included = re.match(r"(?:-[rc]|--requirement|--constraint)[ =]+(\S+)", line)
        if included and "://" not in line:
            yield f"-c {(lock.parent / included[1]).as_uri()}"
        elif not line.startswith(("-e", "--editable", ".", "/", "file:")):
            yield line


def _marker(package: dict[str, object], versions: int) -> str | None:
    """When a pin applies: "" for always, None if the lock does not say."""
    marker = package.get("marker") or package.get("markers")
    return "" if versions == 1 else marker if isinstance(marker, str) else None


def _declared(project: ProjectFolder) -> list[Requirement]:
    try:
        return [Requirement(text) for text in project.settings.get("dependencies", [])]
    except (InvalidRequirement, TypeError) as error:
        raise DagError([Problem(f"pyproject.toml has a bad dependency: {error}")]) from None


def _check_python(project: ProjectFolder, target: Target) -> None:
    text = str(project.settings.get("requires-python", ""))
    try:
        allowed = SpecifierSet(text)
    except InvalidSpecifier:
        raise DagError([Problem(f"pyproject.toml has a bad requires-python: {text!r}")]) from None
    if not any(f"{target.version}.{patch}" in allowed for patch in range(50)):
        message = f"the project requires Python {text}, so it cannot run on {target.version}"
        raise DagError([Problem(message, fix="name the worker's version with --python-version")])


def _check_lock(declared: list[Requirement], installed: dict[str, str]) -> None:
    """uv's own check would resolve again, and so fetch dagwire."""
    for requirement in declared:
        name = canonicalize_name(requirement.name)
        if name == "dagwire" or requirement.marker:
            continue
        if name not in installed or not requirement.specifier.contains(installed[name], True):
            message = f"pyproject.toml asks for {requirement}, which is not what is locked"
            raise DagError([Problem(message, fix="run `uv lock`")])


def _missing_for_runtime(
    project: ProjectFolder, declared: list[Requirement], installed: dict[str, str]
) -> list[str]:
    """The running versions of what the runtime needs, unless the project brings its own."""
    files = [project.path / name for name in _TEXT_LOCKS]
    listed = [*map(str, declared), *(read_text(file) for file in files if file.is_file())]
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


def _versions(folder: Path) -> dict[str, str]:
    names = (info.stem.rpartition("-") for info in sorted(folder.glob("*.dist-info")))
    return {canonicalize_name(name): version for name, _, version in names}


def _from_local_folders(folder: Path) -> list[str]:
    return [
        origin.parent.stem.rpartition("-")[0]
        for origin in folder.glob("*.dist-info/direct_url.json")
        if "dir_info" in json.loads(origin.read_bytes())
    ]


def forget_this_machine(folder: Path) -> bytes:
    """Remove what records where and how the install ran. Gives every remaining file's digest."""
    (folder / ".lock").unlink(missing_ok=True)
    listing = []
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        kept = []
        for line in sorted(record.read_bytes().splitlines()):
            name = os.fsdecode(line.rsplit(b",", 2)[0])
            if _describes_this_machine(name, folder):
                (folder / name).unlink(missing_ok=True)
            else:
                kept.append(line)
        record.unlink()  # It may be a link into uv's cache.
        record.write_bytes(b"\n".join(kept) + b"\n")
        listing += kept
    return b"\n".join(listing)


def _describes_this_machine(name: str, folder: Path) -> bool:
    parent, _, file = name.rpartition("/")
    if parent.endswith(".dist-info"):
        return file in ("direct_url.json", "REQUESTED") or file.startswith("uv_")
    if parent == "bin" and (folder / name).is_file():
        with (folder / name).open("rb") as script:  # It may name the Python that installed it.
            return script.read(2) == b"#!" and os.fsencode(sys.executable) in script.read(4096)
    return False
