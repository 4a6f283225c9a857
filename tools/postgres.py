"""Start and stop a private PostgreSQL server that listens on loopback."""

from __future__ import annotations

import os
import pwd
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from tools import programs
from tools.processes import AirflowError, free_port

_USER = "airflow"


def is_available() -> bool:
    """Tell whether PostgreSQL is installed, after trying to install it if it was not."""
    return programs.provide(programs.POSTGRES) is not None


def start(folder: Path) -> str:
    """Start a server whose files are in `folder`, and return its URL. A new folder starts empty."""
    stop(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "password").exists():
        (folder / "password").touch(0o600)
        (folder / "password").write_text(secrets.token_hex(16))
    password, port = (folder / "password").read_text(), free_port()
    files = _lend_to_server_user(folder) if programs.IS_ROOT else folder
    try:
        if not (files / "data").exists():
            _run_as_server(
                *(files, "initdb", f"--username={_USER}", "--pwfile=password", "--no-sync"),
                *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"),
            )
        options = (
            f"-c listen_addresses=127.0.0.1 -c port={port} -c unix_socket_directories= "
            "-c timezone=UTC -c max_connections=200 -c fsync=off -c jit=off"
        )
        _run_as_server(files, "pg_ctl", "start", "--wait", "--log=server.log", "-o", options)
    except BaseException:
        stop(folder)
        raise
    return f"postgresql://{_USER}:{password}@127.0.0.1:{port}/postgres"


def stop(folder: Path) -> None:
    """Stop the server whose files are in `folder`, if it is running."""
    files = folder.resolve()
    if (files / "data" / "postmaster.pid").exists():
        # This fails, and does no harm, if the server was killed and left that file behind.
        _run_as_server(files, "pg_ctl", "stop", "--wait", "--mode=fast", check=False)
    if folder.is_symlink():
        folder.unlink()
        if files.exists():
            shutil.move(files, folder)
            files.parent.rmdir()


def dump(url: str) -> str:
    """Return an SQL script that rebuilds the database."""
    return _run("pg_dump", "--no-owner", url)


def execute(url: str, script: str) -> None:
    """Run an SQL script, and stop at its first error."""
    _run("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url, input=script)


def _lend_to_server_user(folder: Path) -> Path:
    """Move the files to a place that the user `nobody` can reach, and leave a link to them.

    PostgreSQL refuses to run as root, and other users often cannot enter root's folders.
    """
    nobody = pwd.getpwnam("nobody")
    private = Path(tempfile.mkdtemp(prefix="dagwire-postgres-", dir="/tmp"))
    files = Path(shutil.move(folder, private))
    folder.symlink_to(files)
    for path in (*private.rglob("*"), private):
        os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
    return files


def _run_as_server(files: Path, command: str, *arguments: str, check: bool = True) -> None:
    user: dict[str, Any] = {}
    if programs.IS_ROOT:
        nobody = pwd.getpwnam("nobody")
        user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    try:
        _run(command, *arguments, "--pgdata=data", cwd=files, start_new_session=True, **user)
    except AirflowError as error:
        if check:
            log = files / "server.log"
            raise AirflowError(f"{error}{log.read_text() if log.exists() else ''}") from None


def _run(command: str, *arguments: str, **options: Any) -> str:
    server = programs.provide(programs.POSTGRES)
    if server is None:
        raise AirflowError(programs.POSTGRES.how_to_install())
    done = subprocess.run(
        [server.resolve().with_name(command), *arguments],
        # The caller's own PostgreSQL settings, such as PGDATA, must not reach this server.
        env={name: value for name, value in os.environ.items() if not name.startswith("PG")},
        capture_output=True,
        text=True,
        **options,
    )
    if done.returncode:
        raise AirflowError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return str(done.stdout)
