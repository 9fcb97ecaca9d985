"""The library names a setting, and the command and Python each show it as their own."""

import datetime as dt
import inspect
import re
from pathlib import Path

import pyarrow as pa
import pytest

import headrace

SOURCES = Path(__file__).parents[2] / "src"


def test_a_setting_is_a_flag_in_the_command_and_an_argument_in_python(run, path, save):
    run("create", path, "id INT")
    file = save("id,n\n1,2\n")
    assert "; --add-columns adds it" in run("write", path, file, code=4).stderr
    with pytest.raises(headrace.InvalidDataError, match="; `add_columns` adds it"):
        headrace.write_files(path, file)


def test_a_column_that_is_named_like_a_setting_keeps_its_name(run, path, save):
    run("create", path, "id INT")
    error = run("write", path, save("id,it's `names`\n1,2\n"), code=4).stderr
    assert "column 'it's `names`' is not in the table; --add-columns adds it" in error


def test_every_setting_that_a_load_names_is_known_to_both(run):
    literals = re.findall(r'"(.*)"', "".join(p.read_text() for p in SOURCES.glob("ingest/**/*.*")))
    settings = set(re.findall(r"`(\w+)`", "".join(literals)))
    assert "decimal" in settings
    assert settings <= set(inspect.signature(headrace.write_files).parameters)

    table = (SOURCES.parent / "cli/safe_text.cc").read_text()
    flags = dict(re.findall(r'"`(\w+)`", "(--[\w-]+)"', table))
    known_flags = set(re.findall(r"--[\w-]+", run("write", "--help").stdout))
    assert {flags[setting] for setting in settings} <= known_flags


def test_a_time_with_microseconds_is_told_that_paimon_keeps_milliseconds(path, save):
    given = {"t": "TIME(6)"}
    with pytest.raises(headrace.InvalidDataError, match=r"row 0, .*to the millisecond"):
        headrace.write(path, {"t": [dt.time(1, 2, 3, 456789)]}, column_types=given)
    with pytest.raises(headrace.InvalidDataError, match=r"line 2: .*to the millisecond"):
        headrace.write_files(path, save("t\n01:02:03.456789\n"), column_types=given)


def test_a_null_in_a_vector_is_told_of_arrays(path, rows):
    table = pa.table({"v": pa.array([[1, None]], pa.list_(pa.int64(), 2))})
    with pytest.raises(headrace.InvalidDataError, match=r"in a VECTOR; `column_types` .* ARRAY"):
        headrace.write(path, table)
    headrace.write(path, table, column_types={"v": "ARRAY<BIGINT>"})
    assert rows() == {"v": [[1, None]]}


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("id,price\n1,1.5,0\n2,2.5,0\n", [], "line 2: the row has 3 cells"),
        ("id,price\n1,1.5,0\n2,2.5,0\n", ["--dry-run"], "line 2: the row has 3 cells"),
        ("id,price\n1,1.5,0\n2,2.5,0\n", ["--commit-rows", 9], "line 2: the row has 3 cells"),
        ("id,price\n1,\n2,2.5,0\n", [], "line 3: the row has 3 cells"),
        ('{"id": 1, "price": null}\n{"id": 2 "price": 2.5}\n', [], "line 2"),
        ("id,price\n,1.5\n", ["--primary-key", "id"], "line 2"),
    ],
)
def test_a_load_that_fails_does_not_first_warn_of_nulls(run, path, text, flags, cause):
    (said,) = run("write", path, "-", *flags, input=text, code=4).stderr.splitlines()
    assert cause in said


def test_a_column_of_nulls_is_warned_of_before_the_commit(run, path, save):
    with pytest.raises(UserWarning, match="only nulls"):
        headrace.write_files(path, save("id,price\n1,\n"))
    assert not path.exists()
    assert "'price' has only nulls" in run("write", path, save("id,price\n1,\n")).stderr
