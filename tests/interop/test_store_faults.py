"""A fault at each request of a commit leaves all of its rows or none, and never doubles them."""

import itertools
import threading

import pytest

import headrace

from .faults import commit, outages_from_each_request, slow
from .peers.proxy import Reply, failure

# What the client gets, and whether the store has acted all the same.
FAULTS = {
    "dropped": (None, False),
    "reply lost": (None, True),
    "429": (failure(429, "TooManyRequests"), False),
    "503": (failure(503, "SlowDown"), False),
    "500 after acting": (failure(500, "InternalError"), True),
}

slow_but_for_s3 = pytest.mark.parametrize(
    "store",
    ["s3", *(pytest.param(name, marks=slow) for name in ("oss", "gcs", "azure"))],
    indirect=True,
)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_at_any_request_is_overcome(store, fault):
    def answer(request):
        if next(numbers) != position:
            return store.serve(request)
        if acts:
            store.serve(request)
        return reply

    reply, acts = FAULTS[fault]
    store.write({"id": [0]})
    table = store.open()
    store.answer = answer
    for position in itertools.count():
        numbers = itertools.count()
        commit(table, position + 1)
        if next(numbers) <= position:
            break
    assert position > 5
    assert store.ids() == list(range(position + 2))
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []


@slow_but_for_s3
def test_a_request_that_times_out_and_arrives_late_does_no_harm(store):
    store.write({"id": [0]})
    table = store.open({"headrace.http.timeout": "500 ms"})
    for position in itertools.count():
        numbers, is_over, late = itertools.count(), threading.Event(), []

        def answer(request, position=position, numbers=numbers, is_over=is_over, late=late):
            if next(numbers) != position:
                return store.serve(request)
            late.append(request)
            is_over.wait()
            return None

        store.answer = answer
        commit(table, position + 1)
        is_over.set()
        if not late:
            break
        store.serve(late[0])
    assert position > 5
    assert store.ids() == list(range(position + 2))


@pytest.mark.parametrize("fault", ["reply lost", "503", "expired"])
def test_an_outage_from_any_request_on_leaves_all_rows_or_none(store, fault):
    reply, acts = (store.expired, False) if fault == "expired" else FAULTS[fault]
    store.write({"id": [0]})
    results = outages_from_each_request(store, store.open, {}, reply=reply, acts=acts)
    assert {outcome for _, outcome in results} == {"committed", "unknown", "failed"}


@slow
def test_a_silence_from_any_request_on_leaves_all_rows_or_none(store):
    store.write({"id": [0]})
    hasty = {"headrace.http.timeout": "500 ms"}
    results = outages_from_each_request(store, store.open, hasty, acts=True, is_silent=True)
    assert {outcome for _, outcome in results} == {"committed", "unknown", "failed"}


@pytest.mark.parametrize("store", ["s3"], indirect=True)
@pytest.mark.parametrize(
    "reply",
    [failure(503, "SlowDown"), failure(409, "ConditionalRequestConflict")],
    ids=["503", "409"],
)
def test_a_commit_outlasts_seconds_of_refusals(store, reply):
    refusals = iter([reply] * 6)

    def answer(request):
        is_snapshot = request.method == "PUT" and "/snapshot-" in request.target
        return (next(refusals, None) if is_snapshot else None) or store.serve(request)

    store.answer = answer
    store.write({"id": [0]})
    assert next(refusals, None) is None
    assert store.ids() == [0]


@pytest.mark.parametrize("fault", ["reply lost", "error under 200"])
@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_the_completion_of_an_upload_fails_once(store, fault):
    def answer(request):
        if request.method != "POST" or "uploadId=" not in request.target:
            return store.serve(request)
        store.answer = store.serve
        if fault == "error under 200":
            return failure(200, "InternalError")
        store.serve(request)
        return None

    store.answer = answer
    values = [bytes([id_]) * 2**20 for id_ in range(12)]
    store.write({"id": range(12), "b": values}, options={"file.compression": "none"})
    assert store.answer == store.serve
    assert store.open().to_arrow()["b"].to_pylist() == values
    assert store.ids() == list(range(12))


