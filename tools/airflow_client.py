"""Deploy to a local Airflow, run Dags on it and read what happened.

Changes go through the REST API. Reads go straight to the database and the log files, so
that polling costs the server nothing.
"""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from tools import airflow_server
from tools.airflow_database import Database
from tools.airflow_server import NO_CONFIG, Config
from tools.processes import AirflowError

T = TypeVar("T")
TIMEOUT = 240.0


def wait_for(probe: Callable[[], T | None], what: object, timeout: float = TIMEOUT) -> T:
    """Call `probe` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AirflowError(f"gave up after {timeout:g} s waiting for {what}")
        time.sleep(0.1)
    return result


class LocalAirflow:
    """A running Airflow, known by its home folder."""

    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        if not airflow_server.running(self.home):
            raise AirflowError(f"no Airflow is running in {self.home}")
        self.url = airflow_server.setting(self.home, "api", "base_url")
        self.database = Database(airflow_server.setting(self.home, "database", "sql_alchemy_conn"))
        self.dags_folder = self.home / "dags"
        self.handlers_folder = self.home / "handlers"

    @classmethod
    def start(
        cls, home: Path, port: int = 0, config: Config = NO_CONFIG, *, celery: bool = False
    ) -> LocalAirflow:
        """Start an Airflow in `home`. With `celery`, a separate worker runs its tasks."""
        airflow_server.start(home.resolve(), port, config, celery=celery)
        return cls(home)

    def stop(self) -> None:
        """Stop Airflow, its tasks and its database."""
        self.database.close()
        airflow_server.stop(self.home)

    @cached_property
    def _http(self) -> httpx.Client:
        client = httpx.Client(base_url=self.url, trust_env=False, timeout=TIMEOUT)
        login = {"username": "admin", "password": airflow_server.password(self.home)}
        token = client.post("/auth/token", json=login).raise_for_status().json()["access_token"]
        client.headers["Authorization"] = f"Bearer {token}"
        return client

    def api(self, method: str, path: str, body: object = None) -> Any:
        """Call the REST API; `path` is below /api/v2."""
        response = self._http.request(method, f"/api/v2{path}", json=body)
        if response.is_error:
            raise AirflowError(f"{method} {path} gave {response.status_code}: {response.text}")
        return response.json() if response.content else None

    def query(self, sql: str, *arguments: object) -> list[dict[str, Any]]:
        """Run SQL on Airflow's database, with `?` for each argument."""
        return self.database.query(sql, *arguments)

    def deploy(
        self, name: str, content: Path | str | bytes, *, handlers: bool = False
    ) -> Deployment:
        """Put a Dag file or a bundle in the Dags folder, or else in the handler bundle."""
        path = (self.handlers_folder if handlers else self.dags_folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.read_bytes() if isinstance(content, Path) else content
        staged = self.home / f"staged-{uuid.uuid4().hex}"
        staged.write_bytes(data.encode() if isinstance(data, str) else data)
        staged.chmod(0o644 if path.suffix else 0o755)
        since = datetime.now(UTC)
        staged.replace(path)
        return Deployment(self, name, path, since)

    def trigger(
        self, dag_id: str, conf: Mapping[str, object] = {}, *, logical_date: datetime | None = None
    ) -> Run:
        """Start a run of the Dag, with `conf` as its params."""
        run_id = f"run-{uuid.uuid4().hex[:12]}"
        date = logical_date and logical_date.isoformat()
        body = {"dag_run_id": run_id, "conf": dict(conf), "logical_date": date}
        self.api("POST", f"/dags/{dag_id}/dagRuns", body)
        return Run(self, dag_id, run_id)

    def runs(self, dag_id: str) -> list[Run]:
        """List the Dag's runs, oldest first, whatever started them."""
        rows = self.query("SELECT run_id FROM dag_run WHERE dag_id = ? ORDER BY id", dag_id)
        return [Run(self, dag_id, row["run_id"]) for row in rows]

    def set_variable(self, key: str, value: str) -> None:
        """Create or replace a Variable."""
        self._put("/variables", {"key": key, "value": value})

    def set_connection(self, conn_id: str, conn_type: str = "generic", **fields: object) -> None:
        """Create or replace a Connection. `fields`: host, schema, login, password, port, extra."""
        self._put("/connections", {"connection_id": conn_id, "conn_type": conn_type, **fields})

    def _put(self, path: str, entity: Mapping[str, object]) -> None:
        action = {"action": "create", "entities": [entity], "action_on_existence": "overwrite"}
        if errors := self.api("PATCH", path, {"actions": [action]})["create"]["errors"]:
            raise AirflowError(f"PATCH {path} gave {errors}")


@dataclass
class Deployment:
    """A file that was put in one of Airflow's folders at the time `since`."""

    airflow: LocalAirflow
    name: str
    path: Path
    since: datetime

    def dag_ids(self) -> list[str]:
        """List the Dags that Airflow has parsed from this version of the file."""
        rows = self.airflow.query(
            "SELECT dag_id FROM dag WHERE fileloc = ? AND last_parsed_time >= ? ORDER BY dag_id",
            str(self.path),
            self.since,
        )
        return [row["dag_id"] for row in rows]

    def import_error(self) -> str:
        """Return the error that Airflow shows for this version of the file, if any."""
        rows = self.airflow.query(
            "SELECT stacktrace FROM import_error WHERE filename IN (?, ?) AND timestamp >= ?",
            self.name,
            f"{self.name}/broken-dags",
            self.since,
        )
        return "\n".join(row["stacktrace"] for row in rows)

    def wait(self, *, check: bool = True, timeout: float = TIMEOUT) -> Deployment:
        """Wait until Airflow has parsed it. A file that has only handlers needs no wait."""
        wait_for(lambda: self.dag_ids() or self.import_error(), f"a parse of {self.name}", timeout)
        if check and (error := self.import_error()):
            raise AirflowError(f"{self.name} has an import error:\n{error}")
        return self

    def remove(self) -> None:
        """Delete the file."""
        self.path.unlink(missing_ok=True)


@dataclass
class Run:
    """One Dag run. A mapped task's instances go by `map_index`."""

    airflow: LocalAirflow
    dag_id: str
    run_id: str

    @property
    def _path(self) -> str:
        return f"/dags/{self.dag_id}/dagRuns/{quote(self.run_id, safe='')}"

    @property
    def state(self) -> str:
        """The run's state now."""
        sql = "SELECT state FROM dag_run WHERE dag_id = ? AND run_id = ?"
        return str(self.airflow.query(sql, self.dag_id, self.run_id)[0]["state"])

    def wait(self, timeout: float = TIMEOUT) -> Run:
        """Wait until the run has succeeded or failed. Give up if no task ends for `timeout`."""
        self._wait_in_line(lambda: self.state in ("success", "failed"), self.dag_id, timeout)
        return self

    def wait_for_task(self, task_id: str, *states: str, map_index: int = -1) -> None:
        """Wait until the task is in one of these states."""
        key = task_id if map_index < 0 else f"{task_id}[{map_index}]"
        what = f"{key} to be {' or '.join(states)}"
        self._wait_in_line(lambda: self.states().get(key) in states, what, TIMEOUT)

    def _wait_in_line(self, probe: Callable[[], bool], what: str, timeout: float) -> None:
        """Go on waiting for as long as tasks end, because other runs' tasks may be ahead."""
        ended = "SELECT count(*) FROM task_instance WHERE state IN ('success', 'failed')"
        while True:
            before = self.airflow.query(ended)
            try:
                wait_for(probe, what, timeout)
                return
            except AirflowError as error:
                if self.airflow.query(ended) == before:
                    raise AirflowError(f"{error}; the run's tasks are {self.states()}") from None

    def instances(self) -> list[dict[str, Any]]:
        """Return the rows of `task_instance`, the latest try of each, with `map_index`."""
        return self.airflow.query(
            "SELECT *, region_index AS map_index FROM task_instance "
            "WHERE dag_id = ? AND run_id = ? AND working_set ORDER BY task_id, region_index",
            self.dag_id,
            self.run_id,
        )

    def instance(self, task_id: str, map_index: int = -1) -> dict[str, Any]:
        """Return one task's row of `task_instance`."""
        rows = {(row["task_id"], row["map_index"]): row for row in self.instances()}
        return rows[task_id, map_index]

    def states(self) -> dict[str, str | None]:
        """Return the states by task id. A mapped instance is `task[index]`."""
        return {
            row["task_id"] + ("" if row["map_index"] < 0 else f"[{row['map_index']}]"): row["state"]
            for row in self.instances()
        }

    def xcoms(self, task_id: str, map_index: int = -1) -> dict[str, Any]:
        """Return everything that the task pushed, as stored, by key."""
        sql = "SELECT key, value FROM xcom_v2 WHERE task_instance_id = ?"
        rows = self.airflow.query(sql, self.instance(task_id, map_index)["id"])
        return {row["key"]: row["value"] for row in rows}

    def value(self, task_id: str, map_index: int = -1) -> Any:
        """Return the task's result as stored, or None if it has none."""
        return self.xcoms(task_id, map_index).get("return_value")

    def records(
        self, task_id: str, map_index: int = -1, try_number: int | None = None
    ) -> list[dict[str, Any]]:
        """Return the log records of one try, by default the latest: all, if it has ended."""
        latest = self.instance(task_id, map_index)
        try_number = try_number or latest["try_number"]
        folder = self.airflow.home.joinpath(
            "logs", f"dag_id={self.dag_id}", f"run_id={self.run_id}", f"task_id={task_id}"
        )
        if map_index >= 0:
            folder /= f"map_index={map_index}"
        file = folder / f"attempt={try_number}.log"
        if try_number < latest["try_number"] or latest["state"] != "running":
            # A task's last lines, and its callbacks, come after its state has reached the database.
            wait_for(lambda: not airflow_server.is_open(self.airflow.home, file), f"all of {file}")
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]]

    def log(self, task_id: str, map_index: int = -1, try_number: int | None = None) -> str:
        """Return the log of one try as text, with every field of every record."""
        records = self.records(task_id, map_index, try_number)
        return "\n".join(" ".join(map(str, record.values())) for record in records)

    def answer(self, task_id: str, option: str, map_index: int = -1) -> None:
        """Wait for the task's question, and choose."""
        self.wait_for_task(task_id, "awaiting_input", map_index=map_index)
        path = f"{self._path}/taskInstances/{task_id}/{map_index}/hitlDetails"
        self.airflow.api("PATCH", path, {"chosen_options": [option]})

    def clear(self, *task_ids: str) -> None:
        """Clear these tasks, so that they run again."""
        body = {"dag_run_id": self.run_id, "task_ids": task_ids, "only_failed": False}
        self.airflow.api(
            "POST", f"/dags/{self.dag_id}/clearTaskInstances", {**body, "dry_run": False}
        )
