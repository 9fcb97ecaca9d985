"""The engine first-row, of which Java reads no file at level 0, and merges no others."""

from random import Random

import pytest

from .changes import BUCKET_MODES, deduplicated, define_accounts, random_changes
from .checks import assert_same_rows

FIRST_ROW = {"merge-engine": "first-row"}


@pytest.mark.parametrize("mode", BUCKET_MODES)
def test_rows_are_visible_once_a_commit_returns(java, ours, new_table, mode):
    table = new_table(ours, define_accounts(FIRST_ROW | BUCKET_MODES[mode]))
    random, history = Random(mode), []
    for writer in (ours, ours, java, ours, java, java, ours):
        changes = random_changes(random, 15, kinds=["+I"])
        writer.write_changes(table, changes)
        history += changes
        for reader in (java, ours):
            assert_same_rows(reader.read(table), deduplicated(history[::-1]))


def test_rows_of_an_overwrite_are_visible(java, ours, new_table):
    old, new = (random_changes(Random(seed), 40, kinds=["+I"]) for seed in (1, 2))
    table = new_table(ours, define_accounts(FIRST_ROW), old)
    ours.write(table, new, mode="overwrite")
    assert_same_rows(java.read(table), deduplicated(new[::-1]))


def test_rows_of_a_write_only_table_wait_for_javas_compaction(java, ours, new_table):
    old, new = (random_changes(Random(seed), 40, kinds=["+I"]) for seed in (1, 2))
    table = new_table(ours, define_accounts(FIRST_ROW | {"write-only": "true"}), old, new)
    assert java.read(table) == ours.read(table) == []
    java.compact(table)
    for reader in (java, ours):
        assert_same_rows(reader.read(table), deduplicated((old + new)[::-1]))
