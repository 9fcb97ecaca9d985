"""Python's objects become columns as they are, or a message shows the row and the value."""

import dataclasses
import datetime as dt
import io
import re
import uuid
import zoneinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import headrace
from headrace import InvalidArgumentError, InvalidDataError, _new_columns

ID = uuid.UUID(int=5)
DAY = dt.date(2026, 3, 5)
MORNING = dt.datetime(2026, 3, 5, 8)
MANY_KEYS = [{f"k{n}": None if n == 7 else n} for n in range(1100)]


@dataclasses.dataclass
class Point:
    x: int
    y: int


def column_of(path, name="c"):
    return headrace.open_table(path).to_arrow()[name].to_pylist()


def type_of(path, name="c"):
    types = {field.name: str(field.type) for field in headrace.open_table(path).fields}
    return types[name].replace(" NOT NULL,", ",")  # Of a map's keys.


def as_pairs(dicts):
    return [list(value.items()) for value in dicts]


def as_columns(values):
    return {"c": values}


def as_pandas(values):
    return pd.DataFrame({"c": pd.Series(values, dtype=object)})


def as_rows(values):
    return ({"id": n, "c": value} for n, value in enumerate(values))


def as_chunks(values):
    size = 1 + len(values) // 5
    return (as_pandas(values[start : start + size]) for start in range(0, len(values), size))


FORMS = pytest.mark.parametrize("form", [as_columns, as_pandas, as_rows, as_chunks])


@FORMS
@pytest.mark.parametrize(
    ("values", "column_type", "stored"),
    [
        (MANY_KEYS, "MAP<STRING, BIGINT>", as_pairs(MANY_KEYS)),
        (
            [[d] for d in MANY_KEYS],
            "ARRAY<MAP<STRING, BIGINT>>",
            [[p] for p in as_pairs(MANY_KEYS)],
        ),
        ([{}, {1: "a"}, None, {}], "MAP<BIGINT, STRING>", [[], [(1, "a")], None, []]),
        ([{}, {"a": 1}, {}], "ROW<a BIGINT>", [{"a": None}, {"a": 1}, {"a": None}]),
        ([Point(1, 2), None], "ROW<x BIGINT, y BIGINT>", [{"x": 1, "y": 2}, None]),
        ([ID, "text", None], "STRING", [str(ID), "text", None]),
        ([{"ids": [ID]}], "ROW<ids ARRAY<STRING>>", [{"ids": [str(ID)]}]),
        ([pd.NaT, pd.Timestamp(MORNING), pd.NA], "TIMESTAMP(6)", [None, MORNING, None]),
        ([pd.NA, 1, np.datetime64("NaT")], "BIGINT", [None, 1, None]),
        ([[pd.NA, "a"], [pd.NaT]], "ARRAY<STRING>", [[None, "a"], [None]]),
        ([np.nan] * 20 + ["a", np.nan], "STRING", [None] * 20 + ["a", None]),
        ([None, 1, 2.5, 3], "DOUBLE", [None, 1, 2.5, 3]),
        ([1, Decimal("1.5"), Decimal("1.255")], "DECIMAL(38, 3)", [1, 1.5, Decimal("1.255")]),
        ([np.float32(1)] * 16 + [0.1], "DOUBLE", [1] * 16 + [0.1]),
        ([1, 2**70], "DECIMAL(38, 0)", [1, 2**70]),
        ([np.array([1, 2]), [0.5], None], "ARRAY<DOUBLE>", [[1, 2], [0.5], None]),
    ],
)
def test_a_new_column_has_one_type_however_its_objects_come(
    path, form, values, column_type, stored
):
    headrace.write(path, form(values))
    assert (type_of(path), column_of(path)) == (column_type, stored)
    headrace.write(path, form(values))
    assert column_of(path) == stored * 2


@FORMS
def test_empty_dicts_are_empty_maps(path, form):
    with pytest.warns(UserWarning, match="only nulls"):
        headrace.write(path, form([{}, None, {}]))
    headrace.write(path, form([{"a": "b"}, {}]))
    assert type_of(path) == "MAP<STRING, STRING>"
    assert column_of(path) == [[], None, [], [("a", "b")], []]


