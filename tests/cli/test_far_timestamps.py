"""INT96 and ORC hold nanoseconds in any year. Arrow's nanoseconds reach from 1677 to 2262."""

import datetime as dt
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import headrace

MICROS, NANOS = pa.timestamp("us"), pa.timestamp("ns")
FAR = [dt.datetime.max, dt.datetime.min, None, dt.datetime(2026, 3, 5, 14, 30)]


def write_int96(table, file):
    pq.write_table(
        table, file, use_deprecated_int96_timestamps=True, store_schema=False, row_group_size=3
    )


@pytest.fixture(params=[write_int96, orc.write_table], ids=["int96", "orc"])
def load(request, path, tmp_path):
    """Returns a function that saves each table as a file, loads those, and reads the result."""

    def load(*tables):
        files = [tmp_path / f"input-{n}" for n in range(len(tables))]
        for table, file in zip(tables, files, strict=True):
            request.param(table, file)
        headrace.write_files(path, files)
        return headrace.open_table(path).to_arrow()

    return load


def test_far_timestamps_load_as_they_are(load):
    chance = random.Random(3)
    times = FAR + [dt.datetime.min + chance.random() * dt.timedelta(3_650_000) for _ in range(99)]
    table = pa.table({"t": pa.array(times, MICROS)})
    assert load(table) == table


def test_only_a_far_leaf_gives_up_nanoseconds(load):
    kind = pa.struct({"fine": NANOS, "m": pa.map_(pa.string(), pa.list_(MICROS)), "last": NANOS})
    row = {"fine": 1, "m": [("a", FAR)], "last": 2**63 - 1}
    table = pa.table({"t": pa.array([7, None], NANOS), "r": pa.array([None, row], kind)})
    assert load(table).equals(table)


@pytest.mark.parametrize("order", [1, -1])
def test_one_far_file_decides_for_a_new_table(load, order):
    kind = pa.list_(pa.struct({"to": MICROS, "fine": NANOS}))
    tables = [pa.table({"c": pa.array([[{"to": t, "fine": 1}]], kind)}) for t in FAR[::order]]
    assert load(*tables).equals(pa.concat_tables(tables))


def test_a_column_of_nanoseconds_refuses_the_row(load, path):
    headrace.write(path, pa.schema({"t": NANOS}).empty_table())
    with pytest.raises(headrace.InvalidDataError, match=r"'t', row 4, .*9999-12-31.*1677 to 2262"):
        load(pa.table({"t": pa.array([FAR[3]] * 3 + FAR, MICROS)}))


def test_a_column_that_no_unit_holds_is_refused(path, save):
    file = save("", "input.parquet")
    table = pa.table({"t": pa.array(FAR[:1], MICROS)})
    pq.write_table(table, file, use_deprecated_int96_timestamps=True, compression="none")
    last_micro, last_nano = ((86_400 * 10**9 - n).to_bytes(8, "little") for n in (1000, 1))
    file.write_bytes(file.read_bytes().replace(last_micro, last_nano))
    with pytest.raises(headrace.InvalidDataError, match=r"'t' holds 9999-12-31 23:59:59.9{9}, "):
        headrace.write_files(path, file)


@pytest.mark.parametrize("year", [-5000, 40_000])
def test_int96_beyond_its_limits_is_refused(path, save, year):
    file = save("", "input.parquet")
    write_int96(pa.table({"t": pa.array([(year - 1970) * 31_556_952], pa.timestamp("s"))}), file)
    with pytest.raises(headrace.InvalidDataError, match="only for the years -4712 to 36,000"):
        headrace.write_files(path, file)
