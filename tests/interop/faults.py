"""What the tests of faults share. HEADRACE_SLOW_FAULTS=1 adds those that wait for many timeouts."""

import itertools
import os
import threading

import pytest

import headrace

slow = pytest.mark.skipif(
    os.environ.get("HEADRACE_SLOW_FAULTS") != "1", reason="set HEADRACE_SLOW_FAULTS=1"
)


def commit(table, id_):
    with table.transaction() as transaction:
        transaction.write({"id": [id_]})


def _outcome_of_commit(table, id_):
    try:
        commit(table, id_)
    except headrace.CommitUnknownError:
        return "unknown"
    except headrace.StorageError:
        return "failed"
    return "committed"


class Outage:
    """Of the requests that `counts` picks, that at `position` starts it, and all then fail.

    They get `reply`, or with `is_silent` nothing until `end`. With `acts`, the first one arrives.
    """

    def __init__(self, serve, position, reply=None, acts=False, is_silent=False, counts=bool):
        self._serve, self._position, self._counts = serve, position, counts
        self._reply, self._acts, self._is_silent = reply, acts, is_silent
        self._numbers, self._lock = itertools.count(), threading.Lock()
        self._is_over = threading.Event()
        self.first_request = None

    def __call__(self, request):
        with self._lock:
            counts = not self.first_request and self._counts(request)
            if counts and next(self._numbers) == self._position:
                self.first_request = request
                if self._acts:
                    self._serve(request)
            has_begun = self.first_request is not None
        if not has_begun:
            return self._serve(request)
        if self._is_silent:
            self._is_over.wait()
        return self._reply

    def end(self):
        with self._lock:
            self._is_over.set()


def outages_from_each_request(proxy, open_table, options, **fault):
    """Commits in an `Outage` from the first request on, then from the second, and so on.

    Each commit must have done what it says. Returns the first request and the outcome of each.
    """
    serve, sound = proxy.answer, open_table({})
    table = open_table(options | {"headrace.http.retry-time": "0 s"})
    expected, results = sound.to_arrow()["id"].to_pylist(), []
    for position, id_ in enumerate(itertools.count(max(expected) + 1, 2)):
        proxy.answer = outage = Outage(serve, position, **fault)
        try:
            outcome = _outcome_of_commit(table, id_)
        finally:
            outage.end()
        proxy.answer = serve
        added_count = sound.snapshot_manager().get_latest_snapshot().total_record_count - len(
            expected
        )
        assert added_count in {"committed": [1], "failed": [0], "unknown": [0, 1]}[outcome]
        expected += [id_] * added_count
        results.append((outage.first_request, outcome))
        if not outage.first_request:
            break
        # A hint that is left behind would make each commit longer than the last.
        commit(sound, id_ + 1)
        expected.append(id_ + 1)
    assert sound.verify().problems == []
    assert sorted(sound.to_arrow()["id"].to_pylist()) == expected
    return results
