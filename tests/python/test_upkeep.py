"""`maintain`, by hand and after commits, and the list of partitions."""

import json
import os
import random
from datetime import UTC, date, datetime, timedelta

import pyarrow as pa
import pytest

import headrace
from headrace import SchemaChange

KEEP_ONE = {"snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1}
TODAY = date.today()


def numbers_in(directory):
    return sorted(int(file.name.split("-")[1]) for file in directory.glob(f"{directory.name}-*"))


def files_with(path, content):
    return [file for file in path.rglob("*") if file.is_file() and content in file.read_bytes()]


def overwrite(path, count, **options):
    for id_ in range(count):
        headrace.write(path, {"id": [id_]}, mode="overwrite", **options)
    return headrace.open_table(path)


def set_consumer(path, name, next_id):
    file = path / f"consumer/consumer-{name}"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"nextSnapshot": next_id}))
    return file


def test_partitions_are_listed_with_their_values_and_sizes(path):
    rows = {"day": [TODAY, TODAY, None], "at": ["a/b", "a/b", "c"], "n": [1, 2, 3]}
    options = {"partition.legacy-name": False}
    for _ in range(2):
        headrace.write(path, rows, partition_keys=["day", "at"], options=options)
    dated, undated = headrace.open_table(path).list_partitions()

    assert (dated.name, dated.values) == (f"day={TODAY}/at=a%2Fb", {"day": TODAY, "at": "a/b"})
    assert (dated.row_count, dated.file_count, dated.total_buckets) == (4, 2, 1)
    files = (path / dated.name).glob("*/*")
    assert dated.file_size_in_bytes == sum(file.stat().st_size for file in files)
    catalog = headrace.CatalogFactory.create({"warehouse": path.parents[1]})
    assert catalog.list_partitions_paged("shop.orders", None, None, "day=2*,at=a/b").elements == [
        dated
    ]
    catalog.drop_partitions("shop.orders", [undated.spec])
    assert catalog.list_partitions_paged("shop.orders").elements == [dated]


def test_a_row_counts_once_however_many_files_have_its_columns(path, create_evolving):
    table = create_evolving({"id": pa.int64(), "image": pa.large_binary()})
    assert table.list_partitions() == []
    headrace.write(path, {"id": [1, 2], "image": [b"a", b"b"]})
    [whole] = table.list_partitions()
    assert (whole.name, whole.row_count, whole.record_count) == ("", 2, 4)


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda day: {"day": day}, {}),
        (lambda day: {"day": f"{day} 00:00:00"}, {}),
        (lambda day: {"day": int(f"{day:%Y%m%d}")}, {"partition.timestamp-formatter": "yyyyMMdd"}),
        (
            lambda day: {"y": day.year, "y2": day.month, "d": day.day},
            {"partition.timestamp-pattern": "$y-$y2-$d"},
        ),
    ],
    ids=["date", "text", "number", "three keys"],
)
def test_partitions_expire_by_their_values_the_oldest_first(path, files_in, spell, options):
    rows = [spell(TODAY - timedelta(age)) | {"age": age} for age in (0, 5, 20, 30)]
    rows.append(dict.fromkeys(spell(TODAY)) | {"age": -1})
    options = options | {"partition.expiration-time": "10 d", "partition.expiration-max-num": 1}
    keys = list(spell(TODAY))
    headrace.write(path, pa.Table.from_pylist(rows), partition_keys=keys, options=options)
    table = headrace.open_table(path)

    before = files_in(path)
    planned = table.maintain(dry_run=True)
    assert files_in(path) == before
    assert table.maintain() == planned
    assert (len(planned.expired_partitions), len(planned.undated_partitions)) == (1, 1)
    assert sorted(table.to_arrow()["age"].to_pylist()) == [-1, 0, 5, 20]


def test_an_old_handle_deletes_nothing_by_an_option_that_was_removed(path):
    options = {"partition.expiration-time": "1 d"} | KEEP_ONE
    for _ in range(2):
        headrace.write(
            path, {"day": ["2001-01-01"], "n": [1]}, partition_keys=["day"], options=options
        )
    table = headrace.open_table(path)
    table.alter([SchemaChange.remove_option(key) for key in options])
    summary = table.maintain()
    assert (summary.expired_partitions, summary.cleanup.snapshot_count) == ([], 0)


