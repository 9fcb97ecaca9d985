"""Workbooks load as the CSV that a spreadsheet would save of them, but with their cells' types."""

import csv
import gzip
import io
import re
import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import headrace

ORDERS = [["id", "city"], [1, "北京"], [2, "Oslo"]]
LOADED = {"id": [1, 2], "city": ["北京", "Oslo"]}
SHEET = "xl/worksheets/sheet1.xml"


def book(rows=ORDERS, *, top=0, left=0, merge=(), options=None, **other_sheets):
    """By XlsxWriter. A cell is a value, or a value with its number format."""
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"in_memory": True, **(options or {})}) as workbook:
        for name, cells in {"Orders": rows, **other_sheets}.items():
            sheet = workbook.add_worksheet(name)
            for reference in merge:
                sheet.merge_range(reference, None)
            for row, values in enumerate(cells, top):
                for column, cell in enumerate(values, left):
                    value, code = cell if isinstance(cell, tuple) else (cell, None)
                    style = code and workbook.add_format({"num_format": code})
                    sheet.write(row, column, value, style)
    return sink.getvalue()


def openpyxl_book(rows=ORDERS, change=lambda workbook: None):
    workbook, sink = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    change(workbook)
    workbook.save(sink)
    return sink.getvalue()


def zipped(parts):
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return sink.getvalue()


def edited(workbook, old, new, part=SHEET):
    """For what other programs write."""
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    assert old in parts[part]
    return zipped({**parts, part: parts[part].replace(old, new, 1)})


def column(*cells):
    return [["id", "value"], *([n, cell] for n, cell in enumerate(cells, 1))]


def refused(text, error=headrace.HeadraceError):
    return pytest.raises(error, match=re.escape(text))


