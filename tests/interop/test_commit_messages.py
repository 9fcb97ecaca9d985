"""Commit messages in Java's bytes, in both directions."""

import pytest

import headrace
from headrace import CommitMessage

from .changes import BUCKET_MODES, account, deduplicated, define_accounts
from .checks import assert_filter_finds, assert_same_rows
from .disk import data_files, latest_schema, snapshots
from .rows import numbered, to_arrow
from .schemas import define, define_evolving

SCHEMAS = {
    "append": define({"region": "INT NOT NULL", "note": "STRING"}, ["region"]),
    "changelog": define_accounts({"bucket": "2", "changelog-producer": "input"}),
} | {mode: define_accounts(options) for mode, options in BUCKET_MODES.items()}


def accounts(ids, note):
    return deduplicated(account(id_, note) for id_ in ids)


def prepare(table, rows):
    with headrace.open_table(table).new_batch_write_builder().new_write() as writer:
        writer.write_arrow(to_arrow(rows, latest_schema(table)))
        return writer.prepare_commit()


def commit(table, version, messages):
    handle = headrace.open_table(table)
    decoded = [CommitMessage.from_java_bytes(handle, version, data) for data in messages]
    handle.new_batch_write_builder().new_commit().commit(decoded)


@pytest.mark.parametrize("kind", SCHEMAS)
def test_java_commits_ours_in_each_version_that_it_reads(java, ours, new_table, kind):
    table, rows = new_table(ours, SCHEMAS[kind]), []
    versions = range(10, 12 if java.is_version_1 else 15)
    for version in versions:
        batch = accounts(range(len(rows), len(rows) + 30), f"version {version}")
        java.commit(table, version, [m.to_java_bytes(version) for m in prepare(table, batch)])
        rows += batch
    assert len(snapshots(table)) == len(versions)
    assert_filter_finds(java, table, rows, "note", "=", "version 11")

    if kind != "append":  # Java finds each key again through the index that it committed.
        rows = accounts(range(len(rows)), "again")
        java.write(table, rows[::-1])
    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows)
    assert headrace.open_table(table).verify().problems == []


def test_java_gives_row_ids_to_our_blobs(newest_java, ours, new_table):
    table = new_table(ours, define_evolving({"b": "BLOB"}))
    rows = numbered("b", [b"one", None, b"three"])
    newest_java.commit(table, 14, [m.to_java_bytes(14) for m in prepare(table, rows)])
    assert_same_rows(newest_java.read(table), rows)
    assert newest_java.read(table, row_ids=[2]) == rows[2:]


@pytest.mark.parametrize("kind", SCHEMAS)
def test_we_commit_javas(java, ours, new_table, kind):
    table, rows = new_table(java, SCHEMAS[kind]), accounts(range(60), "java")
    version, messages = java.prepare(table, rows)
    handle = headrace.open_table(table)
    for data in messages:
        assert CommitMessage.from_java_bytes(handle, version, data).to_java_bytes(version) == data
    commit(table, version, messages)
    if kind != "append":
        rows = accounts(range(60), "ours")
        ours.write(table, rows[::-1])
    assert_same_rows(java.read(table), rows)


@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_two_java_writers_of_a_key_are_committed_one_after_the_other(newest_java, new_table, mode):
    table = new_table(newest_java, SCHEMAS[mode])
    version, first = newest_java.prepare(table, accounts([1], "first"))
    _, second = newest_java.prepare(table, accounts([1], "second"))
    conflict = r"takes one writer for each bucket|another bucket"
    with pytest.raises(headrace.CommitConflictError, match=conflict):
        commit(table, version, first + second)
    commit(table, version, first)
    commit(table, version, second)
    assert newest_java.read(table) == accounts([1], "second")


def test_a_message_with_a_compaction_is_refused(newest_java, new_table):
    schema = define_accounts({"bucket": "1", "num-sorted-run.compaction-trigger": "1"})
    table = new_table(newest_java, schema, accounts([1], "old"))
    version, messages = newest_java.prepare(table, accounts([1], "new"), compacts=True)
    files = data_files(table)
    with pytest.raises(headrace.UnsupportedError, match="holds a compaction"):
        commit(table, version, messages)
    assert (len(snapshots(table)), data_files(table)) == (1, files)
