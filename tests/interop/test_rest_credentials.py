"""Storage credentials that a REST server lends.

Paimon's own server keeps its tables on a local disk and lends made-up keys. So a proxy in front of
it moves the table to MinIO, and lends real temporary keys from MinIO's STS. For OSS, as DLF
lends it, the keys are those that the store's proxy then demands.
"""

import itertools
import random
import re
import time
import uuid
from xml.etree import ElementTree

import pyarrow as pa
import pytest

import headrace

from .peers.minio import REGION
from .peers.proxy import Proxy, Reply, failure
from .peers.rest import commit, id_schema, json_reply, refusal
from .peers.stores import OSS_REGION, S3, Oss

DAY = 86_400


def assume_role(minio):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    _, answer = minio.call("POST", "/", form, b"Action=AssumeRole&Version=2011-06-15", "sts")
    names = ("AccessKeyId", "SecretAccessKey", "SessionToken")
    return [ElementTree.fromstring(answer).findtext(f".//{{*}}{name}") for name in names]


def access_key_of(request):
    return re.search("Credential=([^/]*)", request.headers["Authorization"])[1]


class Lender:
    """Subclasses say what a store's keys are, and how they are lent."""

    def __init__(self, rest, proxy, bucket, store):
        self._proxy, self._bucket, self.store = proxy, bucket, store
        self.name = rest.new_name()
        self._directory = rest.directory / self.name.replace(".", ".db/")
        self.lifetime_seconds = DAY
        self.loan_count = 0
        self.rotate()
        proxy.answer = self.answer

    def answer(self, request):
        if request.target.endswith("/token"):
            return self._lend()
        if request.target.startswith("/v1/config"):
            lends = {"data-token.enabled": "true"}
            return self._proxy.forward_and_edit(request, "", lambda c: c["defaults"].update(lends))
        reply = self._proxy.forward_and_edit(
            request, "/tables/t", lambda table: table.update(path=self.store.table)
        )
        if request.method == "POST":
            for file in self._directory.glob("*/*"):
                place = file.relative_to(self._directory)
                self._bucket.put(f"{self._bucket.table}/{place}", file.read_bytes())
        return reply

    def _lend(self):
        self.loan_count += 1
        expiry = int((time.time() + self.lifetime_seconds) * 1000)
        return json_reply(200, {"token": self._token(), "expiresAtMillis": expiry})

    def stored_ids(self):
        assert self._bucket.open().verify().problems == []
        return sorted(self._bucket.open().to_arrow()["id"].to_pylist())


class S3Lender(Lender):
    def __init__(self, minio, *arguments):
        self._minio = minio
        super().__init__(*arguments)

    def catalog(self):
        """The user's own keys, in other spellings, must not mix with those that are lent."""
        own = {"s3.access-key": "own", "s3.secret-key": "own", "s3.session-token": "own"}
        return self._proxy.catalog(own | {"s3.region": REGION, "s3.path.style.access": "true"})

    def rotate(self):
        self.keys = assume_role(self._minio)

    def _token(self):
        names = ["fs.s3a.access.key", "fs.s3a.secret.key", "fs.s3a.session.token"]
        token = dict(zip(names, self.keys, strict=True))
        return token | {"fs.s3a.endpoint": self.store.url, "fs.jfs.cache.enable": "true"}


class OssLender(Lender):
    """DLF lends an endpoint inside its own network, which `dlf.oss-endpoint` has to replace."""

    def __init__(self, internal_url, *arguments):
        self._internal_url = internal_url
        super().__init__(*arguments)

    def catalog(self):
        own = {"fs.oss.accessKeyId": "own", "fs.oss.accessKeySecret": "own"}
        place = {"dlf.oss-endpoint": self.store.url, "fs.oss.region": OSS_REGION}
        return self._proxy.catalog(own | place)

    def rotate(self):
        self.keys = [f"{start}{uuid.uuid4().hex}" for start in ("STS.", "secret/", "CAIS+")]
        self.store.key_id, self.store.secret, self.store.token = self.keys

    def _token(self):
        names = ["fs.oss.accessKeyId", "fs.oss.accessKeySecret", "fs.oss.securityToken"]
        return dict(zip(names, self.keys, strict=True)) | {"fs.oss.endpoint": self._internal_url}


@pytest.fixture(params=["s3", "oss"])
def lender(request, rest, rest_proxy, minio, bucket):
    if request.param == "s3":
        with S3(minio, bucket) as store:
            yield S3Lender(minio, rest, rest_proxy, bucket, store)
        return
    with Oss(minio, bucket) as store, Proxy(None) as internal:
        strays = []
        internal.answer = lambda stray: strays.append(stray) or failure(403, "AccessDenied")
        yield OssLender(internal.url, rest, rest_proxy, bucket, store)
    assert strays == []


