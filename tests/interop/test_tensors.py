"""The others read tensors in their shape, and streamed blobs."""

import io

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import headrace

from .checks import assert_same_rows

CUBES = np.arange(48, dtype="f4").reshape(2, 2, 3, 4)
RAGGED = [np.full((2, 1), 200, "u1"), np.empty((0, 4), "u1")]
ROWS = [
    {"id": i, "numpy": cube, "arrow": cube, "polars": cube, "ragged": RAGGED[i].tolist()}
    for i, cube in enumerate(CUBES.tolist())
]


@pytest.fixture(scope="module")
def tensors(tmp_path_factory):
    table = tmp_path_factory.mktemp("tensors") / "interop.db/tensors"
    columns = {
        "id": [0, 1],
        "numpy": CUBES,
        "arrow": pa.FixedShapeTensorArray.from_numpy_ndarray(CUBES),
        "polars": pl.Series(CUBES),
        "ragged": RAGGED,
    }
    headrace.write(table, columns)
    return table


def test_tensors_are_read_in_their_shape(peer, tensors):
    assert_same_rows(peer.read(tensors), ROWS)


def test_spark_indexes_tensors(spark, tensors):
    query = (
        "SELECT numpy[1][2][3], arrow[1][0][1], polars[0][1][0], size(ragged) FROM {t} ORDER BY id"
    )
    assert spark.sql(tensors, query) == [(23, 13, 4, 2), (47, 37, 28, 0)]


def test_streams_and_file_structs_are_read_as_blobs(recent_peer, path):
    class Streamed(headrace.Blob):
        def new_input_stream(self):
            return io.BytesIO(b"abc" * 500_000)

    columns = {"id": [0], "stream": [Streamed()], "file": [{"bytes": b"png", "path": "a.png"}]}
    headrace.write(path, columns, blob_columns=["file"])
    assert recent_peer.read(path) == [{"id": 0, "stream": b"abc" * 500_000, "file": b"png"}]
