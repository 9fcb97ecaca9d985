"""What every object store must do, and tables that Java reads and writes there."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import headrace

from .checks import assert_same_rows
from .peers.azurite import ACCOUNT, ACCOUNT_KEY
from .peers.java import VERSIONS, Java, store_clients
from .peers.process import CatalogTable
from .rows import numbered
from .schemas import define

ODD_TEXTS = ["a/b", "x=1", "50%", "%2F", "a b", " a+b ", "é☃", "a?b#c", "a&b;c", "<'\">", None]


def catalog_of(store):
    return headrace.CatalogFactory.create({"warehouse": f"{store.uri}/lake"} | store.options)


def test_a_catalog(store):
    catalog = catalog_of(store)
    schema = headrace.Schema.from_pyarrow_schema(pa.schema({"id": pa.int64()}))
    catalog.create_database("empty")
    store.write({"id": [0]})
    catalog.create_table("interop.table2", schema)
    assert catalog.list_databases() == ["empty", "interop"]
    with pytest.raises(headrace.DatabaseAlreadyExistException):
        catalog.create_database("empty")
    with pytest.raises(headrace.TableAlreadyExistException):
        catalog.create_table("interop.table", schema)

    catalog.drop_table("interop.table")
    assert catalog.list_tables("interop") == ["table2"]
    catalog.drop_table("interop.table2")
    assert catalog.list_tables("interop") == []
    for name in ("empty", "interop"):
        catalog.drop_database(name)
    assert catalog.list_databases() == []


def test_partition_values_with_odd_characters(store):
    rows = numbered("v", ODD_TEXTS)
    store.write(pa.Table.from_pylist(rows), partition_keys=["v"])
    table = store.open()
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    assert table.verify().problems == []
    assert_same_rows(table.to_arrow().to_pylist(), rows)


def test_a_local_table_with_its_data_in_the_store(store, path):
    options = {
        "data-file.external-paths": f"{store.uri}/cold",
        "data-file.external-paths.strategy": "round-robin",
    }
    headrace.write(path, {"id": [7]}, options=options, storage_options=store.options)
    assert list(path.rglob("data-*")) == []
    table = headrace.open_table(path, storage_options=store.options)
    assert table.to_arrow()["id"].to_pylist() == [7]


def test_a_directory_is_no_source_of_a_blob(store, path):
    catalog_of(store).create_database("empty")
    blob = headrace.BlobDescriptor(f"{store.uri}/lake/empty.db")
    with pytest.raises(headrace.InvalidDataError, match="no regular file"):
        headrace.write(
            path,
            {"id": [0], "b": [blob]},
            options={"headrace.blob-sources": store.uri},
            storage_options=store.options,
        )


def test_a_large_file_goes_in_parts(store):
    sizes = []

    def answer(request):
        sizes.append(len(request.body))
        return store.serve(request)

    values = [random.Random(seed).randbytes(2**20) for seed in range(25)]
    store.answer = answer
    store.write({"id": range(25), "b": values})
    assert sorted(size // 2**20 for size in sizes)[-4:] == [0, 5, 10, 10]
    assert store.open().to_arrow()["b"].to_pylist() == values


def test_a_commit_leaves_no_directory_marker(store):
    put = []

    def answer(request):
        if request.method == "PUT":
            put.append(request)
        return store.serve(request)

    store.answer = answer
    store.write({"id": [0], "v": ["a"]}, partition_keys=["v"])
    store.open().create_tag("first")
    store.open().create_branch("audit", "first")
    assert len(put) > 5
    assert [
        r.target for r in put if r.target.endswith("/") or "hdi_isfolder" in str(r.headers)
    ] == []


def test_racing_commits_are_all_kept(store):
    store.write({"id": [0]})
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda id_: store.write({"id": [id_]}), range(1, 13)))
    assert store.ids() == list(range(13))
    assert store.open().snapshot_manager().get_latest_snapshot().id == 13


@pytest.mark.parametrize("store", ["oss", "gcs"], indirect=True)
def test_a_listing_in_pages(store):
    def answer(request):
        reply = store.serve(request)
        truncated.append(b"<IsTruncated>true" in reply.body)
        return reply

    def in_small_pages(request, target, only_if_absent, original=store._store):
        return original(request, re.sub(r"max-keys=\d+", "max-keys=1", target), only_if_absent)

    truncated = []
    for id_ in range(3):
        store.write({"id": [id_]})
    store._store, store.answer = in_small_pages, answer
    assert store.open().remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    assert store.open().expire_snapshots(retain_max=1).snapshot_count == 2
    assert store.ids() == [0, 1, 2]
    assert any(truncated)


def test_a_missing_bucket_is_named(store):
    elsewhere = re.sub(r"//\w+", "//absent", store.table)
    with pytest.raises(headrace.StorageError, match=r"//absent.*(NoSuchBucket|ContainerNotFound)"):
        headrace.write(elsewhere, {"id": [0]}, storage_options=store.options)


def test_no_error_shows_a_wrong_secret(store):
    secrets = [key for key in store.options if re.search("secret|token|account.key", key, re.I)]
    with pytest.raises(headrace.StorageError, match="the server answered 40") as caught:
        store.write({"id": [0]}, dict.fromkeys(secrets, "hunter22"))
    assert "hunter22" not in str(caught.value)


@pytest.fixture(scope="module")
def java_with_clients(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("java")
    (scratch / "hosts").write_text(f"127.0.0.1 localhost {ACCOUNT}.blob.test\n")
    flags = [f"-Djdk.net.hosts.file={scratch / 'hosts'}"]
    with Java(VERSIONS[-1], scratch, class_path=[store_clients()], jvm_flags=flags) as java:
        yield java


@pytest.mark.parametrize("store", ["s3", "azure"], indirect=True)
def test_java_takes_turns_with_us(store, java_with_clients, request):
    if store.uri.startswith("s3:"):
        options = store.options | {"warehouse": f"{store.uri}/lake"}
    else:
        host = f"{ACCOUNT}.blob.test:{request.getfixturevalue('azurite').port}"
        options = {
            "warehouse": f"wasb://{store.container}@{host}/lake",
            f"fs.azure.account.key.{host}": ACCOUNT_KEY,
        }
    java, rows = java_with_clients, numbered("v", ["a", "b c", "a", "d=é"])
    ours, theirs = CatalogTable(options, "interop.table"), CatalogTable(options, "other.theirs")
    store.write(pa.Table.from_pylist(rows[:2]), partition_keys=["v"])
    java.write(ours, rows[2:3])
    store.write(pa.Table.from_pylist(rows[3:]))
    assert_same_rows(java.read(ours), rows)

    java.create(theirs, define({"v": "STRING"}, ["v"]))
    java.write(theirs, rows[:2])
    catalog = catalog_of(store)
    table = catalog.get_table("other.theirs")
    with table.transaction() as transaction:
        transaction.write(pa.Table.from_pylist(rows[2:]))
    assert table.remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []
    assert_same_rows(table.to_arrow().to_pylist(), rows)
    assert_same_rows(java.read(theirs), rows)

    catalog.create_database("empty")
    catalog.drop_database("other", cascade=True)
    assert sorted(java.ask_catalog(ours, "databases")) == ["empty", "interop"]
