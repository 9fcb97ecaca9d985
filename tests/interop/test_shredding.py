"""Shared-shredding maps, and the Parquet pages of nothing but nulls that empty slots lead to."""

import base64
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from . import disk, samples
from .checks import assert_filter_finds, assert_same_content, assert_same_rows
from .formats import define_in, holds, storable
from .rows import from_arrow, numbered, only
from .schemas import array, contains, define, is_nullable, map_of, not_null, root, row

FORMATS = ["parquet", "orc"]
POLICIES = ["plain", "sequential", "lru"]
CODECS = ["none", "lz4", "zstd"]
KEY = "STRING NOT NULL"
KEYS = ["a", "", "é", "日本", "😀", "\uff5e", 'say "hi"', "back\\slash", "it's", "a.b", "x,y", "z"]
LAYOUT = "fields.m.map.storage-layout"
EVOLVING = {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}
VALUE_TYPES = {
    name: type_
    for name, type_ in (samples.SCALARS | samples.NESTED).items()
    if not contains(type_, lambda inner: root(inner) in ("VARIANT", "MULTISET"))
} | {"required_int": "INT NOT NULL", "required_row": not_null(row(a="INT NOT NULL", b="STRING"))}


def shredding(column="m", slots=4, policy="lru"):
    return {
        f"fields.{column}.map.storage-layout": "shared-shredding",
        f"fields.{column}.map.shared-shredding.max-columns": str(slots),
        f"fields.{column}.map.shared-shredding.column-placement-policy": policy,
    }


def define_map(format_, options=None, value="BIGINT", **settings):
    return define_in(
        format_, {"m": map_of(KEY, value)}, (), shredding(**settings) | (options or {})
    )


def entries(keys, values):
    return [{"key": key, "value": value} for key, value in zip(keys, values, strict=True)]


def random_rows(count, start=0, values=(None, *range(-50, 50, 9))):
    """Returns null maps, empty ones, and others of up to seven keys in any order."""
    rng = random.Random(start)

    def one():
        keys = rng.sample(KEYS, rng.choice([0, 1, 1, 2, 3, 4, 5, 7]))
        return entries(keys, rng.choices(values, k=len(keys)))

    return numbered("m", (None if i % 11 == 3 else one() for i in range(count)), start)


def assert_keys_are_read(reader, table, rows, keys, column="m"):
    def pick(map_):
        found = {entry["key"]: entry["value"] for entry in map_ or []}
        return [found.get(key) for key in keys]

    expected = [{"id": row["id"], "values": pick(row[column])} for row in rows]
    assert_same_content(reader.read_keys(table, column, keys), expected)


def assert_is_read(reader, table, rows):
    """Reads the table whole, and by few keys at a time, so that most slots are left out."""
    assert_same_content(reader.read(table), rows)
    for keys in (["z"], ["absent"], ["é", "", "absent"], KEYS[::-1]):
        assert_keys_are_read(reader, table, rows, keys)


def files_of(table):
    return disk.files_ending(table, (".parquet", ".orc"))


def stored_rows(file):
    return from_arrow(orc.read_table(file) if file.suffix == ".orc" else pq.read_table(file))


def metadata_of(file):
    """Returns what the footer says of `m`, parsed, or None if the file is not shredded."""
    footer = (orc.ORCFile(file) if file.suffix == ".orc" else pq.read_metadata(file)).metadata
    if b"ARROW:schema" not in (footer or {}):
        return None
    field = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(footer[b"ARROW:schema"]))).field("m")
    found = {
        key.decode().rpartition(".")[2]: value.decode()
        for key, value in field.metadata.items()
        if key.startswith(b"paimon.map.")
    }
    packed, codec = found["field-dict"].encode("latin-1"), found["field-dict-compression"]
    size = int(found.pop("field-dict-original-size"))  # It depends on how the JSON is escaped.
    if codec == "lz4":
        packed = pa.decompress(packed[8:], size, "lz4_raw", asbytes=True)
    elif codec == "zstd":
        packed = pa.decompress(packed, size, "zstd", asbytes=True)
    assert len(packed) == size
    found["field-dict"] = packed
    words = ("storage-layout", "field-dict-compression")
    return {name: text if name in words else json.loads(text) for name, text in found.items()}


