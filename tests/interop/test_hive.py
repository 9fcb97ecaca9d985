"""The Hive catalog beside Java's, on real metastores."""

import contextlib
import functools
import itertools
import json
import multiprocessing
import time
from pathlib import Path

import pyarrow as pa
import pytest

import headrace
from headrace import SchemaChange

from . import samples
from .checks import assert_same_rows, ids
from .peers.hive import MAJOR_VERSIONS, Metastore
from .peers.java import VERSIONS, Java, store_clients
from .peers.process import CatalogTable, free_port
from .peers.wire import Fault, Wire
from .rows import to_arrow
from .schemas import define, define_keyed
from .test_manual import example, replaced

IN_METASTORE = {"metastore.partitioned-table": "true"}
STATIC_OVERWRITE = {"dynamic-partition-overwrite": "false"}
ANY_TYPE_CHANGE = {"hive.metastore.disallow.incompatible.col.type.changes": "false"}

on_hive_4 = pytest.mark.parametrize("hive", ["4"], indirect=True)


@pytest.fixture(params=MAJOR_VERSIONS, ids="hive-{}".format)
def hive(request, hive_of):
    return hive_of(request.param)[0]


@pytest.fixture
def java(hive, hive_of):
    return hive_of(hive.major_version)[1]


class Shop:
    """A database of its own in a shared metastore."""

    def __init__(self, hive, warehouse, options=None):
        self.hive, self.database = hive, hive.new_database_name()
        own = {"metastore": "hive", "uri": hive.uri, "warehouse": warehouse, "lock.enabled": "true"}
        self.options = own | (options or {})
        hive.databases()
        self.catalog = self.open()
        self.catalog.create_database(self.database)

    def __getitem__(self, table):
        return f"{self.database}.{table}"

    def open(self, options=None):
        return headrace.CatalogFactory.create(self.options | (options or {}))

    def for_java(self, table, options=None):
        return CatalogTable(self.options | (options or {}), self[table])

    def create(self, table, options=None, catalog=None):
        columns = pa.schema([pa.field("id", pa.int64(), False), pa.field("day", pa.string())])
        schema = headrace.Schema.from_pyarrow_schema(columns, ["day"], options=options)
        (catalog or self.catalog).create_table(self[table], schema)
        return self.table(table)

    def table(self, table):
        return self.catalog.get_table(self[table])

    def ids(self, table):
        return sorted(self.table(table).to_arrow()["id"].to_pylist())

    def days(self, table):
        return sorted(partition["values"][0] for partition in self.hive.partitions(self[table]))

    def columns(self, table):
        return [column["name"] for column in self.hive.table(self[table])["sd"]["cols"]]

    def locks(self):
        return self.hive.locks(self["any"])

    def directory(self, table):
        return Path(self.options["warehouse"].removeprefix("file:"), f"{self.database}.db", table)


@pytest.fixture
def shop(hive, tmp_path):
    return Shop(hive, f"file:{tmp_path}")


@pytest.fixture
def wire(hive):
    with Wire(hive.port) as running:
        yield running


def through(wire):
    return {"uri": f"thrift://127.0.0.1:{wire.port}"}


def method_of(request):
    if request.startswith(b"\x80\x01\0\x01"):
        return request[8 : 8 + int.from_bytes(request[4:8])].decode()
    return None


def add(table, id_, day="mon"):
    with table.transaction() as tx:
        tx.write({"id": [id_], "day": [day]})