def test_one_bad_option_fails_its_own_step_alone(path):
    options = {"partition.expiration-time": "1 d", "partition.timestamp-formatter": "MMM d"}
    table = overwrite(path, 2, options=KEEP_ONE).copy(options)
    with pytest.raises(headrace.UnsupportedError, match=r"timestamp-formatter.*MMM"):
        table.maintain()
    assert numbers_in(path / "snapshot") == [2]
    with pytest.raises(headrace.UnsupportedError, match="timestamp-formatter"):
        headrace.write(
            path, {"id": [1]}, options=options | {"headrace.maintain-after-commit": True}
        )


def test_small_files_are_compacted_once_that_is_due(path, files_in):
    for id_ in range(5):
        headrace.write(path, {"id": [id_]}, options=KEEP_ONE)
        summary = headrace.open_table(path).maintain()
        assert summary.compaction.removed_file_count == (5 if id_ == 4 else 0)
    assert len(files_in(path / "bucket-0")) == 1


def test_an_expired_tag_or_consumer_frees_its_files(path, files_in):
    table = overwrite(path, 4, options=KEEP_ONE | {"consumer.expiration-time": "1 h"})
    table.create_tag("brief", 1, time_retained="0 s")
    table.expire_snapshots(retain_max=3)
    os.utime(set_consumer(path, "idle", 2), (0, 0))
    set_consumer(path, "busy", 3)

    planned = table.maintain(dry_run=True)
    assert (planned.expired_tags, planned.expired_consumers) == (["brief"], ["idle"])
    assert table.maintain() == planned
    assert (table.list_tags(), files_in(path / "consumer")) == ([], ["consumer-busy"])
    assert numbers_in(path / "snapshot") == [3, 4]
    assert len(files_in(path / "bucket-0")) == 2


@pytest.mark.parametrize(
    ("settings", "prefix"),
    [({}, "data-"), ({"primary_keys": ["id"]}, "changelog-")],
    ids=["deltas", "changelog files"],
)
def test_changelogs_outlast_their_snapshots_and_then_expire(path, settings, prefix):
    options = KEEP_ONE | {"changelog.num-retained.max": 3}
    if settings:
        options |= {"bucket": 1, "changelog-producer": "input", "write-only": True}
    for id_ in range(4):
        headrace.write(path, {"id": [id_]}, options=options, **settings)
    table = headrace.open_table(path)
    table.compact()

    def clean():
        summary = table.expire_snapshots()
        assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
        assert table.verify().problems == []
        return summary.changelog_count, numbers_in(path / "changelog")

    assert clean() == (0, [3, 4])
    assert len(list(path.glob(f"bucket-0/{prefix}*"))) == (2 if settings else 3)
    table = table.copy({"changelog.num-retained.max": 2})
    set_consumer(path, "slow", 3)
    assert clean() == (0, [3, 4])
    set_consumer(path, "slow", 6)
    assert clean() == (1, [4])


def test_a_consumer_may_hold_back_only_changelogs_and_a_rollback_deletes_them(path):
    options = KEEP_ONE | {"changelog.num-retained.max": 2, "consumer.changelog-only": True}
    table = overwrite(path, 5, options=options)
    table.create_tag("third", 3)
    set_consumer(path, "slow", 2)
    table.maintain()
    assert (numbers_in(path / "changelog"), numbers_in(path / "snapshot")) == ([2, 3, 4], [5])
    table.rollback_to("third")
    assert (numbers_in(path / "changelog"), numbers_in(path / "snapshot")) == ([2], [3])


def test_deletion_vectors_count_in_partitions_and_expire_with_the_deleted_blobs(
    path, create_evolving, files_in
):
    options = KEEP_ONE | {"deletion-vectors.enabled": True}
    table = create_evolving({"id": pa.int64(), "image": pa.large_binary()}, options)
    headrace.write(path, {"id": [1, 2, 3], "image": [b"gone first", b"gone next", b"stays"]})
    for id_ in (1, 2):
        table.delete(where=f"id = {id_}")
    assert [partition.row_count for partition in table.list_partitions()] == [1]
    assert len(files_in(path / "index")) == 2
    table.expire_snapshots()
    assert len(files_in(path / "index")) == 1

    table.compact()
    table.maintain()
    assert files_with(path, b"gone ") == []
    assert table.to_arrow()["image"].to_pylist() == [b"stays"]