def assert_same_files(table, reference):
    for mine, theirs in zip(files_of(table), files_of(reference), strict=True):
        assert metadata_of(mine) == metadata_of(theirs)
        assert_same_rows(stored_rows(mine), stored_rows(theirs))


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("format_", FORMATS)
def test_each_reads_javas_layout(newest_java, pypaimon, ours, new_table, format_, policy, codec):
    schema = define_map(format_, {"file.compression": codec}, policy=policy)
    rows = random_rows(300)
    table, theirs = new_table(ours, schema, rows), new_table(newest_java, schema, rows)

    assert metadata_of(*files_of(table))["overflow-set"]
    assert_same_files(table, theirs)
    assert_is_read(newest_java, table, rows)
    assert_is_read(pypaimon, table, rows)
    assert_is_read(ours, theirs, rows)


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("policy", POLICIES)
def test_we_read_and_equal_pypaimons_files(pypaimon, ours, new_table, policy, codec):
    schema = define_map("parquet", {"file.compression": codec}, policy=policy)
    rows = random_rows(300)
    theirs = new_table(pypaimon, schema, rows)
    assert_is_read(ours, theirs, rows)
    assert_same_files(new_table(ours, schema, rows), theirs)


@pytest.mark.parametrize("value", ["bigint", "array", "map", "row", "deep"])
def test_physical_schema_and_field_ids_equal_javas(newest_java, ours, new_table, value):
    def nodes(table):
        # Java repeats a map's annotation on its middle group.
        text = str(pq.read_metadata(*files_of(table)).schema)
        return text.replace("key_value (Map)", "key_value").splitlines()[1:]

    rows = random_rows(5, values=[None])
    theirs = new_table(newest_java, define_map("parquet", value=VALUE_TYPES[value]), rows)
    assert nodes(new_table(ours, disk.latest_schema(theirs), rows)) == nodes(theirs)


@pytest.mark.parametrize("format_", FORMATS)
def test_slots_adapt_as_in_java(newest_java, pypaimon, ours, new_table, format_):
    # One far wider file counts among few, is passed over among ten, and is forgotten after twenty.
    widths = [0, 2, 3, 12, *[3] * 9, 7, *[1] * 12, 9, 2]
    rows = numbered("m", (entries(KEYS[:width], range(width)) for width in widths))
    schema = define_map(format_, {"target-file-row-num": "1"}, slots=10)
    table, theirs = new_table(ours, schema, rows), new_table(newest_java, schema, rows)

    assert {metadata_of(file)["num-columns"] for file in files_of(table)} >= {1, 2, 3, 7, 10}
    assert_same_files(table, theirs)
    assert_is_read(newest_java, table, rows)
    assert_is_read(pypaimon, table, rows)
    assert_is_read(ours, theirs, rows)


@pytest.mark.parametrize("maps", [[None, None], [[], []], [None, []]], ids=str)
@pytest.mark.parametrize("format_", FORMATS)
def test_files_without_a_key(newest_java, pypaimon, ours, new_table, format_, maps):
    schema, rows = define_map(format_), numbered("m", maps)
    table, theirs = new_table(ours, schema, rows), new_table(newest_java, schema, rows)
    assert_same_files(table, theirs)
    assert_is_read(newest_java, table, rows)
    assert_is_read(pypaimon, table, rows)
    assert_is_read(ours, theirs, rows)


@pytest.mark.parametrize("format_", FORMATS)
def test_the_default_256_slots_over_many_batches(newest_java, ours, new_table, format_):
    # The first rows leave most slots empty, and the later ones have more keys than there are slots.
    keys = (["z"] if i < 5500 else [KEYS[i % 12], f"key {i % 300}"] for i in range(6000))
    rows = numbered("m", (entries(k, range(i, i + len(k))) for i, k in enumerate(keys)))
    schema = define_in(format_, {"m": map_of(KEY, "INT")}, (), {LAYOUT: "shared-shredding"})
    table, theirs = new_table(ours, schema, rows), new_table(newest_java, schema, rows)

    assert metadata_of(*files_of(table)) == metadata_of(*files_of(theirs))
    for reader, source in [(newest_java, table), (ours, theirs)]:
        assert_same_content(reader.read(source), rows)
        assert_keys_are_read(reader, source, rows, ["z", "key 299"])


def table_of_values(format_, types, *peers):
    """Returns the schema and rows of a table with a map of two slots for each type of value."""
    options = {key: text for name in types for key, text in shredding(name, 2).items()}
    schema = define_in(format_, {name: map_of(KEY, t) for name, t in types.items()}, (), options)
    rows = [{"id": i} for i in range(30)]
    for name, type_ in types.items():
        for target, source in zip(rows, random_rows(30, 0, samples.values(type_)), strict=True):
            target[name] = source["m"]
    return schema, storable(schema, rows, *peers)


