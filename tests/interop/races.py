"""A race with Java, in a catalog whose server or lock must keep every commit."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from .checks import ids

PATIENT = {"commit.max-retries": "10000", "commit.max-retry-wait": "20 ms", "write-only": "true"}

_OUR_USER = "headrace"
_MAX_ROUNDS = 5


def race(java, theirs, table, commits_each, other_columns=None):
    """Java and we commit single rows to an empty table. Checks them, and returns how many.

    A round counts only if the writer changes from Java to us twice while Java is in one call. A
    stalled machine could keep that from happening, so such a round is run again.
    """
    table = table.copy({"commit.user-prefix": _OUR_USER})
    for round_number in range(_MAX_ROUNDS):
        start, end = (2 * commits_each * n for n in (round_number, round_number + 1))
        rows = [{"id": id_} | (other_columns or {}) for id_ in range(start, end)]
        _run_round(java, theirs, table, rows)
        snapshots = sorted(table.snapshot_manager().list_snapshots(), key=lambda s: s.id)
        assert [snapshot.id for snapshot in snapshots] == list(range(1, end + 1))
        is_ours = [snapshot.commit_user.startswith(_OUR_USER) for snapshot in snapshots[start:]]
        assert sum(is_ours) == commits_each
        has_interleaved = list(itertools.pairwise(is_ours)).count((False, True)) >= 2
        if has_interleaved:
            break
    assert has_interleaved
    assert sorted(ids(java.read(theirs))) == list(range(end))
    return end


def _run_round(java, theirs, table, rows):
    start = _latest_id(table)
    with ThreadPoolExecutor() as threads:
        javas = threads.submit(java.write_each, theirs, rows[::2])
        for turn, row in enumerate(rows[1::2]):
            # We are the faster, so we keep level with Java.
            while not javas.done() and _latest_id(table) <= start + 2 * turn:
                time.sleep(0.005)
            with table.transaction() as transaction:
                transaction.write({name: [value] for name, value in row.items()})
        javas.result()


def _latest_id(table):
    snapshot = table.snapshot_manager().get_latest_snapshot()
    return snapshot.id if snapshot else 0


def commit_past_stalled_java(java, proxy, their_table, commit_ours, threads):
    """Java holds the lock, and its copy to snapshot 2 on S3 waits until we have committed."""
    is_held, have_committed = threading.Event(), threading.Event()

    def answer(request):
        if request.method == "PUT" and request.target.endswith("/snapshot/snapshot-2"):
            is_held.set()
            have_committed.wait()
        return proxy.forward(request)

    proxy.answer = answer
    theirs = threads.submit(java.write, their_table, [{"id": 2, "day": "mon"}])
    try:
        assert is_held.wait(120)
        commit_ours()
    finally:
        have_committed.set()
    theirs.result()
