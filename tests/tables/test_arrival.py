"""A table arrives as it was sent, or its sender fails with the column's name."""

import random
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pydantic
import pytest
from numpy.typing import NDArray
from polars.testing import assert_frame_equal
from upath import UPath

from dagwire import DagDef, File, ValueMismatchError, testing
from tests.fusing.building import task
from tests.fusing.lowered import run_lowered
from tests.tables.helpers import arrives, edge, files_under

NANOS = pd.to_datetime(["2026-03-29 00:59:59.999999999", None, "1969-12-31 00:00:00.000000001"])
PANDAS_COLUMNS = {
    "int8": pd.Series([-128, 0, 127], dtype="int8"),
    "uint64": pd.Series([0, 1, 2**64 - 1], dtype="uint64"),
    "float32": pd.Series([np.nan, -0.0, np.inf], dtype="float32"),
    "float16": pd.Series([np.nan, 1.5, 2], dtype="float16"),
    "bool": pd.Series([True, False, True]),
    "Int64": pd.Series([2**62 + 1, None, 0], dtype="Int64"),
    "boolean": pd.Series([None, True, False], dtype="boolean"),
    "str": pd.Series(["é\0", None, ""]),
    "python string": pd.Series(["a", None, ""], dtype="string[python]"),
    "arrow string": pd.Series(["a", None, ""], dtype=pd.ArrowDtype(pa.string())),
    "arrow list": pd.Series([[1], None, []], dtype=pd.ArrowDtype(pa.list_(pa.int32()))),
    "object text": pd.Series(["a", None, "b"], dtype=object),
    "object text with NaN": pd.Series(["a", np.nan, "b"], dtype=object),
    "object ints": pd.Series([1, None, 2**62 + 1], dtype=object),
    "object bools": pd.Series([True, np.nan, False], dtype=object),
    "object lists": pd.Series([[1, 2], None, []]),
    "object dicts": pd.Series([{"b": 1, "a": "x"}, None, {"b": 2, "a": None}]),
    "bytes": pd.Series([b"\xff", None, b""]),
    "decimals": pd.Series([Decimal("1.10"), None, Decimal("-2.25")]),
    "dates": pd.Series([date(1, 1, 1), None, date(2026, 1, 1)]),
    "times": pd.Series([time(1, 2, 3, 4), None, time()]),
    "nanoseconds": pd.Series(NANOS),
    "zone": pd.Series(NANOS.tz_localize("UTC").tz_convert("Europe/Paris")),
    "offset": pd.Series(NANOS.tz_localize("+05:30")),
    "seconds": pd.Series(NANOS.floor("s").as_unit("s")),
    "durations": pd.Series(NANOS - NANOS[0]),
    "periods": pd.Series(pd.period_range("2026-01", periods=3, freq="M")),
    "intervals": pd.Series(pd.interval_range(0, 3)),
    "ordered": pd.Series(pd.Categorical(["lo", None, "hi"], ["lo", "unused", "hi"], ordered=True)),
    "int categories": pd.Series(pd.Categorical([3, 1, None], [3, 2, 1])),
    "object categories": pd.Series(pd.Categorical(["a", "b", "a"], pd.Index(["b", "a"], object))),
    "bins": pd.cut(pd.Series([0.5, 7, 99]), [0, 1.5, 5, 10]),
}
ZONED = datetime(2026, 1, 1, tzinfo=UTC)
POLARS_COLUMNS = [
    pl.Series("int", [1, None, -(2**63)]),
    pl.Series("int128", [2**100, None, 0], pl.Int128),
    pl.Series("float", [float("nan"), None, -0.0], pl.Float32),
    pl.Series("text", ["é\0", None, ""]),
    pl.Series("category", ["b", None, "a"], pl.Categorical),
    pl.Series("enum", ["hi", None, "lo"], pl.Enum(["lo", "unused", "hi"])),
    pl.Series("nanos", [1, None, 2**60]).cast(pl.Datetime("ns", "Asia/Kolkata")),
    pl.Series("duration", [timedelta(1), None, timedelta(0)], pl.Duration("ms")),
    pl.Series("time", [time(1), None, time()]),
    pl.Series("decimal", [Decimal("1.10"), None, Decimal(0)], pl.Decimal(10, 2)),
    pl.Series("list", [[1, None], None, []]),
    pl.Series("array", [[1, 2], None, [3, 4]], pl.Array(pl.Int8, 2)),
    pl.Series("struct", [{"a": 1, "b": [ZONED]}, None, {"a": None, "b": []}]),
    pl.Series("nulls", [None] * 3),
]
ARROW_COLUMNS = {
    "seconds": pa.array([1, None, 2], pa.timestamp("s", "Europe/Paris")),
    "time32": pa.array([1, None, 2], pa.time32("s")),
    "date64": pa.array([date(2026, 1, 1), None, date(1970, 1, 1)], pa.date64()),
    "large": pa.array(["a", None, ""], pa.large_string()),
    "list": pa.array([[1], None, []], pa.list_(pa.int16())),
    "map": pa.array([[("k", 1)], None, []], pa.map_(pa.string(), pa.int8())),
    "text codes": pa.DictionaryArray.from_arrays(pa.array([2, None, 0], "int8"), ["z", "y", "x"]),
    "int codes": pa.DictionaryArray.from_arrays(pa.array([2, None, 0], "int8"), [7, 5, 6]),
}


