"""Files of records in each format and layout, passed between all implementations."""

from random import Random

import pytest

from . import samples
from .changes import BUCKET_MODES, deduplicated, define_accounts, random_changes
from .checks import assert_same_content, assert_same_rows
from .formats import JAVA_FORMATS, define_in, storable
from .schemas import define_keyed


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_values_of_every_type_pass_through_both_merges(java, ours, new_table, format_):
    columns = {name: t for name, t in java.every_type.items() if java.reads(format_, t)}
    schema = define_in(format_, columns, options={"bucket": "1"}) | {"primaryKeys": ["id"]}
    rows = storable(schema, samples.varied_rows(schema, range(48)), java)
    stale = [row | {"id": row["id"] + 1} for row in rows[:-1]]
    table = new_table(java, schema, stale)
    ours.write(table, rows[::-1])
    for reader in (java, ours):
        assert_same_content(reader.read(table), rows)
    ours.compact(table)
    assert_same_content(java.read(table), rows)


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_thin_files_mix_with_ours(java, ours, new_table, format_):
    options = {"data-file.thin-mode": "true", "file.format": format_, "bucket": "2"}
    table = new_table(java, define_accounts(options))
    random, history = Random(1), []
    for writer in (java, java, ours, java):
        changes = random_changes(random, 40)
        writer.write_changes(table, changes)
        history += changes
        for reader in (java, ours):
            assert_same_rows(reader.read(table), deduplicated(history))
    ours.compact(table)
    assert_same_rows(java.read(table), deduplicated(history))


def test_records_of_older_schemas_are_merged(java, ours, new_table):
    options = {"merge-engine": "partial-update"}
    table = new_table(java, define_keyed({"a": "INT", "b": "STRING"}, options=options))
    java.write(table, [{"id": 1, "a": 1, "b": "dropped"}, {"id": 2, "a": 2, "b": None}])
    java.alter(table, ("rename", "a", "n"), ("type", "n", "BIGINT"), ("drop", "b"))
    java.alter(table, ("add", "b", "STRING"), ("first", "b"))
    ours.write(table, [{"id": 2, "n": None, "b": "new"}])

    expected = [{"b": None, "id": 1, "n": 1}, {"b": "new", "id": 2, "n": 2}]
    assert java.read(table) == ours.read(table) == expected
    ours.compact(table)
    assert java.read(table) == expected


@pytest.mark.parametrize("format_", JAVA_FORMATS)
@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_pypaimon_reads_our_upserts_and_deletes(pypaimon, ours, new_table, format_, mode):
    table = new_table(ours, define_accounts(BUCKET_MODES[mode] | {"file.format": format_}))
    history = random_changes(Random(1), 150)
    for start in range(0, 150, 50):
        ours.write_changes(table, history[start : start + 50])
    assert_same_rows(pypaimon.read(table), deduplicated(history))
    ours.compact(table)
    assert_same_rows(pypaimon.read(table), deduplicated(history))


@pytest.mark.parametrize("format_", JAVA_FORMATS)
@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_pypaimon_and_we_take_turns(pypaimon, ours, new_table, format_, mode):
    table = new_table(pypaimon, define_accounts(BUCKET_MODES[mode] | {"file.format": format_}))
    random, history = Random(1), []
    for turn, writer in enumerate([pypaimon, pypaimon, ours, pypaimon, ours, pypaimon]):
        rows = random_changes(random, 40, kinds=["+I"])
        writer.write(table, rows)
        history += rows
        if turn == 3:
            ours.compact(table)
        for reader in (pypaimon, ours):
            assert_same_rows(reader.read(table), deduplicated(history))
