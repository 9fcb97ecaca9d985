"""Reads by time, incremental reads, streams and consumers, beside Spark's and Java's."""

import itertools
import time
from random import Random

import pytest

import headrace

from . import samples
from .changes import define_accounts, random_changes, replayed
from .checks import assert_same_rows
from .disk import snapshots
from .rows import from_arrow, numbered, only
from .schemas import define, define_evolving

VECTORS = {"deletion-vectors.enabled": "true"}
LOOKUP = {"bucket": "2", "changelog-producer": "lookup"}


def our_changes(stream):
    return [{"_KIND": row.pop("_row_kind")} | row for row in from_arrow(stream.to_arrow())]


def with_kinds(table):
    builder = table.new_read_builder().with_include_row_kind()
    return from_arrow(builder.new_read().to_arrow(builder.new_scan().plan().splits()))


def by_key(changes):
    """Keeps the order within each key, which is all that a stream promises."""
    return sorted(changes, key=lambda change: change["id"])


def in_any_order(rows):
    return sorted(repr(sorted(row.items())) for row in rows)


@pytest.fixture(
    params=[None, {"bucket": "2"}, {"bucket": "2", "changelog-producer": "input"}, LOOKUP],
    ids=["append", "keyed", "input", "lookup"],
)
def history(request, newest_java, ours, new_table):
    """Returns a table to which Java and we have written in turn, with a tag after each turn."""
    is_keyed = request.param is not None
    schema = define_accounts(request.param or {})
    table = new_table(ours, schema if is_keyed else schema | {"primaryKeys": []})
    random = Random(3)
    for turn, writer in enumerate((ours, newest_java, ours, newest_java)):
        changes = random_changes(random, 25) if is_keyed else random_changes(random, 9, ["+I"])
        writer.write_changes(table, changes)
        ours.open(table).create_tag(f"t{turn}")
        time.sleep(0.002)  # So that no two turns end in the same millisecond.
    return table


def test_javas_read_options_give_javas_rows(newest_java, ours, history):
    first, second, last = (ours.open(history).get_tag(f"t{n}") for n in (0, 1, 3))
    between = {"incremental-between": f"{first.id},{last.id}"}
    choices = [
        {"scan.timestamp-millis": str(second.time_millis)},
        {"scan.timestamp-millis": str(second.time_millis + 1)},
        {"scan.version": "t2"},
        between,
        between | {"incremental-between-scan-mode": "delta"},
        {"incremental-between-timestamp": f"{first.time_millis},{second.time_millis}"},
    ]
    for options in choices:
        # Java's library gives retractions too, and leaves it to an engine to drop them.
        found = with_kinds(ours.open(history, options))
        expected = in_any_order(newest_java.read(history, options=options))
        assert expected, options
        assert in_any_order(only(found, ["id", "region", "note"])) == expected, options


def test_our_stream_has_the_changes_of_javas(newest_java, ours, history):
    expected = by_key(newest_java.stream(history))
    assert by_key(our_changes(ours.open(history).changes(0))) == expected


def test_consumers_pass_between_java_and_us(java, ours, new_table):
    rows = numbered("v", "abcd")
    table = new_table(java, define({"v": "STRING"}), *([row] for row in rows))
    java.set_consumer(table, "job", 2)
    for changes in ours.open(table).changes(consumer_id="job", until=2):
        assert changes.to_arrow()["v"].to_pylist() == ["b"]

    java.expire_snapshots(table)
    assert [snapshot["id"] for snapshot in snapshots(table)] == [3, 4]
    stream = ours.open(table).changes(consumer_id="job")
    assert our_changes(stream) == [{"_KIND": "+I"} | row for row in rows[2:]]


def test_a_rollback_of_javas_is_noticed(newest_java, ours, new_table):
    table = new_table(ours, define({"v": "STRING"}), *([row] for row in numbered("v", "ab")))
    list(ours.open(table).changes(consumer_id="job"))
    newest_java.roll_back(table, 1)
    newest_java.write(table, numbered("v", "c", start=2))
    with pytest.raises(headrace.InvalidStateError, match="snapshot 2 was rolled back"):
        list(ours.open(table).changes(consumer_id="job"))


