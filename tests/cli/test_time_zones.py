"""`time_zone` says what a timestamp without an offset means."""

import csv
import datetime as dt
import json
import random
from zoneinfo import ZoneInfo

import fastavro
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather, orc

import headrace

ZONED, PLAIN = pa.timestamp("us", "UTC"), pa.timestamp("us")
OSLO = "Europe/Oslo"
WALL = dt.datetime(2026, 7, 1, 14, 30, 0, 123456)
INSTANT = dt.datetime(2026, 7, 1, 12, 30, 0, 123456, dt.UTC)
SKIPPED, REPEATED = dt.datetime(2026, 3, 29, 2, 30), dt.datetime(2026, 10, 25, 2, 30)


def nested(kind, value):
    """A table with the value at the top, and in a list, a row and both sides of a map."""
    deep = pa.struct({"n": pa.int32(), "m": pa.map_(kind, pa.list_(kind))})
    row = {"n": 1, "m": [(value, [None, value])]}
    return pa.table({"t": pa.array([value, None], kind), "deep": pa.array([row, None], deep)})


def create(path, **columns):
    headrace.write(path, pa.schema(columns).empty_table())


@pytest.mark.parametrize("zone", [OSLO, "+02:00", "UTC+2", "GMT+02:00"])
def test_cells_with_and_without_offsets_make_one_zoned_column(run, path, save, rows, types, zone):
    text = f"t,day\n{WALL},2026-07-01\n{INSTANT.isoformat()},2026-07-02\n"
    run("write", path, save(text), "--time-zone", zone)
    assert types() == {"t": "TIMESTAMP(6) WITH LOCAL TIME ZONE", "day": "DATE"}
    assert rows()["t"] == [INSTANT, INSTANT]


def test_json_is_converted_at_any_depth(run, path, rows):
    text = f'{{"r": {{"times": ["{WALL}", null, "2026-07-01"]}}}}\n'
    run("write", path, "-", "--time-zone", OSLO, "--commit-rows", 1, input=text)
    midnight = dt.datetime(2026, 6, 30, 22, tzinfo=dt.UTC)
    assert rows()["r"] == [{"times": [INSTANT, None, midnight]}]


@pytest.mark.parametrize("write", [pq.write_table, orc.write_table, feather.write_feather])
@pytest.mark.parametrize("is_new", [True, False])
def test_stored_files_are_converted_at_any_depth(path, save, rows, write, is_new):
    file = save("", "input")
    write(nested(PLAIN, WALL), file)
    if not is_new:
        headrace.write(path, nested(ZONED, INSTANT).slice(0, 0))
    headrace.write_files(path, file, time_zone=OSLO)
    assert rows() == nested(ZONED, INSTANT).to_pydict()


def test_a_workbook_is_converted(path, save, rows):
    workbook, file = openpyxl.Workbook(), save("", "input.xlsx")
    for row in (["t"], [WALL.replace(microsecond=0)], ["01JUL2026:14:30"]):
        workbook.active.append(row)
    workbook.save(file)
    headrace.write_files(path, file, time_zone=OSLO, time_format="%d%b%Y:%H:%M")
    assert rows()["t"] == [INSTANT.replace(microsecond=0)] * 2
    with pytest.raises(headrace.InvalidArgumentError, match="its own dates"):
        headrace.write_files(path, file, time_zone=OSLO, time_format="%Y-%d-%m %T")


def test_change_events_are_converted(path, save, rows):
    event = {"type": "INSERT", "pkNames": ["id"], "data": [{"id": "1", "t": str(WALL)}]}
    file = save(json.dumps(event | {"mysqlType": {"id": "int", "t": "timestamp(6)"}}))
    headrace.write_files(path, file, format="canal-json", time_zone=OSLO)
    assert rows()["t"] == [INSTANT]


def test_avro_is_converted(path, save, rows):
    field = {"name": "t", "type": {"type": "long", "logicalType": "local-timestamp-micros"}}
    file = save("", "input.avro")
    with file.open("wb") as sink:
        fastavro.writer(sink, {"type": "record", "name": "r", "fields": [field]}, [{"t": WALL}])
    headrace.write_files(path, file, time_zone=ZoneInfo(OSLO))
    assert rows()["t"] == [INSTANT]


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    "frame",
    [
        {"t": [WALL]},
        [{"t": WALL}],
        pd.DataFrame({"t": [WALL]}),
        pl.DataFrame({"t": [WALL]}),
        pa.table({"t": pa.array([SKIPPED, WALL]).dictionary_encode()}).slice(1),
    ],
    ids=["dict", "rows", "pandas", "polars", "dictionary"],
)
def test_frames_are_converted(path, rows, frame, is_new):
    if not is_new:
        create(path, t=ZONED)
    headrace.write(path, frame, time_zone=OSLO)
    assert rows()["t"] == [INSTANT]


def test_a_time_beneath_a_null_is_not_judged(path, rows):
    hidden = pa.StructArray.from_arrays([[SKIPPED, WALL]], ["t"], mask=pa.array([True, False]))
    headrace.write(path, pa.table({"r": hidden}), time_zone=OSLO)
    assert rows()["r"] == [None, {"t": INSTANT}]


