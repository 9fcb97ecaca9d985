"""Streams of changes, and their consumers."""

import asyncio
import itertools
import json
import math
import os
import pickle
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
import pytest

import headrace
from headrace import SchemaChange


def write(path, ids, value="a", **settings):
    headrace.write(path, {"id": ids, "v": [value] * len(ids)}, **settings)
    return headrace.open_table(path)


def keyed(path, ids, **options):
    return write(path, ids, primary_keys=["id"], options={"bucket": 1} | options)


def tuples(changes):
    rows = changes if isinstance(changes, pa.Table) else changes.to_arrow()
    return [tuple(row.values()) for row in rows.to_pylist()]


def by_snapshot(stream):
    return {changes.snapshot_id: tuples(changes) for changes in stream}


def test_a_stream_starts_with_the_rows_and_a_consumer_goes_on(path):
    write(path, [1])
    table = write(path, [2])
    [first] = table.changes(consumer_id="job")
    assert (first.snapshot_id, first.has_all_rows) == (2, True)
    assert tuples(first) == [("+I", 1, "a"), ("+I", 2, "a")]

    write(path, [3])
    table.compact()
    write(path, [4])
    assert by_snapshot(table.changes(consumer_id="job")) == {
        3: [("+I", 3, "a")],
        5: [("+I", 4, "a")],
    }
    assert by_snapshot(table.changes(consumer_id="job")) == {}
    assert table.consumer_manager().consumers() == {"job": 6}


def test_a_loop_that_ends_early_gets_the_same_snapshot_again(path):
    table = write(path, [1])
    write(path, [2])
    write(path, [3])
    for changes in table.changes(0, consumer_id="job"):
        if changes.snapshot_id == 2:
            break
    assert list(by_snapshot(table.changes(consumer_id="job"))) == [2, 3]


def test_a_new_consumer_that_fails_starts_from_the_same_rows(path):
    table = write(path, [1])
    next(iter(table.changes(consumer_id="job")))
    write(path, [2])
    assert by_snapshot(table.changes(consumer_id="job")) == {
        1: [("+I", 1, "a")],
        2: [("+I", 2, "a")],
    }


def test_reading_all_at_once_moves_a_consumer_only_when_told(path):
    table = write(path, [1])
    write(path, [2])
    stream = table.changes(0, consumer_id="job")
    assert pa.table(stream)["id"].to_pylist() == [1, 2]
    assert table.consumer_manager().consumers() == {"job": 1}
    stream.acknowledge()
    assert table.consumer_manager().consumers() == {"job": 3}


def test_half_a_snapshot_cannot_be_acknowledged(path):
    stream = write(path, [1]).changes(consumer_id="job")
    reader = stream.to_arrow_batch_reader()
    reader.read_next_batch()
    with pytest.raises(headrace.InvalidStateError, match="not given all"):
        stream.acknowledge()


def test_following_waits_for_later_snapshots(path):
    stream = iter(write(path, [1]).changes(follow=True, poll_seconds=0))
    assert next(stream).snapshot_id == 1
    write(path, [2])
    assert tuples(next(stream)) == [("+I", 2, "a")]


def test_a_range_has_ids_or_tags_as_its_ends(path):
    for id_ in (1, 2, 3):
        table = write(path, [id_])
        table.create_tag(f"t{id_}")
    assert tuples(table.changes(1, 2)) == tuples(table.changes("t1", "t2")) == [("+I", 2, "a")]
    assert tuples(table.changes(until=2)) == [("+I", 1, "a"), ("+I", 2, "a")]
    with pytest.raises(headrace.InvalidArgumentError, match="after its end"):
        table.changes(3, 1)
    with pytest.raises(headrace.SnapshotNotExistException, match="no snapshot 9"):
        table.changes(9)
    with pytest.raises(TypeError, match="not float"):
        table.changes(1.0)


def test_an_overwrite_takes_back_only_the_rows_that_are_gone(path):
    write(path, [1, 2, 2, 3])
    table = write(path, [2, 3, 4], mode="overwrite")
    assert tuples(table.changes(1)) == [("-D", 1, "a"), ("-D", 2, "a"), ("+I", 4, "a")]
    assert tuples(table.copy({"streaming-read-overwrite": False}).changes(1)) == []


def test_rows_are_compared_exactly(path):
    headrace.write(path, {"id": [1, 2], "x": [math.nan, 0.0]}, primary_keys=["id"])
    headrace.write(path, {"id": [1, 2], "x": [math.nan, -0.0]})
    assert repr(tuples(headrace.open_table(path).diff(1))) == "[('-U', 2, 0.0), ('+U', 2, -0.0)]"


