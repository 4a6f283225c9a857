"""Start and stop a real Airflow that listens on loopback and keeps everything in one folder."""

from __future__ import annotations

import configparser
import contextlib
import json
import os
import re
import secrets
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import httpx
import psutil

QUEUE = "dagwire"
HANDLER_QUEUE = "dagwire-handlers"
"""Stub tasks on this queue find their handlers in the separate bundle."""

_COMPONENTS = {
    "api-server": (),
    "scheduler": ("--skip-serve-logs",),  # The log servers would listen on every interface.
    "dag-processor": (),
    "triggerer": ("--skip-serve-logs",),
}
_COORDINATOR = "airflow.sdk.coordinators.executable.ExecutableCoordinator"
_START_SECONDS = 240


class AirflowError(RuntimeError):
    """The local Airflow did not do what was asked of it."""


def settings(home: Path, port: int) -> dict[str, dict[str, object]]:
    folders = {"dags-folder": home / "dags", "handlers": home / "handlers"}
    return {
        "sdk": {
            "coordinators": {
                QUEUE: {"classpath": _COORDINATOR},
                HANDLER_QUEUE: {
                    "classpath": _COORDINATOR,
                    "kwargs": {"task_handler_bundle_name": "handlers"},
                },
            },
            "queue_to_coordinator": {QUEUE: QUEUE, HANDLER_QUEUE: HANDLER_QUEUE},
            "dag_bundle_to_coordinator": dict.fromkeys(folders, QUEUE),
        },
        "core": {
            "load_examples": False,
            "dags_are_paused_at_creation": False,
            "parallelism": 8,
            "hostname_callable": "socket.gethostname",  # The default asks DNS.
            "min_serialized_dag_update_interval": 0,
            "execution_api_server_url": f"http://127.0.0.1:{port}/execution/",
            "simple_auth_manager_passwords_file": str(home / "passwords.json"),
        },
        "api": {"host": "127.0.0.1", "port": port, "base_url": f"http://127.0.0.1:{port}"},
        "database": {"check_migrations": False},
        "dag_processor": {
            "dag_bundle_config_list": [
                {
                    "name": name,
                    "classpath": "airflow.dag_processing.bundles.local.LocalDagBundle",
                    "kwargs": {"path": str(path)},
                }
                for name, path in folders.items()
            ],
            "dag_bundle_storage_path": str(home / "bundles"),
            # Look for new files every second, and parse a file again only when it changes.
            "refresh_interval": 1,
            "bundle_refresh_check_interval": 1,
            "min_file_process_interval": 10**8,
            "print_stats_interval": 0,
        },
        "scheduler": {"scheduler_idle_sleep_time": 0.25, "trigger_timeout_check_interval": 1},
        # A busy machine answers slowly, and a retried state change is refused as a conflict.
        "workers": {"execution_api_timeout": 60},
    }


def start(home: Path, port: int = 0, config: Mapping[str, Mapping[str, object]] = {}) -> None:
    """Return once Airflow answers. `config` is by section and option. The processes outlive us."""
    if running(home):
        raise AirflowError(f"an Airflow is already running in {home}")
    for folder in ("dags", "handlers", "logs"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    port = _free_port(port)
    _write_settings(home, port, config)
    if _launch(home, "db", "migrate").wait():
        raise AirflowError(f"`airflow db migrate` failed:\n{_log_tail(home, 'db')}")
    _never_reuse_trigger_ids(home)
    children = {name: _launch(home, name, *flags) for name, flags in _COMPONENTS.items()}
    started = {child.pid: psutil.Process(child.pid).create_time() for child in children.values()}
    (home / "processes.json").write_text(json.dumps(started))
    try:
        _wait_until_healthy(home, children)
    except BaseException:
        stop(home)
        raise


def running(home: Path) -> list[psutil.Process]:
    """The components that `start` launched and that are still alive."""
    record = home / "processes.json"
    alive = []
    for pid, created in (json.loads(record.read_text()) if record.exists() else {}).items():
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(pid))
            # The start time tells our process from a later one that was given its id.
            if abs(process.create_time() - created) < 2 and process.status() != "zombie":
                alive.append(process)
    return alive


