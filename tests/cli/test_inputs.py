"""Where rows come from, and where the bad ones go."""

import csv
import datetime as dt
import gzip
import io
import json
from decimal import Decimal

import fastavro
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

import headrace

TABLE = pa.table({"id": [1, 2], "name": ["a", None], "tags": [[1.5], []]})


def write_ipc(open_writer):
    def write(table, sink):
        with open_writer(sink, table.schema) as writer:
            writer.write(table)

    return write


def write_avro(table, sink):
    kinds = ["long", ["null", "string"], {"type": "array", "items": "double"}]
    fields = [{"name": n, "type": k} for n, k in zip(table.column_names, kinds, strict=True)]
    fastavro.writer(sink, {"type": "record", "name": "r", "fields": fields}, table.to_pylist())


WRITERS = {
    "parquet": pq.write_table,
    "orc": orc.write_table,
    "avro": write_avro,
    "arrow-file": write_ipc(pa.ipc.new_file),
    "arrow-stream": write_ipc(pa.ipc.new_stream),
}


def saved_as(name, table=TABLE):
    sink = io.BytesIO()
    WRITERS[name](table, sink)
    return sink.getvalue()


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_is_told_by_its_bytes_in_a_file_or_a_pipe(run, path, save, name):
    content = saved_as(name)
    run("write", path, "-", input=content, text=False)
    run("write", path, "-", input=gzip.compress(content), text=False)
    run("write", path, save(content, "plain"), save(gzip.compress(content), "packed"))
    assert headrace.open_table(path).to_arrow().to_pylist() == TABLE.to_pylist() * 4


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_off_is_refused(run, path, save, name):
    file = save(saved_as(name)[:-20], "cut")
    assert f"{file}: it cannot be read as" in run("write", path, file, code=4).stderr
    assert not path.exists()


def test_avro_of_other_writers(run, path, save, rows, types):
    kinds = {
        "e": {"type": "enum", "name": "E", "symbols": ["A", "B"]},
        "again": "E",
        "d": {"type": "fixed", "name": "F", "size": 4, "logicalType": "decimal", "precision": 5},
        "at": {"type": "long", "logicalType": "timestamp-millis"},
    }
    schema = {
        "type": "record",
        "name": "r",
        "fields": [{"name": n, "type": k} for n, k in kinds.items()],
    }
    row = {"e": "B", "again": "A", "d": Decimal(-5), "at": dt.datetime(2026, 1, 2, tzinfo=dt.UTC)}
    sink = io.BytesIO()
    fastavro.writer(sink, schema, [row])
    run("write", path, save(sink.getvalue(), "a.avro"))
    assert rows() == {name: [value] for name, value in row.items()}
    assert types()["at"] == "TIMESTAMP(3) WITH LOCAL TIME ZONE"


def test_a_new_table_has_the_columns_of_all_files(run, path, save, rows):
    narrow = pa.table({"n": pa.array([1], pa.int8()), "none": [None], "__index_level_0__": [7]})
    wide = pa.table({"n": [2**40], "none": [1.5]})
    files = [save(saved_as("parquet", t), f"{n}.parquet") for n, t in enumerate([narrow, wide])]
    run("write", path, *files, save("N,text\n3,x\n"))
    assert rows() == {"n": [1, 2**40, 3], "none": [None, 1.5, None], "text": [None, None, "x"]}


def test_folders_and_patterns(run, path, save, rows, tmp_path):
    save("n\n2\n", "in/city=a%2Fb+c/year=2026/part-1.csv")
    save("n\n1\n", "in/city=__HIVE_DEFAULT_PARTITION__/year=2025/part-0.csv")
    for name, content in [("_SUCCESS", "x"), (".part.crc", "x"), ("empty.csv", "")]:
        save(content, f"in/{name}")
    run("write", path, tmp_path / "in")
    run("write", path, tmp_path / "in/*/*/part-1.*")
    assert rows() == {"n": [1, 2, 2], "city": [None, "a/b+c", "a/b+c"], "year": [2025, 2026, 2026]}
    assert "is a table" in run("write", tmp_path / "copy", path, code=2).stderr
    assert "No such file" in run("write", path, tmp_path / "*.none", code=2).stderr


def test_a_late_value_on_standard_input_still_counts(run, path, rows):
    run("write", path, "-", input="n\n" + "1\n" * 2_000_000 + "007\n")
    assert rows()["n"][-2:] == ["1", "007"]


def test_a_flag_that_no_file_uses_is_refused(run, path, save):
    file = save(saved_as("parquet"), "a.parquet")
    assert "only for CSV" in run("write", path, file, "--separator", ";", code=2).stderr
    assert not path.exists()


def test_rejects_get_each_bad_row_and_the_table_the_rest(run, path, save, rows, tmp_path):
    run("create", path, "id TINYINT NOT NULL, name VARCHAR(3)")
    text = save('id,name\n1,"a\nb"\nx,c\n\n,d\n2,long\n3\n4,e\n')
    lines = save('{"id": 5}\n{"id"\n{"id": 6}\n', "b.jsonl")
    typed = save(saved_as("parquet", pa.table({"id": [7, 300]})), "c.parquet")
    rejects = tmp_path / "rejects.csv"
    result = run("write", path, text, lines, typed, "--rejects", rejects)
    assert f"rejected 6 rows, see {rejects}" in result.stdout
    assert rows()["id"] == [1, 4, 5, 6, 7]
    with rejects.open(newline="") as file:
        found = list(csv.DictReader(file))
    assert [(row["file"], row["line"], row["record"]) for row in found] == [
        (str(text), "4", "x,c"),
        (str(text), "6", ",d"),
        (str(text), "7", "2,long"),
        (str(text), "8", "3"),
        (str(lines), "2", '{"id"'),
        (str(typed), "2", "id=300"),
    ]
    assert "null is not allowed" in found[1]["reason"]


