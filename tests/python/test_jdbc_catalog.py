"""The JDBC catalog on SQLite. tests/interop has it beside Java, and on servers."""

import contextlib
import os
import pickle
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import headrace

LOCKS = "paimon_distributed_locks"


@pytest.fixture
def open_catalog(tmp_path):
    def open_(options=None):
        uri = f"jdbc:sqlite:{tmp_path}/catalog.sqlite"
        own = {"metastore": "jdbc", "uri": uri, "warehouse": tmp_path / "lake"}
        return headrace.CatalogFactory.create(own | (options or {}))

    return open_


@pytest.fixture
def catalog(open_catalog):
    """It has an empty table shop.orders."""
    catalog = open_catalog()
    catalog.create_database("shop")
    catalog.create_table("shop.orders", schema())
    return catalog


@pytest.fixture
def impatient(catalog, open_catalog):
    return open_catalog({"lock-acquire-timeout": "20 ms"})


@pytest.fixture
def sql(tmp_path):
    def run(statement, *parameters):
        file = tmp_path / "catalog.sqlite"
        with contextlib.closing(sqlite3.connect(file, 60, isolation_level=None)) as database:
            return database.execute(statement, parameters).fetchall()

    return run


@pytest.fixture
def hold_lock(sql):
    def hold(name, seconds_ago=0):
        row = (f"jdbc.{name}", f"-{seconds_ago} seconds")
        sql(f"INSERT INTO {LOCKS} VALUES (?, datetime('now', ?), 480)", *row)

    return hold


def schema(column="id", **settings):
    return headrace.Schema.from_pyarrow_schema(pa.schema({column: pa.int64()}), **settings)


def prepare(table, id_):
    """Returns the function that commits the row."""
    builder = table.new_batch_write_builder()
    writer = builder.new_write()
    writer.write_arrow(pa.table({"id": [id_]}))
    messages = writer.prepare_commit()
    return lambda: builder.new_commit().commit(messages)


def commit(table, id_):
    prepare(table, id_)()


def ids(catalog, name="shop.orders"):
    return sorted(catalog.get_table(name).to_arrow()["id"].to_pylist())


def refuse(sql, event):
    """Makes each statement of a kind fail, as if the process had died before it."""
    sql(f"CREATE TRIGGER refuse BEFORE {event} BEGIN SELECT RAISE(ABORT, 'refused'); END")


def test_a_table_is_renamed_and_dropped(catalog, sql, tmp_path, files_in):
    commit(catalog.get_table("shop.orders"), 1)
    catalog.create_database("archive")
    catalog.rename_table("shop.orders", "archive.old")
    assert (catalog.list_tables("shop"), ids(catalog, "archive.old")) == ([], [1])
    assert sql("SELECT * FROM paimon_tables") == [("jdbc", "archive", "old")]

    with pytest.raises(headrace.DatabaseNotEmptyException, match="'old'"):
        catalog.drop_database("archive")
    catalog.drop_database("archive", cascade=True)
    assert catalog.list_databases() == ["shop"]
    assert files_in(tmp_path / "lake") == []
    assert sql(f"SELECT * FROM {LOCKS}") == []


def test_names_that_are_missing_or_taken(catalog):
    catalog.create_table("shop.other", schema())
    for error, act in [
        (headrace.DatabaseAlreadyExistException, lambda: catalog.create_database("shop")),
        (headrace.DatabaseNotExistException, lambda: catalog.list_tables("none")),
        (headrace.DatabaseNotExistException, lambda: catalog.create_table("none.t", schema())),
        (headrace.DatabaseNotExistException, lambda: catalog.rename_table("shop.other", "none.t")),
        (headrace.TableNotExistException, lambda: catalog.get_table("shop.none")),
        (headrace.TableNotExistException, lambda: catalog.drop_table("shop.none")),
        (headrace.TableAlreadyExistException, lambda: catalog.create_table("shop.other", schema())),
        (
            headrace.TableAlreadyExistException,
            lambda: catalog.rename_table("shop.other", "shop.other"),
        ),
        (headrace.InvalidArgumentError, lambda: catalog.create_database("x" * 256)),
        (headrace.InvalidArgumentError, lambda: catalog.create_table("shop.a/b", schema())),
    ]:
        with pytest.raises(error):
            act()
    assert catalog.list_tables("shop") == ["orders", "other"]


