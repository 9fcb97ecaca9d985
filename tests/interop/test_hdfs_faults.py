"""Requests to a real HDFS that fail, lose their replies, or arrive late."""

import dataclasses
import functools
import itertools
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest

import headrace

from .checks import ids
from .faults import commit, outages_from_each_request, slow
from .peers.hdfs import HdfsProxy, is_for_data_node, parameters, path_of
from .peers.proxy import Reply, failure
from .test_hdfs import assert_holds, assert_holds_large_frame, large_frame, place

__all__ = ["place"]


@pytest.fixture
def proxy(hdfs):
    with HdfsProxy(hdfs) as running:
        yield running


def thrown(exception):
    body = json.dumps({"RemoteException": {"exception": exception, "message": "Injected"}})
    return Reply(403, [("Content-Length", str(len(body)))], body.encode())


def publishes(request):
    return "/snapshot/snapshot-" in parameters(request).get("destination", "")


def appends(request):
    return parameters(request)["op"] == "APPEND" and request.body


def stored_ids(place):
    assert place.open().verify().problems == []
    return sorted(ids(place.open().to_arrow().to_pylist()))


def changes_something(request):
    is_redirected = parameters(request)["op"] == "CREATE" and not is_for_data_node(request)
    return request.method != "GET" and not is_redirected


def changes_nothing(request):
    return not changes_something(request)


def open_through(proxy, place, options):
    return headrace.open_table(place.uri, storage_options=proxy.options | options)


# Requests to a name node that change nothing, and one to a data node.
HARMLESS_STEPS = {("CREATE", False), ("GETFILESTATUS", False), ("OPEN", False), ("OPEN", True)}


def step_of(request):
    return parameters(request)["op"], is_for_data_node(request)


REPLIES = {
    "429": failure(429, "TooManyRequests"),
    "503": failure(503, "Unavailable"),
    "lost reply": None,
}


@pytest.mark.parametrize("fault", [*REPLIES, "timeout"])
def test_each_change_of_a_commit_fails_once(newest_java, place, proxy, fault):
    """What times out arrives once the commit is over."""
    late, is_over = [], threading.Event()
    options = proxy.options | ({"headrace.http.timeout": "500 ms"} if fault == "timeout" else {})

    def answer(request):
        if not changes_something(request) or next(numbers) != victim:
            return proxy.forward(request)
        if REPLIES.get(fault):
            return REPLIES[fault]
        if fault == "lost reply":
            proxy.forward(request)
        else:
            late.append(request)
            is_over.wait()
        return None

    place.write([{"id": -1}], options={"write-only": "true"})
    proxy.answer = answer
    for victim in itertools.count():
        numbers = itertools.count()
        place.write([{"id": victim}], options)
        while late:
            proxy.forward(late.pop())
        if next(numbers) <= victim:
            break
    is_over.set()
    assert victim > 5
    assert_holds(newest_java, place, [{"id": id_} for id_ in range(-1, victim + 1)])


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_all_requests_that_change_nothing_fail_once(newest_java, place, proxy, reply):
    failed = set()

    def answer(request):
        subject = (parameters(request)["op"], path_of(request), is_for_data_node(request))
        if changes_something(request) or subject in failed:
            return proxy.forward(request)
        failed.add(subject)
        return reply

    place.write([{"id": 0}])
    proxy.answer = answer
    place.write([{"id": 1}], proxy.options)
    assert {"CREATE", "GETFILESTATUS", "OPEN"} <= {operation for operation, _, _ in failed}
    assert_holds(newest_java, place, [{"id": 0}, {"id": 1}])


def test_each_kind_of_read_and_redirect_times_out_once(newest_java, place, proxy):
    def answer(request):
        if changes_something(request) or step_of(request) in steps:
            return proxy.forward(request)
        steps.add(step_of(request))
        is_over.wait()
        return None

    steps, is_over = set(), threading.Event()
    place.write([{"id": 0}])
    proxy.answer = answer
    place.write([{"id": 1}], proxy.options | {"headrace.http.timeout": "500 ms"})
    is_over.set()
    assert steps >= HARMLESS_STEPS
    assert_holds(newest_java, place, [{"id": 0}, {"id": 1}])


@slow
def test_each_read_and_redirect_of_a_commit_times_out_once(newest_java, place, proxy):
    def answer(request):
        if changes_something(request) or next(numbers) != victim:
            return proxy.forward(request)
        steps.add(step_of(request))
        is_over.wait()
        return None

    steps, is_over = set(), threading.Event()
    place.write([{"id": -1}], options={"write-only": "true"})
    table = open_through(proxy, place, {"headrace.http.timeout": "500 ms"})
    proxy.answer = answer
    for victim in itertools.count():
        numbers = itertools.count()
        commit(table, victim)
        if next(numbers) <= victim:
            break
    is_over.set()
    assert steps >= HARMLESS_STEPS
    assert_holds(newest_java, place, [{"id": id_} for id_ in range(-1, victim + 1)])


