"""Tables with `bucket=-2`, whose rows wait until a job of Java's gives them real buckets."""

from pathlib import Path
from random import Random

import pytest

from .changes import deduplicated, define_accounts, random_changes
from .checks import assert_same_rows
from .schemas import define_keyed

POSTPONE = {"bucket": "-2"}


def test_java_replays_changes_in_the_order_of_their_arrival(java, ours, new_table):
    schema = define_accounts(POSTPONE | {"target-file-row-num": "3"}, partition_keys=())
    table, changes = new_table(ours, schema), random_changes(Random(1), 180)
    for start in range(0, 180, 60):
        ours.write_changes(table, changes[start : start + 60])
    assert java.postponed(table) == changes
    assert java.read(table) == ours.read(table) == []


def test_rows_show_once_java_has_placed_them(java, ours, new_table):
    table = new_table(java, define_accounts(POSTPONE))
    random, placed = Random(1), []
    for _ in range(3):
        changes = random_changes(random, 60)
        ours.write_changes(table, changes)
        assert_same_rows(ours.read(table), deduplicated(placed))
        java.compact(table)
        placed += changes
        for reader in (java, ours):
            assert_same_rows(reader.read(table), deduplicated(placed))


def test_java_replays_a_delete_by_key_beside_a_kind_column(java, ours, new_table):
    schema = define_keyed({"op": "STRING"}, options=POSTPONE | {"rowkind.field": "op"})
    rows = [{"id": 1, "op": "+I"}, {"id": 2, "op": "+I"}]
    table = new_table(ours, schema, rows)
    ours.delete(table, [{"id": 1}])
    java.compact(table)
    assert java.read(table) == rows[1:]


@pytest.mark.parametrize(("type_", "suffix"), [("INT", ".avro"), ("TIMESTAMP(9)", ".parquet")])
def test_files_are_described_as_javas_are(java, ours, new_table, type_, suffix):
    schema = define_keyed({"v": type_}, options=POSTPONE)
    rows = [{"id": id_, "v": v} for v, id_ in enumerate([5, 9, 1, 5, 3])]
    (found,), (wanted,) = (java.files(new_table(w, schema, rows)) for w in (ours, java))
    for path in (Path(found.pop("path")), Path(wanted.pop("path"))):
        assert (path.parent.name, path.name[:8], path.suffix) == (
            "bucket-postpone",
            "data--u-",
            suffix,
        )
    # Java keeps no bounds for nanoseconds in Parquet.
    differing = ["size"] if suffix == ".avro" else ["size", "stats"]
    assert found | dict.fromkeys(differing) == wanted | dict.fromkeys(differing)
