"""Copies a git revision into a folder, with commands that only read the repository."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from dagwire._problems import DagError, Problem, shown_path
from dagwire_codegen.git import git_environment, run_git

_LINK, _SUBMODULE, _EXECUTABLE = "120000", "160000", "100755"


def commit_named(repository: Path, revision: str) -> str | None:
    """Return the id of the commit that `revision` names, or None if there is none."""
    if not shutil.which("git"):
        return None
    name = f"{revision}^{{commit}}"
    return _git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", name) or None


def export(repository: Path, commit: str, target: Path) -> list[Path]:
    """Write the commit's files, and its submodules', under `target`.

    Returns the folders of the submodules whose commits this clone does not have. `git archive`
    would leave out what is marked `export-ignore`, and `git worktree` would write to `.git`.
    """
    target.mkdir(parents=True, exist_ok=True)
    files, missing = [], []
    listing = _git(repository, "ls-tree", "-rz", "--full-tree", commit)
    for entry in filter(None, listing.split("\0")):
        details, _, name = entry.partition("\t")
        mode, _, object_id = details.split()
        if {"..", ".git"} & set(Path(name).parts):  # git itself would not check these out.
            continue
        if mode != _SUBMODULE:
            files.append((mode, object_id, target / name))
        elif submodule := _submodule(repository, commit, name, object_id):
            missing += export(submodule, object_id, target / name)
        else:
            missing.append(target / name)
    _write(repository, files, target)
    return missing


def _write(repository: Path, files: list[tuple[str, str, Path]], target: Path) -> None:
    with subprocess.Popen(
        ["git", "cat-file", "--batch"],
        cwd=repository,
        env=git_environment() | _variables(repository),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as git:
        assert git.stdin
        assert git.stdout
        # Links come last, so that no file is written through one.
        for mode, object_id, path in sorted(files, key=lambda file: file[0] == _LINK):
            git.stdin.write(f"{object_id}\n".encode())
            git.stdin.flush()
            header = git.stdout.readline().split()
            if header[1:2] != [b"blob"]:
                name, where = path.relative_to(target), shown_path(str(repository))
                message = f"git cannot read {name} of that revision in {where}"
                raise DagError([Problem(message, fix="fetch the revision in full")])
            content = git.stdout.read(int(header[2]))
            git.stdout.read(1)
            path.parent.mkdir(parents=True, exist_ok=True)
            if mode == _LINK:
                path.symlink_to(_link_target(os.fsdecode(content), path, target, repository))
            else:
                path.write_bytes(content)
                path.chmod(0o755 if mode == _EXECUTABLE else 0o644)


def _link_target(text: str, link: Path, target: Path, repository: Path) -> str:
    """Return where a copied link leads: into the copy, or to the same place outside it."""
    original = Path(os.path.normpath(repository / link.parent.relative_to(target) / text))
    is_inside = original.is_relative_to(repository)
    return str(target / original.relative_to(repository) if is_inside else original)


def _submodule(repository: Path, commit: str, path: str, wanted: str) -> Path | None:
    """Return a folder in which git has the submodule's commit, even if it has moved since."""
    places = [repository / path]
    settings = _git(repository, "config", "-z", "--blob", f"{commit}:.gitmodules", "--list")
    for key, _, value in (setting.partition("\n") for setting in settings.split("\0")):
        if key.endswith(".path") and value == path:
            name = key.removeprefix("submodule.").removesuffix(".path")
            places.append(
                repository / _git(repository, "rev-parse", "--git-path", f"modules/{name}")
            )
    return next((each for each in places if each.is_dir() and commit_named(each, wanted)), None)


def _variables(folder: Path) -> dict[str, str]:
    # A submodule's own git folder names a work tree, and git gives up if that is gone.
    is_git_folder = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(folder)} if is_git_folder else {}


def _git(folder: Path, *arguments: str) -> str:
    """Return what git prints, which is nothing if it fails."""
    finished = run_git(folder, *arguments, variables=_variables(folder))
    return "" if finished.returncode else os.fsdecode(finished.stdout).removesuffix("\n")
