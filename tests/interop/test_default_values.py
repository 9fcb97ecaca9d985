"""Default values, which replace nulls when rows are written."""

import pyarrow as pa
import pytest

import headrace

from .checks import assert_same_placement, assert_same_rows
from .peers.java import ZONE
from .peers.process import PeerError
from .rows import numbered
from .schemas import array, define, define_keyed

DEFAULTS = [
    ("BOOLEAN", "TRUE"),
    ("TINYINT", "-128"),
    ("INT", "'42'"),
    ("BIGINT", "9223372036854775807"),
    ("FLOAT", "0.1"),
    ("DOUBLE", "-1e300"),
    ("DOUBLE", "NaN"),
    ("DECIMAL(5, 2)", "1.5"),
    ("DECIMAL(38, 18)", "-12.5"),
    ("CHAR(5)", "ab"),
    ("VARCHAR(3)", "é語😀"),
    ("STRING", "'it''s'"),
    ("STRING", "''"),
    ("STRING", "NULL"),
    ("BINARY(4)", "ab"),
    ("BYTES", "é"),
    ("DATE", "2026-01-02"),
    ("TIME(3)", "01:02:03.456"),
    ("TIMESTAMP(3)", "2026-01-02 03:04:05.678"),
    ("TIMESTAMP(6)", "1969-12-31 23:59:59.999999"),
    ("TIMESTAMP(9)", "2026-01-02"),
    ("TIMESTAMP(3) WITH LOCAL TIME ZONE", "2026-07-02 03:04:05.678"),
]


@pytest.mark.parametrize(("type_", "text"), DEFAULTS, ids=[text for _, text in DEFAULTS])
def test_a_null_takes_the_value_that_java_gives_it(newest_java, ours, new_table, type_, text):
    table = new_table(ours, define({"v": type_}), numbered("v", [None]))
    ours.alter(table, ("default", "v", text))
    newest_java.write(table, numbered("v", [None], start=1))
    ours.write(table, numbered("v", [None], start=2))
    headrace.write(table, pa.table({"id": [3]}), options={"headrace.time-zone": ZONE})

    [javas] = newest_java.read(table, where=("id", "=", 1))
    assert javas["v"] is not None
    for reader in (newest_java, ours):
        assert_same_rows(reader.read(table), numbered("v", [None, *[javas["v"]] * 3]))


@pytest.mark.parametrize(
    ("type_", "text"), [("INT", "x"), ("TINYINT", "128"), ("BOOLEAN", "2"), ("DATE", "2026-02-30")]
)
def test_we_refuse_the_defaults_that_java_refuses(newest_java, ours, new_table, type_, text):
    table = new_table(ours, define({"v": type_}))
    with pytest.raises(PeerError, match="default value"):
        newest_java.alter(table, ("default", "v", text))
    with pytest.raises(headrace.InvalidArgumentError, match=r"\bv\b"):
        ours.alter(table, ("default", "v", text))


@pytest.mark.parametrize(
    ("type_", "text"), [("INT", "1.9"), ("DECIMAL(5, 2)", "1.005"), ("VARCHAR(3)", "é語😀x")]
)
def test_we_follow_but_do_not_set_a_default_that_java_rounds(java, ours, new_table, type_, text):
    table = new_table(ours, define({"v": type_}))
    with pytest.raises(headrace.InvalidArgumentError, match="exactly"):
        ours.alter(table, ("default", "v", text))

    java.alter(table, ("default", "v", text))
    java.write(table, numbered("v", [None]))
    [javas] = java.read(table)
    ours.write(table, numbered("v", [None]), mode="overwrite")
    assert javas["v"] is not None
    assert java.read(table) == [javas]


def test_we_read_but_do_not_write_a_table_with_a_nested_default(java, ours, new_table):
    table = new_table(java, define({"v": array("INT")}))
    java.alter(table, ("default", "v", "[1, 2]"))
    java.write(table, numbered("v", [None]))

    assert ours.read(table) == numbered("v", [[1, 2]])
    with pytest.raises(headrace.UnsupportedError, match=r"\bv\b"):
        ours.write(table, numbered("v", [None]))


def test_defaults_of_keys_decide_the_partition_and_bucket(java, ours, new_table):
    schema = define(
        {"part": "STRING", "key": "INT"}, ["part"], {"bucket": "7", "bucket-key": "key"}
    )
    rows = [{"id": 0, "part": None, "key": None}, {"id": 1, "part": "a", "key": 1}]
    table, theirs = new_table(java, schema), new_table(java, schema)
    for writer, own in ((ours, table), (java, theirs)):
        java.alter(own, ("default", "part", "other"), ("default", "key", "12"))
        writer.write(own, rows)

    assert_same_placement(java, table, theirs)
    assert java.read(table, where=("key", "=", 12)) == [{"id": 0, "part": "other", "key": 12}]


@pytest.mark.parametrize(
    ("options", "with_default"),
    [
        ({"merge-engine": "partial-update"}, 7),
        ({"merge-engine": "aggregation", "fields.a.aggregate-function": "sum"}, 17),
    ],
    ids=["partial-update", "sum"],
)
def test_a_default_changes_a_stored_value_only_if_an_option_says_so(
    java, ours, new_table, options, with_default
):
    schema = define_keyed({"a": "INT", "b": "INT"}, [], options)
    table, theirs = (new_table(java, schema, [{"id": 1, "a": 10, "b": 20}]) for _ in range(2))
    for each in (table, theirs):
        java.alter(each, ("default", "a", "7"))
    update = {"id": [1], "b": [21]}

    with pytest.raises(headrace.InvalidDataError, match=r"'a', row 0.*headrace.merge-defaults"):
        headrace.write(table, update)
    headrace.write(table, update, options={"headrace.merge-defaults": "false"})
    assert java.read(table) == [{"id": 1, "a": 10, "b": 21}]

    headrace.write(table, update, options={"headrace.merge-defaults": "true"})
    java.write(theirs, [{"id": 1, "a": None, "b": 21}])
    assert java.read(table) == java.read(theirs) == [{"id": 1, "a": with_default, "b": 21}]
