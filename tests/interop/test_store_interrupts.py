"""Ctrl-C ends the wait for a server that is failing or silent, on whichever thread that waits."""

import itertools
import os
import signal
import threading

import pytest

import headrace

from .peers.proxy import failure

pytestmark = pytest.mark.parametrize("store", ["s3"], indirect=True)

# Longer than a test may take.
PATIENT = {"headrace.http.retry-time": "1 h", "headrace.http.timeout": "1 h"}


def press_ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


class Outage:
    """Refuses the first request that `begins_at` picks and all later ones, until Ctrl-C."""

    def __init__(self, store, begins_at):
        self._store, self._begins_at = store, begins_at
        self._lock = threading.Lock()
        self.refused_count = 0

    def __call__(self, request):
        with self._lock:
            if self.refused_count == 0 and not self._begins_at(request):
                return self._store.serve(request)
            self.refused_count += 1
            if self.refused_count == 3:
                press_ctrl_c()
            return failure(503, "SlowDown")


def test_at_each_request_of_a_write(store):
    store.write({"id": [0]})
    expected, outcomes = [0], set()
    for position in itertools.count():
        numbers = itertools.count()
        store.answer = outage = Outage(store, lambda _, n=numbers, p=position: next(n) == p)
        try:
            store.write({"id": [position + 1]}, PATIENT)
        except KeyboardInterrupt as interrupt:
            outcomes.add(type(interrupt.__context__))
        else:
            assert outage.refused_count == 0
        store.answer = store.serve
        if position + 1 in store.ids():
            expected.append(position + 1)
        assert store.ids() == expected
        if outage.refused_count == 0:
            break
        # A hint that is left behind would make each commit longer than the last.
        store.write({"id": [-position - 1]})
        expected.insert(0, -position - 1)
    assert headrace.CommitUnknownError in outcomes
    assert store.open().verify().problems == []


def test_while_parts_are_sent_in_the_background(store):
    store.write({"id": [0], "b": [b""]}, options={"file.compression": "none"})
    store.answer = Outage(store, lambda request: "partNumber" in request.target)
    values = [bytes([id_]) * 2**20 for id_ in range(12)]
    with pytest.raises(KeyboardInterrupt), store.open(PATIENT).transaction() as transaction:
        transaction.write({"id": range(12), "b": values})
    store.answer = store.serve
    assert store.ids() == [0]


def test_while_a_server_is_silent(store):
    def answer(request):
        if "/data-" not in request.target:
            return store.serve(request)
        press_ctrl_c()
        is_over.wait()
        return None

    is_over = threading.Event()
    store.write({"id": [0]})
    table = store.open(PATIENT)
    store.answer = answer
    with pytest.raises(KeyboardInterrupt):
        table.to_arrow()
    is_over.set()
    store.answer = store.serve
    assert store.ids() == [0]