def wait_for(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def comparable(description, table):
    """Blanks what must differ between two tables of one schema, or two of their partitions."""
    text = json.dumps(description).replace(table, "TABLE")
    varying = ("createTime", "lastAccessTime", "id", "transient_lastDdlTime", "totalSize")
    return json.loads(text, object_hook=lambda o: {k: o[k] for k in o.keys() - varying})


def assert_registered_alike(shop):
    theirs, ours = (
        comparable([shop.hive.table(shop[name]), *shop.hive.partitions(shop[name])], name)
        for name in ("their_table", "our_table")
    )
    for description in theirs[0], ours[0]:  # Of the files that happen to be there.
        description["parameters"].pop("numFiles", None)
    assert ours == theirs


def create_both(shop, java, schema):
    java.create(shop.for_java("their_table"), schema)
    shop.catalog.create_table(shop["our_table"], shop.table("their_table").schema())


def test_every_type_is_registered_as_by_java_and_read_by_it(shop, java):
    schema = define_keyed(java.every_type | {"Mixed": "CHAR(300)"}, options={"bucket": "1"})
    schema["comment"] = "All of them"
    schema["fields"][1]["description"] = "Yes or no"
    create_both(shop, java, schema)
    assert_registered_alike(shop)

    rows = samples.rows(schema, range(3))
    headrace.write(shop["our_table"], to_arrow(rows, schema), catalog=shop.catalog)
    columns = ["id", "string", "decimal38", "deep"]
    found = java.read(shop.for_java("our_table"), columns=columns)
    assert_same_rows(found, [{name: row[name] for name in columns} for row in rows])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"table.type": "external", "sync-all-properties": "false"},
        {"location-in-properties": "true"},
    ],
    ids=["managed", "external", "in-properties"],
)
def test_partitions_and_schema_changes_are_kept_as_by_java(hive, java, tmp_path, options):
    shop = Shop(hive, f"file:{tmp_path}", options)
    own = {"hive.team": "sales", "owner": "me", "data-file.path-directory": "data"}
    columns = {"day": "STRING", "n": "INT", "hour": "INT"}
    create_both(shop, java, define(columns, ["hour", "day"], IN_METASTORE | own))
    days = ["mon", "a/b=c%d é", None, " "]
    rows = [{"id": i, "day": day, "n": i, "hour": i % 2} for i, day in enumerate(days)]
    java.write(shop.for_java("their_table"), rows)
    headrace.write(shop["our_table"], pa.Table.from_pylist(rows), catalog=shop.catalog)
    assert len(hive.partitions(shop["our_table"])) == len(rows)
    assert_registered_alike(shop)

    changes = ("add", "note", "STRING"), ("type", "n", "BIGINT"), ("unset", "owner")
    java.alter(shop.for_java("their_table"), *changes, ("set", "hive.team", "stock"))
    shop.table("our_table").alter(
        [
            SchemaChange.add_column("note", headrace.AtomicType("STRING")),
            SchemaChange.update_column_type("n", headrace.AtomicType("BIGINT")),
            SchemaChange.remove_option("owner"),
            SchemaChange.set_option("hive.team", "stock"),
        ]
    )
    assert_registered_alike(shop)

    late = {"id": 9, "day": "tue", "n": 1 << 40, "hour": 5, "note": "late"}
    java.write(shop.for_java("our_table"), [late])
    headrace.write(shop["their_table"], pa.Table.from_pylist([late]), catalog=shop.catalog)
    expected = [*(row | {"note": None} for row in rows), late]
    for name in "their_table", "our_table":
        assert_same_rows(java.read(shop.for_java(name)), expected)
        assert_same_rows(shop.table(name).to_arrow().to_pylist(), expected)
    assert_registered_alike(shop)


