"""Upserts, deletes and merge engines."""

import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import headrace
from headrace import GenericRow, RowKind


@pytest.fixture
def create(path):
    """Returns a function that creates a table keyed by `k`, with one bucket."""

    def create(options=None, **columns):
        empty = pa.schema({"k": pa.int64()} | (columns or {"v": pa.string()})).empty_table()
        headrace.write(path, empty, primary_keys=["k"], options={"bucket": 1} | (options or {}))
        return headrace.open_table(path)

    return create


def commit(table, *batches):
    """Writes each list of rows as a batch. Returns the new files."""
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    for rows in batches:
        writer.write_arrow(pa.table(list(zip(*rows, strict=True)), schema=table.arrow_schema))
    messages = writer.prepare_commit()
    builder.new_commit().commit(messages)
    return [file for message in messages for file in message.new_files]


def rows_of(table):
    return [tuple(row.values()) for row in table.to_arrow().to_pylist()]


@pytest.mark.parametrize(("engine", "kept"), [("deduplicate", "b"), ("first-row", "a")])
def test_no_file_holds_a_key_twice(create, engine, kept):
    table = create({"merge-engine": engine})
    assert [file.row_count for file in commit(table, [(1, "a")], [(1, "b")])] == [1]
    assert rows_of(table) == [(1, kept)]


@pytest.mark.parametrize("commit_count", [1, 3])
def test_a_partial_update_keeps_what_a_row_leaves_null(create, commit_count):
    table = create({"merge-engine": "partial-update"}, a=pa.string(), b=pa.string())
    rows = [(1, "a", None), (1, None, "x"), (1, "b", None)]
    for batch in [rows] if commit_count == 1 else [[row] for row in rows]:
        assert [file.row_count for file in commit(table, batch)] == [1]
    assert rows_of(table) == [(1, "b", "x")]


def test_a_partial_update_takes_some_of_the_columns(create, path):
    table = create({"merge-engine": "partial-update"}, a=pa.string(), b=pa.string())
    headrace.write(path, {"k": [1], "a": ["a"]})
    headrace.write(path, {"b": ["b"], "k": [1]})
    assert rows_of(table) == [(1, "a", "b")]


def aggregating(function, **options):
    options = {f"fields.v.{key.replace('_', '-')}": value for key, value in options.items()}
    return {"merge-engine": "aggregation", "fields.v.aggregate-function": function} | options


NUMBERS, LISTS, MAPS = pa.int32(), pa.list_(pa.int32()), pa.map_(pa.string(), pa.int32())


@pytest.mark.parametrize(
    ("options", "kind", "values", "result"),
    [
        (aggregating("sum"), NUMBERS, [10, 20, None, 5], 35),
        (aggregating("product"), pa.float64(), [1.5, None, 4, 2], 12),
        (aggregating("min"), pa.string(), ["b", "é", None, "a"], "a"),
        (aggregating("max"), NUMBERS, [-3, 7, None, 5], 7),
        (aggregating("first_value"), NUMBERS, [None, 1, 2], None),
        (aggregating("first_non_null_value"), NUMBERS, [None, 1, 2], 1),
        (aggregating("last_value"), NUMBERS, [1, 2, None], None),
        (aggregating("last_non_null_value"), NUMBERS, [1, 2, None], 2),
        (aggregating("bool_and"), pa.bool_(), [True, False, True], False),
        (aggregating("bool_or"), pa.bool_(), [False, True, None], True),
        (aggregating("listagg", list_agg_delimiter="|"), pa.string(), ["a", "b", "c"], "a|b|c"),
        (aggregating("collect"), LISTS, [[1], [2, 1], [3]], [1, 2, 1, 3]),
        (aggregating("collect", distinct=True), LISTS, [[1], [2, 1], [2]], [1, 2]),
        (aggregating("merge_map"), MAPS, [{"a": 1}, {"b": 2}, {"a": 3}], [("a", 3), ("b", 2)]),
    ],
)
def test_an_aggregate_spans_batches_commits_and_compactions(create, options, kind, values, result):
    table = create(options, v=kind)
    commit(table, [(1, value) for value in values[:2]])
    commit(table, [(1, value) for value in values[2:]])
    assert rows_of(table) == [(1, result)]
    assert table.compact().added_file_count == 1
    assert rows_of(table) == [(1, result)]


