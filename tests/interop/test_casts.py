"""Columns whose type was changed. Old files are cast on reading, and Java defines the result."""

import math

import pytest

import headrace

from . import disk, samples
from .checks import assert_same_rows
from .formats import FORMATS, JAVA_FORMATS, define_in, holds, storable
from .peers.process import PeerError
from .rows import numbered
from .schemas import array, define, map_of, root, row

NAMES = ["boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "char", "varchar"]
NAMES += ["string", "binary", "varbinary", "bytes", "decimal5", "decimal18", "decimal38", "date"]
NAMES += ["time0", "time3", "timestamp0", "timestamp3", "timestamp6", "timestamp9"]
NAMES += ["zoned0", "zoned3", "zoned6", "zoned9"]
TYPES = {name: samples.SCALARS[name] for name in NAMES} | {
    "array": array("INT"),
    "map": map_of("STRING NOT NULL", "DOUBLE"),
    "row": row(a="INT", b="STRING"),
}

NUMBER_TEXTS = ["0", "-1", "+7", " 12 ", "1.5", "-0.995", "1e3", "128", "99999999999", "NaN", "1f"]
TEXTS = {
    "BOOLEAN": ["true", "FALSE", "t", "n", "yes", "1", "0", " true", "2"],
    "DATE": ["2026-01-02", "2026-1-2", "2026-02-30", "2026", "2026-03", "2026-01-02 03:04", "17"],
    "TIME": ["01:02:03", "1:2:3.456789", "23:59", "12", "01:02:03Z", "1000"],
    "TIMESTAMP": [
        "2026-01-02 03:04:05.123456789",
        "2026-07-02T03:04:05",
        "2026-1-2 3:4:5",
        "2026-01-02",
        "2026-03-08 02:30:00",
        "2026-11-01 01:30:00",
        "1969-12-31 23:59:59.9995",
        "1850-01-01 00:00:00",
        "1767268800123",
    ],
    **dict.fromkeys(["TINYINT", "SMALLINT", "INT", "BIGINT"], NUMBER_TEXTS),
    **dict.fromkeys(["FLOAT", "DOUBLE", "DECIMAL"], NUMBER_TEXTS),
}
FLOATS = [math.nan, -0.0, 0.5, -2.5, 300.75, 1e7, 2.0**-11]


def source_values(source, target):
    if source == "STRING" and root(target) in TEXTS:
        return [*TEXTS[root(target)], "", "x", None]
    if source in ("FLOAT", "DOUBLE"):
        # The digits of some large numbers, such as this one, depend on the JDK.
        large = [] if root(target) in ("CHAR", "VARCHAR", "STRING") else [2.0**31]
        return FLOATS + large + samples.values(source)
    if source == "TIME(3)" and root(target) == "TIMESTAMP":
        return samples.values("TIME(0)")  # Java keeps digits that an Arrow type in seconds cannot.
    if root(source) in ("BINARY", "VARBINARY", "BYTES") and root(target) not in ("BINARY", "BYTES"):
        return [b"", b"ab", "é".encode(), None]  # Arrow's strings must be UTF-8.
    return samples.values(source)


def accepted(peer, table, change, refusal):
    try:
        peer.alter(table, change)
    except refusal:
        return False
    return True


def cells(reader, table, column, failure, where=None):
    try:
        found = reader.read(table, columns=["id", column], where=where)
    except failure:
        return "fails"
    return repr([row[column] for row in sorted(found, key=lambda row: row["id"])])


@pytest.mark.parametrize("name", TYPES)
def test_we_read_as_java_after_any_change_of_javas(newest_java, ours, new_table, name):
    java, source = newest_java, TYPES[name]
    values = {column: source_values(source, target) for column, target in TYPES.items()}
    rows = [
        {"id": id_} | {column: own[id_ % len(own)] for column, own in values.items()}
        for id_ in range(max(map(len, values.values())))
    ]
    # A partition for each row, so that a value on which the cast fails hides no other.
    table = new_table(ours, define(dict.fromkeys(TYPES, source), ["id"]), rows)
    changed = [c for c, to in TYPES.items() if accepted(java, table, ("type", c, to), PeerError)]
    assert changed

    differences = []
    for column in changed:
        javas = cells(java, table, column, PeerError)
        if javas != "fails" and javas == cells(ours, table, column, headrace.HeadraceError):
            continue
        for id_, value in enumerate(values[column]):
            javas = cells(java, table, column, PeerError, ("id", "=", id_))
            found = cells(ours, table, column, headrace.HeadraceError, ("id", "=", id_))
            if found != javas:
                differences.append(f"{value!r} to {column}: {found}, in Java {javas}")
    assert not differences, "\n".join(differences)


LOSSLESS = [
    ("TINYINT", "SMALLINT"),
    ("SMALLINT", "BIGINT"),
    ("SMALLINT", "FLOAT"),
    ("INT", "DOUBLE"),
    ("FLOAT", "DOUBLE"),
    ("INT", "DECIMAL(12, 2)"),
    ("BIGINT", "DECIMAL(19, 0)"),
    ("DECIMAL(5, 2)", "DECIMAL(10, 2)"),
    ("DECIMAL(18, 2)", "DECIMAL(38, 18)"),
    ("CHAR(5)", "VARCHAR(6)"),
    ("VARCHAR(10)", "STRING"),
    ("BINARY(4)", "VARBINARY(5)"),
    ("VARBINARY(10)", "BYTES"),
    ("STRING", "BYTES"),
    ("TIMESTAMP(0)", "TIMESTAMP(3)"),
    ("TIMESTAMP(3)", "TIMESTAMP(6)"),
    ("TIMESTAMP(7)", "TIMESTAMP(9)"),
    (samples.SCALARS["zoned3"], samples.SCALARS["zoned6"]),
    ("DATE", "TIMESTAMP(0)"),
    ("DATE", "TIMESTAMP(6)"),
    *((samples.SCALARS[name], "STRING") for name in ("boolean", "bigint", "float", "double")),
    *((samples.SCALARS[name], "STRING") for name in ("decimal38", "date", "timestamp6")),
]


def widened_table(ours, new_table, format_, *peers):
    pairs = {f"c{i}": pair for i, pair in enumerate(LOSSLESS) if holds(format_, pair[0])}
    schema = define_in(format_, {column: source for column, (source, _) in pairs.items()})
    table = new_table(ours, schema, storable(schema, samples.rows(schema, range(27)), *peers))
    ours.alter(table, *(("type", column, target) for column, (_, target) in pairs.items()))
    return table


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_java_reads_as_we_do_after_each_change_of_ours(java, ours, new_table, format_):
    table = widened_table(ours, new_table, format_, java)
    schema = disk.latest_schema(table)
    ours.write(table, storable(schema, samples.rows(schema, range(27, 54)), java))
    assert_same_rows(java.read(table), ours.read(table))


@pytest.mark.parametrize("format_", FORMATS)
def test_pypaimon_reads_numbers_that_we_widened(pypaimon, ours, new_table, format_):
    rows = numbered("v", samples.values("INT"))
    table = new_table(ours, define_in(format_, {"v": "INT"}), rows)
    ours.alter(table, ("type", "v", "BIGINT"))
    rows += numbered("v", [2**40], start=100)
    ours.write(table, rows[-1:])
    assert_same_rows(pypaimon.read(table), rows)
