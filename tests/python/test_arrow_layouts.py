"""Arrow input whose buffers do not mean what they seem to: malformed, or permuted."""

import ctypes
import struct

import pyarrow as pa
import pytest

import headrace
from headrace import InvalidDataError

WORDS = ["aa", "bb", "cc"]


def encoded(values=WORDS):
    return pa.array(values).dictionary_encode()


def views():
    return pa.array(["a" * 20] * 3, pa.string_view())


def runs():
    return pa.RunEndEncodedArray.from_arrays(pa.array([1, 2, 3], "i4"), WORDS)


def list_views():
    return pa.array([[word] for word in WORDS], pa.list_view(pa.string()))


def few_of_many():
    return pa.DictionaryArray.from_arrays(pa.array([0, 1, 2], "i4"), list(map(str, range(1000))))


# How to make three rows, which of their buffers to damage, and the int32s to put there.
MALFORMED = {
    "dictionary offsets": (encoded, lambda a: a.dictionary.buffers()[1], [0, 4, 2, 6]),
    "dictionary indices": (encoded, lambda a: a.buffers()[1], [0, 3]),
    "negative indices": (encoded, lambda a: a.buffers()[1], [0, -1]),
    "large dictionary": (few_of_many, lambda a: a.dictionary.buffers()[1], [0, 1, 2**30]),
    "view buffer": (views, lambda a: a.buffers()[1], [20, 0x61616161, 9999, 0]),
    "view offset": (views, lambda a: a.buffers()[1], [20, 0x61616161, 0, 2**31 - 1]),
    "view size": (views, lambda a: a.buffers()[1], [-5]),
    "view prefix": (views, lambda a: a.buffers()[1], [20, 0]),
    "run ends": (runs, lambda a: a.run_ends.buffers()[1], [2, 1, 3]),
    "negative run ends": (runs, lambda a: a.run_ends.buffers()[1], [-1, 2, 3]),
    "run values": (runs, lambda a: a.values.buffers()[1], [0, 2**30]),
    "list view offset": (list_views, lambda a: a.buffers()[1], [0, 2**30]),
    "list view size": (list_views, lambda a: a.buffers()[2], [1, -1]),
    "list view values": (list_views, lambda a: a.values.buffers()[1], [0, 2**30]),
    "last offset": (lambda: pa.array(WORDS), lambda a: a.buffers()[1], [0, 2, 4, 2**30]),
    "null count": (lambda: pa.array([1, None, 3]), lambda a: a.buffers()[0], [0]),
}
STARTS = pa.array([0, 1, 2, 3], pa.int32())
WRAPPERS = {
    "alone": lambda a: a,
    "struct": lambda a: pa.StructArray.from_arrays([a], ["f"]),
    "list": lambda a: pa.ListArray.from_arrays(STARTS, a),
    "map": lambda a: pa.MapArray.from_arrays(STARTS, WORDS, a),
    "dictionary": lambda a: pa.DictionaryArray.from_arrays(
        STARTS[:3], pa.ListArray.from_arrays(STARTS, a)
    ),
    "list view": lambda a: pa.ListViewArray.from_arrays(STARTS[:3], pa.array([1] * 3, "i4"), a),
}


def malformed(name, wrapper="alone", **others):
    """pyarrow checks what it builds, so the damage comes last."""
    make, buffer_of, numbers = MALFORMED[name]
    array = make()
    batch = pa.record_batch({"x": WRAPPERS[wrapper](array)} | others)
    damage = struct.pack(f"<{len(numbers)}i", *numbers)
    ctypes.memmove(buffer_of(array).address, damage, len(damage))
    return batch


def assert_refused(write, data):
    """Keeps the arrays out of a failure's report, since printing them would crash."""
    __tracebackhide__ = True
    with pytest.raises(InvalidDataError, match=r"column 'x'.*Arrow array (has|is) invalid"):
        write(data)


# Arrow cannot decode a dictionary with views or runs nested in its values.
UNDECODABLE = [(n, "dictionary") for n in MALFORMED if MALFORMED[n][0] in (views, runs)]


