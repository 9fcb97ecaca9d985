"""Rollbacks, branches and tags."""

import contextlib
import json
import pickle
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import headrace
from headrace import AtomicType, SchemaChange

KEYED = {"primary_keys": ["id"], "options": {"bucket": 1}}


def load(path, *ids, **settings):
    """Commits each id by itself, and returns the table."""
    for id_ in ids:
        headrace.write(path, {"id": [id_]}, **settings)
    return headrace.open_table(path)


def ids_of(table, **version):
    return sorted(table.to_arrow(**version)["id"].to_pylist())


def snapshot_ids(table):
    return [snapshot.id for snapshot in table.list_snapshots()]


def collect_garbage(table):
    table.expire_snapshots(retain_max=1)
    table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert table.verify().problems == []


def add_column(table, name):
    return table.alter([SchemaChange.add_column(name, AtomicType("INT"))])


@pytest.fixture
def catalog(path):
    return headrace.CatalogFactory.create({"warehouse": path.parents[1]})


@pytest.fixture
def audit(path):
    """Returns the location of a branch that starts from the table's two rows."""
    table = load(path, 1, 2)
    table.create_tag("start")
    table.create_branch("audit", "start")
    return f"{path}$branch_audit"


@pytest.mark.parametrize("settings", [{}, KEYED], ids=["append", "keyed"])
@pytest.mark.parametrize("target", [2, "second"])
def test_a_rollback_discards_later_snapshots_and_tags_and_frees_their_ids(
    path, files_in, settings, target
):
    table = load(path, 1, 2, 3, 4, **settings)
    table.create_tag("second", 2)
    table.create_tag("third", 3)
    before = files_in(path)
    planned = table.rollback_to(target, dry_run=True)
    assert files_in(path) == before

    assert table.rollback_to(target) == planned == headrace.RollbackSummary(2, 2, ["third"], [])
    assert (ids_of(table), table.list_tags()) == ([1, 2], ["second"])
    load(path, 5)
    assert snapshot_ids(table) == [1, 2, 3]
    collect_garbage(table)
    assert ids_of(table) == [1, 2, 5]
    assert len(files_in(path / "bucket-0")) == 3


def test_a_rollback_to_a_time_takes_the_snapshot_that_was_then_the_latest(path):
    table = load(path, 1, 2, 3)
    start = datetime(2026, 1, 1, tzinfo=UTC)
    for id_ in (1, 2, 3):
        file = path / f"snapshot/snapshot-{id_}"
        millis = int((start + timedelta(hours=id_)).timestamp() * 1000)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"timeMillis": millis}))

    assert table.rollback_to(start + timedelta(hours=2, minutes=59)).snapshot_id == 2
    assert table.rollback_to(start + timedelta(hours=1)).snapshot_id == 1
    with pytest.raises(headrace.SnapshotNotExistException, match=r"2026-01-01.* UTC or before"):
        table.rollback_to(start)
    assert ids_of(table) == [1]


def test_a_tag_brings_back_a_snapshot_that_has_expired(path):
    table = load(path, 1, 2, 3, mode="overwrite")
    table.create_tag("first", 1)
    collect_garbage(table)
    table.rollback_to(1)
    table.delete_tag("first")
    collect_garbage(table)
    assert (snapshot_ids(table), ids_of(table)) == ([1], [1])


def test_a_refused_rollback_changes_nothing(path, files_in):
    table = load(path, 1, 2, 3)
    before = files_in(path)
    for target, error in [
        (9, headrace.SnapshotNotExistException),
        (0, headrace.SnapshotNotExistException),
        ("absent", headrace.TagNotExistException),
        (True, headrace.InvalidArgumentError),
    ]:
        with pytest.raises(error):
            table.rollback_to(target)
    with pytest.raises(headrace.CommitConflictError, match="snapshot 3"):
        table.rollback_to(1, from_snapshot=2)
    assert files_in(path) == before


def test_a_tag_that_outlived_its_rollback_is_no_target(path, tmp_path):
    table = load(path, 1, 2)
    table.create_tag("lost")
    shutil.copy(path / "tag/tag-lost", tmp_path)
    table.rollback_to(1)
    load(path, 3)
    shutil.copy(tmp_path / "tag-lost", path / "tag")
    with pytest.raises(headrace.InvalidArgumentError, match="rolled back"):
        table.rollback_to("lost")


