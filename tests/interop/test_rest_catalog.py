"""Tables in Paimon's own REST server. HEADRACE_COMMITS_EACH makes the race with Java longer."""

import json
import os
import pickle
import shutil
import subprocess
from contextlib import nullcontext
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pytest

import headrace
from headrace import AtomicType, Move, PyarrowFieldParser, SchemaChange

from .checks import ids
from .peers.process import CatalogTable
from .peers.rest import commit, id_schema, refusal
from .races import PATIENT, race
from .schemas import define, define_keyed

COMMITS_EACH = int(os.environ.get("HEADRACE_COMMITS_EACH", "50"))


def rows(*ids_):
    return [{"id": id_, "part": "a"} for id_ in ids_]


def latest_id(rest, name):
    return rest.get(name, "/snapshot")["snapshot"]["snapshot"]["id"]


def keep_one_snapshot(table):
    table.expire_snapshots(retain_min=1, retain_max=1)


def overwrite(table, id_):
    builder = table.new_batch_write_builder().overwrite()
    with builder.new_write() as write:
        write.write_arrow(pa.table({"id": [id_], "part": ["a"]}))
        builder.new_commit().commit(write.prepare_commit())


@pytest.mark.parametrize("keys", [[], ["id"]], ids=["append", "keyed"])
def test_java_finds_and_extends_our_table(rest, newest_java, keys):
    name = rest.new_table(1, 2, table="näme with+signs~*", primary_keys=keys)
    theirs = rest.for_java(name)
    assert newest_java.ask_catalog(theirs, "tables") == ["näme with+signs~*"]
    assert sorted(ids(newest_java.read(theirs))) == [1, 2]

    newest_java.write(theirs, rows(3))
    commit(rest.catalog.get_table(name), 4)
    assert sorted(ids(newest_java.read(theirs))) == rest.ids(name) == [1, 2, 3, 4]


@pytest.mark.parametrize("definition", [define, define_keyed])
def test_we_find_and_extend_javas_table(rest, java, definition):
    """The snapshots of Paimon 1 have no uuid for the server to compare."""
    name = rest.new_name()
    theirs = rest.for_java(name)
    java.create(theirs, definition({"part": "STRING"}, ["part"]))
    java.write(theirs, rows(1))
    commit(rest.catalog.get_table(name), 2, part="b")
    assert sorted(ids(java.read(theirs))) == rest.ids(name) == [1, 2]


def test_a_load_creates_its_table_and_adds_columns(rest, newest_java):
    name = rest.new_name().replace(".", "_new.")
    headrace.write(name, {"id": [1], "part": ["a"]}, catalog=rest.catalog, partition_keys=["part"])
    more = {"id": [2], "nested": [{"x": [{"y": 3}]}], "part": ["b"]}
    headrace.write(name, more, catalog=rest.catalog, add_columns=True)
    assert sorted(newest_java.read(rest.for_java(name)), key=lambda row: row["id"]) == [
        {"id": 1, "part": "a", "nested": None},
        {"id": 2, "part": "b", "nested": {"x": [{"y": 3}]}},
    ]


def test_the_command_previews_without_creating_and_follows_a_pipe(rest, command):
    def write(*flags):
        options = [f"--catalog-option={key}={value}" for key, value in rest.options.items()]
        arguments = [command, "write", name, "-", *options, *flags]
        subprocess.run(arguments, input=b"id\n1\n2\n3\n", check=True, timeout=60)

    name = rest.new_name()
    write("--dry-run")
    assert rest.catalog.list_tables(name.split(".")[0]) == []
    write("--commit-rows=2")
    assert (rest.ids(name), latest_id(rest, name)) == ([1, 2, 3], 2)


@pytest.mark.parametrize("rivals_row", [{"id": [1]}, {"id": ["one"]}], ids=["same", "other"])
def test_loads_that_race_to_create_a_table_must_mean_the_same(rest, rest_proxy, rivals_row):
    def let_a_rival_go_first(request):
        if request.target.endswith("/tables"):
            headrace.write(name, rivals_row, catalog=rest.catalog)
        return rest_proxy.forward(request)

    name = rest.new_name()
    rest_proxy.answer = let_a_rival_go_first
    is_same = rivals_row == {"id": [1]}
    with nullcontext() if is_same else pytest.raises(headrace.CommitConflictError):
        headrace.write(name, {"id": [2]}, catalog=rest_proxy.catalog())
    assert rest.ids(name) == ([1, 2] if is_same else ["one"])


