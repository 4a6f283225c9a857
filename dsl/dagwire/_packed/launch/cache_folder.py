"""Chooses where the cache lives. Code runs from there, so only this user may change it."""

from __future__ import annotations

import os
import stat

FOLDER_VARIABLE = "DAGWIRE_CACHE_DIR"


class CacheError(Exception):
    """The cache cannot be used. The message gives the cause and the fix."""

    plain = True


def private_folder(section: str) -> str:
    """Return the first place for the cache that is private and writable, and create it."""
    chosen = os.environ.get(FOLDER_VARIABLE)
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    temporary = os.environ.get("TMPDIR") or "/tmp"
    reasons = []
    for base in [chosen] if chosen else [f"{home}/dagwire", f"{temporary}/dagwire-{os.geteuid()}"]:
        try:
            if not os.path.isabs(base):
                raise OSError("not an absolute path")
            base = os.path.realpath(base)
            folder = f"{base}/{section}"
            if not os.path.isdir(folder):
                _make_folders(folder)
            # If the user chose the folder, trust the folders above it, such as a container's
            # volume.
            _check_private(folder, up_to=folder if chosen else "/")
            if not os.access(folder, os.W_OK | os.X_OK):
                raise OSError("not writable")
        except OSError as error:
            reasons.append(f"{base}: {error.strerror or error}")
        else:
            return folder
    raise unusable(reasons)


def _make_folders(folder: str) -> None:
    """Create a folder and its missing parents, all private. os.makedirs does only the last."""
    parent = os.path.dirname(folder)
    if not os.path.exists(parent):
        _make_folders(parent)
    os.makedirs(folder, 0o700, exist_ok=True)


def _check_private(folder: str, up_to: str) -> None:
    status = os.lstat(folder)
    closed_to = 0o007 if _is_on_group_volume(status) else 0o077
    if status.st_uid != os.geteuid() or status.st_mode & closed_to:
        raise OSError(f"{folder} is open to other users")
    while folder != up_to:
        folder = os.path.dirname(folder)
        status = os.lstat(folder)
        closed_to = 0o022
        if status.st_mode & stat.S_ISVTX:  # As in /tmp, others cannot replace what is ours.
            closed_to = 0
        elif _is_on_group_volume(status):  # The top of an emptyDir is root's, with mode 2777.
            closed_to = 0 if status.st_uid == 0 else 0o002
        if status.st_mode & closed_to or status.st_uid not in (0, os.geteuid()):
            raise OSError(f"other users can change {folder}")


def _is_on_group_volume(status: os.stat_result) -> bool:
    """Tell whether a folder was handed to one of our groups, as Kubernetes does for `fsGroup`.

    Each time it mounts such a volume, it makes every folder there setgid and group-writable.
    """
    return bool(status.st_mode & stat.S_ISGID) and status.st_gid in (os.getegid(), *os.getgroups())


def unusable(reasons: list[str]) -> CacheError:
    """Return the error for a cache that cannot be used, for these reasons."""
    return CacheError(
        f"cannot use dagwire's cache ({'; '.join(reasons)}): set {FOLDER_VARIABLE} to a folder "
        "with free space that only this user can write"
    )