@pytest.mark.parametrize(
    ("options", "compare", "expected"),
    [
        ({}, False, [("+I", 1, "b"), ("-D", 2, None)]),
        ({}, True, [("-U", 1, "a"), ("+U", 1, "b"), ("-D", 2, "a")]),
        ({"changelog-producer": "lookup"}, False, [("-U", 1, "a"), ("+U", 1, "b"), ("-D", 2, "a")]),
    ],
)
def test_a_keyed_table_gives_upserts_or_the_old_rows(path, options, compare, expected):
    table = keyed(path, [1, 2], **options)
    start = table.snapshot_manager().get_latest_snapshot().id
    write(path, [1], "b")
    table.delete({"id": [2]})
    assert tuples(table.changes(start, compare=compare)) == expected


@pytest.mark.parametrize("producer", ["none", "lookup"])
def test_a_row_that_crosses_a_filter_is_added_or_deleted(path, producer):
    """There are so many that the halves of some updates are in different batches of the file."""
    ids = list(range(70_000))
    table = keyed(path, ids[1:], **{"changelog-producer": producer})
    start = table.snapshot_manager().get_latest_snapshot().id
    write(path, ids, "b")
    for value, kind, count in (("a", "-D", len(ids) - 1), ("b", "+I", len(ids))):
        kinds = table.changes(start, where=f"v = '{value}'", columns=["id"]).to_arrow()["_row_kind"]
        assert (kinds.unique().to_pylist(), len(kinds)) == ([kind], count)


def test_an_update_of_columns_gives_whole_rows(path, create_evolving):
    table = create_evolving({"id": pa.int64(), "v": pa.string()})
    write(path, [1, 2, 3])
    builder = table.new_batch_write_builder()
    update = builder.new_update().update_by_arrow_with_row_id({"_ROW_ID": [1], "v": ["b"]})
    builder.new_commit().commit(update)
    assert tuples(table.changes(1, columns=["_ROW_ID", "id", "v"])) == [
        ("-D", 1, 2, "a"),
        ("+I", 1, 2, "b"),
    ]


def test_changes_are_transformed_on_their_way(path, tmp_path):
    table = keyed(path, [1, 2])
    table.delete({"id": [1]})
    headrace.write(tmp_path / "ids", {"id": [1]}, primary_keys=["id"])
    target = headrace.open_table(tmp_path / "ids")
    with target.transaction() as tx:
        for changes in table.changes(0):
            changes.write_to(tx, lambda batch: batch.drop_columns("v"))
    assert target.to_arrow().to_pydict() == {"id": [2]}


def test_a_stream_writer_applies_a_snapshot_that_comes_again_only_once(path, tmp_path):
    table, target = write(path, [1]), write(tmp_path / "log", [0])

    def feed(crashes):
        builder = target.new_stream_write_builder().with_commit_user("feed")
        with builder.new_write() as writer:
            for changes in table.changes(consumer_id="feed"):
                changes.write_to(writer)
                id_ = changes.snapshot_id
                builder.new_commit().commit(writer.prepare_commit(id_), id_)
                if crashes:
                    return

    for id_ in (2, 3):
        feed(crashes=True)
        write(path, [id_])
        feed(crashes=False)
        write(path, [-id_])
    assert target.to_arrow()["id"].to_pylist() == [0, 1, 2, -2, 3]


def test_blobs_of_a_keyed_table_reach_the_copy(path, tmp_path):
    settings = {"primary_keys": ["id"], "blob_columns": ["b"], "options": {"bucket": 1}}
    headrace.write(path, {"id": [1, 2], "b": [b"one", b"two"]}, **settings)
    headrace.write(tmp_path / "copy", {"id": [1], "b": [b""]}, **settings)
    headrace.write(path, {"id": [1, 3], "b": [b"uno", None]})
    table, copy = headrace.open_table(path), headrace.open_table(tmp_path / "copy")
    table.delete({"id": [2]})
    with copy.transaction() as tx:
        for changes in table.changes(0, compare=True):
            changes.write_to(tx)
    assert tuples(copy) == [(1, b"uno"), (3, None)]


