"""The JDBC catalog beside Java's, on real databases. HEADRACE_COMMITS_EACH lengthens the race."""

import contextlib
import functools
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from urllib.parse import quote

import pyarrow as pa
import pytest

import headrace

from .checks import ids
from .peers.java import VERSIONS, Java, store_clients
from .peers.process import CatalogTable, PeerError, peers_directory, require
from .peers.proxy import Proxy, failure
from .peers.sql import PASSWORD, Mariadb, Postgresql, Sqlite
from .peers.wire import Fault, Wire
from .races import PATIENT, commit_past_stalled_java, race
from .schemas import define

COMMITS_EACH = int(os.environ.get("HEADRACE_COMMITS_EACH", "40"))

# On PostgreSQL, a lock's time is in the zone of its holder. So one JVM is far to each side of us.
WEST, EAST = "Pacific/Pago_Pago", "Pacific/Chatham"

on_servers = pytest.mark.parametrize("sql", [Postgresql, Mariadb], indirect=True)


def java_with_drivers(zone, scratch):
    drivers = peers_directory() / "jdbc"
    require((drivers / ".built").exists(), "Java's JDBC drivers")
    return Java(VERSIONS[zone == EAST], scratch, zone, [drivers / "lib/*"])


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    """Returns a function that starts a server, or Java in a zone, only once."""
    with contextlib.ExitStack() as running:

        @functools.cache
        def start(what):
            if not isinstance(what, str):
                return running.enter_context(what())
            return running.enter_context(java_with_drivers(what, tmp_path_factory.mktemp("java")))

        yield start


@pytest.fixture(params=[Postgresql, Mariadb, Sqlite])
def sql(request, started, tmp_path):
    return Sqlite(tmp_path) if request.param is Sqlite else started(request.param)


@pytest.fixture(params=[WEST, EAST], ids=[f"java-{version}" for version in VERSIONS])
def java(request, started):
    return started(request.param)


class Lake:
    """A catalog of its own in a shared database, with an empty table shop.orders."""

    def __init__(self, sql, warehouse):
        self.sql, self.warehouse, self.key = sql, warehouse, warehouse.name
        self.catalog = self.open()
        self.catalog.create_database("shop")
        self.create("shop.orders")

    def options(self, connection=None, **more):
        own = {"warehouse": str(self.warehouse), "catalog-key": self.key, "lock.enabled": "true"}
        more = {key.replace("_", "-"): value for key, value in more.items()}
        return {"metastore": "jdbc", **own, **(connection or self.sql.options()), **more}

    def options_through(self, wire, query="", **more):
        return self.options(
            self.sql.options(f"{self.sql.in_clear}&{query}", port=wire.port), **more
        )

    def open(self, connection=None, **more):
        return headrace.CatalogFactory.create(self.options(connection, **more))

    def create(self, name, catalog=None, **settings):
        columns = pa.schema([pa.field("id", pa.int64(), False)])
        schema = headrace.Schema.from_pyarrow_schema(columns, **settings)
        (catalog or self.catalog).create_table(name, schema)

    def for_java(self, name="shop.orders"):
        """With the lock, Java keeps a read of SQLite open, and no other process can write."""
        is_locked = not isinstance(self.sql, Sqlite)
        return CatalogTable(self.options() | {"lock.enabled": str(is_locked)}, name)

    def ids(self, name="shop.orders"):
        return sorted(self.catalog.get_table(name).to_arrow()["id"].to_pylist())

    def locks(self):
        rows = self.sql.run("SELECT lock_id FROM paimon_distributed_locks")
        return sorted(id_.removeprefix(self.key) for (id_,) in rows if id_.startswith(self.key))


@pytest.fixture
def lake(sql, tmp_path_factory):
    return Lake(sql, tmp_path_factory.mktemp("lake"))


@pytest.fixture
def wire(sql):
    with Wire(sql.port) as running:
        yield running


