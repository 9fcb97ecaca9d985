"""One small file, saved in the ways that people, Windows and spreadsheets save it."""

import datetime as dt
import gzip

import pyarrow as pa
import pytest

import headrace

COLUMNS = "id BIGINT, name STRING, price DOUBLE, day DATE, paid BOOLEAN"
EXPECTED = {
    "id": [1, 2, 3],
    "name": ["Zoë", "NA", None],
    "price": [1234.5, None, -0.25],
    "day": [dt.date(2026, 1, 2), dt.date(2026, 1, 13), None],
    "paid": [True, False, None],
}
HEADER = "id,name,price,day,paid\n"
BODY = "1,Zoë,1234.5,2026-01-02,true\n2,NA,,2026-01-13,false\n3,,-0.25,,\n"
CLEAN = HEADER + BODY
SEMICOLONS = CLEAN.replace(",", ";")


def dated(first, second):
    return CLEAN.replace("2026-01-02", first).replace("2026-01-13", second)


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


SAME_FOR_ANY_TABLE = {
    "clean": CLEAN,
    "no-last-line-end": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr-cr-lf": CLEAN.replace("\n", "\r\r\n"),
    "utf-8-bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "gzip-members": gzip.compress(HEADER.encode()) + gzip.compress(BODY.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "sep-line": "sep=;\n" + SEMICOLONS,
    "decimal-commas": SEMICOLONS.replace(".", ","),
    "grouped-decimal-commas": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "quoted-decimal-commas": CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"-0,25"'),
    "grouped": CLEAN.replace("1234.5", '"1,234.50"'),
    "swiss": CLEAN.replace("1234.5", "1'234.5"),
    "no-break-spaces": CLEAN.replace("1234.5", "1\u202f234.5\u00a0").replace("-0.", "\u22120."),
    "exponents": CLEAN.replace("1234.5", "1.2345E+03"),
    "null-words": CLEAN.replace("NA,,", "NA,#N/A,").replace("25,,", "25,NULL,NA"),
    "title": "Orders of January\n" + CLEAN,
    "padded-titles": "Orders,,,,\nExported,2026-02-01,,,\n,,,,\n" + CLEAN,
    "comment": "# made by hand, in a hurry\n" + CLEAN,
    "blank-lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "rows-of-separators": CLEAN + ",,,,\n,,,,\n",
    "repeated-header": CLEAN.replace("\n2,", f"\n{HEADER}2,"),
    "joined-with-boms": "\ufeff" + CLEAN.replace("\n2,", f"\n\ufeff{HEADER}2,"),
    "two-row-header": "Who,,What,,\n" + CLEAN,
    "trailing-separators": each_line(lambda line: line + ",,"),
    "trailing-separator-in-rows": HEADER + BODY.replace("\n", ",\n"),
    "trailing-separator-in-header": HEADER.replace("\n", ",\n") + BODY,
    "space-after-separators": CLEAN.replace(",", ", ").replace("Zoë", '"Zoë"'),
    "spaced-header": " id ,name , price,day,paid \n" + BODY,
    "all-quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "pandas-index": ","
    + HEADER
    + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.splitlines())),
    "tab-after-each-cell": each_line(lambda line: line.replace(",", "\t,") + "\t"),
    "tab-inside-each-quote": each_line(lambda line: '"' + line.replace(",", '\t";"') + '\t"'),
    "day-first": dated("02/01/2026", "13/01/2026"),
    "month-first": dated("1/2/2026", "1/13/2026"),
    "dotted": dated("2.1.2026", "13.01.2026"),
    "year-first": dated("2026/1/2", "2026.01.13"),
    "month-names": dated("02-Jan-2026", '"January 13th, 2026"'),
    "upper-case": CLEAN.replace("true", "TRUE").replace("false", "False"),
}
SAME_FOR_A_TYPED_TABLE = {
    "header-case": HEADER.upper() + BODY,
    "whole-floats": CLEAN.replace("\n1,", "\n1.0,").replace("\n2,", "\n+002,"),
    "brackets": CLEAN.replace("-0.25", "(.25)"),
    "trailing-minus": CLEAN.replace("-0.25", "0.25-"),
    "yes-and-no": CLEAN.replace("true", "Y").replace("false", "no"),
    "one-and-zero": CLEAN.replace("true", "1").replace("false", "0"),
    "german": CLEAN.replace("true", "WAHR").replace("false", "FALSCH"),
    "midnights": dated("2026-01-02 00:00:00", "20260113"),
}


@pytest.mark.parametrize("kind", SAME_FOR_ANY_TABLE)
def test_a_new_table_is_that_of_the_clean_file(run, path, save, rows, types, kind):
    run("write", path, save(SAME_FOR_ANY_TABLE[kind]))
    assert rows() == EXPECTED
    assert ", ".join(map(" ".join, types().items())) == COLUMNS


