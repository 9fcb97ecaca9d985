"""Tables on a real HDFS, which Java reaches by Hadoop's own client.

HEADRACE_COMMITS_EACH makes the race longer.
"""

import getpass
import hashlib
import os
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import headrace

from .checks import assert_same_rows, ids
from .peers.hdfs import HttpsRelays, is_for_data_node, parameters
from .peers.process import CatalogTable, free_port
from .rows import numbered
from .schemas import define
from .test_manual import ROOT, example

COMMITS_EACH = int(os.environ.get("HEADRACE_COMMITS_EACH", "15"))
ROWS = numbered("v", "abcabc")
ODD_TEXTS = [
    "a/b",
    "x=1",
    "50%",
    "%2F",
    "a b",
    "a+b",
    "é☃😀",
    "a?b#c",
    "a&b;c,d",
    "{a}",
    "1:2",
    None,
]


class Place:
    """Where one table is, for Java and for us."""

    def __init__(self, hdfs):
        self.warehouse = hdfs.new_warehouse()
        self.uri = f"{self.warehouse}/interop.db/table"
        self.options = hdfs.options
        self.for_java = CatalogTable({"warehouse": self.warehouse} | hdfs.options, "interop.table")

    def write(self, rows, storage_options=None, **settings):
        data = pa.Table.from_pylist(rows) if isinstance(rows, list) else rows
        headrace.write(self.uri, data, storage_options=storage_options or self.options, **settings)

    def open(self):
        return headrace.open_table(self.uri, storage_options=self.options)

    def orphans(self):
        return self.open().remove_orphan_files(older_than="0 s", writers_stopped=True).paths


@pytest.fixture
def place(hdfs, monkeypatch):
    """Also hides the user's own Hadoop settings."""
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    monkeypatch.delenv("HADOOP_USER_NAME", raising=False)
    return Place(hdfs)


def assert_holds(java, place, rows):
    assert_same_rows(java.read(place.for_java), rows)
    assert_same_rows(place.open().to_arrow().to_pylist(), rows)
    assert place.open().verify().problems == []


def write_site_file(path, settings):
    entries = (
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items()
    )
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"<configuration>{''.join(entries)}</configuration>")


def test_java_and_we_take_turns(java, place):
    place.write(ROWS[:2], partition_keys=["v"])
    java.write(place.for_java, ROWS[2:4])
    place.write(ROWS[4:])
    assert_holds(java, place, ROWS)


@pytest.mark.parametrize("buckets", ["2", "-1"], ids=["fixed", "dynamic"])
def test_a_keyed_table(newest_java, place, buckets):
    place.write(ROWS, primary_keys=["id"], options={"bucket": buckets})
    place.write(numbered("v", "xyz", start=4))
    place.open().compact()
    assert_holds(newest_java, place, numbered("v", "abcaxyz"))


def test_partition_values_with_odd_characters(newest_java, hdfs, place):
    def directories():
        return {path.partition("/bucket-")[0] for path in hdfs.files(place.uri) if "/v=" in path}

    theirs, ours = numbered("v", ODD_TEXTS), numbered("v", ODD_TEXTS, start=100)
    newest_java.create(place.for_java, define({"v": "STRING"}, ["v"]))
    newest_java.write(place.for_java, theirs)
    of_java = directories()
    place.write(ours)
    assert directories() == of_java
    assert place.orphans() == []
    assert_holds(newest_java, place, theirs + ours)

    place.open().new_batch_write_builder().new_commit().truncate_table()
    place.open().expire_snapshots(retain_max=1)
    assert directories() == set()


def test_a_catalog(newest_java, hdfs, place):
    options = place.for_java.catalog_options | {"warehouse": f"{place.warehouse}/a lake+é"}
    catalog = headrace.CatalogFactory.create(options)
    schema = headrace.Schema.from_pyarrow_schema(pa.Table.from_pylist(ROWS).schema)
    names = [f"t+é&{number:02}" for number in range(23)]  # More than a page.
    catalog.create_database("shop", False)
    for name in names:
        catalog.create_table(f"shop.{name}", schema)
    with pytest.raises(headrace.TableAlreadyExistException):
        catalog.create_table(f"shop.{names[0]}", schema)
    with catalog.get_table(f"shop.{names[0]}").transaction() as transaction:
        transaction.write(pa.Table.from_pylist(ROWS))

    catalog.rename_table(f"shop.{names[0]}", "shop.sales")
    catalog.drop_table(f"shop.{names[1]}")
    sales = CatalogTable(options, "shop.sales")
    assert catalog.list_tables("shop") == ["sales", *names[2:]]
    assert sorted(newest_java.ask_catalog(sales, "tables")) == ["sales", *names[2:]]
    assert_same_rows(newest_java.read(sales), ROWS)
    catalog.drop_database("shop", cascade=True)
    assert catalog.list_databases() == hdfs.files(place.warehouse) == []


