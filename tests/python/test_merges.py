"""How a merge matches keys, takes its clauses, and refuses a source."""

import math

import pandas as pd
import pyarrow as pa
import pytest

import headrace
from headrace import (
    CommitConflictError,
    EditSummary,
    GenericRow,
    InvalidArgumentError,
    InvalidDataError,
    SchemaChange,
    WhenMatched,
    WhenNotMatched,
    lit,
    source_col,
)

SCHEMA = pa.schema([("id", pa.int32()), pa.field("name", pa.string(), False), ("n", pa.int64())])


@pytest.fixture
def table(path):
    headrace.write(path, pa.table([[1, 2, 2, None], list("abcd"), [10, 20, 30, 40]], schema=SCHEMA))
    return headrace.open_table(path)


def rows_of(table):
    return sorted((tuple(row.values()) for row in table.to_arrow().to_pylist()), key=repr)


def run(table, method, *arguments, **settings):
    builder = table.new_batch_write_builder()
    builder.new_commit().commit(getattr(builder.new_update(), method)(*arguments, **settings))


def test_every_match_gets_the_columns_of_the_source_and_a_null_matches_nothing(table):
    source = pd.DataFrame({"name": ["x", "y", "z"], "id": [2, 3, None]})
    assert table.merge(source, on="id") == EditSummary(2, 0, 2, 2)
    assert rows_of(table) == [
        (1, "a", 10),
        (2, "x", 20),
        (2, "x", 30),
        (3, "y", None),
        (None, "d", 40),
        (None, "z", None),
    ]


def test_keys_may_have_other_names_and_a_column_may_be_for_a_condition_alone(table):
    table.merge(
        iter([pa.table({"key": [1], "op": ["gone"]}), pa.table({"key": [7], "op": ["it's new"]})]),
        on={"id": "key"},
        when_matched=[WhenMatched.delete("s.op = 'gone'")],
        when_not_matched=[
            WhenNotMatched({"name": "s.op", "n": source_col("key")}, "s.op = 'it''s new'")
        ],
    )
    assert rows_of(table) == [(2, "b", 20), (2, "c", 30), (7, "s.op", 7), (None, "d", 40)]


def test_a_default_is_for_new_rows_alone(table):
    table = table.alter([SchemaChange.update_column_default_value("n", "5")])
    table.merge({"id": [1, 3], "name": ["x", "y"], "n": [None, None]}, on="id")
    table.merge({"id": [4], "name": ["z"]}, on="id")
    assert {(1, "x", None), (3, "y", 5), (4, "z", 5)} < set(rows_of(table))


@pytest.mark.parametrize("count", [2, 20_000])
def test_float_keys_match_as_in_java(path, count):
    headrace.write(path, {"key": [math.nan, 0.0, -0.0], "n": [0, 0, 0]})
    table = headrace.open_table(path)
    keys = [-math.nan, -0.0, *map(float, range(1, count))]
    table.merge({"key": keys, "n": [1] * len(keys)}, on="key", when_not_matched=[])
    assert table.to_arrow()["n"].to_pylist() == [1, 0, 1]


def test_a_merge_into_an_empty_table_inserts(path):
    headrace.write(path, SCHEMA.empty_table())
    table = headrace.open_table(path)
    assert table.merge(SCHEMA.empty_table(), on="id") == EditSummary(None, 0, 0, 0)
    assert table.merge({"id": [1], "name": ["a"]}, on="id").inserted_count == 1


@pytest.mark.parametrize(
    ("source", "settings", "error", "message"),
    [
        ({"id": [5, 1, 5], "n": [1, 2, 3]}, {}, InvalidDataError, "rows 0 and 2 .* 'id' = 5"),
        ({"id": [1, 1.5]}, {}, InvalidDataError, "column 'id', row 1"),
        ({"id": [9, 1], "name": ["x", None]}, {}, InvalidDataError, "column 'name', row 1"),
        ({"id": [1, 9], "n": [1, 2]}, {}, InvalidDataError, "row 1 .* no value for column 'name'"),
        ({"name": ["x"]}, {}, InvalidDataError, "source: column 'id' is missing"),
        ({"id": [1], "nme": ["x"]}, {}, headrace.ColumnNotExistException, "'nme'"),
        (
            {"id": [1], "nme": ["x"]},
            {"when_matched": [WhenMatched.update("*", "s.id > 0")]},
            headrace.ColumnNotExistException,
            "'nme'",
        ),
        (
            {"id": [1], "name": ["x"]},
            {"when_matched": [WhenMatched.delete("s.name = t.nme")]},
            headrace.ColumnNotExistException,
            r"'t\.nme'",
        ),
        (
            {"id": [1], "name": ["x"]},
            {"when_matched": [WhenMatched.delete("s.name = name")]},
            headrace.ColumnNotExistException,
            "no column 'name'",
        ),
        ({"id": [1]}, {"on": []}, InvalidArgumentError, "names no column"),
        (
            {"id": [1]},
            {"when_matched": [WhenMatched.delete()] * 2},
            InvalidArgumentError,
            "never apply",
        ),
        (
            {"id": [1]},
            {"when_matched": [WhenMatched.delete("s.id = t.name")]},
            InvalidArgumentError,
            "cannot be compared",
        ),
        (
            {"id": [1]},
            {"when_not_matched": [WhenNotMatched("*", "t.n = 1")]},
            headrace.ColumnNotExistException,
            r"'t\.n'",
        ),
    ],
)
def test_a_bad_merge_leaves_no_file(table, path, files_in, source, settings, error, message):
    before = files_in(path)
    with pytest.raises(error, match=message):
        table.merge(source, **({"on": "id"} | settings))
    assert files_in(path) == before