def test_a_partition_is_there_while_any_branch_has_files_in_it(shop):
    expiring = {"partition.expiration-time": "1 d", "partition.timestamp-formatter": "yyyy-MM-dd"}
    table = shop.create("t", IN_METASTORE | STATIC_OVERWRITE | expiring)
    old, kept, dropped, new = "2001-01-01", "2991-01-01", "2992-01-01", "2993-01-01"
    add(table, 1, kept)
    table.create_tag("first")
    table.create_branch("audit", "first")
    add(table, 2, old), add(table, 3, dropped)
    assert shop.days("t") == [old, kept, dropped]

    shop.catalog.drop_partitions(shop["t"], [{"day": kept}, {"day": dropped}])
    assert (shop.ids("t"), shop.days("t")) == ([2], [old, kept])
    table.rollback_to(3)
    assert shop.days("t") == [old, kept, dropped]
    table.maintain()
    assert shop.days("t") == [kept, dropped]
    rows = {"id": [4], "day": [new]}
    headrace.write(shop["t"], rows, catalog=shop.catalog, mode="overwrite")
    assert (shop.ids("t"), shop.days("t")) == ([4], [kept, new])
    shop.catalog.drop_partitions(shop["t$branch_audit"], [{"day": kept}])
    assert shop.days("t") == [new]


@on_hive_4
def test_a_partition_that_is_filled_while_it_is_dropped_stays(shop, wire):
    table = shop.create("t", IN_METASTORE)
    add(table, 1)
    wire.judge = lambda request: add(table, 2) if method_of(request) == "drop_partition" else None
    shop.open(through(wire)).drop_partitions(shop["t"], [{"day": "mon"}])
    assert (shop.ids("t"), shop.days("t")) == ([2], ["mon"])


@on_hive_4
def test_such_a_table_is_not_written_by_its_path(shop):
    add(shop.create("t", IN_METASTORE), 1)
    by_path = headrace.open_table(shop.directory("t"))
    assert by_path.to_arrow().num_rows == 1
    with pytest.raises(headrace.UnsupportedError, match="only through the catalog"):
        add(by_path, 2)
    with pytest.raises(headrace.InvalidArgumentError, match="cannot be overridden"):
        by_path.copy({"metastore.partitioned-table": "false"})


@on_hive_4
def test_tags_that_are_partitions_are_left_to_java(shop, java):
    theirs = shop.for_java("t")
    java.create(theirs, define({"day": "STRING"}, options={"metastore.tag-to-partition": "tag"}))
    java.write(theirs, [{"id": 1, "day": "mon"}])
    java.create_tag(theirs, "first", 1)
    table = shop.table("t")
    for change in (
        lambda: add(table, 2),
        lambda: table.create_tag("second"),
        lambda: table.delete_tag("first"),
    ):
        with pytest.raises(headrace.UnsupportedError, match=r"metastore\.tag-to-partition"):
            change()
    assert (shop.ids("t"), table.list_tags(), shop.days("t")) == ([1], ["first"], ["first"])


def test_a_change_that_hive_refuses_changes_nothing(shop):
    headrace.write(shop["t"], {"id": [1], "name": ["a"], "n": [2]}, catalog=shop.catalog)
    before = shop.hive.table(shop["t"])
    for change, message in (
        (SchemaChange.drop_column("name"), "incompatible"),
        (SchemaChange.add_column("NAME", headrace.AtomicType("INT")), "only in case"),
    ):
        with pytest.raises(headrace.HeadraceError, match=message):
            shop.table("t").alter([change])
    assert shop.table("t").field_names == ["id", "name", "n"]
    assert shop.hive.table(shop["t"]) == before

    heeds_clients = shop.hive.major_version != "2"
    refusal = pytest.raises(headrace.StorageError, match="incompatible")
    with contextlib.nullcontext() if heeds_clients else refusal:
        shop.open(ANY_TYPE_CHANGE).alter_table(shop["t"], [SchemaChange.drop_column("name")])
    assert shop.columns("t") == shop.table("t").field_names
    assert ("name" in shop.columns("t")) != heeds_clients

    with pytest.raises(headrace.UnsupportedError, match="partition keys"):
        shop.create("by_day").alter([SchemaChange.set_option(*IN_METASTORE, "true")])