def test_an_external_path_keeps_its_spelling(newest_java, hdfs, place):
    external = f"{place.warehouse}/outside"
    options = {
        "data-file.external-paths": external,
        "data-file.external-paths.strategy": "round-robin",
    }
    place.write(ROWS, options=options)
    [split] = place.open().new_read_builder().new_scan().plan().splits()
    assert split.file_paths == hdfs.files(external)
    assert_holds(newest_java, place, ROWS)


def test_a_stored_option_sends_no_rows_to_another_host(hdfs, place, path):
    external = f"{place.warehouse}/outside"
    allowed = {"headrace.blob-sources": external}
    options = {
        "data-file.external-paths": external,
        "data-file.external-paths.strategy": "round-robin",
    }
    for id_ in range(2):
        headrace.write(path, {"id": [id_]}, options=options | allowed, storage_options=hdfs.options)
    table = headrace.open_table(path, storage_options=hdfs.options)
    assert table.copy(allowed).to_arrow()["id"].to_pylist() == [0, 1]

    refusal = r"external-paths' names another host: .*headrace\.blob-sources"
    with pytest.raises(headrace.HeadraceError, match=refusal):
        headrace.write(path, {"id": [2]}, storage_options=hdfs.options)
    with pytest.raises(headrace.HeadraceError, match=r"headrace\.blob-sources"):
        table.compact()
    assert len(hdfs.files(external)) == 2


@pytest.mark.parametrize("root", ["swebhdfs://{active}", "swebhdfs://lake", "hdfs://lake"])
def test_https_under_a_private_authority(newest_java, hdfs, place, authority, root):
    with HttpsRelays(authority) as relays:
        options = {"dfs.ha.namenodes.lake": "nn0,nn1"}
        for node, is_standby in [("nn0", True), ("nn1", False)]:
            address = relays.address_for(hdfs.address("http", is_standby))
            options[f"dfs.namenode.https-address.lake.{node}"] = address
        if root.startswith("hdfs:"):
            options["dfs.http.policy"] = "HTTPS_ONLY"
        uri = place.uri.replace(hdfs.uri, root.format(active=address))
        trusting = options | authority.options

        headrace.write(uri, pa.Table.from_pylist(ROWS[:2]), storage_options=trusting)
        newest_java.write(place.for_java, ROWS[2:])
        table = headrace.open_table(uri, storage_options=trusting)
        assert_same_rows(table.to_arrow().to_pylist(), ROWS)
        of_data_nodes = {parameters(r)["op"] for r in relays.requests if is_for_data_node(r)}
        assert of_data_nodes == {"CREATE", "OPEN"}

        # Trusted connections are open by now, and must not serve a caller without the file.
        relays.requests.clear()
        refusal = r"cannot reach 127\.0\.0\.1:\d+: .*certificate.*'headrace\.http\.ca-file'"
        with pytest.raises(headrace.StorageError, match=refusal):
            headrace.write(uri, pa.Table.from_pylist(ROWS), storage_options=options)
        assert relays.requests == []
    assert_holds(newest_java, place, ROWS)


def large_frame():
    """Makes a file of three pieces."""
    generator = random.Random(1)
    values = [generator.randbytes(2**16) for _ in range(540)]
    digests = [hashlib.md5(value).hexdigest() for value in values]
    return pa.table({"id": range(len(values)), "v": values, "digest": digests})


def assert_holds_large_frame(java, place):
    """Java decodes `digest` from where the footer says it is, behind all the other bytes."""
    frame = large_frame()
    assert place.open().to_arrow().equals(frame)
    found = java.read(place.for_java, columns=["id", "digest"])
    assert_same_rows(found, frame.drop_columns("v").to_pylist())
    assert place.open().verify().problems == []


@pytest.mark.parametrize("is_erasure_coded", [False, True], ids=["replicated", "erasure-coded"])
def test_a_large_file(newest_java, hdfs, place, is_erasure_coded):
    if is_erasure_coded:
        hdfs.erasure_code(place.warehouse)
    place.write(large_frame(), place.options | {"dfs.blocksize": "10m"})
    [file] = [entry for path, entry in hdfs.tree(place.uri).items() if "/bucket-0/" in path]
    assert file["size"] > 32 * 2**20
    assert (file["block_size"], file["is_erasure_coded"]) == (10 * 2**20, is_erasure_coded)
    assert_holds_large_frame(newest_java, place)


