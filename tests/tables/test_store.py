"""Where tables go, what a reference says, and what a broken store does to a task."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import httpx
import numpy as np
import polars as pl
import pytest
import s3fs

from dagwire import (
    Builder,
    Client,
    Columns,
    Context,
    DagDef,
    DagError,
    File,
    Store,
    StoreError,
    TaskTimeoutError,
    each,
    get_context,
    register_codec,
    repeat,
    testing,
    variable,
)
from dagwire._execution.tables.places import LocalStore
from dagwire._fusing import journal
from dagwire._registry import _handlers_of
from dagwire._values import codec, custom
from dagwire._values.tables.polars_frames import PolarsFrames
from dagwire.airflow import to_dag
from tests.fusing.building import add, task
from tests.fusing.lowered import run_lowered
from tests.tables.helpers import edge, files_under

FRAME = pl.DataFrame({"id": [1, 2], "amount": [1.5, 2.5]})


def as_on_airflow(variables=None, **connections):
    """Return a World in which tasks use the Dag's own store."""
    world = testing.World(variables, connections)
    world.local_store = None
    return world


def folders_under(root):
    return [str(path.parent.relative_to(root)) for path in files_under(root)]


def make() -> pl.DataFrame:
    return FRAME


def double(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("amount") * 2)


def total(table: pl.DataFrame) -> float:
    return table["amount"].sum()


def test_a_local_run_leaves_the_dags_store_alone(tmp_path):
    result = testing.run(edge(FRAME, pl.DataFrame, seen=[], store=Store(tmp_path)))
    assert result["send"].value.equals(FRAME)
    assert files_under(tmp_path) == []


def test_paths_go_by_dag_run_task_item_pass_and_try(tmp_path):
    def flaky(ctx: Context, number: int) -> list[pl.DataFrame]:
        return [FRAME, "not a frame"] if (number, ctx.try_number) == (1, 1) else [FRAME]

    dag = DagDef("d").config("store", Store(variable("lake")))
    task(dag, flaky, each([0, 1]), retries=1)
    repeat(
        dag.group("g"), task(dag, make), lambda g, table: task(g, double, table), max_iterations=2
    )
    result = run_lowered(dag, as_on_airflow({"lake": f"{tmp_path}/\n"}), run_id="../a:b")
    assert folders_under(tmp_path / "d/_._a_b") == [
        *("flaky/item-0/try-1", "flaky/item-1/try-1", "flaky/item-1/try-2"),
        *("g.double/pass-1/try-1", "g.double/pass-2/try-1", "make/try-1"),
    ]
    assert "/try-2/" in result["flaky"].encoded[1][0]["url"]
    (path,) = files_under(tmp_path / "d/_._a_b/make")
    assert result["make"].encoded == {
        "dagwire_type": "polars.DataFrame",
        "url": str(path),
        "format": "parquet",
        "shape": [2, 2],
        "columns": ["id", "amount"],
        "bytes": path.stat().st_size,
    }


@pytest.mark.parametrize(
    ("store", "message"),
    [
        ("s3://lake", "store must be a Store"),
        (Store("lake/tables"), "or an absolute path"),
        (Store("s3://id:hunter2@lake"), "cannot hold a password"),
        (Store("memory://lake"), "no other task can reach"),
        (Store(variable("n", int)), "must be text"),
        (Store("/lake", conn_id="lake"), "needs no conn_id"),
    ],
)
def test_a_bad_store_is_refused(store, message):
    with pytest.raises(DagError, match=message) as raised:
        testing.run(edge(FRAME, pl.DataFrame, store=store))
    assert "hunter2" not in raised.value.problems[0].message


def test_airflow_needs_a_store():
    with pytest.raises(DagError, match=r"needs a store on Airflow, because task 'send' returns"):
        to_dag(edge([], list[File]))
    result = testing.run(edge(FRAME, Any), world=as_on_airflow())
    assert "has no store for this polars.DataFrame" in str(result["send"].error)


def test_a_table_cannot_be_a_literal_or_a_param():
    @dataclass
    class Params:
        file: File

    dag = DagDef("d").config("params", Params)
    task(dag, total, FRAME)
    with pytest.raises(DagError) as raised:
        testing.run(dag)
    assert ["can only come from a" in each.message for each in raised.value.problems] == [True] * 2


@dataclass
class Split:
    train: pl.DataFrame
    test: pl.DataFrame

    @property
    def rows(self) -> int:
        return self.train.height + self.test.height


def test_a_part_of_a_record_is_passed_on_without_reading_or_writing(tmp_path):
    def split() -> Split:
        return Split(FRAME, FRAME.head(1))

    def same(count: int) -> int:
        return count

    dag = DagDef("d").config("store", Store(tmp_path))
    parts = task(dag, split).result
    task(dag, total, parts.get(lambda s: s.test))
    with mock.patch.object(
        PolarsFrames, "read", autospec=True, side_effect=PolarsFrames.read
    ) as read:
        assert testing.run(dag, world=as_on_airflow())["total"].value == 1.5
    assert (read.call_count, len(files_under(tmp_path))) == (1, 2)
    task(dag, same, parts.get(lambda s: s.rows))
    task(dag, same, parts.get(lambda s: s.train.height), id="height")
    result = testing.run(dag)
    assert (result["same"].value, result["height"].value) == (3, 2)