def test_a_database_keeps_its_properties(catalog, tmp_path):
    catalog.create_database("kept", properties={"comment": "it's ours"})
    location = str(tmp_path / "lake/kept.db")
    assert catalog.get_database("kept").options == {"comment": "it's ours", "location": location}
    for key, value in ("long", "x" * 1001), ("location", "/elsewhere"):
        with pytest.raises(ValueError, match=f"property '{key}'"):
            catalog.create_database("refused", properties={key: value})
    assert catalog.list_databases() == ["kept", "shop"]


def test_a_pickled_handle_takes_the_lock(impatient, hold_lock):
    copy = pickle.loads(pickle.dumps(impatient.get_table("shop.orders")))
    hold_lock("shop.orders")
    with pytest.raises(headrace.StorageError, match="others held"):
        commit(copy, 1)


def test_catalogs_with_other_keys_are_apart(catalog, open_catalog):
    assert open_catalog({"catalog-key": "other"}).list_databases() == []


def test_options_for_other_clients_are_accepted(catalog, open_catalog):
    options = {"cache-enabled": False, "client-pool-size": 8, "jdbc.user": "me"}
    options |= {"case-sensitive": True, "table.type": "managed", "resolving-file-io.enabled": True}
    assert open_catalog(options).list_databases() == ["shop"]


def test_new_tables_get_the_catalogs_defaults(catalog_options):
    defaults = {"table-default.file.format": "avro", "table-default.snapshot.num-retained.min": 3}
    catalog = headrace.CatalogFactory.create(catalog_options | defaults)
    headrace.write("shop.loaded", {"id": [1]}, catalog=catalog, options={"file.format": "orc"})
    catalog.create_table("shop.created", schema(options={"file.format": "orc"}))
    for name in ("shop.loaded", "shop.created"):
        options = headrace.open_table(name, catalog=catalog_options).table_schema.options
        assert (options["file.format"], options["snapshot.num-retained.min"]) == ("orc", "3")


def test_a_view_keeps_its_name(catalog, sql):
    sql("CREATE TABLE paimon_views (catalog_key, database_name, view_name, view_schema)")
    sql("INSERT INTO paimon_views VALUES ('jdbc', 'seen', 'v', '{}')")
    assert catalog.list_databases() == ["seen", "shop"]
    with pytest.raises(headrace.TableAlreadyExistException, match="view 'v'"):
        catalog.create_table("seen.v", schema())
    with pytest.raises(headrace.DatabaseNotEmptyException, match="view 'v'"):
        catalog.drop_database("seen")


def test_options_are_copied_unless_they_are_too_long(catalog, open_catalog, sql):
    options = {"short": "yes", "long": "x" * 1001}
    catalog.create_table("shop.copied", schema(options=options))
    open_catalog({"sync-all-properties": False}).create_table("shop.not", schema(options=options))
    copied = "SELECT table_name, property_key FROM paimon_table_properties"
    assert sql(copied) == [("copied", "short")]
    catalog.rename_table("shop.copied", "shop.moved")
    assert sql(copied) == [("moved", "short")]
    catalog.drop_table("shop.moved")
    assert sql(copied) == []


