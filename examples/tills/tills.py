"""A nightly pipeline with params, groups, mapping, a branch, a teardown and an alert."""

import csv
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from tills_ref import TillsRef
from workspace import Workspace

from dagwire import Builder, Fail, Ref, each, gather, variable, wiring

DATA = Path(__file__).with_name("data")


class Mode(Enum):
    QUICK = "quick"
    FULL = "full"


@dataclass
class TillsParams:
    stores: list[str] = field(default_factory=lambda: ["leeds", "york"])
    mode: Mode = Mode.QUICK


@dataclass
class Staged:
    file: Path
    rows: int
    rejected: int


@dataclass
class Loaded:
    database: Path
    rows: int
    rejected: int


def query(database: Path, sql: str) -> str:
    with closing(sqlite3.connect(database)) as db:
        return ", ".join(" ".join(map(str, row)) for row in db.execute(sql))


@Builder.Dag(
    id="tills",
    schedule="30 2 * * *",
    timezone="Europe/London",
    params=TillsParams,
    task_defaults=Builder.Task(retries=2, retry_delay="PT30S"),
)
class Tills(Workspace):
    """Cleans each store's till export, loads them all into SQLite, and reports."""

    @Builder.Task
    def clean(self, store: str, folder: Path) -> Staged:
        """Keep the rows that have a quantity."""
        with (DATA / f"{store}.csv").open(newline="", encoding="utf-8-sig") as source:
            rows = list(csv.DictReader(source))
        good = [(store, r["item"], r["quantity"]) for r in rows if r["quantity"].isdecimal()]
        staged = folder / f"{store}.csv"
        with staged.open("w", newline="", encoding="utf-8") as target:
            csv.writer(target).writerows(good)
        return Staged(staged, len(good), len(rows) - len(good))

    @Builder.Task
    def load(self, files: list[Staged], folder: Path) -> Loaded:
        database = folder / "tills.db"
        with closing(sqlite3.connect(database)) as db, db:
            db.execute("DROP TABLE IF EXISTS sales")
            db.execute("CREATE TABLE sales (store TEXT, item TEXT, quantity INTEGER)")
            for staged in files:
                with staged.file.open(newline="", encoding="utf-8") as source:
                    db.executemany("INSERT INTO sales VALUES (?, ?, ?)", csv.reader(source))
        return Loaded(database, sum(s.rows for s in files), sum(s.rejected for s in files))

    @Builder.Task
    def check_quality(self, rejected: int, allowed: int) -> None:
        if rejected > allowed:
            raise Fail(f"{rejected} rows were rejected, and {allowed} are allowed")

    @Builder.Task
    def by_item(self, database: Path) -> str:
        return query(database, "SELECT item, SUM(quantity) FROM sales GROUP BY 1 ORDER BY 2 DESC")

    @Builder.Task
    def by_store(self, database: Path) -> str:
        return query(database, "SELECT store, SUM(quantity) FROM sales GROUP BY 1 ORDER BY 1")

    @Builder.Task(trigger_rule="none_failed_min_one_success")
    def publish(self, sections: dict[str, str | None]) -> str:
        return "; ".join(f"{title}: {text}" for title, text in sections.items() if text)

    @wiring
    def flow(f: TillsRef) -> None:
        folder = f.setup.make_folder()
        loaded = ingest(f.group("ingest"), folder)
        checked = f.check_quality(
            loaded.get(lambda it: it.rejected), variable("max_rejected", int, default=2)
        )

        database = loaded.get(lambda it: it.database)
        reports = f.after(checked, label="clean").group("reports")
        full = f.params.get(lambda p: p.mode).equals(Mode.FULL)
        items, stores = reports.by_item(database), reports.when(full).by_store(database)
        published = f.publish(gather({"items": items, "stores": stores}))

        f.after(published).teardown.remove_folder(folder)
        f.on_failure.page_oncall()


def ingest(f: TillsRef, folder: Ref[Path]) -> Ref[Loaded]:
    """A wiring helper is a plain function."""
    staged = f.expand.clean(each(f.params.get(lambda p: p.stores)), folder)
    return f.load(staged, folder)