def test_a_mock_gives_and_gets_frames():
    dag = DagDef("d")
    task(dag, total, task(dag, double, task(dag, make)))
    result = testing.run(dag, mocks={"make": FRAME.head(1), "double": lambda table: table})
    assert result["total"].value == 1.5


@pytest.fixture
def own_codecs():
    with mock.patch.dict(custom.REGISTERED), mock.patch.dict(codec._codecs):
        yield
    codec.ANY.forget_classes()


def test_a_registered_codec_wins_and_may_use_the_context(own_codecs):
    def decode(plain):
        assert get_context().dag_id == "edge"
        return pl.DataFrame(plain)

    register_codec(pl.DataFrame, lambda frame: frame.to_dict(as_series=False), decode)
    dag = edge(FRAME, pl.DataFrame, seen=[])
    sent = testing.run(dag)["send"]
    assert (sent.encoded["id"], sent.value.equals(FRAME)) == ([1, 2], True)
    assert to_dag(dag).dag_id == "edge"


def test_the_timeout_covers_a_lazy_frames_query():
    def slow() -> pl.LazyFrame:
        return FRAME.lazy().map_batches(lambda batch: time.sleep(0.5) or batch)

    dag = DagDef("d")
    task(dag, slow, execution_timeout="PT0.1S")
    assert isinstance(testing.run(dag)["slow"].error, TaskTimeoutError)


def fused(tmp_path, *functions, **options):
    dag = DagDef("d").config("store", Store(tmp_path))
    group = dag.group("g", fused=True)
    last = task(group, functions[0])
    for number, function in enumerate(functions[1:]):
        last = task(group, function, last, id=f"step{number}", **options)
    return dag, last


def test_only_the_frame_that_leaves_a_fused_group_is_written(tmp_path, monkeypatch):
    def slow(table: pl.DataFrame) -> pl.DataFrame:
        time.sleep(0.1)
        return table

    monkeypatch.setattr(journal, "SECONDS_BETWEEN_SAVES", 0.01)
    dag, last = fused(tmp_path, make, slow, double)
    task(dag, total, last)
    assert run_lowered(dag, as_on_airflow(), run_id="r")["total"].value == 8
    assert folders_under(tmp_path) == ["d/r/g.step1/try-1"]
    monkeypatch.setattr(journal, "SECONDS_TO_HOLD_A_TABLE", 0)
    run_lowered(dag, as_on_airflow(), run_id="long")
    assert "g.make/try-1" in folders_under(tmp_path / "d/long")


@pytest.mark.parametrize("cls", [pl.DataFrame, pl.LazyFrame])
def test_a_fused_task_that_fails_writes_what_it_needs_to_resume(tmp_path, cls):
    calls = []

    def first() -> cls:
        calls.append("first")
        return cls(FRAME)

    def second(table: cls) -> int:
        calls.append("second")
        return table.lazy().collect().height // (len(calls) - 2)

    dag, last = fused(tmp_path, first, second)
    task(dag, add, last)
    world = as_on_airflow()
    assert run_lowered(dag, world, run_id="r")["g"].state == "failed"
    assert run_lowered(dag, world, earlier_tries=1, run_id="r")["add"].value == 3
    assert calls == ["first", "second", "second"]


def test_fused_steps_never_share_an_array_and_a_bare_reference_can_be_followed(tmp_path):
    shared, seen = np.zeros(2), []

    def send() -> np.ndarray:
        return shared

    def spoil(array: np.ndarray) -> None:
        array += 1
        shared[:] = 7

    def look(array: np.ndarray, reference: Any) -> None:
        seen.extend([*array, *np.load(reference["url"])])

    dag = DagDef("d").config("store", Store(tmp_path))
    group = dag.group("g", fused=True)
    sent = task(group, send)
    task(group, look, sent, sent).depends_on(task(group, spoil, sent))
    run_lowered(dag, as_on_airflow())
    assert seen == [0.0] * 4


def on_s3(lake, dag, **connection):
    dag.config("store", Store(lake.url, conn_id="lake"))
    return testing.run(dag, world=as_on_airflow(lake=lake.connection | connection))


@pytest.mark.parametrize("cls", [pl.DataFrame, pl.LazyFrame])
def test_only_the_wanted_columns_are_fetched_from_s3(lake, cls):
    @dataclass
    class Two:
        c3: float
        c17: float

    def add_up(table: Annotated[cls, Columns(Two)]) -> float:
        return table.lazy().sum().collect().sum_horizontal().item()

    def send() -> cls:
        return cls(wide)

    wide = pl.DataFrame({f"c{n}": np.random.default_rng(n).random(20_000) for n in range(25)})
    dag = DagDef("d")
    task(dag, add_up, task(dag, send))
    fetch = s3fs.S3FileSystem._cat_file
    with mock.patch.object(s3fs.S3FileSystem, "_cat_file", autospec=True, side_effect=fetch) as spy:
        result = on_s3(lake, dag)
    assert result["add_up"].value == pytest.approx(wide["c3"].sum() + wide["c17"].sum())
    fetched = sum(call.kwargs["end"] - call.kwargs["start"] for call in spy.call_args_list)
    assert 0 < fetched < result["send"].encoded["bytes"] / 8
    assert lake.connection["password"] not in str(result["send"].encoded)


