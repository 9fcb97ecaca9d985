"""The caller's own subclasses of Blob are read from their streams."""

import gc
import io
import subprocess
import sys
import weakref

import pandas as pd
import pyarrow as pa
import pytest

import headrace
from headrace import Blob, BlobDescriptor, BlobRef, InvalidDataError, InvalidStateError

LARGE = bytes(range(256)) * 10_000


class Stream(io.BytesIO):
    def __init__(self, data, fault):
        super().__init__(data)
        self.fault = fault

    def read(self, count):
        piece = super().read(min(count, 700_000))
        return piece or self.fault()


class Streamed(Blob):
    """`fault` is called in place of the read that finds the end."""

    def __init__(self, data, fault=bytes):
        self.data, self.fault, self.streams = data, fault, []

    def new_input_stream(self):
        self.streams.append(Stream(self.data, self.fault))
        return self.streams[-1]

    def to_data(self):
        raise AssertionError("the blob was read whole")

    def was_read_once(self):
        return [stream.closed for stream in self.streams] == [True]


def blobs_in(path):
    return headrace.open_table(path).to_arrow().sort_by("id")["b"].to_pylist()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"primary_keys": ["id"]},
        {"partition_keys": ["id"]},
        {"options": {"headrace.blob-sources": "none", "blob-write-null-on-fetch-failure": True}},
        {"options": {"headrace.descriptors-as-content": True}},
    ],
)
def test_each_stream_is_read_once_and_closed(path, settings):
    contents = [LARGE, b"", BlobDescriptor(path / "absent").serialize()]
    blobs = [Streamed(content) for content in contents]
    frame = {"id": range(5), "n": range(5), "b": [*blobs, None, b"plain"]}
    headrace.write(path, frame, **settings)
    assert blobs_in(path) == [*contents, None, b"plain"]
    assert all(blob.was_read_once() for blob in blobs)
    assert headrace.open_table(path).verify().problems == []


def test_streams_in_lists_rows_and_transactions(path):
    headrace.write(path, {"id": [0], "b": [[Streamed(b"a"), None, Streamed(LARGE)]]})
    with headrace.open_table(path).transaction() as tx:
        tx.write_row([1, [Streamed(b"b")]])
        tx.write({"id": [2], "b": [[Streamed(b"c")]]})
    assert blobs_in(path) == [[b"a", None, LARGE], [b"b"], [b"c"]]


@pytest.mark.parametrize("primary_keys", [[], ["id"]])
def test_streams_in_edits(path, primary_keys):
    frame = {"id": [0, 1, 2], "b": [b""] * 3}
    headrace.write(path, frame, blob_columns=["b"], primary_keys=primary_keys)
    table = headrace.open_table(path)
    table.update({"b": Streamed(LARGE)}, "id < 2")
    table.merge({"id": [2, 3], "b": [Streamed(b"m"), Streamed(b"n")]}, "id")
    assert blobs_in(path) == [LARGE, LARGE, b"m", b"n"]
    table.fill("b", lambda rows: [Streamed(b"f") for _ in rows["id"]], where="id > 0")
    assert blobs_in(path) == [LARGE, b"f", b"f", b"f"]


def test_a_subclass_of_a_reference_is_asked_for_its_own_stream(path, tmp_path):
    class Upper(BlobRef):
        def new_input_stream(self):
            with super().new_input_stream() as stream:
                return io.BytesIO(stream.read().upper())

    (tmp_path / "file").write_bytes(b"abc")
    headrace.write(path, {"id": [0], "b": [Upper(None, BlobDescriptor(tmp_path / "file"))]})
    assert blobs_in(path) == [b"ABC"]


def test_a_subclass_needs_only_its_stream():
    class Least(Blob):
        def new_input_stream(self):
            return io.BytesIO(LARGE)

    assert Least().to_data() == LARGE
    with pytest.raises(InvalidStateError, match="no descriptor"):
        Least().to_descriptor()


@pytest.mark.parametrize("primary_keys", [[], ["id"]])
@pytest.mark.parametrize("error", [KeyError("mine"), KeyboardInterrupt()], ids=repr)
def test_an_exception_is_raised_as_it_was_and_leaves_nothing(path, files_in, primary_keys, error):
    def fail():
        raise error

    headrace.write(path, {"id": [0], "b": [Streamed(b"a")]}, primary_keys=primary_keys)
    before = files_in(path)
    blobs = [Streamed(LARGE * 3), Streamed(LARGE * 3, fail), Streamed(b"never")]
    with pytest.raises(type(error)) as caught:
        headrace.write(path, {"id": [1, 2, 3], "b": blobs})
    assert caught.value is error
    assert [blob.was_read_once() for blob in blobs[:2]] == [True, True]
    assert blobs[2].streams == []

    with pytest.raises(type(error)):
        headrace.open_table(path).update({"b": Streamed(LARGE, fail)})
    assert files_in(path) == before