@on_hive_4
def test_the_loser_of_two_schema_changes_leaves_no_trace(shop, wire):
    table, rivals = shop.create("t"), [SchemaChange.add_column("a", headrace.AtomicType("INT"))]
    unlocked = {"lock.enabled": "false"} | ANY_TYPE_CHANGE

    def let_the_rival_win(request):
        if method_of(request) == "alter_table_with_environment_context" and rivals:
            shop.open(unlocked).alter_table(shop["t"], [rivals.pop()])

    wire.judge = let_the_rival_win
    rows = {"id": [1], "day": ["mon"], "b": [2]}
    with pytest.raises(headrace.CommitConflictError):
        headrace.write(
            shop["t"], rows, catalog=shop.open(through(wire) | unlocked), add_columns=True
        )
    assert shop.columns("t") == shop.table("t").field_names == [*table.field_names, "a"]


@on_hive_4
def test_no_table_option_moves_a_table_or_has_its_files_deleted(shop, tmp_path):
    options = {"external": "true", "paimon_location": f"file:{tmp_path}/elsewhere"}
    options |= {"TRANSLATED_TO_EXTERNAL": "TRUE", "external.table.purge": "TRUE"}
    add(shop.create("t", options), 1)
    shop.catalog.drop_table(shop["t"])
    assert headrace.open_table(shop.directory("t")).to_arrow().num_rows == 1
    with pytest.raises(headrace.UnsupportedError, match="option 'path'"):
        shop.create("u", {"path": f"file:{tmp_path}/elsewhere"})


def test_a_managed_tables_files_follow_its_name(shop, java):
    stale = shop.create("first", IN_METASTORE)
    add(stale, 1)
    shop.catalog.rename_table(shop["first"], shop["Second"])
    with pytest.raises(headrace.HeadraceError):
        add(stale, 5)
    java.write(shop.for_java("second"), [{"id": 2, "day": "tue"}])
    java.ask_catalog(shop.for_java("second"), "rename", to=shop["third"])
    add(shop.catalog.get_table(shop["THIRD"].upper()), 3, "wed")

    assert shop.catalog.list_tables(shop.database) == ["third"]
    assert sorted(ids(java.read(shop.for_java("third")))) == [1, 2, 3]
    assert [partition["sd"]["location"] for partition in shop.hive.partitions(shop["third"])] == [
        f"file:{shop.directory('third')}/day={day}" for day in ("mon", "tue", "wed")
    ]
    shop.catalog.drop_table(shop["third"])
    assert java.ask_catalog(shop.for_java("third"), "tables") == []
    assert not shop.directory("third").exists()


@pytest.mark.parametrize("option", [{"table.type": "external"}, {"location-in-properties": "true"}])
def test_other_tables_files_stay_where_they_are(hive, java, tmp_path, option):
    shop = Shop(hive, f"file:{tmp_path}", option)
    stale = shop.create("first")
    shop.catalog.rename_table(shop["first"], shop["second"])
    with pytest.raises(headrace.InvalidStateError, match=f"where the table '{shop['second']}' is"):
        shop.create("first")
    with pytest.raises(headrace.TableNotExistException):
        add(stale, 1)
    add(shop.table("second"), 2)
    assert ids(java.read(shop.for_java("second"))) == [2]

    shop.catalog.drop_database(shop.database, cascade=True)
    assert shop.database not in hive.databases()
    assert (shop.directory("first") / "snapshot").exists() == ("table.type" in option)


def test_a_new_table_keeps_out_of_a_directory_with_anothers_plain_files(hive, tmp_path):
    shop = Shop(hive, f"file:{tmp_path}", {"table.type": "external"})
    shop.create("first")
    shop.catalog.rename_table(shop["first"], shop["second"])
    (shop.directory("first") / "schema").rename(shop.directory("first") / "day=mon")
    with pytest.raises(headrace.InvalidStateError, match=f"where the table '{shop['second']}' is"):
        shop.create("first")