def commit(table, id_):
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow(pa.table({"id": [id_]}))
    builder.new_commit().commit(writer.prepare_commit())


def open_orders(options):
    return headrace.CatalogFactory.create(options).get_table("shop.orders")


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


JAVAS_RELEASE = b"DELETE FROM paimon_distributed_locks WHERE lock_id = "
OUR_RELEASE = {"postgresql": b"COMMIT\0", "mysql": b"AS receipt"}


class Gate:
    """Keeps a holder of the lock from sending its `release`, until `open`."""

    def __init__(self, wire, release):
        self._reached, self._opened, self._fault = threading.Event(), threading.Event(), None
        self._release = release
        wire.judge = self._judge

    def _judge(self, request):
        if self._release not in request:
            return None
        self._reached.set()
        self._opened.wait()
        return self._fault

    def await_holder(self):
        assert self._reached.wait(120)

    def open(self, fault=None):
        self._fault = fault
        self._opened.set()


def test_java_finds_and_changes_our_table(lake, java):
    lake.create("shop.keyed", primary_keys=["id"], options={"bucket": 2})
    commit(lake.catalog.get_table("shop.keyed"), 1)

    theirs = lake.for_java("shop.keyed")
    assert java.ask_catalog(theirs, "databases") == ["shop"]
    assert sorted(java.ask_catalog(theirs, "tables")) == ["keyed", "orders"]
    java.write(theirs, [{"id": 2}])
    java.alter(theirs, ("set", "snapshot.num-retained.max", "50"))
    java.ask_catalog(theirs, "rename", to="shop.renamed")
    assert lake.ids("shop.renamed") == [1, 2]

    lake.catalog.rename_table("shop.renamed", "shop.keyed")
    assert sorted(ids(java.read(theirs))) == [1, 2]
    java.ask_catalog(theirs, "drop")
    assert lake.catalog.list_tables("shop") == ["orders"]
    assert lake.locks() == []


@pytest.mark.parametrize("sql", [Postgresql, Sqlite], indirect=True)
def test_we_use_the_sql_tables_that_java_creates(lake, java):
    """Not on MariaDB, where the key of one of Java's tables is too long for utf8mb4."""
    for table in "tables", "database_properties", "table_properties", "distributed_locks":
        lake.sql.run(f"DROP TABLE paimon_{table}")
    java.create(CatalogTable(lake.options(), "theirs.orders"), define({}))
    java.write(lake.for_java("theirs.orders"), [{"id": 1}])
    commit(lake.open().get_table("theirs.orders"), 2)
    assert sorted(ids(java.read(lake.for_java("theirs.orders")))) == [1, 2]


def test_we_find_and_change_javas_table(lake, java):
    theirs = lake.for_java("theirs.orders")
    java.create(theirs, define({}))
    java.write(theirs, [{"id": 1}])

    assert lake.catalog.list_databases() == ["shop", "theirs"]
    assert lake.catalog.get_database("theirs").options == java.ask_catalog(
        theirs, "database_properties"
    )
    commit(lake.catalog.get_table("theirs.orders"), 2)
    assert sorted(ids(java.read(theirs))) == [1, 2]
    lake.catalog.drop_table("theirs.orders")
    assert java.ask_catalog(theirs, "tables") == []
    java.create(theirs, define({}))
    assert lake.ids("theirs.orders") == []


def test_options_are_copied_as_java_copies_them(lake, started):
    java = started(WEST)
    schema = define({"day": "INT NOT NULL"}, ["day"], {"bucket": "2"})
    java.create(lake.for_java("shop.theirs"), schema | {"primaryKeys": ["day", "id"]})
    columns = pa.schema([pa.field("id", pa.int64(), False), pa.field("day", pa.int32(), False)])
    ours = headrace.Schema.from_pyarrow_schema(columns, ["day"], ["day", "id"], {"bucket": 2})
    lake.catalog.create_table("shop.ours", ours)
    java.alter(lake.for_java("shop.theirs"), ("set", "owner", "me"))
    lake.catalog.alter_table("shop.ours", [headrace.SchemaChange.set_option("owner", "me")])

    def copied(table):
        where = f"catalog_key = '{lake.key}' AND table_name = '{table}'"
        columns = "property_key, property_value"
        return dict(lake.sql.run(f"SELECT {columns} FROM paimon_table_properties WHERE {where}"))

    assert copied("theirs")["owner"] == "me"
    assert copied("ours") == copied("theirs")