def test_a_load_writes_under_the_field_ids_that_the_server_chose(rest, rest_proxy, newest_java):
    def renumber(request):
        if request.target.endswith("/tables"):
            body = json.loads(request.body)
            for field in body["schema"]["fields"]:
                field["id"] = 1 - field["id"]
            request.body = json.dumps(body).encode()
            request.headers.replace_header("Content-Length", len(request.body))
        return rest_proxy.forward(request)

    name = rest.new_name()
    rest_proxy.answer = renumber
    headrace.write(name, {"id": [1], "other": [2]}, catalog=rest_proxy.catalog())
    rest.catalog.alter_table(name, [SchemaChange.rename_column("other", "renamed")])
    assert [field["id"] for field in rest.get(name)["schema"]["fields"]] == [1, 0]
    assert newest_java.read(rest.for_java(name)) == [{"id": 1, "renamed": 2}]
    assert rest.catalog.get_table(name).to_arrow().to_pylist() == [{"id": 1, "renamed": 2}]


def test_a_pickled_handle_commits_through_the_server_and_only_to_its_own_table(rest):
    name = rest.new_table(1)
    sent = pickle.dumps(rest.catalog.get_table(name).alter([SchemaChange.update_comment("new")]))
    commit(pickle.loads(sent), 2)
    assert latest_id(rest, name) == 2

    rest.catalog.drop_table(name)
    rest.catalog.create_table(name, id_schema())
    rest.catalog.alter_table(name, [SchemaChange.update_comment("new")])
    with pytest.raises(headrace.CommitConflictError, match="no longer the table"):
        commit(pickle.loads(sent), 3)


def test_a_database_keeps_its_properties(rest, newest_java):
    rest.catalog.create_database("described", properties={"team": "Zoë"})
    assert rest.catalog.get_database("described").options == {"team": "Zoë"}
    theirs = newest_java.ask_catalog(rest.for_java("described.t"), "database_properties")
    assert theirs["team"] == "Zoë"


def test_no_commit_is_lost_in_a_race_with_java(rest, newest_java):
    name = rest.new_table(options=PATIENT | {"write-only": "false"})
    table = rest.catalog.get_table(name)
    count = race(newest_java, rest.for_java(name), table, COMMITS_EACH, {"part": "a"})
    assert rest.ids(name) == [*range(count)]
    assert rest.get(name, "/snapshot")["snapshot"]["recordCount"] == count


def test_the_server_gets_the_statistics_that_java_sends(rest, rest_proxy, newest_java):
    def note(request):
        if request.target.endswith("/commit"):
            keys = ("spec", "recordCount", "fileCount", "totalBuckets")
            partitions = json.loads(request.body)["statistics"]
            sent.append(sorted(([part[key] for key in keys] for part in partitions), key=str))
        return rest_proxy.forward(request)

    sent, name, parts = [], rest.new_name(), ["a/b=c", "a/b=c", None]
    rest_proxy.answer = note
    theirs, catalog = CatalogTable(rest_proxy.options, name), rest_proxy.catalog()
    options = {"bucket": "2", "bucket-key": "id"}
    newest_java.create(theirs, define({"day": "DATE", "part": "STRING"}, ["day", "part"], options))
    newest_java.write(theirs, [{"id": 1, "day": 3, "part": part} for part in parts])
    day = date(1970, 1, 4)
    headrace.write(name, {"id": [1] * 3, "day": [day] * 3, "part": parts}, catalog=catalog)
    catalog.drop_partitions(name, [{"day": day, "part": "a/b=c"}])

    assert sent[1] == sent[0]
    assert sent[2] == [[{"day": "3", "part": "a/b=c"}, -4, -2, 2]]
    (left,) = catalog.get_table(name).list_partitions()
    assert rest.get(name, "/snapshot")["snapshot"]["fileSizeInBytes"] == left.file_size_in_bytes


def test_our_stream_is_not_taken_for_a_job_of_another_engine(rest):
    """The server drops the member of a snapshot that names its writer."""
    name = rest.new_table(primary_keys=["id"], options={"bucket": "1"})
    builder = rest.catalog.get_table(name).new_stream_write_builder()
    with builder.new_write() as write:
        committer = builder.new_commit()
        for identifier in (1, 2, 2):
            write.write_arrow(pa.Table.from_pylist(rows(identifier)))
            committer.commit(write.prepare_commit(identifier), identifier)
    assert latest_id(rest, name) == 2
    commit(rest.catalog.get_table(name), 3)
    assert rest.ids(name) == [1, 2, 3]