@pytest.mark.parametrize(
    "schema",
    [
        define({"v": "STRING"}),
        define({"v": "STRING"}, options=VECTORS),
        define({"v": "STRING"}, options={"bucket": "1"}) | {"primaryKeys": ["id"]},
        define_evolving({"v": "STRING"}),
    ],
    ids=["rewritten", "vectors", "keyed", "evolving"],
)
def test_we_follow_what_spark_does_to_rows(spark, ours, new_table, schema):
    table = new_table(ours, schema, numbered("v", "abcd"))
    spark.sql(
        table,
        "MERGE INTO {t} t USING (SELECT 1L id, 'x' v UNION ALL SELECT 7L, 'y') s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET t.v = s.v WHEN NOT MATCHED THEN INSERT *",
    )
    if "data-evolution.enabled" not in schema["options"]:
        spark.sql(table, "DELETE FROM {t} WHERE v = 'c'")

    rows = [{"id": id_, "v": v} for id_, v in spark.sql(table, "SELECT id, v FROM {t}")]
    changes = our_changes(ours.open(table).changes(0, compare=True))
    assert_same_rows(replayed(changes), rows)
    assert [change["id"] for change in changes].count(0) == 1


def test_spark_reads_our_times_and_ranges_as_we_do(spark, ours, new_table):
    table = new_table(ours, define({"v": "STRING"}, options=VECTORS))
    for start in (0, 3, 6):
        ours.write(table, numbered("v", "abc", start))
        time.sleep(0.002)
    ours.open(table).delete(where="v = 'a'")
    millis = snapshots(table)[1]["timeMillis"]

    for options, clause in (
        ({"scan.timestamp-millis": str(millis)}, f"TIMESTAMP AS OF timestamp_millis({millis})"),
        ({"incremental-between": "1,4"}, "WITH ('incremental-between' = '1,4')"),
    ):
        theirs = spark.sql(table, f"SELECT id FROM {{t}} {clause} ORDER BY id")
        assert [(row["id"],) for row in ours.read(table, options=options)] == theirs
        assert len(theirs) == 6


def test_spark_reads_the_same_changes_of_keys_from_a_range(spark, ours, new_table):
    """Spark also gives the rows that were taken back, and does not say which they are."""
    table, random = new_table(ours, define_accounts(LOOKUP)), Random(4)
    for turn in range(3):
        ours.write_changes(table, random_changes(random, 40))
        ours.open(table).create_tag(f"t{turn}")

    for ends, kinds in (("2,6", "+-"), ("t0,t2", "+")):
        query = f"SELECT id, note FROM {{t}} WITH ('incremental-between' = '{ends}')"
        found = with_kinds(ours.open(table, {"incremental-between": ends}))
        assert {row["_row_kind"] for row in found} == {"+I", "-U", "+U", "-D"}
        expected = sorted((row["id"], row["note"]) for row in found if row["_row_kind"][0] in kinds)
        assert sorted(spark.sql(table, query)) == expected, ends


@pytest.mark.parametrize("is_keyed", [False, True], ids=["append", "keyed"])
def test_a_change_in_a_column_of_any_type_reaches_the_copy(newest_java, ours, new_table, is_keyed):
    """Each even row gets another value in one column, and the odd rows stay as they are."""
    schema = define(newest_java.every_type)
    keyed_schema = schema | {"primaryKeys": ["id"], "options": {"bucket": "1"}}
    before = samples.rows(schema, range(2 * len(newest_java.every_type)))
    after = [*before]
    for id_, (name, type_) in zip(itertools.count(0, 2), newest_java.every_type.items()):
        others = (v for v in samples.values(type_) if repr(v) != repr(before[id_][name]))
        after[id_] = before[id_] | {name: next(v for v in others if v is not None)}
    table = new_table(newest_java, keyed_schema if is_keyed else schema, before)
    ours.write(table, after, mode="overwrite")

    copy = new_table(ours, keyed_schema)
    with ours.open(copy).transaction() as tx:
        for changes in ours.open(table).changes(0):
            changes.write_to(tx)
    assert sorted(changes.to_arrow()["id"].to_pylist()) == sorted([*range(0, len(after), 2)] * 2)
    assert_same_rows(newest_java.read(copy), after)


def test_a_consumer_keeps_its_place_on_an_object_store(bucket, run):
    warehouse = f"{bucket.uri}/lake"
    location = f"{warehouse}/interop.db/table"
    flags = [f"--storage-option={key}={value}" for key, value in bucket.options.items()]
    for id_ in (1, 2):
        headrace.write(location, {"id": [id_]}, mode="overwrite", storage_options=bucket.options)
        printed = run("changes", location, "--consumer", "a b", "--format", "csv", *flags).stdout
    assert printed == "_row_kind,id\n-D,1\n+I,2\n"

    manager = headrace.open_table(location, storage_options=bucket.options).consumer_manager()
    assert manager.consumers() == {"a b": 3}
    assert manager.delete_consumer("a b")
    assert manager.consumers() == {}
    assert run("tables", warehouse, *flags).stdout.split()[-1] == location