@pytest.fixture
def packed(path):
    """Returns a keyed table in whose packs the blob of key 1 has been replaced."""
    options = {"bucket": 1, "data-file.prefix": "\U0001f30a-"}
    for id_, blob in [(1, b"replaced blob"), (2, b"other blob"), (1, b"newer blob")]:
        rows = {"id": [id_], "image": [blob]}
        headrace.write(path, rows, primary_keys=["id"], blob_columns=["image"], options=options)
    table = headrace.open_table(path)
    table.create_tag("first", 1)
    table.compact()
    return table


def test_a_pack_of_blobs_goes_with_the_last_file_that_points_into_it(path, packed):
    packed.expire_snapshots(retain_max=1)
    assert packed.to_arrow(tag_name="first")["image"].to_pylist() == [b"replaced blob"]
    packed.replace_tag("first", 1, time_retained="0 s")
    packed.maintain()
    assert files_with(path, b"replaced blob") == []
    assert packed.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    assert packed.to_arrow()["image"].to_pylist() == [b"newer blob", b"other blob"]


def test_an_orphan_pack_goes_unless_a_list_of_packs_is_damaged(path, packed):
    packed.expire_snapshots(retain_max=1)
    packed.delete_tag("first")
    lists = {file: file.read_bytes() for file in path.glob("bucket-0/*.blobref")}
    for file, content in lists.items():
        file.write_bytes(content.replace(b"managed", b"mangled"))
    with pytest.raises(headrace.CorruptTableError, match="blobref"):
        packed.remove_orphan_files(older_than="0 s", writers_stopped=True)

    for file, content in lists.items():
        file.write_bytes(content)
    packed.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert files_with(path, b"replaced blob") == []
    assert packed.to_arrow()["image"].to_pylist() == [b"newer blob", b"other blob"]


@pytest.mark.parametrize("maintains", [False, True])
def test_a_keyed_stream_stays_small_only_if_its_commits_maintain_it(path, maintains):
    options = {"bucket": 1, "snapshot.num-retained.min": 2, "snapshot.num-retained.max": 2}
    if maintains:
        options["headrace.maintain-after-commit"] = True
    values = random.Random(0)

    def rows():
        return pa.table({"id": range(200), "v": [values.randbytes(200) for _ in range(200)]})

    headrace.write(path, rows(), primary_keys=["id"], options=options)
    table = headrace.open_table(path)
    builder = table.new_stream_write_builder()
    commit = builder.new_commit()
    with builder.new_write() as writer:
        for identifier in range(30):
            writer.write_arrow(last := rows())
            commit.commit(writer.prepare_commit(identifier), identifier)

    assert table.to_arrow()["v"] == last["v"]
    file_count = len(list(path.glob("bucket-0/*")))
    assert file_count <= 7 if maintains else file_count > 30
    assert (numbers_in(path / "snapshot")[0] > 1) == maintains


def test_a_partition_of_an_instant_has_the_same_age_in_every_zone(path):
    now = datetime.now(UTC).replace(microsecond=0)
    times = pa.array([now, now - timedelta(hours=3)], pa.timestamp("ms", "UTC"))
    options = {"partition.expiration-time": "2 h"}
    headrace.write(path, {"at": times, "n": [1, 2]}, partition_keys=["at"], options=options)
    table = headrace.open_table(path).copy({"headrace.time-zone": "Asia/Tokyo"})
    table.maintain()
    assert table.to_arrow()["n"].to_pylist() == [1]


def test_a_year_of_two_digits_is_not_taken_for_antiquity(path):
    day = TODAY.strftime("%y-%m-%d")
    options = {"partition.expiration-time": "30 d"}
    headrace.write(path, {"day": [day], "n": [1]}, partition_keys="day", options=options)
    summary = headrace.open_table(path).maintain()
    assert (summary.expired_partitions, summary.undated_partitions) == ([], [f"day={day}"])