@pytest.mark.parametrize("format_", FORMATS)
def test_peers_read_every_type_of_value(recent_peer, ours, new_table, format_):
    types = {name: t for name, t in VALUE_TYPES.items() if recent_peer.reads(format_, t)}
    schema, rows = table_of_values(format_, types, recent_peer)
    table = new_table(ours, schema, rows)
    assert_same_content(recent_peer.read(table), rows)
    for column in types:
        assert_keys_are_read(recent_peer, table, rows, ["z", "é"], column)


@pytest.mark.parametrize(
    ("writer", "format_"),
    [("newest_java", "parquet"), ("newest_java", "orc"), ("pypaimon", "parquet")],
)
def test_we_read_every_type_of_value(request, ours, new_table, writer, format_):
    peer = request.getfixturevalue(writer)
    types = {name: t for name, t in VALUE_TYPES.items() if holds(format_, t)}
    if (writer, format_) == ("newest_java", "parquet"):  # It cannot leave a NOT NULL slot empty.
        types = {name: t for name, t in types.items() if is_nullable(t)}
    schema, rows = table_of_values(format_, types, peer)
    table = new_table(peer, schema, rows)
    assert_same_content(ours.read(table), rows)
    for column in types:
        assert_keys_are_read(ours, table, rows, ["z", "é"], column)


@pytest.mark.parametrize("format_", FORMATS)
def test_other_columns_of_every_type(recent_peer, ours, new_table, format_):
    """Arrow's readers give them the types in the footer's schema."""
    others = {
        name: type_
        for name, type_ in recent_peer.every_type.items()
        if name in VALUE_TYPES | samples.VECTORS and recent_peer.reads(format_, type_)
    }
    schema = define_in(format_, others | {"m": map_of(KEY, "INT")}, (), shredding())
    rows = storable(schema, samples.varied_rows(schema, range(13)), recent_peer)
    table = new_table(ours, schema, rows)
    assert_same_content(recent_peer.read(table), rows)
    assert_same_content(ours.read(table), rows)
    if format_ == "parquet":
        assert_same_content(ours.read(new_table(recent_peer, schema, rows)), rows)


@pytest.mark.parametrize("format_", FORMATS)
def test_a_dictionary_of_many_compression_blocks(newest_java, ours, new_table, format_):
    rng = random.Random(1)
    rows = numbered("m", (entries([rng.randbytes(500).hex()], [i]) for i in range(1500)))
    schema = define_map(format_)
    assert_same_rows(newest_java.read(new_table(ours, schema, rows)), rows)
    assert_same_rows(ours.read(new_table(newest_java, schema, rows)), rows)


@pytest.mark.parametrize("format_", FORMATS)
def test_a_map_that_is_not_null(recent_peer, ours, new_table, format_):
    schema = define_in(format_, {"m": not_null(map_of(KEY, "BIGINT"))}, (), shredding())
    rows = [row for row in random_rows(50) if row["m"] is not None]
    assert_is_read(recent_peer, new_table(ours, schema, rows), rows)


@pytest.mark.parametrize("format_", FORMATS)
def test_plain_and_shredded_files_mix(newest_java, pypaimon, ours, new_table, format_):
    table = new_table(ours, define_in(format_, {"m": map_of(KEY, "BIGINT")}))
    rows = random_rows(120)
    ours.write(table, rows[:30])
    newest_java.write(table, rows[30:60])
    ours.alter(table, *(("set", key, text) for key, text in shredding().items()))
    ours.write(table, rows[60:90])
    newest_java.write(table, rows[90:])

    assert [metadata_of(file) for file in files_of(table)].count(None) == 2
    for reader in (newest_java, pypaimon, ours):
        assert_is_read(reader, table, rows)
    newest_java.compact(table)
    assert len(newest_java.files(table)) == 1
    assert_is_read(ours, table, rows)


@pytest.mark.parametrize("format_", FORMATS)
def test_a_map_that_was_renamed(newest_java, ours, new_table, format_):
    rows = random_rows(40)
    schema = define_in(format_, {"old": map_of(KEY, "BIGINT")}, (), shredding("old"))
    table = new_table(ours, schema, numbered("old", (row["m"] for row in rows[:20])))
    ours.alter(table, ("rename", "old", "m"))
    newest_java.write(table, rows[20:])
    assert_is_read(newest_java, table, rows)
    assert_is_read(ours, table, rows)


@pytest.mark.parametrize("format_", FORMATS)
def test_beside_blob_sidecars(newest_java, pypaimon, ours, new_table, format_):
    options = EVOLVING | shredding() | {"target-file-row-num": "25"}
    schema = define_in(format_, {"m": map_of(KEY, "BIGINT"), "image": "BLOB"}, (), options)
    rows = [row | {"image": b"x" * row["id"] or None} for row in random_rows(60)]
    table, theirs = new_table(ours, schema, rows), new_table(newest_java, schema, rows)

    assert disk.files_ending(table, ".blob")
    assert all(map(metadata_of, files_of(table)))
    assert_is_read(newest_java, table, rows)
    assert_is_read(pypaimon, table, rows)
    assert_is_read(ours, theirs, rows)


