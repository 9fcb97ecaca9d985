"""A table that has lost snapshots or schemas passes for neither a shorter nor a new one."""

import os
import shutil
import threading

import pytest

import headrace
from headrace import CorruptTableError, SchemaChange


def append(path, count):
    for id_ in range(1, count + 1):
        headrace.write(path, {"id": [id_]})
    return headrace.open_table(path)


def remove(path, *patterns):
    for pattern in patterns:
        for file in path.glob(f"snapshot/{pattern}"):
            file.unlink()


def age_manifests(path):
    """New ones may be those of a first commit that is still under way."""
    for file in path.glob("manifest/*"):
        os.utime(file, (0, 0))


def ids(path):
    return sorted(headrace.open_table(path).to_arrow()["id"].to_pylist())


def clean(table):
    return table.remove_orphan_files(older_than="0 s", writers_stopped=True)


def check_each_refuses(message, *attempts):
    for attempt in attempts:
        with pytest.raises(CorruptTableError, match=message):
            attempt()


@pytest.mark.parametrize(
    ("count", "lost", "message"),
    [
        (3, ["snapshot-3"], "snapshot-3: it is missing, though LATEST names it"),
        (3, ["snapshot-*", "LATEST"], "snapshot-1: it is missing, though EARLIEST names it"),
        (1, ["*"], "snapshot: it has no snapshot, but the table has manifests"),
    ],
)
def test_lost_snapshots_stop_every_use_of_the_table(path, files_in, count, lost, message):
    table = append(path, count)
    remove(path, *lost)
    age_manifests(path)
    before = files_in(path)
    check_each_refuses(
        message,
        table.to_arrow,
        lambda: headrace.write(path, {"id": [9]}),
        lambda: table.expire_snapshots(retain_max=1),
        lambda: clean(table),
    )
    (problem,) = table.verify().problems
    assert message in problem
    assert files_in(path) == before


def test_a_lost_snapshot_directory_is_noticed(path):
    table = append(path, 2)
    shutil.rmtree(path / "snapshot")
    age_manifests(path)
    check_each_refuses(
        "has no snapshot", table.new_batch_write_builder().new_commit().truncate_table
    )
    shutil.rmtree(path / "manifest")
    assert ids(path) == []


def test_a_slow_first_commit_that_leaves_no_mark_is_waited_for(path, tmp_path):
    """Java's has written its manifests, and waits for the catalog's lock."""
    append(path, 1)
    unpublished = (path / "snapshot").rename(tmp_path / "unpublished")
    publishing = threading.Timer(1.5, unpublished.rename, [path / "snapshot"])
    publishing.start()
    headrace.write(path, {"id": [2]})
    publishing.join()
    assert ids(path) == [1, 2]


def test_deleting_the_hint_gives_up_a_lost_snapshot(path):
    table = append(path, 3)
    remove(path, "snapshot-3", "LATEST")
    headrace.write(path, {"id": [4]})
    assert (ids(path), table.verify().problems) == ([1, 2, 4], [])


@pytest.mark.parametrize("hint", [4, 2, 1])
def test_a_gap_stops_the_deleting_verbs_and_hides_no_row(path, files_in, hint):
    table = append(path, 4)
    remove(path, "snapshot-3")
    (path / "snapshot/LATEST").write_text(str(hint))
    before, message = files_in(path), "snapshot-3: it is missing, between snapshots 2 and 4"
    check_each_refuses(message, lambda: table.expire_snapshots(retain_max=1), lambda: clean(table))
    (problem,) = table.verify().problems
    assert (message in problem, files_in(path)) == (True, before)

    headrace.write(path, {"id": [5]})
    remove(path, "snapshot-[12]")
    assert clean(table).paths
    assert (ids(path), table.verify().problems) == ([1, 2, 3, 4, 5], [])


@pytest.mark.parametrize("hints", [("1", "1"), ("4", "1"), ("", "junk"), (None, None)])
def test_hints_that_are_behind_are_no_damage(path, hints):
    table = append(path, 5)
    table.expire_snapshots(retain_max=2)
    remove(path, "LATEST", "EARLIEST")
    for name, text in zip(["LATEST", "EARLIEST"], hints, strict=True):
        if text is not None:
            (path / "snapshot" / name).write_text(text)
    assert (table.verify().problems, clean(table).paths) == ([], [])
    headrace.write(path, {"id": [6]})
    assert ids(path) == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("lost", [["schema"], ["schema", "snapshot"]])
def test_no_new_table_is_made_where_the_schemas_are_lost(path, files_in, lost):
    table = append(path, 1)
    catalog = headrace.CatalogFactory.create({"warehouse": path.parents[1]})
    schema = headrace.Schema.from_pyarrow_schema(table.to_arrow().schema)
    for name in lost:
        shutil.rmtree(path / name)
    before = files_in(path)
    check_each_refuses(
        "schema: it has no schema, but the table has",
        lambda: headrace.open_table(path),
        lambda: headrace.write(path, {"other": [1]}),
        lambda: catalog.create_table("shop.orders", schema, True),
    )
    check_each_refuses("schema-0: it is missing", lambda: clean(table))
    assert "it has no schema" in table.verify().problems[0]
    assert files_in(path) == before
    catalog.drop_table("shop.orders")
    assert not path.exists()


def test_a_lost_newest_schema_is_not_replaced_by_another(path, files_in):
    append(path, 1)
    headrace.write(path, {"id": [2], "secret": ["a"]}, add_columns=True)
    (path / "schema/schema-1").unlink()
    table, before = headrace.open_table(path), files_in(path)
    check_each_refuses(
        "schema-1: it is missing",
        table.to_arrow,
        lambda: headrace.write(path, {"id": [3]}),
        lambda: headrace.write(path, {"id": [3], "other": ["b"]}, add_columns=True),
        lambda: table.alter([SchemaChange.set_option("owner", "me")]),
        lambda: clean(table),
    )
    assert table.verify().problems == [f"{path}/schema/schema-1: it is missing"]
    assert files_in(path) == before