def test_java_and_we_race(newest_java, place):
    def write_each(rows):
        for row in rows:
            place.write([row])

    rows = [{"id": id_} for id_ in range(3 * COMMITS_EACH)]
    newest_java.create(place.for_java, define({}, options={"commit.max-retries": "1000"}))
    with ThreadPoolExecutor(3) as threads:
        racers = [threads.submit(write_each, rows[start::3]) for start in (0, 1)]
        racers.append(threads.submit(newest_java.write_each, place.for_java, rows[2::3]))
        for racer in racers:
            racer.result()
    assert_holds(newest_java, place, rows)
    assert place.open().snapshot_manager().get_latest_snapshot().id == len(rows)


def test_a_writer_goes_on_through_failovers(newest_java, hdfs, place):
    place.write(ROWS[:2])
    hdfs.fail_over()
    with place.open().transaction() as transaction:
        transaction.write(pa.Table.from_pylist(ROWS[2:]))
        hdfs.fail_over()
    assert_holds(newest_java, place, ROWS)


def test_a_name_node_that_is_down_is_passed_over(newest_java, hdfs, place):
    options = {
        "dfs.ha.namenodes.lake": "down, standby, active",
        "dfs.namenode.http-address.lake.down": f"127.0.0.1:{free_port()}",
        "dfs.namenode.http-address.lake.standby": hdfs.address("http", standby=True),
        "dfs.namenode.http-address.lake.active": hdfs.address("http"),
    }
    place.write(ROWS, options)
    assert_holds(newest_java, place, ROWS)


def test_the_ways_to_name_a_cluster(hdfs, place):
    rpc, web = hdfs.address("rpc"), hdfs.address("http")
    any_host = "0.0.0.0:" + web.partition(":")[2]
    ways = [
        (f"hdfs://{rpc}", hdfs.options),
        (f"hdfs://{rpc}", {"dfs.namenode.http-address": web}),
        (f"hdfs://{rpc}", {"hadoop.dfs.namenode.http-address": any_host}),
        ("hdfs://single", {"hdfs.config.dfs.namenode.http-address.single": web}),
        (f"webhdfs://{web}", {}),
        ("webhdfs://lake", hdfs.options),
    ]
    for id_, (root, options) in enumerate(ways):
        headrace.write(place.uri.replace(hdfs.uri, root), {"id": [id_]}, storage_options=options)
    assert sorted(ids(place.open().to_arrow().to_pylist())) == list(range(len(ways)))


def test_files_are_made_as_the_settings_say(hdfs, place, monkeypatch, tmp_path):
    def made(name, options):
        database = f"{place.warehouse}{name}/shop.db"
        headrace.write(f"{database}/t", {"id": [1]}, storage_options=options)
        files = [entry for entry in hdfs.tree(database).values() if entry["is_file"]]
        [attributes] = {(file["owner"], file["mode"], file["replication"]) for file in files}
        return attributes

    assert made("a", hdfs.options) == (getpass.getuser(), 0o644, 1)
    write_site_file(
        tmp_path / "all/hdfs-site.xml", hdfs.options | {"dfs.replication": "${n}", "n": 2}
    )
    write_site_file(tmp_path / "own/core-site.xml", {"fs.permissions.umask-mode": "007", "n": 3})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "all"))
    monkeypatch.setenv("HADOOP_USER_NAME", "ada")
    assert made("b", {}) == ("ada", 0o644, 2)
    own = {"hadoop-conf-dir": str(tmp_path / "own"), "hadoop.user.name": "bob"}
    assert made("c", own) == ("bob", 0o660, 3)
    assert made("d", own | {"dfs.replication": "1"}) == ("bob", 0o660, 1)


def test_a_user_without_permission_is_told_so(hdfs, place):
    as_ada = place.for_java.catalog_options | {"hadoop.user.name": "ada"}
    headrace.CatalogFactory.create(as_ada).create_database("interop", False)
    place.write(ROWS, place.options | {"hadoop.user.name": "ada"})
    before = hdfs.files(place.uri)
    with pytest.raises(headrace.StorageError, match=r"table/.*Permission denied: user=bob"):
        place.write(ROWS, place.options | {"hadoop.user.name": "bob"})
    assert hdfs.files(place.uri) == before


def test_the_manuals_examples_run(hdfs, place, command, monkeypatch, tmp_path):
    shell, python = (example("docs/storage.md", kind, "hdfs://") for kind in ("sh", "python"))
    for index in (0, 1):
        address = hdfs.options[f"dfs.namenode.http-address.lake.nn{index}"]
        python = python.replace(f"master{index}:9870", address)
    exec(python, {})
    assert hdfs.files("hdfs://lake/shop.db/visits/snapshot")

    write_site_file(tmp_path / "hdfs-site.xml", hdfs.options)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(command.parent), prepend=os.pathsep)
    printed = subprocess.check_output(["bash", "-ec", shell], cwd=ROOT, text=True)
    assert "Dresden" in printed
    assert hdfs.files("hdfs://lake/warehouse/shop.db/orders/snapshot")
