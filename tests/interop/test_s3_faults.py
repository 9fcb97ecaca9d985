"""Stores without conditional puts, lost replies, and uploads that fail."""

import random
from urllib.parse import parse_qs, urlsplit

import pyarrow as pa
import pytest

import headrace

from .peers.proxy import Proxy, failure

MIB = 2**20


@pytest.fixture
def proxy(minio):
    with Proxy(minio.address) as running:
        running.options = minio.options | {"s3.endpoint": running.url}
        yield running


def write(bucket, proxy, id_, options=None):
    headrace.write(bucket.table, {"id": [id_]}, storage_options=proxy.options | (options or {}))


def stored_ids(bucket):
    assert bucket.open().verify().problems == []
    return sorted(bucket.open().to_arrow()["id"].to_pylist())


def puts_snapshot(request):
    return request.method == "PUT" and "/snapshot/snapshot-" in request.target


def part_number(request):
    return int(parse_qs(urlsplit(request.target).query).get("partNumber", [0])[0])


@pytest.mark.parametrize("store", ["ignores", "refuses"])
def test_a_store_without_conditions_needs_a_single_writer(bucket, proxy, store):
    def answer(request):
        if "If-None-Match" not in request.headers:
            return proxy.forward(request)
        if store == "refuses":
            return failure(501, "NotImplemented")
        # The header is signed, so it cannot be dropped. With no object it has no effect.
        if (uri := "s3:/" + request.target) in bucket.objects():
            bucket.delete(uri)
        return proxy.forward(request)

    bucket.write({"id": [0]})
    before = bucket.objects()
    proxy.answer = answer
    with pytest.raises(headrace.UnsupportedError, match=r"headrace\.single-writer"):
        write(bucket, proxy, 1)
    assert bucket.objects() == before

    for id_ in (2, 3):
        write(bucket, proxy, id_, {"headrace.single-writer": "true"})
    assert stored_ids(bucket) == [0, 2, 3]


def test_the_loser_of_a_race_takes_the_next_id(bucket, proxy):
    def answer(request):
        if puts_snapshot(request):
            proxy.answer = proxy.forward
            bucket.write({"id": [1]})
        return proxy.forward(request)

    bucket.write({"id": [0]})
    proxy.answer = answer
    write(bucket, proxy, 2)
    assert stored_ids(bucket) == [0, 1, 2]
    assert bucket.open().remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []


@pytest.mark.parametrize("reply", [None, failure(503, "SlowDown")], ids=["lost", "503"])
@pytest.mark.parametrize("arrives", [True, False], ids=["stored", "dropped"])
@pytest.mark.parametrize("name", ["/snapshot/snapshot-", "trial"], ids=["snapshot", "trial"])
def test_a_conditional_put_fails_once(bucket, proxy, name, arrives, reply):
    def answer(request):
        if request.method != "PUT" or name not in request.target:
            return proxy.forward(request)
        proxy.answer = proxy.forward
        if arrives:
            proxy.forward(request)
        return reply

    bucket.write({"id": [0]})
    proxy.answer = answer
    write(bucket, proxy, 1)
    assert proxy.answer == proxy.forward
    assert stored_ids(bucket) == [0, 1]


def test_a_commit_that_cannot_tell_deletes_nothing(bucket, proxy):
    def answer(request):
        if not puts_snapshot(request):
            return proxy.forward(request)
        proxy.forward(request)
        proxy.answer = lambda r: (
            failure(403, "AccessDenied") if "/snapshot" in r.target else proxy.forward(r)
        )
        return None

    bucket.write({"id": [0]})
    proxy.answer = answer
    with pytest.raises(headrace.CommitUnknownError):
        write(bucket, proxy, 1)
    assert stored_ids(bucket) == [0, 1]