@pytest.mark.parametrize("sql", [Sqlite], indirect=True)
def test_pypaimon_shares_a_catalog(lake, pypaimon):
    theirs = CatalogTable(lake.options(), "theirs.orders")
    pypaimon.create(theirs, define({}))
    commit(lake.catalog.get_table("theirs.orders"), 1)
    commit(lake.catalog.get_table("shop.orders"), 2)
    assert ids(pypaimon.read(theirs)) == [1]
    assert ids(pypaimon.read(CatalogTable(lake.options(), "shop.orders"))) == [2]


@pytest.mark.parametrize("sql", [Postgresql], indirect=True)
def test_the_command_loads_and_reads(lake, started, run):
    flags = [f"--catalog-option={key}={value}" for key, value in lake.options().items()]
    run("write", "shop.loaded", "-", *flags, input="id\n1\n2\n")
    assert run("read", "shop.loaded", "--format=csv", *flags).stdout.split() == ["id", "1", "2"]
    assert ids(started(WEST).read(lake.for_java("shop.loaded"))) == [1, 2]


def test_names_stay_text(lake, started):
    database, table = "o'neil\"; DROP TABLE paimon_tables; --", "? \\' %_ é🌊" + "x" * 80
    lake.catalog.create_database(database, properties={table: database * 9})
    name = headrace.Identifier(database, table)
    lake.create(name)
    commit(lake.catalog.get_table(name), 1)

    assert lake.catalog.list_databases() == [database, "shop"]
    assert lake.catalog.list_tables(database) == [table]
    java, theirs = started(WEST), lake.for_java(f"{database}.{table}")
    assert ids(java.read(theirs)) == [1]
    assert java.ask_catalog(theirs, "database_properties")[table] == database * 9
    assert lake.catalog.get_database(database).options[table] == database * 9
    lake.catalog.drop_database(database, cascade=True)
    assert lake.catalog.list_databases() == ["shop"]


@pytest.mark.parametrize("sql", [Mariadb], indirect=True)
def test_another_spelling_does_not_reach_a_table(lake):
    for name in "shop.Orders", "Shop.orders", "shop.orders ":
        with pytest.raises(headrace.TableNotExistException):
            lake.catalog.drop_table(name)
    with pytest.raises(headrace.DatabaseNotExistException):
        lake.catalog.drop_database("SHOP", cascade=True)
    with pytest.raises(headrace.TableAlreadyExistException, match="cannot tell from 'Orders'"):
        lake.create("shop.Orders")
    with pytest.raises(headrace.TableAlreadyExistException):
        lake.catalog.rename_table("shop.orders", "shop.Orders")
    assert lake.catalog.list_tables("shop") == ["orders"]


@on_servers
def test_no_commit_is_lost_in_a_race_with_java(lake, java):
    """Not on SQLite, where Java lets no other process write while it has the lock enabled."""
    lake.create("shop.raced", options=PATIENT)
    theirs = CatalogTable(lake.options(lock_check_max_sleep="20 ms"), "shop.raced")
    count = race(java, theirs, lake.catalog.get_table("shop.raced"), COMMITS_EACH)
    assert (lake.ids("shop.raced"), lake.locks()) == (list(range(count)), [])


