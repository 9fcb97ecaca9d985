"""Buckets as people set them up: policies, locks, encryption, proxies, and ways to sign in."""

import base64
import hashlib
import itertools
import json
import re
import uuid
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest

import headrace

from .faults import commit
from .peers import stores
from .peers.azurite import ACCOUNT, account_signature
from .peers.minio import KMS_KEY, REGION, signed
from .peers.proxy import Reply, Request, failure
from .peers.tls import openssl


def only(*names):
    return pytest.mark.parametrize("store", names, indirect=True)


def record(store):
    """Returns the list to which the store's requests are added from now on."""
    requests, serve = [], store.answer
    store.answer = lambda request: requests.append(request) or serve(request)
    return requests


def without(options, pattern):
    return {key: value for key, value in options.items() if not re.search(pattern, key)}


def json_reply(value):
    body = json.dumps(value).encode()
    return Reply(200, [("Content-Length", str(len(body)))], body)


def test_a_policy_for_one_prefix(minio, bucket):
    name = bucket.uri.removeprefix("s3://")
    statements = [
        {
            "Effect": "Allow",
            "Action": ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"],
            "Resource": f"arn:aws:s3:::{name}/lake/interop.db/table/*",
        },
        {
            "Effect": "Allow",
            "Action": "s3:ListBucket",
            "Resource": f"arn:aws:s3:::{name}",
            "Condition": {"StringLike": {"s3:prefix": "lake/interop.db/table/*"}},
        },
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    form = urlencode({"Action": "AssumeRole", "Version": "2011-06-15", "Policy": policy})
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    _, answer = minio.call("POST", "/", headers, form.encode(), service="sts")
    parts = {"access-key": "AccessKeyId", "secret-key": "SecretAccessKey"}
    options = bucket.options | {
        f"s3.{key}": re.search(f"<{tag}>(.*?)<", answer.decode())[1]
        for key, tag in (parts | {"session-token": "SessionToken"}).items()
    }
    for id_ in range(2):
        headrace.write(bucket.table, {"id": [id_]}, storage_options=options)
    table = headrace.open_table(bucket.table, storage_options=options)
    assert table.expire_snapshots(retain_max=1).snapshot_count == 1
    assert table.to_arrow()["id"].to_pylist() == [0, 1]
    with pytest.raises(headrace.StorageError, match="AccessDenied"):
        headrace.write(f"{bucket.table}2", {"id": [0]}, storage_options=options)


@only("s3")
def test_a_store_that_denies_that_a_key_is_missing(store):
    """AWS does, to those who may not list the whole bucket."""

    def answer(request):
        reply = store.serve(request)
        return failure(403, "AccessDenied") if reply.status == 404 else reply

    store.answer = answer
    for id_ in range(2):
        store.write({"id": [id_]})
    assert store.ids() == [0, 1]

    def hide_snapshots(request):
        is_hidden = request.method == "GET" and "/snapshot/snapshot-2" in request.target
        return failure(403, "AccessDenied") if is_hidden else answer(request)

    store.answer = hide_snapshots
    with pytest.raises(headrace.StorageError, match=r"snapshot-2.*AccessDenied"):
        store.ids()


def test_a_bucket_with_object_lock(minio, bucket):
    minio.call("PUT", "/locked", {"x-amz-bucket-object-lock-enabled": "true"})
    rule = (
        b"<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule>"
        b"<DefaultRetention><Mode>GOVERNANCE</Mode><Days>1</Days></DefaultRetention>"
        b"</Rule></ObjectLockConfiguration>"
    )
    checksum = base64.b64encode(hashlib.md5(rule).digest()).decode()
    minio.call("PUT", "/locked?object-lock=", {"Content-MD5": checksum}, rule)
    with stores.S3(minio, bucket) as store:
        # Newer versions of MinIO do not insist on the checksum, as AWS does.
        store.table, requests = "s3://locked/interop.db/table", record(store)
        store.write({"id": [0], "b": [b""]}, options={"file.compression": "none"})
        store.write({"id": [1], "b": [bytes(11 * 2**20)]})
        assert store.ids() == [0, 1]
    checksums = {
        ("Content-MD5" in request.headers, "x-amz-checksum-crc32" in request.headers)
        for request in requests
        if request.method == "PUT"
    }
    assert checksums == {(True, False), (False, True)}


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ({"s3.encryption.algorithm": "AES256"}, "AES256"),
        ({"fs.s3a.encryption.algorithm": "SSE-KMS", "fs.s3a.encryption.key": KMS_KEY}, "aws:kms"),
    ],
)
def test_encryption_on_s3(minio, bucket, options, method):
    data = {"id": [0], "b": [bytes(11 * 2**20)]}
    headrace.write(
        bucket.table,
        data,
        options={"file.compression": "none"},
        storage_options=bucket.options | options,
    )
    assert bucket.open().to_arrow().to_pydict() == data
    heads = [minio.call("HEAD", uri.removeprefix("s3:/"))[0] for uri in bucket.objects()]
    assert {head["x-amz-server-side-encryption"] for head in heads} == {method}


