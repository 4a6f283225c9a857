"""Reads one Dag run through Airflow's REST API. Every request is a GET."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from datetime import datetime
from http.client import HTTPException
from typing import Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec
from msgspec import Struct

from dagwire._model.assets import Asset, AssetEvent
from dagwire._problems import DagError, Problem

T = TypeVar("T")

TOKEN_VARIABLE = "AIRFLOW_CLI_TOKEN"
_TOKEN_FIX = f"set {TOKEN_VARIABLE} to the access_token that a POST to Airflow's /auth/token gives"
_URL_FIX = "give the address of Airflow's UI, as in --airflow https://airflow.example.com"
_TIMEOUT_SECONDS = 60
_PAGE_SIZE = 100


class RunRecord(Struct):
    """What a task knows of its run."""

    dag_run_id: str
    run_type: str
    conf: dict[str, Any] | None = None
    logical_date: datetime | None = None
    data_interval_start: datetime | None = None
    data_interval_end: datetime | None = None
    partition_key: str | None = None


class _Iteration(Struct, frozen=True):
    iteration: int


class InstanceRecord(Struct, frozen=True):
    """One task instance."""

    task_id: str
    map_index: int
    state: str | None = None
    region_id: str | None = None
    region_index: int | None = None
    loop_iteration: _Iteration | None = None

    @property
    def loop_pass(self) -> int:
        """Counted from 1 inside a loop, and 0 outside."""
        return self.loop_iteration.iteration if self.loop_iteration else 0


class _Instances(Struct):
    task_instances: list[InstanceRecord]
    total_entries: int


class _XCom(Struct):
    value: Any


class _Event(Struct):
    name: str
    uri: str
    timestamp: datetime
    extra: dict[str, Any] | None = None
    source_dag_id: str | None = None
    source_task_id: str | None = None
    source_run_id: str | None = None


class _Events(Struct):
    asset_events: list[_Event]


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """Refuse, as the token would go along to another address."""


class AirflowRun:
    """One Dag run on an Airflow. Its methods raise DagError, which never quotes the token."""

    def __init__(self, url: str, dag_id: str, run_id: str) -> None:
        self.url, self.dag_id, self.run_id = _checked_url(url), dag_id, run_id
        self.token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]+", self.token):
            raise _error(f"--replay needs a token in {TOKEN_VARIABLE}", _TOKEN_FIX)
        self._opener = build_opener(_NoRedirects)
        self._instances: dict[str, list[InstanceRecord]] = {}

    def details(self) -> RunRecord:
        """Return the run's conf and dates."""
        if run := self._get(RunRecord, []):
            return run
        message = f"{self.url} has no run {self.run_id!r} of a Dag {self.dag_id!r}"
        raise _error(message, "copy the run's id from Airflow's UI, and check --airflow")

    def triggering_events(self) -> list[AssetEvent[Any]]:
        """Return the asset events that started the run."""
        found = self._get(_Events, ["upstreamAssetEvents"])
        return [
            AssetEvent(
                Asset(each.name, each.uri),
                each.extra or {},
                each.timestamp,
                each.source_dag_id,
                each.source_task_id,
                each.source_run_id,
            )
            for each in (found.asset_events if found else ())
        ]

    def instances(self, task_id: str) -> list[InstanceRecord]:
        """Return a task's instances, by pass and then by index."""
        if task_id not in self._instances:
            found: list[InstanceRecord] = []
            query = {"task_id": task_id, "order_by": "id", "limit": _PAGE_SIZE}
            while page := self._get(_Instances, ["taskInstances"], query | {"offset": len(found)}):
                found += page.task_instances
                if not page.task_instances or len(found) >= page.total_entries:
                    break
            # Airflow also takes the id for that of a group.
            found = [each for each in found if each.task_id == task_id and each.state != "removed"]
            self._instances[task_id] = sorted(found, key=lambda i: (i.loop_pass, i.map_index))
        return self._instances[task_id]

    def xcom(self, instance: InstanceRecord, key: str) -> Any:
        """Return an XCom as it is stored, or None if there is none."""
        place: dict[str, Any] = {"map_index": instance.map_index}
        if instance.region_id and instance.region_index is not None:
            place = {"region_id": instance.region_id, "region_index": instance.region_index}
        found = self._get(_XCom, ["taskInstances", instance.task_id, "xcomEntries", key], place)
        value = found.value if found else None
        stored_at = rf"\w+://.*/{re.escape(instance.task_id)}/[0-9a-f-]{{36}}(\.\w+)?"
        if isinstance(value, str) and re.fullmatch(stored_at, value):
            message = f"an XCom backend holds the result of {instance.task_id!r}, at {value}"
            raise _error(message, f"download it, and give it with --mock {instance.task_id}=JSON")
        return value

    def _get(self, kind: type[T], path: list[str], query: Mapping[str, object] = {}) -> T | None:
        """Return what is at `path` below the run, or None if Airflow has no such thing."""
        steps = ["dags", self.dag_id, "dagRuns", self.run_id, *path]
        address = f"{self.url}/api/v2/{'/'.join(quote(step, safe='') for step in steps)}"
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json"}
        request = Request(f"{address}?{urlencode(query)}" if query else address, headers=headers)
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return msgspec.convert(json.load(response), kind)
        except HTTPError as error:
            error.close()
            if error.code == 404:
                return None
            raise self._refusal(error.code, address) from None
        except OSError as error:
            reason = getattr(error, "reason", error)
            raise _error(f"cannot reach {self.url}: {reason}", _URL_FIX) from None
        except (HTTPException, ValueError, msgspec.ValidationError):
            raise _error(f"{self.url} does not answer as Airflow 3 does", _URL_FIX) from None

    def _refusal(self, status: int, address: str) -> DagError:
        if status in (401, 403):
            message = f"Airflow refused the token in {TOKEN_VARIABLE} ({status}) for {address}"
            return _error(message, f"{_TOKEN_FIX}, for a user who may read this")
        if 300 <= status < 400:
            message = f"{self.url} answered with a redirect, which is not followed with a token"
            return _error(message, "give the final address, with https:// if that is what it uses")
        return _error(f"Airflow answered {status} for {address}", None)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or "@" in parts.netloc or parts.query or parts.fragment:
        # It is not quoted: it may hold a password.
        raise _error("--airflow needs an http or https address, with no login in it", _URL_FIX)
    return url.rstrip("/").removesuffix("/api/v2")


def _error(message: str, fix: str | None) -> DagError:
    return DagError([Problem(message, fix=fix)])