@on_servers
def test_we_wait_for_javas_lock(lake, java, wire, threads):
    gate = Gate(wire, JAVAS_RELEASE)
    theirs = CatalogTable(lake.options_through(wire), "shop.orders")
    holding = threads.submit(java.write, theirs, [{"id": 1}])
    try:
        gate.await_holder()
        with pytest.raises(headrace.StorageError, match=rf"lock '{lake.key}\.shop\.orders'"):
            commit(open_orders(lake.options(lock_acquire_timeout="100 ms")), 2)
        waiting = threads.submit(commit, lake.catalog.get_table("shop.orders"), 3)
    finally:
        gate.open()
    holding.result(), waiting.result()
    assert lake.ids() == [1, 3]


@on_servers
def test_java_waits_for_our_lock(lake, java, wire, threads):
    table, inserts = open_orders(lake.options_through(wire)), []
    gate = Gate(wire, OUR_RELEASE[lake.sql.protocol])
    holding = threads.submit(commit, table, 1)
    with Wire(lake.sql.port) as javas_wire:
        javas_wire.judge = lambda request: inserts.extend([1] * request.count(b"INSERT INTO"))
        try:
            gate.await_holder()
            theirs = CatalogTable(lake.options_through(javas_wire), "shop.orders")
            waiting = threads.submit(java.write, theirs, [{"id": 2}])
            wait_until(
                lambda: waiting.done() or len(inserts) > 2 or lake.sql.has_blocked_statement()
            )
            assert lake.ids() == [1]
        finally:
            gate.open()
        holding.result(), waiting.result()
    assert lake.ids() == [1, 2]


@pytest.mark.parametrize("sql", [Sqlite], indirect=True)
def test_on_sqlite_each_heeds_the_others_lock(lake, tmp_path):
    """A trigger keeps each lock in place. Java's JVM has to end before we can write again."""
    for name in "shop.ours", "shop.theirs":
        lake.create(name, options={"commit.max-retries": 0})
    keep = "BEFORE DELETE ON paimon_distributed_locks BEGIN SELECT RAISE(IGNORE); END"
    lake.sql.run(f"CREATE TRIGGER keep {keep}")
    impatient = lake.options(lock_acquire_timeout="100 ms")

    commit(lake.catalog.get_table("shop.ours"), 1)
    with java_with_drivers(WEST, tmp_path) as java:
        with pytest.raises(PeerError, match="Acquire lock failed"):
            java.write(CatalogTable(impatient, "shop.ours"), [{"id": 2}])
        java.write(CatalogTable(lake.options(), "shop.theirs"), [{"id": 3}])
    with pytest.raises(headrace.StorageError, match="others held"):
        commit(headrace.CatalogFactory.create(impatient).get_table("shop.theirs"), 4)
    assert (lake.ids("shop.ours"), lake.ids("shop.theirs")) == ([1], [3])


WRITER = """
import json, sys
import headrace

table = headrace.CatalogFactory.create(json.loads(sys.argv[1])).get_table("shop.orders")
builder = table.new_batch_write_builder()
writer = builder.new_write()
writer.write_arrow({"id": [1]})
builder.new_commit().commit(writer.prepare_commit())
"""


@on_servers
@pytest.mark.parametrize("heir", ["java", "us"])
def test_a_killed_holder_does_not_block_the_table(lake, wire, started, heir):
    gate = Gate(wire, OUR_RELEASE[lake.sql.protocol])
    options = lake.options_through(wire, lock_acquire_timeout="1 s")
    with subprocess.Popen([sys.executable, "-c", WRITER, json.dumps(options)]) as holder:
        try:
            gate.await_holder()
        finally:
            holder.kill()
    gate.open(Fault.LOSE_REQUEST)
    assert (holder.returncode, lake.locks()) == (-signal.SIGKILL, [".shop.orders"])

    if heir == "java":
        started(EAST).write(lake.for_java(), [{"id": 2}])
    else:
        commit(open_orders(lake.options(lock_acquire_timeout="1 s")), 2)
    assert (lake.ids(), lake.locks()) == ([1, 2], [])


