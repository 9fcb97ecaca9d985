"""Spark and Headrace take turns at rollbacks, branches, tags and upkeep."""

from datetime import UTC, date, datetime, timedelta

import pytest

import headrace

from .schemas import define, define_evolving, define_keyed

KEEP_ONE = {"snapshot.num-retained.min": "1", "snapshot.num-retained.max": "1"}


def branch_of(table, name):
    return table.with_name(f"{table.name}$branch_{name}")


def rows(*ids):
    return [{"id": id_, "v": str(id_)} for id_ in ids]


@pytest.fixture
def both_read(spark, ours):
    def check(table, ids):
        assert sorted(spark.sql(table, "SELECT id, v FROM {t}")) == [(i, str(i)) for i in ids]
        assert sorted(ours.open(table).to_arrow(["id"])["id"].to_pylist()) == ids

    return check


@pytest.mark.parametrize(
    "schema",
    [
        define({"v": "STRING"}),
        define_keyed({"v": "STRING"}, options={"write-only": "true"}),
        define_evolving({"v": "STRING"}),
    ],
    ids=["append", "keyed", "evolving"],
)
def test_each_goes_on_from_the_others_rollback_and_branch(
    spark, ours, new_table, both_read, schema
):
    table = new_table(ours, schema, rows(1), rows(2), rows(3))
    handle = ours.open(table)
    handle.create_tag("first", 1)
    spark.call(table, "create_tag", "tag => 'third'")
    spark.call(table, "rollback", "snapshot => 2")
    ours.write(table, rows(4))
    both_read(table, [1, 2, 4])

    handle.expire_snapshots(retain_max=1)
    handle.rollback_to("first")
    spark.sql(table, "INSERT INTO {t} VALUES (5, '5')")
    both_read(table, [1, 5])

    handle.create_tag("ours")
    handle.create_branch("ours", "ours")
    spark.sql(branch_of(table, "ours"), "INSERT INTO {t} VALUES (6, '6')")
    ours.write(table, rows(7), options={"branch": "ours"})
    both_read(branch_of(table, "ours"), [1, 5, 6, 7])
    handle.fast_forward("ours")
    spark.call(table, "delete_branch", "branch => 'ours'")

    spark.call(table, "create_tag", "tag => 'theirs'")
    spark.call(table, "create_branch", "branch => 'theirs'", "tag => 'theirs'")
    ours.write(table, rows(8), options={"branch": "theirs"})
    spark.call(table, "fast_forward", "branch => 'theirs'")
    handle.drop_branch("theirs")
    handle.expire_snapshots(retain_max=1)
    handle.remove_orphan_files(older_than="0 s", writers_stopped=True)
    both_read(table, [1, 5, 6, 7, 8])
    assert handle.list_tags() == ["first", "ours", "theirs"]
    assert handle.verify().problems == []


@pytest.mark.parametrize(
    "options",
    [
        {"tag.automatic-creation": "process-time", "tag.creation-period-duration": "36500 d"},
        {"tag.automatic-creation": "process-time", "tag.period-formatter": "without_dashes"},
        {"tag.automatic-creation": "batch", "tag.default-time-retained": "1 d"},
    ],
    ids=["long period", "daily", "batch"],
)
def test_both_make_the_same_automatic_tags(spark, ours, new_table, options):
    # The day changes there at another time than now.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+}"
    schema = define({"v": "STRING"}, options=options | {"sink.process-time-zone": zone})
    we_begin, they_begin = new_table(ours, schema, rows(1)), new_table(ours, schema)
    for table in (we_begin, they_begin):
        spark.sql(table, "INSERT INTO {t} VALUES (2, '2')")
    ours.write(they_begin, rows(1))

    def tags(table):
        handle = ours.open(table)
        found = map(handle.get_tag, handle.list_tags())
        return [(tag.name, tag.id, tag.retained_millis) for tag in found]

    assert len(tags(we_begin)) == 1
    assert tags(we_begin) == tags(they_begin)


def test_both_expire_the_same_partitions_and_each_others_tags(spark, ours, new_table):
    options = {"partition.expiration-time": "7 d", "partition.timestamp-formatter": "yyyyMMdd"}
    schema = define({"day": "STRING"}, partition_keys=["day"], options=options)
    days = [f"{date.today() - timedelta(age):%Y%m%d}" for age in (0, 5, 9)] + ["someday"]
    batch = [{"id": id_, "day": day} for id_, day in enumerate(days)]
    by_us, by_them = new_table(ours, schema, batch), new_table(ours, schema, batch)

    # A tag records a wall clock, so we must be in the zone of the process, as Spark is.
    spark.call(by_us, "create_tag", "tag => 'brief'", "time_retained => '1 ms'")
    headrace.open_table(by_them).create_tag("brief", time_retained="1 ms")
    spark.call(by_them, "expire_partitions")
    spark.call(by_them, "expire_tags")
    assert headrace.open_table(by_us).maintain().undated_partitions == ["day=someday"]
    for table in (by_us, by_them):
        assert sorted(spark.sql(table, "SELECT id FROM {t}")) == [(0,), (1,), (3,)]
        assert [each.row_count for each in ours.open(table).list_partitions()] == [1, 1, 1]
        assert ours.open(table).list_tags() == []


@pytest.mark.parametrize("producer", ["none", "input"])
def test_each_expires_the_others_changelogs(spark, newest_java, ours, new_table, producer):
    options = KEEP_ONE | {"changelog-producer": producer}
    options |= {"changelog.num-retained.min": "1", "changelog.num-retained.max": "3"}
    options |= {"num-sorted-run.compaction-trigger": "99"}
    table = new_table(
        ours, define_keyed({"v": "STRING"}, options=options), rows(1), rows(2), rows(3)
    )

    def changelogs():
        return sorted(int(file.name[10:]) for file in table.glob("changelog/changelog-*"))

    ours.open(table).maintain()
    assert changelogs() == [1, 2]
    spark.sql(table, "INSERT INTO {t} VALUES (4, '4')")
    assert changelogs() == [2, 3]
    ours.write(table, rows(5))
    ours.open(table).maintain()
    ours.open(table).remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert changelogs() == [3, 4]
    assert newest_java.stream(table) == [row | {"_KIND": "+I"} for row in rows(3, 4, 5)]
    assert ours.open(table).verify().problems == []
