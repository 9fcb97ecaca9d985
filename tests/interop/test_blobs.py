"""Columns that go to blob files: BLOB, ARRAY<BLOB> and MAP<K, BLOB>."""

import pytest

from headrace import BlobDescriptor

from . import disk, samples
from .checks import assert_same_content, assert_same_rows, content_of
from .rows import numbered, only
from .schemas import array, define_evolving, map_of, not_null

AS_DESCRIPTOR = {"blob-as-descriptor": "true"}
LAYOUTS = {
    "plain": {},
    "partitioned": {"partition_keys": ["part"]},
    "rolled": {"options": {"blob.target-file-size": "4 kb"}},
    "orc": {"options": {"file.format": "orc"}},
    "avro": {"options": {"file.format": "avro"}},
}
KEYS = [
    *("boolean", "tinyint", "smallint", "int", "bigint", "char", "string", "binary", "bytes"),
    *("decimal5", "decimal18", "decimal19", "decimal38", "date", "time3"),
]
CONTAINERS = {"array": array("BLOB")} | {
    f"map_by_{name}": map_of(not_null(samples.SCALARS[name]), "BLOB") for name in KEYS
}


def blob_files(table):
    return [file.read_bytes() for file in disk.files_ending(table, ".blob")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("creator", ["headrace", "peer"])
def test_each_adds_to_what_the_other_wrote(peer, ours, new_table, creator, layout):
    columns = {"one": "BLOB", "part": "INT NOT NULL", "two": "BLOB", "label": "STRING"}
    schema = define_evolving(columns, **LAYOUTS[layout])
    rows = samples.varied_rows(schema, range(80))
    first, second = (ours, peer) if creator == "headrace" else (peer, ours)

    table = new_table(first, schema, rows[:20], rows[20:40])
    assert_same_rows(second.read(table), rows[:40])
    second.write(table, rows[40:60])
    first.write(table, rows[60:])

    for reader in (peer, ours):
        assert_same_rows(reader.read(table), rows)
        assert_same_rows(reader.read(table, columns=["two", "id"]), only(rows, ["two", "id"]))


def test_columns_roll_at_their_own_rows_within_each_normal_file(peer, newest_java, ours, new_table):
    options = {"blob.target-file-size": "1000 b", "target-file-row-num": "10"}
    schema = define_evolving({"small": "BLOB", "large": "BLOB"}, options=options)
    rows = [{"id": i, "small": bytes([i]) * 250, "large": bytes([i]) * 350} for i in range(20)]
    table = new_table(ours, schema, rows)

    def first_row_ids(column):
        files = newest_java.files(table)
        return sorted(file["first_row_id"] for file in files if file["write_cols"] == [column])

    assert first_row_ids("id") == [0, 10]
    assert first_row_ids("small") == [0, 4, 8, 10, 14, 18]
    assert first_row_ids("large") == [0, 3, 6, 9, 10, 13, 16, 19]
    assert_same_rows(peer.read(table), rows)
    assert_same_rows(peer.read(table, row_ids=[3, 4, 19]), [rows[3], rows[4], rows[19]])


@pytest.mark.parametrize("size", ["1 mb", "6 kb"])
def test_our_blob_files_are_javas_to_the_byte(java, ours, new_table, size):
    """No reader but ours checks the CRC, so nothing else would show a wrong one."""
    schema = define_evolving({"b": "BLOB"}, options={"blob.target-file-size": size})
    rows = samples.varied_rows(schema, range(40))
    expected = blob_files(new_table(java, schema, rows))
    assert (len(expected) > 1) == (size == "6 kb")
    assert blob_files(new_table(ours, schema, rows)) == expected


@pytest.mark.parametrize("column", CONTAINERS)
def test_our_containers_are_javas_to_the_byte(newest_java, ours, new_table, column):
    schema = define_evolving({column: CONTAINERS[column]})
    rows = samples.varied_rows(schema, range(10))
    (expected,) = blob_files(new_table(newest_java, schema, rows))
    assert blob_files(new_table(ours, schema, rows)) == [expected]


@pytest.mark.parametrize("creator", ["headrace", "peer"])
def test_each_adds_to_the_others_containers(recent_peer, ours, new_table, creator):
    schema = define_evolving(CONTAINERS, options={"blob.target-file-size": "8 kb"})
    rows = samples.varied_rows(schema, range(24))
    first, second = (ours, recent_peer) if creator == "headrace" else (recent_peer, ours)
    table = new_table(first, schema, rows[:12])
    second.write(table, rows[12:])

    assert_same_content(recent_peer.read(table), rows)
    assert_same_rows(ours.read(table), rows)


def places(values):
    """Returns the file's name, offset and length of each descriptor."""
    found = [value and BlobDescriptor.deserialize(value) for value in values]
    return [d and (d.uri.rpartition("/")[2], d.offset, d.length) for d in found]


@pytest.mark.parametrize("writer", ["headrace", "peer"])
def test_our_descriptors_are_the_peers(peer, ours, new_table, writer):
    schema = define_evolving({"b": "BLOB"}, options={"blob.target-file-size": "6 kb"})
    rows = samples.varied_rows(schema, range(20))
    table = new_table(ours if writer == "headrace" else peer, schema, rows)

    mine, theirs = ([r["b"] for r in x.read(table, options=AS_DESCRIPTOR)] for x in (ours, peer))
    assert places(mine) == places(theirs)
    assert [value and content_of(value) for value in mine] == [row["b"] for row in rows]


def test_our_descriptors_of_items_are_the_peers(recent_peer, ours, new_table):
    schema = define_evolving({"a": array("BLOB"), "m": map_of("INT NOT NULL", "BLOB")})
    table = new_table(ours, schema, samples.varied_rows(schema, range(10)))

    def items(reader, options=None):
        rows = reader.read(table, options=options)
        in_arrays = [item for row in rows for item in row["a"] or []]
        return in_arrays + [entry["value"] for row in rows for entry in row["m"] or []]

    mine = items(ours, AS_DESCRIPTOR)
    assert places(mine) == places(items(recent_peer, AS_DESCRIPTOR))
    assert [value and content_of(value) for value in mine] == items(ours)


def test_each_copies_blobs_from_the_others_descriptors(peer, ours, new_table):
    schema = define_evolving({"b": "BLOB"})
    rows = numbered("b", samples.values("BLOB"))
    for source, target in ((peer, ours), (ours, peer)):
        original = new_table(source, schema, rows)
        copy = new_table(target, schema, source.read(original, options=AS_DESCRIPTOR))
        assert blob_files(copy) == blob_files(original)
        assert_same_rows(source.read(copy), rows)
