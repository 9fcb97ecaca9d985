"""The `.row` twins of normal files, which only the peers read."""

import pytest

from . import disk, samples
from .checks import assert_same_content, assert_same_rows
from .rows import numbered
from .schemas import define_evolving

EVERY_TYPE = samples.SCALARS | samples.NESTED | samples.VECTORS
SIDECARS = {"data-evolution.row-sidecar.enabled": "true"}
# With this, any selection short of a whole file is read from its sidecar.
EAGER = {"data-evolution.row-sidecar.max-selection-ratio": "1.0"}


def empty_normal_files(table):
    """Whatever is read after this has come from a sidecar."""
    for file in disk.files_ending(table, ".parquet"):
        file.write_bytes(b"")


def read_from_sidecar(reader, ours, new_table, column):
    schema = define_evolving({column: EVERY_TYPE[column]}, options=SIDECARS)
    rows = samples.varied_rows(schema, range(13))
    table = new_table(ours, schema, rows)
    empty_normal_files(table)
    return reader.read(table, row_ids=list(range(1, 13)), options=EAGER), rows[1:]


@pytest.mark.parametrize("column", EVERY_TYPE)
def test_java_reads_each_type(newest_java, ours, new_table, column):
    assert_same_content(*read_from_sidecar(newest_java, ours, new_table, column))


@pytest.mark.parametrize("column", [name for name in EVERY_TYPE if name != "multiset"])
def test_pypaimon_reads_each_type(pypaimon, ours, new_table, column):
    assert_same_rows(*read_from_sidecar(pypaimon, ours, new_table, column))


def test_java_reads_all_types_in_one_row(newest_java, ours, new_table):
    schema = define_evolving(EVERY_TYPE, options=SIDECARS)
    rows = samples.varied_rows(schema, range(37))
    table = new_table(ours, schema, rows)
    empty_normal_files(table)
    found = newest_java.read(table, row_ids=list(range(36)), options=EAGER)
    assert_same_content(found, rows[:36])


def test_rows_are_found_in_any_block_of_any_file(recent_peer, ours, new_table):
    options = SIDECARS | {"target-file-row-num": "8000"}
    rows = numbered("text", [f"row {i} " * (i % 9) for i in range(20_000)])
    table = new_table(ours, define_evolving({"text": "STRING"}, options=options), rows)
    assert len(disk.files_ending(table, ".parquet.row")) == 3
    empty_normal_files(table)

    wanted = sorted({*range(0, 20_000, 97), 7999, 8000, 19_999})
    assert_same_rows(recent_peer.read(table, row_ids=wanted), [rows[id_] for id_ in wanted])


def test_updates_and_partial_writes_have_sidecars_too(recent_peer, ours, new_table):
    schema = define_evolving({"a": "INT", "b": "STRING", "c": "DOUBLE"}, options=SIDECARS)
    table = new_table(ours, schema)
    ours.write_columns(table, [{"c": i / 2, "id": i} for i in range(100)])
    ours.update(table, [{"_ROW_ID": 7, "b": "seven", "a": 7}])
    empty_normal_files(table)

    assert recent_peer.read(table, row_ids=[7, 8]) == [
        {"id": 7, "a": 7, "b": "seven", "c": 3.5},
        {"id": 8, "a": None, "b": None, "c": 4.0},
    ]


def test_java_expires_our_sidecars_and_we_read_past_its_own(newest_java, ours, new_table):
    schema = define_evolving({"text": "STRING"}, options=SIDECARS)
    rows = samples.varied_rows(schema, range(30))
    table = new_table(ours, schema, rows[:10], rows[10:20])
    mine = disk.files_ending(table, ".row")
    newest_java.compact(table)
    newest_java.write(table, rows[20:])
    newest_java.expire_snapshots(table)

    assert [file.exists() for file in mine] == [False, False]
    assert any(file["extra_files"] for file in newest_java.files(table))
    assert_same_rows(ours.read(table), rows)
