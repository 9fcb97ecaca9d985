"""Tables whose primary key lacks a partition key, so that a key can move between partitions."""

import numpy as np
import pyarrow as pa
import pytest

import headrace
from headrace import GenericRow, RowKind

BUCKETS = {"dynamic": -1, "fixed": 2, "postponed": -2}


def create(path, options, **columns):
    columns = columns or {"k": [1, 2], "day": ["mon", "mon"], "v": [1, 1]}
    headrace.write(path, columns, primary_keys=["k"], partition_keys=["day"], options=options)
    return headrace.open_table(path)


def rows_of(table):
    return sorted(tuple(row.values()) for row in table.to_arrow().to_pylist())


@pytest.mark.parametrize("mode", BUCKETS)
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, (1, "wed", 4)),
        ({"merge-engine": "first-row"}, (1, "mon", 1)),
        ({"merge-engine": "partial-update"}, (1, "mon", 4)),
        ({"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}, (1, "mon", 7)),
    ],
    ids=["deduplicate", "first-row", "partial-update", "aggregation"],
)
def test_a_key_is_in_one_partition(path, mode, options, expected):
    table = create(path, options | {"bucket": BUCKETS[mode]})
    headrace.write(path, {"k": [1, 1], "day": ["tue", "wed"], "v": [2, 4]})
    assert rows_of(table) == [expected, (2, "mon", 1)]
    table.compact()
    assert rows_of(table) == [expected, (2, "mon", 1)]


@pytest.mark.parametrize("mode", BUCKETS)
def test_a_delete_finds_the_partition_of_its_key(path, mode):
    table = create(path, {"bucket": BUCKETS[mode]})
    table.delete({"k": [1, 9]})
    assert rows_of(table) == [(2, "mon", 1)]


def test_an_index_that_spills_finds_every_key(path):
    random, count = np.random.default_rng(1), 150_000
    ids = np.arange(count)
    table = create(path, {"write-buffer-size": "1 mb"}, k=ids, day=ids % 3)
    moved = random.permutation(ids)[: count // 2]
    headrace.write(path, (pa.table({"k": k, "day": k % 3 + 1}) for k in np.split(moved, 10)))

    expected = ids % 3
    expected[moved] += 1
    assert table.to_arrow().sort_by("k").to_pydict() == {"k": list(ids), "day": list(expected)}


def test_an_overwrite_cannot_leave_a_key_in_two_partitions(path):
    table = create(path, {})
    with pytest.raises(headrace.InvalidDataError, match=r"key .1. is in the partition 'day=mon"):
        headrace.write(path, {"k": [1], "day": ["tue"], "v": [2]}, mode="overwrite")
    headrace.write(path, {"k": [1, 3], "day": ["tue", "mon"], "v": [2, 2]}, mode="overwrite")
    assert rows_of(table) == [(1, "tue", 2), (3, "mon", 2)]


def test_a_key_cannot_move_where_deletes_are_ignored(path):
    table = create(path, {"ignore-delete": True})
    with pytest.raises(headrace.InvalidStateError, match="ignore-delete"):
        headrace.write(path, {"k": [1], "day": ["tue"], "v": [2]})
    assert rows_of(table) == [(1, "mon", 1), (2, "mon", 1)]


def test_a_partition_key_is_neither_aggregated_nor_emptied(path):
    options = {
        "merge-engine": "aggregation",
        "fields.default-aggregate-function": "sum",
        "aggregation.remove-record-on-delete": True,
    }
    table = create(path, options, k=[1, 1, 2], day=[7, 7, 7], v=[1, 1, 1])
    table.delete({"k": [2]})
    assert (rows_of(table), table.verify().problems) == ([(1, 7, 2)], [])


def test_a_delete_in_an_overwrite_does_not_hide_the_old_partition(path):
    table = create(path, {})
    with pytest.raises(headrace.InvalidDataError, match="day=mon"):
        overwrite_with_update(table, [1, "tue", 2])
    assert rows_of(table) == [(1, "mon", 1), (2, "mon", 1)]


def overwrite_with_update(table, values):
    builder = table.new_batch_write_builder().overwrite()
    with builder.new_write() as writer:
        for kind in (RowKind.UPDATE_BEFORE, RowKind.UPDATE_AFTER):
            writer.write_row(GenericRow(values, table.fields, kind))
        builder.new_commit().commit(writer.prepare_commit())


@pytest.mark.parametrize("mode", BUCKETS)
@pytest.mark.parametrize("first_is", ["committed", "aborted", "a replay"])
def test_a_checkpoint_does_not_rely_on_one_that_was_not_published(path, mode, first_is):
    table = create(path, {"bucket": BUCKETS[mode]})
    builder = table.new_stream_write_builder().with_commit_user("job")
    committer = builder.new_commit()
    if first_is == "a replay":
        committer.commit([], 1)
    with builder.new_write() as writer:
        writer.write_row([1, "tue", 2])
        first = writer.prepare_commit(1)
        writer.write_row([1, "tue", 3])
        second = writer.prepare_commit(2)
        committer.abort(first) if first_is == "aborted" else committer.commit(first, 1)
        committer.commit(second, 2)
    table.compact()
    assert rows_of(table) == [(1, "tue", 3), (2, "mon", 1)]


@pytest.mark.parametrize("day", ["mon", "tue"])
def test_a_load_places_both_halves_of_a_postponed_move(path, day):
    table = create(path, {"bucket": -2})
    builder = table.new_batch_write_builder()
    with builder.new_write() as writer:
        writer.write_row([1, "tue", 2])
        builder.new_commit().commit(writer.prepare_commit())
    headrace.write(path, {"k": [3], "day": [day], "v": [3]})
    assert rows_of(table) == [(1, "tue", 2), (2, "mon", 1), (3, day, 3)]