def test_rows_that_expire_are_taken_back(path):
    options = {"record-level.expire-time": "1 d", "record-level.time-field": "t", "bucket": 1}
    rows = {"id": [1, 2], "t": pa.array([1, 2**31 - 1], pa.int32())}
    headrace.write(path, rows, primary_keys=["id"], options=options)
    table = headrace.open_table(path)
    table.compact()
    assert tuples(table.changes(1)) == [("-D", 1, 1)]


def test_a_watermark_ends_a_stream(path):
    for id_ in (1, 2, 3):
        table = write(path, [id_])
        file = path / f"snapshot/snapshot-{id_}"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"watermark": id_}))
    bounded = table.copy({"scan.bounded.watermark": 2})
    assert list(by_snapshot(bounded.changes(0, follow=True))) == [1, 2]


def test_an_append_table_refuses_a_retraction(path, tmp_path):
    table = keyed(path, [1])
    table.delete({"id": [1]})
    target = write(tmp_path / "log", [9])
    [deletes] = table.changes(1)
    with pytest.raises(headrace.HeadraceError, match="row 0"), target.transaction() as tx:
        deletes.write_to(tx)
    assert target.to_arrow()["id"].to_pylist() == [9]


def test_an_expired_snapshot_is_not_skipped(path):
    for id_ in (1, 2, 3):
        table = write(path, [id_])
    table.expire_snapshots(retain_min=1, retain_max=1)
    with pytest.raises(headrace.SnapshotNotExistException, match="snapshot 2 has expired"):
        table.changes(1)
    assert tuples(table.changes(2)) == [("+I", 3, "a")]


@pytest.mark.parametrize("later_ids", [[], [7], [7, 8, 9]])
def test_a_rollback_under_a_follower_is_noticed(path, later_ids):
    write(path, [1])
    table = write(path, [2])
    running = iter(table.changes(follow=True))
    next(running)
    list(table.changes(consumer_id="job"))

    table.rollback_to(1)
    for id_ in later_ids:
        write(path, [id_])
    table.expire_snapshots(retain_min=1, retain_max=1)
    with pytest.raises(headrace.InvalidStateError, match=r"'job' cannot go on.* 2 was rolled back"):
        list(table.changes(consumer_id="job"))
    with pytest.raises(headrace.InvalidStateError, match="2 was rolled back"):
        next(running)

    table.consumer_manager().delete_consumer("job")
    assert table.changes(consumer_id="job").to_arrow()["id"].to_pylist() == [1, *later_ids]


def test_a_rollback_of_what_a_follower_has_not_seen_does_not_disturb_it(path):
    table = write(path, [1])
    list(table.changes(consumer_id="job"))
    write(path, [2])
    table.rollback_to(1)
    write(path, [3])
    assert tuples(table.changes(consumer_id="job")) == [("+I", 3, "a")]


def test_a_branch_has_its_own_consumers_and_its_changes_come_with_a_fast_forward(path):
    table = write(path, [1])
    list(table.changes(consumer_id="job"))
    table.create_tag("start")
    table.create_branch("audit", "start")
    branch = write(f"{path}$branch_audit", [2])
    assert len(tuples(branch.changes(consumer_id="job"))) == 2
    assert table.consumer_manager().with_branch("audit").consumers() == {"job": 2}
    table.fast_forward("audit")
    assert tuples(table.changes(consumer_id="job")) == [("+I", 2, "a")]


@pytest.mark.parametrize("producer", ["none", "input", "lookup"])
def test_a_changelog_that_outlasts_its_snapshot_is_read(path, producer):
    table = keyed(path, [1], **{"changelog-producer": producer, "changelog.num-retained.min": 100})
    write(path, [1], "b")
    write(path, [2])
    expected = tuples(table.changes(0))
    assert table.expire_snapshots(retain_min=1, retain_max=1).snapshot_count > 1
    assert tuples(table.changes(0)) == expected


def test_a_new_column_stops_a_stream_that_would_hide_it(path):
    table = write(path, [1])
    list(table.changes(consumer_id="job"))
    table.alter([SchemaChange.add_column("w", headrace.AtomicType("INT"))])
    headrace.write(path, {"id": [2], "v": ["a"], "w": [7]})
    with pytest.raises(headrace.InvalidStateError, match="'w' was added"):
        list(table.changes(consumer_id="job"))
    assert tuples(table.changes(1, columns=["id"])) == [("+I", 2)]
    assert tuples(headrace.open_table(path).changes(consumer_id="job")) == [("+I", 2, "a", 7)]


def test_a_column_cannot_be_mistaken_for_the_kinds(path):
    headrace.write(path, {"id": [1], "_row_kind": ["mine"]})
    with pytest.raises(headrace.InvalidArgumentError, match="'_row_kind'"):
        headrace.open_table(path).changes().to_arrow()


