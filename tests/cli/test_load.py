"""headrace write."""

import contextlib
import datetime as dt
import os
import pty
import signal
import subprocess
import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace


@pytest.fixture
def csv(tmp_path):
    def save(content, name="input.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def rows_of(path):
    return headrace.open_table(path).to_arrow().to_pydict()


def test_all_files_are_one_snapshot(run, path, csv, tmp_path):
    parquet = tmp_path / "no-extension"
    pq.write_table(pa.table({"day": ["b"], "n": pa.array([3], pa.int8())}), parquet)
    result = run("write", path, "--partition-key", "day", csv("n,day\n1,a\n2,b\n"), parquet)
    assert result.stdout.startswith(f"Wrote 3 rows to {path} as snapshot 1 (2 files, ")
    assert result.stderr == ""
    assert rows_of(path) == {"day": ["a", "b", "b"], "n": [1, 2, 3]}
    run("write", path, csv("n,day\n4,b\n"), "--overwrite")
    assert rows_of(path) == {"day": ["a", "b"], "n": [1, 4]}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_quotes_line_breaks_and_empty_cells(run, path, csv, end):
    lines = ["\ufeffa,b", '"x, ""y""","1\n2"', ',""', "", 'NA, 5" disk ']
    run("write", path, csv(end.join(lines)))
    assert rows_of(path) == {"a": ['x, "y"', None, "NA"], "b": ["1\n2", "", ' 5" disk ']}


def test_an_empty_line_is_a_null_when_there_is_one_column(run, path, csv):
    run("write", path, csv("a\r\n1\r\n\r\n2\r\n"))
    assert rows_of(path) == {"a": [1, None, 2]}


@pytest.mark.parametrize(
    ("cells", "column_type"),
    [
        (["-1", "9223372036854775807"], "BIGINT"),
        (["1", "0.30000000000000004", "1e-07", "1.000000000000000056e-01"], "DOUBLE"),
        (["1.5", "nan", "-inf"], "DOUBLE"),
        (["nan"], "STRING"),
        (["true", "FALSE"], "BOOLEAN"),
        (["2026-01-02"], "DATE"),
        (["2026-01-02", "2026-01-02 03:04:05.5"], "TIMESTAMP(6)"),
        (["2026-01-02T03:04:05+01:00"], "TIMESTAMP(6) WITH LOCAL TIME ZONE"),
        (["2026-01-02T03:04:05.000000001"], "TIMESTAMP(9)"),
        (["2272", "002272"], "STRING"),
        (["12E345"], "STRING"),
        (["+4930123"], "STRING"),
        (["9223372036854775808"], "STRING"),
        (["9007199254740993", "0.5"], "STRING"),
        (["0.12345678901234567890123"], "STRING"),
        (["2026-01-02T03:04:05Z", "2026-01-02T03:04:05"], "STRING"),
        (["01/02/2026"], "STRING"),
    ],
)
def test_a_new_column_gets_a_type_only_if_every_cell_survives_it(
    run, path, csv, cells, column_type
):
    run("write", path, csv("\n".join(["c", *cells])))
    assert str(headrace.open_table(path).fields[0].type) == column_type
    assert column_type != "STRING" or rows_of(path) == {"c": cells}


def test_rows_span_blocks_and_the_last_cell_still_counts(run, path, csv):
    long_cell = "x\n" * 3_000_000
    lines = ["id,text", *(f'{n},"a\r\nb"' for n in range(300_000)), f'007,"{long_cell}"']
    run("write", path, csv("\r\n".join(lines)))
    assert rows_of(path) == {
        "id": [*map(str, range(300_000)), "007"],
        "text": ["a\r\nb"] * 300_000 + [long_cell],
    }


@pytest.fixture
def typed(path):
    fields = [
        pa.field("id", pa.int8(), nullable=False),
        ("code", pa.string()),
        ("price", pa.decimal128(4, 2)),
        ("at", pa.time32("ms")),
    ]
    headrace.write(path, pa.schema(fields).empty_table())


@pytest.mark.usefixtures("typed")
def test_an_existing_table_decides_the_types(run, path, csv):
    run("write", path, csv("at,price,code,id\n01:02:03.5,1.5,12,+007\n"))
    assert rows_of(path) == {
        "id": [7],
        "code": ["12"],
        "price": [Decimal("1.50")],
        "at": [dt.time(1, 2, 3, 500_000)],
    }


@pytest.mark.usefixtures("typed")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id\n1\n300\n", "column 'id', row 2: '300' is not a value of TINYINT"),
        ("id,price\n1,1.234\n", "column 'price', row 1: '1.234'"),
        ("id,price\n1,1\n2,100\n", "column 'price', row 2, value '100.00'"),
        ("id,code\n1,a\n,b\n", "column 'id', row 2: null is not allowed"),
        (b"id,code\n1,caf\xe9\n", "column 'code', row 1, value 'caf\\xe9': the text is not UTF-8"),
        ("id,code\n1,a\n2,b,\n", "row 2 has 3 cells, but the header has 2"),
        ('id,code\n1,a\n2,"b\n3,c\n', "row 2 opens a quote that is never closed"),
        ("id,other\n", "column 'other' is not in the table"),
        ("code\n", "column 'id' is missing"),
        ("id;code,x\n", "column 1 of the header, 'id;code', is not separated by commas"),
        ("id, code\n", "column 2 of the header, ' code', has a space"),
        ('id,code\n1,"a"\n2,"5 inch\n3,b\n4,"c"\n', "row 2 has text after the closing quote"),
        ("", "it is empty"),
    ],
)
def test_a_bad_file_fails_the_whole_load_and_is_named(run, path, csv, files_in, content, message):
    result = run("write", path, csv("id\n1\n", "good.csv"), csv(content, "bad.csv"), code=1)
    assert f"bad.csv: {message}" in result.stderr
    assert files_in(path) == ["schema/schema-0"]


