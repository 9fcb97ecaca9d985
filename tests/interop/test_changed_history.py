"""Commits that were prepared before Java rolled back, gave rows new ids, or expired snapshots."""

import pickle
from pathlib import Path

import pytest

import headrace

from .checks import assert_same_rows
from .rows import numbered, to_arrow
from .schemas import define, define_evolving, define_keyed

TEXT = {"v": "STRING"}


def prepare(builder, schema, rows, *identifier):
    with builder.new_write() as write:
        write.write_arrow(to_arrow(rows, schema))
        return write.prepare_commit(*identifier)


def prepare_update(builder, row_id):
    return builder.new_update().update_by_arrow_with_row_id({"_ROW_ID": [row_id], "v": ["new"]})


@pytest.mark.parametrize("later_commit_count", [0, 1, 3])
def test_an_update_from_before_a_rollback_is_a_conflict(
    newest_java, ours, new_table, later_commit_count
):
    rows = numbered("v", "abcde")
    table = new_table(newest_java, define_evolving(TEXT), rows[:1], rows[1:2])
    builder = ours.open(table).new_batch_write_builder()
    messages = prepare_update(builder, 1)
    newest_java.roll_back(table, 1)
    later = rows[2:][:later_commit_count]
    for row in later:
        newest_java.write(table, [row])

    with pytest.raises(headrace.CommitConflictError, match="rolled back"):
        builder.new_commit().commit(messages)
    assert_same_rows(newest_java.read(table), rows[:1] + later)


def test_an_update_from_before_new_row_ids_is_a_conflict(newest_java, ours, new_table):
    rows = [{"id": id_, "part": id_ % 2, "v": "old"} for id_ in range(4)]
    schema = define_evolving({"part": "INT"} | TEXT, ["part"])
    table = new_table(newest_java, schema, *([row] for row in rows))
    builder = ours.open(table).new_batch_write_builder()
    messages = prepare_update(builder, 1)
    assert newest_java.reassign_row_ids(table)

    with pytest.raises(headrace.CommitConflictError):
        builder.new_commit().commit(messages)
    assert_same_rows(newest_java.read(table), rows)

    row_ids = {row["id"]: row["_ROW_ID"] for row in ours.read(table, columns=["id", "_ROW_ID"])}
    ours.update(table, [{"_ROW_ID": row_ids[1], "v": "new"}])
    ours.open(table).remove_orphan_files(older_than="0 s", writers_stopped=True)
    rows[1]["v"] = "new"
    assert_same_rows(newest_java.read(table), rows)


@pytest.mark.parametrize("bucket", ["1", "-1"], ids=["fixed", "dynamic"])
def test_an_upsert_from_before_a_rollback_comes_last(java, ours, new_table, bucket):
    schema = define_keyed(TEXT, [], {"bucket": bucket})
    table = new_table(java, schema, numbered("v", "a"), numbered("v", "bb"))
    builder = ours.open(table).new_batch_write_builder()
    messages = prepare(builder, schema, numbered("v", "c"))
    java.roll_back(table, 1)
    java.write(table, numbered("v", "dddd"))

    builder.new_commit().commit(messages)
    assert_same_rows(java.read(table), numbered("v", "cddd"))


def test_an_append_from_before_a_rollback_lands(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema, rows[:1], rows[1:2])
    builder = ours.open(table).new_batch_write_builder()
    messages = prepare(builder, schema, rows[2:])
    java.roll_back(table, 1)
    builder.new_commit().commit(messages)
    assert_same_rows(java.read(table), [rows[0], rows[2]])


def test_a_pinned_overwrite_keeps_javas_later_rows(java, ours, new_table):
    rows, schema = numbered("v", "ab"), define(TEXT)
    table = new_table(java, schema, rows[:1])
    builder = ours.open(table, {"scan.snapshot-id": 1}).new_batch_write_builder().overwrite()
    messages = prepare(builder, schema, rows[:1])
    java.write(table, rows[1:])
    with pytest.raises(headrace.CommitConflictError):
        builder.new_commit().commit(messages)
    assert_same_rows(java.read(table), rows)


def commit_with(builder, schema, rows, identifier):
    with builder.new_commit() as commit:
        return commit.commit(prepare(builder, schema, rows, identifier), identifier)


