"""An upsert that a rival overtakes lands after it, as if it had been written then."""

import pickle

import pyarrow as pa
import pytest

import headrace

SUM = {"merge-engine": "aggregation", "fields.v.aggregate-function": "sum"}
LAYOUTS = {
    "fixed": {"bucket": 2},
    "dynamic": {"dynamic-bucket.target-row-num": 2},
    "vectors": {"deletion-vectors.enabled": True},
    "input": {"bucket": 1, "changelog-producer": "input"},
}


def create(path, options):
    headrace.write(path, {"k": [0], "v": [0]}, primary_keys=["k"], options=options)
    return headrace.open_table(path)


def prepare(table, **columns):
    with table.new_batch_write_builder().new_write() as writer:
        writer.write_arrow(pa.table(columns, schema=table.arrow_schema))
        return writer.prepare_commit()


def commit(table, messages):
    table.new_batch_write_builder().new_commit().commit(messages)


def values_of(table):
    return sorted(zip(*table.to_arrow().to_pydict().values(), strict=True))


def orphans_of(table):
    return table.remove_orphan_files(older_than="0 s", writers_stopped=True, dry_run=True).paths


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_later_commit_wins_and_leaves_no_file(path, layout):
    table = create(path, LAYOUTS[layout])
    late = prepare(table, k=[3, 2, 1], v=[1, 1, 1])
    for _ in range(3):
        headrace.write(path, {"k": [1, 2, 3, 4], "v": [2, 2, 2, 2]})
    commit(table, late)
    assert values_of(table) == [(0, 0), (1, 1), (2, 1), (3, 1), (4, 2)]
    assert (table.verify().problems, orphans_of(table)) == ([], [])


def test_rivals_with_other_keys_keep_their_index_entries(path):
    table = create(path, {"dynamic-bucket.target-row-num": 3})
    late = prepare(table, k=[1, 2, 3, 4], v=[1] * 4)
    headrace.write(path, {"k": [5, 6, 7, 8], "v": [1] * 4})
    commit(table, late)
    headrace.write(path, {"k": range(8, -1, -1), "v": [2] * 9})
    assert values_of(table) == [(k, 2) for k in range(9)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_copy_of_rebased_messages_is_not_counted_again(path, layout):
    table = create(path, LAYOUTS[layout] | SUM)
    late = prepare(table, k=[0, 1], v=[10, 10])
    copy = pickle.loads(pickle.dumps(late))
    headrace.write(path, {"k": [1, 0], "v": [1, 1]})
    commit(table, late)
    for again in (late, copy):
        with pytest.raises(headrace.InvalidStateError):
            commit(table, again)
    assert values_of(table) == [(0, 11), (1, 11)]


def test_a_stream_goes_on_after_a_rival(path):
    table = create(path, LAYOUTS["dynamic"])
    builder = table.new_stream_write_builder()
    with builder.new_write() as writer:
        committer, expected = builder.new_commit(), {0: 0}
        for identifier in range(1, 6):
            own, rivals = [identifier, identifier + 1], [identifier + 2, identifier + 1, 20]
            writer.write_arrow(pa.table({"k": own, "v": [identifier] * 2}, table.arrow_schema))
            messages = writer.prepare_commit(identifier)
            headrace.write(path, {"k": rivals, "v": [-1] * 3})
            committer.commit(messages, identifier)
            expected |= dict.fromkeys(rivals, -1) | dict.fromkeys(own, identifier)
            assert values_of(table) == sorted(expected.items())


def test_without_retries_the_loser_gets_a_conflict(path):
    table = create(path, {"commit.max-retries": 0})
    late = prepare(table, k=[1], v=[1])
    headrace.write(path, {"k": [1], "v": [2]})
    with pytest.raises(headrace.CommitConflictError, match="snapshot 2"):
        commit(table, late)
    assert values_of(table) == [(0, 0), (1, 2)]
