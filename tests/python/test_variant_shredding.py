"""Shredded VARIANT columns: what is stored where, and that each value comes back as it was."""

import random
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace
from headrace import CorruptTableError, SchemaChange

from ..interop import variant_model as model
from ..interop.variant_model import (
    INFERRED,
    NULL,
    Scalar,
    assert_same_variants,
    decimal,
    decode,
    double,
    encode,
    encoded,
    given,
)

PARTS = pa.struct([pa.field(name, pa.binary(), False) for name in ("value", "metadata")])
BOTH_WAYS = pytest.mark.parametrize(
    "options", [given(v={"a": "BIGINT"}), INFERRED], ids=["given", "inferred"]
)


def rows_of(models, start=0):
    ids = range(start, start + len(models))
    return pa.table({"id": pa.array(ids, pa.int64()), "v": pa.array(encoded(models), PARTS)})


def write(path, models, options, **settings):
    headrace.write(path, rows_of(models), options=options, **settings)
    return headrace.open_table(path)


def read(table):
    return table.to_arrow().sort_by("id")["v"].to_pylist()


def files(path, prefix="data"):
    found = path.rglob(f"{prefix}-*.parquet")
    return sorted(found, key=lambda file: int(file.stem.rpartition("-")[2]))


def shape_of(group):
    """The inverse of shredding a type, with Arrow's names for scalars."""
    if group.get_field_index("typed_value") < 0:
        return "VARIANT"
    typed = group.field("typed_value").type
    if pa.types.is_struct(typed):
        return {field.name: shape_of(field.type) for field in typed}
    return [shape_of(typed.value_type)] if pa.types.is_list(typed) else str(typed)


def shapes(path, prefix="data"):
    return [shape_of(pq.read_schema(file).field("v").type) for file in files(path, prefix)]


def tuned(**settings):
    return INFERRED | {f"variant.shredding.{key}": str(value) for key, value in settings.items()}


@pytest.mark.parametrize("seed", range(40))
def test_any_value_comes_back_through_any_schema(path, seed):
    rng = random.Random(seed)
    shape = model.random_shape(rng, list(model.SCALARS))
    models = model.random_variants(rng, shape, 120)
    options = tuned(maxInferBufferRow=50, maxSchemaWidth=seed) if seed % 2 else given(v=shape)
    assert_same_variants(read(write(path, models, options)), models)


def test_the_columns_are_those_of_the_specification(path):
    models = [{"a": 1, "b": ["x", None]}, {"a": None, "c": 2}, {}, "text", None, NULL]
    write(path, models, given(v={"a": "INT", "b": ["STRING"]}))
    [file] = files(path)
    expected = """
        optional group field_id=1 v {
          required binary field_id=0 metadata;
          optional binary field_id=1 value;
          optional group field_id=2 typed_value {
            required group field_id=0 a {
              optional binary field_id=0 value;
              optional int32 field_id=1 typed_value; }
            required group field_id=1 b {
              optional binary field_id=0 value;
              optional group field_id=1 typed_value (List) {
                repeated group field_id=-1 list {
                  required group field_id=536871936 element {
                    optional binary field_id=0 value;
                    optional binary field_id=1 typed_value (String); } } } } } } }"""
    assert str(pq.ParquetFile(file).schema).partition("id;\n")[2].split() == expected.split()
    stored = pq.read_table(file)["v"].to_pylist()
    missing, null = pair(), pair(b"\0")
    assert [row and row["typed_value"] for row in stored] == [
        {"a": pair(typed=1), "b": pair(typed=[pair(typed="x"), null])},
        {"a": null, "b": missing},
        {"a": missing, "b": missing},
        *[None] * 3,
    ]
    assert [row["value"] and decode(row) for row in stored[:4]] == [None, {"c": 2}, None, "text"]
    assert stored[4]["value"] == b"\0"
    assert stored[5] is None
    statistics = pq.read_metadata(file).row_group(0).column(4).statistics
    assert (statistics.min, statistics.max, statistics.null_count) == (1, 1, 5)