def commit_to_stream(handle, schema, rows, identifier):
    builder = handle.new_stream_write_builder().with_commit_user("job")
    return commit_with(builder, schema, rows, identifier)


def test_a_replay_is_known_after_java_has_expired_every_snapshot_of_ours(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema)
    assert commit_to_stream(ours.open(table), schema, rows[:1], 7) == 1
    java.write(table, rows[1:2])
    java.expire_snapshots(table)

    assert commit_to_stream(ours.open(table), schema, rows[:1], 7) is None
    assert commit_to_stream(ours.open(table), schema, rows[2:], 8) == 3
    assert_same_rows(java.read(table), rows)


@pytest.mark.parametrize("replays_with", ["its builder", "its saved name"])
def test_a_replay_is_known_for_a_commit_user_that_was_made_up(java, ours, new_table, replays_with):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema)
    builder = ours.open(table).new_stream_write_builder()
    assert commit_with(builder, schema, rows[:1], 7) == 1
    java.write(table, rows[1:2])
    java.expire_snapshots(table)
    ours.open(table).remove_orphan_files(older_than="0 s", writers_stopped=True)

    if replays_with == "its saved name":
        builder = ours.open(table).new_stream_write_builder().with_commit_user(builder.commit_user)
    assert commit_with(builder, schema, rows[:1], 7) is None
    assert commit_with(builder, schema, rows[2:], 8) == 3
    assert_same_rows(java.read(table), rows)


def test_a_commit_that_java_rolled_back_can_be_made_again(java, ours, new_table):
    rows, schema = numbered("v", "ab"), define(TEXT)
    table = new_table(java, schema)
    for identifier, row in enumerate(rows):
        commit_to_stream(ours.open(table), schema, [row], identifier)
    java.roll_back(table, 1)
    assert commit_to_stream(ours.open(table), schema, rows[1:], 1) == 2
    assert_same_rows(java.read(table), rows)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_rollback_counts_after_the_snapshots_behind_it_have_expired(
    java, ours, new_table, restarts
):
    rows, schema = numbered("v", "abcd"), define(TEXT)
    table = new_table(java, schema, rows[:1])
    builder = ours.open(table).new_stream_write_builder().with_commit_user("job")
    commit = builder.new_commit()

    assert commit.commit(prepare(builder, schema, rows[3:], 1), 1) == 2
    java.roll_back(table, 1)
    for row in rows[1:3]:
        ours.write(table, [row])
    java.expire_snapshots(table)

    assert (builder.new_commit() if restarts else commit).commit(
        prepare(builder, schema, rows[3:], 1), 1
    ) == 4
    assert_same_rows(java.read(table), rows)


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("event", ["rollback", "compaction"])
def test_a_replay_is_refused_once_java_has_left_no_trace_of_its_commit(
    java, ours, new_table, event, restarts
):
    rows, schema = numbered("v", "abcd"), define(TEXT)
    table = new_table(java, schema, rows[:1])
    builder = ours.open(table).new_stream_write_builder().with_commit_user("job")
    commit = builder.new_commit()

    assert commit.commit(prepare(builder, schema, rows[3:], 7), 7) == 2
    java.roll_back(table, 1) if event == "rollback" else java.compact(table)
    for row in rows[1:3]:
        java.write(table, [row])
    java.expire_snapshots(table)

    with pytest.raises(headrace.CommitUnknownError, match=r"identifier 7 of .* a new commit user"):
        (builder.new_commit() if restarts else commit).commit(
            prepare(builder, schema, rows[3:], 7), 7
        )
    assert_same_rows(java.read(table), rows[:3] if event == "rollback" else rows)


def test_an_identifier_that_a_rollback_left_is_not_committed_again(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema)
    commit_to_stream(ours.open(table), schema, rows[:1], 1)
    java.write(table, rows[1:2])
    commit_to_stream(ours.open(table), schema, rows[2:], 2)
    java.roll_back(table, 2)
    java.expire_snapshots(table)

    with pytest.raises(headrace.CommitUnknownError, match="the identifier 1 of"):
        commit_to_stream(ours.open(table), schema, rows[:1], 1)
    assert commit_to_stream(ours.open(table), schema, rows[2:], 2) == 3
    assert_same_rows(java.read(table), rows)


