import contextlib
import functools
import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from .peers import stores
from .peers.azurite import Azurite
from .peers.hdfs import Hdfs
from .peers.hive import MAJOR_VERSIONS, Metastore
from .peers.java import VERSIONS, ZONE, Java
from .peers.minio import Minio
from .peers.ours import Headrace
from .peers.pypaimon import Pypaimon
from .peers.ray_cluster import local_cluster
from .peers.rest import RestProxy, RestServer
from .peers.spark import Spark
from .peers.tls import Authority


@pytest.fixture(scope="session")
def java_of(tmp_path_factory):
    """Returns a function that gives the oracle for a release and a zone, starting it only once."""
    with contextlib.ExitStack() as running:

        @functools.cache
        def start(version, zone):
            return running.enter_context(Java(version, tmp_path_factory.mktemp("java"), zone))

        yield start


@pytest.fixture(scope="session", params=VERSIONS, ids="java-{}".format)
def java(request, java_of):
    return java_of(request.param, ZONE)


@pytest.fixture(scope="session")
def newest_java(java_of):
    return java_of(VERSIONS[0], ZONE)


@pytest.fixture(scope="session")
def oldest_java(java_of):
    return java_of(VERSIONS[-1], ZONE)


@pytest.fixture(scope="session")
def pypaimon(tmp_path_factory):
    with Pypaimon(tmp_path_factory.mktemp("pypaimon")) as peer:
        yield peer


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    with Spark(tmp_path_factory.mktemp("spark")) as peer:
        yield peer


@pytest.fixture(scope="session")
def ours():
    return Headrace()


@pytest.fixture(scope="session", params=[*(f"java-{v}" for v in VERSIONS), "pypaimon"])
def peer(request, java_of):
    """Each of the other implementations."""
    return _peer_named(request, java_of)


@pytest.fixture(scope="session", params=[f"java-{VERSIONS[0]}", "pypaimon"])
def recent_peer(request, java_of):
    """Each of those that have the features of Paimon 2."""
    return _peer_named(request, java_of)


def _peer_named(request, java_of):
    if request.param == "pypaimon":
        return request.getfixturevalue("pypaimon")
    return java_of(request.param.removeprefix("java-"), ZONE)


@pytest.fixture(scope="session")
def new_table(tmp_path_factory):
    """Returns a function with which a peer creates a table and commits each batch of rows."""
    database = tmp_path_factory.mktemp("warehouse") / "interop.db"
    numbers = itertools.count()

    def create(peer, schema, *batches):
        table = database / f"table{next(numbers)}"
        peer.create(table, schema)
        for batch in batches:
            peer.write(table, batch)
        return table

    return create


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    with Hdfs(tmp_path_factory.mktemp("hdfs")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    with Azurite(tmp_path_factory.mktemp("azurite")) as server:
        yield server


@pytest.fixture(params=["s3", "oss", "gcs", "azure"])
def store(request):
    """Each object store, empty and behind a proxy. A test picks some with `indirect=True`."""
    with stores.behind_proxy(request.param, request.getfixturevalue) as proxy:
        yield proxy


@pytest.fixture(scope="session")
def rest(tmp_path_factory):
    with RestServer(tmp_path_factory.mktemp("rest")) as server:
        yield server


@pytest.fixture
def rest_proxy(rest):
    with RestProxy(rest) as running:
        yield running


@pytest.fixture(scope="session")
def hive_of(tmp_path_factory):
    """Returns a function that starts a metastore, and a release of Java for it, only once."""
    with contextlib.ExitStack() as running:

        @functools.cache
        def start(major_version):
            hive = running.enter_context(Metastore(major_version, tmp_path_factory.mktemp("hive")))
            version = VERSIONS[MAJOR_VERSIONS.index(major_version)]
            java = Java(version, tmp_path_factory.mktemp("java"), class_path=hive.client_class_path)
            return hive, running.enter_context(java)

        yield start


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor()
    yield pool
    pool.shutdown(wait=False)


@pytest.fixture(scope="module")
def ray_cluster():
    with local_cluster(node_count=2, cpus_per_node=2) as cluster:
        yield cluster


@pytest.fixture
def bucket(minio, monkeypatch, tmp_path):
    """Returns a new bucket, and hides the user's own AWS settings from every client."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "aws-config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "aws-credentials"))
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio.endpoint)
    monkeypatch.setenv("AWS_REGION", minio.options["s3.region"])
    return minio.new_bucket()
