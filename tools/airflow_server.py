"""Start and stop a real Airflow that listens on loopback and keeps everything in one folder."""

from __future__ import annotations

import configparser
import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import httpx
import psutil

from tools import airflow_database, programs
from tools.processes import NO_CALLS_HOME, AirflowError, free_port

ROOT = Path(__file__).resolve().parent.parent

Config = Mapping[str, Mapping[str, object]]
"""Airflow's settings, by section and option."""
NO_CONFIG: Config = {}

QUEUE = "dagwire"
HANDLER_QUEUE = "dagwire-handlers"
"""Stub tasks on this queue find their handlers in the separate bundle."""

_COMPONENTS = {
    "api-server": ("api-server",),
    "scheduler": ("scheduler", "--skip-serve-logs"),  # Log servers listen on every interface.
    "dag-processor": ("dag-processor",),
    "triggerer": ("triggerer", "--skip-serve-logs"),
}
_CELERY_WORKER = (
    *("celery", "worker", "--skip-serve-logs", "--without-gossip", "--without-mingle"),
    *("--queues", f"default,{QUEUE},{HANDLER_QUEUE}"),
)
_AIRFLOW = (sys.executable, "-m", "airflow")
_COORDINATOR = "airflow.sdk.coordinators.executable.ExecutableCoordinator"
_PATIENCE_SECONDS = 240
"""For a start or a parse. On a busy machine, importing a large provider takes a minute."""


def settings(home: Path, port: int) -> Config:
    """Return the settings that make Airflow run bundles, stay on loopback and react quickly."""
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
            "executor": "LocalExecutor",
            "load_examples": False,
            "dags_are_paused_at_creation": False,
            "parallelism": 8,
            "hostname_callable": "socket.gethostname",  # The default asks DNS.
            "dagbag_import_timeout": _PATIENCE_SECONDS,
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
            "dag_file_processor_timeout": _PATIENCE_SECONDS,
        },
        "scheduler": {"scheduler_idle_sleep_time": 0.5, "trigger_timeout_check_interval": 1},
        # A busy machine answers slowly, and a retried state change is refused as a conflict.
        "workers": {"execution_api_timeout": 60},
    }


def start(home: Path, port: int = 0, config: Config = NO_CONFIG, *, celery: bool = False) -> None:
    """Start Airflow, and return once it answers. Its processes keep running until `stop`.

    With `celery`, tasks go through Redis to a separate worker.
    """
    if running(home):
        raise AirflowError(f"an Airflow is already running in {home}")
    port = free_port(port)
    children: dict[str, subprocess.Popen[bytes]] = {}

    def launch(name: str, *command: str) -> None:
        children[name] = _launch(home, name, *command)
        started = {each.pid: psutil.Process(each.pid).create_time() for each in children.values()}
        (home / "processes.json").write_text(json.dumps(started))

    try:
        _prepare(home, settings(home, port), config)
        if celery:
            launch("redis", *_configure_celery(home, config))
            launch("worker", *_AIRFLOW, *_CELERY_WORKER)
        for name, arguments in _COMPONENTS.items():
            launch(name, *_AIRFLOW, *arguments)
        _wait_until_healthy(home, children)
    except BaseException:
        stop(home)
        raise


@contextlib.contextmanager
def database_only(home: Path, config: Config = NO_CONFIG) -> Iterator[dict[str, str]]:
    """Start only Airflow's database, and yield the environment for `airflow dags test`."""
    quiet = {"core": {"load_examples": False, "hostname_callable": "socket.gethostname"}}
    try:
        _prepare(home, quiet, config)
        yield environment(home)
    finally:
        airflow_database.stop(home)


def running(home: Path) -> list[psutil.Process]:
    """List the components that `start` launched and that are still alive."""
    record = home / "processes.json"
    alive = []
    for pid, created in (json.loads(record.read_text()) if record.exists() else {}).items():
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(int(pid))
            # The start time tells our process from a later one that was given its id.
            if abs(process.create_time() - created) < 2 and process.status() != "zombie":
                alive.append(process)
    return alive


def processes(home: Path) -> list[psutil.Process]:
    """List the components, with the workers and tasks that they have started."""
    family = []
    for component in running(home):
        with contextlib.suppress(psutil.NoSuchProcess):
            family += [component, *component.children(recursive=True)]
    return family


def is_open(home: Path, file: Path) -> bool:
    """Tell whether any of this Airflow's processes has the file open."""
    for process in processes(home):
        with contextlib.suppress(psutil.Error):  # It has ended, or is about to.
            if any(each.path == str(file) for each in process.open_files()):
                return True
    return False


