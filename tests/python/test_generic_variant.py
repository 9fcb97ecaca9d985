"""Variants from JSON text and Python objects, and back."""

import datetime as dt
import json
import math
import pickle
import struct
import uuid
from collections import OrderedDict
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace import GenericVariant, InvalidDataError, UnsupportedError

NO_KEYS = b"\x01\x00\x00"
TEXT = st.text(st.characters(exclude_categories=["Cs"]))
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers(1 - 10**38, 10**38 - 1) | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
)


@given(DOCUMENTS, st.booleans(), st.sampled_from([None, 1]))
def test_text_and_objects_give_the_same_variant_and_come_back(document, is_ascii, indent):
    variant = GenericVariant.from_json(json.dumps(document, ensure_ascii=is_ascii, indent=indent))
    assert variant == GenericVariant.from_python(document)
    assert variant.to_python() == document
    assert json.loads(variant.to_json()) == document


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{!r}", "{:.18e}"]))
def test_every_double_keeps_its_bits_through_text(number, spelling):
    printed = GenericVariant.from_python(number).to_json()
    for text in (printed, spelling.format(number)):
        assert float(GenericVariant.from_json(text).to_python()).hex() == number.hex()


@pytest.mark.parametrize(
    ("text", "expected", "type_id"),
    [
        ("127", 127, 3),
        ("-129", -129, 4),
        ("8388608", 2**23, 5),
        ("-9223372036854775808", -(2**63), 6),
        ("9223372036854775808", Decimal(2**63), 10),
        ("9" * 38, Decimal("9" * 38), 10),
        ("1.50", Decimal("1.50"), 8),
        ("0.0000000001", Decimal("1E-10"), 9),
        ("0." + "1" * 38, Decimal("0." + "1" * 38), 10),
        ("1e3", 1000.0, 7),
        ("5e-324", 5e-324, 7),
        ("1." + "0" * 50, 1.0, 7),
        ("1.23456789012345678901e3", Decimal("1234.56789012345678901"), 10),
        ("-0", -0.0, 7),
        ("-0.0", -0.0, 7),
        ("NaN", math.nan, 7),
        ("-Infinity", -math.inf, 7),
    ],
)
def test_a_number_gets_a_type_that_holds_it(text, expected, type_id):
    variant = GenericVariant.from_json(text)
    assert (repr(variant.to_python()), variant.value()[0] >> 2) == (repr(expected), type_id)


@pytest.mark.parametrize(
    "text", ["1e400", "1e-400", "4e-324", "1" + "0" * 38, "0." + "1" * 39, "1e99999999999999999999"]
)
def test_a_number_that_would_be_rounded_is_refused(text):
    with pytest.raises(InvalidDataError, match=r"holds the number .* exactly"):
        GenericVariant.from_json(f"[{text}]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a value at byte 1, not the end"),
        ("hello", "a value at byte 1, not 'hello'"),
        ("007", "a value"),
        ("1.", "a value"),
        ("1\0", "a value"),
        ("[,]", "a value at byte 2"),
        ("{} {}", "the end at byte 4"),
        ("[1 2]", "',' or ']' at byte 4"),
        ("[1}", "',' or ']'"),
        ("{'a': 1}", "a key in double quotes"),
        ('{"a" 1}', "':'"),
        ('{"a": }', "a value"),
        ('"open', "a closing quote"),
        ('"\\', "escapes"),
        (r'"\x41"', "escapes"),
        (r'"\u12"', "escapes"),
        (r'"\ud83d"', "both halves"),
        (r'"\ude00\ud83d"', "both halves"),
        (r'{"a": 1, "\u0061": 2}', "the key 'a' twice"),
    ],
)
def test_bad_json_is_refused_with_its_place(text, message):
    with pytest.raises(InvalidDataError, match=message):
        GenericVariant.from_json(text)


ID = uuid.UUID("00112233-4455-6677-8899-aabbccddeeff")
NOON = dt.datetime(2026, 3, 5, 12, 0, 0, 5)


