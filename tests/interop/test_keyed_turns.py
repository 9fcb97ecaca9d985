"""Java and Headrace take turns to write and compact one table with a primary key."""

import itertools
from collections import defaultdict
from random import Random

import pytest

from .changes import BUCKET_MODES, account, deduplicated, define_accounts, random_changes
from .checks import assert_filter_finds, assert_same_rows
from .disk import snapshots


def assert_levels_are_sorted_runs(files):
    levels = defaultdict(list)
    for file in files:
        bounds = (file["min_key"]["id"], file["max_key"]["id"])
        levels[file["partition_bytes"], file["bucket"], file["level"]].append(bounds)
    for (*_, level), ranges in levels.items():
        assert level == 0 or all(a[1] < b[0] for a, b in itertools.pairwise(sorted(ranges)))


@pytest.mark.parametrize(("mode", "creator"), [("fixed", "java"), ("dynamic", "headrace")])
def test_both_read_the_model_after_every_turn(java, ours, new_table, mode, creator):
    random = Random(f"{mode} {creator}")
    # Few runs and tiny files, so that each writer also compacts by itself, at several levels.
    options = {"num-sorted-run.compaction-trigger": "3", "target-file-row-num": "8"}
    first, second = (ours, java) if creator == "headrace" else (java, ours)
    table = new_table(first, define_accounts(BUCKET_MODES[mode] | options))
    history = []

    def check():
        for reader in (java, ours):
            assert_same_rows(reader.read(table), deduplicated(history))
        assert_levels_are_sorted_runs(java.files(table))

    for turn, writer in enumerate([first, second, second, first, first] * 2):
        changes = random_changes(random, random.choice([5, 20, 90]))
        writer.write_changes(table, changes)
        history += changes
        check()
        if turn in (3, 6):
            (second if writer is first else first).compact(table)
            check()

    rows = deduplicated(history)
    for row in rows[:3]:
        assert java.read(table, where=("id", "=", row["id"])) == [row]
        assert_filter_finds(java, table, rows, "note", "=", row["note"])
    assert snapshots(table)[-1]["totalRecordCount"] == sum(
        file["row_count"] for file in java.files(table)
    )


@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_deletes_by_key_hide_javas_rows(java, ours, new_table, mode):
    rows = [account(id_, "java") for id_ in range(40)]
    table = new_table(java, define_accounts(BUCKET_MODES[mode]), rows)
    ours.delete(table, [{"id": id_, "region": id_ % 2} for id_ in range(10, 50)])
    assert_same_rows(java.read(table), deduplicated(rows[:10]))
    assert sum(file["delete_row_count"] for file in java.files(table)) == 40

    ours.compact(table)
    assert_same_rows(java.read(table), deduplicated(rows[:10]))
    assert {(f["level"], f["delete_row_count"]) for f in java.files(table)} == {(5, 0)}


@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_java_goes_on_from_our_overwrite(java, ours, new_table, mode):
    old = [account(id_, "old") for id_ in range(60)]
    new = [account(id_, "new") for id_ in range(78, 20, -2)]
    last = [account(id_, "last") for id_ in range(0, 80, 3)]
    table = new_table(java, define_accounts(BUCKET_MODES[mode]), old)
    ours.write(table, new, mode="overwrite")
    java.write(table, last)
    for reader in (java, ours):
        assert_same_rows(reader.read(table), deduplicated(old[1::2] + new + last))


def test_java_reads_a_compaction_of_many_runs(java, ours, new_table):
    table = new_table(ours, define_accounts({"bucket": "1", "write-only": "true"}, ()))
    history = random_changes(Random(1), 450)
    for start in range(0, 450, 5):
        ours.write_changes(table, history[start : start + 5])
    ours.compact(table)
    assert_same_rows(java.read(table), deduplicated(history))
    assert {(f["level"], f["delete_row_count"]) for f in java.files(table)} == {(5, 0)}


def test_files_are_described_as_javas_are(java, ours, new_table):
    schema = define_accounts({"bucket": "2", "write-only": "true"})
    random = Random(1)
    batches = [random_changes(random, 60) for _ in range(3)]

    def describe(table):
        files = [file | {"path": None, "size": None} for file in java.files(table)]
        return sorted(
            files, key=lambda f: (f["partition_bytes"], f["bucket"], f["min_sequence_number"])
        )

    def stages(writer):
        table = new_table(writer, schema)
        for batch in batches:
            writer.write_changes(table, batch)
        yield describe(table)
        writer.compact(table)
        yield describe(table)

    assert list(stages(ours)) == list(stages(java))
