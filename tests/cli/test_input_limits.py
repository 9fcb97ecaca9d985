"""A small file cannot take much memory: it is loaded in pieces, or refused at a stated limit."""

import csv
import gzip
import io
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
import xlsxwriter

import headrace


def wide(count, value="1"):
    return "{" + ",".join(f'"k{n}":{value}' for n in range(count)) + "}"


# A process starts with its parent's peak memory as its own, so a small one must stand between.
MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


@pytest.fixture
def write(command, path, save):
    """Returns a function that loads text in under a GiB, and returns what the command said."""

    def write(content, *flags, code=0):
        load = [command, "write", path, save(content, "input"), *flags]
        result = subprocess.run(
            [sys.executable, "-c", MEASURE, *load], capture_output=True, text=True
        )
        assert result.returncode == code, result.stderr
        assert int(result.stdout) < 2**20
        return result.stderr

    return write


TOO_MANY_VALUES = "line 1: the record has more than 10000000 values"
TOO_DEEP = "a new column nests at most 32 deep"
TOO_MANY_COLUMNS = "more than 10000 columns and nested fields, or over 4 MiB of their names"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{{"a":[{wide(900)}{",{}" * 100_000}]}}\n', TOO_MANY_VALUES),
        (f'{{"a":[{{"b":{wide(900)}}}{",null" * 100_000}]}}\n', TOO_MANY_VALUES),
        ("\n".join(f'{{"k{n}": 1}}' for n in range(20_000)), TOO_MANY_COLUMNS),
        (wide(11, wide(1000)), TOO_MANY_COLUMNS),
        (gzip.compress(wide(100, wide(100, wide(100))).encode(), 1), TOO_MANY_COLUMNS),
        (f'{{"{"x" * 100_000}":{wide(1000)}}}', TOO_MANY_COLUMNS),
        ('{"a": ' + "[" * 100_000 + "]" * 100_000 + "}", TOO_DEEP),
        ('{"a":' * 50_000 + "1" + "}" * 50_000, TOO_DEEP),
    ],
    ids=["sparse", "nulls", "columns", "fields", "packed", "names", "arrays", "objects"],
)
def test_json_beyond_a_limit_is_refused(write, path, text, message):
    assert message in write(text, code=4 if message == TOO_MANY_VALUES else 1)
    assert not path.exists()


def test_json_nests_as_deep_as_a_table_can(run, path, save):
    def nested(depth):
        return save('{"a":' + "[" * (depth - 1) + "1" + "]" * (depth - 1) + "}", "input.json")

    limit = int(run("write", path, nested(1000), code=1).stderr.split("at most ")[1].split()[0])
    run("write", path, nested(limit + 1), code=1)
    run("write", path, nested(limit), "--dry-run")


def test_a_record_of_too_many_values_is_one_reject(run, write, path, rows, tmp_path):
    run("create", path, "id INT, v ARRAY<VECTOR<FLOAT, 1000>>")
    text = f'{{"id": 1}}\n{{"id": 2, "v": [null{",null" * 10_000}]}}\n{{"id": 3}}\n'
    write(text, "--rejects", tmp_path / "rejects")
    assert rows()["id"] == [1, 3]
    assert ',2,"the record has more than 10000000 values' in (tmp_path / "rejects").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "".join(f'{{"id":{n}}}\n' for n in range(5000)),
        "".join(f'{{"id":{n}}}' for n in range(5000)) + "\n",
        "id\r\n" + "".join(f"{n}\r\n" for n in range(5000)),
    ],
    ids=["lines", "one-line", "csv"],
)
def test_short_records_of_a_wide_table_are_loaded_in_pieces(run, path, save, text):
    run("create", path, "id INT, v VECTOR<BOOLEAN, 1000>")
    run("write", path, save(text, "input"))
    assert headrace.open_table(path).to_arrow()["id"].to_pylist() == list(range(5000))
    line = text.split("4998")[0].count("\n") + 1
    error = run("write", path, save(text.replace("4998", "1.5"), "input"), code=4).stderr
    assert f"line {line}: column 'id'" in error


def test_sparse_items_are_loaded_in_pieces(run, path, save):
    run("create", path, "id INT, v ARRAY<VECTOR<BOOLEAN, 1000>>")
    lengths = [1, 1500, 0, 1500, 2500, 3]
    text = "".join(f'{{"id":{n},"v":[{",".join(["null"] * n)}]}}\n' for n in lengths)
    run("write", path, save(text, "input"))
    table = headrace.open_table(path).to_arrow()
    assert table["id"].to_pylist() == table["v"].combine_chunks().value_lengths().to_pylist()
    assert table["id"].to_pylist() == lengths


def test_short_rows_under_a_wide_header_take_no_cell_in_each_column(write):
    header = ",".join(f"c{n}" for n in range(2000))
    text = f"{header}\n1{',1' * 1999}" + "\nx" * 150_000
    assert "line 3: the row has 1 cell" in write(text, code=4)


def test_bad_items_take_no_message_each(run, write, path):
    run(
        "create", path, f"a ARRAY<ROW<{', '.join(f'{chr(97 + n) * 1000} INT' for n in range(26))}>>"
    )
    assert "'1' is not a JSON object" in write(f'{{"a":[1{",1" * 150_000}]}}', code=4)


