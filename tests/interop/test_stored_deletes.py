"""The deletes that a compaction keeps for late rows are no rows to any other reader or writer."""

import pytest

from .changes import replayed
from .checks import assert_same_rows
from .schemas import define_keyed

VECTORS = {"deletion-vectors.enabled": "true", "changelog-producer": "lookup"}
FULL = {"changelog-producer": "full-compaction", "full-compaction.delta-commits": "1"}
DELETED = [0, 1, 17, 39]


def rows_of(ids, s, kind="+I"):
    return [{"id": id_, "s": s, "_KIND": kind} for id_ in ids]


@pytest.fixture(params=[VECTORS, FULL], ids=["vectors", "full-compaction"])
def stored(request, ours, new_table):
    """A table in which late rows have met deletes, and the rows that it has."""
    options = request.param | {"sequence.field": "s", "bucket": "1", "target-file-row-num": "16"}
    table = new_table(ours, define_keyed({"s": "INT"}, options=options))
    ours.write_changes(table, rows_of(range(40), 1))
    ours.write_changes(table, rows_of(DELETED, 9, "-D") + rows_of([2], 9))
    ours.write_changes(table, rows_of(DELETED[1:], 5))
    return table, [{"id": i, "s": 9 if i == 2 else 1} for i in range(40) if i not in DELETED]


def test_no_reader_sees_them(peer, stored):
    table, rows = stored
    assert_same_rows(peer.read(table), rows)
    assert peer.read(table, where=("s", ">", 1)) == [{"id": 2, "s": 9}]


def test_java_can_still_take_the_rows_without_a_merge(newest_java, stored):
    assert {f["delete_row_count"] for f in newest_java.files(stored[0]) if f["level"] > 0} == {0}


def test_spark_neither_counts_nor_aggregates_them(spark, stored):
    table, rows = stored
    assert spark.sql(table, "SELECT count(*) FROM {t}") == [(len(rows),)]
    assert spark.sql(table, "SELECT min(id), max(id) FROM {t}") == [(2, 38)]


def test_java_writes_and_compacts_over_them(java, ours, stored):
    table, rows = stored
    java.write_changes(table, rows_of([1], 10) + rows_of([3], 10, "-D"))
    java.compact(table)
    ours.write_changes(table, rows_of([1], 7) + rows_of([17], 11))
    rows = [row for row in rows if row["id"] != 3] + [{"id": 1, "s": 10}, {"id": 17, "s": 11}]
    for found in (java.read(table), ours.read(table), replayed(java.stream(table))):
        assert_same_rows(found, rows)
    assert ours.open(table).verify().problems == []