def test_databases_and_tables_come_and_go(rest):
    catalog = rest.catalog
    name = rest.new_table(1)
    database = name.split(".")[0]
    with pytest.raises(headrace.DatabaseAlreadyExistException):
        catalog.create_database(database)
    with pytest.raises(headrace.TableAlreadyExistException):
        catalog.create_table(name, id_schema())
    with pytest.raises(headrace.DatabaseNotEmptyException):
        catalog.drop_database(database)
    with pytest.raises(headrace.DatabaseNotExistException):
        catalog.create_table("nowhere.t", id_schema())

    catalog.create_table(f"{database}.old", id_schema())
    with pytest.raises(headrace.TableAlreadyExistException):
        catalog.rename_table(f"{database}.old", name)
    catalog.rename_table(f"{database}.old", f"{database}.new")
    catalog.drop_table(name)
    assert catalog.list_tables(database) == ["new"]
    for call in (catalog.get_table, catalog.drop_table):
        with pytest.raises(headrace.TableNotExistException):
            call(name)

    catalog.drop_database(database, cascade=True)
    assert database not in catalog.list_databases()
    with pytest.raises(headrace.DatabaseNotExistException):
        catalog.list_tables(database)
    with pytest.raises(headrace.TableNotExistException):
        catalog.get_table(name)


def test_a_list_has_all_of_its_pages(rest):
    names = [f"paged {number:03}&" for number in range(205)]
    for name in names:
        rest.catalog.create_database(name)
    assert [name for name in rest.catalog.list_databases() if "paged" in name] == names


def test_the_servers_overrides_beat_our_options_which_beat_its_defaults(rest, rest_proxy):
    def configure(config):
        config["defaults"] |= {"header.A": "default", "header.B": "default", "fs.oss.cache": "1"}
        config["defaults"] |= {"table-default.file.format": "orc", "table-default.bucket": "7"}
        config["overrides"] |= {"header.c": "override", "uri": "", "headrace.http.timeout": "x"}

    def answer(request):
        seen.append([request.headers[name] for name in "abc"])
        return rest_proxy.forward_and_edit(request, "/config", configure)

    seen, name = [], rest.new_name()
    rest_proxy.answer = answer
    catalog = rest_proxy.catalog({"header.b": "own", "header.C": "own", "cache-enabled": "true"})
    catalog.create_table(name, id_schema({"bucket": "-1"}))
    assert seen[0] == [None, "own", "own"]
    assert seen[-1] == ["default", "own", "override"]
    assert rest.get(name)["schema"]["options"] == {
        "bucket": "-1",
        "file.format": "orc",
        "orc.timestamp-ltz.legacy.type": "false",
    }


def test_an_old_handle_reaches_nothing_of_a_new_table_of_the_name(rest, rest_proxy):
    def replace_before_the_commit(request):
        if request.target.endswith("/commit"):
            rest.catalog.drop_table(name)
            rest.catalog.create_table(name, id_schema())
        return rest_proxy.forward(request)

    name = rest.new_table()
    old = rest_proxy.catalog().get_table(name)
    rest_proxy.answer = replace_before_the_commit
    with pytest.raises(headrace.TableNotExistException):
        commit(old, 1)
    rest_proxy.answer = rest_proxy.forward

    commit(rest.catalog.get_table(name), 2)
    commit(rest.catalog.get_table(name), 3)
    for use in (
        lambda: commit(old, 4),
        old.to_arrow,
        lambda: old.alter([SchemaChange.drop_column("part")]),
        lambda: old.create_tag("tag", 1),
        lambda: old.create_branch("branch"),
        lambda: old.rollback_to(1),
        lambda: keep_one_snapshot(old),
    ):
        with pytest.raises(headrace.TableNotExistException, match="replaced"):
            use()
    assert rest.ids(name) == [2, 3]


