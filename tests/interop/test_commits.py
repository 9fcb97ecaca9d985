"""Manifests and snapshots of appends and overwrites, as Java sees them."""

from pathlib import Path

import fastavro
import pytest

import headrace

from . import disk
from .checks import assert_same_rows
from .rows import numbered, to_arrow
from .schemas import define

BUCKETS = {"bucket": "2", "bucket-key": "id"}


def partitioned(options=None):
    return define({"part": "STRING"}, ["part"], options)


def manifest_codecs(table):
    codecs = set()
    for path in table.glob("manifest/manifest-*"):
        with path.open("rb") as file:
            codecs.add(fastavro.reader(file).codec)
    return codecs


@pytest.mark.parametrize("codec", ["zstd", "snappy", "deflate", "null"])
def test_each_reads_the_others_manifest_codec(java, ours, new_table, codec):
    rows = numbered("part", "ababab")
    table = new_table(ours, partitioned({"manifest.compression": codec}), rows[:2])
    java.write(table, rows[2:4])
    ours.write(table, rows[4:])

    assert manifest_codecs(table) == {"zstandard" if codec == "zstd" else codec}
    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows)


@pytest.mark.parametrize("options", [{}, BUCKETS], ids=["unaware", "bucketed"])
def test_manifest_entries_equal_javas(java, ours, new_table, options):
    def entries(table):
        files = java.files(table)
        for file in files:
            assert file.pop("size") == Path(file.pop("path")).stat().st_size
        return sorted(files, key=lambda file: file["stats"]["id"]["min"])

    rows = numbered("part", "abc" * 10)
    table, theirs = (new_table(w, partitioned(options), rows[:9], rows[9:]) for w in (ours, java))
    assert entries(table) == entries(theirs)
    assert java.manifests(table) == java.manifests(theirs)


def test_commit_messages_describe_the_files_that_java_lists(java, ours, new_table):
    table = new_table(ours, partitioned(BUCKETS))
    handle = headrace.open_table(str(table))
    builder = handle.new_batch_write_builder()
    writer, commit = builder.new_write(), builder.new_commit()
    writer.write_row(headrace.GenericRow([0, "a"], handle.fields))
    writer.write_row({"id": 1, "part": "b"})
    writer.write_row([2, None])
    messages = writer.prepare_commit()
    described = {
        (tuple(message.partition), message.bucket, file.file_name, file.row_count, file.file_size)
        for message in messages
        for file in message.new_files
    }
    commit.commit(messages)
    writer.close()
    commit.close()

    assert described == {
        ((f["partition"]["part"],), f["bucket"], Path(f["path"]).name, f["row_count"], f["size"])
        for f in java.files(table)
    }
    assert_same_rows(java.read(table), numbered("part", ["a", "b", None]))


def test_a_transaction_appears_to_java_all_at_once(java, ours, new_table):
    schema, rows = partitioned(), numbered("part", "abcabc")
    table = new_table(ours, schema, rows[:2])
    with headrace.open_table(str(table)).transaction() as transaction:
        transaction.write(to_arrow(rows[2:4], schema))
        transaction.write(to_arrow(rows[4:], schema))
        assert_same_rows(java.read(table), rows[:2])
    assert_same_rows(java.read(table, snapshot_id=2), rows)


@pytest.mark.parametrize("options", [{}, BUCKETS], ids=["unaware", "bucketed"])
@pytest.mark.parametrize(("keys", "spared"), [([], ""), (["part"], "b")], ids=["whole", "dynamic"])
def test_an_overwrite_replaces_files_of_any_origin(java, ours, new_table, keys, spared, options):
    old = numbered("part", "ab" * 16)
    table = new_table(java, define({"part": "STRING"}, keys, options), old[:8], old[8:16])
    java.compact(table)
    java.write(table, old[16:24])
    ours.write(table, old[24:])
    new = numbered("part", "ac", start=100)

    ours.write(table, new, mode="overwrite")

    expected = [row for row in old if row["part"] == spared] + new
    before, after = disk.snapshots(table)[-2:]
    assert after["commitKind"] == "OVERWRITE"
    assert after["totalRecordCount"] == len(expected)
    assert after["deltaRecordCount"] == len(expected) - len(old)
    assert_same_rows(java.read(table), expected)
    assert_same_rows(java.read(table, snapshot_id=before["id"]), old)

    later = numbered("part", "abc", start=200)
    java.write(table, later)
    java.compact(table)
    assert_same_rows(ours.read(table), expected + later)


def test_we_add_to_a_table_whose_manifests_java_has_merged(java, ours, new_table):
    rows = numbered("part", "ab" * 4)
    schema = partitioned({"manifest.merge-min-count": "2"})
    table = new_table(ours, schema, rows[:2])
    ours.write(table, rows[2:4], mode="overwrite")
    java.write(table, rows[4:6])
    assert not any(manifest["deleted_files"] for manifest in java.manifests(table))

    ours.write(table, rows[6:])
    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows[2:])