STEPS = {
    "commit": lambda table: commit(table, 3),
    "alter": lambda table: table.alter([headrace.SchemaChange.set_option("a", "b")]),
    "tag": lambda table: table.create_tag("t"),
    "branch": lambda table: table.create_branch("b"),
    "rollback": lambda table: table.rollback_to(1),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_step_needs_the_lock_and_the_row(impatient, sql, hold_lock, tmp_path, files_in, step):
    def history():
        files = files_in(tmp_path / "lake/shop.db/orders")
        return [name for name in files if not name.startswith(("bucket-", "manifest/"))]

    table = impatient.get_table("shop.orders")
    commit(table, 1), commit(table, 2)
    before = history()
    hold_lock("shop.orders")
    with pytest.raises(headrace.StorageError, match=r"lock 'jdbc\.shop\.orders'"):
        STEPS[step](table)

    # Java leaves the files where they are when it drops a database.
    sql(f"DELETE FROM {LOCKS}"), sql("DELETE FROM paimon_tables")
    with pytest.raises(headrace.TableNotExistException, match="dropped or renamed"):
        STEPS[step](table)
    assert history() == before


def test_names_change_only_under_the_lock(impatient, hold_lock):
    hold_lock("shop.new")
    with pytest.raises(headrace.StorageError, match="others held"):
        impatient.create_table("shop.new", schema())
    with pytest.raises(headrace.StorageError, match="others held"):
        impatient.rename_table("shop.orders", "shop.new")
    hold_lock("shop.orders")
    with pytest.raises(headrace.StorageError, match="others held"):
        impatient.drop_table("shop.orders")
    assert impatient.list_tables("shop") == ["orders"]


@pytest.mark.parametrize("lock", ["shop.orders", "shop.orders$branch_b"])
def test_a_commit_to_a_branch_needs_both_of_javas_locks(impatient, sql, hold_lock, lock):
    impatient.create_branch("shop.orders", "b")
    hold_lock(lock)
    with pytest.raises(headrace.StorageError, match="others held"):
        commit(impatient.get_table("shop.orders$branch_b"), 1)
    assert sql(f"SELECT lock_id FROM {LOCKS}") == [(f"jdbc.{lock}",)]


def test_a_lock_that_runs_out_during_the_wait_for_another_is_taken_again(
    catalog, open_catalog, sql, hold_lock
):
    def take_over():
        while not sql(f"SELECT 1 FROM {LOCKS} WHERE lock_id = 'jdbc.shop.orders'"):
            time.sleep(0.01)
        time.sleep(1.2)  # More than half of its time.
        rivals_row = "acquired_at = datetime('now', '+1 second'), expire_time_seconds = 480"
        sql(f"UPDATE {LOCKS} SET {rivals_row} WHERE lock_id = 'jdbc.shop.orders'")
        sql(f"DELETE FROM {LOCKS} WHERE lock_id LIKE '%$branch_audit'")

    catalog.create_branch("shop.orders", "audit")
    branch = open_catalog({"lock-acquire-timeout": "2 s"}).get_table("shop.orders$branch_audit")
    hold_lock("shop.orders$branch_audit")
    with ThreadPoolExecutor() as pool:
        pool.submit(take_over)
        with pytest.raises(
            headrace.StorageError, match=r"held the catalog's lock 'jdbc.shop.orders'"
        ):
            commit(branch, 1)
    assert branch.to_arrow().num_rows == 0


def test_the_lock_can_be_turned_off(catalog, open_catalog, hold_lock):
    hold_lock("shop.orders")
    commit(open_catalog({"lock.enabled": False}).get_table("shop.orders"), 1)
    assert ids(catalog) == [1]


def test_an_expired_lock_goes_with_old_receipts(impatient, sql, hold_lock):
    hold_lock("shop.orders", seconds_ago=481)
    for id_, age in (
        ("headrace-old", "-2 days"),
        ("headrace-new", "0 days"),
        ("headrace-a.b.c", "-2 days"),
    ):
        sql(f"INSERT INTO {LOCKS} VALUES (?, datetime('now', ?), 480)", id_, age)
    commit(impatient.get_table("shop.orders"), 1)
    assert sorted(sql(f"SELECT lock_id FROM {LOCKS}")) == [("headrace-a.b.c",), ("headrace-new",)]


def test_a_lock_that_could_not_be_released_does_not_block_us(catalog, impatient, sql):
    refuse(sql, f"DELETE ON {LOCKS}")
    commit(catalog.get_table("shop.orders"), 1)
    sql("DROP TRIGGER refuse")
    assert len(sql(f"SELECT * FROM {LOCKS}")) == 2
    commit(impatient.get_table("shop.orders"), 2)
    assert (ids(catalog), sql(f"SELECT * FROM {LOCKS}")) == ([1, 2], [])


@contextlib.contextmanager
def when_a_commit_is_under_way(tmp_path, act):
    """Calls `act` on another thread, once a commit has written both of its manifest lists."""

    def watch():
        while len([*tmp_path.glob("lake/shop.db/orders/manifest/manifest-list-*")]) < 2:
            if is_over.wait(0.01):
                return
        act()

    is_over = threading.Event()
    with ThreadPoolExecutor() as pool:
        watching = pool.submit(watch)
        try:
            yield
        finally:
            is_over.set()
        watching.result()


def test_ctrl_c_ends_the_wait_for_the_lock(catalog, hold_lock, tmp_path):
    hold_lock("shop.orders")
    interrupt = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    with when_a_commit_is_under_way(tmp_path, interrupt.start), pytest.raises(KeyboardInterrupt):
        commit(catalog.get_table("shop.orders"), 1)
    assert ids(catalog) == []


def test_a_waiting_commit_does_not_land_in_a_new_table(
    catalog, open_catalog, sql, hold_lock, tmp_path
):
    def replace_table():
        unlocked = open_catalog({"lock.enabled": False})
        unlocked.drop_table("shop.orders")
        unlocked.create_table("shop.orders", schema())
        sql(f"DELETE FROM {LOCKS}")

    hold_lock("shop.orders")
    with when_a_commit_is_under_way(tmp_path, replace_table), pytest.raises(headrace.HeadraceError):
        commit(catalog.get_table("shop.orders"), 1)
    assert ids(catalog) == []


@pytest.mark.parametrize("change", ["drop", "rename"])
def test_an_old_handle_commits_nothing(catalog, tmp_path, change):
    late_commit = prepare(catalog.get_table("shop.orders"), 1)
    if change == "drop":
        catalog.drop_table("shop.orders")
    else:
        catalog.rename_table("shop.orders", "shop.moved")
    with pytest.raises(headrace.TableNotExistException):
        late_commit()
    assert [*tmp_path.rglob("snapshot-*")] == []


def test_a_creation_that_died_is_finished_only_by_the_same(catalog, sql):
    refuse(sql, "INSERT ON paimon_tables")
    with pytest.raises(headrace.StorageError, match="refused"):
        catalog.create_table("shop.new", schema())
    sql("DROP TRIGGER refuse")
    with pytest.raises(headrace.InvalidStateError, match="does not know"):
        catalog.create_table("shop.new", schema("other"))
    catalog.create_table("shop.new", schema())
    assert ids(catalog, "shop.new") == []


def test_a_table_that_the_catalog_does_not_know_is_left_alone(catalog, tmp_path):
    stranger = tmp_path / "lake/shop.db/stranger"
    headrace.write(stranger, pa.table({"id": [7]}))
    with pytest.raises(headrace.InvalidStateError, match="does not know"):
        catalog.create_table("shop.stranger", schema())
    with pytest.raises(headrace.TableAlreadyExistException, match="does not know"):
        catalog.rename_table("shop.orders", "shop.stranger")
    catalog.drop_database("shop", cascade=True)
    assert headrace.open_table(stranger).to_arrow()["id"].to_pylist() == [7]


def test_a_wrong_warehouse_does_not_take_over_a_name(catalog, open_catalog, tmp_path):
    with pytest.raises(headrace.TableAlreadyExistException, match="but not at"):
        open_catalog({"warehouse": tmp_path / "typo"}).create_table("shop.orders", schema())
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize(("event", "holder"), [("INSERT", "orders"), ("DELETE", "moved")])
def test_a_rename_that_dies_leaves_a_name_for_the_rows(catalog, sql, event, holder):
    commit(catalog.get_table("shop.orders"), 1)
    refuse(sql, f"{event} ON paimon_tables")
    with pytest.raises(headrace.StorageError, match="refused"):
        catalog.rename_table("shop.orders", "shop.moved")
    sql("DROP TRIGGER refuse")
    for name in set(catalog.list_tables("shop")) - {holder}:
        catalog.drop_table(f"shop.{name}")
    assert ids(catalog, f"shop.{holder}") == [1]


def test_a_drop_that_fails_deletes_no_file(catalog, sql):
    commit(catalog.get_table("shop.orders"), 1)
    refuse(sql, "DELETE ON paimon_tables")
    with pytest.raises(headrace.StorageError, match="refused"):
        catalog.drop_table("shop.orders")
    assert ids(catalog) == [1]


def test_threads_share_a_catalog(catalog):
    catalog.create_table("shop.busy", schema(options={"commit.max-retries": 1000}))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda id_: commit(catalog.get_table("shop.busy"), id_), range(20)))
    assert ids(catalog, "shop.busy") == list(range(20))


