"""`tag`, `branch`, `rollback` and `maintain`."""

import json

import pytest

import headrace


@pytest.fixture(autouse=True)
def table(path):
    """Snapshot n adds the id n."""
    for id_ in (1, 2, 3):
        headrace.write(path, {"id": [id_], "day": [f"200{id_}-01-01"]}, partition_keys=["day"])
    return headrace.open_table(path)


@pytest.fixture
def ask(run, path):
    """Returns a function that runs a verb on the table, and gives the objects that it prints."""
    return lambda verb, *rest: [
        json.loads(line) for line in run(verb, path, *rest, "--json").stdout.splitlines()
    ]


def test_tags_are_made_moved_renamed_and_deleted(run, path, ask, table):
    assert run("tag", path, "create", "new").stdout == "Tagged snapshot 3 as new\n"
    [week] = ask("tag", "create", "week", "--snapshot", 1, "--time-retained", "7 d")
    assert (week["snapshot_id"], week["retained_millis"]) == (1, 7 * 86_400_000)
    assert run("tag", path).stdout.splitlines()[2].split()[-1] == "never"

    run("tag", path, "replace", "new", "--snapshot", 2)
    run("tag", path, "rename", "new", "old")
    assert ask("tag", "delete", "week") == [{"deleted": "week"}]
    assert [(tag["name"], tag["snapshot_id"]) for tag in ask("tag")] == [("old", 2)]
    run("tag", path, "create", "old", code=6)
    run("tag", path, "delete", "week", code=5)
    assert table.list_tags() == ["old"]


def test_a_load_is_written_audited_and_published(run, path, ask, save, rows):
    run("tag", path, "create", "start")
    run("branch", path, "create", "draft", "--tag", "start")
    run("branch", path, "rename", "draft", "audit")
    run("write", f"{path}$branch_audit", save("id,day\n4,today\n"))
    assert [(b["name"], b["latest_snapshot_id"]) for b in ask("branch")] == [("audit", 4)]
    assert len(ask("read", "--option", "branch=audit")) == 4

    headrace.write(path, {"id": [9], "day": ["today"]})
    assert "--discard-changes" in run("branch", path, "fast-forward", "audit", code=6).stderr
    assert run("branch", path, "fast-forward", "audit", "--discard-changes").stdout == (
        "Added 1 snapshot of branch audit, up to snapshot 4\nDiscarded 1 snapshot\n"
    )
    run("branch", path, "drop", "audit")
    assert (rows()["id"], ask("branch")) == ([1, 2, 3, 4], [])


def test_an_empty_branch_is_listed(run, path):
    assert run("branch", path, "create", "b").stdout == "Created branch b with no rows\n"
    assert run("branch", path).stdout.splitlines()[2].split() == ["b", "none", "0"]
    run("branch", path, "create", "b", code=6)
    run("branch", path, "drop", "c", code=5)


def test_rollback_goes_to_a_snapshot_a_tag_or_a_time(run, path, ask, table, rows):
    table.create_tag("second", 2)
    assert run("rollback", path, "--snapshot", 1, "--dry-run").stdout == (
        "Would roll back to snapshot 1, discarding 2 snapshots\nWould delete 1 tag: second\n"
    )
    run("rollback", path, "--snapshot", 1, "--from-snapshot", 2, code=6)
    assert ask("rollback", "--time", "2999-01-01")[0]["discarded_snapshot_count"] == 0
    assert rows()["id"] == [1, 2, 3]
    assert ask("rollback", "--tag", "second")[0]["snapshot_id"] == 2
    assert rows()["id"] == [1, 2]


def test_maintain_does_what_the_options_ask_for(run, path, ask, rows):
    assert run("maintain", path).stdout == "Nothing is due\n"
    headrace.write(path, {"id": [4], "day": ["2999-01-01"]})
    retention = ("--set", "snapshot.num-retained.min=1", "--set", "snapshot.num-retained.max=1")
    run("alter", path, "--set", "partition.expiration-time=1 d", *retention)

    planned = run("maintain", path, "--dry-run").stdout
    assert planned.startswith("Would expire 3 partitions: day=2001-01-01, day=2002-01-01, ")
    assert rows()["id"] == [1, 2, 3, 4]
    [done] = ask("maintain")
    assert (len(done["expired_partitions"]), done["cleanup"]["snapshot_count"]) == (3, 4)
    assert rows()["id"] == [4]
    assert len(list(path.glob("day=*/bucket-0/*"))) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tag", "monday"], "monday not in"),
        (["tag", "rename", "a"], "takes 2 names, not 1"),
        (["tag", "delete", "a", "--snapshot", 1], "does not take --snapshot"),
        (["branch", "create", "a", "--discard-changes"], "does not take --discard-changes"),
        (["rollback"], "--snapshot, --tag or --time is required"),
        (["rollback", "--snapshot", 1, "--tag", "a"], "excludes"),
    ],
    ids=str,
)
def test_wrong_arguments_are_named(run, path, arguments, message):
    assert message in run(arguments[0], path, *arguments[1:], code=2).stderr