@pytest.mark.parametrize("sql", [Sqlite], indirect=True)
@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_a_killed_holder_does_not_block_a_table_in_sqlite(lake, store):
    """SQLite has no wire to hold the writer at, so the store holds it as it publishes."""

    def answer(request):
        if request.method != "PUT" or not request.target.endswith("/snapshot-1"):
            return store.serve(request)
        is_held.set()
        is_dead.wait()
        return None

    is_held, is_dead = threading.Event(), threading.Event()
    options = lake.options(warehouse=store.uri, lock_acquire_timeout="1 s") | store.options
    lake.catalog.drop_table("shop.orders")
    lake.catalog = headrace.CatalogFactory.create(options)
    lake.create("shop.orders")
    store.answer = answer
    with subprocess.Popen([sys.executable, "-c", WRITER, json.dumps(options)]) as holder:
        try:
            assert is_held.wait(120)
        finally:
            holder.kill()
    is_dead.set()
    store.answer = store.serve
    assert (holder.returncode, lake.locks()) == (-signal.SIGKILL, [".shop.orders"])

    commit(open_orders(options), 2)
    assert (lake.ids(), lake.locks()) == ([2], [])
    assert open_orders(options).verify().problems == []


@pytest.mark.parametrize("sql", [Postgresql], indirect=True)
@pytest.mark.parametrize("zone", [WEST, EAST])
def test_a_killed_java_does_not_block_the_table(lake, wire, threads, tmp_path, zone):
    gate = Gate(wire, JAVAS_RELEASE)
    theirs = CatalogTable(lake.options_through(wire, lock_acquire_timeout="1 s"), "shop.orders")
    with java_with_drivers(zone, tmp_path) as doomed:  # Leaving the block kills it.
        holding = threads.submit(doomed.write, theirs, [{"id": 1}])
        gate.await_holder()
    gate.open(Fault.LOSE_REQUEST)
    with pytest.raises(PeerError, match="has exited"):
        holding.result()
    assert lake.locks() == [".shop.orders"]

    commit(open_orders(lake.options(lock_acquire_timeout="1 s")), 2)
    assert (lake.ids(), lake.locks()) == ([1, 2], [])


@pytest.mark.parametrize("sql", [Postgresql], indirect=True)
@pytest.mark.parametrize("zone", [WEST, EAST])
def test_a_lock_from_any_zone_expires(lake, zone):
    taken = f"now() AT TIME ZONE '{zone}' - INTERVAL '9 minutes'"
    row = f"'{lake.key}.shop.orders', {taken}, 480"
    lake.sql.run(f"INSERT INTO paimon_distributed_locks VALUES ({row})")
    commit(open_orders(lake.options(lock_acquire_timeout="1 s")), 1)
    assert (lake.ids(), lake.locks()) == ([1], [])


@on_servers
def test_a_stalled_holder_spares_the_lock_of_the_next(lake, wire, threads):
    stalled = open_orders(lake.options_through(wire, lock_acquire_timeout="1 s"))
    with Wire(lake.sql.port) as second_wire:
        table = open_orders(lake.options_through(second_wire))
        first, second = (Gate(w, OUR_RELEASE[lake.sql.protocol]) for w in (wire, second_wire))
        try:
            stalling = threads.submit(commit, stalled, 1)
            first.await_holder()
            holding = threads.submit(commit, table, 2)
            second.await_holder()
            first.open()
            stalling.result()
            assert lake.locks() == [".shop.orders"]
        finally:
            first.open(), second.open()
        holding.result()
    assert (lake.ids(), lake.locks()) == ([1, 2], [])


def with_each_request_failing(wire, fault, act):
    """Calls `act(n)` with a fault at its request n, until it has no such request."""
    for n in itertools.count():
        requests = itertools.count()
        wire.judge = lambda _: fault if next(requests) == n else None  # noqa: B023
        act(n)
        wire.judge = lambda _: None
        if next(requests) <= n:
            return n
        wire.deliver_late()


