"""Row tracking: the ids that commits give to rows."""

import pytest

from . import disk, samples
from .checks import assert_same_rows
from .schemas import define, define_evolving

COLUMNS = {"part": "INT NOT NULL", "text": "STRING"}
TRACKED = {"row-tracking.enabled": "true"}
SCHEMAS = {
    "tracked": lambda keys: define(COLUMNS, keys, TRACKED),
    "evolving": lambda keys: define_evolving(COLUMNS, keys),
    "blobs": lambda keys: define_evolving(
        COLUMNS | {"image": "BLOB"}, keys, {"blob.target-file-size": "4 kb"}
    ),
}


def row_ids(reader, table):
    return {row["id"]: row["_ROW_ID"] for row in reader.read(table, columns=["id", "_ROW_ID"])}


@pytest.mark.parametrize("keys", [[], ["part"]], ids=["plain", "partitioned"])
@pytest.mark.parametrize("kind", SCHEMAS)
def test_ids_go_on_from_the_others_commit(peer, ours, new_table, kind, keys):
    schema = SCHEMAS[kind](keys)
    rows = samples.varied_rows(schema, range(80))
    table = new_table(ours, schema, rows[:20])
    peer.write(table, rows[20:40])
    ours.write(table, rows[40:60], options={"target-file-row-num": "3"})
    peer.write(table, rows[60:])

    found = row_ids(ours, table)
    assert found == row_ids(peer, table)
    assert sorted(found.values()) == list(range(80))
    # Each writer has its own order of partitions within a commit.
    assert all(
        id_ // 20 == row_id // 20 if keys else id_ == row_id for id_, row_id in found.items()
    )
    assert [snapshot["nextRowId"] for snapshot in disk.snapshots(table)] == [20, 40, 60, 80]


def test_ids_outlast_javas_compaction(java, ours, new_table):
    schema = SCHEMAS["tracked"]([])
    rows = samples.varied_rows(schema, range(30))
    table = new_table(ours, schema, rows[:10], rows[10:20])
    java.compact(table)
    ours.write(table, rows[20:])

    assert sorted(file["source"] for file in java.files(table)) == ["APPEND", "COMPACT"]
    for reader in (java, ours):
        assert row_ids(reader, table) == {id_: id_ for id_ in range(30)}
        assert_same_rows(reader.read(table), rows)


def test_an_overwrite_reuses_no_id(peer, ours, new_table):
    schema = SCHEMAS["blobs"]([])
    rows = samples.varied_rows(schema, range(30))
    table = new_table(peer, schema, rows[:10])
    ours.write(table, rows[10:20], mode="overwrite")
    peer.write(table, rows[20:])

    for reader in (peer, ours):
        assert row_ids(reader, table) == {id_: id_ for id_ in range(10, 30)}
        assert_same_rows(reader.read(table), rows[10:])


def test_our_manifest_entries_are_javas(newest_java, ours, new_table):
    columns = {"image": "BLOB", "text": "STRING", "v": samples.VECTORS["vector_of_float"]}
    options = {"blob.target-file-size": "4 kb", "vector.file.format": "parquet"}
    schema = define_evolving(columns, options=options)
    rows = samples.varied_rows(schema, range(30))
    keys = ["first_row_id", "row_count", "write_cols", "min_sequence_number", "max_sequence_number"]

    def entries(writer):
        table = new_table(writer, schema, rows[:15], rows[15:])
        files = sorted([file[key] for key in keys] for file in newest_java.files(table))
        return files, [snapshot["totalRecordCount"] for snapshot in disk.snapshots(table)]

    assert entries(ours) == entries(newest_java)
