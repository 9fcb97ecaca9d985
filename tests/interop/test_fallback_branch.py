"""`scan.fallback-branch`: partitions that the table lacks are read from a branch."""

import pytest

from .checks import assert_same_rows
from .schemas import define


def rows(parts, origin, start):
    return [{"id": i, "part": part, "origin": origin} for i, part in enumerate(parts, start)]


@pytest.fixture
def table(java, new_table):
    table = new_table(java, define({"part": "STRING", "origin": "STRING"}, ["part"]))
    java.write(java.create_branch(table, "stream"), rows(["b", "c", None], "branch", 10))
    java.alter(table, ("set", "scan.fallback-branch", "stream"))
    return table


def test_a_table_without_a_snapshot_shows_the_whole_branch(java, ours, table):
    for reader in (java, ours):
        assert_same_rows(reader.read(table), rows(["b", "c", None], "branch", 10))


def test_a_partition_that_we_write_hides_the_branchs(java, ours, table):
    ours.write(table, rows("ab", "main", 0))
    for reader in (java, ours):
        expected = rows("ab", "main", 0) + rows(["c", None], "branch", 11)
        assert_same_rows(reader.read(table), expected)


@pytest.mark.parametrize(
    "where",
    [("part", "=", "b"), ("part", "=", "c"), ("part", "is null"), ("origin", "=", "branch")],
    ids=str,
)
def test_a_filter_uncovers_no_hidden_partition(java, ours, table, where):
    ours.write(table, rows("ab", "main", 0))
    found = ours.read(table, where=where)
    assert found
    assert {"id": 10, "part": "b", "origin": "branch"} not in found
    assert_same_rows(found, java.read(table, where=where))