@on_servers
@pytest.mark.parametrize("fault", Fault, ids=lambda fault: fault.name)
def test_a_commit_survives_a_cut_at_each_request(lake, wire, fault):
    table = open_orders(lake.options_through(wire))

    def act(n):
        assert lake.locks() == []
        commit(table, n)
        assert lake.locks() == []

    count = with_each_request_failing(wire, fault, act)
    assert count >= 5
    assert (lake.ids(), lake.locks()) == (list(range(count + 1)), [])


@on_servers
def test_the_steps_of_a_catalog_survive_a_lost_answer(lake, wire):
    catalog = headrace.CatalogFactory.create(lake.options_through(wire))

    def create(n):
        catalog.create_database(f"d{n}")
        lake.create(f"d{n}.t", catalog)
        assert lake.ids(f"d{n}.t") == []

    assert with_each_request_failing(wire, Fault.LOSE_ANSWER, create) > 10
    assert lake.locks() == []


@on_servers
def test_a_lost_answer_does_not_make_a_rivals_lock_ours(lake, wire):
    table = open_orders(lake.options_through(wire, lock_acquire_timeout="500 ms"))
    row = f"'{lake.key}.shop.orders', CURRENT_TIMESTAMP, 480"

    def judge(request):
        if b"headrace-" not in request:  # The first to hold our receipt is the insert.
            return None
        wire.judge = lambda _: None
        lake.sql.run(f"INSERT INTO paimon_distributed_locks VALUES ({row})")
        return Fault.LOSE_ANSWER

    wire.judge = judge
    with pytest.raises(headrace.StorageError, match="others held"):
        commit(table, 1)
    assert (lake.ids(), lake.locks()) == ([], [".shop.orders"])


@pytest.mark.parametrize("sql", [Postgresql], indirect=True)
def test_an_outage_does_not_leave_us_behind_our_own_lock(lake, wire):
    table = open_orders(lake.options_through(wire, lock_acquire_timeout="1 min"))

    def judge(request):
        if b"headrace-" not in request:
            return None
        wire.judge = lambda _: Fault.LOSE_REQUEST
        return Fault.LOSE_ANSWER

    wire.judge = judge
    with pytest.raises(headrace.StorageError, match="JDBC catalog's database"):
        commit(table, 1)
    assert lake.locks() == [".shop.orders"]
    commit(open_orders(lake.options(lock_acquire_timeout="1 s")), 2)
    assert (lake.ids(), lake.locks()) == ([2], [])


@on_servers
def test_a_silent_server_times_out(lake, wire):
    timeout = "socketTimeout=1" if isinstance(lake.sql, Postgresql) else "socketTimeout=1000"
    catalog = headrace.CatalogFactory.create(lake.options_through(wire, timeout))
    is_over = threading.Event()

    def swallow_one(_):
        wire.judge = lambda _: None
        is_over.wait()
        return Fault.LOSE_REQUEST

    wire.judge = swallow_one
    assert catalog.list_tables("shop") == ["orders"]
    is_over.set()


@on_servers
def test_connections_are_reused_and_replaced(lake, wire):
    table = open_orders(lake.options_through(wire))
    commit(table, 1)
    count = wire.connection_count
    commit(table, 2)
    assert wire.connection_count == count
    assert lake.sql.close_connections() >= count
    commit(table, 3)
    assert (wire.connection_count, lake.ids()) == (2 * count, [1, 2, 3])


@on_servers
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_connections_of_its_own(lake, wire):
    catalog = headrace.CatalogFactory.create(lake.options_through(wire))
    commit(catalog.get_table("shop.orders"), 0)
    count = wire.connection_count
    if (child := os.fork()) == 0:
        try:
            commit(catalog.get_table("shop.orders"), 1)
            del catalog
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    commit(catalog.get_table("shop.orders"), 2)
    assert (wire.connection_count, lake.ids()) == (2 * count, [0, 1, 2])


