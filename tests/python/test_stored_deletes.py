"""A delete goes on hiding older rows, also where each commit merges its keys into whole rows."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace
from headrace import SchemaChange

VECTORS = {"deletion-vectors.enabled": True}
FULL = {"changelog-producer": "full-compaction"}
LAYOUTS = {
    "plain": {},
    "vectors": VECTORS,
    "vectors-lookup": VECTORS | {"changelog-producer": "lookup"},
    "vectors-small-files": VECTORS | {"target-file-row-num": 3},
    "vectors-postponed": VECTORS | {"bucket": -2},
    "lookup": {"changelog-producer": "lookup"},
    "full": FULL,
    "full-two-levels": FULL | {"num-levels": 2, "target-file-row-num": 3},
    "full-forced": FULL | {"force-lookup": True},
}
BY_FIELD = {"sequence.field": "s"}
PARTIAL = {"merge-engine": "partial-update"}
SUM = {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}
BY_GROUP = PARTIAL | {
    "fields.s.sequence-group": "v",
    "partial-update.remove-record-on-sequence-group": "s",
}
ENGINES = {
    "deduplicate": BY_FIELD,
    "partial": BY_FIELD | PARTIAL | {"partial-update.remove-record-on-delete": True},
    "groups": BY_GROUP,
    "aggregation": BY_FIELD | SUM | {"aggregation.remove-record-on-delete": True},
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
every_engine = pytest.mark.parametrize("engine", ENGINES.values(), ids=ENGINES)


def upsert(path, keys, s, **arguments):
    rows = {"k": list(keys), "s": [s] * len(keys), "v": [s] * len(keys)}
    headrace.write(path, rows, **arguments)


def delete(path, keys, s):
    headrace.open_table(path).delete({"k": list(keys), "s": [s] * len(keys)})


def values_of(path, **options):
    rows = headrace.open_table(path).copy(options).to_arrow().to_pylist()
    values = {row["k"]: row["v"] for row in rows}
    assert len(values) == len(rows)
    return values


@every_layout
@every_engine
def test_only_a_newer_row_undoes_a_delete(path, layout, engine):
    upsert(path, range(20), 1, primary_keys=["k"], options=layout | engine)
    deleted = [0, 2, 3, 4, 11, 19, 50]
    delete(path, deleted, 9)
    rows = {k: 1 for k in range(20) if k not in deleted}
    for k in range(100, 112):  # The deletes pass through merges of some runs and of all.
        upsert(path, [k], 1)
        upsert(path, deleted[k % 2 :: 2], 5)
        rows[k] = 1
        assert values_of(path) == rows

    upsert(path, [3, 50], 10)
    assert values_of(path) == rows | {3: 10, 50: 10}
    assert headrace.open_table(path).verify().problems == []


@every_layout
def test_a_bucket_of_nothing_but_deletes_keeps_them_until_it_is_compacted(path, layout):
    upsert(path, [1], 1, primary_keys=["k"], options=layout | BY_FIELD)
    delete(path, [1], 9)
    upsert(path, [1], 5)
    assert values_of(path) == {}

    headrace.open_table(path).compact()
    upsert(path, [1], 5)
    assert values_of(path) == {1: 5}


@every_layout
def test_the_deletes_of_an_overwrite_stay(path, layout):
    rows = {"k": [1, 2], "s": [9, 9], "v": [9, 9], "kind": ["-D", "+I"]}
    options = layout | BY_FIELD | {"rowkind.field": "kind"}
    headrace.write(path, rows, mode="overwrite", primary_keys=["k"], options=options)
    assert values_of(path) == {2: 9}
    headrace.write(path, {"k": [1], "s": [5], "v": [5], "kind": ["+I"]})
    assert values_of(path) == {2: 9}


@every_layout
def test_a_retraction_that_comes_first_counts_in_the_sum(path, layout):
    options = layout | SUM | {"rowkind.field": "kind", "fields.kind.ignore-retract": True}
    headrace.write(path, {"k": [1], "v": [5], "kind": ["-U"]}, primary_keys=["k"], options=options)
    headrace.write(path, {"k": [1], "v": [7], "kind": ["+I"]})
    assert values_of(path) == {1: 2}


@every_layout
@pytest.mark.parametrize("second", [("-U", 4), ("-D", 1)])
def test_retractions_that_remove_no_row_do_not_become_a_delete(path, layout, second):
    options = layout | BY_GROUP | {"rowkind.field": "kind"}
    for kind, s in [("-U", 3), second, ("+I", 2)]:
        rows = {"k": [1], "s": [s], "v": [s], "kind": [kind]}
        headrace.write(path, rows, primary_keys=["k"], options=options)
    assert values_of(path) == {1: None}


def test_a_masked_delete_hides_a_late_row_that_waits_at_level_zero(path):
    upsert(path, [1, 2], 1, primary_keys=["k"], options=VECTORS | BY_FIELD)
    delete(path, [1], 9)
    upsert(path, [1, 2], 5, options={"write-only": True})
    assert values_of(path, **{"deletion-vectors.merge-on-read": True}) == {2: 5}


def upserter_across_partitions(path, layout):
    def upsert_in(part, k, s, mode="append"):
        headrace.write(
            path,
            {"k": [k], "part": [part], "s": [s], "v": [s]},
            mode=mode,
            primary_keys=["k"],
            partition_keys=["part"],
            options=layout | BY_GROUP | {"dynamic-bucket.target-row-num": 1},
        )

    return upsert_in


@pytest.mark.parametrize("layout", [{}, VECTORS, FULL], ids=["plain", "vectors", "full"])
def test_a_key_that_crosses_partitions_cannot_get_around_its_delete(path, layout):
    upsert_in = upserter_across_partitions(path, layout)
    upsert_in("a", 1, 1)
    delete(path, [1], 8)
    delete(path, [1], 9)
    upsert_in("a", 2, 1)  # It fills the bucket of the deleted key.
    upsert_in("a", 1, 5)
    with pytest.raises(headrace.InvalidStateError, match=r"part=b.*compact"):
        upsert_in("b", 1, 5)
    assert values_of(path) == {2: 1}

    headrace.open_table(path).compact()
    upsert_in("b", 1, 10)
    assert values_of(path) == {1: 10, 2: 1}


@pytest.mark.parametrize("part", "ab")
def test_a_key_that_is_deleted_in_two_partitions_takes_no_row(path, part):
    upsert_in = upserter_across_partitions(path, {})
    upsert_in("a", 1, 1)
    delete(path, [1], 2)
    upsert_in("b", 1, 10, mode="overwrite")
    delete(path, [1], 20)
    with pytest.raises(headrace.InvalidStateError, match="compact"):
        upsert_in(part, 1, 15)


def test_a_column_is_not_made_nullable_over_masked_deletes(path):
    schema = pa.schema([("k", pa.int64()), ("s", pa.int64()), pa.field("v", pa.int64(), False)])
    rows = pa.table({"k": [1, 2], "s": [1, 1], "v": [1, 1]}, schema)
    headrace.write(path, rows, primary_keys=["k"], options=VECTORS | ENGINES["partial"])
    table = headrace.open_table(path)
    table.delete({"k": [1], "s": [9], "v": [7]})
    change = [SchemaChange.update_column_nullability("v", True)]
    with pytest.raises(headrace.HeadraceError, match="compact the table first"):
        table.alter(change)

    table.compact()
    table.alter(change)
    headrace.write(path, {"k": [1], "s": [10]})
    assert values_of(path) == {1: None, 2: 1}


def test_stored_deletes_give_a_full_compaction_no_work(path):
    options = FULL | BY_FIELD | {"full-compaction.delta-commits": 2}
    upsert(path, [1, 2], 1, primary_keys=["k"], options=options)
    delete(path, [1], 9)
    table = headrace.open_table(path)
    snapshot_id = table.new_stream_write_builder().new_commit().commit([], 2)
    assert table.snapshot_manager().get_latest_snapshot().id == snapshot_id


def test_a_full_compaction_rewrites_no_file_for_lying_between_stored_deletes(path):
    options = FULL | BY_FIELD | {"target-file-row-num": 10, "compaction.small-file-ratio": 1e-7}
    upsert(path, range(0, 100, 2), 1, primary_keys=["k"], options=options)
    delete(path, [2, 96], 9)
    before = set(path.glob("bucket-0/data-*"))
    upsert(path, [2, 5], 5, options={"write-only": True})
    upsert(path, [45], 5, options={"write-only": True})
    upsert(path, [95], 5)

    written = set(path.glob("bucket-0/data-*")) - before
    keys = {k for file in written for k in pq.read_table(file)["k"].to_pylist()}
    assert keys.isdisjoint({*range(22, 41), *range(62, 81)})
    assert sorted(values_of(path)) == sorted({*range(0, 100, 2), 5, 45, 95} - {2, 96})
    assert headrace.open_table(path).verify().problems == []


@pytest.mark.parametrize(("before", "after"), [("input", "lookup"), ("none", "input")])
def test_rows_prepared_for_another_changelog_are_not_committed(path, before, after):
    upsert(path, [1], 1, primary_keys=["k"], options={"changelog-producer": before})
    table = headrace.open_table(path)
    builder = table.new_batch_write_builder()
    with builder.new_write() as writer:
        writer.write_row([1, 2, 2])
        messages = writer.prepare_commit()
    table.alter([SchemaChange.set_option("changelog-producer", after)])
    with pytest.raises(headrace.CommitConflictError, match="changelog-producer"):
        builder.new_commit().commit(messages)
    assert values_of(path) == {1: 1}


def test_a_step_that_merges_only_deletes_still_removes_their_rows(path):
    """Its file looks like one in which a full compaction has set its logged deletes apart."""
    options = FULL | {"bucket": 1, "write-only": True, "target-file-size": "1 kb"}
    rows = {"k": list(range(400))}
    headrace.write(path, rows, primary_keys=["k"], options=options | {"target-file-row-num": 50})
    table = headrace.open_table(path)
    table.compact()
    for turn in range(32):
        table.delete({"k": [0, 1 + turn]})
    table.delete({"k": [399]})
    table.compact()
    assert sorted(table.to_arrow()["k"].to_pylist()) == list(range(33, 399))