def test_row_sidecars_hold_the_map_itself(recent_peer, ours, new_table):
    options = EVOLVING | {"data-evolution.row-sidecar.enabled": "true"}
    rows = random_rows(200)
    table = new_table(ours, define_map("parquet", options), rows)
    files_of(table)[0].write_bytes(b"")
    assert_same_content(recent_peer.read(table, row_ids=[2, 3, 4, 5]), rows[2:6])


@pytest.mark.parametrize("format_", FORMATS)
def test_statistics_equal_javas(newest_java, ours, new_table, format_):
    schema = define_in(format_, {"m": map_of(KEY, "BIGINT"), "n": "INT"}, (), shredding())
    rows = [row | {"n": row["id"] % 7 or None} for row in random_rows(60)]
    table, theirs = new_table(ours, schema, rows), new_table(newest_java, schema, rows)
    expected = newest_java.files(theirs)[0]["stats"]
    expected.pop("m", None)  # Java counts the nulls of a nested column in ORC, and we never do.
    assert newest_java.files(table)[0]["stats"] == expected
    assert_filter_finds(newest_java, table, rows, "n", "=", 3)
    found = newest_java.read(table, where=("m", "is null"))
    assert_same_rows(found, [row for row in rows if row["m"] is None])


BATCH_ROWS = 65_536
# For each column, its type and its value in each of three batches.
SPARSE = {
    "never": ("INT", [None, None, None]),
    "never_text": ("STRING", [None, None, None]),
    "early": ("BIGINT", [5, None, None]),
    "middle": ("STRING", [None, "text", None]),
    "late": ("DOUBLE", [None, None, 1.5]),
    "outer": ("INT", [1, None, 2]),
    "flag": ("BOOLEAN", [None, True, None]),
    "stamp": ("TIMESTAMP(9)", [None, None, 7]),
    "list": (array("INT"), [None, [1, None], None]),
    "row": (row(a="INT", b=array("STRING")), [None, {"a": None, "b": None}, {"a": 1, "b": ["x"]}]),
}


@pytest.fixture(scope="module")
def sparse_table(ours, new_table):
    """Returns a table of one row group, in which only a few rows have values, and those rows."""
    columns = {name: type_ for name, (type_, _) in SPARSE.items()}
    # The first column has too many values for a dictionary, and a batch of nulls on either side.
    schema = define({"unique": "STRING", "probe": "INT"} | columns)
    empty = dict.fromkeys(["id", "unique", "probe", *SPARSE])
    rows = [empty | {"id": i} for i in range(2 * BATCH_ROWS + 1000)]
    for target in rows[BATCH_ROWS : 2 * BATCH_ROWS]:
        target["unique"] = f"{target['id']:040}"
    probed = [r for r in rows if r["id"] % BATCH_ROWS in (0, 1, 999, BATCH_ROWS - 1)]
    for target in probed:
        batch = target["id"] // BATCH_ROWS
        target.update({name: values[batch] for name, (_, values) in SPARSE.items()}, probe=1)
    # The ROW is present throughout a batch, so that its fields are all null at another level.
    for target in rows[BATCH_ROWS : 2 * BATCH_ROWS]:
        target["row"] = SPARSE["row"][1][1]
    table = new_table(ours, schema, rows)
    assert pq.read_metadata(*files_of(table)).num_row_groups == 1
    return table, rows, probed


def test_batches_of_nulls_are_read(peer, sparse_table):
    table, rows, _ = sparse_table
    assert peer.read(table) == rows


def test_filters_see_past_batches_of_nulls(peer, sparse_table):
    table, rows, probed = sparse_table
    assert_same_rows(peer.read(table, where=("probe", "=", 1)), probed)
    for column in ("never", "never_text", "early", "middle", "late", "outer", "flag", "stamp"):
        assert_filter_finds(peer, table, probed, column, "is not null")
    for column, value in [("never", 0), ("early", 5), ("middle", "text"), ("middle", "other")]:
        assert_filter_finds(peer, table, probed, column, "=", value)
    assert_filter_finds(peer, table, probed, "late", ">", 1.0)
    assert_filter_finds(peer, table, rows, "unique", "=", f"{2 * BATCH_ROWS - 1:040}")
    found = peer.read(table, columns=["id", "outer"], where=("outer", "is null", None))
    assert found == only([row for row in rows if row["outer"] is None], ["id", "outer"])