@pytest.mark.parametrize(
    ("given_", "back", "text"),
    [
        ("123", "123", '"123"'),
        (2.0, 2.0, "2.0"),
        (math.inf, math.inf, '"Infinity"'),
        (-(2**64), Decimal(-(2**64)), "-18446744073709551616"),
        (Decimal("-0.010"), Decimal("-0.010"), "-0.010"),
        (Decimal("1E+3"), Decimal(1000), "1000"),
        (b"\xff\x00", b"\xff\x00", '"/wA="'),
        (bytearray(b"a"), b"a", '"YQ=="'),
        (ID, ID, f'"{ID}"'),
        (dt.date(1, 2, 3), dt.date(1, 2, 3), '"0001-02-03"'),
        (NOON, NOON, '"2026-03-05T12:00:00.000005"'),
        (
            NOON.replace(tzinfo=dt.timezone(dt.timedelta(hours=8))),
            NOON.replace(hour=4, tzinfo=dt.UTC),
            '"2026-03-05T04:00:00.000005Z"',
        ),
        (pd.Timestamp(NOON), NOON, '"2026-03-05T12:00:00.000005"'),
        (np.datetime64(NOON, "ns"), NOON, '"2026-03-05T12:00:00.000005"'),
        ((np.int8(1), np.bool_(True), np.float32(0.5)), [1, True, 0.5], "[1,true,0.5]"),
        ([np.uint64(2**63)], [Decimal(2**63)], "[9223372036854775808]"),
        (np.eye(2, dtype=int), [[1, 0], [0, 1]], "[[1,0],[0,1]]"),
        ([pd.NA, pd.NaT], [None, None], "[null,null]"),
        (OrderedDict(b=1, a={}), {"a": {}, "b": 1}, '{"a":{},"b":1}'),
        (
            {"z": 1, "inner": GenericVariant.from_json('{"y": [{"z": 2}]}')},
            {"inner": {"y": [{"z": 2}]}, "z": 1},
            '{"inner":{"y":[{"z":2}]},"z":1}',
        ),
    ],
    ids=repr,
)
def test_objects_keep_their_values(given_, back, text):
    variant = GenericVariant.from_python(given_)
    assert (repr(variant.to_python()), variant.to_json()) == (repr(back), text)


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ({1: 2}, TypeError, "keys in a VARIANT are strings, not 1"),
        ({1, 2}, TypeError, "cannot hold the set"),
        (dt.timedelta(1), TypeError, "cannot hold the timedelta"),
        (np.longdouble(1), TypeError, "cannot hold the longdouble"),
        (10**38, InvalidDataError, "up to 38 digits"),
        (Decimal("NaN"), InvalidDataError, "finite numbers"),
        (Decimal("1E+38"), InvalidDataError, "38 digits"),
        (Decimal("1E-39"), InvalidDataError, "38 digits"),
        (Decimal("1E+999999999"), InvalidDataError, "38 digits"),
        (dt.time(12), InvalidDataError, "Java cannot read a VARIANT with a time of day"),
        (pd.Timestamp(1), InvalidDataError, "Java cannot read a VARIANT with nanoseconds"),
        ("\ud800", UnicodeEncodeError, "surrogates"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_object_that_would_change_is_refused(value, error, message):
    with pytest.raises(error, match=message):
        GenericVariant.from_python([value])


@pytest.mark.parametrize(
    ("value", "back", "text"),
    [
        (b"\x38" + struct.pack("<f", 0.1), float(np.float32(0.1)), "0.1"),
        (b"\x44" + struct.pack("<q", 1_000_001), dt.time(0, 0, 1, 1), '"00:00:01.000001"'),
        (
            b"\x48" + struct.pack("<q", -1),
            pa.scalar(-1, pa.timestamp("ns", "UTC")),
            '"1969-12-31T23:59:59.999999999Z"',
        ),
        (b"\x4c" + bytes(8), dt.datetime(1970, 1, 1), '"1970-01-01T00:00:00"'),
    ],
)
def test_the_types_that_only_others_write_are_decoded(value, back, text):
    variant = GenericVariant(value, NO_KEYS)
    assert (variant.to_python(), variant.to_json()) == (back, text)


@pytest.mark.parametrize("size", [63, 64, 255, 256, 257, 70_000])
def test_counts_ids_and_offsets_widen(size):
    document = {"text": "x" * size, "list": [None] * size} | {f"k{n}": n for n in range(size)}
    assert GenericVariant.from_python([document] * 2).to_python() == [document] * 2


def test_offsets_of_four_bytes():
    document = {"k" * 2**24: "x" * 2**24, "last": 1}
    assert GenericVariant.from_python(document).to_python() == document


def test_the_deepest_variant_comes_back():
    text = "[" * 1000 + "]" * 1000
    variant = GenericVariant.from_json(text)
    assert GenericVariant.from_python(variant.to_python()).to_json() == text
    with pytest.raises(InvalidDataError, match="more than 1000 deep"):
        GenericVariant.from_python([variant])


def test_objects_without_end_are_refused():
    circle = {}
    circle["a"] = circle["b"] = [circle, circle]
    with pytest.raises(InvalidDataError, match="more than 1000 deep"):
        GenericVariant.from_python(circle)
    doubled = [None]
    for _ in range(100):
        doubled = [doubled, doubled]
    with pytest.raises(InvalidDataError, match="more than 10000000 values"):
        GenericVariant.from_python(doubled)
    with pytest.raises(InvalidDataError, match="larger than 128 MiB"):
        GenericVariant.from_python(["x" * 2**20] * 2**20)


def test_a_long_key_of_many_objects_takes_its_memory_once():
    count, key = 2**16, b"k" * 2**20
    metadata = b"\xc1" + struct.pack("<3I", 1, 0, len(key)) + key
    offsets = struct.pack(f"<{count + 2}I", count, *range(0, 6 * count + 1, 6))
    variant = GenericVariant(b"\x1f" + offsets + b"\x02\x01\x00\x00\x01\x00" * count, metadata)
    assert len({id(next(iter(item))) for item in variant.to_python()}) == 1
    with pytest.raises(UnsupportedError, match="more than 256 MiB as JSON"):
        variant.to_json()


def test_it_has_pypaimons_methods():
    variant = GenericVariant.from_python({"a": 1})
    column = GenericVariant.to_arrow_array([variant, None])
    assert str(column.type) == "struct<value: binary not null, metadata: binary not null>"
    assert GenericVariant.from_arrow_struct(column[0].as_py()) == variant
    assert GenericVariant.from_arrow_array(column) == [variant, None]
    assert {variant} == {GenericVariant(variant.value(), variant.metadata())}
    assert pickle.loads(pickle.dumps(variant)) == variant
    assert (repr(variant), str(variant)) == ("GenericVariant({'a': 1})", "{'a': 1}")
    with pytest.raises(ValueError, match="not of version 1"):
        GenericVariant(b"\x00", b"\x02\x00\x00")
    with pytest.raises(ValueError, match="not within a day"):
        GenericVariant(b"\x44" + struct.pack("<q", -1), NO_KEYS)
