"""Java and Headrace take turns at tables whose rows or changelog come from compactions.

HEADRACE_TURN_SEEDS gives the number of seeds for each kind of table, for a longer run.
"""

import itertools
import os
from random import Random

import pytest

import headrace

from .changes import replayed
from .checks import assert_filter_finds, assert_same_rows
from .engines import ENGINES

VECTORS = {"deletion-vectors.enabled": "true"}
LOOKUP = {"changelog-producer": "lookup"}
FULL = {"changelog-producer": "full-compaction", "full-compaction.delta-commits": "1"}
PRODUCERS = {
    "vectors": VECTORS,
    "vectors-64-lookup": VECTORS | LOOKUP | {"deletion-vectors.bitmap64": "true"},
    "lookup": LOOKUP,
    "forced": {"force-lookup": "true"},
    "full": FULL,
    "none": {},
}
BUCKETS = {
    "fixed": {"bucket": "2"},
    "dynamic": {"dynamic-bucket.target-row-num": "25"},
    "postponed": {"bucket": "-2"},
    "crossing": {"dynamic-bucket.target-row-num": "25"},
}
# Few runs and tiny files, so that each writer compacts by itself, at several levels.
SMALL = {"num-sorted-run.compaction-trigger": "4", "target-file-row-num": "8"}
SEEDS = range(int(os.environ.get("HEADRACE_TURN_SEEDS", "1")))


def is_possible(engine, producer, buckets):
    """Tells whether Java has such a table, and no other test covers it."""
    if engine == "first-row" and producer not in ("lookup", "none"):
        return False
    if buckets == "crossing" and engine == "sequence-field":
        return False
    return producer != "none" or buckets in ("postponed", "crossing")


def kinds_of_tables():
    """Each engine meets each producer, and each way to find buckets comes in turn."""
    buckets = itertools.cycle(BUCKETS)
    for engine, producer in itertools.product(ENGINES, PRODUCERS):
        if len(SEEDS) > 1:
            chosen = BUCKETS
        else:
            chosen = ["postponed", "crossing"] if producer == "none" else [next(buckets)]
        yield from ((engine, producer, b) for b in chosen if is_possible(engine, producer, b))


def within_javas_reach(changes, crosses_partitions):
    """Leaves out the changes of a folding engine that Java gets wrong.

    It makes an insert of a delete that names another partition than the key's. And it merges a
    delete with the next row of its commit, which then meets the deleted values.
    """
    kept, deleted = [], set()
    for change in changes:
        if change["id"] in deleted or (crosses_partitions and change["_KIND"] == "-D"):
            continue
        kept.append(change)
        if change["_KIND"] == "-D":
            deleted.add(change["id"])
    return kept


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("engine", "producer", "buckets"), list(kinds_of_tables()))
def test_both_read_the_model_and_the_changelog_replays_to_it(
    newest_java, ours, new_table, engine, producer, buckets, seed
):
    java, random = newest_java, Random(f"{engine} {producer} {buckets} {seed}")
    model, crosses = ENGINES[engine], buckets == "crossing"
    options = PRODUCERS[producer] | BUCKETS[buckets] | SMALL
    table = new_table(random.choice([java, ours]), model.define(options, crosses))
    rows, clock = {}, itertools.count(10)
    late = []  # Rows older than a delete of ours. Java's writer and `compact` forget deletes.

    def check():
        for reader in (java, ours):
            assert_same_rows(reader.read(table), rows.values())
        if "changelog-producer" in options:
            assert_same_rows(replayed(java.stream(table)), rows.values())

    for turn in range(8):
        writer = random.choice([java, ours, ours])
        count = random.choice([2, 6, 20]) if turn else 120
        changes = [model.random_change(random, clock, 80, crosses) for _ in range(count)]
        if writer is java and engine.endswith("removing"):
            changes = within_javas_reach(changes, crosses)
        if writer is java:
            late.clear()
        writer.write_changes(table, changes + late)
        model.apply(rows, changes)
        if writer is ours:
            late += model.late_rows_for(changes)
        if writer is java and (buckets == "postponed" or producer == "full"):
            random.choice([java, ours]).compact(table)  # An engine's job would.
        check()
        if turn == 4:
            random.choice([java, ours]).compact(table)
            late.clear()
            check()

    assert_filter_finds(java, table, rows.values(), "b", "=", "x")
    assert headrace.open_table(table).verify().problems == []
