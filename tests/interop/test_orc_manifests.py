"""Tables whose manifests are ORC files, which Paimon 1.4 can write."""

import pytest

import headrace

from . import disk, samples
from .checks import assert_each_value_is_found, assert_same_rows
from .schemas import define

COLUMNS = {"part": "STRING", "n": "INT", "d": "DECIMAL(19, 4)"}


@pytest.fixture(params=[{}, {"bucket": "2", "bucket-key": "id"}], ids=["unaware", "bucketed"])
def history(request, oldest_java, new_table):
    """Returns a table with appends before and after a compaction, and its rows."""
    schema = define(COLUMNS, ["part"], {"manifest.format": "orc"} | request.param)
    rows = samples.rows(schema, range(81))
    table = new_table(oldest_java, schema, rows[:27], rows[27:54])
    oldest_java.compact(table)
    oldest_java.write(table, rows[54:])
    assert {path.read_bytes()[:3] for path in table.glob("manifest/manifest-*")} == {b"ORC"}
    return table, rows


def test_we_read_and_filter(ours, history):
    table, rows = history
    assert_same_rows(ours.read(table), rows)
    assert_same_rows(ours.read(table, snapshot_id=2), rows[:54])
    for column in COLUMNS:
        assert_each_value_is_found(ours, table, rows, column)


def test_we_refuse_to_add_manifests_that_java_would_take_for_orc(ours, history):
    table, rows = history
    before = disk.snapshots(table), disk.data_files(table)
    with pytest.raises(headrace.UnsupportedError, match=r"manifest\.format"):
        ours.write(table, rows[:1])
    assert (disk.snapshots(table), disk.data_files(table)) == before