def test_a_rollback_moves_back_the_consumers_of_other_engines(path):
    table = load(path, 1, 2, 3)
    (path / "consumer").mkdir()
    for name, next_id in {"ahead": 4, "behind": 1}.items():
        (path / f"consumer/consumer-{name}").write_text(json.dumps({"nextSnapshot": next_id}))
    assert table.rollback_to(1).rewound_consumers == ["ahead"]
    assert json.loads((path / "consumer/consumer-ahead").read_text())["nextSnapshot"] == 2


def test_guarded_rollbacks_beside_writers_discard_only_what_they_were_shown(path):
    table = load(path, 0)

    def write(ids):
        """Returns the ids whose commit has succeeded."""
        committed = []
        for id_ in ids:
            with contextlib.suppress(headrace.CommitUnknownError, headrace.CommitConflictError):
                load(path, id_)
                committed.append(id_)
        return committed

    def roll_back_own_commit():
        with contextlib.suppress(headrace.CommitConflictError):
            own = headrace.write(path, {"id": [-1]}).snapshot_id
            table.rollback_to(own - 1, from_snapshot=own)

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write, range(first, first + 15)) for first in (100, 200)]
        while not all(writer.done() for writer in writers):
            roll_back_own_commit()
    ids = [id_ for id_ in ids_of(table) if id_ > 0]
    assert len(set(ids)) == len(ids)
    assert set(ids) >= {id_ for writer in writers for id_ in writer.result()}
    assert table.verify().problems == []


def test_a_stream_commits_again_what_was_rolled_back(path):
    table = load(path, 1)
    builder = table.new_stream_write_builder()
    commit = builder.new_commit()
    for _ in range(2):
        table.rollback_to(1)
        with builder.new_write() as writer:
            writer.write_arrow(table.to_arrow())
            commit.commit(writer.prepare_commit(1), 1)
        assert ids_of(table) == [1, 1]


def test_a_tag_is_replaced_and_renamed_even_once_its_snapshot_has_expired(path):
    table = load(path, 1, 2, 3, mode="overwrite")
    table.create_tag("old", 1, time_retained="36 h")
    table.create_tag("moving", 2)
    collect_garbage(table)
    before = table.get_tag("old")

    table.rename_tag("old", "new")
    table.replace_tag("moving", 1)
    after = table.get_tag("new")
    assert (after.created_millis, after.retained_millis) == (before.created_millis, 129_600_000)
    assert table.list_tags() == ["moving", "new"]
    assert ids_of(table, tag_name="moving") == [1]
    with pytest.raises(headrace.TagAlreadyExistException) as refusal:
        table.rename_tag("new", "moving")
    assert refusal.value.tag == "moving"
    with pytest.raises(headrace.TagNotExistException):
        table.replace_tag("old")


def test_a_catalog_has_pypaimons_calls(path, catalog):
    load(path, 1, 2)
    for name in ("a1", "a2", "a3", "b"):
        catalog.create_tag("shop.orders", name, 1, "90500 ms")
    assert catalog.get_tag("shop.orders", "b").tag_time_retained == "PT1M30.5S"
    page = catalog.list_tags_paged("shop.orders", 2, tag_name_prefix="a")
    assert page.elements == ["a1", "a2"]
    page = catalog.list_tags_paged("shop.orders", 2, page.next_page_token, "a")
    assert page == headrace.PagedList(["a3"])
    with pytest.raises(headrace.TagNotExistException):
        catalog.delete_tag("shop.orders", "absent")

    catalog.rollback_to("shop.orders", headrace.Instant.tag("b"))
    catalog.create_branch("shop.orders", "draft", "b")
    catalog.rename_branch("shop.orders", "draft", "audit")
    load(f"{path}$branch_audit", 7)
    catalog.fast_forward("shop.orders", "audit")
    catalog.drop_branch("shop.orders", "audit")
    assert catalog.list_branches("shop.orders") == []
    assert ids_of(catalog.get_table("shop.orders")) == [1, 7]


def test_a_success_file_comes_and_goes_with_its_tag(path, files_in):
    table = load(path, 1, options={"tag.create-success-file": True})
    table.create_tag("done")
    assert files_in(path / "tag") == ["tag-done", "tag-success-file/done_SUCCESS"]
    assert table.list_tags() == ["done"]
    table.delete_tag("done")
    assert files_in(path / "tag") == []