def test_a_body_that_breaks_off_is_resumed(store):
    def answer(request):
        reply = store.serve(request)
        if "/data-" not in request.target or len(reply.body) < 200_000:
            return reply
        starts.append(int(request.headers["Range"].removeprefix("bytes=").partition("-")[0]))
        return Reply(reply.status, [*reply.headers, ("Connection", "close")], reply.body[:150_000])

    values, starts = [bytes([id_]) * 100_000 for id_ in range(7)], []
    store.write({"id": range(7), "b": values}, options={"file.compression": "none"})
    store.answer = answer
    assert store.open().to_arrow()["b"].to_pylist() == values
    assert 150_000 in {later - earlier for earlier, later in itertools.pairwise(starts)}
    assert store.ids() == list(range(7))


def after_first(store, method, ending, act, *, loses_reply):
    """Calls `act` between the store's answer to one request and the client's getting it."""

    def answer(request):
        reply = store.serve(request)
        if request.method != method or not request.target.endswith(ending):
            return reply
        store.answer = store.serve
        act()
        return None if loses_reply else reply

    store.answer = answer


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_snapshot_that_expires_before_its_put_is_repeated_counts_once(store):
    def move_on():
        store.open().create_tag("second")
        store.write({"id": [3]})
        store.open().compact()
        store.write({"id": [4]})
        store.open().expire_snapshots(retain_max=1, retain_min=1)

    store.write({"id": [1]})
    after_first(store, "PUT", "/snapshot-2", move_on, loses_reply=True)
    with pytest.raises(headrace.CommitUnknownError):
        store.write({"id": [2]})
    assert store.ids() == [1, 2, 3, 4]


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_snapshot_does_not_stay_in_a_table_that_has_replaced_its_own(store):
    def answer(request):
        if request.method != "PUT" or not request.target.endswith("/snapshot-2"):
            return store.serve(request)
        store.answer = store.serve
        schema = catalog.get_table("interop.table").table_schema
        catalog.drop_table("interop.table")
        catalog.create_table("interop.table", schema)
        return failure(503, "SlowDown")

    store.write({"id": [1]})
    catalog = headrace.CatalogFactory.create({"warehouse": f"{store.uri}/lake"} | store.options)
    store.answer = answer
    with pytest.raises(headrace.CommitConflictError, match="replaced"):
        store.write({"id": [2]})
    store.write({"id": [3]})
    assert store.ids() == [3]


def test_a_repeated_delete_spares_a_snapshot_that_has_taken_the_id(store):
    for id_ in (1, 2):
        store.write({"id": [id_]})
    after_first(store, "DELETE", "/snapshot-2", lambda: store.write({"id": [3]}), loses_reply=True)
    store.open().rollback_to(1, from_snapshot=2)
    assert store.ids() == [1, 3]


def hold_back_delete(store):
    """Has a rollback time out on its delete, and returns that request."""
    held, is_over = [], threading.Event()

    def answer(request):
        if request.method != "DELETE" or not request.target.endswith("/snapshot-2"):
            return store.serve(request)
        held.append(request)
        is_over.wait()
        return None

    for id_ in (1, 2):
        store.write({"id": [id_]})
    store.answer = answer
    try:
        with pytest.raises(headrace.StorageError, match=r"snapshot-2: .* may still delete it"):
            store.open({"headrace.http.timeout": "500 ms"}).rollback_to(1, from_snapshot=2)
    finally:
        is_over.set()
    store.answer = store.serve
    (request,) = held
    return request


def test_a_delete_that_may_still_arrive_does_not_free_its_id(store):
    late = hold_back_delete(store)
    store.write({"id": [3]})
    store.serve(late)
    assert store.ids() == [1, 2, 3]


def without_marks(reply):
    if reply.body.startswith(b"<"):
        reply.body = reply.body.replace(b"/.deleting.", b"/.whatever.")
    return reply


@pytest.mark.parametrize("store", ["s3", "gcs", "azure"], indirect=True)
def test_the_condition_of_a_late_delete_spares_the_next_snapshot(store):
    late = hold_back_delete(store)
    # As Java's would, this rollback deletes the snapshot in spite of the mark.
    store.answer = lambda request: without_marks(store.serve(request))
    store.open().rollback_to(1, from_snapshot=2)
    store.write({"id": [3]})
    assert store.serve(late).status == 412
    assert store.ids() == [1, 3]


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_server_that_refuses_a_delete_with_a_condition_gets_one_without(store):
    def answer(request):
        if request.method == "DELETE" and "If-Match" in request.headers:
            refused.append(request)
            return failure(501, "NotImplemented")
        return store.serve(request)

    refused = []
    for id_ in (1, 2):
        store.write({"id": [id_]})
    store.answer = answer
    store.open().rollback_to(1, from_snapshot=2)
    assert refused
    assert store.ids() == [1]