def pair(value=None, typed=None):
    return {"value": value, "typed_value": typed}


@pytest.mark.parametrize(
    ("type_", "fitting", "others"),
    [
        ("TINYINT", [-128, 127], [128, decimal("1"), double(1), True, "1"]),
        ("BIGINT", [-(2**63)], [decimal("1.0"), Scalar(model.DATE, 1)]),
        ("DOUBLE", [double(-0.0)], [1, decimal("1.5"), Scalar(model.FLOAT, 0)]),
        ("DECIMAL(4, 2)", [decimal("-99.99")], [1, decimal("1.5"), decimal("100.00")]),
        ("CHAR(2)", ["a", "abc "], [b"a"]),
        ("TIMESTAMP(0)", [Scalar(model.TIMESTAMP_NTZ, 1)], [Scalar(model.TIMESTAMP, 1), 1]),
    ],
)
def test_a_typed_column_takes_only_what_it_gives_back(path, type_, fitting, others):
    assert_same_variants(read(write(path, fitting + others, given(v=type_))), fitting + others)
    stored = pq.read_table(*files(path))["v"].combine_chunks()
    expected = [True] * len(fitting) + [False] * len(others)
    assert stored.field("typed_value").is_valid().to_pylist() == expected


def test_each_place_gets_its_commonest_type(path):
    def document(n):
        rare = {"rare": 1} if n < 9 else {"tenth": 1} if n < 19 else {}
        return rare | {
            "n": n if n % 4 else "none",
            "price": decimal("1.25" if n % 3 else "1.5"),
            "tags": [{"k": True}, None],
            "at": Scalar(model.TIMESTAMP, n),
            "empty": [],
            "N" if n % 5 == 0 else " ": 1,
        }

    write(path, [*map(document, range(100)), NULL], INFERRED)
    assert shapes(path) == [
        {
            "at": "VARIANT",
            "empty": "VARIANT",
            "n": "int64",
            "price": "decimal128(18, 2)",
            "tags": [{"k": "bool"}],
            "tenth": "int64",
        }
    ]


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        (tuned(), {"a": "int64", "m": "int64", "z": {"y": "int64"}}),
        (tuned(maxInferBufferRow=2), {"z": {"y": "int64"}}),
        (tuned(maxSchemaWidth=6), {"m": "int64", "z": {"y": "int64"}}),
        (tuned(maxSchemaWidth=0), "VARIANT"),
        (tuned(maxSchemaDepth=1), {"a": "int64", "m": "int64", "z": "VARIANT"}),
        (tuned(minFieldCardinalityRatio=0.5), {"m": "int64", "z": {"y": "int64"}}),
        (tuned(enabled="false"), "VARIANT"),
        (INFERRED | given(v={"q": "DATE"}), {"q": "date32[day]"}),
        (given("parquet.variant.shreddingSchema", v="INT"), "int32"),
    ],
)
def test_the_options_are_honoured(path, options, shape):
    always = {"z": {"y": 1}}
    models = [always, always, always | {"m": 1}, always | {"m": 1, "a": 1}]
    assert_same_variants(read(write(path, models, options)), models)
    assert shapes(path) == [shape]


@pytest.mark.parametrize(
    ("mode", "keys"), [("per-file", ["a", "b", "b", "b"]), ("adaptive", ["a", "ab", "ab", "b"])]
)
def test_adaptive_inference_remembers_earlier_files(path, mode, keys):
    options = tuned(inferenceMode=mode, minFieldCardinalityRatio=0.4) | {
        "variant.shredding.adaptive.maxInferBufferRow": "10",
        "variant.shredding.adaptive.retentionRatio": "0.2",
        "target-file-row-num": "20",
    }
    models = [{"a": 1}] * 20 + [{"b": 1}] * 60
    assert_same_variants(read(write(path, models, options)), models)
    assert ["".join(shape) for shape in shapes(path)] == keys


