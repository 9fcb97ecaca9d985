"""`--commit-user`: a load that is started again goes on after its last commit."""

import json
import subprocess

import pytest

import headrace

FORMATS = {
    "csv": ("id\n", "{}\n"),
    "json": ("", '{{"id": {}}}\n'),
    "debezium-json": ("", '{{"op": "c", "after": {{"id": {}}}}}\n'),
}


@pytest.fixture(params=FORMATS)
def format_(request, path):
    keys = ["id"] if "-" in request.param else []
    headrace.write(path, {"id": []}, column_types={"id": "INT"}, primary_keys=keys)
    return request.param


def text_of(format_, ids):
    header, record = FORMATS[format_]
    return header + "".join(map(record.format, ids))


@pytest.fixture
def write(run, path, format_):
    """Returns a function that follows records with some ids, and returns how it ended."""

    def write(ids, *flags, user="job", code=0):
        flags = ["--format", format_, "--commit-rows", 2, "--commit-user", user, "--json", *flags]
        return run("write", path, "-", *flags, input=text_of(format_, ids), code=code)

    return write


def written(done):
    return sum(json.loads(line)["row_count"] for line in done.stdout.splitlines())


def test_only_what_is_new_is_written(write, rows):
    assert [written(write(range(count))) for count in (3, 3, 8)] == [3, 0, 5]
    assert rows() == {"id": list(range(8))}
    assert written(write([8], user="other")) == 1
    assert written(write(range(8))) == 0


@pytest.mark.parametrize(
    ("ids", "message"), [([0, 9, 2, 3], "starts with other records"), ([0, 1], "ends after 2")]
)
def test_another_input_is_noticed(write, rows, ids, message):
    write(range(3))
    said = write(ids, code=4).stderr
    assert f"'job' has committed 3 records, but this input {message}" in said
    assert rows() == {"id": [0, 1, 2]}


def test_rejects_are_kept_and_not_repeated(write, rows, tmp_path):
    rejects = tmp_path / "rejects"
    write([0, 1.5, 2], "--rejects", rejects)
    write([0, 1.5, 2, 3.5, 4], "--rejects", rejects)
    assert rows() == {"id": [0, 2, 4]}
    header, first, second = rejects.read_text().splitlines()
    assert (header, "1.5" in first, "3.5" in second) == ("file,line,reason,record", True, True)


def test_the_position_follows_expiry_and_rollback(write, run, path, rows):
    write(range(4))
    headrace.write(path, {"id": [100]})
    run("expire", path, "--retain-min", 1, "--retain-max", 1)
    before = headrace.open_table(path).list_snapshots()[-1].id
    assert written(write(range(6))) == 2
    headrace.open_table(path).rollback_to(before)
    assert written(write(range(7))) == 3
    assert sorted(rows()["id"]) == [*range(7), 100]


def test_a_run_that_another_has_overtaken_stops(write, command, path, format_, rows):
    flags = ["--format", format_, "--commit-rows", "2", "--commit-user", "job"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([command, "write", path, "-", *flags], text=True, **pipes) as slow:
        slow.stdin.write(start := text_of(format_, range(2)))
        slow.stdin.flush()
        assert "2 rows" in slow.stdout.readline()
        write(range(3))
        _, said = slow.communicate(text_of(format_, range(4)).removeprefix(start), timeout=60)
    assert "moved by another run" in said
    assert rows() == {"id": [0, 1, 2]}


def test_files_of_events_are_resumed_too(path, save, rows):
    def load(*files):
        arguments = {"primary_keys": ["id"], "source_types": {"id": "int32"}, "commit_user": "job"}
        return headrace.write_files(path, files, format="debezium-json", **arguments).row_count

    first, second = (save(text_of("debezium-json", ids), str(ids)) for ids in ([1, 2], [3]))
    assert [load(first), load(first, second), load(first, second)] == [2, 1, 0]
    assert rows() == {"id": [1, 2, 3]}


@pytest.mark.parametrize(
    ("format_", "whole"), [("csv", "id\n1\n234\n"), ("json", '{"id": 1}\n{"id": 234}')]
)
def test_a_line_that_is_still_being_written_is_not_taken(run, path, rows, tmp_path, format_, whole):
    load = ["write", path, "-", "--format", format_, "--commit-rows", 9, "--commit-user", "job"]
    load += ["--rejects", tmp_path / "rejects"]
    assert "may be cut off" in run(*load, input=whole[:-2], code=4).stderr
    run(*load, input=whole)
    assert rows() == {"id": [1, 234]}
