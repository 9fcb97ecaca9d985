"""write_row, and the Python values that it takes."""

import collections
import datetime as dt
import random
import re
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import headrace

ZONED = pa.timestamp("us", "UTC")
NANOS = "2026-01-01T00:00:00.000000001"


def table_of(path, **types):
    headrace.write(path, pa.schema(types).empty_table())
    return headrace.open_table(path)


def maybe(strategy):
    return st.none() | strategy


PROPERTIES = {
    "flag": (pa.bool_(), st.booleans()),
    "integer": (pa.int64(), st.integers(-(2**63), 2**63 - 1)),
    "real": (pa.float64(), st.floats(allow_nan=False)),
    "decimal": (pa.decimal128(38, 9), st.decimals(-(10**18), 10**18, places=9)),
    "text": (pa.string(), st.text()),
    "bytes": (pa.binary(), st.binary()),
    "date": (pa.date32(), st.dates()),
    "wall": (pa.timestamp("us"), st.datetimes()),
    "list": (pa.list_(pa.string()), st.lists(maybe(st.text()), max_size=3)),
    "row": (pa.struct({"x": pa.int8()}), st.fixed_dictionaries({"x": maybe(st.integers(-9, 9))})),
}


@given(
    st.lists(st.fixed_dictionaries({k: maybe(v) for k, (_, v) in PROPERTIES.items()}), max_size=9)
)
def test_rows_come_back_as_they_went_in(tmp_path_factory, rows):
    table = table_of(tmp_path_factory.mktemp("t"), **{k: t for k, (t, _) in PROPERTIES.items()})
    with table.transaction() as tx:
        for row in rows:
            tx.write_row(row)
    assert table.to_arrow().to_pylist() == rows


@pytest.mark.parametrize(
    ("column_type", "given_value", "stored"),
    [
        (pa.int8(), 3.0, 3),
        (pa.int8(), np.int64(3), 3),
        (pa.int8(), pd.NA, None),
        (pa.bool_(), np.True_, True),
        (pa.float32(), 0.1, np.float32(0.1)),
        (pa.float64(), Decimal("0.1"), 0.1),
        (pa.decimal128(5, 2), 0.1, Decimal("0.10")),
        (pa.decimal128(5, 2), Decimal("1E+2"), Decimal("100.00")),
        (pa.decimal128(30, 0), 2**70, Decimal(2**70)),
        (pa.binary(), bytearray(b"x"), b"x"),
        (pa.time32("ms"), dt.time(1, 2, 3, 4000), dt.time(1, 2, 3, 4000)),
        (ZONED, dt.datetime(1970, 1, 1, 9, tzinfo=ZoneInfo("Asia/Tokyo")), 0),
        (ZONED, pd.Timestamp("1970-01-01T09:00+09:00"), 0),
        (ZONED, pd.NaT, None),
        (pa.timestamp("ns"), pd.Timestamp(NANOS), pd.Timestamp(NANOS)),
        (pa.timestamp("ns"), np.datetime64(NANOS), pd.Timestamp(NANOS)),
        (pa.list_(pa.float32(), 2), np.array([0.1, 2], "float32"), [np.float32(0.1), 2]),
        (pa.map_(pa.int8(), pa.string()), {1: "a"}, [(1, "a")]),
        (pa.map_(pa.int8(), pa.string()), [(1, None)], [(1, None)]),
        (pa.struct({"a": pa.int8(), "b": pa.int8()}), (1, 2), {"a": 1, "b": 2}),
    ],
)
def test_values_are_fitted_where_nothing_is_lost(path, column_type, given_value, stored):
    table = table_of(path, c=column_type)
    with table.transaction() as tx:
        tx.write_row([given_value])
    assert table.to_arrow()["c"][0] == pa.scalar(stored, column_type)