def test_rejects_take_no_wrong_columns_and_replace_no_input(run, path, save, tmp_path):
    run("create", path, "id INT NOT NULL, n INT")
    file = save("n\n1\n")
    assert "missing" in run("write", path, file, "--rejects", tmp_path / "r", code=4).stderr
    assert "replace the input" in run("write", path, file, "--rejects", file, code=2).stderr
    assert file.read_text() == "n\n1\n"


def test_columns_are_added_only_with_their_rows(run, path, save, rows, types):
    run("write", path, save("id\n1\n"), "--primary-key", "id")
    assert "--add-columns" in run("write", path, save("id,n\n1,2\n"), code=4).stderr
    run("write", path, save("id,n\nx,2\n"), "--add-columns", code=4)
    assert list(types()) == ["id"]
    run("write", path, save("ID,n\n1,2\n"), "--add-columns", "--option", "file.compression=lz4")
    assert rows() == {"id": [1], "n": [2]}
    assert "file.compression" not in headrace.open_table(path).options


def test_a_dry_run_shows_what_flags_make_of_a_file(run, path, save):
    file = save("zip,price\n" + "10115,1.5\n" * 20)
    flags = ["--dry-run", "--type", "zip=STRING", "--type", "price=DECIMAL(4, 2)"]
    lines = run("write", path, file, *flags).stdout.splitlines()
    assert lines[:5] == [
        f"Would create {path}",
        "",
        "Columns",
        "  zip    STRING",
        "  price  DECIMAL(4, 2)",
    ]
    assert lines[8:] == ["10115   1.50"] * 10
    shown = json.loads(run("write", path, file, *flags, "--json").stdout)
    assert shown["rows"][0] == {"zip": "10115", "price": "1.50"}
    assert "'zap'" in run("write", path, file, "--type", "zap=INT", code=2).stderr
    assert not path.exists()


@pytest.mark.parametrize("mode", [[], ["--overwrite"]], ids=["append", "overwrite"])
def test_a_dry_run_refuses_what_the_load_would(run, path, save, mode):
    run("create", path, "id INT, city STRING", "--partition-key", "city")
    file = save(f"id,city\n1,Bern\n2,{'x' * 300}\n")
    refusal = run("write", path, file, *mode, code=4).stderr
    assert "line 3" in refusal
    assert "cannot name a partition" in refusal
    assert run("write", path, file, *mode, "--dry-run", code=4).stderr == refusal


def test_a_column_that_one_cell_makes_text_is_warned_of(run, path, save):
    result = run("write", path, save("n\n" + "1\n" * 100 + "tbd\n"))
    assert "column 'n' is STRING because of 'tbd'" in result.stderr


def test_folders_that_tell_matched_files_apart_are_columns(run, path, save, rows, tmp_path):
    for year in (2025, 2026):
        save("n\n1\n", f"run=7/year={year}/part.csv")
    run("write", path, tmp_path / "run=7/*/*.csv")
    assert rows() == {"n": [1, 1], "year": [2025, 2026]}


@pytest.mark.parametrize(
    ("flags", "day"),
    [(["--date-order", "dmy"], "2026-02-01"), (["--type", "day=STRING"], "01-02-2026")],
)
def test_flags_settle_the_names_of_folders(run, path, save, rows, flags, day):
    file = save("", "in/day=01-02-2026/part.parquet")
    pd.DataFrame({"n": [1]}).to_parquet(file)
    assert "--date-order" in run("write", path, file.parents[1], code=4).stderr
    run("write", path, file.parents[1], *flags)
    assert str(rows()["day"][0]) == day


def test_an_index_that_is_left_out_is_mentioned(run, path, save, rows):
    file = save("", "input.parquet")
    pd.DataFrame({"n": [1, 2, 3]}, index=[9001, 17, 333]).to_parquet(file)
    assert "left out" in run("write", path, file).stderr
    assert rows() == {"n": [1, 2, 3]}


def test_nothing_but_rejects_overwrites_nothing(run, path, save, rows, tmp_path):
    run("write", path, save("n\n1\n"))
    rejects = tmp_path / "rejects.csv"
    run("write", path, save("n\nx\n"), "--overwrite", "--rejects", rejects, code=4)
    assert rows() == {"n": [1]}
    assert "'x' is not" in rejects.read_text()


def test_a_folder_cannot_fill_a_blob_column(run, path, save):
    headrace.write(path, {"id": [1], "content": [b"x"]}, blob_columns=["content"])
    folder = save("id\n2\n", "in/content=x/a.csv").parents[1]
    assert "column 'content' is a BLOB" in run("write", path, folder, code=4).stderr


def test_what_read_calls_jsonl_is_loaded_by_that_name(run, path):
    run("write", path, "-", "--format", "jsonl", input='{"id": 1}\n')
    assert headrace.open_table(path).to_arrow().to_pydict() == {"id": [1]}


def test_create_like_says_that_the_table_exists(run, path, save):
    headrace.write(path, {"id": [1]})
    assert "already" in run("create", path, "--like", save("a\n1\n"), code=6).stderr


def test_an_orc_timestamp_beyond_the_years_of_nanoseconds_loads(run, path, rows, tmp_path):
    far = {"at": [dt.datetime(9999, 12, 31)]}
    headrace.write(tmp_path / "other.db/far", far, options={"file.format": "orc"})
    run("write", path, next(tmp_path.rglob("*.orc")))
    assert rows() == far
