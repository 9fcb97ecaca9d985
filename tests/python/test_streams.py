"""Stream writers, replays and callbacks."""

import pytest

import headrace

KINDS = {
    "append": {},
    "fixed": {"primary_keys": ["k"], "options": {"bucket": 2}},
    "dynamic": {"primary_keys": ["k"], "options": {"dynamic-bucket.target-row-num": 2}},
}


def create(path, kind="append"):
    headrace.write(path, {"k": [0], "v": [0]}, **KINDS[kind])
    return headrace.open_table(path)


def rows_of(table):
    return sorted(tuple(row.values()) for row in table.to_arrow().to_pylist())


def prepare(writer, keys, value):
    writer.write_arrow({"k": keys, "v": [value] * len(keys)})
    return writer.prepare_commit(value)


def test_each_prepare_hands_over_only_new_rows(path):
    table = create(path)
    builder = table.new_stream_write_builder()
    writer, committer = builder.new_write(), builder.new_commit()
    for turn in range(1, 31):
        assert committer.commit(prepare(writer, range(10), turn), turn) == turn + 1
    assert table.to_arrow().num_rows == 301
    assert committer.commit(writer.prepare_commit(31), 31) == 32
    latest = table.snapshot_manager().get_latest_snapshot()
    assert (latest.commit_user, latest.commit_identifier) == (builder.commit_user, 31)
    writer.close()
    with pytest.raises(headrace.InvalidStateError, match="closed"):
        writer.write_row([1, 1])


@pytest.mark.parametrize("kind", ["fixed", "dynamic"])
@pytest.mark.parametrize("way", ["in turn", "later", "together", "first aborted"])
def test_a_keyed_stream_goes_on_from_what_it_has_handed_over(path, kind, way):
    table = create(path, kind)
    builder = table.new_stream_write_builder()
    writer, committer = builder.new_write(), builder.new_commit()
    first = prepare(writer, [1, 2, 3, 4], 1)
    if way == "in turn":
        committer.commit(first, 1)
    second = prepare(writer, [4, 3, 5], 2)
    if way == "later":
        committer.commit(first, 1)
    if way == "first aborted":
        committer.abort(first)
    committer.commit(first + second if way == "together" else second, 2)

    headrace.write(path, {"k": [4], "v": [3]})
    committer.commit(prepare(writer, [5], 4), 4)
    kept = [] if way == "first aborted" else [(1, 1), (2, 1)]
    assert rows_of(table) == [(0, 0), *kept, (3, 2), (4, 3), (5, 4)]


def test_a_replay_after_a_restart_changes_nothing(path):
    table = create(path)

    def start():
        builder = table.new_stream_write_builder().with_commit_user("job")
        return builder.new_write(), builder.new_commit()

    writer, committer = start()
    messages = prepare(writer, [5], 5)
    assert committer.commit(messages, 5) == 2
    assert committer.commit(messages, 5) is None
    headrace.write(path, {"k": [9], "v": [9]})

    writer, committer = start()
    assert committer.commit(prepare(writer, [5], 5), 5) is None
    assert committer.commit(prepare(writer, [6], 6), 6) == 4
    assert rows_of(table) == [(0, 0), (5, 5), (6, 6), (9, 9)]


def test_messages_outlive_their_writer_and_a_failed_commit(path):
    table = create(path)
    builder = table.new_batch_write_builder()
    with builder.new_write() as writer:
        writer.write_row([1, 1])
        messages = writer.prepare_commit()
    (path / "manifest").rename(path / "away")
    with pytest.raises(headrace.StorageError):
        builder.new_commit().commit(messages)
    (path / "away").replace(path / "manifest")
    builder.new_commit().commit(messages)
    assert rows_of(table) == [(0, 0), (1, 1)]


class Recorder(headrace.CommitCallback):
    def __init__(self):
        self.events = []

    def call(self, context):
        rows = sum(entry.file.row_count for entry in context.commit_entries)
        self.events.append((context.snapshot.id, context.identifier, rows))
        if rows == 3:
            raise KeyError("mine")

    def close(self):
        self.events.append("closed")


def test_a_callback_is_told_each_snapshot_once(path):
    builder = create(path).new_stream_write_builder()
    writer, recorder = builder.new_write(), Recorder()
    with builder.new_commit() as committer:
        committer.add_commit_callback(recorder)
        committer.commit(prepare(writer, [1, 2], 7), 7)
        committer.commit([], 7)
        with pytest.raises(KeyError, match="snapshot 3 is published"):
            committer.commit(prepare(writer, [1, 2, 3], 8), 8)
    assert recorder.events == [(2, 7, 2), (3, 8, 3), "closed"]
