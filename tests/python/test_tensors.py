"""numpy's arrays and Arrow's tensors keep their shape."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from pyarrow import feather, parquet

import headrace
from headrace import InvalidDataError

CUBES = np.arange(72, dtype="f4").reshape(3, 2, 3, 4)


def column_in(path):
    return headrace.open_table(path).to_arrow()["t"]


def type_in(path):
    return str(headrace.open_table(path).fields[0].type)


def fixed(tensors):
    return pa.FixedShapeTensorArray.from_numpy_ndarray(tensors)


def varying(rows, rank=2, **settings):
    """A frame of Arrow's variable-shape tensors, from pairs of elements and a shape."""
    parts = pa.struct({"data": pa.list_(pa.int32()), "shape": pa.list_(pa.int32(), rank)})
    extension = {
        "ARROW:extension:name": "arrow.variable_shape_tensor",
        "ARROW:extension:metadata": json.dumps(settings),
    }
    return pa.table({"t": rows}, pa.schema([pa.field("t", parts, metadata=extension)]))


@pytest.mark.parametrize("shape", [(6, 4), (2, 3, 4), (2, 1, 2, 3, 2)])
@pytest.mark.parametrize(
    ("dtype", "element"),
    [
        ("?", "BOOLEAN"),
        ("i1", "TINYINT"),
        ("u1", "SMALLINT"),
        ("i2", "SMALLINT"),
        ("u2", "INT"),
        (">i4", "INT"),
        ("i4", "INT"),
        ("u4", "BIGINT"),
        ("i8", "BIGINT"),
        ("u8", "DECIMAL(20, 0)"),
        ("f2", "FLOAT"),
        ("f4", "FLOAT"),
        (">f8", "DOUBLE"),
        ("U3", "STRING"),
        ("M8[ms]", "TIMESTAMP(3)"),
    ],
)
def test_arrays_keep_their_shape_and_values(path, write_in_each_way, shape, dtype, element):
    tensors = np.arange(-4, 20).astype(dtype).reshape(shape)
    write_in_each_way(tensors)
    depth = len(shape) - 1
    assert type_in(path) == "ARRAY<" * depth + element + ">" * depth
    assert column_in(path).to_pylist() == tensors.tolist() * 4


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize(
    "make",
    [
        lambda: CUBES.transpose(0, 3, 1, 2),
        lambda: np.asfortranarray(CUBES),
        lambda: CUBES[::-1, :, ::2],
        lambda: np.broadcast_to(CUBES[0, 0, 0], (2, 3, 4)),
        lambda: np.ma.masked_greater(CUBES, 30),
        lambda: np.ma.masked_greater(CUBES[0, 0].astype(">i2"), 5),
        lambda: CUBES.astype(object),
        lambda: np.array([[b"a\0b"]]),
        lambda: np.array(["a\0b"]),
        lambda: CUBES[:, :, :, :0],
        lambda: CUBES[:, :0],
    ],
)
def test_any_layout_in_memory_gives_the_same_values(path, write_in_each_way, make):
    write_in_each_way(make())
    assert column_in(path).to_pylist() == make().tolist() * 4


def test_a_big_endian_or_masked_column_of_scalars(path):
    headrace.write(path, {"t": np.ma.array([1, 2], ">i4", mask=[0, 1])})
    headrace.write(path, {"t": [np.array(3), None, np.ma.array(4, mask=True)]})
    assert column_in(path).to_pylist() == [1, None, 3, None, None]


def test_no_rows_still_give_the_type(path):
    headrace.write(path, {"t": CUBES[:0]})
    assert type_in(path) == "ARRAY<ARRAY<ARRAY<FLOAT>>>"
    assert headrace.to_numpy(column_in(path)).shape == (0, 0, 0, 0)


@settings(max_examples=25)
@given(st.integers(1, 3), st.data())
def test_ragged_tensors_come_back(tmp_path_factory, rank, data):
    shapes = arrays.array_shapes(min_dims=rank, max_dims=rank, min_side=0, max_side=3)
    tensors = arrays.arrays("i2", shapes)
    rows = [data.draw(tensors), *data.draw(st.lists(st.none() | tensors, max_size=4))]
    path = tmp_path_factory.mktemp("ragged") / "d.db/t"
    headrace.write(path, {"t": rows})
    expected = [None if row is None else row.tolist() for row in rows]
    assert column_in(path).to_pylist() == expected
    back = headrace.to_numpy_rows(column_in(path))
    assert [None if row is None else row.tolist() for row in back] == expected
    assert {(row.ndim, row.dtype) for row in back if row is not None} == {(rank, np.dtype("i2"))}


def test_rows_are_gathered_in_several_chunks(path):
    rows = [np.full((1500, 1000), number, "i1") for number in range(4)]
    headrace.write(path, {"id": range(4), "t": rows})
    assert np.array_equal(headrace.to_numpy(column_in(path)), rows)


