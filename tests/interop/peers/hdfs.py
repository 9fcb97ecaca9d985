"""Hadoop's mini cluster on loopback: two name nodes and three data nodes."""

import contextlib
import http.client
import itertools
import shutil
import threading
from urllib.parse import parse_qsl, unquote, urlsplit

from .process import OracleProcess, peers_directory, require
from .proxy import Proxy, Reply


class Hdfs(OracleProcess):
    """Its methods go through Hadoop's own client, and take URIs such as `hdfs://lake/a`."""

    uri = "hdfs://lake"

    def __init__(self, scratch):
        home = peers_directory() / "hdfs"
        require(shutil.which("java"), "java", "install a JDK, 17 or later")
        require((home / "classes/.built").exists(), "HDFS")
        command = [
            "java",
            f"-Djava.io.tmpdir={scratch}",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",
            "-cp",
            f"{home}/classes:{home}/lib/*",
            "Cluster",
            scratch / "data",
        ]
        super().__init__(command, scratch)
        self._numbers = itertools.count()
        self.options = self._call("settings", "")
        """Hadoop's settings for a client, which are both Java's and ours."""

    def new_warehouse(self):
        return f"{self.uri}/warehouse{next(self._numbers)}"

    def address(self, kind, standby=False):
        """Returns the "rpc" or "http" address of the active name node, or of the other."""
        index = self._call("active", "") ^ standby
        return self.options[f"dfs.namenode.{kind}-address.lake.nn{index}"]

    def fail_over(self):
        self._call("fail_over", "")

    def erasure_code(self, directory):
        self._call("erasure_code", self._inner(directory))

    def tree(self, directory):
        """Describes all that is below, by URI; Cluster.java lists the keys."""
        found = self._call("tree", self._inner(directory))
        return {self.uri + path: entry for path, entry in found.items()}

    def files(self, directory):
        return sorted(path for path, entry in self.tree(directory).items() if entry["is_file"])

    def _inner(self, uri):
        return uri.removeprefix(self.uri + "/")


class HdfsProxy(Proxy):
    """Stands between Headrace and every node, as the proxy that its `options` name."""

    def __init__(self, hdfs):
        super().__init__(None)
        self.options = hdfs.options | {"headrace.http.proxy": self.url}

    def forward(self, request):
        url = urlsplit(request.target)
        connection = http.client.HTTPConnection(url.netloc, timeout=60)
        try:
            connection.request(request.method, f"{url.path}?{url.query}", request.body)
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        headers = [pair for pair in response.getheaders() if pair[0].lower() == "location"]
        return Reply(response.status, [*headers, ("Content-Length", str(len(body)))], body)


class HttpsRelays(contextlib.ExitStack):
    """Gives each node a port that speaks only TLS, and redirects clients to those ports."""

    def __init__(self, authority):
        super().__init__()
        self._authority, self._addresses, self._lock = authority, {}, threading.Lock()
        self.requests = []

    def address_for(self, http_address):
        with self._lock:
            if http_address not in self._addresses:
                relay = Proxy(http_address)
                relay.answer = lambda request: self._forward(relay, request)
                self._addresses[http_address] = urlsplit(self._authority.secure(relay)).netloc
                self.enter_context(relay)
            return self._addresses[http_address]

    def _forward(self, relay, request):
        self.requests.append(request)
        reply = relay.forward(request)
        if reply.status != 307:
            return reply
        url = urlsplit(dict(reply.headers)["Location"])
        location = url._replace(scheme="https", netloc=self.address_for(url.netloc)).geturl()
        return Reply(307, [("Location", location), ("Content-Length", "0")], b"")


def parameters(request):
    return dict(parse_qsl(urlsplit(request.target).query))


def path_of(request):
    return unquote(urlsplit(request.target).path).removeprefix("/webhdfs/v1")


def is_for_data_node(request):
    return "namenoderpcaddress" in parameters(request)