@only("s3")
def test_a_customers_key_goes_with_every_request_for_an_object(store, minio):
    """MinIO takes such a key only over TLS, so the proxy checks it and leaves it out."""
    key, prefix = bytes(range(32)), "x-amz-server-side-encryption-customer-"
    expected = ["AES256", *(base64.b64encode(b).decode() for b in (key, hashlib.md5(key).digest()))]

    def answer(request):
        given = [request.headers[prefix + name] for name in ("algorithm", "key", "key-md5")]
        if "/lake/" in request.target and request.method != "DELETE" and given != expected:
            return failure(400, "InvalidRequest")
        kept = {n: v for n, v in request.headers.items() if n in ("range", "if-none-match")}
        headers = signed(request.method, minio.endpoint + request.target, kept, request.body)
        return store.forward(Request(request.method, request.target, headers, request.body))

    store.answer = answer
    store.options |= {"s3.encryption.algorithm": "SSE-C", "s3.encryption.key": expected[1]}
    store.write({"id": [0], "b": [bytes(11 * 2**20)]}, options={"file.compression": "none"})
    assert store.ids() == [0]


@only("oss")
def test_encryption_and_a_token_on_oss(store):
    store.token = "CAIS/token+="
    store.options |= {
        "fs.oss.securityToken": store.token,
        "fs.oss.server-side-encryption-key-id": "key-7",
    }
    requests = record(store)
    store.write({"id": [0]})
    puts = [request.headers for request in requests if request.method == "PUT"]
    assert {h["x-oss-server-side-encryption"] for h in puts} == {"KMS"}
    assert {h["x-oss-server-side-encryption-key-id"] for h in puts} == {"key-7"}


@only("oss")
def test_an_oss_bucket_with_versions_needs_a_single_writer(store):
    store.has_versions = True
    with pytest.raises(headrace.UnsupportedError, match=r"headrace\.single-writer"):
        store.write({"id": [0]})
    store.write({"id": [1]}, {"headrace.single-writer": "true"})
    assert store.ids() == [1]


