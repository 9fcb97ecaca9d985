"""The physical form of data files: schemas, codecs and where files are cut."""

import pyarrow.parquet as pq
import pytest

from . import disk, samples
from .checks import assert_same_rows
from .rows import numbered
from .schemas import define


def footer(table):
    [file] = disk.data_files(table)
    return pq.read_metadata(file)


def physical_schema(table):
    """Returns a line for each node, with its repetition, type, field id, name and annotation."""
    # Java repeats a map's annotation on its middle group, where the format no longer wants one.
    text = str(footer(table).schema).replace("key_value (Map)", "key_value")
    return text.splitlines()[1:]  # The first line is an object's address.


def test_physical_schema_and_field_ids_equal_javas(java, ours, new_table):
    schema = define(java.every_type)
    rows = samples.rows(schema, range(3))
    theirs = new_table(java, schema, rows)
    # Java may renumber the nested fields of a table it creates, so start from what it stored.
    table = new_table(ours, disk.latest_schema(theirs), rows)
    assert physical_schema(table) == physical_schema(theirs)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "lz4", "zstd"])
def test_each_reads_the_others_codec(java, ours, new_table, codec):
    schema = define({"s": "STRING", "n": "BIGINT"}, options={"file.compression": codec})
    # Pages far larger than the blocks of Hadoop's LZ4 framing.
    rows = [{"id": i, "s": f"{i:0200}", "n": i % 7 or None} for i in range(6000)]
    table, theirs = new_table(ours, schema, rows), new_table(java, schema, rows)

    assert_same_rows(java.read(table), rows)
    assert_same_rows(ours.read(theirs), rows)
    our_codec, their_codec = (footer(t).row_group(0).column(1).compression for t in (table, theirs))
    assert our_codec == their_codec


def test_tiny_target_size_with_one_huge_row_loses_and_repeats_nothing(java, ours, new_table):
    rows = numbered("s", (f"row {i}" for i in range(20_000)))
    rows[12_345]["s"] = "x" * 2**20
    table = new_table(ours, define({"s": "STRING"}, options={"target-file-size": "1kb"}), rows)

    counts = [file["row_count"] for file in java.files(table)]
    assert len(counts) > 1
    assert min(counts) > 0
    assert sum(counts) == len(rows)
    small_splits = {"source.split.target-size": "4kb", "source.split.open-file-cost": "1kb"}
    assert_same_rows(java.read(table, options=small_splits), rows)


def test_files_roll_on_row_count_within_a_batch(java, ours, new_table):
    rows = numbered("n", range(250))
    table = new_table(ours, define({"n": "INT"}, options={"target-file-row-num": "100"}), rows)

    ranges = [(f["stats"]["n"]["min"], f["stats"]["n"]["max"]) for f in java.files(table)]
    assert sorted(ranges) == [(0, 99), (100, 199), (200, 249)]
    assert_same_rows(java.read(table), rows)