@FORMS
@pytest.mark.parametrize(
    ("column_type", "values", "stored"),
    [
        ("MAP<STRING, INT>", [{"a": 1, "c": 3}, [("a", 4)]], [[("a", 1), ("c", 3)], [("a", 4)]]),
        ("MAP<STRING, STRING>", [{ID: ID}], [[(str(ID), str(ID))]]),
        ("MAP<STRING, INT>", [[{"key": "a", "value": 1}]], [[("a", 1)]]),
        ("MULTISET<STRING>", [{"a": 2}], [[("a", 2)]]),
        ("ROW<a INT, b INT>", [{}, None], [{"a": None, "b": None}, None]),
        ("BINARY(16)", [ID], [ID.bytes]),
        ("FLOAT", [0.1, 2], [np.float32(0.1), 2]),
        ("DECIMAL(25, 0)", [2**70, -1], [2**70, -1]),
        ("DECIMAL(38, 18)", [19.99, -1e-7, None], [Decimal("19.99"), Decimal("-1e-7"), None]),
        ("DECIMAL(25, 0)", [2.0**70], [2**70]),
        ("DATE", [np.nan], [None]),
    ],
)
def test_objects_follow_the_type_that_a_column_has(path, form, column_type, values, stored):
    headrace.write(path, form(values), column_types={"c": column_type})
    headrace.write(path, form(values))
    assert column_of(path) == stored * 2


@pytest.mark.parametrize("form", [as_columns, as_rows])
def test_nan_stays_among_numbers(path, form):
    headrace.write(path, form([np.nan] * 16 + [1]))
    assert list(map(str, column_of(path))) == ["nan"] * 16 + ["1.0"]


@pytest.mark.parametrize(
    ("value", "column_type"), [(Decimal("1.5"), "DECIMAL(38, 1)"), (2**60 + 1, "BIGINT")]
)
def test_the_gaps_of_a_join_make_no_floats_of_the_objects_in_pandas(path, value, column_type):
    frame = pd.DataFrame({"c": [value], "nested": [[value, np.nan]]}, dtype=object).reindex([0, 1])
    for _ in ("new", "existing"):
        headrace.write(path, frame)
    assert (type_of(path), column_of(path)) == (column_type, [value, None] * 2)
    assert column_of(path, "nested") == [[value, None], None] * 2


def test_a_narrow_float_in_a_decimal_has_its_printed_digits(path):
    headrace.write(path, {"c": np.array([19.99], "float32")}, column_types={"c": "DECIMAL(38, 18)"})
    assert column_of(path) == [Decimal("19.99")]


def test_a_decimal_does_not_wrap_when_the_frames_of_a_merge_are_joined(path):
    headrace.write(path, {"id": [1], "c": [0]}, column_types={"c": "DECIMAL(38, 20)"})
    frames = [pd.DataFrame({"id": [n], "c": [Decimal(c)]}) for n, c in enumerate(["1e32", "1e-20"])]
    with pytest.raises(InvalidDataError, match="column 'c'"):
        headrace.open_table(path).merge(frames, on="id")
    assert column_of(path) == [0]


def test_arrows_uuids_go_into_text_and_binary(path):
    uuids = pa.array([None, None, ID.bytes], pa.uuid())[1:]
    lists = pa.ListArray.from_arrays([0, 0, 2], uuids)
    types = {"c": "STRING", "lists": "ARRAY<VARCHAR(36)>"}
    headrace.write(path, pa.table({"c": uuids, "lists": lists, "raw": uuids}), column_types=types)
    assert column_of(path) == [None, str(ID)]
    assert column_of(path, "lists") == [[], [None, str(ID)]]
    assert column_of(path, "raw") == [None, ID.bytes]


def test_a_uuid_is_text_in_a_single_row_too(path):
    headrace.write(path, {"c": ["a"]})
    with headrace.open_table(path).transaction() as tx:
        tx.write_row([ID])
    assert column_of(path) == ["a", str(ID)]