def drawn_rows(draw):
    return [draw.randrange(3) for _ in range(draw.choice([0, 1, 3, 40]))]


def drawn_pandas(draw):
    rows = drawn_rows(draw)
    names = draw.sample(sorted(PANDAS_COLUMNS), 6)
    frame = pd.DataFrame({name: PANDAS_COLUMNS[name] for name in names}).iloc[rows]
    match draw.randrange(6):
        case 0:
            frame.index = pd.RangeIndex(5, 5 + 2 * len(rows), 2, name="n")
        case 1:
            frame.index = pd.date_range(ZONED, periods=len(rows), freq="2h", name="at")
        case 2:
            keys = ["zone", "object text", "ordered", "Int64", "str"]
            levels = [
                PANDAS_COLUMNS[key].iloc[rows] for key in draw.sample(keys, draw.choice([1, 2]))
            ]
            frame = frame.set_index([level.rename(f"k{n}") for n, level in enumerate(levels)])
        case 3:
            frame.columns = pd.RangeIndex(len(names))
        case 4:
            frame.columns = pd.MultiIndex.from_product([["a", "b"], names[:3]], names=["x", None])
    return frame


def assert_same_pandas(sent, got):
    pd.testing.assert_frame_equal(got, sent, check_exact=True, check_index_type=True)
    for (_, one), (_, other) in zip(sent.items(), got.items(), strict=True):
        assert list(map(repr, other)) == list(map(repr, one))


@pytest.mark.parametrize("seed", range(40))
def test_a_drawn_pandas_frame_arrives_as_sent(seed):
    frame = drawn_pandas(random.Random(seed))
    assert_same_pandas(frame, arrives(frame))


def test_every_pandas_column_arrives_as_sent_and_can_be_changed():
    frame = pd.DataFrame(PANDAS_COLUMNS)
    frame.attrs = {"source": "shop"}
    got = arrives(frame)
    assert_same_pandas(frame, got)
    assert got.attrs == frame.attrs
    for place in range(got.shape[1]):
        got.iloc[:1, place] = got.iloc[2:, place].array


@pytest.mark.parametrize("seed", range(10))
def test_drawn_polars_and_arrow_tables_arrive_as_sent(seed):
    draw = random.Random(seed)
    rows = drawn_rows(draw)
    frame = pl.DataFrame([column.gather(rows) for column in draw.sample(POLARS_COLUMNS, 8)])
    assert_frame_equal(arrives(frame), frame, check_exact=True)
    assert_frame_equal(
        testing.run(edge(frame.lazy(), pl.LazyFrame, seen=[]))["send"].value, frame.lazy()
    )
    table = pa.table(ARROW_COLUMNS, metadata={"k": "v"}).take(pa.array(rows, "int8"))
    got = arrives(table)
    assert got.equals(table, check_metadata=True)


@pytest.mark.parametrize("empty", [pd.DataFrame(), pl.DataFrame(), pa.table({})], ids=type)
def test_a_table_with_nothing_in_it_arrives(empty):
    assert arrives(empty).equals(empty)


def test_fused_steps_get_the_same_tables_and_each_its_own():
    frame, table, seen = pd.DataFrame(PANDAS_COLUMNS), pa.table(ARROW_COLUMNS), []

    def send() -> tuple[pd.DataFrame, pa.Table]:
        return frame, table

    def take(both: tuple[pd.DataFrame, pa.Table]) -> None:
        seen.append((both[0].copy(), both[1]))
        for place in range(frame.shape[1]):
            both[0].iloc[:1, place] = both[0].iloc[2:, place].array

    dag = DagDef("d")
    group = dag.group("g", fused=True)
    sent = task(group, send)
    task(group, take, sent, id="second").depends_on(task(group, take, sent))
    world = testing.World()
    assert run_lowered(dag, world).state == "success"
    assert files_under(world.local_store.folder) == []
    assert_same_pandas(frame, seen[1][0])
    assert seen[1][1].equals(table)


def test_many_categories_keep_their_order():
    names = [f"customer {n:020}" for n in range(60_000, 0, -1)]
    frame = pd.DataFrame({"c": pd.Categorical(names[::-2], names, ordered=True)})
    pd.testing.assert_frame_equal(arrives(frame), frame)