@pytest.fixture
def load(path, save, rows):
    def load(workbook, **arguments):
        headrace.write_files(path, save(workbook, "in.xlsx"), **arguments)
        return rows()

    return load


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_frame_comes_back_from_the_workbook_of_pandas(load, types, engine):
    columns = {
        "id": [1, 2**53],
        "code": ["007", "12"],
        "price": [1.25, None],
        "paid": [True, False],
        "day": [date(2026, 3, 5), date(1900, 1, 2)],
        "at": [datetime(2026, 3, 5), datetime(9999, 12, 31, 23, 59, 59)],
        "note": ['a "b",\n\\c', " 北京 😀 "],
    }
    sink = io.BytesIO()
    pd.DataFrame(columns).to_excel(sink, engine=engine)

    with pytest.warns(UserWarning, match="numbers the rows, and is left out"):
        assert load(sink.getvalue()) == columns
    assert list(types().values()) == [
        *("BIGINT", "STRING", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP(6)", "STRING")
    ]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ((46086, "d/m/yy"), date(2026, 3, 5)),
        ((46086, 31), date(2026, 3, 5)),
        ((46086, 58), date(2026, 3, 5)),
        ((46086, 'yyyy"年"m"月"d"日"'), date(2026, 3, 5)),
        ((59, 14), date(1900, 2, 28)),
        ((61, 14), date(1900, 3, 1)),
        ((46086.5, 14), datetime(2026, 3, 5, 12)),
        ((46086.6041666666, 22), datetime(2026, 3, 5, 14, 30)),
        ((46086.9999999999, 22), datetime(2026, 3, 6)),
        ((datetime(2026, 3, 5, 1, 2, 3, 456_000), "h:mm"), datetime(2026, 3, 5, 1, 2, 3, 456_000)),
        ((0.604166666666, "h:mm AM/PM"), time(14, 30)),
        ((0, "h:mm"), time(0)),
        ((0.25, 32), time(6)),
        ((timedelta(hours=36, milliseconds=500), "[h]:mm"), "36:00:00.500"),
        ((-0.25, "[h]:mm"), "-06:00:00"),
        ((0.125, "0.0%"), 0.125),
        ((3, '0 "days"'), 3),
        ((501, "00000"), "00501"),
        ((501, "[$-409]00000_ ;@"), "00501"),
        ((12345678, "000-00-0000"), "012345678"),
        ((5011234, r"00000\-0000"), "005011234"),
        ((600001, r"[<=999]000;[<=9999]000\-00;000\-0000"), "0600001"),
        ((99999, "[<=99999]00000;00000-0000"), 99999),
        ((5, "0.00"), 5),
        ((5, r"0_);\(0\)"), 5),
        ((46086, "#,##0.00 USD"), 46086),
        ((12.5, "0.0 kWh"), 12.5),
        ((12, "0 ms"), 12),
        ((12, '"a;b "0 "days"'), 12),
        ((1.5, "[H]"), "36:00:00"),
        ((0.25, "mm:ss.000"), time(6)),
        ((0.25, r"hh:mm\ \S\t\d"), time(6)),
        ((46086, r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy"), date(2026, 3, 5)),
        ((46086, "yyyy-mm-dd 00:00:00.000"), date(2026, 3, 5)),
        ((46086, "[>0]yyyy-mm-dd;;"), date(2026, 3, 5)),
        (0.1 + 0.7, 0.1 + 0.7),
        (1e-7, 1e-7),
        (1234567890123456, 1234567890123456),
        ("1234567890123456789", "1234567890123456789"),
        ("TRUE", "TRUE"),
        ("a\r\nb\x01", "a\r\nb\x01"),
        ("_x000D_ x005F_", "_x000D_ x005F_"),
    ],
    ids=str,
)
def test_a_cell_has_the_value_that_the_sheet_means(load, cell, value):
    (loaded,) = load(book(column(cell)))["value"]
    assert (type(loaded), loaded) == (type(value), value)


def test_days_may_count_from_1904(load):
    workbook = book(column((0, 14), (60, 14), (date(2026, 3, 5), 14)), options={"date_1904": True})
    assert load(workbook)["value"] == [date(1904, 1, 1), date(1904, 3, 1), date(2026, 3, 5)]


def test_dates_may_be_stored_as_text(load):
    def as_iso(workbook):
        workbook.iso_dates = True

    values = {"d": date(2026, 3, 5), "t": time(1, 2, 3), "at": datetime(2026, 3, 5, 1, 2, 3)}
    loaded = load(openpyxl_book([list(values), list(values.values())], as_iso))
    assert loaded == {name: [value] for name, value in values.items()}


def test_notation_concerns_only_text_cells(load):
    rows = [["n", "d"], [1.234, (46086, 14)], ["1.234,5", "01/02/2026"], ["NA", "#N/A"]]
    types = {"n": "DOUBLE", "d": "DATE"}
    assert load(book(rows), column_types=types, decimal=",", date_order="dmy") == {
        "n": [1.234, 1234.5, None],
        "d": [date(2026, 3, 5), date(2026, 2, 1), None],
    }


def test_a_time_format_cannot_change_date_cells(load):
    workbook = book(column((date(2026, 3, 5), 14), "06|03|2026"))
    with refused("its own dates are read as year, month and day", headrace.InvalidArgumentError):
        load(workbook, time_format="%Y-%d-%m")
    loaded = load(workbook, time_format=["%d|%m|%Y", "%Y-%m-%d"])
    assert loaded["value"] == [date(2026, 3, 5), date(2026, 3, 6)]


def test_a_decimal_gets_the_digits_that_a_sheet_shows(load):
    types = {"value": "DECIMAL(10, 2)"}
    with refused("row 2: column 'value': '1.005' is not a value of DECIMAL(10, 2)"):
        load(book(column(1.005)), column_types=types)
    assert load(book(column(19.99 * 3)), column_types=types)["value"] == [Decimal("59.97")]


def test_cents_are_never_rounded(load):
    loaded = load(book(column(12345678901234.56)), column_types={"value": "DECIMAL(18, 2)"})
    assert loaded["value"] == [Decimal("12345678901234.56")]


def test_an_id_that_the_sheet_has_rounded_is_no_integer(load):
    with refused("row 2: column 'value': '1.23456789012346e+17' is not a value of BIGINT"):
        load(book(column(123456789012346000)), column_types={"value": "BIGINT"})


@pytest.mark.parametrize(
    ("workbook", "reason"),
    [
        (book(column(1, (60, 14))), "is 1900-02-29"),
        (book(column(1, (0, 14))), "has the format of a date, but its number 0 is no day"),
        (book(column(1, (-5, 14))), "has the format of a date, but its number -5 is no day"),
        (book(column(1, (20260305, 14))), "has the format of a date, but its number 20260305"),
        (openpyxl_book(column(1, "#DIV/0!")), "has the error '#DIV/0!'"),
        (openpyxl_book(column(1, "=1+1")), "is a formula whose result was never calculated"),
        (book(column(1, "=1+1")), "is a formula whose result was never calculated"),
        (
            edited(book(column(1, "=2")), '"B3"><f>2</f><v>0</v>', '"B3" t="str"><f>2</f>'),
            "is a formula whose result was never calculated",
        ),
    ],
    ids=range(8),
)
def test_a_cell_without_a_value_is_a_bad_row(load, tmp_path, workbook, reason):
    with refused(f"row 3: the cell in column B {reason}", headrace.InvalidDataError):
        load(workbook)
    assert load(workbook, rejects=tmp_path / "bad.csv") == {"id": [1], "value": [1]}


def test_errors_can_be_named_as_nulls(load):
    assert load(openpyxl_book(column("a", "#N/A")))["value"] == ["a", None]
    nulls = openpyxl_book(column("#DIV/0!", "-", -999))
    assert load(nulls, null=["#DIV/0!", "-", "-999"], mode="overwrite")["value"] == [None] * 3


def test_a_formula_gives_its_stored_result(load):
    workbook = edited(book(column("=1-1", "=2")), ' fullCalcOnLoad="1"', "", "xl/workbook.xml")
    workbook = edited(workbook, '"B3"><f>2</f><v>0</v>', '"B3" t="str"><f>""</f><v></v>')
    assert load(workbook)["value"] == [0, None]


def test_an_uncalculated_range_fails_the_load(load, tmp_path):
    def spill(workbook):
        workbook.active["B2"] = openpyxl.worksheet.formula.ArrayFormula("B2:B3", "=A2:A3")

    with refused("the range B2:B3 is a formula whose result was never calculated"):
        load(openpyxl_book(column(None, None), spill), rejects=tmp_path / "bad.csv")


def test_titles_margins_and_blank_rows_are_skipped(run, path, save, rows):
    cells = [
        ["Orders\nof March"],
        [],
        [None, None, "id", None, "city"],
        [None, None, 1, None, "北京"],
    ]
    cells += [[], [None, None, " "], cells[2], [None, None, 2, None, "Oslo"]]
    told = run("write", path, save(book(cells, top=3, left=1), "in.xlsx")).stderr
    assert rows() == LOADED
    assert "in.xlsx, sheet 'Orders': the header is taken to be" in told
    assert "skipped 3 rows without values, or that repeat the header" in told


def test_flags_name_the_header(load):
    cells = [["a", "b"], [], *ORDERS[:2], [], ORDERS[2]]
    assert load(book(cells, top=2), header_line=5, keep_blank_rows=True) == {
        "id": [1, None, 2],
        "city": ["北京", None, "Oslo"],
    }
    with refused("looks like data"):
        load(book(ORDERS[1:]))
    assert load(book(ORDERS[1:], left=2), names=["id", "city"], mode="overwrite") == LOADED
    only_cities = book([["Oslo"]], left=1)
    assert load(only_cities, names=["id", "city"], mode="overwrite")["id"] == [None]


def test_a_bad_row_has_the_sheets_own_number(run, path, save, rows, tmp_path):
    run("write", path, save("id,city\n0,Rome\n"))
    file = save(book([["city", "ID"], ["two\nlines", 1], [], ["x", "y"]], top=4), "in.xlsx")
    assert (
        "in.xlsx, sheet 'Orders', row 8: column 'id': 'y'"
        in run("write", path, file, code=4).stderr
    )

    run("write", path, file, "--rejects", tmp_path / "bad.csv")
    assert rows() == {"id": [0, 1], "city": ["Rome", "two\nlines"]}
    (bad,) = csv.DictReader((tmp_path / "bad.csv").read_text().splitlines())
    assert (bad["line"], bad["record"]) == ("8", '{"A":"x","B":"y"}')


def test_one_of_several_sheets_must_be_named(run, path, save, rows):
    file = save(book([["a"], [1]], Empty=[], March=ORDERS), "in.xlsx")
    told = run("write", path, file, code=4).stderr
    assert "the sheets 'Orders', 'March' have cells; --sheet says which" in told
    told = run("write", path, file, "--sheet", "May", code=2).stderr
    assert "there is no sheet 'May', only 'Orders', 'Empty', 'March'" in told
    run("write", path, file, "--sheet", "March")
    assert rows() == LOADED


def test_empty_sheets_do_not_count(load):
    with refused("it is empty"):
        load(book([], Other=[]))
    assert load(book([], March=ORDERS, Other=[])) == LOADED


def test_what_is_hidden_is_not_dropped(load):
    def hide(workbook):
        workbook.active.row_dimensions[2].hidden = True
        workbook.active.column_dimensions["B"].hidden = True
        secret = workbook.create_sheet("Secret")
        secret["A1"], secret.sheet_state = "x", "veryHidden"

    with refused("the sheets 'Sheet', 'Secret' have cells; `sheet`"):
        load(openpyxl_book(change=hide))
    assert load(openpyxl_book(change=hide), sheet="Sheet") == LOADED


def test_a_flag_says_what_merged_rows_get(run, path, save, load):
    workbook = book(column("a", None, None, "b"), merge=["B2:B3", "C2:C3"])
    told = run("write", path, save(workbook, "in.xlsx"), code=4).stderr
    assert "the cells B2:B3 are merged; set --merged-cells" in told
    assert load(workbook, merged_cells="repeat")["value"] == ["a", "a", None, "b"]
    assert load(workbook, merged_cells="once", mode="overwrite")["value"] == ["a", None, None, "b"]


def test_a_header_may_have_merged_cells(load):
    cells = [["Sales"], [], ["id", "Q1"], [None, "jan", "feb"], [1, 2, 3]]
    workbook = book(cells, merge=["A1:C2", "A3:A4", "B3:C3"])
    with refused("the cells A3:A4 are merged; `header_line`"):
        load(workbook)
    assert load(workbook, header_line=4) == {"id": [1], "jan": [2], "feb": [3]}


@pytest.mark.parametrize("dimension", ["A1", "A1:XFD1048576"])
def test_the_stated_size_of_a_sheet_is_not_trusted(load, dimension):
    assert load(edited(book(), 'ref="A1:B3"', f'ref="{dimension}"')) == LOADED


def test_a_workbook_may_have_only_its_required_parts(load):
    with zipfile.ZipFile(io.BytesIO(openpyxl_book())) as archive:
        names = ["[Content_Types].xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", SHEET]
        parts = {name: archive.read(name).decode() for name in names}
    parts[SHEET] = re.sub(r' r="\w+"', "", parts[SHEET])
    assert load(zipped(parts)) == LOADED


def test_a_cell_beside_the_table_is_not_dropped(load):
    with refused("row 302: the cell in column D lies outside the columns"):
        load(book([*column(*range(300)), [1, 2, None, "note"]]))


def test_workbooks_come_from_folders_and_pipes(run, path, save, rows, tmp_path):
    save(book(), "in/day=1/a.xlsx")
    save(b"\x05owner", "in/day=1/~$a.xlsx")
    save("id,city\n3,Rome\n", "in/day=2/b.csv")
    run("write", path, tmp_path / "in")
    run("write", path, tmp_path / "in/day=1/*.xlsx", "--overwrite")
    more = gzip.compress(book([["id", "paid"], [3, True]]))
    assert (
        b"paid"
        in run("write", path, "-", "--add-columns", "--dry-run", input=more, text=False).stdout
    )
    run("write", path, "-", "--add-columns", input=more, text=False)
    assert rows() == {
        "id": [1, 2, 3],
        "city": ["北京", "Oslo", None],
        "day": [1, 1, None],
        "paid": [None, None, True],
    }


def test_a_folder_may_have_more_workbooks_than_a_process_can_open(command, path, save, rows):
    workbook = book()
    files = [save(workbook, f"in/{n}.xlsx") for n in range(130)]
    limited = ["sh", "-c", 'ulimit -n 120 && exec "$@"', "sh"]
    subprocess.run([*limited, command, "write", path, files[0].parent], check=True)
    assert rows()["id"] == [1, 2] * 130


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "has a password or is in the old .xls format"),
        (zipped({"xl/workbook.bin": ""}), "it is an .xlsb workbook"),
        (zipped({"mimetype": "", "content.xml": ""}), "it is OpenDocument, such as .ods"),
        (zipped({"a.csv": "a\n1\n"}), "it is a zip file of other files"),
        (book()[:-100], "it is damaged or cut off"),
        (edited(book(), "</sheetData>", ""), "sheet1.xml is damaged"),
        (edited(book(), '<row r="3"', '<row r="2"'), "row 2 is out of order"),
        (edited(book(), '"B2"', '"A2"'), "row 2 has a cell out of order"),
        (edited(book(), "<v>3</v>", "<v>99</v>"), "the row after row 2 is damaged"),
        (edited(book(), "<worksheet", "<!DOCTYPE worksheet><worksheet"), "DOCTYPE"),
        (edited(book(), "<workbook", "<!DOCTYPE workbook><workbook", "xl/workbook.xml"), "DOCTYPE"),
        (openpyxl_book([["id", "#REF!"], [1, 2]]), "in the header, cell B1 has the error '#REF!'"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_refused_by_name(load, path, tmp_path, content, message):
    with refused(message):
        load(content, rejects=tmp_path / "bad.csv")
    assert not path.exists()


def test_a_flag_that_cannot_apply_is_refused(path, save, load):
    with refused("only for CSV", headrace.InvalidArgumentError):
        load(book(), separator=";")
    with refused("only for workbooks", headrace.InvalidArgumentError):
        headrace.write_files(path, save("a\n1\n"), sheet="Orders")
    with refused("the name of a sheet", headrace.InvalidArgumentError):
        load(book(), sheet=0)


def test_progress_does_not_go_back(load):
    seen = []
    load(book(), progress=lambda now: seen.append(now.fraction))
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_without_the_extra_the_error_says_what_to_install(path, save):
    script = "import sys; sys.modules['openpyxl'] = None; import headrace.__main__ as m; m.main()"
    call = [sys.executable, "-c", script, "write", path, save(book(), "in.xlsx")]
    assert (
        "pip install 'headrace[excel]'"
        in subprocess.run(call, capture_output=True, text=True).stderr
    )


def test_a_workbook_is_not_committed_as_it_comes(run, path):
    told = run("write", path, "-", "--commit-rows", 1, input=book(), text=False, code=2).stderr
    assert b"a workbook is loaded in one commit" in told
