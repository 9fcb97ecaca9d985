"""`headrace write TABLE -`."""

import signal
import subprocess
import zlib

import pytest

import headrace


def column(path, name="id"):
    return headrace.open_table(path).to_arrow()[name].to_pylist()


@pytest.mark.parametrize(("flags", "counts"), [([], [5]), (["--commit-rows", 2], [2, 2, 1])])
def test_standard_input_is_committed_every_so_many_rows(run, path, flags, counts):
    text = 'id,text\n1,"a\nb"\n\n2,5" nail\r\n3,"""\n"\n4,d\n5,e'
    lines = run("write", path, "-", *flags, input=text).stdout.splitlines()
    assert [int(line.split()[1]) for line in lines] == counts
    assert column(path, "text") == ["a\nb", '5" nail', '"\n', "d", "e"]


def gzip_as_it_comes():
    packer = zlib.compressobj(wbits=31)
    return lambda data: packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize("new_packer", [lambda: bytes, gzip_as_it_comes], ids=["plain", "gzip"])
def test_rows_do_not_wait_for_more_and_an_interrupt_loses_none(command, path, new_packer):
    arguments = [command, "write", path, "-", "--commit-seconds", "0.05"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    pack = new_packer()
    with subprocess.Popen(arguments, **pipes) as process:
        for text, ids in [("id\n1\n2", [1]), ("0\n3", [1, 20])]:
            process.stdin.write(pack(text.encode()))
            process.stdin.flush()
            assert b"1 row" in process.stdout.readline()
            assert column(path) == ids
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert column(path) == [1, 20]


def test_json_is_followed_too_and_bad_rows_can_be_set_aside(run, path, tmp_path):
    text = '{"id": 1}\n{"id": 2}\nnonsense\n{"id": 3}\n'
    flags = ["--commit-rows", 2, "--rejects", tmp_path / "rejects"]
    assert "rejected 1 row" in run("write", path, "-", *flags, input=text).stdout.splitlines()[1]
    assert column(path) == [1, 2, 3]
    assert "nonsense" in (tmp_path / "rejects").read_text()


def test_a_bad_row_says_how_many_are_committed(run, path):
    run("create", path, "id INT")
    result = run("write", path, "-", "--commit-rows", 2, input="id\n1\n2\n3\nx\n5\n", code=4)
    assert "line 5: column 'id'" in result.stderr
    assert "the first 2 rows are committed" in result.stderr
    assert column(path) == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["-"], 4, "no header"),
        (["-", "--commit-rows", 0], 2, "positive"),
        (["-", "--commit-rows", 1, "--overwrite"], 2, "overwrite"),
        (["a.csv", "--commit-rows", 1], 2, "only FILE"),
    ],
)
def test_what_cannot_be_followed_is_refused(run, path, arguments, code, message):
    assert message in run("write", path, *arguments, input="", code=code).stderr
    assert not path.exists()


@pytest.mark.parametrize("flags", [[], ["--commit-rows", 1]])
def test_the_rejects_never_replace_the_input(run, path, save, flags):
    file = save("id\n1\n2\n")
    with file.open() as source:
        done = run("write", path, "-", "--rejects", file, *flags, stdin=source, code=2)
    assert "would replace the input" in done.stderr
    assert file.read_text() == "id\n1\n2\n"


@pytest.mark.parametrize("has_rejects", [False, True])
def test_a_column_that_comes_midway_is_added(command, path, types, tmp_path, has_rejects):
    flags = ["--commit-rows", "1", "--add-columns", "--type", "given=DECIMAL(3, 1)"]
    flags += ["--rejects", tmp_path / "rejects"] if has_rejects else []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([command, "write", path, "-", *flags], **pipes) as process:
        for record in [
            '{"id": 1, "late": null}',
            '{"id": 2, "late": null, "never": null}',
            '{"id": 3, "day": "2026-01-02", "never": null}',
            '{"id": 4, "late": 1.5, "given": 2}',
        ]:
            print(record, file=process.stdin, flush=True)
            assert "Wrote 1 row" in process.stdout.readline()
    assert process.returncode == 0
    assert types() == {"id": "BIGINT", "given": "DECIMAL(3, 1)", "day": "DATE", "late": "DOUBLE"}
    assert column(path, "late") == [None, None, None, 1.5]


def test_rows_that_wait_for_their_commit_survive_a_new_column(run, path, tmp_path):
    records = [f'{{"id": {id_}}}' for id_ in range(30_000)]
    records[20_000:20_002] = ['{"id": 20000, "late": true}', '{"id": "x"}']
    flags = ["--commit-rows", 7000, "--add-columns", "--rejects", tmp_path / "rejects"]
    run("create", path, "id INT")
    with (tmp_path / "input").open("w+") as source:
        print(*records, sep="\n", file=source, flush=True)
        source.seek(0)
        run("write", path, "-", *flags, stdin=source)
    assert column(path) == [id_ for id_ in range(30_000) if id_ != 20_001]
    assert column(path, "late").index(True) == 20_000
    assert ",20002," in (tmp_path / "rejects").read_text()


def test_a_column_whose_first_rows_are_rejected_outlasts_the_next_one(run, path, save, tmp_path):
    # The rejected records fill a block, so `a` is still not stored when `b` comes.
    rejected = f'{{"id": "x", "a": "{"a" * 2**19}"}}\n' * 4
    file = save(rejected + '{"id": 3, "a": "a", "b": 2}\n')
    flags = ["--commit-rows", 1, "--add-columns", "--type", "id=INT", "--rejects", tmp_path / "bad"]
    with file.open() as source:
        run("write", path, "-", *flags, stdin=source)
    assert headrace.open_table(path).to_arrow().to_pylist() == [{"id": 3, "a": "a", "b": 2}]
