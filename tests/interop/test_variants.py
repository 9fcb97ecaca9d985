"""Java, Spark and pypaimon decode the variants that we encode, and we decode theirs."""

import datetime as dt
import importlib
import json
import sys
import uuid
from decimal import Decimal
from pathlib import Path

import pytest

import headrace
from headrace import GenericVariant

from .peers.process import OracleProcess, peers_directory
from .schemas import define

# UTF-8 and UTF-16 order these keys differently. Java searches an object of 32 fields by halving.
KEYS = [f"{mark}{n}" for n in range(100) for mark in "a\uff01😀"]
OBJECTS = [{key: n for n, key in enumerate(KEYS[:count])} for count in (31, 32, 300)]
TEXTS = [
    '{"b": [1, -200, 70000, 5000000000, null, true, false], "a": {"": "é\\n", "b": {}}}',
    "[1.50, 0.0000000001, 12345678901234567890.123456789012345678, 9223372036854775808, 1e-7]",
    json.dumps(["x" * 63, "x" * 64, "x" * 70_000, [None] * 256]),
    json.dumps({f"k{n}": n for n in range(300)}),
    '"text"',
    "null",
]
SCALARS = {
    "bytes": b"\xff\x00",
    "date": dt.date(1969, 12, 31),
    "decimal": Decimal("-1.25"),
    "instant": dt.datetime(2026, 1, 2, 3, 4, 5, 6, dt.UTC),
    "clock": dt.datetime(1900, 1, 2, 3, 4, 5),
    "uuid": uuid.UUID("00112233-4455-6677-8899-aabbccddeeff"),
}
SCALARS_IN_JAVA = {
    "bytes": "/wA=",
    "date": "1969-12-31",
    "decimal": Decimal("-1.25"),
    "instant": "2026-01-02 03:04:05.000006+00:00",
    "clock": "1900-01-02 03:04:05",
    "uuid": "00112233-4455-6677-8899-aabbccddeeff",
}


def parsed(text):
    return json.loads(text, parse_float=Decimal)


def variants_in(table):
    column = headrace.open_table(table).to_arrow().sort_by("id")["v"]
    return GenericVariant.from_arrow_array(column)


@pytest.fixture
def table_of(ours, new_table):
    def table_of(cells):
        table = new_table(ours, define({"v": "VARIANT"}))
        headrace.write(table, {"id": range(len(cells)), "v": cells})
        return table

    return table_of


class Variants(OracleProcess):
    def __init__(self, version, scratch):
        jars = peers_directory() / f"java-{version}/lib/*"
        program = Path(__file__).with_name("Variants.java")
        super().__init__(["java", "-XX:TieredStopAtLevel=1", "-cp", jars, program], scratch)

    def decode(self, variant, keys):
        parts = {"value": variant.value().hex(), "metadata": variant.metadata().hex()}
        return self._call("decode", "", keys=keys, **parts)


def test_java_decodes_ours_and_finds_every_field(java, tmp_path):
    with Variants(java.version, tmp_path) as decoder:
        for text in TEXTS:
            assert parsed(decoder.decode(GenericVariant.from_json(text), [])[0]) == parsed(text)
        text, _ = decoder.decode(GenericVariant.from_python(SCALARS), [])
        assert parsed(text) == SCALARS_IN_JAVA
        for fields in OBJECTS:
            _, found = decoder.decode(GenericVariant.from_python(fields), list(fields))
            assert found == {key: str(n) for key, n in fields.items()}


def test_we_encode_json_to_javas_bytes_and_decode_either_order(java, new_table):
    texts = TEXTS + [json.dumps(fields) for fields in OBJECTS]
    rows = [{"id": n, "v": text} for n, text in enumerate(texts)]
    theirs = variants_in(new_table(java, define({"v": "VARIANT"}), rows))
    assert theirs[: len(TEXTS)] == [GenericVariant.from_json(text) for text in TEXTS]
    assert [parsed(variant.to_json()) for variant in theirs] == [parsed(text) for text in texts]


def test_spark_decodes_ours_and_we_decode_sparks(spark, table_of):
    table = table_of([*TEXTS, SCALARS, OBJECTS[-1]])
    rows = spark.sql(table, "SELECT to_json(v, map('timeZone', 'UTC')) FROM {t} ORDER BY id")
    expected = [*map(parsed, TEXTS), SCALARS_IN_JAVA, OBJECTS[-1]]
    assert [parsed(text) for (text,) in rows] == expected
    picked = ", ".join(f"variant_get(v, '$[\"{key}\"]', 'int')" for key in KEYS[:6])
    assert spark.sql(table, f"SELECT {picked} FROM {{t}} WHERE id = 7") == [tuple(range(6))]

    fields = "'d', DATE'2026-01-02', 'f', 0.5F, 'n', array(1.50BD, NULL), 'b', X'FF'"
    spark.sql(table, f"INSERT INTO {{t}} SELECT 8, to_variant_object(named_struct({fields}))")
    assert variants_in(table)[-1].to_python() == {
        "d": dt.date(2026, 1, 2),
        "f": 0.5,
        "n": [Decimal("1.5"), None],
        "b": b"\xff",
    }


@pytest.fixture
def pypaimons_class(pypaimon, monkeypatch):
    """Imports its module of variants alone, without the package's dependencies."""
    [package] = peers_directory().glob("pypaimon/lib/*/site-packages/pypaimon")
    for name, folder in (("pypaimon", package), ("pypaimon.data", package / "data")):
        module = type(sys)(name)
        module.__path__ = [str(folder)]
        monkeypatch.setitem(sys.modules, name, module)
    yield importlib.import_module("pypaimon.data.generic_variant").GenericVariant
    for name in ("generic_variant", "_variant_binary"):
        del sys.modules[f"pypaimon.data.{name}"]


def test_pypaimon_encodes_the_same_bytes_and_its_objects_are_input(pypaimons_class, table_of):
    documents = [SCALARS, OBJECTS[0], [1.5, "x" * 70_000, None, -(2**63)], "text"]
    theirs = [pypaimons_class.from_python(document) for document in documents]
    assert [GenericVariant.from_python(document) for document in documents] == theirs

    stored = variants_in(table_of([*theirs, {"inside": theirs[0]}, OBJECTS[-1]]))
    expected = [*documents, {"inside": SCALARS}, OBJECTS[-1]]
    assert [variant.to_python() for variant in stored] == expected
    assert [pypaimons_class(v.value(), v.metadata()).to_python() for v in stored] == expected
