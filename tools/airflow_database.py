"""Create a local Airflow's database, and read from it. It is PostgreSQL where possible."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
import sqlite3
import sys
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import dict_row

from tools import postgres, programs

SQLITE_NOTICE = f"{programs.POSTGRES.how_to_install()} Airflow uses SQLite instead."

_SQLITE = "sqlite:///"
_POSTGRES = "postgresql+psycopg://"

# With these, SQLite gives the same Python types as PostgreSQL.
sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("TIMESTAMP", lambda text: datetime.fromisoformat(f"{text.decode()}Z"))
sqlite3.register_adapter(datetime, lambda time: f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}")


def start(home: Path) -> str:
    """Start the database of the Airflow in `home`, and return its URL for SQLAlchemy."""
    if postgres.is_available():
        return postgres.start(home / "postgres").replace("postgresql://", _POSTGRES)
    print(SQLITE_NOTICE, file=sys.stderr)
    return f"{_SQLITE}{home / 'airflow.db'}"


def stop(home: Path) -> None:
    """Stop the database of the Airflow in `home`. Its data stays in that folder."""
    postgres.stop(home / "postgres")


def create_tables(url: str, migrate: Callable[[], None]) -> None:
    """Give the database Airflow's tables. `migrate` runs `airflow db migrate`.

    A migration takes several seconds, so an empty PostgreSQL gets a stored copy of its result.
    """
    database = Database(url)
    with contextlib.closing(database):
        if not database.is_postgres:
            migrate()
            _never_reuse_trigger_ids(database.address)
        elif database.query("SELECT 1 FROM pg_tables WHERE schemaname = 'public'"):
            migrate()
        elif (script := _stored_script()).exists():
            postgres.execute(database.address, script.read_text())
        else:
            migrate()
            script.parent.mkdir(parents=True, exist_ok=True)
            staged = script.with_suffix(f".{uuid.uuid4().hex}")
            staged.write_text(postgres.dump(database.address))
            staged.replace(script)


class Database:
    """A connection to the database at an SQLAlchemy URL."""

    def __init__(self, url: str) -> None:
        self.is_postgres = url.startswith(_POSTGRES)
        self.address = url.removeprefix(_SQLITE).replace(_POSTGRES, "postgresql://")
        """A URL that any PostgreSQL client accepts, or the path of the SQLite file."""
        self._postgres: psycopg.Connection[dict[str, Any]] | None = None

    def query(self, sql: str, *arguments: object) -> list[dict[str, Any]]:
        """Run one statement, with `?` for each argument. Times and JSON come back parsed."""
        if self.is_postgres:
            if self._postgres is None:
                self._postgres = psycopg.connect(
                    self.address, autocommit=True, row_factory=dict_row
                )
            cursor = self._postgres.execute(sql.replace("%", "%%").replace("?", "%s"), arguments)
            return cursor.fetchall() if cursor.description else []
        sqlite = sqlite3.connect(self.address, timeout=240, detect_types=sqlite3.PARSE_DECLTYPES)
        with contextlib.closing(sqlite), sqlite:
            sqlite.row_factory = sqlite3.Row
            return [dict(row) for row in sqlite.execute(sql, arguments)]

    def close(self) -> None:
        """Close the connection. The next query opens a new one."""
        if self._postgres is not None:
            self._postgres.close()
            self._postgres = None


def _stored_script() -> Path:
    """Name the file that holds the tables for the installed Airflow, providers and PostgreSQL."""
    installed = (f"{each.name} {each.version}" for each in distributions())
    versions = sorted({name for name in installed if name.startswith("apache-airflow")})
    key = hashlib.sha256(f"{versions} {programs.POSTGRES.find()}".encode()).hexdigest()
    return programs.CACHE / f"airflow-tables-{key[:16]}.sql"


def _never_reuse_trigger_ids(path: str) -> None:
    """Make SQLite number triggers as PostgreSQL does.

    The triggerer ignores for ever the id of a trigger that it could not load.
    """
    with contextlib.closing(sqlite3.connect(path)) as database:
        listing = "SELECT sql FROM sqlite_master WHERE tbl_name = 'trigger' ORDER BY type DESC"
        table, *indexes = (sql for (sql,) in database.execute(listing))
        if "AUTOINCREMENT" not in table:  # A new database, so the table is empty.
            table = re.sub(r",\s*CONSTRAINT trigger_pkey PRIMARY KEY \(id\)", "", table)
            table = table.replace("id INTEGER NOT NULL", "id INTEGER PRIMARY KEY AUTOINCREMENT", 1)
            database.executescript(";".join(['DROP TABLE "trigger"', table, *indexes]))
