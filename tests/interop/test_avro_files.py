"""The physical form of Avro data files: schemas, codecs and blocks."""

import fastavro
import pytest

from . import disk, samples
from .checks import assert_same_rows
from .formats import define_in


def header(table):
    [path] = disk.data_files(table)
    with path.open("rb") as file:
        return fastavro.reader(file)


def test_the_schema_equals_javas(java, ours, new_table):
    schema = define_in("avro", java.every_type)
    rows = samples.rows(schema, range(3))
    found, javas = (header(new_table(writer, schema, rows)) for writer in (ours, java))
    assert found.writer_schema == javas.writer_schema


@pytest.mark.parametrize(
    ("options", "codec"),
    [
        *(({"file.compression": codec}, codec) for codec in ("null", "deflate", "snappy")),
        ({"file.compression": "zstd"}, "zstandard"),
        ({"file.compression": "zstd", "avro.codec": "snappy"}, "snappy"),
    ],
    ids=str,
)
def test_each_reads_the_others_codec(java, pypaimon, ours, new_table, options, codec):
    schema = define_in("avro", {"s": "STRING", "n": "BIGINT"}, options=options)
    rows = [{"id": i, "s": f"{i:0300}", "n": i % 7 or None} for i in range(6000)]  # Many blocks.
    table, theirs = new_table(ours, schema, rows), new_table(java, schema, rows)

    assert header(table).codec == header(theirs).codec == codec
    assert_same_rows(java.read(table), rows)
    assert_same_rows(pypaimon.read(table), rows)
    assert_same_rows(ours.read(theirs), rows)


def test_java_reads_files_that_rolled(java, ours, new_table):
    options = {"target-file-size": "64kb", "file.compression": "null", "data-file.prefix": "data-x"}
    rows = [{"id": i, "s": f"{i:0100}"} for i in range(20_000)]
    table = new_table(ours, define_in("avro", {"s": "STRING"}, options=options), rows)

    assert len(list(table.rglob("data-x*.avro"))) == len(java.files(table)) > 1
    assert_same_rows(java.read(table), rows)
