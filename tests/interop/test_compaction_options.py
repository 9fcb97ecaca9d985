"""The options that decide what a compaction of a keyed table writes, as Java reads the result."""

import time
from pathlib import Path
from random import Random

import pytest

from .changes import account, deduplicated, define_accounts, random_changes, replayed
from .checks import assert_same_rows
from .disk import snapshots
from .schemas import define_keyed

VECTORS = {"deletion-vectors.enabled": "true"}
ONE_BUCKET = {"bucket": "1"}
FIRST = [{"id": id_, "v": 0, "seen": 0} for id_ in range(4)]
SECOND = [
    {"id": 0, "v": 0, "seen": 0},
    {"id": 1, "v": 0, "seen": 1},
    {"id": 2, "v": 1, "seen": 0},
    {"id": 3, "v": None, "seen": None, "_KIND": "-D"},
    {"id": 4, "v": 0, "seen": 0},
    {"id": 5, "v": None, "seen": None, "_KIND": "-D"},
]


@pytest.mark.parametrize("producer", ["lookup", "full-compaction"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"changelog-producer.row-deduplicate": "true"},
        {
            "changelog-producer.row-deduplicate": "true",
            "changelog-producer.row-deduplicate-ignore-fields": "seen",
        },
        {"changelog-producer.ignore-update-before": "true"},
        {"changelog-producer.ignore-delete": "true"},
        {"changelog-file.format": "avro", "changelog-file.prefix": "log-"},
    ],
    ids=lambda options: ",".join(options),
)
def test_the_changelog_is_javas(newest_java, ours, new_table, producer, options):
    options = options | ONE_BUCKET | {"changelog-producer": producer}
    schema = define_keyed({"v": "INT", "seen": "INT"}, options=options)

    def changelog_by(writer):
        table = new_table(writer, schema)
        for changes in (FIRST, SECOND):
            writer.write_changes(table, changes)
            if writer is newest_java and producer == "full-compaction":
                writer.compact(table)  # An engine's job would.
        return newest_java.stream(table), {file.suffix for file in table.glob("bucket-0/log-*")}

    found, wanted = changelog_by(ours), changelog_by(newest_java)
    assert found == wanted
    assert len(found[0]) > len(FIRST)


def test_a_full_compaction_logs_changes_after_the_top_level_has_risen(newest_java, ours, new_table):
    options = ONE_BUCKET | {"changelog-producer": "full-compaction"}
    old, new = (random_changes(Random(seed), 40) for seed in (1, 2))
    table = new_table(ours, define_accounts(options))
    ours.write_changes(table, old)
    ours.alter(table, ("set", "num-sorted-run.compaction-trigger", "9"))
    ours.write_changes(table, new)
    assert_same_rows(replayed(newest_java.stream(table)), deduplicated(old + new))


def test_a_stream_compacts_fully_at_each_so_manyth_commit(newest_java, ours, new_table):
    options = {"changelog-producer": "full-compaction", "full-compaction.delta-commits": "3"}
    table = new_table(ours, define_accounts(options | ONE_BUCKET))
    builder = ours.open(table).new_stream_write_builder()
    with builder.new_write() as writer:
        commit, counts = builder.new_commit(), []
        for identifier in range(1, 7):
            writer.write_row([identifier, identifier % 2, ""])
            commit.commit(writer.prepare_commit(identifier), identifier)
            counts.append(len(replayed(newest_java.stream(table))))
    assert counts == [0, 0, 3, 3, 3, 6]


@pytest.mark.parametrize("bits", [32, 64])
def test_an_update_leaves_the_old_file_and_marks_its_rows(java, pypaimon, ours, new_table, bits):
    options = VECTORS | ONE_BUCKET | {"deletion-vectors.bitmap64": str(bits == 64).lower()}
    old = [{"id": id_, "v": "old"} for id_ in range(70_000)]
    new = [{"id": id_, "v": "new"} for id_ in [5, *range(65_000, 65_536), 69_999]]
    table = new_table(ours, define_keyed({"v": "STRING"}, options=options), old)
    (before,) = java.files(table)
    ours.write(table, new)

    assert before in java.files(table)
    assert [index["type"] for index in java.indexes(table)] == ["DELETION_VECTORS"]
    expected = ({row["id"]: row for row in old + new}).values()
    for reader in [java, pypaimon] if bits == 32 else [java]:  # pypaimon has only 32 bits.
        assert_same_rows(reader.read(table), expected)


def test_rows_at_level_zero_are_merged_on_read(newest_java, ours, new_table):
    options = VECTORS | {"deletion-vectors.merge-on-read": "true", "write-only": "true"}
    table, random, history = new_table(ours, define_accounts(options)), Random(1), []
    for turn in range(4):
        history += (changes := random_changes(random, 40))
        ours.write_changes(table, changes)
        if turn == 1:
            ours.compact(table)
        for reader in (newest_java, ours):
            assert_same_rows(reader.read(table), deduplicated(history))


def test_each_level_has_its_format(java, ours, new_table):
    options = {"file.format.per.level": "0:avro,5:orc", "file.compression.per.level": "0:snappy"}
    table = new_table(ours, define_accounts(options | ONE_BUCKET, ()))
    old, new = (random_changes(Random(seed), 40) for seed in (1, 2))
    ours.write_changes(table, old)
    ours.compact(table)
    ours.write_changes(table, new)

    files = {file["level"]: Path(file["path"]) for file in java.files(table)}
    assert {level: path.suffix for level, path in files.items()} == {0: ".avro", 5: ".orc"}
    assert b"snappy" in files[0].read_bytes()
    assert_same_rows(java.read(table), deduplicated(old + new))


@pytest.mark.parametrize(("type_", "ticks"), [("INT", 1), ("BIGINT", 1000), ("TIMESTAMP(3)", 1000)])
@pytest.mark.parametrize("options", [{}, VECTORS | {"changelog-producer": "lookup"}])
def test_a_compaction_drops_expired_rows(newest_java, ours, new_table, type_, ticks, options):
    lifetime = {"record-level.expire-time": "10 d", "record-level.time-field": "time"}
    ages_in_days = [0, 30, 5, 15, None]
    rows = [
        {"id": id_, "time": None if age is None else (int(time.time()) - age * 86_400) * ticks}
        for id_, age in enumerate(ages_in_days)
    ]
    schema = define_keyed({"time": type_}, options=options | lifetime | ONE_BUCKET)
    table = new_table(ours, schema, rows[:2], rows[2:])
    ours.compact(table)
    assert_same_rows(newest_java.read(table), rows[::2])
    if options:
        assert_same_rows(replayed(newest_java.stream(table)), rows[::2])


def test_an_overwrite_of_a_table_with_vectors_shows(java, ours, new_table):
    old, new = ([account(id_, note) for id_ in range(n)] for n, note in [(40, "old"), (9, "new")])
    table = new_table(ours, define_accounts(VECTORS), old, old[:5])
    ours.write(table, new, mode="overwrite")
    assert snapshots(table)[-1]["commitKind"] == "OVERWRITE"
    assert_same_rows(java.read(table), deduplicated(new))
    java.write_changes(table, old[:3])
    assert_same_rows(ours.read(table), deduplicated(new + old[:3]))
