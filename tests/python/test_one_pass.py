"""Text that is written under the types of a sample gives just what two passes over it give."""

import collections
import csv
import gzip
import io
import json
import logging
import os
import random
import shutil
import threading
import warnings
from pathlib import Path

import pyarrow as pa
import pytest

import headrace

# A sample is the first block of 1 MiB, so rows are long, to be few.
FILLER = "lorem ipsum " * 30
ROWS_IN_A_BLOCK = 2**20 // len(FILLER)

# The cells of a column's first rows, and cells that may come later.
COLUMNS = [
    ([1, -20, 300], [2.5, "007", "+49", "-0", "x", 2**63, 2**53 + 1, "1,234", "NA", None, " 4"]),
    ([1.5, 0.25, 7], [2**53 + 1, "nan", "1e5", "1,5", "1.234", 0.1 + 0.2, "0.1234567890123456789"]),
    (["1.250", "2.500"], ["1,5", "1.5", "1.234.567", "1.234,5"]),
    (["1,250", "2,500"], ["1,5", "1.5", "1,234,567"]),
    (["1,5", "2,25"], ["1.5", "1.250", "3"]),
    ([None], [None, 5, "text", "2026-01-02", True, 1.5, [1]]),
    ([True, False], ["TRUE", "yes", 1, None]),
    (["2026-01-02", "1999-12-31"], ["2026-01-02 03:04:05", "2026-02-30", "13/01/2026", "1/2/2026"]),
    (["01/02/2026", "03/04/2026"], ["13/01/2026", "01/13/2026"]),
    (["25/02/2026", "03/04/2026"], ["01/13/2026", "01/02/2026"]),
    (
        ["2026-01-02 03:04:05", "2026-01-02T03:04:05.123456"],
        ["2026-01-02 03:04:05.123456789", "2026-01-02T03:04:05Z", "9999-12-31 00:00:00", "soon"],
    ),
    (["2026-01-02T03:04:05Z"], ["2026-01-02 03:04:05", "2026-01-02 03:04:05+01:00"]),
    (["15:04:05"], ["15:04:05.1234", "25:00:00"]),
    (["a", "b c", 'say "x"'], [1, None, "two\nlines", "1,5", "13/01/2026"]),
    ([[1, 2], []], [[1.5], ["x"], [None], 3, {"a": 1}]),
    ([{"a": 1}, {"b": "x"}], [{"c": 1}, {"a": "x"}, {"A": 2}, {}, {"b": None}]),
]
ODD_LINES = {
    ".csv": ["", ",,,", "1", '"never closed', "1," * 12, '"a"b'],
    ".jsonl": ["", "7", "{", '{"late": 1}', '{"late": null}', '{"ID": 5}', '{"id": 1, "id": "x"}'],
}