@pytest.mark.parametrize("batch_size", [1, 2, 3, 40])
def test_a_decimal_product_rounds_alike_however_it_is_batched(create, batch_size):
    options = aggregating("product") | {"num-sorted-run.compaction-trigger": 2}
    table = create(options, v=pa.decimal128(20, 2))
    # The other keys make the oldest run too large to be compacted each time.
    commit(table, [(key, Decimal(100)) for key in range(5000)])
    factors = [(0, Decimal(text)) for text in ("0.05", "0.05", "400") * 10]
    for start in range(0, len(factors), batch_size):
        commit(table, factors[start : start + batch_size])
    assert rows_of(table)[0] == (0, 100)


def test_a_sum_that_does_not_fit_is_an_error(create):
    table = create(aggregating("sum"), v=pa.int8())
    with pytest.raises(headrace.InvalidDataError, match="column 'v'"):
        commit(table, [(1, 100), (1, 100)])
    assert rows_of(table) == []


def test_a_retraction_is_taken_from_a_sum(create):
    table = create(aggregating("sum"), v=NUMBERS)
    commit(table, [(1, 10)])
    with table.transaction() as tx:
        tx.write_row(GenericRow([1, 10], table.fields, RowKind.UPDATE_BEFORE))
        tx.write_row(GenericRow([1, 7], table.fields, RowKind.UPDATE_AFTER))
    assert rows_of(table) == [(1, 7)]


@pytest.mark.parametrize("apart_by", ["rows", "batches", "commits"])
def test_the_sequence_field_decides(create, apart_by):
    table = create({"sequence.field": "ts"}, v=pa.string(), ts=NUMBERS)
    first, second = [(1, "new", 20), (2, "early", 5)], [(1, "old", 10), (2, "late", 5)]
    commits = {
        "rows": [[first + second]],
        "batches": [[first, second]],
        "commits": [[first], [second]],
    }
    for batches in commits[apart_by]:
        commit(table, *batches)
    assert table.to_arrow(["v"]).to_pydict() == {"v": ["new", "late"]}


def test_sequence_numbers_go_on_from_those_of_the_bucket(create):
    table = create()
    (last,) = commit(table, [(k, "old") for k in range(1, 1001)])
    for turn in range(8):
        (file,) = commit(table, [(1000, f"turn {turn}")])
        assert file.min_sequence_number > last.max_sequence_number
        assert rows_of(table)[-1] == (1000, f"turn {turn}")
        last = file


def test_floating_keys_are_ordered_as_in_java(create):
    table = create(k=pa.float64(), v=NUMBERS)
    commit(table, [(math.nan, 1), (1.0, 2), (-0.0, 3), (0.0, 4), (-math.nan, 5)])
    commit(table, [(1.0, 6), (math.nan, 7)])
    assert repr(rows_of(table)) == "[(-0.0, 3), (0.0, 4), (1.0, 6), (nan, 7)]"


@pytest.mark.parametrize("ignores", [False, True])
def test_a_column_can_give_the_kind_of_its_row(create, path, ignores):
    table = create({"rowkind.field": "v", "ignore-delete": ignores})
    commit(table, [(1, "+I")])
    files = commit(table, [(1, "-D")])
    assert rows_of(table) == ([(1, "+I")] if ignores else [])
    stored = [pq.read_table(path / "bucket-0" / file.file_name) for file in files]
    assert [file["_VALUE_KIND"].to_pylist() for file in stored] == ([] if ignores else [[3]])
    with pytest.raises(headrace.InvalidDataError, match=r"row 1: column 'v'.*X"):
        commit(table, [(2, "+I"), (3, "X")])


