"""Filling columns from a function, from a stream, and by shards."""

import pickle

import numpy as np
import pyarrow as pa
import pytest

import headrace
from headrace import InvalidDataError

COLUMNS = {
    "id": pa.int64(),
    "part": pa.int32(),
    "image": pa.large_binary(),
    "vector": pa.list_(pa.float32(), 64),
    "size": pa.int32(),
}
COUNT = 3000


def embedding(ids):
    return np.sin(np.outer(ids, np.arange(1, 65))).astype(np.float32)


@pytest.fixture
def table(create_evolving, path):
    """Its partitions take turns, so row ids do not rise in the order of a read."""
    options = {"deletion-vectors.enabled": True, "vector.file.format": "parquet"}
    table = create_evolving(COLUMNS, options, partition_keys=["part"])
    for first in range(0, COUNT, 500):
        ids = range(first, first + 500)
        images = [b"x" * (id_ % 7) for id_ in ids]
        headrace.write(path, {"id": ids, "part": [first // 500 % 2] * 500, "image": images})
    table.delete(where="id in (0, 700, 2999)")
    return table


def assert_is_filled(table):
    rows = table.to_arrow(["id", "vector"])
    assert rows.num_rows == COUNT - 3
    assert np.array_equal(np.stack(rows["vector"].to_pylist()), embedding(rows["id"].to_numpy()))


def size_of(path):
    return sum(file.stat().st_size for file in path.rglob("*") if file.is_file())


@pytest.mark.parametrize("way", ["function", "stream", "frame"])
def test_each_value_is_written_once_in_one_commit(table, path, way):
    size_before, sizes = size_of(path), []

    def embed(rows):
        sizes.append(rows.num_rows)
        return embedding(rows["id"].to_numpy())

    ids = table.to_arrow(["_ROW_ID", "id"]).combine_chunks()
    frames = (
        pa.table({"_ROW_ID": rows["_ROW_ID"], "vector": list(embed(rows))})
        for rows in ids.to_batches(200)
    )
    if way == "function":
        summary = table.fill("vector", embed, read=["id"], batch_rows=200)
    else:
        summary = table.fill(
            "vector", frames if way == "stream" else pa.concat_tables(list(frames)[::-1])
        )
    assert (summary.snapshot_id, summary.updated_count) == (8, COUNT - 3)
    assert max(sizes) <= 200
    assert sum(sizes) == COUNT - 3
    assert size_of(path) - size_before < 1.1 * COUNT * 64 * 4
    assert_is_filled(table)


def test_a_function_gets_blobs_if_it_asks_and_fills_only_the_rows_that_are_left(table):
    seen = []

    def measure(rows):
        seen.append(rows.column_names)
        return {"size": [len(image) for image in rows["image"].to_pylist()]}

    table.update({"size": -1}, "id < 100")
    assert (
        table.fill("size", measure, where="size is null", read="image").updated_count == COUNT - 102
    )
    assert {tuple(names) for names in seen} == {("image",)}
    rows = table.to_arrow(["id", "size"]).to_pylist()
    assert all(row["size"] == (-1 if row["id"] < 100 else row["id"] % 7) for row in rows)


def test_a_function_may_reuse_its_memory(path):
    headrace.write(
        path, {"id": range(100), "n": [0] * 100}, options={"deletion-vectors.enabled": True}
    )
    table, buffer = headrace.open_table(path), np.zeros(10, np.int64)

    def negate(rows):
        return np.negative(rows["id"].to_numpy(), out=buffer[: rows.num_rows])

    table.fill("n", negate, batch_rows=10)
    assert table.to_arrow()["n"].to_pylist() == [-id_ for id_ in range(100)]


@pytest.mark.parametrize(
    ("batches", "message"),
    [
        ([[5], [4]], "4 after later rows"),
        ([[5], [600], [6]], "6 after later rows"),
        ([[5], [700]], "700, which no row"),
    ],
)
def test_a_bad_stream_leaves_no_file(table, path, files_in, batches, message):
    before = files_in(path)
    with pytest.raises(InvalidDataError, match=message):
        table.fill("size", (pa.table({"_ROW_ID": ids, "size": ids}) for ids in batches))
    assert files_in(path) == before


def new_shard(table, number, count):
    update = table.new_batch_write_builder().new_update()
    return update.with_read_projection(["id"]).new_shard_updator(number, count)


def test_shards_fill_each_row_once_whatever_is_appended_between_their_starts(table, path):
    messages = []
    for number in range(4):
        shard = new_shard(table, number, 4)
        for rows in shard.arrow_reader().read_all().combine_chunks().to_batches(333):
            shard.update_by_arrow_batch({"vector": embedding(rows["id"].to_numpy())})
        messages += pickle.loads(pickle.dumps(shard.prepare_commit()))
        headrace.write(path, {"id": [-1], "part": [0]})
    table.new_batch_write_builder().new_commit().commit(messages)
    table.delete(where="id = -1")
    assert_is_filled(table)


def test_a_shard_takes_exactly_its_rows(table, path, files_in):
    before = files_in(path)
    shard = new_shard(table, 2, 6)
    shard.update_by_arrow_batch({"size": [1] * 499})
    with pytest.raises(headrace.InvalidStateError, match="no values yet"):
        shard.prepare_commit()
    with pytest.raises(InvalidDataError, match="more values than"):
        shard.update_by_arrow_batch({"size": [1, 1]})
    assert files_in(path) == before
    with pytest.raises(headrace.InvalidArgumentError, match="no shard 6 among 6"):
        new_shard(table, 6, 6)


def test_a_shard_checks_the_row_ids_that_it_is_given(table):
    def values_of(shard):
        ids = shard.arrow_reader().read_all()["_ROW_ID"]
        return pa.table({"_ROW_ID": ids, "size": ids})

    builder = table.new_batch_write_builder()
    update = builder.new_update().with_read_projection(["_ROW_ID"])
    shard = update.new_shard_updator(0, 1)
    with pytest.raises(InvalidDataError, match="row id 2998, but the shard's next row has 1;"):
        shard.update_by_arrow_batch(values_of(shard).sort_by([("size", "descending")]))

    shard = update.new_shard_updator(0, 1)
    shard.update_by_arrow_batch(values_of(shard))
    builder.new_commit().commit(shard.prepare_commit())
    rows = table.to_arrow(["_ROW_ID", "size"])
    assert rows["size"].to_pylist() == rows["_ROW_ID"].to_pylist()
