"""Processes that change the same keys at once. HEADRACE_COMMITS_EACH makes the race longer."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
from random import Random

import pytest

import headrace

from .changes import replayed
from .checks import assert_same_rows
from .engines import ENGINES

PROCESSES = 8
COMMITS_EACH = int(os.environ.get("HEADRACE_COMMITS_EACH", "6"))

# It prints the id of each of its snapshots.
WRITER = """
import json, sys
import headrace
from headrace import GenericRow, RowKind

table, commits = headrace.open_table(sys.argv[1]), json.loads(sys.stdin.readline())
print(flush=True)
sys.stdin.read()
for changes in commits:
    tx = table.transaction()
    for change in changes:
        kind = RowKind.DELETE if change.pop("_KIND") == "-D" else RowKind.INSERT
        tx.write_row(GenericRow(list(change.values()), table.fields, kind))
    print(tx.commit().snapshot_id, flush=True)
"""
DYNAMIC = {"dynamic-bucket.target-row-num": "20"}
LOOKUP = {"deletion-vectors.enabled": "true", "changelog-producer": "lookup"}


def race(table, commits_by_writer):
    """Returns the commits by the ids of their snapshots."""
    with contextlib.ExitStack() as running:
        writers = []
        for _ in commits_by_writer:
            command = [sys.executable, "-c", WRITER, table]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            writers.append(running.enter_context(subprocess.Popen(command, **pipes)))
            running.callback(writers[-1].kill)
        for writer, commits in zip(writers, commits_by_writer, strict=True):
            print(json.dumps(commits), file=writer.stdin, flush=True)
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.close()
        ids = [int(line) for writer in writers for line in writer.stdout]
        assert [writer.wait() for writer in writers] == [0] * len(writers)
    return dict(zip(ids, itertools.chain(*commits_by_writer), strict=True))


@pytest.mark.parametrize(
    ("engine", "options", "crosses"),
    [
        ("deduplicate", DYNAMIC, False),
        ("aggregation-removing", {"bucket": "2"}, False),
        ("aggregation", DYNAMIC | LOOKUP, False),
        ("partial", {"bucket": "-2", "changelog-producer": "full-compaction"}, False),
        ("deduplicate", DYNAMIC, True),
        ("first-row", DYNAMIC | {"changelog-producer": "lookup"}, True),
    ],
    ids=["dynamic", "fixed", "lookup", "postponed", "crossing", "crossing-first-row"],
)
def test_all_commit_and_equal_the_model_in_snapshot_order(
    newest_java, ours, new_table, engine, options, crosses
):
    model, random, clock = ENGINES[engine], Random(engine), itertools.count(10)
    table = new_table(ours, model.define(options, crosses))
    commits = [
        [
            [model.random_change(random, clock, 150, crosses) for _ in range(12)]
            for _ in range(COMMITS_EACH)
        ]
        for _ in range(PROCESSES)
    ]

    landed, rows = race(table, commits), {}

    assert len(landed) == PROCESSES * COMMITS_EACH
    for _, changes in sorted(landed.items()):
        model.apply(rows, changes)
    for reader in (newest_java, ours):
        assert_same_rows(reader.read(table), rows.values())
    if "changelog-producer" in options:
        assert_same_rows(replayed(newest_java.stream(table)), rows.values())
    handle = headrace.open_table(table)
    assert handle.verify().problems == []
    assert handle.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