@pytest.mark.parametrize(("name", "wrapper"), UNDECODABLE)
def test_what_arrow_cannot_decode_is_refused_even_when_sound(path, name, wrapper):
    for data in (malformed(name, wrapper), {"x": WRAPPERS[wrapper](MALFORMED[name][0]())}):
        with pytest.raises(InvalidDataError, match="column 'x'"):
            headrace.write(path, data)
    assert not (path / "schema").exists()


@pytest.mark.parametrize(
    ("name", "wrapper"), [(n, w) for n in MALFORMED for w in WRAPPERS if (n, w) not in UNDECODABLE]
)
def test_malformed_arrow_is_refused_and_its_sound_twin_is_stored(path, name, wrapper):
    assert_refused(lambda data: headrace.write(path, data), malformed(name, wrapper))
    assert not (path / "schema").exists()
    sound = WRAPPERS[wrapper](MALFORMED[name][0]())
    headrace.write(path, {"x": sound})
    assert headrace.open_table(path).to_arrow()["x"].to_pylist() == sound.to_pylist()


@pytest.mark.parametrize("name", ["dictionary offsets", "view buffer", "run ends", "last offset"])
def test_it_is_refused_on_every_way_in(create_evolving, path, tmp_path, name):
    table = create_evolving({"x": pa.string()})
    headrace.write(path, {"x": WORDS})
    headrace.write(tmp_path / "keyed", {"x": WORDS}, primary_keys=["x"])
    keyed, batch = headrace.open_table(tmp_path / "keyed"), malformed(name)
    stream = lambda: pa.RecordBatchReader.from_batches(batch.schema, iter([batch]))  # noqa: E731
    for data in ({"x": batch["x"]}, [batch], stream(), [stream()]):
        assert_refused(lambda data: headrace.write(path, data), data)
    assert_refused(keyed.delete, batch)
    update = table.new_batch_write_builder().new_update().update_by_arrow_with_row_id
    assert_refused(update, malformed(name, _ROW_ID=[0, 1, 2]))
    assert table.to_arrow()["x"].to_pylist() == keyed.to_arrow()["x"].to_pylist() == WORDS


@pytest.mark.parametrize("name", ["dictionary offsets", "view buffer", "list view values"])
@pytest.mark.parametrize("has_rejects", [False, True])
def test_it_is_refused_in_a_file(path, tmp_path, name, has_rejects):
    batch = malformed(name)
    with pa.ipc.new_file(tmp_path / "a.arrow", batch.schema) as file:
        file.write(batch)
    rejects = tmp_path / "bad.csv" if has_rejects else None
    assert_refused(lambda f: headrace.write_files(path, f, rejects=rejects), tmp_path / "a.arrow")


def test_it_is_refused_before_a_vectors_length_is_taken_from_it(path):
    write = lambda data: headrace.write(path, data, vector_columns=["x"])  # noqa: E731
    lists = pa.array([[1.0], [2.0]], pa.list_view(pa.float32()))
    batch = pa.record_batch({"x": lists})
    ctypes.memmove(lists.buffers()[1].address, struct.pack("<i", 2**30), 4)
    assert_refused(write, batch)


def test_what_lies_beneath_a_null_is_not_followed(path):
    indices, long = pa.array([0, None, 2], "i4"), pa.array(["a" * 20, None, "c"], pa.string_view())
    frame = pa.table({"d": pa.DictionaryArray.from_arrays(indices, few_of_many().dictionary)})
    frame = frame.append_column("v", long)
    ctypes.memmove(indices.buffers()[1].address + 4, struct.pack("<i", 2**30), 4)
    ctypes.memmove(long.buffers()[1].address + 16, struct.pack("<4i", 99, 0, 99, 99), 16)
    headrace.write(path, frame)
    expected = {"d": ["0", None, "2"], "v": ["a" * 20, None, "c"]}
    assert headrace.open_table(path).to_arrow().to_pydict() == expected


def test_runs_that_stand_for_too_much_are_refused_before_they_are_decoded(path):
    count = 2**31 - 1
    items = pa.RunEndEncodedArray.from_arrays(pa.array([count], "i4"), [1])
    with pytest.raises(InvalidDataError, match="column 'x', row 0: the value is too large"):
        headrace.write(path, pa.table({"x": pa.ListArray.from_arrays([0, count], items)}))