def test_a_transaction_cannot_commit_half_a_blob(path):
    headrace.write(path, {"id": [0], "b": [Streamed(b"a")]})
    tx = headrace.open_table(path).transaction()
    with pytest.raises(ZeroDivisionError):
        tx.write_row([1, Streamed(LARGE, lambda: 1 / 0)])
    with pytest.raises(InvalidStateError):
        tx.commit()
    assert blobs_in(path) == [b"a"]


@pytest.mark.parametrize("piece", [None, ""])
def test_only_empty_bytes_end_a_stream(path, files_in, piece):
    with pytest.raises(TypeError, match="instead of bytes"):
        headrace.write(path, {"id": [0], "b": [Streamed(b"a", lambda: piece)]})
    assert files_in(path.parents[1]) == []


def test_a_refused_frame_opens_no_stream(create_evolving):
    table = create_evolving(
        {"id": pa.int8(), "b": pa.large_binary()}, {"blob-descriptor-field": "b"}
    )
    blob = Streamed(b"a")
    with table.transaction() as tx, pytest.raises(InvalidDataError, match="only blob descriptors"):
        tx.write({"id": [0], "b": [blob]})
    assert blob.streams == []


def test_the_blobs_of_a_long_input_are_let_go_as_it_goes(path):
    alive, counts = weakref.WeakSet(), []

    def frames():
        for number in range(8):
            alive.add(blob := Streamed(b"%d" % number))
            yield pd.DataFrame({"id": [number], "b": [blob]})
            gc.collect()
            counts.append(len(alive))

    headrace.write(path, frames())
    assert max(counts) <= 2
    assert blobs_in(path) == [b"%d" % number for number in range(8)]


def test_a_blob_may_be_larger_than_the_memory_that_is_allowed(path):
    script = f"""
import io, re, resource, headrace

class Zeros(io.RawIOBase):
    left = 400 << 20

    def read(self, count):
        count = min(count, self.left)
        self.left -= count
        return bytes(count)

class Large(headrace.Blob):
    def new_input_stream(self):
        return Zeros()

headrace.write({str(path)!r}, {{"id": [0], "b": [headrace.Blob.from_data(b"")]}})
used = int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (128 << 20),) * 2)
headrace.write({str(path)!r}, {{"id": [1], "b": [Large()]}})
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 300 << 10
    rows = headrace.open_table(path).copy({"blob-as-descriptor": True}).to_arrow()
    assert BlobDescriptor.deserialize(rows["b"][1].as_py()).length == 400 << 20
    for file in path.rglob("*.blob"):
        file.unlink()


@pytest.mark.parametrize("is_own", [False, True])
def test_the_source_of_a_frames_blob_may_be_reused_for_the_next_frame(path, tmp_path, is_own):
    file = tmp_path / "download"

    class Downloaded(Blob):
        def new_input_stream(self):
            return file.open("rb")

    def frames():
        for number in range(3):
            file.write_bytes(b"%d" % number)
            blob = Downloaded() if is_own else Blob.from_local(file)
            yield pd.DataFrame({"id": [number], "b": [blob]})

    headrace.write(path, frames())
    assert blobs_in(path) == [b"0", b"1", b"2"]


def test_few_blobs_of_an_iterators_rows_are_held_at_once(path):
    alive, counts = weakref.WeakSet(), []

    def rows():
        for number in range(3000):
            alive.add(blob := Streamed(b"%d" % number))
            counts.append(len(alive))
            yield {"id": number, "b": blob}

    headrace.write(path, rows())
    assert max(counts) < 1000
    assert blobs_in(path) == [b"%d" % number for number in range(3000)]


@pytest.mark.parametrize(
    "blob",
    [Streamed(b"a"), Blob.from_local(__file__), Blob.from_data(BlobDescriptor("/a").serialize())],
)
@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: [value]])
def test_a_merge_puts_no_blob_into_a_column_of_bytes(path, blob, wrap):
    headrace.write(path, {"id": [0], "b": [wrap(b"old")]}, primary_keys=["id"])
    table = headrace.open_table(path)
    matched = [headrace.WhenMatched.update({"b": headrace.source_col("new")})]
    with pytest.raises(InvalidDataError, match=r"column 'b'.*takes no blobs"):
        table.merge({"id": [0], "new": [wrap(blob)]}, "id", when_matched=matched)
    table.merge({"id": [0], "new": [wrap(b"new")]}, "id", when_matched=matched)
    assert blobs_in(path) == [wrap(b"new")]
