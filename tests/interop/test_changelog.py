"""What Java's streaming reader gets from our commits to a table with a primary key."""

import operator
from random import Random

import pytest

from .changes import account, deduplicated, define_accounts, random_changes, without_kind
from .checks import assert_same_rows
from .disk import snapshots

INPUT = {"changelog-producer": "input"}


def by_key(changes):
    """Keeps the order within each key, which is all that a stream promises."""
    return sorted(changes, key=operator.itemgetter("id"))


@pytest.mark.parametrize(
    "options",
    [
        {"bucket": "2"},
        {"dynamic-bucket.target-row-num": "20", "target-file-row-num": "7"},
        {"bucket": "1", "changelog-file.format": "avro", "changelog-file.prefix": "log-"},
    ],
    ids=["fixed", "dynamic", "avro"],
)
def test_the_input_changelog_has_every_change(java, ours, new_table, options):
    table = new_table(ours, define_accounts(INPUT | options))
    random, history = Random(1), []
    for writer in (ours, ours, java, ours, ours, ours, ours):
        changes = random_changes(random, 80)
        writer.write_changes(table, changes)
        history += changes

    assert "COMPACT" in {snapshot["commitKind"] for snapshot in snapshots(table)}
    assert by_key(java.stream(table)) == by_key(history)
    assert sum(s.get("changelogRecordCount") or 0 for s in snapshots(table)) == len(history)
    assert_same_rows(java.read(table), deduplicated(history))


def test_a_kind_column_gives_the_changelog_its_kinds(java, ours, new_table):
    changes = [account(1, kind, kind) for kind in ("+I", "-U", "+U", "-D")]
    schema = define_accounts(INPUT | {"rowkind.field": "note"})
    table = new_table(ours, schema, list(map(without_kind, changes)))
    assert java.stream(table) == changes
    assert java.read(table) == []


def test_without_a_changelog_a_stream_gets_the_last_change_of_each_commit(java, ours, new_table):
    table = new_table(ours, define_accounts({"bucket": "2"}))
    expected = []
    for seed in range(2):
        changes = random_changes(Random(seed), 80)
        ours.write_changes(table, changes)
        ours.compact(table)
        expected += {change["id"]: change for change in changes}.values()
    assert by_key(java.stream(table)) == by_key(expected)


@pytest.mark.parametrize("producer", ["lookup", "full-compaction"])
def test_javas_compaction_derives_the_changelog_of_our_rows(java, ours, new_table, producer):
    schema = define_accounts({"changelog-producer": producer, "write-only": "true"})
    table = new_table(ours, schema, [account(1, "a"), account(2, "b")])
    java.compact(table)
    ours.write_changes(table, [account(1, "c"), account(2, None, "-D")])
    java.compact(table)
    assert by_key(java.stream(table)) == [
        *(account(1, "a"), account(1, "a", "-U"), account(1, "c", "+U")),
        *(account(2, "b"), account(2, "b", "-D")),
    ]