def stop(home: Path) -> None:
    """Kill every component and task. A clean shutdown would wait for the tasks to finish."""
    family = []
    for component in running(home):
        with contextlib.suppress(psutil.NoSuchProcess):
            family += [component, *component.children(recursive=True)]
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(family, timeout=2)
    (home / "processes.json").unlink(missing_ok=True)


def base_url(home: Path) -> str:
    parser = configparser.ConfigParser()
    parser.read(home / "airflow.cfg")
    return parser["api"]["base_url"]


def password(home: Path) -> str:
    """Of the user `admin`."""
    return str(json.loads((home / "passwords.json").read_text())["admin"])


def environment(home: Path) -> dict[str, str]:
    """For any `airflow` command: none of the caller's own Airflow settings get through."""
    ignored = ("AIRFLOW", "PYTEST_", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(ignored)},
        "AIRFLOW_HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


def _write_settings(home: Path, port: int, extra: Mapping[str, Mapping[str, object]]) -> None:
    if not (home / "passwords.json").exists():
        (home / "passwords.json").write_text(json.dumps({"admin": secrets.token_urlsafe(12)}))
    parser = configparser.ConfigParser()
    parser.read_dict(
        {
            "core": {"fernet_key": f"{secrets.token_urlsafe(32)}="},
            "api": {"secret_key": secrets.token_hex(32)},
            "api_auth": {"jwt_secret": secrets.token_hex(64)},
        }
    )
    parser.read(home / "airflow.cfg")  # A restart keeps its keys, or the database is unreadable.
    for sections in (settings(home, port), extra):
        for section, options in sections.items():
            parser.read_dict({section: {name: _text(value) for name, value in options.items()}})
    with (home / "airflow.cfg").open("w") as file:
        parser.write(file)


def _text(value: object) -> str:
    return (json.dumps(value) if isinstance(value, dict | list) else str(value)).replace("%", "%%")


def _never_reuse_trigger_ids(home: Path) -> None:
    """As on Postgres. The triggerer ignores for ever the id of a trigger that it could not load."""
    with contextlib.closing(sqlite3.connect(home / "airflow.db")) as database:
        listing = "SELECT sql FROM sqlite_master WHERE tbl_name = 'trigger' ORDER BY type DESC"
        table, *indexes = (sql for (sql,) in database.execute(listing))
        if "AUTOINCREMENT" not in table:  # A new database, so the table is empty.
            table = re.sub(r",\s*CONSTRAINT trigger_pkey PRIMARY KEY \(id\)", "", table)
            table = table.replace("id INTEGER NOT NULL", "id INTEGER PRIMARY KEY AUTOINCREMENT", 1)
            database.executescript(";".join(['DROP TABLE "trigger"', table, *indexes]))


def _free_port(wanted: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise AirflowError(f"cannot listen on port {wanted}: {error.strerror}") from None


def _launch(home: Path, name: str, *arguments: str) -> subprocess.Popen[bytes]:
    with (home / "logs" / f"{name}.log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "airflow", name, *arguments],
            cwd=home,
            env=environment(home),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )


def _log_tail(home: Path, name: str) -> str:
    return (home / "logs" / f"{name}.log").read_text(errors="replace")[-3000:]


def _wait_until_healthy(home: Path, children: Mapping[str, subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(base_url=base_url(home), trust_env=False) as client:
        while time.monotonic() < deadline:
            for name, child in children.items():
                if child.poll() is not None:
                    raise AirflowError(f"the {name} stopped:\n{_log_tail(home, name)}")
            with contextlib.suppress(httpx.TransportError):
                health = client.get("/api/v2/monitor/health").json()
                parts = ("scheduler", "dag_processor", "triggerer")
                if all(health[part]["status"] == "healthy" for part in parts):
                    return
            time.sleep(0.25)
    raise AirflowError(f"Airflow did not start in {_START_SECONDS} s; see {home / 'logs'}")
