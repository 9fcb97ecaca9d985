"""The lock of a Hive catalog, beside Java's. HEADRACE_COMMITS_EACH lengthens the race."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time

import pytest

import headrace

from .peers.hive import Metastore
from .peers.java import VERSIONS, Java, store_clients
from .peers.process import PeerError
from .peers.proxy import Proxy
from .peers.wire import Fault, Wire
from .races import PATIENT, commit_past_stalled_java, race
from .test_hive import Shop, add, hive, java, method_of, on_hive_4, shop, through, wait_for, wire

__all__ = ["hive", "java", "shop", "wire"]

COMMITS_EACH = int(os.environ.get("HEADRACE_COMMITS_EACH", "20"))


def test_no_commit_is_lost_in_a_race_with_java(shop, java):
    table = shop.create("t", PATIENT)
    theirs = shop.for_java("t", {"lock-check-max-sleep": "10 ms"})
    count = race(java, theirs, table, COMMITS_EACH, {"day": "mon"})
    assert (shop.ids("t"), shop.locks()) == (list(range(count)), [])


@contextlib.contextmanager
def holding_back_unlock(wire):
    """Yields an event that is set once a holder has come to release its lock."""
    reached, freed = threading.Event(), threading.Event()

    def judge(request):
        if method_of(request) == "unlock":
            reached.set()
            freed.wait()

    wire.judge = judge
    try:
        yield reached
    finally:
        freed.set()


@pytest.mark.parametrize("name", ["t", "t$branch_Audit"])
@pytest.mark.parametrize("holder", ["java", "headrace"])
def test_each_waits_for_the_others_lock(shop, java, wire, threads, holder, name):
    shop.create("t").create_branch("Audit")

    def by_java(id_, options):
        java.write(shop.for_java(name, options), [{"id": id_, "day": "mon"}])

    def by_us(id_, options):
        add(shop.open(options).get_table(shop[name]), id_)

    first, second = (by_java, by_us) if holder == "java" else (by_us, by_java)
    with Wire(shop.hive.port) as watched, holding_back_unlock(wire) as is_held:
        calls = []
        watched.judge = lambda request: calls.append(method_of(request))
        holding = threads.submit(first, 1, through(wire))
        assert is_held.wait(120)
        waiting = threads.submit(second, 2, through(watched))
        wait_for(lambda: waiting.done() or calls.count("check_lock") >= 2)
        assert shop.ids(name) == [1]
        wire.judge = lambda request: None
    holding.result(), waiting.result()
    assert (shop.ids(name), shop.locks()) == ([1, 2], [])


def test_giving_up_leaves_no_request_in_the_queue(shop):
    shop.create("t")
    rival = shop.hive.lock(shop["t"])
    # For a lock that is not Headrace's, the metastore's timeout counts, and not ours.
    hasty = shop.open({"lock-acquire-timeout": "200 ms", "hive.txn.timeout": "10 ms"})
    with pytest.raises(headrace.StorageError, match=f"'rival@elsewhere' holds lock {rival}"):
        add(hasty.get_table(shop["t"]), 1)
    assert [lock["lockid"] for lock in shop.locks()] == [rival]
    assert shop.ids("t") == []


WRITER = """
import json, sys
import headrace

headrace.write(sys.argv[1], {"id": [1], "day": ["mon"]}, catalog=json.loads(sys.argv[2]))
"""


@contextlib.contextmanager
def holder_that_is_then_killed(shop, options):
    """Another process has the lock on "t", and stands just before it would publish."""
    has_asked, is_held, is_dead = threading.Event(), threading.Event(), threading.Event()

    def judge(request):
        if method_of(request) == "lock":
            has_asked.set()
        elif has_asked.is_set() and method_of(request) == "get_table_req":
            is_held.set()
            is_dead.wait()

    with Wire(shop.hive.port) as wire:
        wire.judge = judge
        catalog = json.dumps(shop.options | through(wire) | options)
        with subprocess.Popen([sys.executable, "-c", WRITER, shop["t"], catalog]) as holder:
            try:
                assert is_held.wait(120)
                yield
            finally:
                holder.kill()
                is_dead.set()


def test_we_release_the_lock_of_a_killed_holder_but_not_of_a_slow_one(shop, threads):
    table, heartbeats = shop.create("t"), set()

    def has_outlived_its_timeout():
        heartbeats.update(lock["lastheartbeat"] for lock in shop.locks() if lock["state"] == 1)
        return waiting.done() or max(heartbeats) - min(heartbeats) > 3000

    with holder_that_is_then_killed(shop, {"hive.txn.timeout": "2 s"}):
        watchful = shop.open({"hive.txn.timeout": "1 s"})
        waiting = threads.submit(add, watchful.get_table(shop["t"]), 2)
        wait_for(has_outlived_its_timeout)
        assert not waiting.done()
    waiting.result()
    add(table, 3)
    assert (shop.ids("t"), shop.locks()) == ([2, 3], [])


def test_we_release_the_lock_of_a_dead_java_holder_that_the_metastore_keeps(hive, java, tmp_path):
    """The holder's request to release it is lost, and so is its connection."""
    key = {"2": "hive.txn.timeout", "4": "metastore.txn.timeout"}[hive.major_version]
    with Metastore(hive.major_version, tmp_path, {key: "3000msec"}) as own, Wire(own.port) as wire:
        shop = Shop(own, f"file:{tmp_path}/lake")
        table = shop.create("t")
        wire.judge = lambda request: Fault.LOSE_REQUEST if method_of(request) == "unlock" else None
        hasty = through(wire) | {"hive.metastore.failure.retries": "0"}
        with contextlib.suppress(PeerError):
            java.write(shop.for_java("t", hasty), [{"id": 1, "day": "mon"}])
        (left,) = shop.locks()
        add(table, 2)
        assert time.time() * 1000 - left["lastheartbeat"] >= 3000
        own.lock(shop["t"])
        time.sleep(3.1)
        add(shop.open({"lock-acquire-timeout": "1 ms"}).get_table(shop["t"]), 3)
        assert (shop.ids("t"), shop.locks()) == ([1, 2, 3], [])


def test_a_java_holder_that_has_only_stalled_replaces_no_snapshot(minio, bucket, threads, tmp_path):
    with (
        Metastore("4", tmp_path, {"metastore.txn.timeout": "2s"}) as hive,
        Proxy(minio.address) as proxy,
        Java(VERSIONS[-1], tmp_path, class_path=[*hive.client_class_path, store_clients()]) as java,
    ):
        shop = Shop(hive, f"{bucket.uri}/lake", bucket.options | {"location-in-properties": "true"})
        add(shop.create("t"), 1)
        theirs = shop.for_java("t", {"s3.endpoint": proxy.url})
        commit_past_stalled_java(java, proxy, theirs, lambda: add(shop.table("t"), 3), threads)
        assert shop.ids("t") == [1, 2, 3]


@on_hive_4
def test_a_metastore_that_expires_locks_frees_java_of_a_killed_holder(java, tmp_path):
    expiring = {"metastore.txn.timeout": "3s", "test.expires.locks": "true"}
    with Metastore("4", tmp_path, expiring) as hive:
        shop = Shop(hive, f"file:{tmp_path}/lake")
        shop.create("t")
        with holder_that_is_then_killed(shop, {"hive.txn.timeout": "3 s"}):
            assert len(shop.locks()) == 1
        patient = shop.for_java(
            "t", {"lock-check-max-sleep": "200 ms", "lock-acquire-timeout": "60 s"}
        )
        java.write(patient, [{"id": 2, "day": "mon"}])
        assert (shop.ids("t"), shop.locks()) == ([2], [])
