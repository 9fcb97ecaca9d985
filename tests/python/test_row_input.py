"""Rows, from lists, generators and DB-API cursors, go wherever frames do."""

import array
import collections
import dataclasses
import datetime as dt
import sqlite3
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import headrace
from headrace import InvalidArgumentError, InvalidDataError

ROWS = [{"id": n, "name": None if n % 3 == 0 else f"é{n}"} for n in range(100)]
Pair = collections.namedtuple("Pair", ["id", "name"])


@dataclasses.dataclass(slots=True)
class Item:
    id: int
    name: str | None


def rows_of(path):
    return headrace.open_table(path).to_arrow().to_pylist()


def types_of(path):
    return {field.name: str(field.type) for field in headrace.open_table(path).fields}


def sqlite_cursor(row_factory=None):
    database = sqlite3.connect(":memory:")
    database.row_factory = row_factory
    database.execute("CREATE TABLE t (id, name)")
    database.executemany("INSERT INTO t VALUES (:id, :name)", ROWS)
    return database.execute("SELECT * FROM t")


def as_dict(cursor, row):
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}


def duckdb_cursor():
    cursor = duckdb.connect().cursor()
    cursor.register("t", pa.Table.from_pylist(ROWS))
    return cursor.execute("SELECT * FROM t")


