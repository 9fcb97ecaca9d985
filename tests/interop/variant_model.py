"""Variants as Python values that keep every distinction of type, with a codec of their own.

None, bool, int, str, bytes, list and dict stand for themselves. Any other value is a Scalar.
"""

import itertools
import json
import struct
from typing import NamedTuple

DOUBLE, DECIMAL, DATE, TIMESTAMP, TIMESTAMP_NTZ, FLOAT = 7, 10, 11, 12, 13, 14
TIME, TIMESTAMP_NANOS, TIMESTAMP_NTZ_NANOS, UUID = 17, 18, 19, 20
_SIZES = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16]


class Scalar(NamedTuple):
    type_id: int
    bits: int  # Its bytes as a signed number.
    scale: int = 0


def double(number):
    return Scalar(DOUBLE, *struct.unpack("<q", struct.pack("<d", number)))


def decimal(text):
    return Scalar(DECIMAL, int(text.replace(".", "")), len(text.partition(".")[2]))


def encode(model):
    """Returns `value` and `metadata`. Keys get their ids in the order in which they are met."""
    keys = {}
    value = _encode(model, keys)
    texts = [key.encode() for key in keys]
    return {
        "value": value,
        "metadata": b"\xc1" + _packed(len(texts), *_ends(texts)) + b"".join(texts),
    }