def test_a_long_load_renews_its_credentials_before_it_is_refused(lender):
    def note(request):
        used.append(access_key_of(request))
        return lender.store.serve(request)

    def batches():
        yield pa.record_batch({"id": [1], "part": ["a"]})
        # The writer is open, and has looked at the table under credentials that now expire.
        assert set(used) == {lender.keys[0]}
        lender.lifetime_seconds = DAY
        lender.rotate()
        time.sleep(1.1)
        used.clear()
        yield pa.record_batch({"id": [2], "part": ["a"]})

    used, catalog = [], lender.catalog()
    lender.store.answer, lender.lifetime_seconds = note, 1
    headrace.write(lender.name, {"id": [0], "part": ["a"]}, catalog=catalog, primary_keys=["id"])
    used.clear()
    columns = pa.schema([("id", pa.int64()), ("part", pa.string())])
    headrace.write(
        lender.name, pa.RecordBatchReader.from_batches(columns, batches()), catalog=catalog
    )
    assert set(used) == {lender.keys[0]}
    assert lender.stored_ids() == [0, 1, 2]


def refusing_old_keys(lender, is_due):
    """Has the lender's keys expire just before each request of which `is_due` holds."""

    def answer(request):
        if is_due(request):
            lender.rotate()
        is_valid = access_key_of(request) == lender.keys[0]
        return lender.store.serve(request) if is_valid else lender.store.expired

    lender.store.answer = answer


def test_credentials_are_renewed_at_whichever_request_they_are_refused(lender):
    headrace.write(lender.name, {"id": [-1], "part": ["a"]}, catalog=lender.catalog())
    table = lender.catalog().get_table(lender.name)
    for faulty in itertools.count():
        numbers = itertools.count()
        refusing_old_keys(lender, lambda _, n=numbers, f=faulty: next(n) == f)
        commit(table, faulty)
        if next(numbers) <= faulty:
            break
    assert lender.loan_count > faulty > 3
    assert lender.stored_ids() == [*range(-1, faulty + 1)]


def test_an_upload_goes_on_under_new_credentials(lender, bucket):
    parts = itertools.count(1)
    refusing_old_keys(lender, lambda request: "partNumber=" in request.target and next(parts) == 2)
    values = [random.Random(seed).randbytes(2**20) for seed in range(40)]
    headrace.write(lender.name, {"id": range(40), "value": values}, catalog=lender.catalog())
    assert lender.loan_count > 1
    assert bucket.open().to_arrow().sort_by("id")["value"].to_pylist() == values
    assert lender.stored_ids() == [*range(40)]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (refusal(403), "GetTableToken of .* 403"),
        (Reply(200, [("Content-Length", "23")], b'{"token": {"a": "hidden'), "is not that of"),
    ],
    ids=["denied", "malformed"],
)
def test_a_table_is_not_reached_by_other_keys_if_none_are_lent(lender, rest_proxy, reply, message):
    rest_proxy.answer = lambda r: reply if r.target.endswith("/token") else lender.answer(r)
    with pytest.raises(headrace.StorageError, match=message) as raised:
        headrace.write(lender.name, {"id": [1]}, catalog=lender.catalog())
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize("lender", ["s3"], indirect=True)
@pytest.mark.parametrize("late", ["rollback", "expiry"])
def test_no_rollback_follows_a_delete_that_may_still_arrive(lender, rest_proxy, late):
    def timing_out(serve, method, ending):
        return lambda request: (
            failure(504, "GatewayTimeout")
            if request.method == method and request.target.endswith(ending)
            else serve(request)
        )

    catalog, store = lender.catalog(), lender.store
    catalog.create_table(lender.name, id_schema())
    table = catalog.get_table(lender.name)
    commit(table, 1)
    commit(table, 2)
    rest_proxy.answer = timing_out(lender.answer, "POST", "/rollback")
    store.answer = timing_out(store.serve, "DELETE", "/snapshot-1")
    calls = {
        "rollback": lambda: table.rollback_to(1),
        "expiry": lambda: table.expire_snapshots(retain_max=1, retain_min=1),
    }
    with pytest.raises(headrace.StorageError, match="504"):
        calls[late]()
    rest_proxy.answer, store.answer = lender.answer, store.serve
    with pytest.raises(headrace.StorageError, match="has had no answer"):
        table.rollback_to(1)
    assert lender.stored_ids() == [1, 2]


@pytest.mark.parametrize("lender", ["s3"], indirect=True)
def test_a_rollback_looks_again_once_its_mark_is_placed(lender, rest_proxy):
    def answer_for_store(request):
        if request.method == "PUT" and "/snapshot/.deleting." in request.target:
            steps.append("mark")
        return store.serve(request)

    def answer_for_server(request):
        steps.append(request.target.rpartition("/")[2])
        return lender.answer(request)

    catalog, store, steps = lender.catalog(), lender.store, []
    catalog.create_table(lender.name, id_schema())
    table = catalog.get_table(lender.name)
    commit(table, 1)
    commit(table, 2)
    rest_proxy.answer, store.answer = answer_for_server, answer_for_store
    table.rollback_to(1)
    assert "snapshot" in steps[steps.index("mark") : steps.index("rollback")]
    assert table.to_arrow()["id"].to_pylist() == [1]