def write_blobs(bucket, proxy, values):
    """The partition makes a key that needs escapes in a signature."""
    schema = pa.schema({"p": pa.string(), "b": pa.large_binary()})
    options = {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}
    catalog = headrace.CatalogFactory.create({"warehouse": f"{bucket.uri}/lake"} | proxy.options)
    catalog.create_database("interop", True)
    catalog.create_table(
        "interop.table",
        headrace.Schema.from_pyarrow_schema(schema, partition_keys=["p"], options=options),
    )
    with catalog.get_table("interop.table").transaction() as transaction:
        for value in values:
            transaction.write(pa.table({"p": ["a/b é"], "b": [value]}, schema))


@pytest.mark.parametrize("size", [1, 5 * MIB, 5 * MIB + 1, 10 * MIB, 40 * MIB])
def test_a_part_that_fails_once_is_sent_again(bucket, proxy, minio, size):
    attempts = []

    def answer(request):
        if request.method == "PUT" and ".blob" in request.target:
            attempts.append((part_number(request), len(request.body)))
            if len(attempts) == 1:
                return failure(500, "InternalError")
        return proxy.forward(request)

    content, piece = random.Random(size).randbytes(size), MIB // 8
    values = [content[start : start + piece] for start in range(0, size, piece)]
    proxy.answer, uploads = answer, minio.open_uploads()
    write_blobs(bucket, proxy, values)

    assert attempts.count(attempts[0]) == 2
    sizes = [size for _, size in sorted(attempts[1:])]
    assert all(size >= 5 * MIB for size in sizes[:-1])
    assert (len(sizes) > 1) == (size >= 10 * MIB)
    assert bucket.open().to_arrow()["b"].to_pylist() == values
    assert minio.open_uploads() == uploads


@pytest.mark.parametrize(
    ("takes_crc32", "code"), [(True, "ChecksumMismatch"), (False, "BadDigest")]
)
def test_a_part_that_is_damaged_on_its_way_is_refused(bucket, proxy, takes_crc32, code):
    def answer(request):
        if "x-amz-checksum-algorithm" in request.headers and not takes_crc32:
            return failure(501, "NotImplemented")
        if part_number(request) == 2:
            request.body = bytes([request.body[0] ^ 1]) + request.body[1:]
        return proxy.forward(request)

    proxy.answer = answer
    with pytest.raises(headrace.StorageError, match=code):
        write_blobs(bucket, proxy, [bytes(MIB)] * 12)
    assert not [uri for uri in bucket.objects() if uri.endswith(".blob")]


def test_parts_get_an_md5_if_the_server_does_not_confirm_the_crc32(bucket, proxy, minio):
    def answer(request):
        if "x-amz-checksum-algorithm" in request.headers:
            offers.append(request)
        reply = proxy.forward(request)
        reply.headers = [pair for pair in reply.headers if "checksum" not in pair[0].lower()]
        return reply

    values, uploads, offers = [bytes([id_]) * MIB for id_ in range(12)], minio.open_uploads(), []
    proxy.answer = answer
    write_blobs(bucket, proxy, values)
    again = {"p": ["c"] * 12, "b": values}
    headrace.write(f"{bucket.uri}/lake/interop.db/table", again, storage_options=proxy.options)
    assert bucket.open().to_arrow()["b"].to_pylist() == values * 2
    assert (minio.open_uploads(), len(offers)) == (uploads, 1)


@pytest.mark.parametrize("step", ["second part", "last part", "completion"])
def test_an_upload_that_cannot_finish_is_aborted(bucket, proxy, minio, step):
    uploads, was_open = minio.open_uploads(), []

    def answer(request):
        fails = {
            "second part": part_number(request) == 2,
            "last part": part_number(request) == 3,
            "completion": request.method == "POST" and "uploadId=" in request.target,
        }
        if not fails[step]:
            return proxy.forward(request)
        was_open.append(minio.open_uploads() > uploads)
        return failure(403, "AccessDenied")

    proxy.answer = answer
    with pytest.raises(headrace.StorageError):
        write_blobs(bucket, proxy, [bytes(MIB)] * 25)
    assert was_open[0]
    assert minio.open_uploads() == uploads
    assert bucket.objects() == [f"{bucket.table}/schema/schema-0"]