NESTED = pa.struct([("x", pa.int32()), ("y", pa.list_(pa.struct([("z", pa.int32())])))])
COLUMNS = pa.schema(
    [
        ("id", pa.int64()),
        pa.field("n", pa.int32(), nullable=False),
        ("nested", NESTED),
        ("by_name", pa.map_(pa.string(), pa.int32())),
    ]
)
TINYINT, BIGINT, STRING = map(AtomicType, ["TINYINT", "BIGINT", "STRING"])
ALTERATIONS = {
    "add": [
        SchemaChange.add_column(
            "last", PyarrowFieldParser.to_paimon_schema(COLUMNS)[2].type, "a comment"
        ),
        SchemaChange.add_column(["nested", "y", "element", "w"], STRING),
        SchemaChange.add_column("first", TINYINT, move=Move.first("first")),
        SchemaChange.add_column("mid", TINYINT, move=Move.before("mid", "last")),
        SchemaChange.update_column_default_value("mid", "3"),
    ],
    "replace": [SchemaChange.drop_column("n"), SchemaChange.add_column("n", STRING)],
    "rename": [
        SchemaChange.rename_column("id", "key"),
        SchemaChange.rename_column("nested", "outer"),
    ],
    "inside": [
        SchemaChange.rename_column(["nested", "x"], "u"),
        SchemaChange.update_column_type(["nested", "y", "element", "z"], BIGINT),
        SchemaChange.update_column_type(["by_name", "value"], BIGINT),
    ],
    "loosen": [
        SchemaChange.update_column_type("n", BIGINT),
        SchemaChange.update_column_comment("n", "wider"),
    ],
    "move": [
        SchemaChange.update_column_position(Move.last("id")),
        SchemaChange.update_column_position(Move.first("by_name")),
    ],
    "options": [
        SchemaChange.set_option("target-file-size", "1 mb"),
        SchemaChange.remove_option("mine"),
        SchemaChange.update_comment("a table"),
    ],
}


@pytest.mark.parametrize("changes", ALTERATIONS.values(), ids=ALTERATIONS)
def test_the_server_makes_the_schema_that_a_file_system_catalog_makes(rest, tmp_path, changes):
    name = rest.new_name()
    local = headrace.CatalogFactory.create({"warehouse": tmp_path})
    local.create_database(name.split(".")[0])
    options = {"mine": "1", "bucket": "2", "bucket-key": "id"}
    row = {"id": 1, "n": 2, "nested": {"x": 3, "y": [{"z": 4}]}, "by_name": [("k", 5)]}
    outcomes = []
    for catalog in (rest.catalog, local):
        catalog.create_table(name, headrace.Schema.from_pyarrow_schema(COLUMNS, options=options))
        # The id of a dropped column is not used again, though the server's answer does not show it.
        catalog.alter_table(name, [SchemaChange.add_column("dropped", TINYINT)])
        table = catalog.get_table(name).alter([SchemaChange.drop_column("dropped")])
        builder = table.new_batch_write_builder()
        with builder.new_write() as write:
            write.write_arrow(pa.Table.from_pylist([row], COLUMNS))
            builder.new_commit().commit(write.prepare_commit())
        table.alter(changes)
        stored = json.loads(Path(table.table_path, "schema/schema-3").read_text())
        del stored["timeMillis"]
        outcomes.append((stored, catalog.get_table(name).to_arrow()))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    "changes",
    [
        [SchemaChange.update_column_position(Move.first(["nested", "y"]))],
        [SchemaChange.rename_column("n", "m"), SchemaChange.rename_column("id", "n")],
        [
            SchemaChange.add_column("a", TINYINT),
            SchemaChange.add_column("b", TINYINT),
            SchemaChange.drop_column("a"),
        ],
    ],
    ids=["nested move", "chain of names", "skipped id"],
)
def test_changes_that_the_server_would_make_otherwise_are_not_sent(rest, changes):
    name = rest.new_name()
    rest.catalog.create_table(name, headrace.Schema.from_pyarrow_schema(COLUMNS))
    with pytest.raises(headrace.UnsupportedError, match="a REST catalog cannot"):
        rest.catalog.alter_table(name, changes)
    assert rest.get(name)["schemaId"] == 0


def test_a_change_that_lands_on_a_rivals_is_reported_and_not_made_twice(rest, rest_proxy):
    def let_a_rival_go_first(request):
        if request.method == "POST":
            rest.catalog.alter_table(name, [SchemaChange.add_column("theirs", TINYINT)])
        return rest_proxy.forward(request)

    name = rest.new_table()
    rest_proxy.answer = let_a_rival_go_first
    with pytest.raises(headrace.CommitConflictError, match="at the same time"):
        rest_proxy.catalog().alter_table(name, [SchemaChange.add_column("ours", TINYINT)])
    assert rest.catalog.get_table(name).field_names == ["id", "part", "ours", "theirs"]