def test_an_empty_commit_may_be_replayed_but_vouches_for_no_rows(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema)
    builder = ours.open(table).new_stream_write_builder().with_commit_user("job")
    commit_to_stream(ours.open(table), schema, rows[:1], 1)
    assert builder.new_commit().commit([], 2) == 2
    java.roll_back(table, 1)
    for row in rows[1:]:
        java.write(table, [row])
    java.expire_snapshots(table)

    assert builder.new_commit().commit([], 2) is None
    with pytest.raises(headrace.CommitUnknownError, match="the identifier 2 of"):
        commit_to_stream(ours.open(table), schema, rows[:1], 2)
    assert_same_rows(java.read(table), rows)


def test_an_identifier_is_not_dated_by_a_snapshot_that_handed_it_on(java, ours, new_table):
    rows, schema = numbered("v", "abcd"), define(TEXT)
    table = new_table(java, schema)
    builder = ours.open(table).new_stream_write_builder()
    commit = builder.new_commit()

    assert commit.commit(prepare(builder, schema, rows[:1], 1), 1) == 1
    ours.write(table, rows[1:2])
    assert commit.commit(prepare(builder, schema, rows[:1], 1), 1) is None
    java.roll_back(table, 1)
    java.write(table, rows[3:])
    java.expire_snapshots(table)

    assert commit.commit(prepare(builder, schema, rows[:1], 1), 1) is None
    assert_same_rows(java.read(table), [rows[0], rows[3]])


def test_a_new_users_commit_is_known_under_an_id_that_a_rollback_freed(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema, rows[:1])
    java.write(table, rows[1:2])
    builder = ours.open(table).new_stream_write_builder()
    java.roll_back(table, 1)

    for snapshot_id in (2, None):
        assert commit_with(builder, schema, rows[2:], 1) == snapshot_id
    assert_same_rows(java.read(table), [rows[0], rows[2]])


def test_a_commit_is_known_after_the_next_one_has_failed(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema)
    commit_to_stream(ours.open(table), schema, rows[:1], 1)
    java.write(table, rows[1:2])
    java.expire_snapshots(table)

    # The name of the next snapshot is taken by a link to nowhere, so each attempt at it fails.
    obstacle = Path(ours.open(table).table_path, "snapshot", "snapshot-3")
    obstacle.symlink_to("nowhere")
    with pytest.raises(headrace.HeadraceError):
        commit_to_stream(ours.open(table, {"commit.max-retries": 0}), schema, rows[2:], 2)
    obstacle.unlink()

    assert commit_to_stream(ours.open(table), schema, rows[:1], 1) is None
    assert commit_to_stream(ours.open(table), schema, rows[2:], 2) == 3
    assert_same_rows(java.read(table), rows)


def test_a_stream_that_was_rolled_back_whole_starts_again(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(ours, schema, rows[:1])
    for identifier in (1, 2):
        commit_to_stream(ours.open(table), schema, rows[2:], identifier)
    java.roll_back(table, 1)
    ours.write(table, rows[1:2])
    java.expire_snapshots(table)

    assert commit_to_stream(ours.open(table), schema, rows[2:], 1) == 3
    assert_same_rows(java.read(table), rows)


def test_messages_that_only_javas_tag_still_has_are_not_aborted(java, ours, new_table):
    rows, schema = numbered("v", "abc"), define(TEXT)
    table = new_table(java, schema, rows[:1])
    builder = ours.open(table).new_batch_write_builder()
    saved = pickle.dumps(prepare(builder, schema, rows[1:2]))
    builder.new_commit().commit(pickle.loads(saved))
    java.create_tag(table, "kept", 2)
    java.compact(table)
    java.write(table, rows[2:])
    java.expire_snapshots(table)

    for verb in ("commit", "abort"):
        with pytest.raises(headrace.InvalidStateError, match="committed already"):
            getattr(builder.new_commit(), verb)(pickle.loads(saved))
    assert_same_rows(java.read(table), rows)
    assert_same_rows(java.read(table, options={"scan.tag-name": "kept"}), rows[:2])
