"""VARIANT columns from files, and as `headrace read` prints them."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import headrace
from headrace import GenericVariant

AS_VARIANT = ("--type", "v=VARIANT")


@pytest.fixture
def texts(rows):
    return lambda name="v": [
        cell and GenericVariant.from_arrow_struct(cell).to_json() for cell in rows()[name]
    ]


def test_a_value_in_json_lines_is_taken_as_it_is(run, path, save, texts):
    values = ['{"a":[1.50,null]}', '"{}"', '"null"', '""', "12345678901234567890", "true", "[]"]
    lines = [f'{{"id": 1, "v": {value}}}' for value in [*values, "null"]] + ['{"id": 2}']
    run("write", path, save("\n".join(lines), "in.jsonl"), *AS_VARIANT)
    assert texts() == [*values, None, None]


def test_a_cell_of_csv_is_json_text(run, path, save, texts):
    file = save('id,v\n1,"{""a"": 1}"\n2,"""x"""\n3,1.5\n4,null\n5,NaN\n6,\n7,NULL\n')
    run("write", path, file, *AS_VARIANT)
    assert texts() == ['{"a":1}', '"x"', "1.5", "null", '"NaN"', None, None]


def test_a_listed_null_is_null_even_if_it_is_json(run, path, save, texts):
    run("write", path, save("id,v\n1,null\n2,0\n3,1\n"), *AS_VARIANT, "--null", "null")
    assert texts() == [None, "0", "1"]


def test_text_in_a_workbook_is_json(run, path, tmp_path, texts):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["v", '{"a": 1}', 2.5, "null", "NULL"])
    run("write", path, tmp_path / "in.xlsx", *AS_VARIANT)
    assert texts() == ['{"a":1}', "2.5", "null", None]


def test_text_in_parquet_is_json(run, path, tmp_path, texts):
    pq.write_table(pa.table({"v": ['{"a": 1}', None]}), tmp_path / "in.parquet")
    run("write", path, tmp_path / "in.parquet", *AS_VARIANT)
    assert texts() == ['{"a":1}', None]


def test_no_type_is_inferred_from_inside_a_variant(run, path, save, texts):
    """Each would be refused: too deep, a date of unknown order, and too many nested fields."""
    many = {f"a{i}": {f"b{j}": 1 for j in range(200)} for i in range(200)}
    values = [{"deep": json.loads("[" * 100 + "]" * 100), "day": "01/02/2026"}, many]
    file = save("\n".join(json.dumps({"v": value}) for value in values), "in.jsonl")
    run("write", path, file, *AS_VARIANT)
    assert [json.loads(text) for text in texts()] == values


def test_bad_json_is_a_fault_of_its_row(run, path, save, tmp_path, texts):
    values = ["1", "[1e400]", '{"a": 1, "a": 2}', "[tru]", "2"]
    file = save("".join(f'{{"v": {value}}}\n' for value in values), "in.jsonl")
    said = run("write", path, file, *AS_VARIANT, code=4).stderr
    assert "line 2: column 'v': neither a double nor a decimal" in said
    run("write", path, file, *AS_VARIANT, "--rejects", tmp_path / "bad.csv")
    assert texts() == ["1", "2"]
    assert len((tmp_path / "bad.csv").read_text().splitlines()) == 1 + 3


VALUES = ['{"a":[1.50,null,1e+300],"q\\"":"\\\\\\n\\u009b;😀"}', '"1"', '""', "-1", "false", None]


@pytest.mark.parametrize(("format_", "more"), [("csv", ["null"]), ("jsonl", [])])
def test_what_is_read_loads_as_the_same_variants(run, path, save, rows, format_, more):
    types = {"v": "VARIANT", "r": "ROW<vs ARRAY<VARIANT>>"}
    cells = VALUES + more
    columns = {"v": cells, "r": [{"vs": VALUES}] * len(cells)}
    headrace.write(path, columns, column_types=types)
    before = rows()
    printed = run("read", path, "--format", format_).stdout
    assert "\x9b" not in printed
    run("write", path, save(printed, f"out.{format_}"), "--overwrite")
    assert rows() == before


def test_a_table_shows_json(run, path):
    headrace.write(path, {"v": [{"a": [1]}, "null", None]}, column_types={"v": "VARIANT"})
    assert run("read", path).stdout.split()[2:] == ['{"a":[1]}', "null", "NULL"]


def test_a_row_with_a_variants_fields_is_still_shown_as_a_row(run, path):
    types = {"v": "ROW<value BYTES NOT NULL, metadata BYTES NOT NULL>"}
    headrace.write(path, {"v": [{"value": b"a", "metadata": b"b"}]}, column_types=types)
    assert run("read", path, "--format", "jsonl").stdout == '{"v":{"value":"61","metadata":"62"}}\n'


def test_a_json_column_of_a_change_event_keeps_its_null(run, path, save, texts):
    values = ['{"a":1}', '"x"', "null", None]
    data = [{"id": str(n), "v": value} for n, value in enumerate(values)]
    event = {"type": "INSERT", "mysqlType": {"id": "int", "v": "json"}, "data": data}
    run("create", path, "id INT, v VARIANT", "--primary-key", "id")
    load = ("write", path, save(json.dumps(event)), "--format", "canal-json")
    assert "cannot be kept whole" in run(*load, "--record-column", "v", code=2).stderr
    run(*load)
    assert texts() == values


RECORDS = ['{"id":1,"raw":"mine","tags":["a"]}', '{"other":{"id":2}}']


def test_whole_records_go_into_one_column(run, path, save, types, rows, texts):
    file = save("\n".join(RECORDS), "in.jsonl")
    run("write", path, file, "--record-column", "raw", "--type", "id=INT")
    headrace.write_files(path, file, record_column="raw")
    assert types() == {"id": "INT", "raw": "VARIANT"}
    assert rows()["id"] == [1, None] * 2
    assert texts("raw") == RECORDS * 2


def test_whole_records_of_a_stream_add_no_columns(run, path, tmp_path, types, texts):
    flags = ["--record-column", "v", "--add-columns", "--rejects", tmp_path / "bad.csv"]
    lines = "\n".join([RECORDS[0], '{"bad": 1e400}', RECORDS[1]])
    run("write", path, "-", "--commit-rows", 1, *flags, input=lines)
    assert (types(), texts()) == ({"v": "VARIANT"}, RECORDS)


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("id\n1\n", "v", "--record-column can be given only for JSON"),
        ("{}\n", "id", "--record-column names 'id', which is no VARIANT"),
        ("{}\n", "w", "names 'w', which is not in the table; --add-columns adds it"),
    ],
)
def test_a_record_column_that_cannot_apply_is_refused(
    run, path, save, rows, content, column, message
):
    headrace.write(path, {"id": [1], "v": [None]}, column_types={"v": "VARIANT"})
    file = save(content, "input")
    assert message in run("write", path, file, "--record-column", column, code=2).stderr
    assert rows()["id"] == [1]
