"""Tables of every type, passed back and forth between Headrace and Java."""

import pyarrow as pa
import pytest

import headrace

from . import disk, samples
from .checks import assert_each_value_is_found, assert_filter_finds, assert_same_rows
from .rows import numbered
from .schemas import arrow_schema, define, is_binary, vector

BUCKETS = {"bucket": "2", "bucket-key": "id"}
LAYOUTS = {
    "plain": {},
    "partitioned": {"partition_keys": ["boolean"]},
    "bucketed": {"options": BUCKETS},
    "partitioned-and-bucketed": {"partition_keys": ["boolean"], "options": BUCKETS},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("creator", ["headrace", "java"])
def test_each_adds_to_what_the_other_wrote(java, ours, new_table, creator, layout):
    schema = define(java.every_type, **LAYOUTS[layout])
    rows = samples.rows(schema, range(144))
    first, second = (ours, java) if creator == "headrace" else (java, ours)

    table = new_table(first, schema, rows[:36])
    assert_same_rows(second.read(table), rows[:36])
    second.write(table, rows[36:72])
    first.write(table, rows[72:108])
    assert_same_rows(ours.read(table), rows[:108])
    java.compact(table)
    assert {file["source"] for file in java.files(table)} == {"COMPACT"}
    ours.write(table, rows[108:])

    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows)
        assert_same_rows(reader.read(table, snapshot_id=2), rows[:72])
    counts = [snapshot["totalRecordCount"] for snapshot in disk.snapshots(table)]
    assert counts == [36, 72, 108, 108, 144]


@pytest.fixture(scope="module")
def six_files(java, ours, new_table):
    """Returns a table of ours whose files differ in the bounds of each column, and its rows."""
    schema = define(java.every_type)
    rows = samples.rows(schema, range(30))
    return new_table(ours, schema, *(rows[i : i + 5] for i in range(0, 30, 5))), rows


@pytest.mark.parametrize("column", samples.SCALARS)
def test_java_filters_each_scalar_column(java, six_files, column):
    table, rows = six_files
    assert_each_value_is_found(java, table, rows, column)
    type_ = samples.SCALARS[column]
    ranges = ["<", ">="] if java.orders_bytes_unsigned or not is_binary(type_) else []
    literal = samples.values(type_)[1]
    for op in ["<>", "is not null", *ranges]:
        assert_filter_finds(java, table, rows, column, op, literal)


@pytest.mark.parametrize("column", samples.NESTED)
def test_java_finds_the_nulls_of_each_nested_column(java, six_files, column):
    for op in ("is null", "is not null"):
        assert_filter_finds(java, *six_files, column, op)


def test_we_read_javas_table_with_the_documented_arrow_types(java, new_table):
    schema = define(java.every_type)
    table = new_table(java, schema, samples.rows(schema, range(3)))
    found = headrace.open_table(str(table)).to_arrow().schema
    for field, expected in zip(found, arrow_schema(schema), strict=True):
        if field.name == "multiset":  # Whether its count may be null is left open.
            assert (field.type.key_type, field.type.item_type) == (pa.string(), pa.int32())
        else:
            assert field == expected


def test_we_read_chosen_columns_of_javas_table(java, ours, new_table):
    schema = define(java.every_type)
    rows = samples.rows(schema, range(36))
    columns = ["deep", "id", "timestamp9", "map"]
    found = ours.read(new_table(java, schema, rows), columns=columns)
    assert_same_rows(found, [{name: row[name] for name in columns} for row in rows])


def test_a_null_vector_takes_no_values_from_its_neighbour(java, ours, new_table):
    if not java.has_vectors:
        pytest.skip("Parquet tables have VECTOR columns from Paimon 2.0")
    rows = numbered("v", [[1.0, 2.0, 3.0], None, [4.0, 5.0, 6.0]])
    table = new_table(ours, define({"v": vector("FLOAT", 3)}), rows)

    short = pa.table({"id": [3], "v": pa.array([[7.0, 8.0]], pa.list_(pa.float32()))})
    with pytest.raises(headrace.InvalidDataError, match=r"\bv\b"):
        headrace.write(str(table), short)

    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows)
