"""Tables with `bucket=-2`, whose rows wait until a compaction gives them real buckets."""

from pathlib import Path
from random import Random

import pytest

from .changes import account, deduplicated, define_accounts, random_changes
from .checks import assert_same_rows
from .schemas import define_keyed

POSTPONE = {"bucket": "-2", "postpone.batch-write-fixed-bucket": "false"}


def test_java_replays_changes_in_the_order_of_their_arrival(java, ours, new_table):
    schema = define_accounts(POSTPONE | {"target-file-row-num": "3"}, partition_keys=())
    table, changes = new_table(ours, schema), random_changes(Random(1), 180)
    for start in range(0, 180, 60):
        ours.write_changes(table, changes[start : start + 60])
    assert java.postponed(table) == changes
    assert java.read(table) == ours.read(table) == []


def test_rows_show_once_either_has_placed_them(java, ours, new_table):
    table = new_table(java, define_accounts(POSTPONE))
    random, placed = Random(1), []
    for writer, compactor in [(ours, java), (ours, ours), (java, ours), (ours, java)]:
        changes = random_changes(random, 60)
        writer.write_changes(table, changes[:30])
        ours.write_changes(table, changes[30:])
        assert_same_rows(ours.read(table), deduplicated(placed))
        compactor.compact(table)
        placed += changes
        assert java.postponed(table) == []
        for reader in (java, ours):
            assert_same_rows(reader.read(table), deduplicated(placed))


def test_the_later_commit_wins_whatever_its_writers_clock_shows(newest_java, ours, new_table):
    """Java's clock is hours behind ours here."""
    table = new_table(ours, define_accounts(POSTPONE), [account(1, "first")])
    newest_java.write(table, [account(1, "last")])
    ours.compact(table)
    assert newest_java.read(table) == deduplicated([account(1, "last")])


def test_a_load_shows_at_once_and_replaces_the_rows_that_waited(java, ours, new_table):
    old, new = (random_changes(Random(seed), 60) for seed in (1, 2))
    table = new_table(java, define_accounts({"bucket": "-2"}), old)
    ours.write_changes(table, new)
    assert_same_rows(java.read(table), deduplicated(old + new))


@pytest.mark.parametrize("options", [{}, {"postpone.batch-write-fixed-bucket": "false"}])
def test_a_partition_gets_buckets_for_its_size(newest_java, ours, new_table, options):
    options = options | {"bucket": "-2", "postpone.target-row-num-per-bucket": "50"}
    rows = deduplicated(account(id_, "") for id_ in [*range(0, 400, 2), 1])
    table = new_table(ours, define_accounts(options), rows)
    ours.compact(table)
    counts = {(f["partition"]["region"], f["total_buckets"]) for f in newest_java.files(table)}
    assert counts == {(0, 4), (1, 1)}

    changes = [account(id_, "java") for id_ in range(0, 400, 3)]
    newest_java.write_changes(table, changes)
    newest_java.compact(table)
    expected = deduplicated([row | {"_KIND": "+I"} for row in rows] + changes)
    assert_same_rows(newest_java.read(table), expected)


@pytest.mark.parametrize("options", [{}, {"deletion-vectors.enabled": "true"}])
def test_waiting_rows_are_merged_on_read(newest_java, ours, new_table, options):
    options = options | dict.fromkeys(["deletion-vectors.merge-on-read"] * len(options), "true")
    table = new_table(
        ours, define_accounts(POSTPONE | options | {"postpone.merge-on-read": "true"})
    )
    random, history = Random(1), []
    for turn, writer in enumerate([ours, newest_java, ours, ours]):
        history += (changes := random_changes(random, 40))
        writer.write_changes(table, changes)
        assert_same_rows(ours.read(table), deduplicated(history))
        if turn == 1:
            ours.compact(table)
            assert_same_rows(newest_java.read(table), deduplicated(history))


def test_java_replays_a_delete_by_key_beside_a_kind_column(java, ours, new_table):
    schema = define_keyed({"op": "STRING"}, options=POSTPONE | {"rowkind.field": "op"})
    rows = [{"id": 1, "op": "+I"}, {"id": 2, "op": "+I"}]
    table = new_table(ours, schema, rows)
    ours.delete(table, [{"id": 1}])
    java.compact(table)
    assert java.read(table) == rows[1:]


@pytest.mark.parametrize(("type_", "suffix"), [("INT", ".avro"), ("TIMESTAMP(9)", ".parquet")])
def test_files_are_described_as_javas_are(java, ours, new_table, type_, suffix):
    schema = define_keyed({"v": type_}, options=POSTPONE)
    rows = [{"id": id_, "v": v} for v, id_ in enumerate([5, 9, 1, 5, 3])]
    (found,), (wanted,) = (java.files(new_table(w, schema, rows)) for w in (ours, java))
    for path in (Path(found.pop("path")), Path(wanted.pop("path"))):
        assert (path.parent.name, path.name[:8], path.suffix) == (
            "bucket-postpone",
            "data--u-",
            suffix,
        )
    # Java keeps no bounds for nanoseconds in Parquet.
    differing = ["size"] if suffix == ".avro" else ["size", "stats"]
    assert found | dict.fromkeys(differing) == wanted | dict.fromkeys(differing)
