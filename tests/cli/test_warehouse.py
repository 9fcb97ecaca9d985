"""Finding tables and verbs, and seeing what a verb does."""

import json
import re

import pytest

import headrace


def test_tables_lists_every_database_or_one(run, tmp_path):
    for name in ("shop.db/orders", "shop.db/items", "logs.db/hits"):
        headrace.write(tmp_path / name, {"id": [1]})
    listed = map(json.loads, run("tables", tmp_path, "--json").stdout.splitlines())
    assert [tuple(table.values()) for table in listed] == [
        ("logs", "hits", f"{tmp_path}/logs.db/hits"),
        ("shop", "items", f"{tmp_path}/shop.db/items"),
        ("shop", "orders", f"{tmp_path}/shop.db/orders"),
    ]
    lines = run("tables", tmp_path, "--database", "logs").stdout.splitlines()
    assert [line.split()[:2] for line in lines[2:]] == [["logs", "hits"]]
    assert "nope" in run("tables", tmp_path, "--database", "nope", code=5).stderr


def test_a_directory_that_is_no_warehouse_is_refused_and_not_made(run, tmp_path):
    assert "has no database" in run("tables", tmp_path / "typo", code=2).stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("word", "meant"),
    [("raed", "read"), ("Compact", "compact"), ("snap", "snapshots"), ("ls", "tables")],
)
def test_an_unknown_verb_gets_a_suggestion(run, word, meant):
    assert f"no verb '{word}'; did you mean '{meant}'?" in run(word, "shop.db/t", code=2).stderr


def test_no_verb_is_suggested_for_a_stranger_and_no_secret_repeated(run):
    assert "no verb 'frobnicate'\n" in run("frobnicate", code=2).stderr
    assert "hunter2" not in run("s3.secret-key=hunter2", code=2).stderr


def test_verbose_tells_of_commits_and_compactions(run, path, save):
    file = save("id\n1\n")
    assert run("write", path, file, "--primary-key", "id").stderr == ""
    result = run("write", path, file, "--verbose", "--json")
    assert json.loads(result.stdout)["snapshot_id"] == 2
    assert re.match(r"headrace: Committed snapshot 2 of \S+ in [\d.]+ m?s", result.stderr)
    assert "headrace: Compacted 2 files" in run("compact", path, "-v").stderr


def test_a_warning_of_the_library_needs_no_flag(run, path):
    headrace.write(path, {"id": [1]})
    headrace.write(path, {"id": [2]}, mode="overwrite")
    result = run("read", path, "--option", "incremental-between=0,2")
    assert result.stderr.startswith("headrace: warning: ")


def test_partitions_are_listed_with_their_rows(run, path):
    rows = {"id": [1, 2, 3], "day": ["mon", "mon", None]}
    headrace.write(path, rows, partition_keys=["day"], options={"deletion-vectors.enabled": True})
    headrace.open_table(path).delete(where="id = 1")
    listed = map(json.loads, run("partitions", path, "--json").stdout.splitlines())
    assert [(p["partition"], p["row_count"], p["record_count"]) for p in listed] == [
        ({"day": None}, 1, 1),
        ({"day": "mon"}, 1, 2),
    ]
    last = run("partitions", path).stdout.splitlines()[-1].split()
    assert (last[0], last[-1]) == ("1", "day=mon")


@pytest.mark.parametrize("evolves", [False, True])
def test_info_does_not_count_deleted_rows(run, path, evolves):
    options = {"row-tracking.enabled": evolves, "data-evolution.enabled": evolves}
    rows = {"id": range(10), "n": range(10)}
    headrace.write(path, rows, options=options | {"deletion-vectors.enabled": True})
    if evolves:
        headrace.open_table(path).update({"n": 0})
    run("delete", path, "--where", "id < 3")
    assert re.search(r"Content +7 rows in .*\nDeleted +3 rows", run("info", path).stdout)
    described = json.loads(run("info", path, "--json").stdout)
    assert (described["record_count"], described["deleted_count"]) == (7, 3)


def test_delete_takes_a_condition(run, path, rows):
    headrace.write(path, {"id": [1, 2, 3]})
    assert run("delete", path, "--where", "id > 1", "--dry-run").stdout == "Would delete 2 rows\n"
    assert rows() == {"id": [1, 2, 3]}
    assert run("delete", path, "--where", "id > 2").stdout == "Deleted 1 row as snapshot 2\n"
    nothing = json.loads(run("delete", path, "--where", "id > 2", "--json").stdout)
    assert nothing == {"dry_run": False, "snapshot_id": None, "deleted_count": 0}

    for flags, message in (
        ([], "FILE or --where"),
        (["--where", ""], "column"),
        (["--where", "di = 1"], "'di'"),
        (["--where", "id = 1", "keys.csv"], "excludes"),
        (["--where", "id = 1", "--separator", ";"], "excludes"),
        (["keys.csv", "--dry-run"], "requires --where"),
    ):
        assert message in run("delete", path, *flags, code=2).stderr
    assert rows() == {"id": [1, 2]}


def test_compact_sorts_by_chosen_columns(run, path, rows):
    headrace.write(path, {"a": [2, 1], "b": [1, 2]})
    headrace.write(path, {"a": [1], "b": [1]})
    assert (
        run("compact", path, "--order-by", "a,b", "--dry-run").stdout == "Would compact 2 files\n"
    )
    assert rows()["a"] == [2, 1, 1]
    run("compact", path, "--order-by", "a,b")
    assert rows() == {"a": [1, 1, 2], "b": [1, 2, 1]}
    assert "'c'" in run("compact", path, "--order-by", "c", code=2).stderr