@only("s3")
@pytest.mark.parametrize("source", ["option", "AWS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_private_authority(store, authority, monkeypatch, source):
    store.options["s3.endpoint"] = authority.secure(store)
    with pytest.raises(headrace.StorageError, match=r"headrace\.http\.ca-file"):
        store.write({"id": [0]})
    if source == "option":
        store.options |= authority.options
    else:
        monkeypatch.setenv(source, authority.file)
    store.write({"id": [1]})
    assert store.ids() == [1]


def as_forward_proxy(store):
    """Makes the store answer requests that are meant for other hosts, which nobody contacts."""

    def answer(request):
        url = urlsplit(request.target)
        request.target = f"{url.path}?{url.query}".removesuffix("?")
        return store.serve(request)

    store.answer = answer
    return record(store)


@only("s3")
@pytest.mark.parametrize("source", ["ours", "hadoop's", "environment"])
def test_a_proxy_and_the_region_of_an_endpoint(store, monkeypatch, source):
    monkeypatch.delenv("AWS_REGION")
    host, requests = f"s3.{REGION}.amazonaws.com.test", as_forward_proxy(store)
    store.options = without(store.options, "region") | {"s3.endpoint": f"http://{host}"}
    url = store.url.replace("//", "//us:p%40ss@")
    if source == "ours":
        store.options["headrace.http.proxy"] = url
    elif source == "environment":
        monkeypatch.setenv("http_proxy", url)
    else:
        values = {"host": "127.0.0.1", "port": store.server_port, "username": "us"}
        store.options |= {
            f"fs.s3a.proxy.{k}": v for k, v in (values | {"password": "p@ss"}).items()
        }
    store.write({"id": [0]})
    assert store.ids() == [0]
    assert {r.headers["Host"] for r in requests} == {host}
    assert {r.headers["Proxy-Authorization"] for r in requests} == {"Basic dXM6cEBzcw=="}
    assert all(f"/{REGION}/s3/" in r.headers["Authorization"] for r in requests)


@only("oss")
def test_the_bucket_and_region_in_an_oss_host(store):
    requests, endpoint = as_forward_proxy(store), "oss-cn-hangzhou-internal.aliyuncs.com"
    store.options = without(store.options, "region") | {
        "fs.oss.endpoint": f"http://{endpoint}",
        "headrace.http.proxy": store.url,
    }
    store.write({"id": [0]})
    assert store.ids() == [0]
    assert {r.headers["Host"] for r in requests} == {f"{urlsplit(store.uri).netloc}.{endpoint}"}


@only("s3")
def test_a_wrong_region_is_learnt_once(store, monkeypatch):
    monkeypatch.setenv("AWS_REGION", "us-east-2")
    store.options, requests = without(store.options, "region"), record(store)
    store.write({"id": [0]})
    assert sum("/us-east-2/" in r.headers["Authorization"] for r in requests) == 1


@only("s3")
def test_connections_are_used_again(store):
    store.write({"id": [0]})
    accepted, accept = [], store.get_request
    store.get_request = lambda: accepted.append(1) or accept()
    requests = record(store)
    for id_ in range(1, 11):
        store.write({"id": [id_]})
    assert len(accepted) < len(requests) / 5


class TokenService:
    """Gives out a new token for each request that `check` accepts, and lets them all expire."""

    def __init__(self, store, check, use):
        self._check, self._use, self._expired = check, use, store.expired
        self._issued, self._valid, self._is_due = [], set(), lambda: False
        store.answer = self._answer

    def _answer(self, request):
        if "/token" not in request.target.partition("?")[0]:
            if self._is_due():
                self._valid.clear()
            is_valid = request.headers["Authorization"] in self._valid
            return self._use(request) if is_valid else self._expired
        form = parse_qs(request.body.decode() or urlsplit(request.target).query)
        if not self._check(request, {name: values[0] for name, values in form.items()}):
            return failure(400, "invalid_grant")
        token = str(uuid.uuid4())
        self._issued.append(token)
        self._valid.add(f"Bearer {token}")
        return json_reply({"access_token": token, "expires_in": "3600"})

    def assert_renews(self, store):
        """The tokens expire before a read, and then at each request of a commit in turn."""
        store.write({"id": [0]})
        assert len(self._issued) == 1
        self._valid.clear()
        assert store.ids() == [0]
        assert len(self._issued) == 2

        table = store.open()
        for position in itertools.count():
            numbers, count_before = itertools.count(), len(self._issued)
            self._is_due = lambda n=numbers, p=position: next(n) == p
            commit(table, position + 1)
            if next(numbers) <= position:
                break
            assert len(self._issued) > count_before
        assert position > 5
        assert store.ids() == list(range(position + 2))
        assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []


@only("gcs")
@pytest.mark.parametrize("kind", ["service_account", "authorized_user", "metadata"])
def test_signing_in_to_google(store, tmp_path, monkeypatch, kind):
    def decode(text):
        return base64.urlsafe_b64decode(text + "==")

    def check(request, form):
        if kind == "metadata":
            return request.headers["Metadata-Flavor"] == "Google"
        if kind == "authorized_user":
            return form == {"grant_type": "refresh_token", **user}
        text, _, signature = form["assertion"].rpartition(".")
        (tmp_path / "text").write_text(text)
        (tmp_path / "signature").write_bytes(decode(signature))
        openssl(
            *["dgst", "-sha256", "-prverify", "key.pem", "-signature", "signature", "text"],
            cwd=tmp_path,
        )
        header, claims = (json.loads(decode(part)) for part in text.split("."))
        return (header["alg"], claims["iss"], claims["aud"]) == ("RS256", "loader@test", url)

    def use(request):
        request.headers.replace_header("Authorization", f"Bearer {store.token}")
        return store.serve(request)

    url = f"{store.url}/token"
    user = {"client_id": "id", "client_secret": "a&b", "refresh_token": "1//0"}
    openssl("genrsa", "-out", "key.pem", "2048", cwd=tmp_path)
    account = {"client_email": "loader@test", "private_key": (tmp_path / "key.pem").read_text()}
    credentials = tmp_path / "credentials.json"
    credentials.write_text(json.dumps({"type": kind, "token_uri": url} | user | account))
    monkeypatch.setenv("GCE_METADATA_HOST", urlsplit(store.url).netloc)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(credentials))
    store.options = without(store.options, "token")
    if kind == "metadata":
        store.options["fs.gs.auth.type"] = "COMPUTE_ENGINE"
    TokenService(store, check, use).assert_renews(store)


@only("gcs")
def test_damaged_credentials_are_not_quoted(store, tmp_path):
    (tmp_path / "key.json").write_text('{"private_key": "hunter2')
    store.options = without(store.options, "token")
    with pytest.raises(headrace.InvalidArgumentError, match=r"key\.json") as caught:
        store.write({"id": [0]}, {"fs.gs.auth.service.account.json.keyfile": tmp_path / "key.json"})
    assert "hunter2" not in str(caught.value)


@only("azure")
@pytest.mark.parametrize("kind", ["ClientCreds", "WorkloadIdentity", "Msi"])
def test_signing_in_to_azure(store, tmp_path, kind):
    def check(request, form):
        if kind == "Msi":
            return (request.headers["Metadata"], form["resource"]) == ("true", resource)
        proof = {"ClientCreds": "client_secret", "WorkloadIdentity": "client_assertion"}[kind]
        return (form["client_id"], form[proof], form["scope"]) == (
            "id",
            "a&b",
            f"{resource}.default",
        )

    def use(request):
        """Azurite takes tokens only over TLS, so a signature stands for one that has passed."""
        del request.headers["Authorization"]
        request.target += ("&" if "?" in request.target else "?") + account_signature()
        return store.serve(request)

    resource = "https://storage.azure.com/"
    (tmp_path / "assertion").write_text("a&b\n")
    values = {
        "ClientCreds": {"client.secret": "a&b", "client.endpoint": f"{store.url}/t/v2.0/token"},
        "WorkloadIdentity": {
            "token.file": tmp_path / "assertion",
            "msi.tenant": "t",
            "msi.authority": store.url,
        },
        "Msi": {"msi.endpoint": f"{store.url}/identity/token"},
    }[kind]
    store.options |= {
        "fs.azure.account.auth.type": "OAuth",
        "fs.azure.account.oauth.provider.type": f"azurebfs.oauth2.{kind}TokenProvider",
        "fs.azure.account.oauth2.client.id": "id",
        **{f"fs.azure.account.oauth2.{key}": value for key, value in values.items()},
    }
    TokenService(store, check, use).assert_renews(store)


@only("azure")
def test_a_shared_access_signature(store):
    key = f"fs.azure.sas.{store.container}.{ACCOUNT}.blob.core.windows.net"
    store.options = without(store.options, "account.key") | {key: "?" + account_signature()}
    store.write({"id": [0]})
    assert store.ids() == [0]


@only("azure")
def test_azures_credentials_go_to_no_host_that_a_uri_names(store):
    requests = as_forward_proxy(store)
    options = {"fs.azure.sas.fixed.token": "sig=hunter2", "headrace.http.proxy": store.url}
    with pytest.raises(headrace.InvalidArgumentError, match=r"azure\.endpoint"):
        headrace.open_table("abfs://lake@account.elsewhere.test/t", storage_options=options)
    assert requests == []


@only("s3")
def test_a_region_that_only_the_body_names(store, monkeypatch):
    def answer(request):
        reply = store.serve(request)
        reply.headers = [pair for pair in reply.headers if "bucket-region" not in pair[0].lower()]
        return reply

    monkeypatch.setenv("AWS_REGION", "us-east-2")
    store.options, store.answer = without(store.options, "region"), answer
    store.write({"id": [0]})
    assert store.ids() == [0]