def test_in_pandas_a_missing_row_is_null_but_a_nan_within_a_tensor_stays(path):
    headrace.write(path, pd.DataFrame({"t": [np.full((1, 1), np.nan), np.nan, pd.NA]}))
    assert repr(column_in(path).to_pylist()) == "[[[nan]], None, None]"


def test_tensors_beside_and_within_other_values(path):
    masked = np.ma.array([[1, 2]], mask=[[0, 1]])
    columns = {
        "mixed": [[[0.5]], np.eye(1, dtype="f4"), masked],
        "dtypes": [np.eye(1, dtype="f4"), np.full((1, 1), 0.1), None],
        "deep": [{"a": []}, None, {"a": [masked]}],
    }
    headrace.write(path, columns)
    assert headrace.open_table(path).to_arrow().to_pydict() == {
        "mixed": [[[0.5]], [[1.0]], [[1.0, None]]],
        "dtypes": [[[1.0]], [[0.1]], None],
        "deep": [{"a": []}, None, {"a": [[[1, None]]]}],
    }


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones((2, 2), complex), "no complex numbers"),
        ([np.ones(2), np.ones(2, complex)], "row 1.*no complex numbers"),
        (
            [np.ones((2, 2)), np.ones((2, 2, 1))],
            "row 1.*a list cannot share a column with a number",
        ),
        (np.array(1.5), "no axis"),
        ([np.empty((2**20, 2**20, 0))], "row 0.*the value is too large"),
        (np.empty((1, 2**20, 2**20, 0)), "row 0: the value is too large"),
    ],
)
def test_what_no_column_holds_is_refused(path, values, message):
    with pytest.raises(InvalidDataError, match=f"column 't'.*{message}"):
        headrace.write(path, {"t": values})


def test_an_array_is_not_flattened_to_fit_a_table(path):
    headrace.write(path, {"t": CUBES.reshape(3, 24)}, vector_columns=["t"])
    with pytest.raises(InvalidDataError, match="column 't'"):
        headrace.write(path, {"t": CUBES})


def test_polars_arrays_keep_their_shape(path):
    headrace.write(path, pl.DataFrame({"t": CUBES}))
    assert type_in(path) == "ARRAY<ARRAY<ARRAY<FLOAT>>>"
    assert column_in(path).to_pylist() == CUBES.tolist()


@pytest.mark.parametrize("order", [(1, 2, 3), (1, 3, 2), (2, 1, 3), (3, 2, 1)])
def test_arrows_tensors_are_stored_in_their_logical_shape(path, order):
    tensors = CUBES.transpose(0, *order)
    for layout in (np.ascontiguousarray(tensors), tensors):
        headrace.write(path, {"t": fixed(layout)[1:]})
    assert column_in(path).to_pylist() == tensors[1:].tolist() * 2


def test_arrows_tensors_may_be_null_nested_or_in_a_file(path, tmp_path):
    kind = pa.fixed_shape_tensor(pa.int32(), [2, 3], permutation=[1, 0])
    tensors = kind.wrap_array(pa.array([None, range(6)], kind.storage_type))
    frame = pa.table({"t": pa.ListArray.from_arrays([0, 1, 2], tensors)})
    parquet.write_table(frame[1:], tmp_path / "a.parquet")
    headrace.write_files(path, tmp_path / "a.parquet")
    headrace.write(path, frame)
    tensor = [[0, 3], [1, 4], [2, 5]]
    assert column_in(path).to_pylist() == [[tensor], [None], [tensor]]


@pytest.mark.parametrize("save", [parquet.write_table, feather.write_feather])
@pytest.mark.parametrize(
    ("frame", "rows"),
    [
        (pa.table({"t": fixed(CUBES)}), CUBES.tolist()),
        (varying([([1, 2], [2, 1]), ([3], [1, 1])]), [[[1], [2]], [[3]]]),
    ],
)
def test_the_command_keeps_the_shapes_in_a_file(run, path, tmp_path, save, frame, rows):
    save(frame, tmp_path / "input")
    run("write", path, tmp_path / "input")
    assert column_in(path).to_pylist() == rows


def test_arrows_tensors_keep_their_shape_through_polars(path):
    headrace.write(path, pl.from_arrow(pa.table({"t": fixed(CUBES)})))
    assert column_in(path).to_pylist() == CUBES.tolist()


def test_arrows_tensors_of_varying_shape(path):
    rows = [([9], [1, 1]), (range(6), [2, 3]), None, ([], [2, 0]), ([], [0, 4])]
    headrace.write(path, varying(rows)[1:])
    headrace.write(path, varying(rows[1:2], permutation=[1, 0]))
    assert column_in(path).to_pylist() == [
        [[0, 1, 2], [3, 4, 5]],
        None,
        [[], []],
        [],
        [[0, 3], [1, 4], [2, 5]],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (([1, 2, 3], [2, 2, 1]), "has 3 elements, but its shape needs 4"),
        (([1], [-1, -1, 1]), "negative length"),
        (([1], [1, None, 1]), "null or negative"),
        (([], [2**31 - 1, 2**31 - 1, 0]), "too large"),
    ],
)
def test_a_shape_that_is_wrong_is_refused(path, row, message):
    with pytest.raises(InvalidDataError, match=f"column 't', row 1.*{message}"):
        headrace.write(path, varying([([1], [1, 1, 1]), row], rank=3))