def test_only_the_caller_names_a_consumer(path):
    table = write(path, [1], options={"consumer-id": "flink"})
    list(table.changes())
    list(table.copy({"consumer-id": "ours"}).changes())
    assert table.consumer_manager().list_all_ids() == ["ours"]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"scan.mode": "latest"}, []),
        ({"scan.snapshot-id": 2}, [2, 3]),
        ({"scan.snapshot-id": 2, "scan.mode": "from-snapshot-full"}, [1, 2, 3]),
        ({"scan.timestamp-millis": 0}, [1, 2, 3]),
    ],
)
def test_javas_options_choose_the_start(path, options, ids):
    for id_ in (1, 2, 3):
        table = write(path, [id_])
    assert table.copy(options).changes().to_arrow()["id"].to_pylist() == ids


def test_consumers_are_listed_moved_and_deleted(path):
    write(path, [1])
    table = write(path, [2])
    manager = table.consumer_manager()
    assert (manager.consumer("a"), manager.min_next_snapshot()) == (None, None)
    for name, next_id in (("a", 2), ("ab", 3), ("b", 3)):
        manager.reset_consumer(name, headrace.Consumer(next_id))
    assert json.loads((path / "consumer/consumer-a").read_text())["nextSnapshot"] == 2
    assert manager.min_next_snapshot() == 2
    assert tuples(table.changes(consumer_id="a")) == [("+I", 2, "a")]

    manager.clear_consumers("a.*", "ab")
    assert manager.list_all_ids() == ["ab", "b"]
    os.utime(path / "consumer/consumer-ab", (0, 0))
    manager.expire(datetime(2000, 1, 1))
    assert manager.list_all_ids() == ["b"]
    assert [manager.delete_consumer("b") for _ in range(2)] == [True, False]


@pytest.mark.parametrize("name", ["", " ", "a/b", "a\\b", "..", "a\0"])
def test_a_consumer_id_stays_in_its_directory(path, name):
    with pytest.raises(headrace.InvalidArgumentError, match="id of a consumer"):
        write(path, [1]).changes(consumer_id=name)


def test_a_damaged_consumer_is_named(path):
    table = write(path, [1])
    list(table.changes(consumer_id="job"))
    (path / "consumer/consumer-job").write_text("{")
    with pytest.raises(headrace.CorruptTableError, match="consumer-job"):
        table.changes(consumer_id="job")


def test_pypaimons_scan_moves_its_consumer_once_the_next_plan_is_asked_for(path):
    table = keyed(path, [1, 2])
    builder = table.new_stream_read_builder().with_consumer_id("job").with_include_row_kind()
    plans = builder.with_poll_interval_ms(0).new_streaming_scan().stream_sync()
    assert tuples(builder.new_read().to_arrow(next(plans).splits())) == [
        ("+I", 1, "a"),
        ("+I", 2, "a"),
    ]
    assert table.consumer_manager().consumers() == {"job": 1}

    table.delete({"id": [1]})
    splits = pickle.loads(pickle.dumps(next(plans).splits()))
    assert tuples(builder.new_read().to_arrow(splits)) == [("-D", 1, None)]
    assert table.consumer_manager().consumers() == {"job": 2}

    with pytest.raises(headrace.InvalidStateError, match="take rows back"):
        table.new_stream_read_builder().new_read().to_arrow(splits)
    assert tuples(builder.with_include_row_kind(False).new_read().to_arrow(splits)) == []


def test_pypaimons_scans_share_the_buckets(path):
    table = keyed(path, list(range(20)), bucket=3)

    async def first_ids(buckets):
        builder = table.new_stream_read_builder().with_buckets(buckets).with_projection(["id"])
        plan = await anext(builder.new_streaming_scan().stream())
        return builder.new_read().to_arrow(plan.splits())["id"].to_pylist()

    shares = [asyncio.run(first_ids(buckets)) for buckets in ([0], [1, 2])]
    assert all(shares)
    assert sorted(itertools.chain(*shares)) == list(range(20))


def test_pypaimons_scan_can_be_moved(path):
    write(path, [1])
    scan = write(path, [2]).new_stream_read_builder().new_streaming_scan()
    scan.next_snapshot_id = 1
    assert [plan.snapshot_id for plan in itertools.islice(scan.stream_sync(), 2)] == [1, 2]
    assert scan.next_snapshot_id == 3