@on_servers
def test_no_message_has_the_password(lake):
    in_uri = lake.sql.options(f"password={quote(PASSWORD)}")
    del in_uri["jdbc.password"]
    assert lake.open(in_uri).list_databases() == ["shop"]

    for wrong in (
        in_uri | {"jdbc.user": "nobody"},
        lake.sql.options() | {"jdbc.password": PASSWORD + "!"},
        in_uri | {"uri": in_uri["uri"].replace("?", "x?")},
    ):
        with pytest.raises(headrace.StorageError, match="JDBC catalog's database") as raised:
            lake.open(wrong)
        assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize(
    ("sql", "query", "trust"),
    [
        (Postgresql, "ssl=true", "sslrootcert"),
        (Postgresql, "sslmode=verify-full", "sslrootcert"),
        (Mariadb, "sslMode=VERIFY_IDENTITY", "serverSslCert"),
        (Mariadb, "useSSL=true&verifyServerCertificate=true", "ssl_ca"),
    ],
    indirect=["sql"],
)
def test_a_certificate_is_checked(lake, query, trust):
    trusting = f"{query}&{trust}={lake.sql.certificate}"
    assert lake.open(lake.sql.options(trusting, host="localhost")).list_databases() == ["shop"]
    for wrong in lake.sql.options(query, host="localhost"), lake.sql.options(trusting):
        with pytest.raises(headrace.StorageError, match=r"certificate|TLS"):
            lake.open(wrong)


@pytest.mark.parametrize(
    ("sql", "query"),
    [
        (Postgresql, "sslmode=require"),
        (Mariadb, "sslMode=REQUIRED"),
        (Mariadb, "useSSL=true"),
        (Mariadb, "requireSSL=true&sslMode=PREFERRED"),
    ],
    indirect=["sql"],
)
def test_tls_is_not_given_up(lake, wire, query):
    connection = lake.sql.options(query, port=wire.port)
    assert lake.open(connection).list_databases() == ["shop"]
    wire.edit_first_answer = lake.sql.without_tls
    with pytest.raises(headrace.StorageError, match=r"(SSL was|TLS is|SSL is) required"):
        lake.open(connection)


@pytest.mark.parametrize("sql", [Postgresql], indirect=True)
def test_an_account_needs_no_right_to_create_tables(lake):
    lake.sql.run("CREATE SCHEMA other; GRANT ALL ON SCHEMA other TO lake")
    assert lake.open(lake.sql.options("currentSchema=other")).list_databases() == []
    lake.sql.run("REVOKE CREATE ON SCHEMA other FROM lake")
    lake.open(lake.sql.options("currentSchema=other")).create_database("elsewhere")
    rows = lake.sql.run("SELECT DISTINCT database_name FROM other.paimon_database_properties")
    lake.sql.run("DROP SCHEMA other CASCADE")
    assert rows == [("elsewhere",)]


@pytest.mark.parametrize("sql", [Postgresql], indirect=True)
def test_the_lock_stands_in_for_conditional_puts(lake, minio, bucket, threads):
    with Proxy(minio.address) as proxy:
        proxy.answer = lambda request: (
            failure(501, "NotImplemented")
            if "If-None-Match" in request.headers
            else proxy.forward(request)
        )
        options = lake.options(warehouse=bucket.uri) | minio.options | {"s3.endpoint": proxy.url}
        catalog = headrace.CatalogFactory.create(options)
        lake.create("shop.remote", catalog, options={"commit.max-retries": 100})
        list(threads.map(lambda id_: commit(catalog.get_table("shop.remote"), id_), range(6)))

        unlocked = headrace.CatalogFactory.create(options | {"lock.enabled": "false"})
        with pytest.raises(headrace.UnsupportedError, match=r"headrace\.single-writer"):
            commit(unlocked.get_table("shop.remote"), 6)
        with pytest.raises(headrace.UnsupportedError):
            catalog.rename_table("shop.remote", "shop.moved")

    assert catalog.list_tables("shop") == ["orders", "remote"]
    stored = headrace.open_table(f"{bucket.uri}/shop.db/remote", storage_options=minio.options)
    assert sorted(stored.to_arrow()["id"].to_pylist()) == list(range(6))