@pytest.mark.parametrize(
    ("column_type", "value"),
    [
        (pa.int8(), 128),
        (pa.int8(), 1.5),
        (pa.int8(), True),
        (pa.int8(), "1"),
        (pa.int64(), 2**63),
        (pa.int64(), float("nan")),
        (pa.int64(), np.timedelta64(1, "ns")),
        (pa.int64(), object()),
        (pa.float32(), 1 / 3),
        (pa.float64(), 2**53 + 1),
        (pa.decimal128(3, 2), Decimal("0.001")),
        (pa.decimal128(3, 2), 10),
        (pa.decimal128(3, 2), Decimal("NaN")),
        (pa.string(), b"bytes"),
        (pa.string(), "\ud800"),
        (pa.date32(), dt.datetime(2026, 1, 1, 12)),
        (pa.time32("ms"), dt.time(0, 0, 0, 1)),
        (pa.timestamp("ms"), dt.datetime(2026, 1, 1, microsecond=1)),
        (pa.timestamp("us"), pd.Timestamp(NANOS)),
        (pa.timestamp("ns"), dt.datetime(9999, 1, 1)),
        (ZONED, dt.datetime(2026, 1, 1)),
        (pa.list_(pa.float32(), 2), [1.0]),
        (pa.list_(pa.float32(), 2), [1.0, None]),
        (pa.map_(pa.int8(), pa.int8()), {None: 1}),
    ],
)
def test_a_value_that_does_not_fit_is_refused_at_once_and_alone(path, column_type, value):
    table = table_of(path, id=pa.int8(), c=column_type)
    with table.transaction() as tx:
        tx.write_row([1, None])
        with pytest.raises(headrace.InvalidDataError, match="column 'c'"):
            tx.write_row([2, value])
        tx.write_row({"id": 3})
    assert table.to_arrow().to_pydict() == {"id": [1, 3], "c": [None, None]}


def test_generic_rows_match_by_name_and_must_be_inserts(path):
    table = table_of(path, a=pa.int8(), b=pa.int8())
    with table.transaction() as tx:
        tx.write_row(headrace.GenericRow([1, 2], table.fields[::-1]))
        with pytest.raises(headrace.InvalidDataError, match="DELETE"):
            tx.write_row(headrace.GenericRow([1, 2], table.fields, headrace.RowKind.DELETE))
        with pytest.raises(headrace.InvalidDataError, match="1 values for 2 columns"):
            tx.write_row([1])
        with pytest.raises(headrace.InvalidDataError, match="'z' is not in the table"):
            tx.write_row({"z": 1})
    assert table.to_arrow().to_pylist() == [{"a": 2, "b": 1}]


def test_named_tuples_match_by_name(path):
    table = table_of(path, a=pa.int8(), b=pa.int8())
    with table.transaction() as tx:
        tx.write_row(next(pd.DataFrame({"b": [1], "a": [2]}).itertuples(index=False)))
    assert table.to_arrow().to_pylist() == [{"a": 2, "b": 1}]


def test_a_partition_value_is_checked_with_its_row(path):
    headrace.write(path, {"p": ["a"]}, partition_keys=["p"])
    with headrace.open_table(path).transaction() as tx:
        with pytest.raises(headrace.InvalidDataError, match=re.escape("row 0: column 'p'")):
            tx.write_row(["x" * 300])
        tx.write_row(["b"])
    assert tx.summary.row_count == 1


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_integers_are_taken_up_to_their_bounds_and_no_further(path, bits):
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1
    table = table_of(path, c=getattr(pa, f"int{bits}")())
    with table.transaction() as tx:
        for inside, outside in ((low, low - 1), (high, high + 1)):
            tx.write_row([inside])
            with pytest.raises(headrace.InvalidDataError, match="column 'c'"):
                tx.write_row([outside])
    assert table.to_arrow()["c"].to_pylist() == [low, high]


@pytest.mark.parametrize("primary_keys", [[], ["id"]])
def test_rows_of_every_form_give_what_a_frame_of_them_gives(tmp_path, primary_keys):
    class Cells(list):
        pass

    draw = random.Random(1)
    words = ["", "a", "é", "plain text of some length", "plain until the very énd", None]
    rows = [{"id": n, "a": draw.choice(words), "b": draw.choice(words)} for n in range(9000)]
    frame = pa.Table.from_pylist(rows)
    headrace.write(tmp_path / "frame", frame, primary_keys=primary_keys)
    headrace.write(tmp_path / "rows", frame.slice(0, 0), primary_keys=primary_keys)
    table = headrace.open_table(tmp_path / "rows")
    forms = [
        dict,
        lambda row: dict(reversed(row.items())),
        lambda row: {name: value for name, value in row.items() if value is not None},
        lambda row: list(row.values()),
        lambda row: tuple(row.values()),
        lambda row: Cells(row.values()),
        lambda row: headrace.GenericRow(list(row.values()), table.fields),
    ]
    with table.transaction() as tx:
        for row in rows:
            tx.write_row(draw.choice(forms)(row))
    expected = headrace.open_table(tmp_path / "frame").to_arrow()
    assert table.to_arrow().sort_by("id") == expected.sort_by("id")


def test_a_row_that_shrinks_while_it_is_converted_is_refused(path):
    class Clearing(collections.UserList):
        def __iter__(self):
            row.clear()
            return iter([1])

    table = table_of(path, a=pa.list_(pa.int8()), b=pa.string())
    row = [Clearing(), "text"]
    with table.transaction() as tx, pytest.raises(headrace.InvalidDataError, match="1 values for"):
        tx.write_row(row)
