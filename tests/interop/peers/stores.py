"""Each object store behind a proxy, whose `answer` a test can replace.

S3 is MinIO and Azure is Azurite. OSS and GCS have no faithful emulator, so their proxies answer as
their documents say, and keep the objects in MinIO. MinIO ignores the condition of a delete, so the
proxies heed that too.
"""

import hashlib
import zlib
from base64 import b64encode
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from alibabacloud_oss_v2.signer.v4 import SignerV4
from alibabacloud_oss_v2.types import Credentials, HttpRequest, SigningContext

import headrace

from .azurite import ACCOUNT, ACCOUNT_KEY
from .minio import signed
from .proxy import Proxy, Request, failure

OSS_KEY_ID, OSS_SECRET, OSS_REGION = "oss-key-id", "oss/secret+key", "cn-hangzhou"
GCS_TOKEN = "ya29.interop-token"


class Store(Proxy):
    """`serve` answers as the store does, and `answer` starts as that."""

    expired = failure(401, "InvalidAuthenticationInfo")
    """What the store says to credentials that have expired."""

    def __init__(self, upstream_address, uri):
        super().__init__(upstream_address)
        self.uri = uri
        self.table = f"{uri}/lake/interop.db/table"
        self.answer = self.serve

    def serve(self, request):
        return self.forward(request)

    def write(self, data, more_options=None, **settings):
        options = self.options | (more_options or {})
        return headrace.write(self.table, data, storage_options=options, **settings)

    def open(self, more_options=None):
        return headrace.open_table(self.table, storage_options=self.options | (more_options or {}))

    def ids(self):
        """Returns the ids in a table that is sound. A read alone may use remembered manifests."""
        table = self.open()
        ids = sorted(table.to_arrow()["id"].to_pylist())
        assert table.verify().problems == []
        return ids


class _OnMinio(Store):
    def __init__(self, minio, bucket, scheme):
        super().__init__(minio.address, bucket.uri.replace("s3:", f"{scheme}:"))
        self._minio = minio

    def send(self, method, target, headers, body=b""):
        """Asks MinIO itself."""
        headers = signed(method, self._minio.endpoint + target, headers, body)
        return self.forward(Request(method, target, headers, body))

    def _tag_at(self, target):
        return dict(self.send("HEAD", target, {}).headers).get("ETag")


class S3(_OnMinio):
    expired = failure(400, "ExpiredToken")

    def __init__(self, minio, bucket):
        super().__init__(minio, bucket, "s3")
        self.options = minio.options | {"s3.endpoint": self.url}

    def serve(self, request):
        tag = request.headers.get("If-Match")
        if request.method == "DELETE" and tag and self._tag_at(request.target) not in (tag, None):
            return failure(412, "PreconditionFailed")
        return self.forward(request)


class Azure(Store):
    def __init__(self, azurite):
        self.container = azurite.new_container()
        super().__init__(
            azurite.address, f"abfss://{self.container}@{ACCOUNT}.dfs.core.windows.net"
        )
        self.options = {
            "azure.endpoint": f"{self.url}/{ACCOUNT}",
            f"fs.azure.account.key.{ACCOUNT}.dfs.core.windows.net": ACCOUNT_KEY,
        }


class _OverMinio(_OnMinio):
    def _store(self, request, target, only_if_absent):
        if any(name.lower().startswith("x-amz-") for name in request.headers):
            return failure(400, "InvalidArgument")
        checksum = b64encode(hashlib.md5(request.body).digest()).decode()
        if request.headers.get("Content-MD5", checksum) != checksum:
            return failure(400, "InvalidDigest")
        headers = {"If-None-Match": "*"} if only_if_absent else {}
        if "Range" in request.headers:
            headers["Range"] = request.headers["Range"]
        return self.send(request.method, target, headers, request.body)


class Oss(_OverMinio):
    """Aliyun's own library checks each signature."""

    expired = failure(403, "SecurityTokenExpired")

    def __init__(self, minio, bucket):
        super().__init__(minio, bucket, "oss")
        self.has_versions = False
        self.key_id, self.secret, self.token = OSS_KEY_ID, OSS_SECRET, None
        self.options = {
            "fs.oss.endpoint": self.url,
            "fs.oss.region": OSS_REGION,
            "fs.oss.accessKeyId": OSS_KEY_ID,
            "fs.oss.accessKeySecret": OSS_SECRET,
        }

    def serve(self, request):
        url = urlsplit(request.target)
        host = request.headers["Host"]
        path = f"/{host.partition('.')[0]}{url.path}" if ".oss-" in host else url.path
        if request.headers.get("x-oss-security-token") != self.token:
            return failure(403, "InvalidSecurityToken")
        if request.headers.get("Authorization") != self._authorization(request, path, url.query):
            return failure(403, "SignatureDoesNotMatch")
        if "If-None-Match" in request.headers:
            return failure(400, "NotImplemented")
        forbids = request.headers.get("x-oss-forbid-overwrite") == "true" and not self.has_versions
        reply = self._store(request, f"{path}?{url.query}".removesuffix("?"), forbids)
        return failure(409, "FileAlreadyExists") if reply.status == 412 else reply

    def _authorization(self, request, path, query):
        bucket, _, key = unquote(path[1:]).partition("/")
        time = datetime.strptime(request.headers["x-oss-date"], "%Y%m%dT%H%M%SZ")
        theirs = HttpRequest(request.method, f"http://oss/?{query}", headers=dict(request.headers))
        SignerV4().sign(
            SigningContext(
                product="oss",
                region=OSS_REGION,
                bucket=bucket,
                key=key or None,
                request=theirs,
                credentials=Credentials(self.key_id, self.secret, self.token),
                signing_time=time.replace(tzinfo=UTC),
            )
        )
        return theirs.headers["Authorization"]


class Gcs(_OverMinio):
    def __init__(self, minio, bucket):
        super().__init__(minio, bucket, "gs")
        self.token = GCS_TOKEN
        self.options = {"fs.gs.storage.root.url": self.url, "gcs.access-token": GCS_TOKEN}

    def serve(self, request):
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return failure(401, "AuthenticationRequired")
        generation = request.headers.get("x-goog-if-generation-match")
        if generation not in (None, "0") and generation != _generation(
            self._tag_at(request.target)
        ):
            return failure(412, "PreconditionFailed")
        reply = self._store(request, request.target, only_if_absent=generation == "0")
        if tag := dict(reply.headers).get("ETag"):
            reply.headers.append(("x-goog-generation", _generation(tag)))
        return reply


def _generation(tag):
    return tag and str(zlib.crc32(tag.encode()))


def behind_proxy(kind, fixture):
    """`fixture` gives the value of the fixture that has a name."""
    if kind == "azure":
        return Azure(fixture("azurite"))
    return {"s3": S3, "oss": Oss, "gcs": Gcs}[kind](fixture("minio"), fixture("bucket"))