@pytest.mark.parametrize("sql", [Mariadb], indirect=True)
def test_a_java_holder_that_has_only_stalled_replaces_no_snapshot(
    lake, minio, bucket, threads, tmp_path
):
    options = lake.options(warehouse=bucket.uri) | minio.options
    catalog = headrace.CatalogFactory.create(options)
    headrace.write("shop.remote", {"id": [1], "day": ["mon"]}, catalog=catalog)
    class_path = [peers_directory() / "jdbc/lib/*", store_clients()]
    with Proxy(minio.address) as proxy, Java(VERSIONS[-1], tmp_path, class_path=class_path) as java:
        short = options | {"s3.endpoint": proxy.url, "lock-acquire-timeout": "2 s"}
        ours = functools.partial(headrace.write, "shop.remote", {"id": [3]}, catalog=catalog)
        commit_past_stalled_java(java, proxy, CatalogTable(short, "shop.remote"), ours, threads)
    assert sorted(catalog.get_table("shop.remote").to_arrow()["id"].to_pylist()) == [1, 2, 3]


@pytest.mark.parametrize("sql", [Sqlite], indirect=True)
def test_a_slow_waiter_spares_the_draft_of_the_next_holder(lake, minio, bucket):
    def answer(request):
        if "branch" in request.target and not has_passed:
            has_passed.append(True)
            lake.sql.run("UPDATE paimon_distributed_locks SET acquired_at = '2001-01-01 00:00:00'")
            bucket.put(draft, b"{}")
        elif has_passed and "branch" in request.target:
            was_spared.append(draft in bucket.objects())
        return proxy.forward(request)

    has_passed, was_spared = [], []
    draft = f"{bucket.uri}/shop.db/remote/snapshot/.snapshot-2.{uuid.uuid4()}.tmp"
    with Proxy(minio.address) as proxy:
        options = lake.options(warehouse=bucket.uri) | minio.options | {"s3.endpoint": proxy.url}
        catalog = headrace.CatalogFactory.create(options)
        headrace.write("shop.remote", {"id": [1]}, catalog=catalog)
        table = catalog.get_table("shop.remote")
        lake.sql.run(
            "INSERT INTO paimon_distributed_locks "
            f"VALUES ('{lake.key}.shop.remote', '2000-01-01 00:00:00', 1)"
        )
        proxy.answer = answer
        commit(table, 2)
    # The next holder's lock had expired too, so its draft went at the second look.
    assert (was_spared, draft in bucket.objects()) == ([True], False)


@pytest.mark.parametrize("sql", [Sqlite], indirect=True)
def test_a_mark_takes_the_place_of_a_dead_holders_first_draft(lake):
    table, directory = lake.catalog.get_table("shop.orders"), lake.warehouse / "shop.db/orders"
    commit(table, 1)
    draft = directory / f"snapshot/.snapshot-1.{uuid.uuid4()}.tmp"
    (directory / "snapshot/snapshot-1").rename(draft)
    for hint in ("EARLIEST", "LATEST"):
        (directory / "snapshot" / hint).unlink()
    lake.sql.run(
        "INSERT INTO paimon_distributed_locks "
        f"VALUES ('{lake.key}.shop.orders', '2000-01-01 00:00:00', 1)"
    )
    lake.catalog.get_table("shop.orders").create_branch("work")
    assert [file.stat().st_size for file in draft.parent.glob(".snapshot-1.*")] == [0]
    commit(lake.catalog.get_table("shop.orders"), 2)
    assert lake.ids() == [2]
