"""Every type in the formats other than Parquet, and tables that mix formats."""

import pytest

import headrace

from . import disk, samples
from .checks import (
    assert_each_value_is_found,
    assert_filter_finds,
    assert_same_content,
    assert_same_rows,
    ids,
)
from .formats import FORMATS, JAVA_FORMATS, define_in, holds, storable
from .peers.process import PeerError
from .schemas import array, define, is_binary, not_null, parameters, root, row

EVERY_TYPE = samples.SCALARS | samples.NESTED | samples.VECTORS
BUCKETS = {"bucket": "2", "bucket-key": "id"}
PORTABLE = {"n": "INT", "s": "STRING", "d": "DECIMAL(19, 4)", "a": array("DATE NOT NULL")}


def suffixes(table):
    return {file.suffix.removeprefix(".") for file in disk.data_files(table)}


@pytest.mark.parametrize("options", [{}, BUCKETS], ids=["unaware", "bucketed"])
@pytest.mark.parametrize("format_", ["orc", "avro"])
def test_java_adds_to_our_table_and_compacts_it(java, ours, new_table, format_, options):
    schema = define_in(format_, java.every_type, ["boolean"], options)
    rows = storable(schema, samples.rows(schema, range(108)), java)

    table = new_table(ours, schema, rows[:36], rows[36:72])
    assert_same_content(java.read(table), rows[:72])
    java.write(table, rows[72:])
    assert_same_rows(ours.read(table), rows)
    java.compact(table)

    assert {file["source"] for file in java.files(table)} == {"COMPACT"}
    assert suffixes(table) == {format_}
    for reader in (java, ours):
        assert_same_content(reader.read(table), rows)


@pytest.mark.parametrize("format_", FORMATS[1:])
def test_pypaimon_reads_every_type_of_ours(pypaimon, ours, new_table, format_):
    schema = define_in(format_, {n: t for n, t in EVERY_TYPE.items() if pypaimon.reads(format_, t)})
    rows = storable(schema, samples.rows(schema, range(36)), pypaimon)
    table = new_table(ours, schema, rows)

    assert suffixes(table) == {format_}
    assert_same_rows(pypaimon.read(table), rows)


@pytest.mark.parametrize("format_", FORMATS[1:])
def test_we_add_to_every_type_of_pypaimons(pypaimon, ours, new_table, format_):
    columns = {name: t for name, t in EVERY_TYPE.items() if pypaimon.writes(format_, t)}
    schema = define_in(format_, columns)
    rows = storable(schema, samples.rows(schema, range(72)), pypaimon)
    table = new_table(pypaimon, schema, rows[:36])
    ours.write(table, rows[36:])

    for reader in (pypaimon, ours):
        assert_same_rows(reader.read(table), rows)


@pytest.mark.parametrize("format_", ["orc", "avro"])
def test_java_filters_every_column(java, ours, new_table, format_):
    schema = define_in(format_, java.every_type)
    rows = storable(schema, samples.rows(schema, range(30)), java)
    table = new_table(ours, schema, rows[:9], rows[9:])

    for field in schema["fields"][1:]:
        column, type_ = field["name"], field["type"]
        if root(type_) == "TIMESTAMP" and parameters(type_)[0] % 3:
            continue  # These are stored like the next multiple of three.
        if column not in samples.SCALARS:
            nulls = [row for row in rows if row[column] is None]
            assert sorted(ids(java.read(table, where=(column, "is null")))) == ids(nulls), column
            continue
        assert_each_value_is_found(java, table, rows, column)
        ranges = ["<", ">="] if java.orders_bytes_unsigned or not is_binary(type_) else []
        for op in ["<>", *ranges]:
            assert_filter_finds(java, table, rows, column, op, rows[3][column])


@pytest.mark.parametrize(
    ("format_", "name"),
    [(f, name) for f in JAVA_FORMATS for name, type_ in EVERY_TYPE.items() if not holds(f, type_)],
)
def test_we_refuse_the_types_that_java_refuses(newest_java, ours, new_table, format_, name):
    schema = define({name: EVERY_TYPE[name]}, options={"file.format": format_})
    with pytest.raises(headrace.UnsupportedError, match=name):
        new_table(ours, schema)
    with pytest.raises(PeerError, match=r"(?i)support|variant"):
        new_table(newest_java, schema, samples.rows(schema, [0]))


def test_java_reads_and_compacts_a_table_of_mixed_formats(java, ours, new_table):
    schema = define(PORTABLE)
    rows = samples.rows(schema, range(40))
    table = new_table(ours, schema, rows[:10])
    ours.write(table, rows[10:20], options={"file.format": "avro"})
    ours.alter(table, ("set", "file.format", "orc"))
    ours.write(table, rows[20:30])
    java.write(table, rows[30:])

    assert suffixes(table) == set(JAVA_FORMATS)
    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows)
    java.compact(table)
    assert len(java.files(table)) == 1
    assert_same_rows(ours.read(table), rows)


def test_pypaimon_reads_a_table_of_all_formats(pypaimon, ours, new_table):
    schema = define(PORTABLE | {"r": not_null(row(x="DOUBLE", y="STRING"))})
    rows = samples.rows(schema, range(40))
    table = new_table(ours, schema)
    for turn, format_ in enumerate(FORMATS):
        ours.write(table, rows[turn :: len(FORMATS)], options={"file.format": format_})

    assert suffixes(table) == set(FORMATS)
    for reader in (pypaimon, ours):
        assert_same_rows(reader.read(table), rows)
