"""Shredded VARIANT columns, exchanged with Java, Spark, pypaimon and DuckDB."""

import json
import os
import random

import duckdb
import pyarrow.parquet as pq
import pytest

from . import disk
from . import variant_model as model
from .rows import numbered
from .schemas import define, define_evolving, define_keyed, row
from .variant_model import INFERRED, assert_same_variants, encode, encoded, given

SEEDS = range(int(os.environ.get("HEADRACE_SHREDDING_SEEDS", "2")))
OLDER_KEY = "parquet.variant.shreddingSchema"  # Java 1.4 writes by no other.
COLUMNS = ["v0", "v1", "v2", "v3"]
DOCUMENTS = [
    {"id": 1, "tags": ["a", None], "user": {"name": "é", "age": 30}},
    {"z": 0, "user": {"name": 7, "more": [{}]}, "id": 2**40, "b": 1},
    {"id": None, "tags": []},
    {},
    "text",
    None,
]
SHAPE = {"id": "BIGINT", "tags": ["STRING"], "user": {"name": "STRING", "age": "INT"}}
BOTH_WAYS = pytest.mark.parametrize(
    "options", [given(OLDER_KEY, v=SHAPE), INFERRED], ids=["given", "inferred"]
)


def column(rows, name="v"):
    return [row[name] for row in sorted(rows, key=lambda row: row["id"])]


def assert_is_shredded(table):
    files = disk.data_files(table)
    assert files
    for file in files:
        assert any("typed_value" in leaf.path for leaf in pq.ParquetFile(file).schema)


def random_columns(seed, lacking):
    """Returns shapes without the `lacking` types and values, both by column, and the rows."""
    rng = random.Random(seed)
    types = [type_ for type_ in model.SCALARS if not type_.startswith(lacking)]
    shapes = {name: model.random_shape(rng, types) for name in COLUMNS}
    shapes["v0"] = {f"f{n}": type_ for n, type_ in enumerate(types)}
    models = {name: model.random_variants(rng, shape, 150) for name, shape in shapes.items()}
    cells = zip(*map(encoded, models.values()), strict=True)
    rows = [{"id": n, **dict(zip(COLUMNS, cell, strict=True))} for n, cell in enumerate(cells)]
    return shapes, models, rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_given", [True, False], ids=["given", "inferred"])
def test_java_reads_what_we_shred(java, ours, new_table, is_given, seed):
    lacking = ("TIMESTAMP", "BYTES") if java.is_version_1 and is_given else ()
    shapes, models, rows = random_columns(seed, lacking)
    options = given(**shapes) if is_given else INFERRED
    table = new_table(ours, define(dict.fromkeys(COLUMNS, "VARIANT"), options=options), rows)
    assert_is_shredded(table)
    found = java.read(table)
    for name in COLUMNS:
        assert_same_variants(column(found, name), models[name])


@pytest.mark.parametrize("seed", SEEDS)
def test_we_read_what_java_shreds_as_java_does(java, ours, new_table, seed):
    """Java changes some numbers to fit their columns, so its own reader says what is stored."""
    # Java 2.1 reads the milliseconds of its own TIMESTAMP(3) as microseconds.
    lacking = ("TIMESTAMP", "BYTES", "DATE") if java.is_version_1 else ("TIMESTAMP(3)",)
    shapes, _, rows = random_columns(seed, lacking)
    schema = define(dict.fromkeys(COLUMNS, "VARIANT"), options=given(OLDER_KEY, **shapes))
    table = new_table(java, schema, rows)
    java.alter(table, ("unset", OLDER_KEY))
    assert_is_shredded(table)
    found, expected = ours.read(table), java.read(table)
    for name in COLUMNS:
        models = [model.decode(cell) if cell else model.NULL for cell in column(expected, name)]
        assert_same_variants(column(found, name), models)


def test_we_read_what_java_infers_at_its_greatest_depth_and_inside_rows(
    newest_java, ours, new_table
):
    deep = json.loads("[" * 55 + "1" + "]" * 55)
    rows = [
        {"id": n, "v": encode(deep), "r": {"v": encode(d)}} for n, d in enumerate(DOCUMENTS[:4])
    ]
    rows.append({"id": 4, "v": None, "r": None})
    schema = define({"v": "VARIANT", "r": row(v="VARIANT NOT NULL")}, options=INFERRED)
    table = new_table(newest_java, schema, rows)
    [file] = disk.data_files(table)
    assert file.read_bytes().count(b"typed_value") > 100
    found = ours.read(table)
    assert_same_variants(column(found), [deep] * 4 + [model.NULL])
    assert_same_variants([r and r["v"] for r in column(found, "r")], [*DOCUMENTS[:4], model.NULL])


