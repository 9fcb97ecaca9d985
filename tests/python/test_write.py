"""headrace.write, transactions, and the data that they take."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import headrace

COLUMNS = {"id": [1, 2, 3], "name": ["é", None, "longer than twelve bytes"]}
FRAME = pa.table(COLUMNS)


def rows_of(path):
    return headrace.open_table(path).to_arrow().to_pydict()


class OnlyAStream:
    def __arrow_c_stream__(self, requested_schema=None):
        return FRAME.__arrow_c_stream__()


SOURCES = {
    "table": lambda: FRAME,
    "batch": lambda: FRAME.to_batches()[0],
    "reader": lambda: FRAME.to_reader(1),
    "capsule": OnlyAStream,
    "dict": lambda: COLUMNS,
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "categorical": lambda: pd.DataFrame(COLUMNS).astype({"name": "category"}),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars categorical": lambda: pl.DataFrame(COLUMNS).cast({"name": pl.Categorical}),
    "mixed generator": lambda: iter([FRAME[:0], FRAME[:1], pl.DataFrame(COLUMNS)[1:]]),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_every_source_creates_the_same_table_and_appends_to_it(path, make):
    summary = headrace.write(path, make())
    assert (summary.snapshot_id, summary.row_count, summary.file_count) == (1, 3, 1)
    with headrace.open_table(path).transaction() as tx:
        tx.write(make())
    assert tx.summary.snapshot_id == 2
    assert headrace.open_table(path).to_arrow().equals(pa.concat_tables([FRAME, FRAME]))


def test_a_table_is_a_stream_for_other_libraries_and_for_other_tables(path):
    headrace.write(path, FRAME)
    table = headrace.open_table(path)
    assert pl.DataFrame(table).to_dict(as_series=False) == COLUMNS
    headrace.write(path.with_name("copy"), table)
    assert rows_of(path.with_name("copy")) == COLUMNS


def test_a_stream_is_consumed_as_the_write_goes(path):
    def batches():
        for start in range(0, 4_000_000, 100_000):
            yield pa.table({"id": np.arange(start, start + 100_000)})
        assert list(path.glob("bucket-0/*"))

    options = {"target-file-row-num": 100_000, "write-buffer-size": "4 mb"}
    assert headrace.write(path, batches(), options=options).file_count == 40


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
@pytest.mark.parametrize("size", [1000, 65_536, 100_000], ids=["gathered", "in place", "both"])
def test_a_buffer_may_be_reused_as_soon_as_the_write_returns(path, size, file_format):
    buffer = np.zeros(size, "int64")
    offsets = pa.py_buffer(np.arange(size + 1, dtype="int32") * 8)
    as_bytes = pa.Array.from_buffers(pa.binary(), size, [None, offsets, pa.py_buffer(buffer)])
    frame = pa.table({"id": buffer, "raw": as_bytes})
    headrace.write(path, frame[:0], options={"file.format": file_format})
    with headrace.open_table(path).transaction() as tx:
        for start in range(0, 4 * size, size):
            buffer[:] = np.arange(start, start + size)
            tx.write(frame)
        buffer[:] = -1
    rows = rows_of(path)
    assert rows["id"] == list(range(4 * size))
    assert b"".join(rows["raw"]) == np.arange(4 * size).tobytes()


def test_pandas_index_is_a_column_only_if_it_has_a_name(path):
    frame = pd.DataFrame(COLUMNS, index=[3, 7, 9])
    headrace.write(path, frame)
    headrace.write(path, frame.set_index("id"))
    assert rows_of(path) == {name: values * 2 for name, values in COLUMNS.items()}


def test_python_dicts_go_into_a_map_column_without_being_bent(path):
    maps = pa.list_(pa.map_(pa.string(), pa.int32()))
    headrace.write(path, pa.schema({"m": maps}).empty_table())
    headrace.write(path, pd.DataFrame({"m": [[{"a": 1}, {"b": None}], None, []]}))
    assert rows_of(path) == {"m": [[[("a", 1)], [("b", None)]], None, []]}
    with pytest.raises(headrace.InvalidDataError, match="column 'm', row 1"):
        headrace.write(path, {"m": [[{"a": 1}], [{"a": 1.5}]]})


def test_an_index_that_holds_data_is_never_dropped(path):
    frame = pd.DataFrame({"a": [1]}, index=pd.date_range("2026", periods=1))
    with pytest.raises(headrace.InvalidDataError, match=r"unnamed index .*reset_index"):
        headrace.write(path, frame)
    headrace.write(path, frame.reset_index(drop=True))
    with pytest.raises(headrace.InvalidDataError, match=r"index 'at' .*reset_index"):
        headrace.write(path, frame.rename_axis("at"))
    assert rows_of(path) == {"a": [1]}


NOON = dt.datetime(2026, 1, 1, 12)
NANOS = pd.Timestamp("2026-01-01 00:00:00.000000001")


@pytest.mark.parametrize(
    "values",
    [
        [NOON.date(), NOON],
        [NOON.date(), 5],
        [NOON, NOON.replace(tzinfo=dt.UTC)],
        [dt.time(1, tzinfo=dt.UTC)],
        pd.Series(pd.period_range("2026-01", periods=1, freq="M")),
        pl.Series([object()]),
    ],
)
def test_objects_that_arrow_would_bend_are_refused(path, values):
    with pytest.raises(headrace.InvalidDataError, match="column 'c'"):
        headrace.write(path, {"c": values})


@pytest.mark.parametrize(
    ("column_type", "values", "stored"),
    [
        (pa.timestamp("ns"), [NANOS, None], [NANOS, None]),
        (pa.timestamp("ns"), pl.Series([NANOS.value]).cast(pl.Datetime("ns")), [NANOS]),
        (pa.struct({"at": pa.timestamp("ns")}), [{"at": NANOS}], [{"at": NANOS}]),
        (pa.date32(), pd.to_datetime(["2026-01-01", None]), [NOON.date(), None]),
        (pa.date32(), pd.Series([NOON.date(), pd.NaT]), [NOON.date(), None]),
        (pa.string(), pd.Series([np.nan]), [None]),
        (pa.decimal128(4, 2), pd.Series([19.99]), [Decimal("19.99")]),
        (pa.list_(pa.float32(), 2), np.eye(2, dtype="float32"), [[1, 0], [0, 1]]),
        (pa.struct({"x": pa.int8(), "y": pa.string()}), [(1, "a")], [{"x": 1, "y": "a"}]),
        (pa.map_(pa.string(), pa.int8()), iter([{"x": 1}]), [[("x", 1)]]),
    ],
)
def test_columns_as_people_have_them(path, column_type, values, stored):
    headrace.write(path, pa.schema({"c": column_type}).empty_table())
    headrace.write(path, {"c": values})
    assert rows_of(path) == {"c": stored}


def test_a_list_of_dicts_of_lists_is_not_guessed_at(path):
    with pytest.raises(TypeError, match="a row or columns"):
        headrace.write(path, [{"a": [1, 2]}])


def test_unsigned_and_unusual_types_widen_without_loss(path):
    columns = {
        "u8": pa.array([255], pa.uint8()),
        "u64": pa.array([2**64 - 1], pa.uint64()),
        "half": pa.array(np.array([1.5], "float16")),
        "day": pa.array([dt.date(1, 1, 1)], pa.date64()),
        "blob": pa.array([b"x"], pa.large_binary()),
    }
    headrace.write(path, columns)
    types = [str(field.type) for field in headrace.open_table(path).fields]
    assert types == ["SMALLINT", "DECIMAL(20, 0)", "FLOAT", "DATE", "BYTES"]
    assert [values[0] for values in rows_of(path).values()] == [
        255,
        Decimal(2**64 - 1),
        1.5,
        dt.date(1, 1, 1),
        b"x",
    ]


def test_a_failed_write_creates_no_table(path, files_in):
    def batches():
        yield FRAME
        raise LookupError("mine")

    with pytest.raises(LookupError, match="mine"):
        headrace.write(path, batches())
    with pytest.raises(headrace.TableNotExistException):
        headrace.open_table(path)
    assert files_in(path.parents[1]) == []


def test_an_exception_in_a_transaction_leaves_no_files(path, files_in):
    headrace.write(path, {"id": [0]}, options={"target-file-row-num": 1000})
    before = files_in(path)

    def fail():
        with headrace.open_table(path).transaction() as tx:
            tx.write({"id": np.arange(200_000)})
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert files_in(path) == before


def test_a_frame_of_many_chunks_is_refused_whole(path):
    headrace.write(path, pa.schema({"id": pa.int8()}).empty_table())
    with headrace.open_table(path).transaction() as tx:
        with pytest.raises(headrace.InvalidDataError, match="column 'id', row 3, value '999'"):
            tx.write(pa.table({"id": pa.chunked_array([[1, 2], [3, 999]])}))
        tx.write({"id": [7]})
    assert rows_of(path) == {"id": [7]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"id": [1], "extra": [1]}, "column 'extra' is not in the table"),
        (pa.table([[1], [2]], ["id", "id"]), "column 'id' is given twice"),
        (pa.schema({"extra": pa.int8()}).empty_table(), "column 'extra'"),
        ({"id": [1, "x"]}, "column 'id'"),
        ({"id": [1, 2], "name": ["x"]}, "column 'name' has 1 rows"),
        ({"name": "abc"}, "column 'name'"),
    ],
)
def test_wrong_columns_are_named(path, data, message):
    headrace.write(path, FRAME)
    with pytest.raises(headrace.InvalidDataError, match=message):
        headrace.write(path, data)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"mode": "upsert"}, headrace.InvalidArgumentError, "upsert"),
        ({"primary_keys": ["day"]}, headrace.InvalidArgumentError, "'day'"),
        ({"partition_keys": "day"}, headrace.InvalidArgumentError, "'day'"),
        ({"options": {"file.format": "csv"}}, headrace.UnsupportedError, "file.format"),
        ({"options": {"file.compression": "zip"}}, headrace.InvalidArgumentError, "compression"),
        ({"options": {"bucket": 4}}, headrace.InvalidArgumentError, "bucket-key"),
        ({"options": {"clustering.incremental": True}}, headrace.UnsupportedError, "clustering"),
        ({"options": {"data-file.prefix": "../"}}, headrace.InvalidArgumentError, "prefix"),
        ({"options": {"data-file.path-directory": ".."}}, headrace.InvalidArgumentError, "path-"),
        ({"options": {"write-only": "maybe"}}, headrace.InvalidArgumentError, "write-only"),
        ({"options": {"snapshot.num-retained.max": 3}}, headrace.InvalidArgumentError, "retained"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_anything_exists(path, arguments, error, message):
    with pytest.raises(error, match=message):
        headrace.write(path, FRAME, **arguments)
    assert not path.parent.exists()


def test_arguments_for_an_existing_table_hold_for_one_write_or_are_refused(path):
    headrace.write(path, FRAME)
    assert headrace.write(path, FRAME, options={"target-file-row-num": 1}).file_count == 3
    assert headrace.open_table(path).options == {}
    with pytest.raises(headrace.InvalidArgumentError, match="partition keys"):
        headrace.write(path, FRAME, partition_keys=["id"])
    with pytest.raises(headrace.InvalidArgumentError, match="'bucket'"):
        headrace.write(path, FRAME, options={"bucket": 2})


def test_options_decide_where_files_go_and_what_they_are_called(path):
    options = {
        "data-file.path-directory": "data",
        "data-file.prefix": "part-",
        "file.suffix.include.compression": True,
    }
    headrace.write(path, FRAME, options=options)
    assert len(list(path.glob("data/bucket-0/part-*-0.zst.parquet"))) == 1
    assert rows_of(path) == COLUMNS


def test_overwrite_replaces_the_partitions_that_get_rows(path):
    headrace.write(path, {"p": [1, 2], "v": ["a", "b"]}, partition_keys=["p"])
    headrace.write(path, {"p": [2], "v": ["c"]}, mode="overwrite")
    assert rows_of(path) == {"p": [1, 2], "v": ["a", "c"]}
    assert headrace.write(path, [], mode="overwrite").snapshot_id is None
    headrace.write(path, [], mode="overwrite", options={"dynamic-partition-overwrite": False})
    assert rows_of(path) == {"p": [], "v": []}


def test_null_empty_and_blank_partitions_share_a_directory_but_stay_apart(path):
    columns = {"p": [None, "", " ", "a"], "v": [1, 2, 3, 4]}
    headrace.write(path, columns, partition_keys=["p"])
    assert len(list(path.glob("p=__DEFAULT_PARTITION__/bucket-0/*"))) == 3
    assert rows_of(path) == columns


def test_a_writer_cannot_be_reentered_from_its_own_stream(path):
    headrace.write(path, FRAME)
    tx = headrace.open_table(path).transaction()

    def batches():
        yield FRAME
        tx.abort()

    with pytest.raises(headrace.InvalidStateError, match="middle of another call"):
        tx.write(batches())
