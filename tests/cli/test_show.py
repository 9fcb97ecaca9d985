"""headrace read and headrace info."""

import contextlib
import datetime as dt
import json
import os
import pty
import signal
import subprocess
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace

FLAT = pa.table(
    {
        "id": [1, 20, None],
        "text": ['a,"b"\n', "", None],
        "real": [1.0, 1e-300, None],
        "price": pa.array([Decimal("0.00000001"), Decimal(-5), None], pa.decimal128(12, 8)),
        "day": [dt.date(2026, 1, 2), dt.date(1, 1, 1), None],
        "at": pa.array([1, -1, None], pa.timestamp("us", "UTC")),
    }
)


def test_a_table_for_people_is_aligned_and_cannot_drive_the_terminal(run, path):
    headrace.write(path, {"name": ["東京", "\x1b[2J\n", None], "n": [1, 200, 3]})
    assert run("read", path).stdout.splitlines() == [
        "name         n",
        "---------  ---",
        "東京         1",
        "\\x1b[2J\\n  200",
        "NULL         3",
    ]


def test_csv_loads_back_as_the_same_rows(run, path, tmp_path):
    headrace.write(path, FLAT)
    (tmp_path / "out.csv").write_bytes(run("read", path, "--format", "csv", text=False).stdout)
    run("write", path, tmp_path / "out.csv", "--keep-blank-rows")
    assert headrace.open_table(path).to_arrow().equals(pa.concat_tables([FLAT, FLAT]))


@pytest.mark.parametrize("name", ["table", "csv", "jsonl"])
def test_no_format_lets_text_drive_a_terminal(run, path, name):
    headrace.write(path, {"\x1b]0;x\x07": ["\x1b[2J\x9b1m\u202e\x7f"]})
    screen, terminal = pty.openpty()
    run("read", path, "--format", name, stdout=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while piece := reader.read(4096):
            shown += piece
    assert b"[2J" in shown
    assert shown.decode("ascii").replace("\r\n", "").isprintable()


def test_a_spreadsheet_gets_formulas_as_text_and_numbers_as_numbers(run, path):
    headrace.write(path, {"=a": ["=1+1", " @x", "-2", "x;=1", "a=b"], "n": [-1] * 5})
    assert run("read", path, "--format", "csv", "--spreadsheet").stdout.splitlines() == [
        "\ufeff'=a,n",
        "'=1+1,-1",
        "' @x,-1",
        "'-2,-1",
        '"x;=1",-1',
        "a=b,-1",
    ]
    assert "--format csv" in run("read", path, "--spreadsheet", code=2).stderr


def test_json_lines_hold_nested_values(run, path):
    columns = {
        "list": [[1.5, float("inf"), None]],
        "map": pa.array([[(1, b"\xff")]], pa.map_(pa.int8(), pa.binary())),
        "row": [{"text": '"\t', "price": Decimal("1.10"), "ok": True}],
    }
    headrace.write(path, columns)
    assert json.loads(run("read", path, "--format", "jsonl").stdout) == {
        "list": [1.5, "inf", None],
        "map": {"1": "FF"},
        "row": {"text": '"\t', "price": "1.10", "ok": True},
    }


@pytest.mark.parametrize(
    ("name", "parse"),
    [("arrow", lambda data: pa.ipc.open_stream(data).read_all()), ("parquet", pq.read_table)],
)
def test_binary_formats_keep_the_types(run, path, name, parse):
    headrace.write(path, FLAT)
    assert parse(pa.BufferReader(run("read", path, "--format", name, text=False).stdout)) == FLAT


def test_columns_snapshot_and_limit(run, path):
    headrace.write(path, {"a": [1, 2, 3], "b": [4, 5, 6], "c": [7, 8, 9]})
    headrace.write(path, {"a": [0]}, mode="overwrite")
    flags = ["--columns", "c,a", "--snapshot", 1, "--limit", 2, "--format", "csv"]
    assert run("read", *flags, path).stdout == "c,a\n7,1\n8,2\n"


def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not(run, command, path):
    headrace.write(path, {"id": range(500_000)})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([command, "read", path], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE
    with open("/dev/full", "w") as full:
        assert "No space left" in run("read", path, "--format", "arrow", stdout=full, code=1).stderr


def test_info_describes_the_table(run, path):
    headrace.write(path, FLAT, partition_keys=["day"], options={"file.compression": "snappy"})
    shown = [" ".join(line.split()) for line in run("info", path).stdout.splitlines()]
    assert shown[:2] == [f"Table {path}", "Partitioned by day"]
    assert shown[2].startswith("Snapshot 1 (APPEND at 20")
    assert shown[3].startswith("Content 3 rows in 3 files, ")
    assert {"price DECIMAL(12, 8)", "file.compression snappy"} <= set(shown)


def test_mistakes_get_a_message_and_an_exit_code(run, path):
    assert run("info", path, code=5).stderr == f"headrace: there is no table at {path}\n"
    assert "--format" in run("read", path, "--format", "xml", code=2).stderr
    assert "write" in run(code=2).stderr
    assert run("--version").stdout == f"headrace {headrace.__version__}\n"
