"""Timestamps of loads, held against the instants that Spark means by them."""

import datetime as dt

import pytest

import headrace

ZONE = "America/Los_Angeles"
WALL_CLOCKS = [
    "0001-01-01 00:00:00",
    "1880-01-01 12:00:00",  # The zone had its local mean time.
    "1969-12-31 15:59:58.5",
    "2026-03-08 01:59:59.999999",
    "2026-03-08 03:00:00",
    "2026-11-01 00:59:59.999999",
    "2026-11-01 02:00:00",
    "2100-07-01 12:00:00",
    "9999-12-31 23:59:59.999999",
]


@pytest.fixture
def sql(spark, path):
    """Returns a function that runs a statement under those settings of `spark.sql`."""

    def sql(statement, settings):
        try:
            for key, value in settings.items():
                spark.sql(path, f"SET spark.sql.{key}={value}")
            return spark.sql(path, statement)
        finally:
            for key in settings:
                spark.sql(path, f"RESET spark.sql.{key}")

    return sql


@pytest.fixture
def export(sql, tmp_path):
    """Returns a function that has Spark save timestamps, also nested, and returns the folder."""

    def export(format_, mode, zone):
        times = " UNION ALL ".join(f"SELECT timestamp'{text}' AS t" for text in WALL_CLOCKS)
        query = f"SELECT t, named_struct('m', map(1, array(t))) AS r FROM ({times})"
        folder = tmp_path / "export"
        settings = {"session.timeZone": zone, "parquet.int96RebaseModeInWrite": mode}
        sql(f"INSERT OVERWRITE DIRECTORY 'file:{folder}' USING {format_} {query}", settings)
        return folder

    return export


def test_a_wall_clock_is_the_instant_that_spark_takes_it_for(sql, path, tmp_path):
    file = tmp_path / "input.csv"
    file.write_text("t,text\n" + "".join(f"{text},{text}\n" for text in WALL_CLOCKS))
    headrace.write_files(path, file, time_zone=ZONE, column_types={"text": "STRING"})
    statement = "SELECT text, typeof(t), unix_micros(t) - unix_micros(timestamp(text)) FROM {t}"
    assert sql(statement, {"session.timeZone": ZONE}) == [(w, "timestamp", 0) for w in WALL_CLOCKS]


@pytest.mark.parametrize(
    ("format_", "mode", "zone"),
    [("parquet", "CORRECTED", ZONE), ("parquet", "LEGACY", "UTC"), ("orc", "CORRECTED", ZONE)],
)
def test_sparks_files_keep_their_instants_in_any_zone(sql, export, path, format_, mode, zone):
    headrace.write_files(path, export(format_, mode, zone), time_zone="Asia/Shanghai")
    wanted = ", ".join(f"timestamp'{text}'" for text in WALL_CLOCKS)
    condition = f"r.m[1][0] = t AND array_contains(array({wanted}), t)"
    found = sql(f"SELECT count(*) FROM {{t}} WHERE {condition}", {"session.timeZone": zone})
    assert found == [(len(WALL_CLOCKS),)]


@pytest.mark.parametrize("format_", ["parquet", "orc"])
def test_without_a_zone_they_are_wall_clocks_of_utc(export, path, format_):
    headrace.write_files(path, export(format_, "CORRECTED", "UTC"))
    times = headrace.open_table(path).to_arrow()["t"].to_pylist()
    assert sorted(times) == [dt.datetime.fromisoformat(text) for text in WALL_CLOCKS]