def test_java_reads_the_variants_that_we_shred_inside_rows(java, ours, new_table):
    rows = numbered("r", [*({"v": variant} for variant in encoded(DOCUMENTS)), None, {"v": None}])
    table = new_table(ours, define({"r": row(v="VARIANT")}, options=INFERRED), rows)
    assert_is_shredded(table)
    *found, no_row, no_variant = column(java.read(table), "r")
    assert_same_variants([r["v"] for r in found], DOCUMENTS)
    assert (no_row, no_variant) == (None, {"v": None})


@BOTH_WAYS
def test_each_compacts_what_the_other_has_shredded(java, ours, new_table, options):
    table = new_table(ours, define_keyed({"v": "VARIANT"}, options=options | {"bucket": "1"}))
    expected = []
    for writer, compacter in [(ours, java), (java, ours)]:
        for documents in (DOCUMENTS[:3], DOCUMENTS[1:4]):
            start = max(len(expected) - 1, 0)
            writer.write(table, numbered("v", encoded(documents), start))
            expected[start:] = documents
        compacter.compact(table)
        assert_same_variants(column(java.read(table)), expected)
        assert_same_variants(column(ours.read(table)), expected)
    assert_is_shredded(table)


def test_java_reads_a_shredded_update_by_row_id(newest_java, ours, new_table):
    schema = define_evolving({"v": "VARIANT"}, options=given(v=SHAPE))
    table = new_table(ours, schema, numbered("v", encoded(DOCUMENTS)))
    ours.update(table, [{"_ROW_ID": 0, "v": encode({"id": 9})}])
    assert_is_shredded(table)
    assert_same_variants(column(newest_java.read(table)), [{"id": 9}, *DOCUMENTS[1:]])


def test_pypaimon_reads_ours_and_we_read_its(pypaimon, ours, new_table):
    """pypaimon shreds no arrays, and fails on a value of another type than its column."""
    documents = [{"z": 0, "id": 1, "b": 2, "user": {"name": "é", "a": 1}}, {}, "text", None]
    shape = {"id": "BIGINT", "user": {"name": "STRING"}}
    rows = numbered("v", encoded(documents))
    table = new_table(pypaimon, define({"v": "VARIANT"}, options=given(v=shape)), rows)
    assert_is_shredded(table)
    found = column(ours.read(table))
    assert_same_variants(found, documents)
    assert list(model.decode(found[0])) == ["b", "id", "user", "z"]

    rows = numbered("v", encoded(DOCUMENTS))
    table = new_table(ours, define({"v": "VARIANT"}, options=given(v=SHAPE)), rows)
    assert_same_variants(column(pypaimon.read(table)), DOCUMENTS)


def test_spark_takes_fields_from_ours_and_we_read_its(spark, ours, new_table):
    rows = numbered("v", encoded(DOCUMENTS))
    table = new_table(ours, define({"v": "VARIANT"}, options=INFERRED), rows)
    spark.sql(table, "INSERT INTO {t} SELECT id + 6, v FROM {t} WHERE id < 4")
    assert_is_shredded(table)
    assert_same_variants(column(ours.read(table)), DOCUMENTS + DOCUMENTS[:4])
    fields = "variant_get(v, '$.id', 'long'), variant_get(v, '$.user.name', 'string')"
    found = spark.sql(table, f"SELECT {fields} FROM {{t}} WHERE id < 3 ORDER BY id")
    assert found == [(1, "é"), (2**40, "7"), (None, None)]


def annotated(content):
    """Gives the group `v` Parquet's VARIANT annotation, which DuckDB needs and Paimon omits."""
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    group = b"\x18\x01v\x15\x06\x45\x02"  # In Thrift: the name, three children, and the id 1.
    assert content[start:].count(group) == 1
    footer = content[start:-8].replace(group, group + b"\x1c\x0c\x20\x13\x01\x00\x00")
    return content[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1"


@BOTH_WAYS
def test_duckdb_decodes_what_we_shred(ours, new_table, tmp_path, options):
    rows = numbered("v", encoded(DOCUMENTS))
    [file] = disk.data_files(new_table(ours, define({"v": "VARIANT"}, options=options), rows))
    copy = tmp_path / "annotated.parquet"
    copy.write_bytes(annotated(file.read_bytes()))
    with duckdb.connect() as connection:

        def select(expression, source):
            query = f"SELECT {expression} FROM read_parquet(?) ORDER BY id"
            return [cell for [cell] in connection.execute(query, [str(source)]).fetchall()]

        assert select("v.typed_value.id.typed_value", file) == [1, 2**40, *[None] * 4]
        assert [text and json.loads(text) for text in select("v::JSON", copy)] == DOCUMENTS
