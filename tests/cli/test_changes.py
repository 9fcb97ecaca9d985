"""`changes`, `consumer`, and reads by time."""

import json
import signal
import subprocess

import pytest

import headrace


@pytest.fixture(autouse=True)
def table(path):
    """Snapshot 1 has the keys 1 and 2, snapshot 2 updates 1, and snapshot 3 deletes 2."""
    headrace.write(path, {"id": [1, 2], "v": ["a", "a"]}, primary_keys=["id"])
    table = headrace.open_table(path)
    table.create_tag("first")
    headrace.write(path, {"id": [1], "v": ["b"]})
    table.delete({"id": [2]})
    return table


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ([], ["+I,1,b"]),
        (["--since", 1], ["+I,1,b", "-D,2,"]),
        (["--since", 0, "--until-tag", "first"], ["+I,1,a", "+I,2,a"]),
        (["--since-time", "2000-01-01", "--until", 1, "--where", "id = 2"], ["+I,2,a"]),
        (["--since-tag", "first", "--compare"], ["-U,1,a", "+U,1,b", "-D,2,a"]),
        (["--since", 0, "--net"], ["+I,1,b"]),
    ],
    ids=str,
)
def test_changes_are_printed_with_their_kinds(run, path, flags, lines):
    printed = run("changes", path, "--format", "csv", *flags).stdout
    assert printed.splitlines() == ["_row_kind,id,v", *lines]


def test_a_consumer_moves_only_past_what_was_printed(run, path):
    with open("/dev/full", "w") as full:
        run("changes", path, "--consumer", "job", "--since", 2, stdout=full, code=1)
    changes = ("changes", path, "--consumer", "job", "--columns", "id", "--json")
    assert json.loads(run(*changes).stdout) == {"_row_kind": "-D", "id": 2}
    assert run(*changes).stdout == ""

    listed = json.loads(run("consumer", path, "--json").stdout)
    assert listed == {"consumer": "job", "next_snapshot_id": 4}
    run("consumer", path, "reset", "job", "--next-snapshot", 3)
    assert json.loads(run(*changes).stdout)["id"] == 2
    assert run("consumer", path, "delete", "job").stdout == "Deleted consumer job\n"
    assert "no consumer 'job'" in run("consumer", path, "delete", "job", code=2).stderr


def test_following_goes_on_until_an_interrupt(command, path, table):
    flags = ["--follow", "--poll-seconds", "0.01", "--consumer", "job", "--json"]
    with subprocess.Popen([command, "changes", path, *flags], stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["id"] == 1
            headrace.write(path, {"id": [7], "v": ["c"]})
            assert json.loads(process.stdout.readline())["id"] == 7
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert table.consumer_manager().consumers() == {"job": 5}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["changes", "--since", 9], 5, "no snapshot 9"),
        (["changes", "--since", 1, "--since-tag", "first"], 2, "excludes"),
        (["changes", "--follow", "--format", "csv"], 2, "table or jsonl"),
        (["changes", "--net", "--consumer", "job"], 2, "excludes"),
        (["read", "--time", "2000-01-01"], 5, "earliest is snapshot 1"),
        (["read", "--time", "soon"], 2, "'soon' is no time"),
        (["consumer", "reset", "job"], 2, "needs --next-snapshot"),
        (["consumer", "delete"], 2, "takes 1 name, not 0"),
        (["consumer", "list", "--next-snapshot", 1], 2, "does not take --next-snapshot"),
    ],
    ids=str,
)
def test_wrong_flags_are_named(run, path, arguments, code, message):
    assert message in run(arguments[0], path, *arguments[1:], code=code).stderr


def test_the_time_that_snapshots_prints_is_read(run, path):
    last = json.loads(run("snapshots", path, "--json").stdout.splitlines()[-1])
    assert run("read", path, "--time", last["time"], "--format", "csv").stdout == "id,v\n1,b\n"