def test_every_name_of_a_branch_reaches_it_and_not_the_table(path, audit, catalog):
    table = headrace.open_table(path)
    load(audit, 3)
    headrace.write(path, {"id": [4], "n": [4]}, options={"branch": "audit"}, add_columns=True)

    for branch in [
        headrace.open_table(audit),
        table.branch("audit"),
        pickle.loads(pickle.dumps(table.copy({"branch": "audit"}))),
        catalog.get_table("shop.orders$branch_audit"),
        catalog.get_table(headrace.Identifier("shop", "orders", branch="audit")),
    ]:
        assert str(branch.identifier) == "shop.orders$branch_audit"
        assert (ids_of(branch), branch.field_names) == ([1, 2, 3, 4], ["id", "n"])
        assert (ids_of(branch.branch("main")), branch.branch("main").field_names) == (
            [1, 2],
            ["id"],
        )
    assert catalog.list_tables("shop") == ["orders"]


def test_messages_and_splits_from_other_processes_keep_to_their_branch(path, audit):
    table, branch = load(path, 9), headrace.open_table(audit)
    builder = branch.new_batch_write_builder()
    with builder.new_write() as writer:
        writer.write_arrow(branch.to_arrow())
        messages = pickle.loads(pickle.dumps(writer.prepare_commit()))
    with pytest.raises(headrace.InvalidArgumentError, match="branch-audit"):
        table.new_batch_write_builder().new_commit().commit(messages)
    builder.new_commit().commit(messages)

    splits = pickle.loads(pickle.dumps(branch.new_read_builder().new_scan().plan().splits()))
    assert branch.new_read_builder().new_read().to_arrow(splits)["id"].to_pylist() == [1, 2, 1, 2]
    assert ids_of(table) == [1, 2, 9]


def test_a_missing_branch_is_never_created_or_taken_for_the_table(path, catalog, files_in):
    load(path, 1)
    before = files_in(path.parent)
    for write in [
        lambda: load(f"{path}$branch_typo", 2),
        lambda: load(path, 2, options={"branch": "typo"}),
    ]:
        with pytest.raises(headrace.BranchNotExistException, match="'typo'"):
            write()
    with pytest.raises(headrace.InvalidArgumentError):
        load(path, 2, options={"branch": ""})
    with pytest.raises(headrace.UnsupportedError, match="'branch'"):
        load(path.with_name("new"), 2, options={"branch": "audit"})
    with pytest.raises(headrace.InvalidArgumentError, match="branch"):
        catalog.drop_table("shop.orders$branch_typo")
    assert files_in(path.parent) == before


@pytest.mark.parametrize("name", ["main", "", " ", "12", "a/b", "../../x", "a$b"])
def test_a_bad_name_of_a_branch_is_refused(path, name):
    table = load(path, 1)
    with pytest.raises(headrace.InvalidArgumentError, match="name of a branch"):
        table.create_branch(name)
    with pytest.raises(ValueError, match="branch"):
        table.drop_branch(name)
    assert ids_of(table) == [1]


def test_a_branch_that_the_table_falls_back_on_stays(path, audit):
    table = headrace.open_table(path)
    table.alter([SchemaChange.set_option("scan.fallback-branch", "audit")])
    with pytest.raises(headrace.InvalidStateError, match=r"scan\.fallback-branch"):
        table.drop_branch("audit")


def test_cleanups_on_either_branch_spare_the_others_files(path, audit, files_in):
    table, branch = load(path, 3, mode="overwrite"), load(audit, 4)
    for each in (table, branch):
        each.delete_tag("start")
    for each in (table, branch):
        collect_garbage(each)
    assert (ids_of(table), ids_of(branch)) == ([3], [1, 2, 4])

    table.drop_branch("audit")
    collect_garbage(table)
    assert len(files_in(path / "bucket-0")) == 1


def test_a_branch_is_published_again_and_again(path, audit):
    table = headrace.open_table(path)
    branch = add_column(load(audit, 3, 4), "extra")
    branch.rollback_to(3)
    branch.create_tag("audited")
    assert table.fast_forward("audit") == headrace.FastForwardSummary(3, 1, 0, [])
    load(audit, 5)
    assert table.fast_forward("audit").added_snapshot_count == 1
    assert table.fast_forward("audit").added_snapshot_count == 0

    table.drop_branch("audit")
    table = load(path, 6)
    assert (table.field_names, table.list_tags()) == (["id", "extra"], ["audited", "start"])
    collect_garbage(table)
    assert ids_of(table) == [1, 2, 3, 5, 6]


def commit_to_the_table(table, branch):
    load(table.table_path, 9)


def alter_both(table, branch):
    add_column(table, "ours")
    add_column(branch, "theirs")


def tag_both(table, branch):
    table.create_tag("checked", 1)
    branch.create_tag("checked")


def expire_the_start_of_the_branch(table, branch):
    branch.expire_snapshots(retain_max=1)


def expire_the_start_on_the_table(table, branch):
    add_column(load(table.table_path, 9), "ours")
    load(table.table_path, 10).expire_snapshots(retain_max=2)
    add_column(branch, "theirs")