@pytest.mark.parametrize(
    "fault", ["lost reply", *(pytest.param(name, marks=slow) for name in ("503", "timeout"))]
)
def test_hdfs_goes_away_at_each_read_and_redirect_of_a_commit(place, proxy, fault):
    place.write([{"id": 0}], options={"write-only": "true"})
    results = outages_from_each_request(
        proxy,
        functools.partial(open_through, proxy, place),
        {"headrace.http.timeout": "500 ms"} if fault == "timeout" else {},
        reply=REPLIES.get(fault),
        is_silent=fault == "timeout",
        counts=changes_nothing,
    )
    assert {step_of(request) for request, _ in results if request} >= HARMLESS_STEPS
    assert {outcome for _, outcome in results} >= {"committed", "failed"}


def test_hdfs_goes_away_at_each_change_of_a_commit(newest_java, place, proxy):
    """The change itself is made. A commit may say that it failed only if it has."""

    def answer(request):
        if not is_gone.is_set():
            reply = proxy.forward(request)
            if not changes_something(request) or next(numbers) != victim:
                return reply
            is_gone.set()
        return None

    place.write([{"id": -1}])
    proxy.answer, expected, outcomes = answer, [-1], []
    for victim in itertools.count():
        numbers, is_gone = itertools.count(), threading.Event()
        try:
            place.write([{"id": victim}], proxy.options | {"headrace.http.retry-time": "0 s"})
            outcomes.append("committed")
        except headrace.CommitUnknownError:
            outcomes.append("unknown")
        except headrace.StorageError:
            outcomes.append("failed")
        expected += [victim] * (outcomes[-1] != "failed")
        if not is_gone.is_set():
            break
    assert outcomes[0] == "failed"
    assert outcomes.count("unknown") == 1
    assert_holds(newest_java, place, [{"id": id_} for id_ in expected])


def test_a_rename_that_never_gets_through_is_known_to_have_failed(place, proxy):
    late = []
    place.write([{"id": 0}])
    proxy.answer = lambda r: late.append(r) if publishes(r) else proxy.forward(r)
    with pytest.raises(headrace.StorageError, match="snapshot-2") as raised:
        place.write([{"id": 1}], proxy.options | {"headrace.http.retry-time": "0 s"})
    assert not isinstance(raised.value, headrace.CommitUnknownError)
    assert {proxy.forward(request).status for request in late} <= {403, 404}
    assert stored_ids(place) == [0]
    assert place.orphans() == []


@pytest.mark.parametrize("reply", ["comes", "is lost"])
def test_the_loser_of_a_race_takes_the_next_id(newest_java, place, proxy, reply):
    def answer(request):
        if not publishes(request):
            return proxy.forward(request)
        proxy.answer = proxy.forward
        newest_java.write(place.for_java, [{"id": 1}])
        refusal = proxy.forward(request)
        return refusal if reply == "comes" else None

    place.write([{"id": 0}])
    proxy.answer = answer
    place.write([{"id": 2}], proxy.options)
    assert stored_ids(place) == [0, 1, 2]
    assert place.orphans() == []


def test_the_name_node_fails_over_before_it_answers_a_rename(newest_java, hdfs, place, proxy):
    def answer(request):
        reply = proxy.forward(request)
        if not publishes(request) or reply.status != 200:
            return reply
        hdfs.fail_over()
        return None

    place.write([{"id": 0}])
    proxy.answer, active = answer, hdfs.address("http")
    place.write([{"id": 1}], proxy.options)
    assert hdfs.address("http") != active
    assert_holds(newest_java, place, [{"id": 0}, {"id": 1}])


@pytest.mark.parametrize("exception", ["SafeModeException", "StandbyException"])
def test_a_cluster_that_is_not_ready_is_waited_for(place, proxy, exception):
    numbers = itertools.count()
    proxy.answer = lambda r: thrown(exception) if next(numbers) < 4 else proxy.forward(r)
    place.write([{"id": 0}], proxy.options)
    assert stored_ids(place) == [0]


def test_a_data_node_that_fails_is_avoided(place, proxy):
    avoided = []

    def answer(request):
        avoided.append(parameters(request).get("excludedatanodes"))
        return None if is_for_data_node(request) and not any(avoided) else proxy.forward(request)

    proxy.answer = answer
    place.write([{"id": 0}], proxy.options)
    assert set(avoided) == {None, "127.0.0.1"}
    assert stored_ids(place) == [0]