def stop(home: Path) -> None:
    """Kill every component and task. A clean shutdown would wait for the tasks to finish."""
    family = processes(home)
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(family, timeout=2)
    (home / "processes.json").unlink(missing_ok=True)
    airflow_database.stop(home)


def setting(home: Path, section: str, option: str) -> str:
    """Read one option from the settings of the Airflow in `home`."""
    parser = configparser.ConfigParser()
    parser.read(home / "airflow.cfg")
    return parser[section][option]


def password(home: Path) -> str:
    """Return the password of the user `admin`."""
    return str(json.loads((home / "passwords.json").read_text())["admin"])


def environment(home: Path) -> dict[str, str]:
    """Return the environment for an `airflow` command, without the caller's Airflow settings."""
    ignored = ("AIRFLOW", "PYTEST_", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
    # Only this checkout may come from PYTHONPATH, for an environment that does not install it.
    python_path = (Path(p).resolve() for p in os.environ.get("PYTHONPATH", "").split(os.pathsep))
    sources = os.pathsep.join(str(path) for path in python_path if path.parent == ROOT)
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(ignored)},
        **NO_CALLS_HOME,
        **({"PYTHONPATH": sources} if sources else {}),
        "AIRFLOW_HOME": str(home),
        "XDG_CACHE_HOME": str(home / "cache"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


def _prepare(home: Path, *configs: Config) -> None:
    """Create the folders and the settings, and start a database that has Airflow's tables."""
    for folder in ("dags", "handlers", "logs"):
        (home / folder).mkdir(parents=True, exist_ok=True)
    home.chmod(0o700)
    if not (home / "passwords.json").exists():
        (home / "passwords.json").write_text(json.dumps({"admin": secrets.token_urlsafe(12)}))
    url = airflow_database.start(home)
    _write_settings(home, {"database": {"sql_alchemy_conn": url}}, *configs)

    def migrate() -> None:
        if _launch(home, "db", *_AIRFLOW, "db", "migrate").wait():
            raise AirflowError(f"`airflow db migrate` failed:\n{_log_tail(home, 'db')}")

    airflow_database.create_tables(url, migrate)


def _configure_celery(home: Path, config: Config) -> tuple[str, ...]:
    """Point Airflow's executor at a private Redis, and return the command that starts Redis."""
    redis = programs.provide(programs.REDIS)
    if redis is None:
        raise AirflowError(programs.REDIS.how_to_install())
    port, secret = free_port(), secrets.token_hex(16)
    (home / "redis.conf").write_text(
        f'bind 127.0.0.1\nport {port}\nrequirepass {secret}\nsave ""\n'
    )
    celery = {
        "broker_url": f"redis://:{secret}@127.0.0.1:{port}/0",
        "worker_concurrency": 4,
        "sync_parallelism": 1,
        "operation_timeout": 60,
    }
    _write_settings(home, {"core": {"executor": "CeleryExecutor"}, "celery": celery}, config)
    return str(redis), "redis.conf"


def _write_settings(home: Path, *configs: Config) -> None:
    """Add to `airflow.cfg`. A later config overrides an earlier one."""
    parser = configparser.ConfigParser()
    parser.read_dict(
        {
            "core": {"fernet_key": f"{secrets.token_urlsafe(32)}="},
            "api": {"secret_key": secrets.token_hex(32)},
            "api_auth": {"jwt_secret": secrets.token_hex(64)},
        }
    )
    parser.read(home / "airflow.cfg")  # A restart keeps its keys, or the database is unreadable.
    for config in configs:
        for section, options in config.items():
            parser.read_dict({section: {name: _text(value) for name, value in options.items()}})
    with (home / "airflow.cfg").open("w") as file:
        parser.write(file)


def _text(value: object) -> str:
    return (json.dumps(value) if isinstance(value, dict | list) else str(value)).replace("%", "%%")


def _launch(home: Path, name: str, *command: str) -> subprocess.Popen[bytes]:
    with (home / "logs" / f"{name}.log").open("wb") as log:
        return subprocess.Popen(
            command,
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
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with httpx.Client(base_url=setting(home, "api", "base_url"), trust_env=False) as client:
        while time.monotonic() < deadline:
            for name, child in children.items():
                if child.poll() is not None:
                    raise AirflowError(f"the {name} stopped:\n{_log_tail(home, name)}")
            with contextlib.suppress(httpx.TransportError):
                health = client.get("/api/v2/monitor/health").json()
                parts = ("scheduler", "dag_processor", "triggerer")
                if all(health[part]["status"] == "healthy" for part in parts):
                    return
            time.sleep(0.5)
    raise AirflowError(f"Airflow did not start in {_PATIENCE_SECONDS} s; see {home / 'logs'}")