@pytest.mark.parametrize(
    ("diverge", "reason"),
    [
        (commit_to_the_table, "lacks the table's snapshot 3"),
        (alter_both, "schema change"),
        (tag_both, "tag 'checked'"),
        (expire_the_start_of_the_branch, "before 4 have expired"),
        (expire_the_start_on_the_table, "lacks the table's snapshot 4"),
    ],
)
def test_a_fast_forward_loses_nothing_unless_told_to(path, audit, files_in, diverge, reason):
    table = headrace.open_table(path)
    diverge(table, load(audit, 3, 4))
    before = files_in(path)
    with pytest.raises(headrace.CommitConflictError, match=reason):
        table.fast_forward("audit")
    assert files_in(path) == before

    table.fast_forward("audit", discard_changes=True)
    table, branch = headrace.open_table(path), headrace.open_table(audit)
    assert table.to_arrow() == branch.to_arrow()
    times = {snapshot.id: snapshot.time_millis for snapshot in table.list_snapshots()}
    for tag in map(branch.get_tag, branch.list_tags()):
        # The table has had that tag all along. A copy has the time of the table's snapshot.
        expected = tag if tag.name == "start" else replace(tag, time_millis=times[tag.id])
        assert table.get_tag(tag.name) == expected
    table.drop_branch("audit")
    collect_garbage(load(path, 5))
    assert ids_of(table) == [1, 2, 3, 4, 5]


def test_the_table_keeps_a_schema_change_that_the_branchs_rows_fit(path, audit):
    table = add_column(load(path), "extra")
    load(audit, 3)
    table.fast_forward("audit")
    assert headrace.open_table(path).to_arrow().to_pydict() == {
        "id": [1, 2, 3],
        "extra": [None] * 3,
    }


def test_a_branchs_rows_must_fit_the_tables_schema(path, audit):
    allow = SchemaChange.set_option("alter-column-null-to-not-null.disabled", "false")
    table = load(path).alter([allow]).alter([SchemaChange.update_column_nullability("id", False)])
    load(audit, None)
    with pytest.raises(headrace.CommitConflictError, match="NOT NULL"):
        table.fast_forward("audit")


def test_an_empty_branch_replaces_the_table_only_if_told_to(path):
    table = load(path, 1, 2, 3)
    table.create_tag("old")
    assert ids_of(table.create_branch("fresh")) == []
    with pytest.raises(headrace.SnapshotNotExistException, match="no snapshot"):
        table.fast_forward("fresh")
    load(f"{path}$branch_fresh", 7, 8)
    with pytest.raises(headrace.CommitConflictError):
        table.fast_forward("fresh")

    summary = table.fast_forward("fresh", discard_changes=True)
    assert summary == headrace.FastForwardSummary(2, 2, 3, ["old"])
    collect_garbage(table)
    assert ids_of(table) == [7, 8]


@pytest.mark.parametrize("retained", [1, 2])
def test_a_table_without_rows_gets_its_first_ones_from_a_branch(path, create_evolving, retained):
    table = create_evolving({"id": "int64"})
    table.create_branch("first")
    load(f"{path}$branch_first", 7, 8).expire_snapshots(retain_max=retained)
    assert table.fast_forward("first").added_snapshot_count == retained
    table.drop_branch("first")
    assert load(path, 9).to_arrow(["id", "_ROW_ID"]).to_pydict() == {
        "id": [7, 8, 9],
        "_ROW_ID": [0, 1, 2],
    }


VECTORS = "deletion-vectors.enabled"
SWITCHABLE = {"deletion-vectors.modifiable": True}


def set_option(table, key, value):
    return table.alter([SchemaChange.set_option(key, value)])


def test_a_rollback_is_refused_where_vectors_would_hide_its_records(path):
    table = load(path, 1, primary_keys=["id"], options={"bucket": 1} | SWITCHABLE)
    table.compact()
    load(path, 1, 2).create_tag("unmerged")
    table.compact()
    compacted = snapshot_ids(table)[-1]
    with_vectors = set_option(table, VECTORS, "true")
    load(path, 3)
    assert with_vectors.verify().problems == []

    for handle in (table, with_vectors):
        with pytest.raises(ValueError, match=f"does not fit.*{VECTORS}"):
            handle.rollback_to("unmerged")
    assert ids_of(with_vectors) == [1, 2, 3]
    with_vectors.rollback_to(compacted)
    assert ids_of(load(path, 4)) == [1, 2, 4]


