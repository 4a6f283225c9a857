"""Asks git about a folder: its repository, the files that it tracks, and those that it ignores."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from enum import IntEnum
from pathlib import Path

from dagwire._problems import DagError, Problem, Remark, shown_path
from dagwire_codegen.sources import is_environment


class Tracking(IntEnum):
    """What git knows of a path. Only an untracked one is false."""

    UNTRACKED = 0
    TRACKED = 1
    SPARSE = 2
    """Tracked, and outside a sparse checkout."""


Listing = dict[str, Tracking]
"""The paths that git would commit, relative to the folder."""

_TAGS = {"?": Tracking.UNTRACKED, "S": Tracking.SPARSE}
# A git hook sets these, and they would point every question at the hook's own repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def repository_of(folder: Path) -> Path | None:
    """Return the top of the nearest working tree at or above `folder`, if there is one."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def list_files(top: Path, folder: Path, *, in_repository: bool, deep: bool = True) -> Listing:
    """List what git would commit in `folder`, which lies in the working tree at `top`.

    Outside a repository, `top` is treated as a new one, so ignore files mean the same there.
    A submodule, a nested repository or a link is one entry.
    """
    if not shutil.which("git"):
        return _list_without_git(top, folder, in_repository)
    arguments = ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]
    arguments += [] if deep else ["--", ":(glob)*"]
    if in_repository:
        output = _git(folder, *arguments)
    else:
        with tempfile.TemporaryDirectory(prefix="dagwire-") as empty:
            _git(folder, "init", "--quiet", "--bare", "--template=", empty)
            output = _git(folder, f"--git-dir={empty}", f"--work-tree={top}", *arguments)
    lines = filter(None, output.split("\0"))
    return {line[2:].rstrip("/"): _TAGS.get(line[0], Tracking.TRACKED) for line in lines}


def is_ignored(folder: Path) -> bool:
    """Whether the repository around `folder` ignores the folder itself."""
    return bool(_git(folder.parent, "check-ignore", "--", f"./{folder.name}", allowed=(0, 1)))


def run_git(
    folder: Path, *arguments: str, variables: Mapping[str, str] = {}
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, and capture what it prints."""
    return subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=git_environment() | dict(variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )


def git_environment() -> dict[str, str]:
    """Return the variables under which git answers for the folder that it is run in."""
    return {name: text for name, text in os.environ.items() if name not in _HOOK_VARIABLES}


def _git(folder: Path, *arguments: str, allowed: tuple[int, ...] = (0,)) -> str:
    finished = run_git(folder, *arguments)
    if finished.returncode not in allowed:
        said = os.fsdecode(finished.stderr).splitlines()
        message = f"git cannot say which files of {shown_path(str(folder))} it ignores"
        raise DagError(
            [Problem(message, remarks=tuple(Remark(line.strip()) for line in said if line))]
        )
    return os.fsdecode(finished.stdout)


def _list_without_git(top: Path, folder: Path, in_repository: bool) -> Listing:
    """List every file, which is git's answer too as long as there are no ignore rules."""
    listing = {}
    for parent, folders, files in os.walk(folder):
        if in_repository or {".git", ".gitignore"} & {*folders, *files}:
            message = f"pack needs git to tell which files of {shown_path(str(top))} are ignored"
            raise DagError([Problem(message, fix="install git")])
        # An environment often has an ignore file of its own, and never goes in.
        folders[:] = [name for name in folders if not name.startswith(".")]
        folders[:] = [name for name in folders if not is_environment(Path(parent, name))]
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for name in files + links:
            listing[Path(parent, name).relative_to(folder).as_posix()] = Tracking.UNTRACKED
    return listing


def is_lfs_pointer(file: Path) -> bool:
    """Return whether Git LFS left this file in place of content that it has not fetched."""
    with file.open("rb") as content:
        return content.read(len(_LFS_POINTER)) == _LFS_POINTER