@pytest.mark.parametrize("rows_per_batch", [1, 7, 3000])
def test_a_sample_keeps_to_the_budget_whatever_the_batches(path, rows_per_batch):
    """A sixteenth of the budget holds about 1,000 of these rows, so `late` is never seen."""
    models = [{"early" if n < 1200 else "late": "x" * 200} for n in range(3000)]
    batches = rows_of(models).to_batches(rows_per_batch)
    reader = pa.RecordBatchReader.from_batches(batches[0].schema, batches)
    headrace.write(path, reader, options=INFERRED | {"write-buffer-size": "4 mb"})
    assert shapes(path) == [{"early": "string"}]
    assert_same_variants(read(headrace.open_table(path)), models)


def nested(depth, leaf):
    for level in range(depth):
        leaf = [leaf] if level % 2 else {"a": leaf}
    return leaf


@pytest.mark.parametrize(
    "options", [INFERRED, given(v=nested(40, "INT"))], ids=["inferred", "given"]
)
def test_what_is_deeper_than_20_stays_in_binary(path, options):
    models = [nested(40, 1)]
    assert_same_variants(read(write(path, models, options)), models)
    assert shapes(path) == [nested(20, "VARIANT")]


def test_variants_in_rows_are_inferred_and_those_in_collections_are_not(path):
    variant = encode({"a": 1})
    inner = pa.struct([pa.field("v", PARTS, False), ("n", pa.int32())])
    rows = pa.table(
        {
            "r": pa.array(
                [None, {"s": None}, {"s": {"v": variant, "n": 1}}] * 3, pa.struct({"s": inner})
            ),
            "l": pa.array([[variant]] * 9, pa.list_(PARTS)),
        }
    ).slice(1)
    headrace.write(path, rows, options=tuned(maxInferBufferRow=3))
    schema = pq.read_schema(*files(path))
    assert shape_of(schema.field("r").type["s"].type["v"].type) == {"a": "int64"}
    assert shape_of(schema.field("l").type.value_type) == "VARIANT"
    found = headrace.open_table(path).to_arrow()
    found.validate(full=True)
    cells = [r and r["s"] and (decode(r["s"]["v"]), r["s"]["n"]) for r in found["r"].to_pylist()]
    assert cells == [None, ({"a": 1}, 1), None] * 2 + [None, ({"a": 1}, 1)]


@BOTH_WAYS
def test_a_keyed_table_shreds_its_changelog_and_what_it_compacts(path, options):
    options = options | {"bucket": "1", "changelog-producer": "lookup"}
    table = write(path, [{"a": 0}, {"a": 1}, {"a": 2}], options, primary_keys=["id"])
    headrace.write(path, rows_of([{"a": 7, "b": None}, NULL], start=1))
    headrace.write(path, rows_of([{"a": 3}], start=3))
    table.compact()
    assert_same_variants(read(table), [{"a": 0}, {"a": 7, "b": None}, NULL, {"a": 3}])
    assert {shape["a"] for shape in shapes(path)} == {"int64"}
    assert {shape["a"] for shape in shapes(path, "changelog")} == {"int64"}
    assert not table.verify().problems


@BOTH_WAYS
def test_an_edit_shreds_the_files_that_it_rewrites(path, options):
    table = write(path, [{"a": 0}, {"a": 1}], options)
    table.delete(where="id = 0")
    assert_same_variants(read(table), [{"a": 1}])
    assert shapes(path) == [{"a": "int64"}] * 2