@pytest.mark.parametrize(
    "frame",
    [
        pa.table({"t": fixed(CUBES.transpose(0, 2, 3, 1))}),
        pa.table({"t": fixed(CUBES.transpose(0, 3, 1, 2))}),
        varying([(range(6), [1, 2, 3])], rank=3, permutation=[1, 2, 0]),
    ],
)
def test_a_permutation_that_pyarrow_records_backwards_is_refused(path, frame):
    with pytest.raises(InvalidDataError, match=r"column 't': .*ascontiguousarray"):
        headrace.write(path, frame)


@pytest.mark.parametrize(
    "flat",
    [
        {"vector_columns": ["t"]},
        {"column_types": {"t": "VECTOR<FLOAT, 24>"}},
        {"column_types": {"t": "ARRAY<FLOAT>"}},
    ],
)
def test_a_flat_column_takes_arrows_tensors_in_logical_order(path, flat):
    tensors = CUBES.transpose(0, 1, 3, 2)
    headrace.write(path, {"t": fixed(tensors)}, **flat)
    headrace.write(path, {"t": fixed(tensors)})
    assert column_in(path).to_pylist() == tensors.reshape(3, 24).tolist() * 2


def test_arrows_tensors_of_one_axis_are_vectors(path):
    headrace.write(path, {"t": fixed(CUBES[0, 0])})
    assert type_in(path) == "VECTOR<FLOAT, 4>"


def test_a_row_of_data_and_shape_takes_varying_tensors_unless_they_are_permuted(path):
    rows = [{"data": list(range(6)), "shape": [2, 3]}]
    headrace.write(path, pa.table({"t": pa.array(rows, varying([]).schema[0].type)}))
    headrace.write(path, varying(rows))
    with pytest.raises(InvalidDataError, match=r"column 't': .*ascontiguousarray"):
        headrace.write(path, varying(rows, permutation=[1, 0]))
    assert column_in(path).to_pylist() == rows * 2


def test_images_are_converted_a_few_at_a_time(path):
    """All at once, their 16-bit elements and offsets would take over 300 MB."""
    script = f"""
import headrace, numpy, pyarrow, re
def peak_kib():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
images = numpy.ones((640, 224, 224, 3), "u1")
pyarrow.array(images[0, 0, 0])
before = peak_kib()
headrace.write({str(path)!r}, {{"t": images}}, options={{"write-buffer-size": "32 mb"}})
print(peak_kib() - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 250 * 1024


def test_to_numpy_gives_an_array_that_may_be_changed(path):
    headrace.write(path, {"t": CUBES})
    headrace.write(path, {"t": CUBES})
    array = headrace.to_numpy(column_in(path)[1:])
    assert (array.dtype, array.flags.writeable) == (np.float32, True)
    assert np.array_equal(array, np.concatenate([CUBES[1:], CUBES]))


def test_to_numpy_takes_vectors_and_masks_nulls():
    vectors = pa.array([[1, 2], None, [2**60 + 1, None]], pa.list_(pa.int64(), 2))
    assert headrace.to_numpy(vectors[2:]).tolist() == [[2**60 + 1, None]]
    assert [v is None or v.tolist() for v in headrace.to_numpy_rows(vectors[:2])] == [[1, 2], True]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (None, "row 1 is null; use to_numpy_rows"),
        ([[1, 2]], r"row 1 has the shape \(1, 2\), and row 0 has \(2, 1\)"),
        ([[1], [2, 3]], "row 1 is no tensor"),
        ([None, None], "row 1 is no tensor"),
    ],
)
def test_to_numpy_names_the_row_that_does_not_fit(row, message):
    with pytest.raises(InvalidDataError, match=message):
        headrace.to_numpy(pa.array([[[1], [2]], row]))


@pytest.mark.parametrize(
    ("column_type", "array", "value"),
    [
        ("ROW<x INT, y INT>", [1, 2], {"x": 1, "y": 2}),
        ("ARRAY<ROW<x INT, y INT>>", [[1, 2]], [{"x": 1, "y": 2}]),
        ("MAP<INT, INT>", [[1, 2]], [(1, 2)]),
    ],
)
def test_the_last_axis_may_be_a_row_or_a_pair(path, column_type, array, value):
    for column in (np.array([array]), [np.array(array)]):
        headrace.write(path, {"t": column}, column_types={"t": column_type})
    assert column_in(path).to_pylist() == [value, value]