def test_a_new_table_keeps_out_of_the_directory_of_one_in_another_database(hive, tmp_path):
    shop = Shop(hive, f"file:{tmp_path}", {"table.type": "external"})
    shop.create("first")
    shop.catalog.create_database(f"{shop.database}_b")
    shop.catalog.rename_table(shop["first"], f"{shop.database}_b.first")
    with pytest.raises(headrace.InvalidStateError, match=r"where the table '\w+_b\.first' is"):
        shop.create("first")


def test_a_database_has_its_properties_and_location(shop, java, tmp_path):
    name, location = f"{shop.database}_b", f"file:{tmp_path}/elsewhere"
    properties = {"comment": "Ours", "owner": "me", "location": location, "team": "sales"}
    shop.catalog.create_database(name.upper(), properties=properties)
    theirs = CatalogTable(shop.options, f"{name}.t")
    assert java.ask_catalog(theirs, "database_properties") == properties
    assert shop.catalog.get_database(name).options == properties
    assert shop.catalog.list_databases() == sorted(shop.hive.databases())

    without_warehouse = {"metastore": "hive", "uri": shop.hive.uri}
    headrace.write(f"{name}.t", {"id": [1]}, catalog=without_warehouse)
    assert java.ask_catalog(theirs, "location") == f"{location}/t"
    with pytest.raises(headrace.DatabaseAlreadyExistException):
        shop.catalog.create_database(name)
    with pytest.raises(headrace.DatabaseNotEmptyException):
        shop.catalog.drop_database(name)
    shop.catalog.drop_database(name, cascade=True)
    assert not (tmp_path / "elsewhere").exists()
    with pytest.raises(headrace.DatabaseNotExistException):
        shop.catalog.list_tables(name)
    for bad_name in "a-b", f"@hive#{shop.database}":
        with pytest.raises(headrace.InvalidArgumentError, match="cannot be"):
            shop.catalog.create_database(bad_name)


def test_a_table_that_is_not_paimons_is_left_alone(shop):
    shop.hive.create_plain_table(shop["plain"])
    shop.create("t")
    before, catalog = shop.hive.table(shop["plain"]), shop.catalog
    for call in (
        lambda: catalog.get_table(shop["plain"]),
        lambda: catalog.drop_table(shop["plain"]),
        lambda: catalog.rename_table(shop["plain"], shop["other"]),
        lambda: catalog.rename_table(shop["t"], shop["plain"]),
        lambda: catalog.drop_database(shop.database, cascade=True),
        lambda: shop.create("plain"),
        lambda: headrace.write(shop["plain"], {"line": ["a"]}, catalog=catalog),
    ):
        with pytest.raises(headrace.HeadraceError, match="not Paimon's"):
            call()
    assert catalog.list_tables(shop.database) == ["t"]
    assert shop.hive.table(shop["plain"]) == before
    assert not (shop.directory("plain") / "schema").exists()


def fault_at(wire, number, fault, lasts):
    """Returns the list of calls, of which the one with that number, or all from it on, fail."""
    calls = []

    def judge(request):
        calls.append(method_of(request))
        return fault if len(calls) == number or (lasts and len(calls) > number) else None

    wire.judge = judge
    return calls


@pytest.mark.parametrize(
    ("hive", "fault"), [("2", Fault.LOSE_REQUEST), ("4", Fault.LOSE_ANSWER)], indirect=["hive"]
)
def test_one_cut_at_any_call_is_mended(shop, wire, fault):
    """Each round goes through all that a catalog does, with the cut one call later."""
    catalog, cut = shop.open(through(wire)), set()
    catalog.list_databases()
    for number in itertools.count(1):
        calls, name = fault_at(wire, number, fault, lasts=False), f"t{number}"
        for step in (
            functools.partial(load_into_new_table, shop[name], catalog),
            functools.partial(load_with_new_column, shop[name], catalog),
        ):
            try:
                step()
            except headrace.CommitUnknownError:
                assert (calls[number - 1], fault) == ("create_table", Fault.LOSE_REQUEST)
                step()
        assert (shop.ids(name), shop.days(name), shop.locks()) == ([2], ["tue"], []), calls[
            number - 1
        ]
        assert shop.columns(name) == ["id", "n"]
        if len(calls) < number:
            break
        cut.add(calls[number - 1])
    assert cut >= {"lock", "unlock", "create_table", "add_partitions_req", "drop_partition"}