def test_a_string_column_of_over_2_gib_is_written_whole(create, path):
    table = create({"write-buffer-size": "4 gb"})
    text = pa.array(["x" * (1 << 20)] * 64)
    with table.transaction() as tx:
        tx.write(
            pa.concat_tables(pa.table({"k": range(i, 2176, 34), "v": text}) for i in range(34))
        )
    keys, size = [], 0
    for batch in table.to_arrow_batch_reader():
        keys += batch["k"].to_pylist()
        size += pc.sum(pc.binary_length(batch["v"])).as_py()
    assert (keys, size) == (list(range(2176)), 2176 << 20)


def test_deletes_and_upserts_apply_in_the_order_of_the_calls(create):
    table = create(v=pa.string())
    commit(table, [(1, "a"), (2, "b"), (3, "c")])
    with table.transaction() as tx:
        tx.delete({"k": [1, 2, 9]})
        tx.write({"k": [2], "v": ["again"]})
        tx.write_row(GenericRow([3, None], table.fields, RowKind.DELETE))
    assert rows_of(table) == [(2, "again")]


def test_a_delete_needs_no_value_for_a_not_null_column(path):
    schema = pa.schema([("k", pa.int64()), pa.field("v", LISTS, nullable=False)])
    headrace.write(path, pa.table([[1, 2], [[1], [2]]], schema=schema), primary_keys=["k"])
    table = headrace.open_table(path)
    table.delete({"k": [1]})
    assert rows_of(table) == [(2, [2])]


@pytest.mark.parametrize(
    ("options", "keys", "message"),
    [
        ({}, {"v": ["a"]}, "'k'"),
        ({"sequence.field": "v"}, {"k": [1]}, "'v' is missing"),
        ({"merge-engine": "partial-update"}, {"k": [1]}, "remove-record-on-delete"),
        ({"merge-engine": "first-row"}, {"k": [1]}, "merge-engine"),
    ],
)
def test_a_delete_that_would_not_remove_its_row_is_refused(create, options, keys, message):
    table = create(options)
    commit(table, [(1, "a")])
    with pytest.raises(headrace.HeadraceError, match=message):
        table.delete(keys)
    assert rows_of(table) == [(1, "a")]


def test_an_append_table_has_no_delete(path):
    headrace.write(path, {"k": [1]})
    with pytest.raises(headrace.InvalidArgumentError, match="primary key"):
        headrace.open_table(path).delete({"k": [1]})


def test_postponed_rows_are_stored_as_they_came_and_not_shown(create, path):
    table = create({"bucket": -2})
    (file,) = commit(table, [(2, "a"), (1, "b"), (2, "c")])
    assert file.row_count == 3
    assert (path / "bucket-postpone" / file.file_name).suffix == ".avro"
    assert rows_of(table) == []


def test_an_overwrite_forgets_the_old_keys_and_their_index(path):
    options = {"dynamic-bucket.target-row-num": 1}
    headrace.write(path, {"k": [1, 2, 3], "v": [0, 0, 0]}, primary_keys=["k"], options=options)
    headrace.write(path, {"k": [3], "v": [1]}, mode="overwrite")
    headrace.write(path, {"k": [1, 3], "v": [2, 2]})
    assert sorted(rows_of(headrace.open_table(path))) == [(1, 2), (3, 2)]


def test_a_function_that_is_not_supported_is_refused_by_name(path):
    with pytest.raises(headrace.UnsupportedError, match="primary-key"):
        headrace.write(
            path, {"k": [1], "v": [2]}, primary_keys=["k"], options=aggregating("primary-key")
        )
    assert not path.exists()


def test_an_option_that_the_engine_would_not_read_is_refused(create):
    with pytest.raises(headrace.InvalidArgumentError, match=r"fields\.v\.aggregate-function"):
        create({"fields.v.aggregate-function": "max"})


@pytest.mark.parametrize(
    "change",
    [
        headrace.SchemaChange.rename_column("v", "w"),
        headrace.SchemaChange.drop_column("v"),
        headrace.SchemaChange.update_column_nullability("k", True),
    ],
)
def test_what_a_merge_goes_by_cannot_be_altered(create, change):
    table = create({"sequence.field": "v"}, v=NUMBERS, other=NUMBERS)
    commit(table, [(1, 2, 3)])
    with pytest.raises(ValueError, match=r"'v'|'k'"):
        table.alter([change])


