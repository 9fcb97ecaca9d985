"""Ctrl-C ends the wait for a server that is failing or silent, on whichever thread that waits."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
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


def interrupt_once_after(store, is_wanted):
    """Ctrl-C comes too late to stop the call."""

    def answer(request):
        reply = store.serve(request)
        if is_wanted(request) and next(count) == 0:
            press_ctrl_c()
        return reply

    count, store.answer = itertools.count(), answer


@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "keyed"])
def test_a_prepare_that_is_called_again_has_all_rows(store, keys):
    store.write({"id": [0]}, primary_keys=keys, options={"bucket": 1} if keys else {})
    builder = store.open().new_stream_write_builder()
    writer = builder.new_write()
    writer.write_arrow(pa.table({"id": [1]}))
    interrupt_once_after(store, lambda request: "/data-" in request.target)
    with pytest.raises(KeyboardInterrupt):
        writer.prepare_commit(1)
    builder.new_commit().commit(writer.prepare_commit(1), 1)
    assert store.ids() == [0, 1]


def test_a_writer_that_is_closed_after_an_interrupted_prepare_leaves_no_file(store, bucket):
    store.write({"id": [0]})
    before = set(bucket.objects())
    interrupt_once_after(store, lambda request: "/data-" in request.target)
    with store.open().new_batch_write_builder().new_write() as writer:
        writer.write_arrow(pa.table({"id": [1]}))
        with pytest.raises(KeyboardInterrupt):
            writer.prepare_commit()
    assert set(bucket.objects()) == before


def test_a_loop_over_changes_that_starts_again_skips_none(store):
    store.write({"id": [0]})
    assert len(list(store.open().changes(consumer_id="mirror"))) == 1
    for id_ in (1, 2):
        store.write({"id": [id_]})
    stream = store.open().changes(consumer_id="mirror")
    interrupt_once_after(store, lambda request: request.target.endswith("/snapshot-2"))
    with pytest.raises(KeyboardInterrupt):
        next(iter(stream))
    stream.acknowledge()
    assert store.open().consumer_manager().consumers() == {"mirror": 2}
    assert [changes.to_arrow()["id"].to_pylist() for changes in stream] == [[1], [2]]


@pytest.mark.parametrize("ending", ["/snapshot-4", ".parquet"])
def test_reading_all_changes_again_after_an_error_skips_none(store, ending):
    def answer(request):
        data_files.update([request.target] * request.target.endswith(".parquet"))
        fails = request.target.endswith(ending) and (ending != ".parquet" or len(data_files) == 3)
        return failure(403, "AccessDenied") if fails else store.serve(request)

    store.write({"id": [0]})
    assert len(list(store.open().changes(consumer_id="mirror"))) == 1
    for id_ in (1, 2, 3):
        store.write({"id": [id_]})
    stream, data_files = store.open().changes(consumer_id="mirror"), set()
    store.answer = answer
    with pytest.raises(headrace.StorageError):
        stream.to_arrow()
    store.answer = store.serve
    stream.acknowledge()
    assert store.open().consumer_manager().consumers() == {"mirror": 2}
    assert next(iter(stream)).to_arrow()["id"].to_pylist() == [1]
    assert stream.to_arrow()["id"].to_pylist() == [1, 2, 3]
    stream.acknowledge()
    assert store.open().consumer_manager().consumers() == {"mirror": 5}


WITH_GREENLETS = """
import json, sys, threading
threading.main_thread()._ident = 1  # As after gevent's monkey.patch_all().
import headrace
threading.main_thread()._ident = threading.get_ident()  # Or the process could not exit.

headrace.open_table(sys.argv[1], storage_options=json.loads(sys.argv[2])).to_arrow()
"""


def test_the_main_thread_is_known_whatever_threading_says(store):
    def answer(request):
        is_waiting.set()
        return failure(503, "SlowDown")

    is_waiting, store.answer = threading.Event(), answer
    options = json.dumps(store.options | {"headrace.http.retry-time": "1 h"})
    with subprocess.Popen([sys.executable, "-c", WITH_GREENLETS, store.table, options]) as process:
        try:
            assert is_waiting.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


def test_other_threads_go_on_waiting(store):
    def answer(request):
        if request.method == "PUT" and "/data-" in request.target:
            is_waiting.set()
            if is_interrupted.is_set() and next(later_attempts) == 2:
                store.answer = store.serve
        elif not is_waiting.is_set():
            return store.serve(request)
        elif next(attempts_to_read) == 2:
            press_ctrl_c()
        return failure(503, "SlowDown")

    is_waiting, is_interrupted = threading.Event(), threading.Event()
    attempts_to_read, later_attempts = itertools.count(), itertools.count()
    store.write({"id": [0]})
    store.answer = answer
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(store.write, {"id": [1]}, PATIENT)
        is_waiting.wait()
        with pytest.raises(KeyboardInterrupt):
            store.open(PATIENT)
        is_interrupted.set()
        writing.result()
    assert store.ids() == [0, 1]


def run_with_table(store, code):
    start = (
        "import headrace, pyarrow, threading, time\n"
        f"table = headrace.open_table({store.table!r}, storage_options={store.options!r})\n"
    )
    subprocess.run([sys.executable, "-c", start + code], check=True, timeout=60)


def test_a_process_ends_well_while_a_daemon_thread_waits(store):
    store.write({"id": [0]})
    store.answer = lambda request: (
        failure(503, "SlowDown") if "/snapshot/" in request.target else store.serve(request)
    )
    run_with_table(
        store, "threading.Thread(target=table.to_arrow, daemon=True).start(); time.sleep(0.7)"
    )


def test_a_thread_may_watch_a_scan_that_waits(store):
    def answer(request):
        time.sleep(0.08)
        return store.serve(request)

    store.write({"id": [0]})
    store.answer = answer
    code = """
scan = table.new_stream_read_builder().new_streaming_scan()
def watch():
    while scan.next_snapshot_id != 2:
        time.sleep(0.01)
watcher = threading.Thread(target=watch)
watcher.start()
next(scan.stream_sync())
watcher.join()"""
    run_with_table(store, code)