def test_every_one_of_many_bad_rows_is_a_reject(path, save, rows, tmp_path):
    headrace.write(path, pa.table({"n": [0]}))
    file = save("n\n" + "x\n" * 40_000 + "1\n")
    headrace.write_files(path, file, rejects=tmp_path / "rejects")
    assert rows() == {"n": [0, 1]}
    with (tmp_path / "rejects").open() as rejects:
        assert [int(row["line"]) for row in csv.DictReader(rejects)] == list(range(2, 40_002))


def workbook(rows="", strings="", level=1, after_rows=""):
    """XlsxWriter's, with this XML below the header `a`."""
    plain, packed = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(plain, {"in_memory": True}) as book:
        book.add_worksheet().write("A1", "a")
    inserts = {
        "xl/worksheets/sheet1.xml": ("</sheetData>", [rows, "</sheetData>", after_rows]),
        "xl/sharedStrings.xml": ("</sst>", [strings, "</sst>"]),
    }
    with (
        zipfile.ZipFile(plain) as source,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as target,
    ):
        for name in source.namelist():
            mark, pieces = inserts.get(name, ("\0", []))
            target.writestr(name, source.read(name).decode().replace(mark, "".join(pieces)))
    return packed.getvalue()


def merged_ranges(count):
    ranges = "".join(f'<mergeCell ref="B{row}:B{row + 1}"/>' for row in range(2, count + 2))
    return f"<mergeCells>{ranges}</mergeCells>"


LONG_STRING = f"<si><t>{'x' * 1_000_000}</t></si>"
LONG_CELL = '<c t="s"><v>1</v></c>'


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: workbook("<row/>" * 3_000_000, level=9), "unpacks to more than 200 times"),
        (lambda: workbook(f"<row>{'<c/>' * 2_000_000}</row>"), "an element of more than 4 MiB"),
        (lambda: workbook("<a>" * 2_000_000), "an element of more than 4 MiB"),
        (lambda: workbook(strings=LONG_STRING * 270), "shared strings have more than 256 MiB"),
        (
            lambda: workbook(f"<row>{LONG_CELL * 9000}</row>", LONG_STRING),
            "row 2 has more than 16777216 characters",
        ),
        (
            lambda: workbook(f"<row>{LONG_CELL}</row>" * 99_000, LONG_STRING),
            "its text is more than 200 times as large as its file",
        ),
        (lambda: workbook(after_rows=merged_ranges(1_000_001)), "more than 1000000 merged ranges"),
    ],
    ids=["ratio", "cells", "depth", "strings", "row", "text", "merged"],
)
def test_a_workbook_beyond_a_limit_is_refused(write, path, make, message):
    assert message in write(make(), code=1)
    assert not path.exists()


def test_a_cell_in_the_far_corner_of_a_sheet_costs_little(write, rows):
    write(workbook('<row r="1048576"><c r="XFD1048576"><v>7</v></c></row>'))
    assert rows() == {"a": [None], "column_16384": [7]}


def canal_insert(rows, types="{}"):
    return f'{{"type": "INSERT", "mysqlType": {types}, "data": [{",".join(rows)}]}}'


def debezium_insert(column):
    schema = f'{{"fields": [{{"field": "after", "fields": [{column}]}}]}}'
    return f'{{"schema": {schema}, "payload": {{"op": "c", "after": {{"id": 1}}}}}}'


@pytest.mark.parametrize(
    ("format_", "make", "message"),
    [
        ("canal", lambda: canal_insert(["{}"] * 20_000_000), "more than 1000000 rows"),
        ("canal", lambda: canal_insert(['{"id":1}'] * 999_999), "more than 10000000 values"),
        ("canal", lambda: canal_insert([], wide(10_001)), "more than 10000 columns"),
        ("canal", lambda: canal_insert([], wide(400_000)), "longer than 4 MiB"),
        (
            "canal",
            lambda: canal_insert(
                ['{"id":1,"k0":1}'] * 9999, f'{{"k0": "enum(\'{"a" * 10**6}\')"}}'
            ),
            "over 512 MiB",
        ),
        (
            "debezium",
            lambda: debezium_insert('{"type": "array", "items": ' * 9999 + "{}" + "}" * 9999),
            "nests at most 32 deep",
        ),
    ],
)
def test_a_change_event_is_refused_at_its_limits(run, path, write, format_, make, message):
    run("create", path, "id INT", *(f"k{n} STRING" for n in range(20)), "--primary-key", "id")
    assert message in write(
        gzip.compress(make().encode(), 1), "--format", f"{format_}-json", code=4
    )


@pytest.mark.parametrize(
    ("opener", "item", "count", "closer", "message"),
    [
        ("", "[", 10**6, "]" * 10**6, "it nests more than 1000 deep"),
        ("[", "[],", 10**7, "0]", "a VARIANT has more than 10000000 values"),
        ('"', "x", 2**27, '"', "it is larger than 128 MiB"),
        ("0.", "0", 10**7, "1", "holds the number"),
    ],
    ids=["depth", "values", "bytes", "digits"],
)
def test_a_variant_past_a_limit_is_refused(write, opener, item, count, closer, message):
    record = f'{{"v": {opener}{item * count}{closer}}}\n'
    assert message in write(record, "--type", "v=VARIANT", code=4)
