"""What Spark answers from our statistics, and where it puts the keys that we also write."""

import math
import struct

import pytest

import headrace

from .changes import replayed
from .checks import assert_same_rows
from .disk import partition_directories
from .formats import JAVA_FORMATS, define_in
from .rows import numbered
from .schemas import define, define_evolving, define_keyed

OTHER_NAN = struct.unpack(">d", bytes.fromhex("fff8000000000000"))[0]  # 0.0 / 0.0 on x86.
PADDING = "headrace.char-padding"


def bounds(spark, table, *columns):
    """Returns MIN and MAX of each column as text, in which NaN equals NaN and the zeros differ."""
    [row] = spark.sql(
        table, f"SELECT {', '.join(f'min({c}), max({c})' for c in columns)} FROM {{t}}"
    )
    return ", ".join(map(repr, row))


def ids_where(spark, table, condition):
    return sorted(id_ for (id_,) in spark.sql(table, f"SELECT id FROM {{t}} WHERE {condition}"))


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_a_nan_hides_no_value_from_min_max_or_filters(spark, ours, new_table, format_):
    values = [1.0, math.nan, 9.0, 5.0, 6.0, None]
    rows = [{"id": i, "d": x, "f": x} for i, x in enumerate(values)]
    schema = define_in(format_, {"d": "DOUBLE", "f": "FLOAT"})
    table = new_table(ours, schema, rows[:3], rows[3:5], rows[5:])

    assert bounds(spark, table, "d", "f") == "1.0, nan, 1.0, nan"
    assert spark.sql(table, "SELECT id FROM {t} ORDER BY d NULLS LAST LIMIT 1") == [(0,)]
    assert ids_where(spark, table, "d < 2") == [0]
    assert ids_where(spark, table, "f > 9") == [1]
    assert ids_where(spark, table, "d = double('NaN')") == [1]
    assert ids_where(spark, table, "d IS NULL") == [5]


@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_the_least_zero_keeps_its_sign(spark, ours, new_table, format_):
    rows = [{"id": 0, "plain": 0.0, "signed": 0.0}, {"id": 1, "plain": 1.0, "signed": -0.0}]
    table = new_table(ours, define_in(format_, {"plain": "DOUBLE", "signed": "DOUBLE"}), rows)
    assert bounds(spark, table, "plain", "signed") == "0.0, 1.0, -0.0, 0.0"
    assert ids_where(spark, table, "plain = 0") == [0]


@pytest.mark.parametrize(
    "options",
    [
        {"metadata.stats-mode": "counts"},
        {"metadata.stats-mode": "none"},
        {"metadata.stats-mode": "none", "metadata.stats-dense-store": "false"},
        {"metadata.stats-keep-first-n-columns": "1", "metadata.stats-dense-store": "false"},
        {"fields.n.stats-mode": "counts", "fields.flag.stats-mode": "counts"},
    ],
    ids=lambda options: " ".join(options.values()),
)
def test_a_file_without_bounds_counts_for_min_and_max(spark, ours, new_table, options):
    table = new_table(ours, define({"n": "INT", "flag": "BOOLEAN"}))
    ours.write(table, [{"id": 0, "n": 5, "flag": True}])
    rows = [{"id": 1, "n": 1, "flag": False}, {"id": 2, "n": 9, "flag": None}]
    ours.write(table, rows, options=options)
    assert bounds(spark, table, "n", "flag") == "1, 9, False, True"
    assert ids_where(spark, table, "n > 5 AND flag IS NULL") == [2]


def test_spark_answers_from_bounds_where_every_file_has_them(spark, ours, new_table):
    rows = numbered("n", [3, 7, None])
    table = new_table(ours, define({"n": "INT"}), rows[:2], rows[2:])
    for file in table.glob("bucket-0/*"):
        file.unlink()
    assert bounds(spark, table, "n") == "3, 7"


@pytest.mark.parametrize("format_", ["parquet", "orc"])
def test_cut_and_missing_bounds_of_text_and_bytes_hide_nothing(spark, ours, new_table, format_):
    texts = ["a" * 20 + "z", "\U0010ffff" * 17, "m" * 5000]
    octets = [b"\x10", b"\xff" * 17, b"\x80"]
    rows = [{"id": i, "s": texts[i], "b": octets[i]} for i in range(3)]
    schema = define_in(format_, {"s": "STRING", "b": "BYTES"})
    table = new_table(ours, schema, *([row] for row in rows))

    query = "SELECT min(s), max(s), hex(min(b)), hex(max(b)) FROM {t}"
    assert spark.sql(table, query) == [(texts[0], texts[1], "10", "FF" * 17)]
    assert ids_where(spark, table, f"s >= '{texts[0]}'") == [0, 1, 2]
    assert ids_where(spark, table, "b > X'7F'") == [1, 2]


