"""JSON Lines and JSON arrays."""

import datetime as dt
import json
from decimal import Decimal

import pytest

import headrace

ROWS = [
    {"id": 2**63 - 1, "name": 'Zoë "}\n😀', "tags": ["a"], "at": {"x": 0.1, "y": None}},
    {"id": 2, "name": "007", "tags": [], "at": None},
    {"id": None, "name": "", "tags": None, "at": {"x": 1.0, "y": True}},
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
KINDS = {
    "lines": LINES,
    "escaped": "\n".join(map(json.dumps, ROWS)),
    "crlf-and-blanks": "\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "array": json.dumps(ROWS),
    "indented-array": json.dumps(ROWS, indent=2),
    "indented-objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "commas-after-lines": "[\n" + LINES.replace("\n", ",\n") + "]\n",
    "without-nulls": LINES.replace('"id": null, ', "").replace(', "y": null', ""),
}


@pytest.mark.parametrize("name", ["input.json", "input"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_way_to_save_gives_the_same_rows(run, path, save, types, kind, name):
    for _ in ("new", "existing"):
        run("write", path, save(KINDS[kind], name))
    assert headrace.open_table(path).to_arrow().to_pylist() == ROWS * 2
    assert list(types().values())[:3] == ["BIGINT", "STRING", "ARRAY<STRING>"]


@pytest.mark.parametrize("dump", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])
def test_records_span_blocks_and_late_ones_count(run, path, save, rows, dump):
    records = [{"n": n, "text": "},{"} for n in range(100_000)] + [{"n": 0.5, "late": True}]
    run("write", path, save(dump(records), "a.json"))
    assert rows()["n"] == [record["n"] for record in records]
    assert rows()["late"][-2:] == [None, True]


@pytest.mark.parametrize(
    ("values", "column_type", "expected"),
    [
        (["1", '"x"', "[1, 2]"], "STRING", ["1", "x", "[1, 2]"]),
        (["12345678901234567890"], "STRING", ["12345678901234567890"]),
        (['"12"'], "STRING", ["12"]),
        (["1e3", "-Infinity"], "DOUBLE", [1000, float("-inf")]),
        (['"2026-01-02"'], "DATE", [dt.date(2026, 1, 2)]),
        ([f'{{"k{n}": 1}}' for n in range(1001)], "MAP<STRING NOT NULL, BIGINT>", None),
    ],
)
def test_a_new_column_keeps_every_value(
    run, path, save, rows, types, values, column_type, expected
):
    run("write", path, save("\n".join(f'{{"c": {value}}}' for value in values), "a.jsonl"))
    assert types() == {"c": column_type}
    assert rows()["c"] == (expected or [[(f"k{n}", 1)] for n in range(1001)])


@pytest.mark.parametrize("output", ["jsonl", "csv"])
def test_nested_values_load_back_as_they_are_read(run, path, save, rows, output):
    run("create", path, "m MAP<INT, BYTES>, v VECTOR<FLOAT, 2>, `a row` ROW<d DECIMAL(38, 20)>")
    text = '{"M": {"1": "00ff"}, "v": [0.5, 1], "a row": {"d": 0.12345678901234567891}}'
    run("write", path, save(text, "a.json"))
    run("write", path, "-", input=run("read", path, "--format", output).stdout)
    assert rows() == {
        "m": [[(1, b"\0\xff")]] * 2,
        "v": [[0.5, 1]] * 2,
        "a row": [{"d": Decimal("0.12345678901234567891")}] * 2,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": 1}\n{"id": 1.5}', "line 2: column 'id': '1.5' is not a value of INT"),
        ('[\n{"id": 1},\n\n{"id": 2, "x": 1}]', "line 4: column 'x' is not in the table"),
        ('{"id": 1, "id": 2}', "line 1: column 'id' is given twice"),
        ('{"id": 1}\n{"l": []}', "line 2: column 'id', row 2: null is not allowed"),
        ('{"id": 1, "l": [{"a": "z"}]}', "column 'l': field 'a': 'z' is not a value of INT"),
        ('{"id": 1, "l": [{"b": 1}]}', "column 'b' is not in its ROW"),
        ('{"id": 1}\n{"id": \n', "line 2: '{\"id\": ' is not valid JSON"),
        ('{"id": 1, "l": [{"a": 1 2}]}', "is not valid JSON"),
        ('[{"id": 1}, 2]', "'2' is not a JSON object"),
        ('[{"id": 1},', "never closed"),
    ],
)
def test_a_bad_record_is_named(run, path, save, rows, text, message):
    run("create", path, "id INT NOT NULL, l ARRAY<ROW<a INT>>")
    assert message in run("write", path, save(text, "a.json"), code=4).stderr
    assert rows()["id"] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"a":1,"b":[\n{"c":1},\n{"c":2}\n]}', {"a": [1], "b": [[{"c": 1}, {"c": 2}]]}),
        ('\ufeff{"a":1}\n\ufeff{"a":2}\n', {"a": [1, 2]}),
    ],
)
def test_records_are_found_however_they_are_laid_out(run, path, save, rows, text, expected):
    run("write", path, save(text, "input.json"))
    assert rows() == expected


def test_a_file_without_objects_is_not_called_empty(run, path, save):
    fenced = save('```json\n[{"a":1}]\n```\n', "input.json")
    assert "JSON object" in run("write", path, fenced, code=4).stderr


def test_numbers_of_json_in_a_cell_have_points(run, path, save, rows):
    run("create", path, "id INT, v ARRAY<DOUBLE>")
    run("write", path, save("id;v\n1;[1.234,2.5]\n"))
    assert rows()["v"] == [[1.234, 2.5]]


@pytest.mark.parametrize("blank", ["", "\ufeff\r\n"])
def test_a_blank_file_overwrites_nothing(run, path, save, rows, blank):
    full, empty = save('{"a": 1}', "full.jsonl"), save(blank, "empty.jsonl")
    run("write", path, full)
    run("write", path, empty)
    assert "empty.jsonl: it is empty" in run("write", path, empty, "--overwrite", code=4).stderr
    assert rows() == {"a": [1]}

    run("write", path, empty, full, "--overwrite")
    run("write", path, save("[]", "none.json"), "--overwrite")
    assert rows() == {"a": []}
