"""Our filtered reads of tables that Java wrote, whose statistics we must not trust too far."""

import math

import pytest

from . import samples
from .checks import assert_filter_finds, assert_same_rows, ids
from .formats import JAVA_FORMATS, define_in, storable
from .rows import numbered

COMPARISONS = ["=", "<>", "<", "<=", ">", ">="]


def assert_every_comparison_holds(ours, table, rows, column):
    values = {repr(row[column]): row[column] for row in rows if row[column] is not None}
    for op in ("is null", "is not null"):
        assert_filter_finds(ours, table, rows, column, op)
    for value in values.values():
        for op in COMPARISONS:
            assert_filter_finds(ours, table, rows, column, op, value)


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_every_scalar_column(java, ours, new_table, format_):
    schema = define_in(format_, samples.SCALARS)
    rows = storable(schema, samples.rows(schema, range(0, 27, 3)), java)
    table = new_table(java, schema, rows[:1], rows[1:4], rows[4:])
    for column in list(rows[0])[1:]:
        # The second file starts and ends with these.
        for op, row in [("<=", 1), ("=", 1), (">=", 3), (">", 3)]:
            if rows[row][column] is not None:
                assert_filter_finds(ours, table, rows, column, op, rows[row][column])
        assert_filter_finds(ours, table, rows, column, "is null")


@pytest.mark.parametrize("type_", ["FLOAT", "DOUBLE"])
@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_nan_and_signed_zeros(java, ours, new_table, format_, type_):
    files = [[math.nan, 1.0], [1.0, math.nan, 2.0], [math.nan], [-0.0], [0.0], [0.0, -0.0, None]]
    batches = [numbered("x", values, start=10 * i) for i, values in enumerate(files)]
    table = new_table(java, define_in(format_, {"x": type_}), *batches)
    assert_every_comparison_holds(ours, table, [row for b in batches for row in b], "x")


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_texts_with_truncated_bounds(java, ours, new_table, format_):
    texts = ["abc", "abcd", "abcz", "abd", "ab\U0010ffffz", "ab\uffffz", "ab😀z", "a%_\\", "", None]
    rows = numbered("s", texts)
    schema = define_in(format_, {"s": "STRING"}, options={"metadata.stats-mode": "truncate(3)"})
    table = new_table(java, schema, *([row] for row in rows))
    assert_every_comparison_holds(ours, table, rows, "s")

    for where in [
        *((op, text) for op in ("starts with", "ends with", "contains") for text in ("abcd", "z")),
        *(("like", pattern) for pattern in ("abc%", "ab_z", "%c%", "%", "abc", "a\\%\\_%", "a.c")),
        ("starts with", ""),
        ("between", "abcd", "abd"),
        ("in", "abcz", "b", None),
        ("not in", "abc", "abd"),
        ("not in", "abc", None),
    ]:
        found, javas = (reader.read(table, where=("s", *where)) for reader in (ours, java))
        assert sorted(ids(found)) == sorted(ids(javas)), where


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("INT", "BIGINT"),
        ("BIGINT", "TINYINT"),  # Wraps around, so the old bounds say nothing.
        ("INT", "STRING"),
        ("DOUBLE", "INT"),
        ("FLOAT", "DOUBLE"),
        ("DECIMAL(18, 2)", "DECIMAL(5, 1)"),  # Makes nulls.
        ("STRING", "VARCHAR(2)"),
        ("VARCHAR(10)", "CHAR(12)"),
        ("TIMESTAMP(6)", "TIMESTAMP(0)"),
        ("TIMESTAMP(3)", "TIMESTAMP(6)"),
    ],
)
@pytest.mark.parametrize("format_", ["parquet", "orc"])  # Avro files have no statistics inside.
def test_a_column_whose_type_changed(newest_java, ours, new_table, format_, source, target):
    schema = define_in(format_, {"v": source})
    rows = storable(schema, numbered("v", samples.values(source)), newest_java)
    table = new_table(newest_java, schema, rows[:2], rows[2:5], rows[5:])
    newest_java.alter(table, ("type", "v", target))
    assert_every_comparison_holds(ours, table, newest_java.read(table), "v")


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_columns_that_were_swapped_or_added(java, ours, new_table, format_):
    schema = define_in(format_, {"part": "INT", "a": "INT", "b": "INT", "c": "INT"}, ["part"])
    table = new_table(java, schema, [{"id": 0, "part": 0, "a": 1, "b": 2, "c": 3}])
    java.alter(table, ("rename", "a", "t"), ("rename", "b", "a"), ("rename", "t", "b"))
    java.alter(table, ("drop", "c"), ("add", "c", "INT"), ("first", "c"))
    java.write(table, [{"id": 1, "part": None, "a": 1, "b": 2, "c": 3}])

    rows = java.read(table)
    assert_same_rows(ours.read(table), rows)
    for column in ("part", "a", "b", "c"):
        assert_every_comparison_holds(ours, table, rows, column)
