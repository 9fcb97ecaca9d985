"""The example of 60,000 real images, and the same table from the peers."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from . import disk
from .peers.process import require
from .schemas import define_evolving, vector

EXAMPLE = Path(__file__).parents[2] / "examples/fashion_mnist.py"
COLUMNS = {"label": "INT", "image": "BLOB", "embedding": vector("FLOAT", 49)}


@pytest.fixture(scope="module")
def rows():
    example = runpy.run_path(str(EXAMPLE))
    require(example["DATASET"].is_dir(), "Fashion-MNIST", "install Debian's dataset-fashion-mnist")
    return example["load"]().to_pylist()


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("example") / "images.db" / "fashion"
    output = subprocess.check_output([sys.executable, EXAMPLE, path], text=True)
    assert f"{len(rows):,} images" in output
    return path


def assert_exact(found, rows):
    """Quicker than `assert_same_rows`, and as strict where there is no NaN or -0.0."""
    for actual, expected in zip(found, rows, strict=True):
        assert actual == expected


def test_the_example_stores_each_kind_of_column_apart(ours, table, rows):
    assert len(rows) == 60_000
    kinds = sorted(file.name.partition(".")[2] for file in disk.data_files(table))
    assert kinds == ["blob", "parquet", "vector.parquet"]
    assert_exact(ours.read(table), rows)


def test_peers_read_the_example(recent_peer, table, rows):
    assert_exact(recent_peer.read(table), rows)


def test_we_read_the_same_from_peers(recent_peer, ours, new_table, rows):
    schema = define_evolving(COLUMNS, options={"vector.file.format": "parquet"})
    assert_exact(ours.read(new_table(recent_peer, schema, rows)), rows)