@pytest.mark.parametrize("primary_keys", [[], ["id"]])
def test_racing_merges_insert_a_key_once(path, primary_keys):
    headrace.write(path, {"id": [1], "n": [0]}, primary_keys=primary_keys)
    table = headrace.open_table(path)
    builder = table.new_batch_write_builder()
    same, other = (
        builder.new_update().upsert_by_arrow_with_key({"id": [id_], "n": [1]}, ["id"])
        for id_ in (2, 3)
    )
    table.merge({"id": [2], "n": [2]}, on="id")
    with pytest.raises(CommitConflictError, match="the same keys"):
        builder.new_commit().commit(same)
    builder.new_commit().commit(other)
    assert rows_of(table) == [(1, 0), (2, 2), (3, 1)]


def test_an_upsert_takes_the_last_row_of_a_key_and_matches_nulls(table):
    source = {"id": [None, 7, 7, 1], "name": list("wxyz"), "n": [1, 2, 3, 4]}
    builder = table.new_batch_write_builder()
    update = builder.new_update().with_update_type(["n"])
    builder.new_commit().commit(update.upsert_by_arrow_with_key(source, ["id"]))
    run(table, "upsert_by_key", GenericRow([2, "both", 0], table.fields), ["id"])
    assert rows_of(table) == [
        (1, "a", 4),
        (2, "both", 0),
        (2, "both", 0),
        (7, "y", 3),
        (None, "d", 1),
    ]


def test_an_upsert_matches_within_a_partition(path):
    headrace.write(path, {"id": [1], "day": ["mon"], "n": [0]}, partition_keys="day")
    table = headrace.open_table(path)
    run(table, "upsert_by_key", [{"id": 1, "day": day, "n": 1} for day in ("mon", "tue")], ["id"])
    assert rows_of(table) == [(1, "mon", 1), (1, "tue", 1)]


def test_merge_into_follows_sql_on_repeated_keys(table):
    clauses = {
        "on": ["id"],
        "when_matched": [WhenMatched.update({"n": "s.amount", "name": lit("s.amount")})],
        "when_not_matched": [WhenNotMatched({"name": "new"})],
    }
    with pytest.raises(InvalidDataError, match="rows 0 and 1 of the source"):
        run(table, "merge_into", {"id": [1, 1], "amount": [1, 2]}, **clauses)
    run(table, "merge_into", {"id": [1, 8, 8], "amount": [1, 2, 3]}, **clauses)
    assert [row for row in rows_of(table) if row[0] in (1, 8)] == [
        (1, "s.amount", 1),
        (8, "new", None),
        (8, "new", None),
    ]


@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": True}])
def test_one_merge_deletes_and_updates_rows_with_blobs(create_evolving, path, options):
    columns = {"id": pa.int64(), "label": pa.string(), "image": pa.large_binary()}
    table = create_evolving(columns, options | {"blob.target-file-size": "40 b"})
    headrace.write(path, {"id": range(8), "image": [b"old %d" % id_ for id_ in range(8)]})
    table.merge(
        {"id": [1, 3, 4, 7, 9], "label": list("abcde"), "image": [b"new"] * 5},
        on="id",
        when_matched=[
            WhenMatched.delete("s.id = 3"),
            WhenMatched.update({"label": source_col("label")}, "s.id = 4"),
            WhenMatched.update(),
        ],
    )
    expected = [(id_, None, b"old %d" % id_) for id_ in (0, 2, 5, 6)]
    expected += [(1, "a", b"new"), (4, "c", b"old 4"), (7, "d", b"new"), (9, "e", b"new")]
    for _ in range(2):
        assert rows_of(table) == sorted(expected)
        assert table.to_arrow(["_ROW_ID"])[0].to_pylist() == [0, 1, 2, 4, 5, 6, 7, 8]
        assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
        assert table.verify().problems == []
        table.compact()


@pytest.mark.parametrize("method", ["merge", "merge_into"])
def test_a_star_has_the_columns_that_were_added_since_the_handle_was_opened(path, method):
    headrace.write(path, {"id": [1], "version": [0]})
    table = headrace.open_table(path)
    altered = table.alter([SchemaChange.add_column("more", headrace.AtomicType("INT"))])
    source = {"id": [1, 2], "version": [1, 1], "more": [5, 6], "op": ["keep"] * 2}
    settings = {
        "on": "id",
        "when_matched": [WhenMatched.update("*", "s.version > t.version and s.more > 0")],
        "when_not_matched": [WhenNotMatched("*", "s.op = 'keep'")],
    }
    table.merge(source, **settings) if method == "merge" else run(table, method, source, **settings)
    assert rows_of(altered) == [(1, 1, 5), (2, 1, 6)]