def line_of(row, extension, separator):
    if extension == ".jsonl":
        return json.dumps(row)
    cells = [
        json.dumps(cell) if isinstance(cell, bool | list | dict) else cell for cell in row.values()
    ]
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def make_text(rng, columns, extension, row_count, surprise_count):
    separator = rng.choice(",,;\t")

    def row(**late):
        usual = {name: rng.choice(cells) for name, (cells, _) in columns.items()}
        return line_of(
            {"id": rng.randrange(50), **usual, "filler": FILLER} | late, extension, separator
        )

    lines = rng.choices([row() for _ in range(20)], k=row_count)
    for _ in range(surprise_count):
        name = rng.choice(list(columns))
        line = row(**{name: rng.choice(columns[name][1])})
        place = rng.choice([row_count, rng.randint(row_count // 2, row_count)])
        lines.insert(place, line if rng.random() < 0.8 else rng.choice(ODD_LINES[extension]))
    if extension == ".csv":
        title = ["Exported today"] if rng.random() < 0.2 else []
        lines[:0] = [*title, separator.join(["id", *columns, "filler"])]
    return "\n".join([*lines, ""]).encode()


def make_load(seed, folder):
    """Writes some files, and returns their paths and the settings of their load."""
    rng = random.Random(seed)
    columns = {f"c{i}": rng.choice(COLUMNS) for i in range(rng.randint(1, 3))}
    paths = []
    for number in range(rng.choice([1, 1, 1, 2, 3])):
        extension = rng.choice([".csv", ".csv", ".jsonl"])
        blocks = rng.choice([1.1, 2.2] if number == 0 else [0.01, 1.1])
        surprise_count = rng.choice([0, 1, 1, 2])
        text = make_text(rng, columns, extension, int(blocks * ROWS_IN_A_BLOCK), surprise_count)
        if rng.random() < 0.03:
            text += b"\xff\n"
        is_packed = rng.random() < 0.1
        place = f"region={number}" if rng.random() < 0.1 else ""
        paths.append(folder / place / f"{number}{extension}{'.gz' if is_packed else ''}")
        paths[-1].parent.mkdir(exist_ok=True)
        paths[-1].write_bytes(gzip.compress(text, 1) if is_packed else text)
    choices = [
        {"rejects": folder / "rejects"},
        {"rejects": folder / "rejects"},
        {"primary_keys": ["id"], "options": {"bucket": 1}},
        {"partition_keys": ["c0"]},
        {"column_types": {"c0": rng.choice(["STRING", "DOUBLE", "DATE", "VARIANT"])}},
        {"time_zone": "Asia/Shanghai"},
        {"null": ["NA", "7"]},
        {"decimal": rng.choice(".,")},
        {"date_order": "dmy"},
        {"time_format": "%d/%m/%Y"},
        {"add_columns": True},
        {"add_columns": True},
    ]
    settings = {}
    for choice in rng.sample(choices, rng.choice([0, 1, 1, 2, 3])):
        settings |= choice
    return paths, settings


def outcome_of(lake, paths, settings, in_two_passes):
    """All that a user can see of a load."""
    catalog = headrace.CatalogFactory.create({"warehouse": lake})
    rejects = settings.get("rejects")
    if rejects:
        rejects.write_text("of an earlier load")
    # Nothing is tried if it would leave a new database, nor after a file that is not text.
    if settings.get("add_columns"):
        ids = pa.table({"id": pa.array([], pa.int64())})
        keys = {name: settings[name] for name in ("primary_keys", "options") if name in settings}
        headrace.write("shop.orders", ids, catalog=catalog, **keys)
        pa.ipc.new_file(lake / "ids.arrow", ids.schema).close()
        paths = [lake / "ids.arrow", *paths] if in_two_passes else paths
    elif not in_two_passes:
        catalog.create_database("shop", False)
    seen = {}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            summary = headrace.write_files("shop.orders", paths, catalog=catalog, **settings)
        except headrace.HeadraceError as error:
            seen["error"] = type(error).__name__, str(error)
        else:
            table = catalog.get_table("shop.orders")
            seen["counts"] = summary.row_count, summary.rejected_count
            seen["types"] = [(field.name, str(field.type)) for field in table.fields]
            names = [field.name for field in table.fields if field.name != "filler"]
            rows = table.to_arrow().select(names)
            seen["rows"] = [[str(cell) for cell in as_list(column)] for column in rows.columns]
    seen["warnings"] = [str(warning.message) for warning in caught]
    seen["rejects"] = rejects and rejects.read_bytes()
    seen["files"] = sorted(p.parent.name for p in lake.glob("shop.db/**/*") if p.is_file())
    shutil.rmtree(lake, ignore_errors=True)
    return seen


def as_list(column):
    return (column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column).to_pylist()


def way_of(caplog):
    """How the loads since the last call have read their text."""
    text = caplog.text
    caplog.clear()
    return "once" if "read once" in text else "again" if "Starting again" in text else "twice"


@pytest.fixture(autouse=True)
def _log_all(caplog):
    caplog.set_level(logging.DEBUG, logger="headrace")


@pytest.mark.parametrize("first_seed", range(0, int(os.getenv("HEADRACE_TEXT_SEEDS", "120")), 40))
def test_any_load_gives_what_two_passes_give(first_seed, tmp_path, caplog):
    ways = collections.Counter()
    for seed in range(first_seed, first_seed + 40):
        folder = tmp_path / str(seed)
        folder.mkdir()
        paths, settings = make_load(seed, folder)
        expected = outcome_of(tmp_path / "lake", paths, settings, in_two_passes=True)
        assert way_of(caplog) == "twice", seed
        assert outcome_of(tmp_path / "lake", paths, settings, in_two_passes=False) == expected, seed
        ways[way_of(caplog)] += 1
        shutil.rmtree(folder)
    assert ways["once"] >= 5
    assert ways["again"] >= 5


def long_csv(first, last, blocks=3):
    return f"n,filler\n{f'{first},{FILLER}{os.linesep}' * blocks * ROWS_IN_A_BLOCK}{last},end\n"


def test_text_in_a_column_of_nulls_needs_no_second_pass_and_gets_no_warning(path, tmp_path, caplog):
    (tmp_path / "a.csv").write_text(long_csv("", "late"))
    with warnings.catch_warnings(action="error"):
        headrace.write_files(path, tmp_path / "a.csv")
    assert way_of(caplog) == "once"
    assert headrace.open_table(path).to_arrow()["n"].drop_null().to_pylist() == ["late"]


@pytest.mark.parametrize(("last", "way"), [(7, "once"), (2.5, "again")])
def test_a_pipe_loses_no_row(path, tmp_path, caplog, last, way):
    pipe = tmp_path / "pipe.csv"
    os.mkfifo(pipe)
    feeder = threading.Thread(target=Path.write_text, args=(pipe, long_csv(1, last)))
    feeder.start()
    headrace.write_files(path, pipe)
    feeder.join()
    assert way_of(caplog) == way
    assert headrace.open_table(path).to_arrow()["n"].to_pylist() == [1] * 3 * ROWS_IN_A_BLOCK + [
        last
    ]


def test_a_first_try_that_has_written_files_leaves_none_of_them(path, tmp_path, caplog, files_in):
    (tmp_path / "a.csv").write_text(long_csv(1, "0.5", blocks=40))
    tried = set()
    fractions, row_counts = [], []

    def look(progress):
        fractions.append(progress.fraction)
        row_counts.append(progress.row_count)
        if "Starting again" not in caplog.text:
            tried.update(files_in(path))

    options = {"target-file-row-num": 1000, "write-buffer-size": "4 mb"}
    headrace.write_files(path, tmp_path / "a.csv", options=options, progress=look)
    assert tried
    assert tried.isdisjoint(files_in(path))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert row_counts == sorted(row_counts)


@pytest.mark.parametrize("last", [7, 2.5], ids=["once", "again"])
@pytest.mark.parametrize("event", ["created", "replaced", "altered", "dropped"])
def test_a_load_never_takes_up_another_table_than_it_began_with(path, tmp_path, event, last):
    (tmp_path / "a.csv").write_text(long_csv(1, last))
    if event != "created":
        headrace.write(path, {"old": [5]})
    has_happened = False

    def interfere(progress):
        nonlocal has_happened
        if progress.row_count == 0 or has_happened:
            return
        has_happened = True
        if event in ("replaced", "dropped"):
            shutil.rmtree(path)
        if event != "dropped":
            headrace.write(path, {"theirs": ["kept"]}, add_columns=True)

    with pytest.raises((headrace.CommitConflictError, headrace.TableNotExistException)):
        headrace.write_files(
            path, tmp_path / "a.csv", mode="overwrite", add_columns=True, progress=interfere
        )
    if event == "dropped":
        with pytest.raises(headrace.TableNotExistException):
            headrace.open_table(path)
    else:
        rows = headrace.open_table(path).to_arrow()
        assert "n" not in rows.column_names
        assert rows["theirs"].drop_null().to_pylist() == ["kept"]


def test_a_caller_who_stops_the_first_try_gets_no_second(path, tmp_path, caplog, files_in):
    (tmp_path / "a.csv").write_text(long_csv(1, 2))
    with pytest.raises(ZeroDivisionError):
        headrace.write_files(path, tmp_path / "a.csv", progress=lambda now: now.row_count and 1 / 0)
    assert "Starting again" not in caplog.text
    assert files_in(path) == []


def test_a_warning_that_is_raised_stops_the_commit(path, tmp_path, files_in):
    (tmp_path / "a.csv").write_text(long_csv("", ""))
    with warnings.catch_warnings(action="error"), pytest.raises(Warning, match="only nulls"):
        headrace.write_files(path, tmp_path / "a.csv")
    assert files_in(path) == []


def test_rejects_beyond_what_a_first_try_holds_are_all_kept(path, tmp_path, caplog):
    count = 6 * ROWS_IN_A_BLOCK
    (tmp_path / "a.csv").write_text(long_csv(1, 2) + f"1,2,{FILLER}\n" * count)
    summary = headrace.write_files(path, tmp_path / "a.csv", rejects=tmp_path / "rejects")
    assert way_of(caplog) == "again"
    assert summary.rejected_count == count
    assert len((tmp_path / "rejects").read_text().splitlines()) == 1 + count
