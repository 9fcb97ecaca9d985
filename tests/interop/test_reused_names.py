"""A request that is repeated, by us or by a gateway, meets a name that has changed hands."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import headrace

from .peers.hdfs import HdfsProxy, parameters
from .peers.proxy import Proxy, failure
from .peers.rest import commit, refusal

on_s3 = pytest.mark.parametrize("store", ["s3"], indirect=True)
WAIT_SECONDS = 30


def is_request(request, method, ending):
    return request.method == method and request.target.endswith(ending)


def sound_ids(table):
    assert table.verify().problems == []
    return sorted(table.to_arrow()["id"].to_pylist())


@on_s3
def test_a_snapshot_that_was_taken_back_is_never_reported_as_published(store, minio):
    """A rollback frees id 2 for us, just as a rival publishes 3 on the former 2. Both go again."""
    rival_is_ready, we_have_put, rival_has_put, we_have_deleted, rival_has_deleted, is_over = (
        threading.Event() for _ in range(6)
    )

    def answer_rival(request):
        if is_request(request, "PUT", "/snapshot-3") and not rival_is_ready.is_set():
            rival_is_ready.set()
            we_have_put.wait(WAIT_SECONDS)
            reply = rivals_proxy.forward(request)
            rival_has_put.set()
            return reply
        if rival_has_put.is_set():
            we_have_deleted.wait(WAIT_SECONDS)
        reply = rivals_proxy.forward(request)
        if is_request(request, "DELETE", "/snapshot-3"):
            rival_has_deleted.set()
            is_over.wait(WAIT_SECONDS)
        return reply

    def answer_us(request):
        reply = store.serve(request)
        if is_request(request, "PUT", "/snapshot-2"):
            we_have_put.set()
            rival_has_put.wait(WAIT_SECONDS)
        if is_request(request, "DELETE", "/snapshot-2"):
            we_have_deleted.set()
            rival_has_deleted.wait(WAIT_SECONDS)
        return reply

    for id_ in (1, 2):
        store.write({"id": [id_]})
    with Proxy(minio.address) as rivals_proxy, ThreadPoolExecutor() as pool:
        rivals_proxy.answer = answer_rival
        rival = pool.submit(store.write, {"id": [30]}, {"s3.endpoint": rivals_proxy.url})
        assert rival_is_ready.wait(WAIT_SECONDS)
        store.open().rollback_to(1)
        store.answer = answer_us
        try:
            with pytest.raises(headrace.CommitUnknownError):
                store.write({"id": [20]})
        finally:
            store.answer = store.serve
            is_over.set()
        rival.result()
    assert sound_ids(store.open()) == [1, 30]


@on_s3
def test_a_drop_from_a_store_spares_the_next_table_of_the_name(store):
    def answer(request):
        reply = store.serve(request)
        if not is_request(request, "DELETE", "/snapshot-1"):
            return reply
        store.answer = store.serve
        while not is_empty():  # The other files are deleted side by side with this one.
            time.sleep(0.01)
        store.write({"id": [2]})
        return None

    def is_empty():
        listing = store.send("GET", f"{store.uri.removeprefix('s3:/')}?list-type=2", {})
        return b"interop.db/table/" not in listing.body

    store.write({"id": [1]})
    catalog = headrace.CatalogFactory.create({"warehouse": f"{store.uri}/lake"} | store.options)
    store.answer = answer
    catalog.drop_table("interop.table")
    assert sound_ids(store.open()) == [2]


@on_s3
def test_a_drop_deletes_what_cannot_be_read(store, bucket):
    def answer(request):
        is_archived = is_request(request, "GET", "/snapshot-1")
        return failure(403, "InvalidObjectState") if is_archived else store.serve(request)

    store.write({"id": [1]})
    store.answer = answer
    catalog = headrace.CatalogFactory.create({"warehouse": f"{store.uri}/lake"} | store.options)
    catalog.drop_table("interop.table")
    assert not [uri for uri in bucket.objects() if "/table/" in uri]


@on_s3
def test_a_new_object_with_no_entity_tag_is_not_taken_for_another(store):
    def answer(request):
        if request.method == "DELETE" and next(deletes) == 0:
            return failure(503, "SlowDown")
        reply = store.serve(request)
        if modified := dict(reply.headers).get("Last-Modified"):
            kept = [header for header in reply.headers if header[0] not in ("ETag", "Date")]
            reply.headers = [*kept, ("Date", modified)] if next(looks) < 2 else kept
        return reply

    store.write({"id": [1]})
    table = store.open()
    table.create_tag("first")
    deletes, looks = itertools.count(), itertools.count()
    store.answer = lambda request: (answer if "/tag-first" in request.target else store.serve)(
        request
    )
    table.delete_tag("first")
    assert table.list_tags() == []


def test_a_drop_from_hdfs_spares_the_next_table_of_the_name(hdfs):
    def answer(request):
        reply = proxy.forward(request)
        if parameters(request).get("recursive") != "true":
            return reply
        proxy.answer = proxy.forward
        headrace.write(uri, {"id": [2]}, storage_options=hdfs.options)
        return None

    warehouse = hdfs.new_warehouse()
    uri = f"{warehouse}/shop.db/orders"
    headrace.write(uri, {"id": [1]}, storage_options=hdfs.options)
    with HdfsProxy(hdfs) as proxy:
        proxy.answer = answer
        catalog = headrace.CatalogFactory.create({"warehouse": warehouse} | proxy.options)
        catalog.drop_table("shop.orders")
    assert sound_ids(headrace.open_table(uri, storage_options=hdfs.options)) == [2]


def test_a_gateway_repeats_the_rename_that_publishes_on_hdfs(hdfs):
    def answer(request):
        if "/snapshot/snapshot-" in parameters(request).get("destination", ""):
            proxy.forward(request)
        return proxy.forward(request)

    uri = f"{hdfs.new_warehouse()}/shop.db/orders"
    headrace.write(uri, {"id": [1]}, storage_options=hdfs.options)
    with HdfsProxy(hdfs) as proxy:
        proxy.answer = answer
        headrace.write(uri, {"id": [2]}, storage_options=proxy.options)
    assert sound_ids(headrace.open_table(uri, storage_options=hdfs.options)) == [1, 2]


@pytest.mark.parametrize("status", [None, 400], ids=["false", "400"])
def test_a_gateway_repeats_a_rest_commit_whose_snapshot_has_expired(rest, rest_proxy, status):
    def answer(request):
        if not request.target.endswith("/commit"):
            return rest_proxy.forward(request)
        rest_proxy.answer = rest_proxy.forward
        rest_proxy.forward(request)
        other = rest.catalog.get_table(name)
        commit(other, 3)
        other.expire_snapshots(retain_min=1, retain_max=1)
        return refusal(status) if status else rest_proxy.forward(request)

    name = rest.new_table(1)
    rest_proxy.answer = answer
    with pytest.raises(headrace.CommitUnknownError):
        commit(rest_proxy.catalog().get_table(name), 2)
    assert sound_ids(rest.catalog.get_table(name)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("store", "name"), [("s3", "a\x1bb"), ("s3", "a\uffffb"), ("azure", "a\\b")], indirect=["store"]
)
def test_a_name_that_would_be_listed_as_another_is_refused(store, name):
    store.write({"id": [1]})
    table = store.open()
    for create in (table.create_tag, table.create_branch):
        with pytest.raises(headrace.InvalidArgumentError, match="would list as another"):
            create(name)
    assert (table.list_tags(), table.list_branches()) == ([], [])


@on_s3
def test_anothers_tag_that_is_listed_under_a_wrong_name_keeps_its_files(store):
    store.write({"id": [1]})
    root = store.table.removeprefix("s3:/")
    snapshot = store.send("GET", f"{root}/snapshot/snapshot-1", {}).body
    assert store.send("PUT", f"{root}/tag/tag-a%1Bb", {}, snapshot).status == 200
    store.write({"id": [2]}, mode="overwrite")
    with pytest.raises(headrace.StorageError, match="is listed, but cannot be read"):
        store.open().expire_snapshots(retain_max=1, retain_min=1)
    assert store.open().copy({"scan.tag-name": "a\x1bb"}).to_arrow()["id"].to_pylist() == [1]