def test_a_nan_among_keys_and_partitions_hides_no_row(spark, ours, new_table):
    schema = define_keyed({"p": "DOUBLE", "k": "DOUBLE"}, ["p"], {"bucket": "1"}, key=["k"])
    pairs = [(1.0, 1.0), (1.0, math.nan), (math.nan, 2.0)]
    table = new_table(ours, schema, [{"id": i, "p": p, "k": k} for i, (p, k) in enumerate(pairs)])
    assert bounds(spark, table, "p", "k") == "1.0, nan, 1.0, nan"
    assert ids_where(spark, table, "k > 5") == [1]
    assert ids_where(spark, table, "p > 5") == [2]


def test_files_of_some_columns_give_the_right_min_and_max(spark, ours, new_table):
    table = new_table(ours, define_evolving({"a": "INT", "b": "INT"}))
    ours.write_columns(table, [{"id": 0, "b": 50}])
    assert bounds(spark, table, "a", "b") == "None, None, 50, 50"
    ours.write(table, [{"id": 1, "a": 1, "b": 2}])
    ours.update(table, [{"_ROW_ID": 1, "b": 70}])
    assert bounds(spark, table, "a", "b") == "1, 1, 50, 70"


def test_any_nan_is_the_key_that_spark_wrote(spark, ours, new_table):
    schema = define_keyed({"p": "DOUBLE", "k": "DOUBLE"}, ["p"], {"bucket": "7"}, key=["k"])
    table = new_table(ours, schema)
    spark.sql(table, "INSERT INTO {t} VALUES (1, double('NaN'), double('NaN'))")
    ours.write(table, [{"id": 2, "p": OTHER_NAN, "k": OTHER_NAN}])
    assert spark.sql(table, "SELECT id FROM {t}") == [(2,)]


@pytest.mark.parametrize("bucket", ["7", "-1"])
def test_a_short_char_key_is_refused_until_it_is_padded_as_in_spark(spark, ours, new_table, bucket):
    schema = define_keyed({"p": "CHAR(3)", "k": "CHAR(5)"}, ["p"], {"bucket": bucket}, key=["k"])
    table = new_table(ours, schema)
    spark.sql(table, "INSERT INTO {t} VALUES (1, 'é', 'ab'), (2, 'é', '𝄞')")
    rows = [{"id": 3, "p": "é", "k": "ab"}, {"id": 4, "p": "é", "k": "𝄞"}]
    with pytest.raises(headrace.InvalidDataError, match=PADDING):
        ours.write(table, rows)

    ours.write(table, rows, options={PADDING: "true"})
    assert spark.sql(table, "SELECT * FROM {t} ORDER BY id") == [
        (3, "é  ", "ab   "),
        (4, "é  ", "𝄞    "),
    ]
    assert len(partition_directories(table)) == 1


@pytest.mark.parametrize("format_", ["parquet", "orc"])
def test_a_padded_partition_is_the_one_that_spark_wrote(spark, ours, new_table, format_):
    options = {"file.format": format_, PADDING: "true"}
    table = new_table(ours, define({"p": "CHAR(3)"}, ["p"], options))
    spark.sql(table, "INSERT INTO {t} VALUES (1, 'a'), (2, 'b')")
    ours.write(table, [{"id": 3, "p": "a"}], mode="overwrite")
    assert spark.sql(table, "SELECT id FROM {t} ORDER BY id") == [(2,), (3,)]
    assert ids_where(spark, table, "p = 'a'") == [3]


@pytest.mark.parametrize(
    "options",
    [
        {"deletion-vectors.enabled": "true", "changelog-producer": "lookup"},
        {"deletion-vectors.enabled": "true", "deletion-vectors.bitmap64": "true", "bucket": "2"},
        {"changelog-producer": "full-compaction", "bucket": "2"},
        {"bucket": "-2", "deletion-vectors.enabled": "true"},
    ],
    ids=["lookup", "vectors-64", "full-compaction", "postponed"],
)
def test_spark_updates_and_deletes_between_our_upserts(
    spark, newest_java, ours, new_table, options
):
    table, rows = new_table(ours, define_keyed({"n": "INT"}, options=options)), {}

    def upsert(ids, n):
        ours.write(table, [{"id": id_, "n": n} for id_ in ids])
        rows.update(dict.fromkeys(ids, n))
        assert dict(spark.sql(table, "SELECT id, n FROM {t}")) == rows

    upsert(range(100), 1)
    spark.sql(table, "UPDATE {t} SET n = n + 10 WHERE id % 3 = 0")
    rows.update({id_: n + 10 for id_, n in rows.items() if id_ % 3 == 0})
    upsert(range(90, 120), 2)
    spark.sql(table, "DELETE FROM {t} WHERE n = 11 OR id > 110")
    rows = {id_: n for id_, n in rows.items() if n != 11 and id_ <= 110}
    upsert(range(0, 120, 7), 3)

    expected = [{"id": id_, "n": n} for id_, n in rows.items()]
    assert spark.sql(table, "SELECT count(*) FROM {t}") == [(len(rows),)]
    assert_same_rows(ours.read(table), expected)
    if "changelog-producer" in options:
        assert_same_rows(replayed(newest_java.stream(table)), expected)