def test_a_consumer_notices_a_discarded_snapshot_whose_id_is_not_used_again(path):
    table = write(path, [1])
    table.create_tag("start")
    branch = table.create_branch("audit", "start")
    write(path, [2])
    running = table.changes(consumer_id="job")
    assert list(by_snapshot(running)) == [2]

    write(f"{path}$branch_audit", [3])
    write(f"{path}$branch_audit", [4])
    branch.expire_snapshots(retain_max=1)
    table.fast_forward("audit", discard_changes=True)
    for stream in (running, table.changes(consumer_id="job")):
        with pytest.raises(headrace.InvalidStateError, match="snapshot 2 was rolled back"):
            by_snapshot(stream)


def test_a_restarted_consumer_notices_a_replaced_column(path):
    table = write(path, [1])
    assert list(by_snapshot(table.changes(consumer_id="job"))) == [1]
    table = table.alter([SchemaChange.drop_column("v")])
    table = table.alter([SchemaChange.add_column("v", headrace.AtomicType("STRING"))])
    with pytest.raises(headrace.InvalidStateError, match="column 'v' was replaced"):
        table.changes(consumer_id="job")

    table.consumer_manager().delete_consumer("job")
    assert by_snapshot(table.changes(consumer_id="job")) == {1: [("+I", 1, None)]}
    write(path, [2])
    assert by_snapshot(table.changes(consumer_id="job")) == {2: [("+I", 2, "a")]}


def test_an_update_of_the_key_of_a_mirror_loses_no_row_there(path, tmp_path, create_evolving):
    table = create_evolving({"id": pa.int64(), "v": pa.string()})
    write(path, [1, 2])
    write(path, [3])
    mirror = keyed(tmp_path / "mirror", [1, 2, 3])
    table.update({"id": pc.field("id") + 1}, where="id > 0")
    with mirror.transaction() as tx:
        for changes in table.changes(2):
            changes.write_to(tx)
    assert sorted(mirror.to_arrow()["id"].to_pylist()) == [2, 3, 4]


def test_an_update_is_told_where_the_writer_left_the_next_row_id_at_zero(corpus):
    name = "parquet_blob_append_table_alter_table_with_cast_with_data_evolution"
    table = headrace.open_table(corpus / "tables" / name)
    kinds = table.changes(0, columns=["f3"]).to_arrow()["_row_kind"].to_pylist()
    assert kinds.count("+I") - kinds.count("-D") == table.to_arrow(columns=["f3"]).num_rows == 10


def replace_column(table, name):
    table = table.alter([SchemaChange.drop_column(name)])
    return table.alter([SchemaChange.add_column(name, headrace.AtomicType("STRING"))])


@pytest.mark.parametrize("later_ids", [[], [3], [3, 4]])
@pytest.mark.parametrize("by_other_engine", [False, True])
def test_a_consumer_notices_the_rollback_of_what_it_has_not_acknowledged(
    path, later_ids, by_other_engine
):
    table = write(path, [1])
    assert list(by_snapshot(table.changes(consumer_id="job"))) == [1]
    write(path, [2])
    assert next(iter(table.changes(consumer_id="job"))).snapshot_id == 2
    table.changes(consumer_id="job").acknowledge()
    assert table.consumer_manager().consumers() == {"job": 2}

    opened_before = table.changes(consumer_id="job")
    consumer = path / "consumer/consumer-job"
    content = consumer.read_bytes()
    assert table.rollback_to(1).rewound_consumers == []
    if by_other_engine:
        consumer.write_bytes(content)
    for id_ in later_ids:
        write(path, [id_])
    for stream in (opened_before, table.changes(consumer_id="job")):
        with pytest.raises(headrace.InvalidStateError, match="snapshot 2 was rolled back"):
            by_snapshot(stream)


@pytest.mark.parametrize("producer", ["lookup", "full-compaction"])
def test_a_stream_has_the_rows_of_the_write_that_a_table_was_rolled_back_to(path, producer):
    table = keyed(path, [1], **{"changelog-producer": producer})
    written = headrace.write(path, {"id": [2], "v": ["a"]})
    table.rollback_to(written.snapshot_id)
    assert tuples(table.changes()) == [("+I", 1, "a"), ("+I", 2, "a")]