def test_a_file_is_named_by_a_path_or_a_uri(open_catalog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    relative = open_catalog({"uri": "jdbc:sqlite:a b"})
    monkeypatch.chdir("/")
    relative.create_database("shop")
    by_uri = open_catalog({"uri": f"jdbc:sqlite:file:{tmp_path}/a%20b?busy_timeout=100"})
    assert by_uri.list_databases() == ["shop"]


@pytest.fixture
def server():
    """An address that refuses connections."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


PG, MYSQL = "jdbc:postgresql://SERVER/d", "jdbc:mysql://SERVER/d"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"uri": "jdbc:oracle:thin:me/hush@SERVER"}, "must start with jdbc:postgresql:"),
        ({"uri": "jdbc:sqlite::memory:"}, "must name a file"),
        ({"uri": "jdbc:mysql://me:hush@SERVER/d"}, "'jdbc.password'"),
        ({"uri": "jdbc:mysql://me:hush?hush@SERVER/d"}, "must have the form"),
        ({"uri": "jdbc:mysql://127.0.0.1:hush/d"}, "bad port"),
        ({"uri": "jdbc:mysql://SERVER,SERVER/d"}, "only one"),
        ({"uri": f"{PG};password=hush"}, "only after a '?'"),
        ({"uri": f"{PG}?password=hush%"}, "bad percent-escape"),
        ({"uri": f"{PG}?password=a&hush=b"}, "parameter after the password"),
        ({"uri": f"{PG}?password=hush", "jdbc.password": "hushed"}, "'jdbc.password' contradicts"),
        ({"uri": f"{PG}?sslfactory=hush"}, "parameter 'sslfactory'"),
        ({"uri": f"{PG}?ssl=true&sslmode=prefer"}, "since 'ssl' is true"),
        ({"uri": f"{PG}?sslmode=require&sslmode=disable"}, "'sslmode' of the catalog option"),
        ({"uri": PG, "jdbc.sslmode": "hush"}, "'sslmode' must be"),
        ({"uri": PG, "jdbc.socketTimeout": "-1"}, "'socketTimeout' must be"),
        ({"uri": MYSQL, "jdbc.sslMode": "hush"}, "'sslMode' must be"),
        ({"uri": MYSQL, "jdbc.trustCertificateKeyStoreUrl": "hush"}, "KeyStoreUrl' is not"),
        ({"jdbc.password": "hush\0"}, "'jdbc.password' has a NUL"),
        ({"lock.enabled": "hush"}, "'lock.enabled' must be"),
        ({"lock.type": "hive"}, "'lock.type'"),
        ({"lock-acquire-timeout": "hush"}, "'lock-acquire-timeout' must be"),
        ({"lock-key-max-length": "8"}, "'lock-key-max-length' must be"),
        ({"pasword": "hush"}, "'pasword' is not supported"),
    ],
)
def test_a_bad_option_is_named_without_its_value(open_catalog, server, options, complaint):
    options = {key: value.replace("SERVER", server) for key, value in options.items()}
    with pytest.raises((headrace.InvalidArgumentError, headrace.UnsupportedError)) as raised:
        open_catalog(options)
    assert complaint in str(raised.value)
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize(
    ("uri", "library", "package"),
    [
        (PG, "libpq.so.5", "libpq5"),
        (MYSQL, "libmariadb.so.3", "libmariadb3"),
        ("jdbc:sqlite:file", "libsqlite3.so.0", "libsqlite3-0"),
    ],
)
def test_a_library_that_cannot_be_loaded_is_named(tmp_path, server, uri, library, package):
    (tmp_path / library).touch()
    options = {"metastore": "jdbc", "uri": uri.replace("SERVER", server), "warehouse": "lake"}
    command = [sys.executable, "-c", f"import headrace; headrace.CatalogFactory.create({options})"]
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.endswith(f"install {package}\n")


@pytest.mark.parametrize("step", ["commit", "alter", "tag", "branch"])
def test_a_step_that_waits_for_the_lock_spares_a_table_that_takes_the_name(
    catalog, open_catalog, hold_lock, sql, step
):
    unlocked = open_catalog({"lock.enabled": "false"})
    commit(catalog.get_table("shop.orders"), 1)
    headrace.write("shop.next", {"id": [100]}, catalog=catalog)
    table = catalog.get_table("shop.orders")
    act = {
        "commit": lambda: commit(table, 2),
        "alter": lambda: table.alter([headrace.SchemaChange.set_option("owner", "us")]),
        "tag": lambda: table.create_tag("first"),
        "branch": lambda: table.create_branch("audit"),
    }[step]

    # The step deletes a lock that has expired, which shows that it waits. Another then takes that.
    hold_lock("shop.orders", seconds_ago=1000)
    sql(
        f"CREATE TRIGGER retake AFTER DELETE ON {LOCKS} WHEN old.expire_time_seconds = 480 BEGIN "
        f"INSERT INTO {LOCKS} VALUES (old.lock_id, datetime('now'), 999); END"
    )
    with ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(act)
        while not sql(f"SELECT 1 FROM {LOCKS} WHERE expire_time_seconds = 999"):
            assert not outcome.done()
        unlocked.rename_table("shop.orders", "shop.old")
        unlocked.rename_table("shop.next", "shop.orders")
        sql("DROP TRIGGER retake")
        sql(f"DELETE FROM {LOCKS}")
        with pytest.raises(headrace.CommitConflictError, match="replaced"):
            outcome.result()
    other = catalog.get_table("shop.orders")
    assert (ids(catalog), other.list_tags(), other.list_branches()) == ([100], [], [])
    assert "owner" not in other.options
    assert other.verify().problems == []


def test_an_empty_table_of_another_catalog_key_is_not_adopted(catalog, open_catalog):
    other = open_catalog({"catalog-key": "dev"})
    other.create_database("shop")
    with pytest.raises(headrace.InvalidStateError, match="catalog-key"):
        other.create_table("shop.orders", schema())
    assert other.list_tables("shop") == []


@pytest.mark.parametrize("options", [{"metastore": "rest,token=hunter2"}, {"token:hunter2": "="}])
def test_no_message_shows_a_secret_that_a_typo_has_misplaced(open_catalog, options):
    with pytest.raises(headrace.UnsupportedError) as caught:
        open_catalog(options)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("more", "key"),
    [
        ({"uri": "jdbc:postgresql://127.0.0.1:1/lake"}, "jdbc.password:"),
        ({"metastore": "rest", "uri": "http://127.0.0.1:1"}, "header.Authorization:"),
    ],
)
def test_no_message_shows_a_secret_in_a_key_of_a_known_family(open_catalog, more, key):
    with pytest.raises(headrace.HeadraceError, match=rf"'{key}\.\.\.'"):
        open_catalog(more | {f"{key}hunter2": "="})


@pytest.mark.parametrize("key", ["fs.azure.account.key:", "jdbc.password:"])
def test_no_message_shows_a_secret_in_a_key_of_a_table_option(path, key):
    with pytest.raises(headrace.InvalidArgumentError, match=rf"'{key}\.\.\.'"):
        headrace.write(path, {"id": [1]}, options={f"{key}hunter2": "="})