def test_times_of_several_zones_keep_their_instants(path):
    repeated = dt.datetime(2026, 10, 25, 2, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
    odd_zone = dt.timezone(dt.timedelta(seconds=3208))
    values = [MORNING.replace(tzinfo=odd_zone), repeated, repeated.replace(fold=1)]
    headrace.write(path, {"c": values})
    assert column_of(path) == [value.astimezone(dt.UTC) for value in values]


@FORMS
@pytest.mark.parametrize(
    ("good", "bad", "shown"),
    [
        (DAY, 46086, "46086: a number"),
        (MORNING, 46086, "46086: a number"),
        (dt.time(1), 46086, "46086: a number"),
        (46086, DAY, "datetime.date(2026, 3, 5): a date"),
        ("待机", 46, "46: a number"),
        ("a", b"b", "b'b': bytes"),
        (1.5, True, "True: a boolean"),
        (1, 10**40, f"{10**40}"),
        (Decimal(1), Decimal("Infinity"), "Decimal('Infinity'): a DECIMAL holds only finite"),
        ("a", "\ud800", r"'\ud800'"),
        (1, range, "<class 'range'>"),
        ([1, 2], [3, "x"], "'x': text"),
        ([1, 2], "ab", "'ab': text"),
        ({"a": [DAY]}, {"a": [DAY, 5]}, "5: a number"),
        ({1: 1}, {None: 1}, "{None: 1}: a map's key"),
        (dt.time(1), dt.time(1, tzinfo=dt.UTC), "datetime.time(1, 0, tzinfo"),
    ],
)
def test_a_message_shows_the_row_and_the_value_that_were_given(path, form, good, bad, shown):
    with pytest.raises(InvalidDataError) as caught:
        headrace.write(path, form([good] * 40 + [bad, good]))
    assert re.match(f"column 'c', row 40, value '?{re.escape(shown)}", str(caught.value))


@FORMS
@pytest.mark.parametrize(
    ("column_type", "good", "bad", "shown"),
    [
        ("DATE", DAY, 46086, "46086: a number cannot be stored in a column of DATE"),
        ("BIGINT", 1, 2**64, f"'{2**64}': the value does not fit BIGINT"),
        ("DOUBLE", 0.5, 2**53 + 1, f"'?{2**53 + 1}"),
        ("FLOAT", 0.1, 0.123456789012, "'0.123456789012': the value does not fit FLOAT"),
        ("ROW<a INT>", (1,), (1, 2), r"\(1, 2\): it is no row of the fields \['a'\]"),
        ("ROW<a INT, b INT>", (1, 2), {1, 2}, r"\{1, 2\}: it is no row"),
        ("DECIMAL(38, 1)", 0.5, 0.25, "'0.25': the value does not fit"),
        ("DECIMAL(38, 0)", 1.0, 1e39, ".*: the value does not fit"),
        ("DECIMAL(38, 0)", 1.0, np.inf, "'inf': the value does not fit"),
        ("MAP<STRING, INT>", {ID: 1}, {ID: 1, str(ID): 2}, ".*two of its keys"),
        ("MAP<FLOAT, INT>", {0.1: 1}, {0.1: 1, float(np.float32(0.1)): 2}, ".*two of its keys"),
        ("MAP<STRING, STRING>", {}, ["ab"], r"\['ab'\]: it is neither"),
    ],
)
def test_the_value_that_does_not_fit_the_type_is_blamed(path, form, column_type, good, bad, shown):
    with pytest.raises(InvalidDataError, match=f"column 'c', row 0, value {shown}"):
        headrace.write(path, form([bad] + [good] * 40), column_types={"c": column_type})


def test_values_past_the_limits_are_refused(path):
    endless = []
    endless.append(endless)
    deep = 1
    for _ in range(32):
        deep = [deep]
    wide = {f"a{n}": {f"b{m}": 1 for m in range(1000)} for n in range(11)}
    for value, message in [(endless, "nests"), (deep, "at most 32 deep"), (wide, "over 10,000")]:
        with pytest.raises(InvalidDataError, match=f"column 'c'.*{message}"):
            headrace.write(path, {"c": [value]})
    headrace.write(path, {"c": deep})
    assert column_of(path) == deep


def test_chunks_of_read_csv_give_the_table_of_the_whole_file(path):
    lines = ["1,,,,1", "2,,,,2", "3,x,True,2026-01-02,2.5", "4,,,,", "5,,False,,7", "6,,True,,8"]
    text = "\n".join(["id,note,flag,day,n", *lines])
    whole = path.with_name("whole")
    headrace.write(whole, pd.read_csv(io.StringIO(text), parse_dates=["day"]))
    for _ in ("new", "existing"):
        headrace.write(path, pd.read_csv(io.StringIO(text), parse_dates=["day"], chunksize=2))
    expected = headrace.open_table(whole).to_arrow()
    assert headrace.open_table(path).to_arrow() == pa.concat_tables([expected] * 2)
    chunks = pd.read_csv(io.StringIO(text), usecols=["id", "note", "n"], chunksize=2)
    assert headrace.open_table(whole).merge(chunks, on="id").updated_count == 6
    assert headrace.open_table(whole).to_arrow().sort_by("id") == expected


def test_numbers_and_then_text_in_read_csv_name_the_way_out(path):
    chunks = pd.read_csv(io.StringIO("c\n007\n8\nA1\n"), chunksize=2)
    with pytest.raises(InvalidDataError, match=r"column 'c'.* row 2 .*read_csv's dtype"):
        headrace.write(path, chunks)


def test_frames_that_wait_for_their_types_may_share_a_buffer(path):
    def frames():
        buffer = np.zeros(2)
        for n in range(3):
            buffer[:] = n
            yield pd.DataFrame({"c": buffer}, copy=False)

    headrace.write(path, frames())
    assert column_of(path) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("first", "last", "column_type"),
    [
        ({"c": 1}, {"c": 1.5}, "DOUBLE"),
        ({"c": Decimal("1.5")}, {"c": Decimal("1.55")}, "DECIMAL(10, 2)"),
        ({"c": None}, {"c": 1}, "INT"),
        ({}, {"c": 1}, "INT"),
        ({"c": {"a": 1}}, {"c": {"a": 1, "b": 2}}, "ROW<a INT, b INT>"),
    ],
)
@pytest.mark.filterwarnings("ignore:column 'c' has only nulls")
def test_a_change_after_the_first_rows_names_a_way_out_that_works(
    path, monkeypatch, first, last, column_type
):
    monkeypatch.setattr(_new_columns, "_MAX_ROWS_AHEAD", 50)
    rows = [{"id": 1, **row} for row in [first] * 400 + [last]]
    with pytest.raises(InvalidDataError, match=r"'c'.*column_types"):
        headrace.write(path, iter(rows))
    with pytest.raises(InvalidArgumentError, match="'typo', which no row has"):
        headrace.write(path, iter(rows), column_types={"c": column_type, "typo": "INT"})
    headrace.write(path, iter(rows), column_types={"c": column_type})
    assert column_of(path)[-1] == last["c"]


