"""Tags, made by one implementation and used by another."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from .checks import assert_same_rows
from .rows import numbered
from .schemas import define

ROWS = numbered("v", "abc")
WEEK_SECONDS = 7 * 86_400


@pytest.fixture
def table(ours, new_table):
    """Returns a table with a snapshot for each row."""
    return new_table(ours, define({"v": "STRING"}), *([row] for row in ROWS))


def test_java_lists_reads_and_deletes_our_tags(java, ours, table):
    ours.open(table).create_tag("first", 1)
    ours.open(table).create_tag("week é", 2, time_retained="7 d")

    tags = java.tags(table)
    created = datetime.fromisoformat(tags["week é"].pop("created"))
    assert tags == {
        "first": {"snapshot_id": 1, "seconds_retained": None, "created": None},
        "week é": {"snapshot_id": 2, "seconds_retained": WEEK_SECONDS},
    }
    # Java expires a tag by comparing this with its own wall clock.
    now = datetime.now(ZoneInfo(java.zone)).replace(tzinfo=None)
    assert abs(now - created) < timedelta(minutes=10)
    assert_same_rows(java.read(table, options={"scan.tag-name": "week é"}), ROWS[:2])
    java.delete_tag(table, "first")
    assert ours.open(table).list_tags() == ["week é"]


def test_we_list_read_and_delete_javas_tags(java, ours, table):
    java.create_tag(table, "first", 1)
    java.create_tag(table, "week", 2, WEEK_SECONDS)

    assert ours.open(table).list_tags() == ["first", "week"]
    assert ours.open(table).to_arrow(tag_name="first").to_pylist() == ROWS[:1]
    assert_same_rows(ours.read(table, options={"scan.tag-name": "week"}), ROWS[:2])
    assert ours.open(table).delete_tag("week")
    assert list(java.tags(table)) == ["first"]


@pytest.mark.parametrize("time_retained", [None, "7 d"])
def test_pypaimon_reads_our_tag(pypaimon, ours, table, time_retained):
    ours.open(table).create_tag("second", 2, time_retained=time_retained)
    assert_same_rows(pypaimon.read(table, options={"scan.tag-name": "second"}), ROWS[:2])


def test_our_tag_keeps_its_files_when_java_expires_the_snapshot(java, ours, table):
    ours.open(table).create_tag("second", 2)
    ours.write(table, numbered("v", "z"), mode="overwrite")
    java.expire_snapshots(table)

    assert [path.name for path in table.glob("snapshot/snapshot-*")] == ["snapshot-4"]
    for reader in (java, ours):
        assert_same_rows(reader.read(table, options={"scan.tag-name": "second"}), ROWS[:2])


def test_a_tag_is_read_with_the_columns_it_had(java, ours, table):
    ours.open(table).create_tag("before")
    ours.alter(table, ("rename", "v", "w"), ("add", "x", "INT"))
    for reader in (java, ours):
        assert_same_rows(reader.read(table, options={"scan.tag-name": "before"}), ROWS)