@pytest.mark.parametrize(
    ("body", "message"), [(None, "it is not there"), (b"PAR1", "it has 4 bytes, and had")]
)
def test_a_missing_or_cut_object_fails_the_reader(lake, body, message):
    def spoil() -> None:
        place = {"Bucket": lake.bucket, "Key": lake.objects()[0]}
        lake.s3.put_object(**place, Body=body) if body else lake.s3.delete_object(**place)

    dag = DagDef("d")
    sent = task(dag, make)
    task(dag, total, sent).depends_on(task(dag, spoil).depends_on(sent))
    error = on_s3(lake, dag)["total"].error
    assert isinstance(error, StoreError)
    assert re.match(f"cannot read {lake.url}/d/.*/make/try-1/.*: {message}", str(error))


def test_wrong_credentials_fail_the_writer(lake):
    def check_credentials_after(requests):
        url = f"{lake.endpoint}/moto-api/reset-auth"
        httpx.post(url, content=requests, headers={"Content-Type": "text/plain"}).raise_for_status()

    check_credentials_after("0")
    try:
        error = on_s3(lake, edge(FRAME, pl.DataFrame))["send"].error
    finally:
        check_credentials_after("inf")
    assert re.match(f"cannot write {lake.url}/.*PermissionError.*Access Key", str(error))
    assert lake.objects() == []


def test_a_large_array_goes_to_s3_in_parts(lake):
    array, seen = np.arange(4_500_000), []
    assert on_s3(lake, edge(array, np.ndarray, seen=seen)).state == "success"
    assert np.array_equal(seen[0], array)
    assert "-3" in lake.s3.head_object(Bucket=lake.bucket, Key=lake.objects()[0])["ETag"]


def test_the_stores_login_goes_to_no_other_kind_of_server(lake):
    with mock.patch.object(Client, "storage", side_effect=OSError("not opened")) as storage:
        on_s3(lake, edge("ftp://127.0.0.1/a.parquet", Any, pl.DataFrame))
    storage.assert_called_once_with("ftp://127.0.0.1/", None)


def test_a_local_run_follows_a_remote_reference_only_when_it_is_allowed(lake):
    def read(client: Client) -> float:
        return total(client.get_xcom(task_id="send", run_id=run_id, type=pl.DataFrame))

    world = as_on_airflow(lake=lake.connection)
    store = Store(lake.url, conn_id="lake")
    run_id = testing.run(edge(FRAME, pl.DataFrame, seen=[], store=store), world=world).run_id
    dag = DagDef("edge").config("store", store)
    task(dag, read)
    task(dag, make)
    world.local_store = LocalStore()
    assert "reads only local files" in str(testing.run(dag, world=world)["read"].error)
    world.local_store = LocalStore(reads_dag_store=True)
    assert (testing.run(dag, world=world)["read"].value, len(lake.objects())) == (4, 1)


WRITER = """
import resource, signal, sys
import numpy as np, polars as pl
from dagwire import Store, testing
from tests.tables.helpers import edge

def run(cls):
    world = testing.World()
    world.local_store = None
    frame = cls({"a": np.random.default_rng(0).random(100_000)})
    dag = edge(frame, cls, store=Store(sys.argv[1]))
    print(testing.run(dag, world=world)["send"].error, flush=True)

# Past this size a write fails, as on a full disk. By default the process is killed there.
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
run(pl.DataFrame)
run(pl.LazyFrame)
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
run(pl.DataFrame)
"""


def test_a_full_store_fails_the_writer_and_a_killed_one_leaves_no_table(tmp_path):
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", WRITER, os.fspath(tmp_path)]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    errors = re.findall(f"^cannot write {tmp_path}/.*File too large", done.stdout, re.M)
    assert (len(errors), done.returncode) == (2, -signal.SIGXFSZ), done.stdout + done.stderr
    assert [(path.suffix, path.name[0]) for path in files_under(tmp_path)] == [(".partial", ".")]


def test_the_handlers_of_stub_tasks_take_the_store_of_their_class():
    @Builder.Dag(id="stubs", store=Store("/lake"))
    class Handlers:
        @Builder.Task
        def extract(self) -> pl.DataFrame:
            return FRAME

    assert [plan.store.url for plan in _handlers_of(Handlers)] == ["/lake"]


def test_an_untyped_task_may_give_the_url_of_a_parquet_file(tmp_path):
    FRAME.write_parquet(tmp_path / "export.parquet")
    seen, dag = [], DagDef("d")

    def take(table: pl.DataFrame) -> None:
        seen.append(table)

    def export() -> Any:
        return f"file://{tmp_path}/export.parquet"

    task(dag, take, task(dag, export))
    testing.run(dag)
    assert seen[0].equals(FRAME)