def test_a_replaced_field_of_a_row_stops_old_and_new_handles(path):
    old = write(path, [1], {"a": "x", "b": "y"})
    assert list(by_snapshot(old.changes(consumer_id="job"))) == [1]
    new = replace_column(old, ["v", "b"])
    write(path, [2], {"a": "x", "b": "z"})
    with pytest.raises(headrace.InvalidStateError, match="column 'v' was changed"):
        by_snapshot(old.changes(consumer_id="job"))
    with pytest.raises(headrace.InvalidStateError, match=r"column 'v\.b' was replaced"):
        new.changes(consumer_id="job")


@pytest.mark.parametrize("since", [1, "start"])
@pytest.mark.parametrize("method", ["changes", "diff"])
def test_no_range_reaches_across_a_replaced_column_that_it_shows(path, method, since):
    table = write(path, [1])
    table.create_tag("start")
    read = getattr(replace_column(table, "v"), method)
    write(path, [2])
    with pytest.raises(headrace.InvalidStateError, match="column 'v' was replaced"):
        read(since)
    assert tuples(read(since, columns=["id"])) == [("+I", 2)]


@pytest.mark.parametrize(
    ("on_table", "on_branch", "message"),
    [(False, False, None), (False, True, "'v' was replaced"), (True, False, "was discarded")],
)
def test_a_consumer_knows_its_columns_once_their_schema_is_discarded(
    path, on_table, on_branch, message
):
    def alter(table, replaces, comment):
        table = table.alter([SchemaChange.update_comment(comment)])
        return replace_column(table, "v") if replaces else table

    table = write(path, [1])
    table.create_tag("start")
    alter(table.create_branch("audit", "start"), on_branch, "theirs")
    table = alter(table, on_table, "ours")
    for comment in ("still ours", "ours again"):
        table = table.alter([SchemaChange.update_column_comment("id", comment)])
    assert list(by_snapshot(table.changes(consumer_id="job"))) == [1]
    write(f"{path}$branch_audit", [2])
    table.fast_forward("audit", discard_changes=True)

    table = headrace.open_table(path)
    if message is None:
        assert by_snapshot(table.changes(consumer_id="job")) == {2: [("+I", 2, "a")]}
        return
    with pytest.raises(headrace.InvalidStateError, match=message):
        table.changes(consumer_id="job")


def test_no_changes_follow_the_tag_of_a_discarded_snapshot(path):
    table = write(path, [1])
    table.create_tag("start")
    branch = table.create_branch("audit", "start")
    write(path, [2]).create_tag("discarded")
    for id_ in (3, 4, 5):
        write(f"{path}$branch_audit", [id_])
    branch.expire_snapshots(retain_max=2)
    table.fast_forward("audit", discard_changes=True)

    table.create_tag("end")
    between = {"incremental-between": "discarded,end", "incremental-between-tag-to-snapshot": True}
    for read in (lambda: table.changes("discarded"), table.copy(between).to_arrow):
        with pytest.raises(headrace.InvalidStateError, match="snapshot 2 was rolled back"):
            read()
    kinds = [row[:2] for row in tuples(table.diff("discarded"))]
    assert kinds == [("-D", 2), ("+I", 3), ("+I", 4), ("+I", 5)]


def test_changes_follow_the_tag_of_an_expired_snapshot(path):
    table = write(path, [1])
    table.create_tag("start")
    write(path, [2]).expire_snapshots(retain_max=1)
    assert tuples(table.changes("start")) == [("+I", 2, "a")]


@pytest.mark.parametrize(("nullable", "version"), [(True, 5), (True, None), (False, 5), (False, 0)])
@pytest.mark.parametrize("producer", ["none", "input", "lookup"])
def test_no_delete_is_lost_in_a_target_with_a_sequence_field(
    path, tmp_path, producer, nullable, version
):
    columns = pa.schema([("id", pa.int64()), pa.field("v", pa.int64(), nullable)])
    rows = pa.table([[1, 2], [version, 7]], schema=columns)

    def create(place, options):
        headrace.write(place, rows, primary_keys=["id"], options={"bucket": 1} | options)
        return headrace.open_table(place)

    def copy(stream):
        with mirror.transaction() as tx:
            for changes in stream:
                changes.write_to(tx)

    table = create(path, {"changelog-producer": producer})
    mirror = create(tmp_path / "db.db/mirror", {"sequence.field": "v"})
    table.create_tag("start")
    table.delete({"id": [1]})
    if producer != "lookup":
        with pytest.raises(headrace.InvalidDataError, match="needs column 'v' too"):
            copy(table.changes("start"))
    copy(table.changes("start", compare=producer != "lookup"))
    assert tuples(mirror) == [(2, 7)]