def load_into_new_table(name, catalog):
    rows = {"id": [1], "day": ["mon"]}
    options = IN_METASTORE | STATIC_OVERWRITE
    headrace.write(name, rows, catalog=catalog, partition_keys=["day"], options=options)


def load_with_new_column(name, catalog):
    rows = {"id": [2], "day": ["tue"], "n": [3]}
    headrace.write(name, rows, catalog=catalog, mode="overwrite", add_columns=True)


@on_hive_4
@pytest.mark.parametrize("fault", [Fault.LOSE_REQUEST, Fault.LOSE_ANSWER])
def test_a_metastore_that_is_gone_from_any_call_on_leaves_all_rows_or_none(shop, wire, fault):
    shop.create("t", IN_METASTORE)
    table = shop.open(through(wire) | {"hive.metastore.connect.retries": 1}).get_table(shop["t"])
    committed = []
    for number in itertools.count(1):
        calls = fault_at(wire, number, fault, lasts=True)
        with contextlib.suppress(headrace.StorageError):
            add(table, number)
            committed.append(number)
        assert shop.ids("t") == committed
        for left_to_expire in shop.locks():
            shop.hive.unlock(left_to_expire["lockid"])
        if len(calls) < number:
            break
    assert 1 not in committed
    assert len(committed) > 1
    assert shop.table("t").remove_orphan_files(older_than="0 s", writers_stopped=True).paths == []


@on_hive_4
def test_a_request_for_the_lock_that_arrives_late_is_released(shop, wire):
    shop.create("t")
    faults = [Fault.DELAY_REQUEST]

    def judge(request):
        if method_of(request) != "lock":
            return None
        return faults.pop() if faults else wire.deliver_late()

    wire.judge = judge
    add(shop.open(through(wire) | {"lock-acquire-timeout": "60 s"}).get_table(shop["t"]), 1)
    assert (shop.ids("t"), shop.locks(), faults) == ([1], [], [])


@on_hive_4
@pytest.mark.parametrize("fault", [Fault.LOSE_REQUEST, Fault.LOSE_ANSWER])
def test_a_change_whose_reply_is_lost_is_looked_at_and_not_sent_again(shop, wire, fault):
    shop.create("a"), shop.create("b")
    empty, new = f"{shop.database}_empty", f"{shop.database}_new"
    shop.catalog.create_database(empty)
    catalog, sent = shop.open(through(wire)), []

    def judge(request):
        if method_of(request).startswith(("create_", "alter_", "drop_")):
            sent.append(method_of(request))
            return fault
        return None

    wire.judge = judge
    is_made = fault is Fault.LOSE_ANSWER
    for change in (
        lambda: catalog.create_database(new),
        lambda: catalog.drop_database(empty),
        lambda: catalog.rename_table(shop["a"], shop["c"]),
        lambda: catalog.drop_table(shop["b"]),
    ):
        with contextlib.nullcontext() if is_made else pytest.raises(headrace.CommitUnknownError):
            change()
    assert len(sent) == len(set(sent)) == 4
    assert {new, empty} & set(shop.hive.databases()) == {new if is_made else empty}
    tables = ["c"] if is_made else ["a", "b"]
    assert shop.catalog.list_tables(shop.database) == tables
    assert sorted(path.name for path in shop.directory("").iterdir()) == tables


@on_hive_4
def test_calls_go_to_whichever_server_answers(shop, wire):
    shop.create("t")
    uris = f"thrift://127.0.0.1:{free_port()},{through(wire)['uri']}, {shop.hive.uri}"
    table = shop.open({"uri": uris, "hive.metastore.connect.retries": 1}).get_table(shop["t"])
    calls = fault_at(wire, 2, Fault.LOSE_REQUEST, lasts=True)
    add(table, 1), add(table, 2)
    assert (shop.ids("t"), len(calls)) == ([1, 2], 2)