def test_a_column_without_a_zone_gets_the_zones_wall_clock(path, save, rows):
    headrace.write(path, nested(PLAIN, WALL), time_zone=OSLO, column_types={"t": "TIMESTAMP(6)"})
    headrace.write(path, nested(ZONED, INSTANT), time_zone=OSLO)
    headrace.write_files(path, save(f"t\n{INSTANT}\n{SKIPPED}\n"), time_zone=OSLO)
    assert rows()["t"] == [WALL, None, WALL, None, WALL, SKIPPED]


def test_instants_that_would_become_one_key_are_refused(path):
    create(path, t=PLAIN)
    second = dt.datetime(2026, 10, 25, 1, 30, tzinfo=dt.UTC)
    with pytest.raises(headrace.InvalidDataError, match=r"'t', row 1, .*02:30:00 twice"):
        headrace.write(path, {"t": [INSTANT, second]}, time_zone=OSLO)


@pytest.mark.parametrize(("time", "verb"), [(SKIPPED, "skip"), (REPEATED, "show")])
def test_an_hour_that_is_skipped_or_repeated_is_refused_by_row(run, path, save, time, verb):
    reason = f"the clocks of {OSLO} {verb} {time}"
    said = run("write", path, save(f"t\n{WALL}\n{time}\n"), "--time-zone", OSLO, code=4).stderr
    assert "line 3: column 't'" in said
    assert reason in said
    frames = [pa.table({"t": [[WALL]] * 3}), pa.table({"t": [[WALL], [WALL, time]]})]
    with pytest.raises(headrace.InvalidDataError, match=f"(?s)^column 't', row 4, .*{reason}"):
        headrace.write(path, frames, time_zone=OSLO)
    assert not path.exists()


def test_such_a_row_of_a_stored_file_can_be_set_aside(path, save, rows, tmp_path):
    file, rejects = save("", "input.parquet"), tmp_path / "rejects.csv"
    pq.write_table(pa.table({"t": [WALL, REPEATED, WALL, SKIPPED]}), file)
    headrace.write_files(path, file, time_zone=OSLO, rejects=rejects)
    assert rows()["t"] == [INSTANT, INSTANT]
    assert [row["line"] for row in csv.DictReader(rejects.read_text().splitlines())] == ["2", "4"]


@pytest.mark.parametrize("name", [OSLO, "Australia/Lord_Howe", "Pacific/Apia", "America/Sao_Paulo"])
def test_each_wall_clock_is_its_only_instant_or_is_rejected(path, save, rows, tmp_path, name):
    zone, chance = ZoneInfo(name), random.Random(1)
    walls = [dt.datetime(2011, 1, 1) + dt.timedelta(minutes=30 * n) for n in range(366 * 48)]
    walls += [dt.datetime(2, 1, 1) + chance.random() * dt.timedelta(3_600_000) for _ in range(999)]
    readings = [[w.replace(tzinfo=zone, fold=f).astimezone(dt.UTC) for f in (0, 1)] for w in walls]
    file = save("t\n" + "".join(f"{wall}\n" for wall in walls))
    summary = headrace.write_files(path, file, time_zone=name, rejects=tmp_path / "rejects.csv")
    assert rows()["t"] == [first for first, second in readings if first == second]
    assert summary.rejected_count > 0


def test_int96_that_was_written_from_instants_keeps_them(path, save, rows):
    file = save("", "input.parquet")
    table = pa.table({"plain": [WALL], "zoned": [[INSTANT]]})
    pq.write_table(table, file, use_deprecated_int96_timestamps=True)
    headrace.write_files(path, file, time_zone=OSLO)
    assert rows() == {"plain": [INSTANT], "zoned": [[INSTANT]]}


def test_a_delete_and_a_preview_take_the_zone(run, path, save, rows):
    headrace.write(path, {"t": [INSTANT]}, primary_keys=["t"])
    file = save("", "input.parquet")
    pq.write_table(pa.table({"t": [WALL]}), file)
    assert "12:30:00.123456" in run("write", path, file, "--time-zone", OSLO, "--dry-run").stdout
    run("delete", path, file, "--time-zone", OSLO)
    assert rows()["t"] == []


@pytest.mark.parametrize(("kind", "value"), [(ZONED, WALL), (PLAIN, INSTANT)])
def test_without_a_zone_the_message_names_the_flag(run, path, save, kind, value):
    create(path, t=kind)
    stored = save("", "input.parquet")
    pq.write_table(pa.table({"t": [value]}), stored)
    for file in (save(f"t\n{value}\n"), stored):
        assert "--time-zone" in run("write", path, file, code=4).stderr


@pytest.mark.parametrize("zone", ["", "Mars/Olympus", "CST", "+25:00", "../../etc/passwd"])
def test_an_unknown_zone_is_refused(path, zone):
    with pytest.raises(headrace.InvalidArgumentError, match=r"`time_zone` is .* such as"):
        headrace.write(path, {"t": [WALL]}, time_zone=zone)


def test_a_zone_for_a_table_without_timestamps_is_refused(path, save):
    with pytest.raises(headrace.InvalidArgumentError, match="no column holds timestamps"):
        headrace.write_files(path, save("day\n2026-07-01\n"), time_zone=OSLO)


def test_a_time_that_the_offset_takes_beyond_64_bits_is_refused(path):
    with pytest.raises(headrace.InvalidDataError, match=r"row 0, .*too far from 1970"):
        headrace.write(path, pa.table({"t": pa.array([2**63 - 1], PLAIN)}), time_zone="-05:00")
