"""Compaction after commits and on request."""

import random

import pyarrow as pa
import pytest

import headrace


def file_count(table):
    splits = table.new_read_builder().new_scan().plan().splits()
    return sum(len(split.file_paths) for split in splits)


def upsert(path, turn, **options):
    rows = {"k": range(turn, turn + 50), "v": [turn] * 50}
    headrace.write(path, rows, primary_keys=["k"], options={"bucket": 1} | options)
    return headrace.open_table(path)


def test_commits_keep_the_runs_few(path):
    assert max(file_count(upsert(path, turn)) for turn in range(30)) <= 5
    assert headrace.open_table(path).to_arrow()["v"].to_pylist() == [*range(29)] + [29] * 50


def test_write_only_leaves_them_until_asked(path):
    for turn in range(9):
        table = upsert(path, turn, **{"write-only": True})
    before = table.to_arrow()
    assert table.compact() == headrace.CompactionSummary(10, 9, 1)
    assert table.compact() == headrace.CompactionSummary(None, 0, 0)
    assert table.to_arrow() == table.to_arrow(snapshot_id=9) == before


def test_deleted_rows_leave_nothing_behind(path):
    table = upsert(path, 0)
    table.delete({"k": range(50)})
    table.compact()
    assert file_count(table) == 0


def test_an_old_handle_keeps_the_columns_that_were_added_since(path):
    old = upsert(path, 0)
    catalog = headrace.CatalogFactory.create({"warehouse": path.parents[1]})
    catalog.alter_table(
        "shop.orders", [headrace.SchemaChange.add_column("w", headrace.AtomicType("INT"))]
    )
    headrace.write(path, {"k": [0], "w": [7]})
    old.compact()
    assert headrace.open_table(path).to_arrow().to_pylist()[0] == {"k": 0, "v": None, "w": 7}


@pytest.mark.parametrize("options", [{}, {"bucket": 1, "bucket-key": "k"}])
def test_the_small_files_of_an_append_table_are_joined(path, options):
    for turn in range(6):
        rows = pa.table({"p": [0, 1], "k": [turn, turn]})
        headrace.write(path, rows, partition_keys=["p"], options=options)
    table = headrace.open_table(path)
    before = table.to_arrow()
    assert table.compact() == headrace.CompactionSummary(7, 12, 2)
    assert table.to_arrow() == before


EVOLUTION = {"row-tracking.enabled": True, "data-evolution.enabled": True}


def test_row_ids_stay_while_layers_and_small_files_are_joined(create_evolving, path):
    columns = {"k": pa.int32(), "image": pa.large_binary(), "v": pa.list_(pa.float32(), 2)}
    table = create_evolving(columns, {"vector.file.format": "parquet"})
    for k in range(5):
        headrace.write(path, {"k": [k], "image": [b"%d" % k], "v": [[k, k]]})
    table.update({"k": 9, "v": [9, 9]}, "k = 2")
    blob_files = set(path.rglob("*.blob"))
    before = table.to_arrow(["_ROW_ID", *columns])
    table.compact()
    assert table.to_arrow(["_ROW_ID", *columns]) == before
    assert (file_count(table), set(path.rglob("*.blob"))) == (2 + 5, blob_files)
    table.copy({"blob-compaction.enabled": True}).compact()
    assert (file_count(table), table.to_arrow(["_ROW_ID", *columns])) == (3, before)


@pytest.mark.parametrize("budget", ["256 mb", "1 mb"])
def test_a_sorted_compaction_orders_each_partition_and_keeps_row_ids(path, budget):
    numbers = random.Random(1)
    options = {"row-tracking.enabled": True, "write-buffer-size": budget}
    for _ in range(3):
        rows = {
            "p": [0, 1] * 20_000,
            "a": [numbers.choice([None, "x", "y"]) for _ in range(40_000)],
            "b": [numbers.random() for _ in range(40_000)],
        }
        headrace.write(path, rows, partition_keys="p", options=options)
    table = headrace.open_table(path)
    before = table.to_arrow(["p", "a", "b", "_ROW_ID"]).to_pylist()
    table.compact(order_by=["a", "b"])
    assert table.to_arrow(["p", "a", "b", "_ROW_ID"]).to_pylist() == sorted(
        before, key=lambda row: (row["p"], row["a"] or "", row["b"])
    )


@pytest.mark.parametrize(
    ("settings", "column", "message"),
    [
        ({"primary_keys": "k"}, "k", "primary key decides"),
        ({"options": EVOLUTION}, "k", "would change the row ids"),
        ({}, "missing", "'missing' is no column"),
    ],
)
def test_a_sort_that_cannot_be_is_refused(path, settings, column, message):
    headrace.write(path, {"k": [2, 1]}, **settings)
    with pytest.raises(headrace.InvalidArgumentError, match=message):
        headrace.open_table(path).compact(order_by=column)


@pytest.mark.parametrize(("budget", "step_count"), [("256 mb", 2), ("1 mb", 8)])
@pytest.mark.parametrize("engine", ["deduplicate", "first-row"])
def test_a_small_budget_merges_fewer_runs_at_once(path, engine, budget, step_count):
    options = {"bucket": 1, "write-only": True, "merge-engine": engine, "write-buffer-size": budget}
    expected = {}
    for turn in range(70):
        keys = [0, 1 + turn % 11, 20 + turn, 100]
        headrace.write(path, {"k": keys, "v": [turn] * 4}, primary_keys=["k"], options=options)
        new = dict.fromkeys(keys, turn)
        expected = new | expected if engine == "first-row" else expected | new
    table = headrace.open_table(path)
    assert table.compact().snapshot_id == 70 + step_count + 1
    assert file_count(table) == 1
    assert table.to_arrow().to_pylist() == [{"k": k, "v": v} for k, v in sorted(expected.items())]


def test_very_many_runs_are_merged_in_steps(path):
    options = {"write-only": True, "merge-engine": "aggregation"}
    for turn in range(70):
        rows = {"k": [0, 1], "v": [str(turn)] * 2}
        options["fields.v.aggregate-function"] = "listagg"
        headrace.write(path, rows, primary_keys=["k"], options=options)
    table = headrace.open_table(path)
    assert table.compact().snapshot_id == 73
    assert file_count(table) == 1
    assert table.to_arrow()["v"].to_pylist() == [",".join(map(str, range(70)))] * 2
