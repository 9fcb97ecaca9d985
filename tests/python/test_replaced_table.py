"""A handle does nothing to a table that has taken the name of its own, and reads none of it."""

import pickle
import shutil
import time

import pyarrow as pa
import pytest

import headrace
from headrace import AtomicType, SchemaChange


def append(table):
    with table.transaction() as transaction:
        transaction.write({"id": [2]})


CALLS = {
    "append": append,
    "truncate": lambda table: table.new_batch_write_builder().new_commit().truncate_table(),
    "read": lambda table: table.to_arrow(),
    "plan": lambda table: table.new_read_builder().new_scan().plan(),
    "alter": lambda table: table.alter([SchemaChange.add_column("v", AtomicType("INT"))]),
    "compact": lambda table: table.compact(),
    "expire": lambda table: table.expire_snapshots(retain_max=1, retain_min=1),
    "clean": lambda table: table.remove_orphan_files(older_than="0 s", writers_stopped=True),
    "roll back": lambda table: table.rollback_to(1),
    "create tag": lambda table: table.create_tag("other"),
    "delete tag": lambda table: table.delete_tag("kept"),
    "create branch": lambda table: table.create_branch("audit"),
}


@pytest.mark.parametrize("is_altered", [False, True], ids=["first schema", "second schema"])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_old_handle_is_refused(catalog_options, tmp_path, files_in, call, is_altered):
    catalog = headrace.CatalogFactory.create(catalog_options)
    headrace.write("shop.orders", {"id": [1]}, catalog=catalog)
    if is_altered:
        catalog.alter_table("shop.orders", [SchemaChange.update_comment("Ours")])
    old = catalog.get_table("shop.orders")
    catalog.rename_table("shop.orders", "shop.old")
    time.sleep(0.002)  # Schemas have their times in milliseconds.
    for id_ in (8, 9):
        headrace.write("shop.orders", {"id": [id_]}, catalog=catalog)
    catalog.get_table("shop.orders").create_tag("kept")

    before = files_in(tmp_path)
    with pytest.raises(headrace.CommitConflictError, match="was replaced by another"):
        call(old)
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_so_is_one_whose_name_an_older_table_has_taken(catalog_options, tmp_path, files_in, call):
    catalog = headrace.CatalogFactory.create(catalog_options)
    for name in ("shop.backup", "shop.orders"):
        time.sleep(0.002)
        headrace.write(name, {"id": [1]}, catalog=catalog)
        catalog.alter_table(name, [SchemaChange.update_comment("Ours")])
    old = pickle.loads(pickle.dumps(catalog.get_table("shop.orders")))
    catalog.drop_table("shop.orders")
    catalog.rename_table("shop.backup", "shop.orders")

    before = files_in(tmp_path)
    with pytest.raises(headrace.CommitConflictError, match="was replaced by another"):
        call(old)
    assert files_in(tmp_path) == before


def test_a_consumer_does_not_move_in_another_table(path):
    headrace.write(path, {"id": [1]})
    stream = headrace.open_table(path).changes(consumer_id="mirror")
    next(iter(stream))
    shutil.rmtree(path)
    time.sleep(0.002)
    headrace.write(path, {"id": [2]})
    with pytest.raises(headrace.CommitConflictError, match="was replaced by another"):
        stream.acknowledge()
    assert not (path / "consumer").exists()


def test_a_load_that_loses_the_race_to_create_its_table_still_compacts_it(path):
    def frames():
        yield pa.table({"id": [1]})
        yield pa.table({"id": [2]})
        time.sleep(0.002)
        for id_ in (3, 4, 5, 6):
            headrace.write(path, {"id": [id_]}, **keyed)

    keyed = {"primary_keys": ["id"], "options": {"bucket": 1}}
    headrace.write(path, frames(), **keyed)
    table = headrace.open_table(path)
    assert sorted(table.to_arrow()["id"].to_pylist()) == [1, 2, 3, 4, 5, 6]
    assert table.snapshot_manager().get_latest_snapshot().commit_kind == "COMPACT"