def test_files_that_cannot_be_loaded_are_named(run, path, csv):
    assert "missing.csv: No such file" in run("write", path, "missing.csv", code=1).stderr
    assert "a.json is not Parquet" in run("write", path, csv("{}", "a.json"), code=1).stderr
    assert "a.parquet: bad Parquet" in run("write", path, csv("PAR1", "a.parquet"), code=1).stderr
    assert "no rows" in run("write", path, csv("a,b\n"), code=1).stderr
    assert not path.exists()


def test_options_are_stored_refused_or_warned_of(run, path, csv):
    data = csv("a\n1\n")
    assert "KEY=VALUE" in run("write", path, data, "--option", "bucket", code=2).stderr
    assert "'file.format'" in run("write", path, data, "--option=file.format=x", code=1).stderr
    result = run("write", path, "--option", "note=a=b,c", "--option", "buckets=2", data)
    assert "did you mean 'bucket'" in result.stderr
    assert headrace.open_table(path).options == {"note": "a=b,c", "buckets": "2"}


def test_a_terminal_gets_a_progress_bar_that_is_erased(run, path, csv):
    screen, terminal = pty.openpty()
    run("write", path, csv("a\n1\n"), stderr=terminal)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while piece := reader.read(4096):
            shown += piece
    assert b"[###############...............]  50%" in shown
    assert shown.endswith(b"\r\x1b[K")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_aborts_cleanly(command, path, csv, files_in, stop):
    headrace.write(path, {"a": [1]}, options={"target-file-row-num": 50_000})
    before = files_in(path)
    inputs = [csv("a\n" + "1\n" * 1_000_000)] * 1000
    with subprocess.Popen([command, "write", path, *inputs], stderr=subprocess.PIPE) as process:
        while files_in(path) == before and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(stop)
        assert b"nothing was committed" in process.stderr.read()
    assert process.returncode == 130
    assert files_in(path) == before
