"""Columns of every type, and awkward values to fill them with."""

import math
from decimal import Decimal

from .schemas import (
    array,
    arrow_type,
    is_nullable,
    map_of,
    multiset,
    not_null,
    parameters,
    root,
    row,
    vector,
)

SCALARS = {
    "boolean": "BOOLEAN",
    "tinyint": "TINYINT",
    "smallint": "SMALLINT",
    "int": "INT",
    "bigint": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "char": "CHAR(5)",
    "varchar": "VARCHAR(10)",
    "string": "STRING",
    "required_string": "STRING NOT NULL",
    "binary": "BINARY(4)",
    "varbinary": "VARBINARY(10)",
    "bytes": "BYTES",
    "decimal5": "DECIMAL(5, 2)",
    "decimal9": "DECIMAL(9, 0)",
    "decimal10": "DECIMAL(10, 10)",
    "decimal18": "DECIMAL(18, 2)",
    "decimal19": "DECIMAL(19, 4)",
    "decimal38": "DECIMAL(38, 18)",
    "date": "DATE",
    **{f"time{p}": f"TIME({p})" for p in (0, 3)},
    **{f"timestamp{p}": f"TIMESTAMP({p})" for p in range(10)},
    **{f"zoned{p}": f"TIMESTAMP({p}) WITH LOCAL TIME ZONE" for p in range(10)},
}

NESTED = {
    "array": array("INT"),
    "required_array": not_null(array("STRING NOT NULL")),
    "array_of_arrays": array(array("DECIMAL(19, 4)")),
    "array_of_timestamps": array("TIMESTAMP(9)"),
    "map": map_of("STRING NOT NULL", "DOUBLE"),
    "map_of_maps": map_of("INT NOT NULL", map_of("DATE NOT NULL", "BOOLEAN NOT NULL")),
    "multiset": multiset("STRING NOT NULL"),
    "row": row(a="TINYINT", b="BYTES NOT NULL", c="TIMESTAMP(0)", d="DECIMAL(5, 2)"),
    "deep": array(
        row(
            tags=map_of("STRING NOT NULL", array(row(at=SCALARS["zoned6"], time="TIME(3)"))),
            inner=row(innermost=row(n="SMALLINT")),
        )
    ),
    "variant": "VARIANT",
    "array_of_variants": array("VARIANT"),
}

VECTORS = {
    f"vector_of_{name}": vector(SCALARS[name], 3)
    for name in ("boolean", "tinyint", "smallint", "int", "bigint", "float", "double")
}

_NO_KEYS = b"\x01\x00\x00"
_VARIANTS = [
    {"value": b"\x00", "metadata": _NO_KEYS},  # null
    {"value": b"\x0c\x2a", "metadata": _NO_KEYS},  # 42
    {"value": b"\x09hi", "metadata": _NO_KEYS},  # "hi"
    {"value": b"\x02\x01\x00\x00\x01\x04", "metadata": b"\x01\x01\x00\x01a"},  # {"a": true}
]
_TEXTS = [
    "",
    "Zebra",
    "a b",
    "abcdefg",
    "abcdefgh",
    "é" * 20,
    "\uff5e",
    "😀 beyond the first plane",
]
_BYTES = [b"", b"\x00\x00\x00\x01", b"abcdefgh", b"\x7f" * 20, b"\x80abc", b"\xff" * 4]
_BLOBS = [b"", b"\x00", b"\x02 is no descriptor", b"abc", bytes(range(256)) * 20]


def rows(schema, ids):
    """Returns rows in which each sample lasts for three ids, so that files differ in their bounds.

    Any 36 consecutive ids hold every sample of every column.
    """
    columns = {field["name"]: values(field["type"]) for field in schema["fields"][1:]}
    return [
        {"id": id_} | {name: _pick(samples, id_ // 3) for name, samples in columns.items()}
        for id_ in ids
    ]


def varied_rows(schema, ids):
    """Returns rows in which each sample lasts for one id, and no two columns are in step."""
    columns = [(field["name"], values(field["type"])) for field in schema["fields"][1:]]
    return [
        {"id": id_} | {name: _pick(samples, id_ + i) for i, (name, samples) in enumerate(columns)}
        for id_ in ids
    ]


def values(type_):
    """Returns a few values of the type, and last a null if it may be null. Scalars ascend."""
    return _present_values(type_) + [None] * is_nullable(type_)


def _pick(samples, index):
    return samples[index % len(samples)]


def _present_values(type_):
    match root(type_):
        case "BOOLEAN":
            return [False, True]
        case "TINYINT" | "SMALLINT" | "INT" | "BIGINT":
            limit = 2 ** (arrow_type(type_).bit_width - 1)
            return [-limit, -1, 0, 42, limit - 1]
        case "FLOAT":
            return [-math.inf, -1.5, 2.0**-149, 0.25, 2.0**127, math.inf]
        case "DOUBLE":
            return [-math.inf, -1.5, 5e-324, 0.1, 1.7e308, math.inf]
        case "CHAR" | "VARCHAR" | "STRING":
            return _cut(_TEXTS, *parameters(type_))
        case "BINARY" | "VARBINARY" | "BYTES":
            return _cut(_BYTES, *parameters(type_))
        case "BLOB":
            return _BLOBS
        case "DECIMAL":
            precision, scale = parameters(type_)
            largest = 10**precision - 1
            return [Decimal(f"{n}e-{scale}") for n in (-largest, -128, 0, 128, 1500, largest)]
        case "DATE":
            return [-719162, -1, 0, 20454, 2932896]  # From 0001-01-01 to 9999-12-31.
        case "TIME":
            return _round_down(
                [0, 1_100, 43_200_000, 45_296_780, 86_399_999], *parameters(type_), 3
            )
        case "TIMESTAMP":
            return _timestamps(*parameters(type_))
        case "VARIANT":
            return _VARIANTS
        case _:
            return _nested_values(type_)


def _cut(texts, length=None):
    return sorted({text[:length] for text in texts})


def _round_down(ticks, precision, unit_digits):
    return [tick - tick % 10 ** (unit_digits - precision) for tick in ticks]


def _timestamps(precision):
    unit_digits = (precision + 2) // 3 * 3
    second = 10**9
    # Nanoseconds in 64 bits reach from 1677 to 2262; the others go from year 1 to year 9999.
    first, last = (-(9 * 10**9), 9 * 10**9) if precision > 6 else (-62135596800, 253402300799)
    nanos = [
        first * second,
        -86_400 * second - 876_543_211,
        -1,
        0,
        1_767_268_800 * second + 120_000_000,
        last * second + 999_999_999,
    ]
    return _round_down([n // 10 ** (9 - unit_digits) for n in nanos], precision, unit_digits)


def _nested_values(type_):
    match root(type_):
        case "ARRAY":
            elements = values(type_["element"])
            return [elements, [], elements[-1:], elements[:1]]
        case "VECTOR":
            elements = _present_values(type_["element"])
            return [[_pick(elements, i + j) for j in range(type_["length"])] for i in range(4)]
        case "MULTISET":
            return _maps(values(type_["element"]), [1, 2, 3])
        case "MAP":
            return _maps(values(type_["key"]), values(type_["value"]))
        case "ROW":
            fields = {field["name"]: values(field["type"]) for field in type_["fields"]}
            count = max(map(len, fields.values()))
            return [{name: _pick(v, i) for name, v in fields.items()} for i in range(count)]


def _maps(keys, items):
    entries = [{"key": key, "value": _pick(items, -i)} for i, key in enumerate(keys)]
    return [entries, [], entries[1:2]]