@pytest.mark.parametrize("by", ["ordered", "dates", "bool", "bins", "zone", "int8"])
def test_a_pivot_keeps_the_labels_of_its_columns(by):
    frame = pd.DataFrame({"by": PANDAS_COLUMNS[by], "key": list("aab"), "value": [1, 2, 3]})
    pivot = frame.pivot_table(index="key", columns="by", values="value")
    pd.testing.assert_frame_equal(arrives(pivot), pivot, check_column_type=True)


def late(*values):
    """A column whose odd value comes after the rows on which types are proved."""
    return pd.DataFrame({"fine": 1, "odd": pd.Series([values[0]] * 50 + [*values], dtype=object)})


@pytest.mark.parametrize(
    "table",
    [
        late(1, "one"),
        late(1, 2.5),
        late("a", b"a"),
        late("a", None, np.nan),
        late([1], (1,)),
        late({"a": 1}, {"b": 1}),
        late(date(2026, 1, 1), datetime(2026, 1, 1, 12)),
        late(1, 2**70),
        late(datetime(2026, 1, 1), pd.Timestamp("2026-01-01")),
        late(None, object()),
        pd.DataFrame({"odd": [1j]}),
        pd.DataFrame({"odd": pd.arrays.SparseArray([0, 1])}),
        pd.DataFrame([[1, 2]], columns=["odd", "odd"]),
        pd.DataFrame({"a": [1, 2]}, pd.Index([1, "x"], name="odd")),
        pl.DataFrame({"odd": pl.Series([object()], dtype=pl.Object)}),
        pa.table({"odd": pa.array([(1, 2, 3)], pa.month_day_nano_interval())}),
        np.zeros(1, [("odd", object)]),
    ],
    ids=lambda table: type(table).__name__,
)
def test_what_would_change_fails_its_sender_with_the_columns_name(table):
    with pytest.raises(ValueMismatchError, match=r"task 'send' returned .*'odd'"):
        arrives(table)


def test_column_names_that_would_change_fail_the_sender():
    with pytest.raises(ValueMismatchError, match="column names like 'a', 1 cannot be kept"):
        arrives(pd.DataFrame({"a": [1], 1: [2]}))


def test_arrays_keep_their_dtype_and_layout():
    array = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    got = arrives(array, NDArray[np.floating])
    assert (got.dtype, got.flags.f_contiguous, got.tolist()) == (array.dtype, True, array.tolist())
    with pytest.raises(ValueMismatchError, match="array of int64, got one of >f4"):
        arrives(array, NDArray[np.int64])
    with pytest.raises(ValueMismatchError, match="this MaskedArray would arrive as a numpy"):
        arrives(np.ma.array([1], mask=[True]), np.ndarray)


@dataclass
class Split:
    parts: dict[str, list[pl.DataFrame | None]]
    extra: Any


class Report(pydantic.BaseModel, arbitrary_types_allowed=True):
    split: pydantic.SkipValidation[Split]
    frame: pd.DataFrame


def test_tables_cross_at_any_depth():
    frame, other = pl.DataFrame({"a": [1]}), pd.DataFrame({"b": [2]})
    sent = Report(split=Split({"k": [frame, None, frame]}, (np.arange(2),)), frame=other)
    got = arrives(sent)
    assert got.frame.equals(other)
    assert [part is None or part.equals(frame) for part in got.split.parts["k"]] == [True] * 3
    assert got.split.extra[0].tolist() == [0, 1]


def test_a_file_arrives_as_a_copy_with_its_name(tmp_path):
    path = tmp_path / "report #1 é?.csv"
    path.write_bytes(b"a\r\n")
    result = testing.run(edge(File(path), File, seen=[]))
    result["send"].value.path.write_bytes(b"changed")
    got = result["send"].value
    assert (got.path.name, got.path.read_bytes()) == (path.name, b"a\r\n")
    with pytest.raises(ValueMismatchError, match="gone does not exist"):
        arrives(File(tmp_path / "gone"))


def test_a_upath_crosses_as_its_url_with_no_credentials(tmp_path):
    path = UPath("s3://lake/a b.csv", key="id", secret="hunter2")
    result = testing.run(edge([path, UPath(tmp_path)], list[UPath], seen=[]))
    assert result["send"].encoded == ["s3://lake/a b.csv", str(tmp_path)]
    assert dict(result["send"].value[0].storage_options) == {}
    assert arrives({"p": path}, Any)["p"] == UPath("s3://lake/a b.csv")
    server = UPath("ftp://me:hunter2@files.invalid:2121/in/a.csv")
    assert (
        testing.run(edge(server, UPath, seen=[]))["send"].encoded
        == "ftp://files.invalid:2121/in/a.csv"
    )


def test_no_table_library_is_loaded_until_it_is_used():
    code = (
        "import sys; from dagwire import Columns, File, Store, testing;"
        "print({'numpy', 'pandas', 'polars', 'pyarrow', 'fsspec', 'upath'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