@BOTH_WAYS
def test_an_update_by_row_id_shreds_its_column(path, create_evolving, options):
    table = create_evolving({"id": pa.int64(), "v": PARTS}, options)
    headrace.write(path, rows_of([{"a": 0}, {"a": 1}]))
    builder = table.new_batch_write_builder()
    changes = rows_of([{"a": 5}], start=1).rename_columns(["_ROW_ID", "v"])
    builder.new_commit().commit(builder.new_update().update_by_arrow_with_row_id(changes))
    assert_same_variants(read(table), [{"a": 0}, {"a": 5}])
    assert shapes(path) == [{"a": "int64"}] * 2


def test_files_of_any_shapes_are_read_whatever_the_options_say_now(path):
    table = write(path, [{"a": 1}], given(v={"a": "INT"}))
    table.alter([SchemaChange.rename_column("v", "w")])
    headrace.write(path, rows_of([{"a": 2}], start=1).rename_columns(["id", "w"]))
    table = headrace.open_table(path)
    table.alter([SchemaChange.remove_option("variant.shreddingSchema")])
    found = headrace.open_table(path).to_arrow().sort_by("id")["w"].to_pylist()
    assert_same_variants(found, [{"a": 1}, {"a": 2}])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ROW<v INT>", "bad JSON"),
        ('"INT"', "must be a ROW type"),
        (given(w="INT"), "names 'w', which is no VARIANT column"),
        (given(id="INT"), "names 'id', which is no VARIANT column"),
        (given(v={"t": "TIME"}), "column 'v': 't': a VARIANT cannot be shredded as TIME"),
        (given(v={" ": "INT"}), "blank or repeated"),
        (given(v={f"k{n}": "INT" for n in range(5000)}), "10001 Parquet columns"),
        (given(v=nested(70, "INT")), "nest at most 64 deep"),
    ],
    ids=range(8),
)
def test_a_bad_schema_is_refused(path, text, message):
    [(key, value)] = (text if isinstance(text, dict) else {"variant.shreddingSchema": text}).items()
    with pytest.raises(headrace.HeadraceError, match=f"'{key}'.*{message}"):
        write(path, [1], {key: value})
    table = write(path, [1], {})
    with pytest.raises(headrace.HeadraceError, match=f"'{key}'.*{message}"):
        table.alter([SchemaChange.set_option(key, value)])


def replace_file(path, column):
    """Makes a table whose one file has those stored values, as another writer's might."""
    table = write(path, [None] * len(column), {})
    stored = pa.table({"id": range(len(column)), "v": column})
    pq.write_table(stored, *files(path), store_schema=False)
    return table


def stored(typed, value=None, metadata=b"\x01\x02\x00\x01\x02ab"):
    children = [pa.array([metadata], pa.binary()), pa.array([value], pa.binary()), typed]
    return pa.StructArray.from_arrays(children, ["metadata", "value", "typed_value"])


A_IS_1 = pa.array([{"a": {"typed_value": 1}}])
B_THEN_A = b"\x02\x02\x01\x00\x00\x01\x02\x04\x08"


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (stored(pa.array([None], pa.int8())), None),
        (stored(pa.array([[{"typed_value": 1}, {"typed_value": None}, None]])), [1, None, None]),
        (
            stored(pa.array([{"c": None}], pa.struct({"c": A_IS_1.type["a"].type})), B_THEN_A),
            {"a": False, "b": True},
        ),
        (stored(pa.array([-2], pa.timestamp("ms"))), Scalar(model.TIMESTAMP_NTZ, -2000)),
        (stored(pa.array([1], pa.timestamp("ns", "UTC"))), Scalar(model.TIMESTAMP_NANOS, 1)),
        (stored(pa.array([1], pa.time64("us"))), Scalar(model.TIME, 1)),
        (stored(pa.array([b"\xff" * 16], pa.binary(16))), Scalar(model.UUID, -1)),
    ],
    ids=range(7),
)
def test_what_only_other_writers_store_is_read(path, column, expected):
    [found] = read(replace_file(path, column))
    assert repr(decode(found)) == repr(expected)