@pytest.mark.parametrize("kind", SAME_FOR_ANY_TABLE | SAME_FOR_A_TYPED_TABLE)
def test_a_table_gets_the_rows_of_the_clean_file(run, path, save, rows, kind):
    run("create", path, COLUMNS)
    run("write", path, save((SAME_FOR_ANY_TABLE | SAME_FOR_A_TYPED_TABLE)[kind]))
    assert rows() == EXPECTED


@pytest.mark.parametrize(
    ("kind", "warning"),
    [
        ("title", "the line above it skipped"),
        ("rows-of-separators", "skipped 2 rows"),
        ("pandas-index", "numbers the rows"),
    ],
)
def test_what_is_guessed_or_left_out_is_said_once(run, path, save, kind, warning):
    assert run("write", path, save(SAME_FOR_ANY_TABLE[kind])).stderr.count(warning) == 1


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    ("text", "column", "flags", "value"),
    [
        ("a,b\n01/02/2026,x\n", "DATE", ["--date-order", "dmy"], dt.date(2026, 2, 1)),
        ("a,b\n01.02.2026,x\n", "DATE", ["--date-order", "mdy"], dt.date(2026, 1, 2)),
        ("a;b\n1.234;x\n", "DOUBLE", ["--decimal", ","], 1234),
        ('a,b\n"1,234",x\n', "DOUBLE", ["--decimal", ","], 1.234),
        ("a,b\nЖизнь,x\n".encode("cp1251"), "STRING", ["--encoding", "cp1251"], "Жизнь"),
        ("a;b\n1.000;x\n", "INT", ["--decimal", ","], 1000),
        ("1.5,x\n", "DOUBLE", ["--names", "a,b"], 1.5),
        ('a\tb\n"5" disk\tx\n', "STRING", ["--quote", "none"], '"5" disk'),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_settles_it(
    run, path, save, rows, exists, text, column, flags, value
):
    if exists:
        run("create", path, f"a {column}, b STRING")
    assert flags[0] in run("write", path, save(text), code=4).stderr
    run("write", path, save(text), *flags)
    assert rows() == {"a": [value], "b": ["x"]}


@pytest.mark.parametrize("exists", [False, True])
def test_a_late_date_settles_the_order_of_all(run, path, save, rows, exists):
    if exists:
        run("create", path, "day DATE")
    run("write", path, save("day\n" + "01/02/2026\n" * 300_000 + "13/02/2026\n"))
    assert set(rows()["day"]) == {dt.date(2026, 2, 1), dt.date(2026, 2, 13)}


@pytest.mark.parametrize(
    ("column", "early", "late", "values"),
    [
        (
            "DATE",
            "01/01/2026",
            ["02/01/2026", "13/01/2026"],
            [dt.date(2026, 1, 2), dt.date(2026, 1, 13)],
        ),
        ("DOUBLE", "1000000000", ["1.250", "1,5"], [1250, 1.5]),
    ],
)
def test_a_long_start_that_tells_nothing_settles_nothing(
    run, path, save, rows, column, early, late, values
):
    run("create", path, f"a {column}, b INT")
    run("write", path, save("a;b\n" + "".join(f"{a};1\n" for a in [early] * 200_000 + late)))
    assert rows()["a"][-2:] == values


@pytest.mark.parametrize(
    "text", ["n;kg\n1,500;2,250\n", "n\tkg\n25.000\t2\n", 'n,kg\n"1,500","2,250"\n']
)
def test_an_integer_does_not_settle_the_decimal_mark(run, path, save, text):
    run("create", path, "n INT, kg DOUBLE")
    assert "--decimal" in run("write", path, save(text), code=4).stderr


@pytest.mark.parametrize("text", ['n,m\n"1,500",2\n', "n;m\n1.500;2\n"])
def test_an_integer_may_be_grouped_as_its_separator_suggests(run, path, save, rows, text):
    run("create", path, "n INT, m INT")
    run("write", path, save(text))
    assert rows() == {"n": [1500], "m": [2]}


@pytest.mark.parametrize("last", ["Total", "(12)", "12-"])
def test_the_cell_that_makes_a_column_text_is_named(run, path, save, rows, last):
    assert f"because of '{last}'" in run("write", path, save(f"n\n1\n2\n{last}\n")).stderr
    assert rows() == {"n": ["1", "2", last]}


@pytest.mark.parametrize("odd", ["#DIV/0!", "about 7.5"])
@pytest.mark.parametrize("row", range(4))
def test_the_cell_that_makes_a_column_text_is_named_in_any_row(run, path, save, rows, odd, row):
    prices = ["18.25", "7.75", "20.1"]
    prices.insert(row, odd)
    file = save("id,price\n" + "".join(f"1,{price}\n" for price in prices))
    assert f"column 'price' is STRING because of '{odd}'" in run("write", path, file).stderr
    assert rows()["price"] == prices


def test_a_column_that_files_give_two_types_is_warned_of(run, path, save):
    files = save("n\n1\n2\n"), save("n\n2026-01-02\n", "other.csv")
    assert "because of '2026-01-02'" in run("write", path, *files).stderr


def test_text_with_a_few_numbers_is_not_warned_of(run, path, save):
    assert run("write", path, save("title\nDune\n1984\nEmma\n2001\nKim\n")).stderr == ""


def test_a_late_cell_is_not_left_out_with_the_row_numbers(run, path, save):
    text = ",a\n" + "".join(f"{n},x\n" for n in range(300)) + "Total,y\n"
    assert "line 302: 'Total' is no row number" in run("write", path, save(text), code=4).stderr


HIVE_TEXT = '1\x01"北京"\x01a,b\n\\N\x01\x01\\N\n'


@pytest.mark.parametrize("flags", [[], ["--separator", "\\x01"], ["--separator", "\\001"]])
def test_hive_text_has_no_header_no_quotes_and_its_own_null(run, path, save, rows, flags):
    run("write", path, save(HIVE_TEXT, "000000_0"), "--names", "id,city,note", *flags)
    assert rows() == {"id": [1, None], "city": ['"北京"', ""], "note": ["a,b", None]}


@pytest.mark.parametrize("text", [HIVE_TEXT, "Ann\x01Oslo\nBob\x01Bern\n"])
def test_the_first_row_of_hive_text_is_not_taken_for_a_header(run, path, save, text):
    assert "--names" in run("write", path, save(text, "000000_0"), code=4).stderr
    assert not path.exists()


def test_a_header_between_hives_separators_is_known_by_flag_or_by_its_names(run, path, save, rows):
    file = save('name\x01n\n"Ann"\x011\n')
    run("write", path, file, "--header-line", 1)
    run("write", path, file)
    assert rows() == {"name": ["Ann"] * 2, "n": [1] * 2}


TABLE_TAGS = "<table>\n<tr><td>id</td></tr>\n<tr><td>1</td></tr>\n</table>\n"


@pytest.mark.parametrize("name", ["input.xls", "input.csv", "input.json"])
@pytest.mark.parametrize(
    ("content", "what"),
    [
        (f"<html><body>{TABLE_TAGS}</body></html>", "HTML or XML"),
        (f"\r\n{TABLE_TAGS}".encode("utf-16"), "HTML or XML"),
        (gzip.compress(b"<!DOCTYPE html>\n<p>Please sign in\n"), "HTML or XML"),
        ('<?xml version="1.0"?>\n<Workbook/>\n', "HTML or XML"),
        (f"MIME-Version: 1.0\n\n{TABLE_TAGS}", "HTML or XML"),
        (
            b"\xd0\xcf\x11\xe0\xa1\xb1",
            "a workbook that has a password or is in the old .xls format",
        ),
        ("ID;PWXL;N;E\r\nC;Y1;X1;K1\r\n", "a workbook"),
    ],
    ids=range(7),
)
def test_a_page_or_old_workbook_is_refused_under_any_name(run, path, save, name, content, what):
    assert f"{name}: it is {what};" in run("write", path, save(content, name), code=1).stderr
    assert not path.exists()


def test_a_row_that_holds_a_known_name_is_no_header(run, path, save, rows):
    run("write", path, save("id,name\n1,a\n"), save("field,kind\nx,y\nid,int\n", "other.csv"))
    assert rows()["field"] == [None, "x", "id"]


def test_each_file_has_its_own_notation(run, path, save, rows):
    german = save("N;Day\n1,5;13.02.2026\n1.234;01.02.2026\n", "de.csv")
    run("write", path, save("n,day\n1.234,02/13/2026\n2.5,01/02/2026\n"), german)
    days = [dt.date(2026, 2, 13), dt.date(2026, 1, 2), dt.date(2026, 2, 13), dt.date(2026, 2, 1)]
    assert rows() == {"n": [1.234, 2.5, 1.5, 1234], "day": days}


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ('a,b\n"x\\",y",1\n', [], {"a": ['x",y'], "b": [1]}),
        ('a,b\n"c:\\",1\n', [], {"a": ["c:\\"], "b": [1]}),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", [], {"id": [1, 2], "tags": ["a;b;c", "d;e;f"]}),
        ("name;price, EUR\nx;1,5\n", [], {"name": ["x"], "price, EUR": [1.5]}),
        ("a,2025,2026\nx,1,2\n", [], {"a": ["x"], "2025": [1], "2026": [2]}),
        ("ip,n\n192.168.100.200,1\n", [], {"ip": ["192.168.100.200"], "n": [1]}),
        ("ip;n\n192.168.100.200;1\n", [], {"ip": ["192.168.100.200"], "n": [1]}),
        ("id,a|b\n1,c|d\n", [], {"id": [1], "a|b": ["c|d"]}),
        ("a,b\na,b\n", ["--header-line", 1], {"a": ["a"], "b": ["b"]}),
        ("\ta,\tb\n\t1,\t2\n", [], {"a": [1], "b": [2]}),
        ("a,b\n1\t,x\t\n", [], {"a": [1], "b": ["x\t"]}),
        ("1\t,x\t\n2\t,y\t\n", ["--names", "a,b"], {"a": [1, 2], "b": ["x", "y"]}),
        ("<DATE>,<LOW>\nx,1\n", [], {"<DATE>": ["x"], "<LOW>": [1]}),
        ("<b>x</b>\n", ["--format", "csv", "--names", "a"], {"a": ["<b>x</b>"]}),
        (",a\n1,x\n2,y\n", [], {"a": ["x", "y"]}),
        (",a\n9001,x\n17,y\n", [], {"column_1": [9001, 17], "a": ["x", "y"]}),
        ("a,,c\n1,2,3\n", [], {"a": [1], "column_2": [2], "c": [3]}),
        ("a,a\n1,2\n", ["--add-columns"], {"a": [1], "a_2": [2]}),
        ("a,b\n1,2\n,\n", ["--keep-blank-rows"], {"a": [1, None], "b": [2, None]}),
        ('a,b\n-,-\n1,"-"\n', ["--null", "-"], {"a": [None, 1], "b": [None, "-"]}),
        ("x,y\na b\n1 2\n", ["--header-line", 2, "--separator", " "], {"a": [1], "b": [2]}),
        ("x,y\n1,2\n", ["--header-line", 1, "--names", "a,b"], {"a": [1], "b": [2]}),
        ("a\n1/2/26\n", ["--date-order", "mdy"], {"a": [dt.date(2026, 1, 2)]}),
        ("a\n1/13/2026 3:04 PM\n", [], {"a": [dt.datetime(2026, 1, 13, 15, 4)]}),
    ],
)
def test_odd_files_and_flags(run, path, save, rows, text, flags, expected):
    run("write", path, save(text), *flags)
    assert rows() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name\nSmith, John\nDoe, Jane\n", "line 2: the row has 2 cells"),
        ("price\n1,5\n2,5\n", "--separator"),
        ("a,b\nx,y,z\nu,v,w\n", "line 2: the row has 3 cells"),
        ("a,b,c\n1,x,\n2,Smith, John,\n", "line 3: the row has 4 cells"),
        ("a\x1fb\nx\x1fy\n", "is not text; --separator"),
        (gzip.compress(b"a\n1\n" * 1000)[:-9], "cut off"),
        (b"PK\x03\x04....", "workbook"),
        ("a,a\n1,2\n", "--add-columns"),
        ('sizes,weight\n"38,40",1.250\n42,2.375\n', "--decimal"),
        ("a;b\n192.168.100.200;1.250\n", "--decimal"),
        (",".join(f"c{n}" for n in range(10_001)), "more than 10000 columns"),
    ],
    ids=range(11),
)
def test_no_row_is_bent_to_make_a_file_fit(run, path, save, text, message):
    code = 1 if message == "more than 10000 columns" else 4
    assert message in run("write", path, save(text), code=code).stderr
    assert not path.exists()


def test_a_cell_that_is_a_columns_name_does_not_choose_the_separator(path, save, rows):
    headrace.write_files(path, save("1,a|id\n2,b\n3,c\n"), names=["id", "text"])
    headrace.write_files(path, save("4,d|id\n5,e\n"), names=["id", "text"])
    assert sorted(rows()["text"]) == ["a|id", "b", "c", "d|id", "e"]


def test_the_names_of_a_new_table_do_not_move_the_header_that_gave_them(run, path, save, rows):
    # Once `a` and `1` are known to be columns, the second line looks like the header.
    said = run("write", path, save("a,1\nx;a;1\n1\n"), code=4).stderr
    assert "line 2: the row has 1 cell" in said

    file = save("id,note\nmore;id;note\n1,a\n")
    assert headrace.write_files(path, file, rejects=file.with_name("rejects")).rejected_count == 1
    assert rows() == {"id": [1], "note": ["a"]}
