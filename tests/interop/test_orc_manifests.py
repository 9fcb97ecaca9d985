"""Tables whose manifests are ORC files, which Paimon 1.4 can write."""

import pytest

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


def test_we_add_manifests_in_orc(oldest_java, ours, history):
    table, rows = history
    more = samples.rows(disk.latest_schema(table), range(81, 108))
    ours.write(table, more)
    ours.compact(table)
    assert_same_rows(oldest_java.read(table), rows + more)
    assert_each_value_is_found(oldest_java, table, rows + more, "part")


def test_a_table_of_paimon_2_keeps_to_avro(newest_java, ours, new_table):
    schema = define(COLUMNS, options={"manifest.format": "orc"})
    rows = samples.rows(schema, range(8))
    table = new_table(newest_java, schema, rows[:4])
    ours.write(table, rows[4:])
    assert_same_rows(newest_java.read(table), rows)