SOURCES = {
    "dicts": lambda: ROWS,
    "generator": lambda: iter(ROWS),
    "sparse": lambda: ({k: v for k, v in row.items() if v is not None} for row in ROWS),
    "named tuples": lambda: [Pair(**row) for row in ROWS],
    "dataclasses": lambda: (Item(**row) for row in ROWS),
    "itertuples": lambda: pd.DataFrame(ROWS).itertuples(index=False),
    "records": lambda: pd.DataFrame(ROWS).to_dict("records"),
    "sqlite": sqlite_cursor,
    "sqlite rows": lambda: sqlite_cursor(sqlite3.Row),
    "sqlite dicts": lambda: sqlite_cursor(as_dict),
    "sqlite dataclasses": lambda: sqlite_cursor(lambda _, row: Item(*row)),
    "duckdb": duckdb_cursor,
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_rows_go_wherever_frames_do(path, make):
    headrace.write(path, make())
    assert types_of(path) == {"id": "BIGINT", "name": "STRING"}
    table = headrace.open_table(path)
    with table.transaction() as tx:
        tx.write(make())
    builder = table.new_batch_write_builder()
    with builder.new_write() as write, builder.new_commit() as commit:
        write.write_arrow(make())
        commit.commit(write.prepare_commit())
    assert rows_of(path) == ROWS * 3


@pytest.mark.parametrize("source", [name for name in SOURCES if name != "sparse"])
def test_rows_are_merged(path, source):
    headrace.write(path, [{"id": 1, "name": "old"}], primary_keys=["id"])
    summary = headrace.open_table(path).merge(SOURCES[source](), on="id")
    assert (summary.updated_count, summary.inserted_count) == (1, 99)
    assert rows_of(path) == ROWS


@pytest.mark.parametrize("form", [list, iter])
def test_a_key_that_only_some_rows_have_erases_nothing_in_an_edit(path, form):
    stored = [{"id": n, "a": 1, "b": 1} for n in range(40)]
    evolving = {"row-tracking.enabled": True, "data-evolution.enabled": True}
    headrace.write(path, stored, options=evolving)
    table = headrace.open_table(path)
    update = table.new_batch_write_builder().new_update()
    for key, edit in [
        ("id", lambda rows: table.merge(rows, on="id")),
        ("id", lambda rows: update.upsert_by_arrow_with_key(rows, ["id"])),
        ("_ROW_ID", update.update_by_arrow_with_row_id),
        ("_ROW_ID", lambda rows: table.fill(["a", "b"], rows)),
    ]:
        rows = [{key: n, "a": 2, "b": 2} for n in range(39)] + [{key: 39, "a": 2}]
        with pytest.raises(InvalidDataError, match="only one of rows 0 and 39 has column 'b'"):
            edit(form(rows))
    assert rows_of(path) == stored


@pytest.mark.parametrize("form", [list, iter])
def test_no_key_and_no_empty_row_is_dropped(path, form):
    rows = [{}] * 20 + [{"a": 1}] * 500 + [{"b": "x", "a": 1.5}, {"c": {"d": 1}}, {"c": {"e": 2}}]
    headrace.write(path, form(rows))
    assert types_of(path) == {"a": "DOUBLE", "b": "STRING", "c": "ROW<d BIGINT, e BIGINT>"}
    assert [row["a"] for row in rows_of(path)] == [row.get("a") for row in rows]
    assert rows_of(path)[-1] == {"a": None, "b": None, "c": {"d": None, "e": 2}}

    late = [{"a": 1}] * 500 + [{"z": True}]
    with pytest.raises(InvalidDataError, match="'z' is not in the table"):
        headrace.write(path, form(late))
    headrace.write(path, form(late), add_columns=True)
    assert rows_of(path)[-1]["z"] is True
    assert headrace.write(path, form([{}, {}])).row_count == 2


def test_a_generator_may_reuse_its_row_and_what_is_in_it(path):
    def rows():
        row = {"n": 0, "list": [0], "dict": {"a": [0]}, "array": np.zeros(1, "int64")}
        for n in range(50):
            row["n"] = row["list"][0] = row["dict"]["a"][0] = row["array"][0] = n
            yield row

    headrace.write(path, rows())
    assert rows_of(path) == [
        {"n": n, "list": [n], "dict": {"a": [n]}, "array": [n]} for n in range(50)
    ]


def test_a_generator_may_reuse_any_collection(path):
    def rows():
        window, numbers, counts = collections.deque(maxlen=1), array.array("q", [0]), {}
        for n in range(3):
            window.append(n)
            numbers[0] = counts["a"] = n
            yield {"n": n, "window": window, "numbers": numbers, "counts": counts.values()}

    headrace.write(path, rows())
    assert rows_of(path) == [
        {"n": n, "window": [n], "numbers": [n], "counts": [n]} for n in range(3)
    ]


def test_a_list_of_rows_is_refused_whole(path):
    headrace.write(path, pa.schema({"n": pa.int8()}).empty_table())
    with headrace.open_table(path).transaction() as tx:
        with pytest.raises(InvalidDataError, match="column 'n', row 100, value '999'"):
            tx.write([{"n": 1}] * 100 + [{"n": 999}])
        tx.write([{"n": 7}])
    assert rows_of(path) == [{"n": 7}]


@pytest.mark.parametrize("form", [list, iter])
@pytest.mark.parametrize(
    ("last", "message"),
    [
        ({"n": "x"}, "column 'n', row 5000, value 'x': text cannot"),
        ((1,), r"row 5000 is \(1,\), and no dict"),
        (headrace.GenericRow([], [], headrace.RowKind.DELETE), "row 5000 is of the kind DELETE"),
    ],
)
def test_a_bad_row_is_counted_over_the_whole_input(path, form, last, message):
    with pytest.raises(InvalidDataError, match=message):
        headrace.write(path, form([{"n": 1}] * 5000 + [last]))
    assert not path.exists() or not any(path.rglob("*.parquet"))


def test_a_dict_of_lists_is_a_row_once_a_type_says_so(path):
    rows = [{"a": [1, 2], "b": [3, 4]}]
    with pytest.raises(TypeError, match=r"a row or columns.*column_types"):
        headrace.write(path, iter(rows))
    headrace.write(path, rows, column_types={"a": "ARRAY<INT>"})
    headrace.write(path, rows)
    assert rows_of(path) == rows * 2


@pytest.mark.parametrize("form", [list, iter])
def test_rows_of_too_many_keys_are_refused(path, form):
    rows = [{f"{row}.{n}": 1 for n in range(101)} for row in range(100)]
    with pytest.raises(InvalidDataError, match="over 10,000"):
        headrace.write(path, form(rows))


def test_a_cursor_is_fetched_only_a_few_megabytes_ahead(path):
    headrace.write(path, pa.schema({"data": pa.binary()}).empty_table())
    database = sqlite3.connect(":memory:")
    fetched, ahead = [], []
    database.row_factory = lambda _, row: fetched.append(1) or row
    query = """WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t LIMIT 300)
               SELECT zeroblob(100000) AS data FROM t"""
    written = [0]

    def tell(now):
        ahead.append(len(fetched) - written[-1])
        written.append(now.row_count)

    assert headrace.write(path, database.execute(query), progress=tell).row_count == 300
    assert max(ahead) <= 50


def test_a_cursor_without_rows_has_columns_and_one_without_a_query_is_refused(path):
    headrace.write(path, ROWS)
    database = sqlite_cursor().connection
    with pytest.raises(InvalidDataError, match="'other' is not in the table"):
        headrace.write(path, database.execute("SELECT id AS other FROM t WHERE 0"))
    with pytest.raises(InvalidArgumentError, match="no result"):
        headrace.write(path, database.cursor(), mode="overwrite")
    assert rows_of(path) == ROWS


@pytest.mark.parametrize(
    ("row_factory", "message"), [(None, "'id'"), (as_dict, "a name of its own")]
)
def test_two_columns_of_one_name_in_a_cursor_are_refused(path, row_factory, message):
    cursor = sqlite_cursor(row_factory).connection.execute("SELECT id, name AS id FROM t")
    with pytest.raises(headrace.HeadraceError, match=message):
        headrace.write(path, cursor)


def test_duckdbs_cursor_keeps_its_types(path):
    query = "SELECT 1::INT AS n, 1.5::DECIMAL(4, 2) AS d, NULL::DATE AS day, DATE '2026-01-02' AS t"
    headrace.write(path, duckdb.connect().execute(query))
    assert types_of(path) == {"n": "INT", "d": "DECIMAL(4, 2)", "day": "DATE", "t": "DATE"}
    assert rows_of(path) == [{"n": 1, "d": Decimal("1.5"), "day": None, "t": dt.date(2026, 1, 2)}]


@pytest.mark.parametrize("form", [list, iter])
def test_two_fields_of_one_name_in_a_row_are_refused(path, form):
    class JoinedRow(tuple):  # As SQLAlchemy has them.
        _fields = ("id", "id")

    with pytest.raises(InvalidDataError, match="a name of its own"):
        headrace.write(path, form([JoinedRow([1, 2])]))


@pytest.mark.parametrize("form", ["cursor", "pandas", "arrow"])
def test_a_repeated_name_that_is_added_has_a_type_of_its_own(path, form):
    query = """SELECT id AS a, CASE WHEN id > 50 THEN name END AS a, 0.5 AS a_2, id AS a FROM t"""
    cursor = sqlite_cursor().connection.execute(query)
    names = [column[0] for column in cursor.description]
    data = {
        "cursor": lambda: cursor,
        "pandas": lambda: pd.DataFrame(cursor.fetchall(), columns=names, dtype=object),
        "arrow": lambda: [pa.table(list(map(pa.array, zip(*cursor, strict=True))), names=names)],
    }[form]()
    headrace.write(path, {"a": [0]})
    headrace.write(path, data, add_columns=True, column_types={"a_4": "INT"})
    assert types_of(path) == {"a": "BIGINT", "a_3": "STRING", "a_2": "DOUBLE", "a_4": "INT"}
    assert rows_of(path)[-2] == {"a": 98, "a_3": "é98", "a_2": 0.5, "a_4": 98}


class BatchCursor:
    """As ADBC's, whose Arrow reader starts after the batch from which rows were fetched."""

    description = (("id",), ("name",))

    def __init__(self):
        self.rownumber = 0

    def fetchmany(self, count):
        rows = [tuple(row.values()) for row in ROWS[self.rownumber :][:count]]
        self.rownumber += len(rows)
        return rows

    def fetch_record_batch(self):
        return pa.Table.from_pylist(ROWS[64:] if self.rownumber else ROWS).to_reader()


@pytest.mark.parametrize("make", [sqlite_cursor, duckdb_cursor, BatchCursor])
def test_a_cursor_that_was_partly_fetched_gives_all_of_the_rest(path, make):
    cursor = make()
    cursor.fetchmany(3)
    headrace.write(path, cursor)
    assert rows_of(path) == ROWS[3:]


def test_a_cursor_of_a_duckdb_that_could_skip_rows_is_refused(path, monkeypatch):
    monkeypatch.setattr(duckdb, "__version__", "1.5.6")
    with pytest.raises(InvalidArgumentError, match=r"pass connection\.sql"):
        headrace.write(path, duckdb_cursor())
    assert headrace.write(path, duckdb.connect().sql("SELECT 1 AS n")).row_count == 1