def test_tags_are_made_and_deleted_by_the_server(rest, rest_proxy, newest_java):
    name = rest.new_table(1, 2)
    table = rest.catalog.get_table(name)
    table.create_tag("one", 1, time_retained=timedelta(days=2))
    table.create_tag("two")
    with pytest.raises(headrace.TagAlreadyExistException):
        table.create_tag("one", 2)
    table.replace_tag("two", 1)
    keep_one_snapshot(table)
    table.rename_tag("two", "of an expired snapshot")
    tags = newest_java.tags(rest.for_java(name))
    assert {tag: (t["snapshot_id"], t["seconds_retained"]) for tag, t in tags.items()} == {
        "one": (1, 2 * 86_400),
        "of an expired snapshot": (1, None),
    }
    assert table.delete_tag("one")
    assert not table.delete_tag("one")
    assert rest.get(name, "/tags")["tags"] == ["of an expired snapshot"]

    rest_proxy.answer = lambda r: rest_proxy.forward(r) if r.method == "GET" else refusal(403)
    denied = rest_proxy.catalog().get_table(name)
    for change in (
        lambda: denied.create_tag("new", 1),
        lambda: denied.replace_tag("of an expired snapshot", 2),
        lambda: denied.delete_tag("of an expired snapshot"),
        lambda: denied.rollback_to(1),
    ):
        with pytest.raises(headrace.StorageError, match="403"):
            change()
    assert [table.get_tag(tag).id for tag in table.list_tags()] == [1]


def test_a_name_cannot_lead_to_another_path(rest):
    name = rest.new_table(1)
    table = rest.catalog.get_table(name)
    table.create_tag("..")
    with pytest.raises(headrace.InvalidArgumentError, match="cannot be a name"):
        table.delete_tag("..")
    assert rest.ids(name) == [1]


@pytest.mark.parametrize("has_expired", [False, True])
def test_a_rollback_goes_through_the_server(rest, newest_java, has_expired):
    name = rest.new_table(1, 2, 3, 4)
    table = rest.catalog.get_table(name)
    table.create_tag("kept", 1)
    table.create_tag("discarded", 4)
    if has_expired:
        table.expire_snapshots(retain_min=2, retain_max=2)
    assert table.rollback_to("kept").deleted_tags == ["discarded"]
    assert (latest_id(rest, name), table.list_tags()) == (1, ["kept"])

    commit(table, 5)
    assert sorted(ids(newest_java.read(rest.for_java(name)))) == rest.ids(name) == [1, 5]


def test_a_rollback_from_a_snapshot_spares_a_commit_that_comes_first(rest, rest_proxy):
    def let_a_rival_go_first(request):
        if request.target.endswith("/rollback"):
            commit(rest.catalog.get_table(name), 3)
        return rest_proxy.forward(request)

    name = rest.new_table(1, 2)
    rest_proxy.answer = let_a_rival_go_first
    with pytest.raises(headrace.CommitConflictError):
        rest_proxy.catalog().rollback_to(name, 1, from_snapshot=2)
    assert rest.ids(name) == [1, 2, 3]


def test_a_branch_is_written_and_fast_forwarded(rest, newest_java):
    name = rest.new_table(1)
    table = rest.catalog.get_table(name)
    table.create_tag("start")
    table.create_branch("audit", "start")
    with pytest.raises(headrace.BranchAlreadyExistException):
        table.create_branch("audit", "start")
    commit(table.branch("audit").alter([SchemaChange.set_option("mine", "1")]), 2)
    commit(table.branch("audit"), 3)
    assert sorted(ids(newest_java.read(rest.for_java(f"{name}$branch_audit")))) == [1, 2, 3]
    assert table.to_arrow()["id"].to_pylist() == [1]

    table.fast_forward("audit")
    assert sorted(ids(newest_java.read(rest.for_java(name)))) == [1, 2, 3]
    assert rest.get(name)["schema"]["options"] == {"mine": "1"}
    with pytest.raises(headrace.UnsupportedError, match="cannot rename"):
        table.rename_branch("audit", "other")
    table.drop_branch("audit")
    assert table.list_branches() == []
    assert rest.ids(name) == [1, 2, 3]