@pytest.mark.parametrize(
    "options",
    [
        {"sequence.field": "v"},
        {"merge-engine": "partial-update", "fields.v.sequence-group": "other"},
        {"merge-engine": "aggregation", "fields.v.aggregate-function": "max"},
    ],
)
def test_what_a_merge_compares_cannot_become_text(create, options):
    table = create(options, v=NUMBERS, other=NUMBERS)
    commit(table, [(1, 9, 0)])
    commit(table, [(1, 10, 1)])
    with pytest.raises(ValueError, match=r"'v' decides .* cannot become text"):
        table.alter([headrace.SchemaChange.update_column_type("v", headrace.AtomicType("STRING"))])


@pytest.mark.parametrize(
    "successor",
    [
        headrace.SchemaChange.add_column("v", headrace.AtomicType("INT")),
        headrace.SchemaChange.rename_column("w", "v"),
    ],
)
def test_a_sequence_field_cannot_be_replaced(create, successor):
    table = create({"sequence.field": "v"}, v=NUMBERS, w=NUMBERS)
    commit(table, [(1, 9, 0)])
    with pytest.raises(ValueError, match="cannot be replaced"):
        table.alter([headrace.SchemaChange.drop_column("v"), successor])


def test_a_delete_on_which_a_later_merge_would_fail_is_refused(create):
    options = {"fields.s.sequence-group": "v", "fields.v.aggregate-function": "max"}
    options["partial-update.remove-record-on-sequence-group"] = "s"
    table = create({"merge-engine": "partial-update"} | options, s=NUMBERS, v=NUMBERS)
    with pytest.raises(headrace.InvalidDataError, match="takes no retraction"):
        table.delete({"k": [1], "s": [0]})


def test_a_writer_whose_hash_index_was_overwritten_gets_a_new_one(create, path):
    table = create({"bucket": -1})
    commit(table, [(1, "a")])
    late = table.transaction()
    late.write_row([1, "b"])
    headrace.write(path, table.arrow_schema.empty_table(), mode="overwrite")
    late.commit()
    assert rows_of(table) == [(1, "b")]
    commit(table, [(1, "c")])
    assert rows_of(table) == [(1, "c")]


def test_an_overwrite_shows_without_a_compaction(create, path):
    table = create({"merge-engine": "first-row", "write.compaction-skip": True})
    commit(table, [(1, "hidden")])
    assert rows_of(table) == []
    headrace.write(path, {"k": [2], "v": ["shown"]}, mode="overwrite")
    assert rows_of(table) == [(2, "shown")]


@pytest.mark.parametrize("fault", ["null key", "bad value"])
def test_a_refused_batch_leaves_no_key_in_the_hash_index(create, path, fault):
    table = create({"bucket": -1}, v=pa.int8())
    bad = {"k": [None], "v": [0]} if fault == "null key" else {"k": [-1], "v": [1000]}
    good = pa.table({"k": range(1000), "v": [0] * 1000})
    with table.transaction() as tx:
        with pytest.raises(headrace.InvalidDataError):
            tx.write(pa.concat_tables([good, pa.table(bad, good.schema)]))
        tx.write({"k": [5000], "v": [1]})
    assert [file.stat().st_size for file in path.glob("index/*")] == [4]
    assert rows_of(table) == [(5000, 1)]


@pytest.mark.parametrize("fault", [headrace.CommitConflictError, headrace.InvalidDataError])
def test_a_failed_load_adds_no_column(create, path, fault):
    create()

    def frames():
        yield pa.table({"k": [2], "new": ["x"]})
        yield pa.table({"k": [3], "new": ["x"]})
        if fault is headrace.InvalidDataError:
            yield pa.table({"k": pa.nulls(1, pa.int64()), "new": ["x"]})
        headrace.write(path, {"k": [4], "v": ["rival"]})

    with pytest.raises(fault):
        headrace.write(path, frames(), add_columns=True, options={"commit.max-retries": 0})
    assert headrace.open_table(path).field_names == ["k", "v"]