@pytest.mark.parametrize("fate", ["stored", "half stored", "late", "still open"])
def test_an_append_without_an_answer_doubles_no_byte(newest_java, hdfs, place, proxy, fate):
    """A late one arrives, and an open one ends, when Headrace sends its next append."""
    held, connection = [], socket.socket()

    def answer(request):
        if not appends(request):
            return proxy.forward(request)
        half = request.body[: len(request.body) // 2]
        if fate == "stored":
            proxy.forward(request)
        elif fate == "half stored":
            proxy.forward(dataclasses.replace(request, body=half))
        elif fate == "still open":
            url = urlsplit(request.target)
            head = f"POST {url.path}?{url.query} HTTP/1.1\r\nContent-Length: {len(request.body)}"
            connection.connect((url.hostname, url.port))
            connection.sendall(f"{head}\r\n\r\n".encode() + half)
        held.append(request)
        proxy.answer = answer_next
        return None

    def answer_next(request):
        if fate == "late" and appends(request) and held:
            assert proxy.forward(held.pop()).status == 404
        if parameters(request)["op"] != "APPEND" or not is_for_data_node(request):
            return proxy.forward(request)
        reply = proxy.forward(request)
        if fate == "still open" and held:
            assert b"AlreadyBeingCreated" in reply.body
            body = held.pop().body
            connection.sendall(body[len(body) // 2 : -1000])
            connection.close()
        return reply

    proxy.answer = answer
    with connection:
        place.write(large_frame(), proxy.options)
    assert proxy.answer == answer_next
    assert_holds_large_frame(newest_java, place)
    assert [path for path in hdfs.files(place.uri) if path.endswith(".tmp")] == []


def test_a_concatenation_without_an_answer_doubles_no_byte(newest_java, hdfs, place, proxy):
    lost = []

    def answer(request):
        reply = proxy.forward(request)
        is_lost = parameters(request)["op"] == "CONCAT" and reply.status == 200
        return lost.append(request) if is_lost else reply

    hdfs.erasure_code(place.warehouse)
    proxy.answer = answer
    place.write(large_frame(), proxy.options)
    assert len(lost) == 2
    assert_holds_large_frame(newest_java, place)


def test_an_upload_that_cannot_finish_leaves_nothing(hdfs, place, proxy):
    sizes = []

    def answer(request):
        sizes.append(len(request.body))
        return thrown("DSQuotaExceededException") if appends(request) else proxy.forward(request)

    proxy.answer = answer
    with pytest.raises(headrace.StorageError, match=r"data-.*DSQuotaExceededException: Injected"):
        place.write(large_frame(), proxy.options)
    assert max(sizes) == 16 * 2**20
    assert [path for path in hdfs.files(place.warehouse) if "/bucket-" in path] == []


def test_a_read_that_breaks_off_is_repeated(place, proxy):
    broken = set()

    def answer(request):
        reply = proxy.forward(request)
        if is_for_data_node(request) and path_of(request) not in broken:
            broken.add(path_of(request))
            return Reply(200, [*reply.headers, ("Connection", "close")], reply.body[:-1])
        return reply

    place.write([{"id": 0}])
    proxy.answer = answer
    options = proxy.options | {"headrace.http.timeout": "5 s"}
    table = headrace.open_table(place.uri, storage_options=options)
    assert table.to_arrow().to_pylist() == [{"id": 0}]
    assert any("/data-" in path for path in broken)
    assert stored_ids(place) == [0]


def test_a_repeated_delete_spares_a_snapshot_that_has_taken_the_id(place, proxy):
    def answer(request):
        reply = proxy.forward(request)
        if request.method != "DELETE" or not path_of(request).endswith("/snapshot-2"):
            return reply
        proxy.answer = proxy.forward
        place.write({"id": [3]})
        return None

    for id_ in (1, 2):
        place.write({"id": [id_]})
    proxy.answer = answer
    headrace.open_table(place.uri, storage_options=proxy.options).rollback_to(1, from_snapshot=2)
    assert stored_ids(place) == [1, 3]


def test_a_delete_that_may_still_arrive_does_not_free_its_id(newest_java, place, proxy):
    def answer(request):
        if request.method != "DELETE" or not path_of(request).endswith("/snapshot-2"):
            return proxy.forward(request)
        held.append(request)
        return failure(504, "GatewayTimeout")

    held = []
    for id_ in (1, 2):
        place.write({"id": [id_]})
    proxy.answer = answer
    table = headrace.open_table(place.uri, storage_options=proxy.options)
    with pytest.raises(headrace.StorageError, match=r"snapshot-2: .* may still delete it"):
        table.rollback_to(1, from_snapshot=2)
    place.write({"id": [3]})
    (late,) = held
    assert proxy.forward(late).status == 200
    assert sorted(ids(newest_java.read(place.for_java))) == [1, 2, 3]
    assert stored_ids(place) == [1, 2, 3]
