"""Blob files that outlive an abort: those of a consumer, and those in external storage."""

import gc
import re
import threading
import weakref
from pathlib import Path

import pyarrow as pa
import pytest

import headrace
from headrace import Blob, BlobDescriptor

BLOB = pa.large_binary()


def read(descriptor):
    return None if descriptor is None else Blob.from_descriptor(None, descriptor).to_data()


def test_a_consumer_is_told_each_blob_in_order_and_can_read_it_at_once(create_evolving):
    columns = {"part": pa.int32(), "one": BLOB, "many": pa.list_(BLOB)}
    table = create_evolving(columns, {"blob.target-file-size": "40"}, partition_keys=["part"])
    told = {"one": [], "many": []}

    def consume(column, descriptor):
        assert threading.current_thread() is threading.main_thread()
        told[column].append(read(descriptor))

    builder = table.new_batch_write_builder()
    writer = builder.new_write().with_blob_consumer(consume)
    writer.write_row([0, b"first", [b"a", None, b""]])
    assert told == {"one": [b"first"], "many": [b"a", b""]}
    ones = [None if i == 3 else b"%d" % i * 20 for i in range(8)]
    writer.write_arrow({"part": [0, 1] * 4, "one": ones})
    assert told == {"one": [b"first", *ones], "many": [b"a", b"", *[None] * 8]}

    builder.new_commit().commit(writer.prepare_commit())
    assert table.to_arrow()["one"].to_pylist() == [b"first", *ones[::2], *ones[1::2]]
    with pytest.raises(headrace.InvalidStateError, match="before"):
        writer.with_blob_consumer(consume)


@pytest.mark.parametrize("is_prepared", [False, True])
def test_an_abort_spares_only_the_blob_files_of_a_consumer(create_evolving, path, is_prepared):
    columns = {"id": pa.int32(), "b": BLOB, "v": pa.list_(pa.float32(), 1)}
    table = create_evolving(columns, {"vector.file.format": "parquet", "target-file-row-num": 2})
    descriptors = []
    builder = table.new_batch_write_builder()
    with builder.new_write().with_blob_consumer(lambda _, d: descriptors.append(d)) as writer:
        writer.write_arrow({"id": [1, 2, 3], "b": [b"a", b"b", b"c"]})
        if is_prepared:
            builder.new_commit().abort(writer.prepare_commit())
    assert list(map(read, descriptors)) == [b"a", b"b", b"c"]
    assert [file.suffix for file in path.glob("bucket-0/*")] == [".blob", ".blob"]


def test_the_exception_of_a_consumer_is_raised_and_nothing_can_be_prepared(create_evolving):
    writer = create_evolving({"id": pa.int32(), "b": BLOB}).new_batch_write_builder().new_write()
    writer.with_blob_consumer(lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        writer.write_row([1, b"x"])
    with pytest.raises(headrace.InvalidStateError, match="only be aborted"):
        writer.prepare_commit()


def test_a_writer_whose_consumer_refers_to_it_is_collected(create_evolving):
    writer = create_evolving({"id": pa.int32(), "b": BLOB}).new_batch_write_builder().new_write()
    writer.with_blob_consumer(lambda *_, cycle=writer: None).write_row([1, b"x"])
    watcher = weakref.ref(writer)
    del writer
    gc.collect()
    assert watcher() is None


@pytest.fixture
def outside(tmp_path):
    return tmp_path / "outside"


@pytest.fixture
def external(create_evolving, outside):
    options = {
        "blob-descriptor-field": "a,b",
        "blob-external-storage-field": "a,b",
        "blob-external-storage-path": f"file://{outside}",
        "blob.target-file-size": "100",
        "data-file.prefix": "x-",
    }
    columns = {"part": pa.int32(), "a": BLOB, "b": BLOB, "inside": BLOB}
    return create_evolving(columns, options, partition_keys=["part"])


def test_external_fields_are_copied_to_flat_files_of_their_own(external, path, outside, tmp_path):
    (tmp_path / "source").write_bytes(b"s" * 90)
    rows = {"part": [1, 1, 2, 2], "a": [b"a" * 50, None, b"c" * 50, b""], "inside": [b"i"] * 4}
    headrace.write(path, rows | {"b": [Blob.from_local(tmp_path / "source"), None, None, b"d"]})
    (tmp_path / "source").unlink()
    assert external.to_arrow().to_pydict() == rows | {"b": [b"s" * 90, None, None, b"d"]}

    lazy = external.copy({"blob-as-descriptor": True}).to_arrow()
    a, b = ([BlobDescriptor.deserialize(v) for v in lazy[c].to_pylist() if v] for c in "ab")
    assert [(d.offset, d.length) for d in a] == [(4, 50), (70, 50), (4, 0)]
    assert {d.uri for d in a + b} == {f"file://{file}" for file in outside.iterdir()}
    assert len({d.uri for d in a}) == len({d.uri for d in b}) == len({d.uri for d in a + b}) / 2
    assert all(re.fullmatch(r"x-[0-9a-f-]{36}-\d\.blob", file.name) for file in outside.iterdir())
    splits = external.new_read_builder().new_scan().plan().splits()
    assert all(path in Path(file).parents for split in splits for file in split.file_paths)


def test_an_abort_deletes_only_the_unfinished_external_file(external, path, outside, files_in):
    builder = external.new_batch_write_builder()
    with builder.new_write() as writer:
        writer.write_arrow({"part": [1, 1], "a": [bytes(200), b"x"]})
    assert [file.stat().st_size for file in outside.iterdir()] == [223]

    with builder.new_write() as writer:
        writer.write_arrow({"part": [1], "a": [b"x"], "b": [b"y"]})
        builder.new_commit().abort(writer.prepare_commit())
    assert len(files_in(outside)) == 3
    assert files_in(path) == ["schema/schema-0"]


def test_write_adds_the_options_of_external_storage(path, outside):
    options = {"blob-external-storage-field": "b", "blob-external-storage-path": outside}
    for _ in range(2):
        headrace.write(path, {"id": [1], "b": [b"x"]}, options=options)
    assert headrace.open_table(path).to_arrow()["b"].to_pylist() == [b"x", b"x"]
    assert len(list(outside.iterdir())) == 2