@on_hive_4
def test_a_forked_child_makes_its_own_connections(shop, wire):
    shop.create("t")
    catalog = shop.open(through(wire))
    add(catalog.get_table(shop["t"]), 1)
    calls = fault_at(wire, 0, None, lasts=False)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: add(catalog.get_table(shop["t"]), 2)
    )
    child.start(), child.join()
    add(catalog.get_table(shop["t"]), 3)
    assert (child.exitcode, calls.count("set_ugi"), shop.ids("t")) == (0, 1, [1, 2, 3])


@pytest.mark.parametrize("hive", ["2"], indirect=True)
def test_a_table_on_hdfs(java, hdfs, tmp_path, monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    with Metastore("2", tmp_path, hdfs.options) as hive:
        warehouse = hdfs.new_warehouse()
        shop = Shop(hive, warehouse, hdfs.options)
        del shop.options["lock.enabled"]
        shop.catalog = shop.open()
        add(shop.create("first", IN_METASTORE), 1)
        java.write(shop.for_java("first"), [{"id": 2, "day": "tue"}])
        shop.catalog.rename_table(shop["first"], shop["second"])
        add(shop.table("second"), 3, "wed")

        assert sorted(ids(java.read(shop.for_java("second")))) == shop.ids("second") == [1, 2, 3]
        assert [p["sd"]["location"] for p in hive.partitions(shop["second"])] == [
            f"{warehouse}/{shop.database}.db/second/day={day}" for day in ("mon", "tue", "wed")
        ]
        shop.catalog.drop_database(shop.database, cascade=True)
        assert hdfs.tree(warehouse) == {}


@on_hive_4
def test_a_table_on_s3(hive, bucket, tmp_path):
    """The metastore has no client for S3, and with `location-in-properties` needs none."""
    shop = Shop(hive, f"{bucket.uri}/lake", bucket.options | {"location-in-properties": "true"})
    del shop.options["lock.enabled"]
    shop.catalog = shop.open()
    with Java(
        VERSIONS[-1], tmp_path, class_path=[*hive.client_class_path, store_clients()]
    ) as java:
        shop.create("ours", IN_METASTORE)
        java.create(shop.for_java("theirs"), define({"day": "STRING"}, ["day"], IN_METASTORE))
        for name in "ours", "theirs":
            add(shop.table(name), 1)
            java.write(shop.for_java(name), [{"id": 2, "day": "tue"}])
            add(shop.table(name), 3, "wed")
            assert sorted(ids(java.read(shop.for_java(name)))) == shop.ids(name) == [1, 2, 3]
            assert shop.days(name) == ["mon", "tue", "wed"]
            assert len(bucket.objects(f"/lake/{shop.database}.db/{name}/day=")) == 3
    shop.catalog.drop_database(shop.database, cascade=True)
    assert bucket.objects() == []


@on_hive_4
def test_the_command_loads_and_reads(shop, java, run):
    flags = [f"--catalog-option={key}={value}" for key, value in shop.options.items()]
    run("write", shop["t"], "-", *flags, input="id\n1\n2\n")
    assert run("read", shop["t"], "--format=csv", *flags).stdout.split() == ["id", "1", "2"]
    assert ids(java.read(shop.for_java("t"))) == [1, 2]


@on_hive_4
def test_the_manuals_example_runs(hive, tmp_path):
    script = example("docs/hive-catalog.md", "python", "thrift://")
    script = replaced(replaced(script, "thrift://localhost:9083", hive.uri), "/srv", str(tmp_path))
    hive.databases()
    exec(script, {})
    assert [p["values"] for p in hive.partitions("shop.orders")] == [["mon"], ["tue"]]