def test_variants_that_are_shredded_inside_collections_are_read(path):
    def collections(variants):
        offsets = pa.array([0, 1, 1], pa.int32())
        keys = pa.array(["k"])
        lists, maps = pa.ListArray.from_arrays, pa.MapArray.from_arrays
        return pa.table({"l": lists(offsets, variants), "m": maps(offsets, keys, variants)})

    headrace.write(path, collections(pa.array([encode(None)], PARTS)))
    pq.write_table(collections(stored(A_IS_1)), *files(path))
    full, empty = headrace.open_table(path).to_arrow().to_pylist()
    assert_same_variants([*full["l"], dict(full["m"])["k"]], [{"a": 1}] * 2)
    assert empty == {"l": [], "m": []}


@pytest.mark.parametrize(
    ("column", "fault"),
    [
        (stored(pa.array([1]), b"\0"), "in both `value` and `typed_value`"),
        (stored(pa.array([[{"typed_value": 1}]]), b"\0"), "in both `value` and `typed_value`"),
        (stored(A_IS_1, b"\0"), "is no object"),
        (stored(A_IS_1, encode({"a": 2})["value"]), "field 'a' is in `value`"),
        (stored(A_IS_1, b"\x02\x01\x09\x00\x01\x00"), "key is not in its metadata"),
        (stored(A_IS_1, b"\x02\x02\x01\x01\x00\x01\x02\x00\x00"), "the key 'b' twice"),
        (stored(A_IS_1, b"\x02\xff"), "cut off"),
        (stored(pa.array([{"a": {"value": b""}}])), "cut off"),
        (stored(A_IS_1, metadata=b"\x01\x00\x00"), "lacks the key 'a'"),
        (stored(A_IS_1, metadata=b"\x01\x09"), "cut off"),
        (stored(A_IS_1, metadata=None), "`metadata` is null"),
        (A_IS_1.field("a"), "no `metadata`"),
        (stored(pa.array([{"a": 1}])), "no group"),
        (stored(pa.array([{"a": {"other": 1}}])), "other fields"),
        (stored(pa.array([{"a": {"value": 1}}])), "`value` is int64"),
        (stored(pa.array([1], pa.uint32())), "`typed_value` is uint32"),
        (stored(pa.array([2**62], pa.timestamp("ms"))), "out of range"),
        (stored(pa.array([b"\xff"]).view(pa.string())), "not UTF-8"),
    ],
    ids=range(18),
)
def test_a_file_that_breaks_the_specification_is_corrupt(path, column, fault):
    with pytest.raises(CorruptTableError, match=f"data-.*column 'v': .*damaged: .*{fault}"):
        read(replace_file(path, column))


@BOTH_WAYS
def test_a_rewrite_keeps_bytes_that_are_no_valid_variant(path, options):
    odd = {"value": b"\x02\xff", "metadata": b"\x01"}
    table = replace_file(path, pa.array([encode(0), odd, encode({"a": 1})], PARTS))
    table.copy(options).delete(where="id = 0")
    assert {"a": "int64"} in shapes(path)
    assert read(table)[0] == odd


# A process starts with its parent's peak memory as its own, so a small one must stand between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def test_wide_shapes_cannot_fill_the_memory(path, tmp_path, command):
    """In typed columns, the long array would take 6 GB, and the many short ones 0.6 GB."""
    models = [[None] * 300_000, *[[None] * 600] * 50]
    pq.write_table(rows_of(models), tmp_path / "input.parquet")
    [(key, value)] = given(v=[{f"k{n}": "DECIMAL(38, 0)" for n in range(1000)}]).items()
    load = [command, "write", path, tmp_path / "input.parquet", "--option", f"{key}={value}"]
    for arguments in (load, [command, "verify", path]):
        peak_kib = subprocess.check_output([sys.executable, "-c", MEASURE, *arguments])
        assert int(peak_kib) < 2**19
    assert_same_variants(read(headrace.open_table(path)), models)