def test_a_fast_forward_discards_commits_but_no_schema(rest):
    name = rest.new_table(1)
    table = rest.catalog.get_table(name)
    table.create_tag("start")
    table.create_branch("audit", "start")
    commit(table.branch("audit"), 2)
    commit(table, 3)
    table.fast_forward("audit", discard_changes=True)
    assert rest.ids(name) == [1, 2]

    commit(table.alter([SchemaChange.set_option("mine", "1")]), 4)
    with pytest.raises(headrace.UnsupportedError, match="no schema change"):
        table.fast_forward("audit", discard_changes=True)
    assert rest.ids(name) == [1, 2, 4]


def test_a_branch_that_the_server_starts_elsewhere_is_reported(rest):
    table = rest.catalog.get_table(rest.new_table(1, 2))
    table.create_tag("first", 1)
    with pytest.raises(headrace.InvalidStateError, match="with snapshot 2"):
        table.create_branch("audit", "first")


def test_the_server_is_not_let_to_delete_the_files_of_a_branch(rest):
    name = rest.new_table(1)
    table = rest.catalog.get_table(name)
    table.create_tag("start")
    table.create_branch("audit", "start")
    table.rename_tag("start", "renamed")
    overwrite(table, 2)
    keep_one_snapshot(table)
    with pytest.raises(headrace.UnsupportedError, match="drop the branches first"):
        table.delete_tag("renamed")
    assert table.branch("audit").to_arrow()["id"].to_pylist() == [1]


def test_upkeep_keeps_the_rows(rest, newest_java):
    name = rest.new_table(1, 2, 3, primary_keys=["id"], options={"bucket": "1"})
    table = rest.catalog.get_table(name)
    table.create_tag("brief", 2, time_retained=timedelta(milliseconds=1))
    table.compact()
    keep_one_snapshot(table)
    assert table.maintain().expired_tags == ["brief"]
    table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert len([*Path(table.table_path).glob("bucket-0/*")]) == 1
    assert sorted(ids(newest_java.read(rest.for_java(name)))) == rest.ids(name) == [1, 2, 3]


def test_no_file_is_deleted_while_the_snapshots_in_the_directory_are_behind(rest):
    table = rest.catalog.get_table(rest.new_table(1, 2))
    shutil.rmtree(Path(table.table_path, "snapshot"))
    with pytest.raises(headrace.CorruptTableError, match="that the server has"):
        table.remove_orphan_files(older_than="0 s", writers_stopped=True)
    assert table.to_arrow().num_rows == 2


def test_an_external_table_is_committed_to_in_its_files(rest, newest_java, tmp_path):
    name, path = rest.new_name(), tmp_path / "shop.db/external"
    schema = define({"part": "STRING"})
    newest_java.create(path, schema)
    newest_java.create(rest.for_java(name), schema | {"options": {"path": str(path)}})
    newest_java.write(rest.for_java(name), rows(1))
    commit(rest.catalog.get_table(name), 2)
    assert sorted(ids(newest_java.read(rest.for_java(name)))) == rest.ids(name) == [1, 2]

    with pytest.raises(headrace.UnsupportedError, match="'path'"):
        rest.catalog.create_table(rest.new_name(), id_schema({"path": str(path)}))


@pytest.mark.parametrize("option", [("query-auth.enabled", "true"), ("type", "format-table")])
def test_a_table_with_rules_that_we_cannot_keep_is_refused(rest, rest_proxy, option):
    """Only the server knows of them, and they hold for a handle that is open already."""
    name = rest.new_table(1)
    catalog = rest_proxy.catalog()
    table = catalog.get_table(name)
    rest_proxy.answer = lambda request: rest_proxy.forward_and_edit(
        request, "/tables/t", lambda found: found["schema"]["options"].update([option])
    )
    for use in (lambda: catalog.get_table(name), table.to_arrow, lambda: commit(table, 2)):
        with pytest.raises(headrace.UnsupportedError, match=option[0]):
            use()
    catalog.drop_table(name)
    assert catalog.list_tables(name.split(".")[0]) == []


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_catalog_works_in_a_forked_child(rest):
    name = rest.new_table(1)
    if (child := os.fork()) == 0:
        try:
            commit(rest.catalog.get_table(name), 2)
        finally:
            os._exit(0)
    commit(rest.catalog.get_table(name), 3)
    os.waitpid(child, 0)
    assert rest.ids(name) == [1, 2, 3]
