"""Tables whose schema Java has changed. Columns are followed by id, never by name."""

import pytest

from . import disk
from .checks import assert_each_value_is_found, assert_same_rows
from .rows import numbered
from .schemas import define, row

COLUMNS = {"a": "INT", "b": "STRING", "r": row(x="INT", y="INT")}
R = {"x": 2, "y": 3}
WRITTEN = {"a": 1, "b": "old", "r": R}

# The changes, and how they make the row above look.
CASES = {
    "add": ([("add", "c", "DOUBLE")], WRITTEN | {"c": None}),
    "rename": ([("rename", "a", "z")], {"z": 1, "b": "old", "r": R}),
    "drop": ([("drop", "a")], {"b": "old", "r": R}),
    "drop-and-add-again": ([("drop", "a"), ("add", "a", "INT")], {"b": "old", "r": R, "a": None}),
    "swap-names": (
        [("rename", "a", "t"), ("rename", "b", "a"), ("rename", "t", "b")],
        {"b": 1, "a": "old", "r": R},
    ),
    "within-a-row": (
        [("drop", "r.x"), ("rename", "r.y", "x"), ("add", "r.y", "INT")],
        WRITTEN | {"r": {"x": 3, "y": None}},
    ),
}


@pytest.mark.parametrize(("changes", "seen"), CASES.values(), ids=CASES)
def test_we_read_and_add_to_a_changed_table(java, ours, new_table, changes, seen):
    table = new_table(java, define(COLUMNS), [{"id": 0} | WRITTEN])
    ours.write(table, [{"id": 1} | WRITTEN])
    for change in changes:
        java.alter(table, change)
    rows = [{"id": id_} | seen for id_ in range(4)]

    assert_same_rows(ours.read(table), rows[:2])
    ours.write(table, rows[2:3])
    java.write(table, rows[3:])

    assert [file["schema_id"] for file in java.files(table)] == [0, 0, len(changes), len(changes)]
    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows)
    for column in seen.keys() - {"r"}:
        assert_each_value_is_found(java, table, rows, column)


def test_java_changes_a_schema_of_ours_without_reusing_a_nested_id(java, ours, new_table):
    table = new_table(ours, define(COLUMNS))
    java.alter(table, ("add", "c", "INT"))

    *_, nested, added = disk.latest_schema(table)["fields"]
    assert added["id"] > max(field["id"] for field in nested["type"]["fields"])


def test_we_honour_an_option_that_java_set(java, ours, new_table):
    rows = numbered("v", [1, 2])
    table = new_table(ours, define({"v": "INT"}), rows[:1])
    java.alter(table, ("set", "metadata.stats-mode", "counts"))
    ours.write(table, rows[1:])
    assert [file["stats"]["v"]["max"] for file in java.files(table)] == [1, None]