def _packed(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def _ends(parts):
    return itertools.accumulate(map(len, parts), initial=0)


def _encode(model, keys):
    match model:
        case None | bool():
            return bytes([{None: 0, True: 4, False: 8}[model]])
        case int():
            return _encode(Scalar(6, model), keys)
        case Scalar(type_id, bits, scale):
            head = bytes([type_id << 2, scale] if type_id == DECIMAL else [type_id << 2])
            return head + bits.to_bytes(_SIZES[type_id] + 1 - len(head), "little", signed=True)
        case str():
            return b"\x40" + _packed(len(model.encode())) + model.encode()
        case bytes():
            return b"\x3c" + _packed(len(model)) + model
        case list():
            values = [_encode(item, keys) for item in model]
            return b"\x1f" + _packed(len(model), *_ends(values)) + b"".join(values)
        case _:
            ids = {key: keys.setdefault(key, len(keys)) for key in model}
            values = [_encode(model[key], keys) for key in sorted(model)]
            head = _packed(len(model), *map(ids.get, sorted(model)), *_ends(values))
            return b"\x7e" + head + b"".join(values)


def decode(variant):
    """Takes what `encode` returns. The fields of an object come in the order of their bytes."""
    metadata = variant["metadata"]
    width = (metadata[0] >> 6) + 1
    [count], rest = _take(metadata[1:], 1, width)
    offsets, rest = _take(rest, count + 1, width)
    keys = [rest[begin:end].decode() for begin, end in itertools.pairwise(offsets)]
    return _decode(memoryview(variant["value"]), keys)


def _take(data, count, width):
    numbers = [int.from_bytes(data[i * width : (i + 1) * width], "little") for i in range(count)]
    return numbers, data[count * width :]


def _decode(data, keys):
    kind, details, rest = data[0] & 3, data[0] >> 2, data[1:]
    if kind == 1:
        return bytes(rest[:details]).decode()
    if kind == 0:
        return _decode_primitive(details, rest)
    [count], rest = _take(rest, 1, 4 if details & (16 if kind == 2 else 4) else 1)
    ids, rest = _take(rest, count, (details >> 2 & 3) + 1 if kind == 2 else 0)
    offsets, rest = _take(rest, count + 1, (details & 3) + 1)
    values = [_decode(rest[offset:], keys) for offset in offsets[:-1]]
    return (
        {keys[id_]: value for id_, value in zip(ids, values, strict=True)} if kind == 2 else values
    )


def _decode_primitive(type_id, data):
    if type_id < 3:
        return [None, True, False][type_id]
    if 8 <= type_id <= DECIMAL:
        unscaled = int.from_bytes(data[1 : _SIZES[type_id]], "little", signed=True)
        return Scalar(DECIMAL, unscaled, data[0])
    bits = int.from_bytes(data[: _SIZES[type_id]], "little", signed=True)
    if type_id in (15, 16):
        content = bytes(data[4 : 4 + bits])
        return content if type_id == 15 else content.decode()
    return bits if type_id < DOUBLE else Scalar(type_id, bits)


def spelled(model):
    """Text that is equal for equal variants, with objects in order. True is not 1 in it."""
    if isinstance(model, dict):
        return "{" + ", ".join(f"{key!r}: {spelled(model[key])}" for key in sorted(model)) + "}"
    if isinstance(model, list):
        return "[" + ", ".join(map(spelled, model)) + "]"
    return repr(model)


def assert_same_variants(found, models):
    """`found` has what `encode` returns, or None where the model is NULL."""
    for position, (variant, model) in enumerate(zip(found, models, strict=True)):
        actual = variant and spelled(decode(variant))
        expected = None if model is NULL else spelled(model)
        assert actual == expected, f"row {position} is {actual}, and not {expected}"


NULL = object()  # SQL's null, as opposed to a variant's.


def encoded(models):
    return [None if model is NULL else encode(model) for model in models]


def shape_json(shape):
    """A shape is a dict of shapes, a list of one, or the name of a type."""
    if isinstance(shape, dict):
        fields = [{"name": name, "type": shape_json(field)} for name, field in shape.items()]
        return {"type": "ROW", "fields": fields}
    return {"type": "ARRAY", "element": shape_json(*shape)} if isinstance(shape, list) else shape


def given(key="variant.shreddingSchema", /, **shapes):
    return {key: json.dumps(shape_json(shapes))}


INFERRED = {"variant.inferShreddingSchema": "true"}

KEYS = ["a", "A", "b", "a.b", "é", "日本", "value", "typed_value", "x y"]
UNSHREDDABLE_KEYS = ["", " ", "\u3000", "a\0b", "k" * 300]
_INTEGERS = [0, 1, -128, 127, 128, -32769, 2**31 - 1, 2**31, -(2**63), 2**63 - 1]
_DECIMALS = ["1", "1.0", "1.50", "-0.01", "999.99", "1000.00", "9" * 36 + ".25", "0." + "1" * 20]
SCALARS = {
    "BOOLEAN": [True, False],
    "TINYINT": _INTEGERS,
    "SMALLINT": _INTEGERS,
    "INT": _INTEGERS,
    "BIGINT": _INTEGERS,
    "FLOAT": [Scalar(FLOAT, 0x3FC00000), Scalar(FLOAT, -(2**31))],
    "DOUBLE": [*map(double, [1.0, -0.0, 0.1, 1e300, float("inf"), float("nan")])],
    "DECIMAL(5, 2)": [*map(decimal, _DECIMALS)],
    "DECIMAL(18, 0)": [*map(decimal, _DECIMALS)],
    "DECIMAL(38, 2)": [*map(decimal, _DECIMALS)],
    "STRING": ["", "é", "long" * 20],
    "VARCHAR(2)": ["ab", "abc "],
    "BYTES": [b"", b"\xff\x00"],
    "DATE": [Scalar(DATE, 20_000), Scalar(DATE, -700_000)],
    "VARIANT": [None, Scalar(UUID, -5)],
    "TIMESTAMP(6) WITH LOCAL TIME ZONE": [Scalar(TIMESTAMP, -(2**52))],
    "TIMESTAMP(3)": [Scalar(TIMESTAMP_NTZ, 1_700_000_000_123_456), Scalar(TIMESTAMP_NTZ, -1)],
    "TIMESTAMP(9) WITH LOCAL TIME ZONE": [Scalar(TIMESTAMP, 2**52), Scalar(TIMESTAMP, -1)],
}


def random_shape(rng, types, depth=3):
    kind = rng.choice(["object", "object", "array", "scalar"]) if depth else "scalar"
    if kind == "object":
        keys = rng.sample(KEYS, rng.randint(1, 5))
        return {key: random_shape(rng, types, depth - 1) for key in keys}
    return [random_shape(rng, types, depth - 1)] if kind == "array" else rng.choice(types)


def random_variant(rng, shape):
    """Mostly of that shape, with fields missing or added, and now and then of any other."""
    if rng.random() < 0.1:
        return None
    if rng.random() < 0.15:
        shape = random_shape(rng, list(SCALARS), rng.choice([0, 0, 1]))
    if isinstance(shape, str):
        return rng.choice(SCALARS[shape])
    if isinstance(shape, list):
        return [random_variant(rng, *shape) for _ in range(rng.choice([0, 1, 3]))]
    extra = dict.fromkeys(rng.sample(KEYS + UNSHREDDABLE_KEYS, rng.choice([0, 0, 3])), "INT")
    fields = [field for field in (extra | shape).items() if rng.random() < 0.8]
    return {key: random_variant(rng, field) for key, field in rng.sample(fields, len(fields))}


def random_variants(rng, shape, count):
    return [NULL if rng.random() < 0.05 else random_variant(rng, shape) for _ in range(count)]