def test_a_rollback_is_refused_where_deleted_rows_would_return(path):
    headrace.write(path, {"id": [1, 2]}, options={VECTORS: True} | SWITCHABLE)
    table = headrace.open_table(path)
    table.delete(where="id = 2")
    table.create_tag("masked")
    table.compact()
    table = set_option(table, VECTORS, "false")
    with pytest.raises(ValueError, match=f"does not fit.*{VECTORS}"):
        table.rollback_to("masked")

    set_option(table, VECTORS, "true").rollback_to("masked")
    assert ids_of(load(path, 3)) == [1, 3]


def test_a_rollback_is_refused_where_a_column_would_get_forbidden_nulls(path):
    options = {"alter-column-null-to-not-null.disabled": False}
    headrace.write(path, {"id": [1, None]}, options=options)
    table = headrace.open_table(path)
    table.create_tag("with-null")
    table.delete(where="id IS NULL")
    table.expire_snapshots(retain_max=1)
    table = table.alter([SchemaChange.update_column_nullability("id", False)])
    load(path, 3)
    with pytest.raises(ValueError, match=r"does not fit.*'id'.*NOT NULL"):
        table.rollback_to("with-null")
    table.rollback_to(2)
    assert ids_of(table) == [1]


def test_a_fast_forward_is_refused_where_deleted_rows_would_return(path):
    headrace.write(path, {"id": [1, 2]}, options={VECTORS: True} | SWITCHABLE)
    table = headrace.open_table(path)
    table.create_tag("start")
    table.create_branch("audit", "start").delete(where="id = 2")
    table = set_option(table, VECTORS, "false")
    with pytest.raises(headrace.CommitConflictError, match=f"do not fit.*{VECTORS}"):
        table.fast_forward("audit")
    assert snapshot_ids(table) == [1]


def test_a_handle_whose_schema_was_discarded_reads_no_other_column(path):
    table = load(path, 1)
    table.create_tag("start")
    add_column(table.create_branch("audit", "start"), "age")
    stale = add_column(table, "price")
    table.fast_forward("audit", discard_changes=True)
    headrace.write(path, {"id": [2], "age": [33]})
    with pytest.raises(headrace.InvalidStateError, match="open the table again"):
        stale.to_arrow()


def test_a_handle_on_a_dropped_branch_says_so(path):
    table = load(path, 1)
    table.create_tag("start")
    branch = table.create_branch("audit", "start")
    table.drop_branch("audit")
    with pytest.raises(headrace.BranchNotExistException, match="dropped"):
        branch.to_arrow()


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_branch_that_is_gone_is_not_empty_and_no_consumer_brings_it_back(path, audit, is_renamed):
    table, branch = headrace.open_table(path), headrace.open_table(audit)
    stream = branch.changes(consumer_id="job")
    stream.to_arrow()
    table.create_branch("other", "start")
    table.rename_branch("audit", "renamed") if is_renamed else table.drop_branch("audit")
    for use in (branch.to_arrow, stream.acknowledge, lambda: branch.changes(consumer_id="new")):
        with pytest.raises(headrace.BranchNotExistException, match="dropped or renamed"):
            use()
    assert "audit" not in table.list_branches()
    collect_garbage(table)


def test_the_rows_of_a_fast_forward_date_from_the_fast_forward(path, audit):
    table = headrace.open_table(path)
    load(audit, 3)
    time.sleep(0.01)
    before = datetime.now(UTC)
    time.sleep(0.01)
    table.fast_forward("audit")

    assert ids_of(table, timestamp=before) == [1, 2]
    assert table.changes(before).to_arrow()["id"].to_pylist() == [3]
    assert table.rollback_to(before).discarded_snapshot_count == 1
    assert ids_of(table) == [1, 2]


def test_a_tag_of_the_branch_dates_from_the_fast_forward_too(path, audit):
    table = headrace.open_table(path)
    load(audit, 3).create_tag("audited")
    time.sleep(0.01)
    table.fast_forward("audit")
    published = table.list_snapshots()[-1]
    load(path, 4).expire_snapshots(retain_max=1)
    table.rollback_to("audited")
    assert table.list_snapshots() == [published]


@pytest.mark.parametrize(
    "options", [{"deletion-vectors.enabled": True}, {"merge-engine": "first-row"}]
)
def test_a_rollback_to_a_write_shows_the_rows_that_its_compaction_had_shown(path, options):
    table = load(path, 1, primary_keys=["id"], options=options)
    written = headrace.write(path, {"id": [2]})
    load(path, 3)
    table.rollback_to(written.snapshot_id)
    assert ids_of(table) == [1, 2]