@pytest.mark.parametrize(
    "item", [{"c": dict.fromkeys(map(str, range(100)), True)}, pd.DataFrame({"c": [1]})]
)
def test_the_wait_for_types_counts_dicts_and_small_frames(path, monkeypatch, item):
    monkeypatch.setattr(_new_columns, "_MAX_BYTES_AHEAD", 100_000)
    items = iter([item] * 1000)
    with pytest.raises(ZeroDivisionError):
        headrace.write(path, items, progress=lambda _: 1 / 0)
    assert len(list(items)) > 900


def test_a_given_partition_is_not_awaited_from_later_rows(path):
    frames = [pa.table({"id": [n]}) for n in range(2)]
    headrace.write(path, frames, partition={"c": "2026-03-05"}, column_types={"c": "DATE"})
    assert column_of(path) == [DAY, DAY]


def nullable(values):
    return st.none() | values


SCALARS = [st.integers(-(2**63), 2**63 - 1), st.text(), st.dates(), st.datetimes(), st.binary()]
SHAPES = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: (
        inner.map(lambda item: st.lists(nullable(item), max_size=3))
        | st.tuples(inner, inner).map(
            lambda pair: st.fixed_dictionaries({"a": nullable(pair[0]), "b": nullable(pair[1])})
        )
    ),
    max_leaves=4,
)


@pytest.mark.filterwarnings("ignore:column 'c' has only nulls")
@settings(max_examples=30)
@given(SHAPES.flatmap(lambda shape: st.lists(nullable(shape), min_size=1, max_size=8)))
def test_nested_objects_come_back_as_they_were(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("nested") / "table"
    headrace.write(path, as_chunks(values))
    assert column_of(path) == values
