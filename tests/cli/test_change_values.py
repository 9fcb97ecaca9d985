"""How Debezium and Canal spell values."""

import base64
import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from hashlib import md5

import pytest

import headrace

CONNECT = "org.apache.kafka.connect.data."
UNAVAILABLE = "__debezium_unavailable_value"


def encoded(number):
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, signed=True)).decode()


def logical(type_, name, **parameters):
    name = name if name.startswith(CONNECT) else f"io.debezium.{name}"
    return {"type": type_, "name": name, "parameters": parameters or None}


def decimal(scale, precision):
    digits = {"scale": str(scale), "connect.decimal.precision": str(precision)}
    return logical("bytes", CONNECT + "Decimal", **digits)


def array(item):
    return {"type": "array", "items": item}


def debezium(value, schema=None, op="c", before=None):
    payload = {"op": op, "before": before, "after": {"id": 1, "v": value}}
    if schema is None:
        return payload
    row = {"type": "struct", "fields": [{"type": "int32", "field": "id"}, schema | {"field": "v"}]}
    fields = [row | {"field": "before"}, row | {"field": "after"}]
    return {"schema": {"type": "struct", "fields": fields}, "payload": payload}


@pytest.fixture
def load(path, save, rows):
    """Returns a function that loads events, and returns the value of `v`."""

    def load(*events, format="debezium-json", **arguments):
        file = save("\n".join(map(json.dumps, events)))
        headrace.write_files(path, file, format=format, primary_keys=["id"], **arguments)
        return rows()["v"][0]

    return load


@pytest.fixture
def create(create_keyed):
    return lambda type_: create_keyed("id INT", f"v {type_}")


POINT = {"type": "struct", "fields": [{"type": "bytes", "field": "wkb"}]}
WITH_SCHEMA = [
    ({"type": "int64"}, 2**53 + 1, "BIGINT", 2**53 + 1),
    ({"type": "double"}, "-Infinity", "DOUBLE", float("-inf")),
    ({"type": "string"}, "NULL", "STRING", "NULL"),
    ({"type": "bytes"}, "AP8=", "BYTES", b"\0\xff"),
    ({"type": "bytes"}, "", "BYTES", b""),
    (logical("int32", "time.Date"), -1, "DATE", date(1969, 12, 31)),
    (logical("int32", CONNECT + "Date"), 20455, "DATE", date(2026, 1, 2)),
    (logical("int32", "time.Year"), 2026, "INT", 2026),
    (logical("int32", "time.Time"), 3723456, "TIME(3)", time(1, 2, 3, 456000)),
    (logical("int64", "time.MicroTime"), 86399 * 10**6, "TIME(3)", time(23, 59, 59)),
    (
        logical("int64", "time.Timestamp"),
        -315521754322,
        "TIMESTAMP(3)",
        datetime(1960, 1, 2, 3, 4, 5, 678000),
    ),
    (logical("int64", "time.MicroTimestamp"), 253402300799999999, "TIMESTAMP(6)", datetime.max),
    (
        logical("int64", "time.NanoTimestamp"),
        1000,
        "TIMESTAMP(9)",
        datetime(1970, 1, 1, 0, 0, 0, 1),
    ),
    (
        logical("string", "time.ZonedTimestamp"),
        "2026-01-02T03:04:05+02:00",
        "TIMESTAMP(6) WITH LOCAL TIME ZONE",
        datetime(2026, 1, 2, 1, 4, 5, tzinfo=UTC),
    ),
    (decimal(2, 10), "z8c=", "DECIMAL(10, 2)", Decimal("-123.45")),
    (decimal(2, 10), 1.5, "DECIMAL(10, 2)", Decimal("1.5")),
    (decimal(3, 3), encoded(-128), "DECIMAL(3, 3)", Decimal("-0.128")),
    (decimal(-2, 3), encoded(12), "DECIMAL(5, 0)", 1200),
    (decimal(0, 38), encoded(1 - 10**38), "DECIMAL(38, 0)", 1 - 10**38),
    (decimal(5, 50), encoded(10**49 + 1), "STRING", f"{10**44}.00001"),
    (
        logical("struct", "data.VariableScaleDecimal"),
        {"scale": 1, "value": "Dw=="},
        "STRING",
        "1.5",
    ),
    (logical("bytes", "data.Bits", length="20"), "Awo=", "BYTES", b"\0\x0a\x03"),
    (logical("string", "data.Json"), '{"a": [1, null]}', "STRING", '{"a": [1, null]}'),
    (array(decimal(1, 5)), ["Dw==", None], "ARRAY<DECIMAL(5, 1)>", [Decimal("1.5"), None]),
    (array({"type": "string"}), ['a"\n', ""], "ARRAY<STRING>", ['a"\n', ""]),
    ({"type": "map", "values": {"type": "bytes"}}, {"k": "AQ=="}, None, [("k", b"\1")]),
    (POINT, {"wkb": "AQ=="}, None, {"wkb": b"\1"}),
]


@pytest.mark.parametrize(("schema", "value", "type_", "expected"), WITH_SCHEMA)
def test_a_schema_gives_types_and_encodings(load, types, schema, value, type_, expected):
    assert load(debezium(value, schema)) == expected
    assert type_ in (None, types()["v"])


@pytest.mark.parametrize(
    ("schema", "value", "type_", "expected"),
    [
        (logical("int64", "time.MicroTime"), 1, "STRING", "00:00:00.000001"),
        (logical("int64", "time.MicroTime"), -(10**11), "STRING", "-27:46:40"),
        (logical("bytes", "data.Bits", length="12"), "Awo=", "INT", 0xA03),
        (decimal(2, 10), encoded(150), "DOUBLE", 1.5),
        ({"type": "double"}, 0.5, "FLOAT", 0.5),
        ({"type": "string"}, "-7", "INT", -7),
        (logical("int64", "time.MicroTimestamp"), -9223372036832400000, "STRING", "-infinity"),
        (None, 20455, "DATE", date(2026, 1, 2)),
        (None, [20455], "ARRAY<DATE>", [date(2026, 1, 2)]),
        (None, {"scale": 1, "value": "Dw=="}, "DECIMAL(4, 2)", Decimal("1.5")),
    ],
)
def test_a_table_keeps_its_own_types(create, load, schema, value, type_, expected):
    create(type_)
    assert load(debezium(value, schema)) == expected


@pytest.mark.parametrize(
    ("value", "type_", "stated", "expected"),
    [
        (1000, "TIMESTAMP(6)", "Timestamp", datetime(1970, 1, 1, 0, 0, 1)),
        (1000, "TIMESTAMP(6)", "MicroTimestamp", datetime(1970, 1, 1, 0, 0, 0, 1000)),
        (1000, "TIME(3)", "Time", time(0, 0, 1)),
        ("1234", "DECIMAL(10, 2)", "string", 1234),
        ("1234", "DECIMAL(10, 2)", "Decimal(1)", Decimal("-265882.4")),
        ("cafe", "BYTES", "hex", b"\xca\xfe"),
        ("cafe", "BYTES", "bytes", b"q\xa7\xde"),
        (["AQ=="], "ARRAY<BYTES>", "bytes[]", [b"\1"]),
    ],
)
def test_without_a_schema_no_encoding_is_guessed(create, load, value, type_, stated, expected):
    create(type_)
    with pytest.raises(headrace.InvalidDataError, match=r"column 'v': .* `source_types`"):
        load(debezium(value))
    assert load(debezium(value), source_types={"v": stated}) == expected


@pytest.mark.parametrize(
    ("stated", "value", "expected"),
    [("Json", '{"a": [1]}', {"a": [1]}), ("string", "[1]", "[1]"), ("Decimal(1)", "Dw==", 1.5)],
)
def test_a_string_for_a_variant_needs_its_source_type(create, load, stated, value, expected):
    create("VARIANT")
    with pytest.raises(headrace.InvalidDataError, match="may be JSON or text"):
        load(debezium(value))
    stored = load(debezium(value), source_types={"v": stated})
    assert headrace.GenericVariant.from_arrow_struct(stored).to_python() == expected


def test_a_time_zone_places_the_wall_clocks_of_events(load):
    noon = datetime(1970, 1, 1, 4, tzinfo=UTC)
    event = debezium(12 * 3_600_000, logical("int64", "time.Timestamp"))
    assert load(event, time_zone="Asia/Shanghai") == noon
    event = {"type": "INSERT", "data": [{"id": "1", "v": "1970-01-01 13:00:00"}]}
    assert load(event, format="canal-json", time_zone="Asia/Tokyo") == noon


def test_a_new_table_without_a_schema_keeps_values_as_they_are(load):
    with pytest.warns(match="no schema.*: id, v;"):
        assert load(debezium("2026-01-02")) == "2026-01-02"


@pytest.mark.parametrize(
    ("schema", "value", "type_", "message"),
    [
        (logical("int64", "time.MicroTime"), 1, "TIME(3)", "not a value of TIME"),
        (logical("int64", "time.MicroTimestamp"), 1, "TIMESTAMP(3)", "not a value of TIMESTAMP"),
        (logical("int32", "time.Date"), 20455, "INT", "not a value of INT"),
        (decimal(2, 10), encoded(155), "DECIMAL(10, 1)", "not a value of DECIMAL"),
        (decimal(2, 10), "12.0", "DECIMAL(10, 2)", "not base64"),
        (decimal(1001, 10), "AQ==", "STRING", "a scale up to 1000"),
        (decimal(0, 10), encoded(256**1000), "STRING", "at most 1000 bytes"),
        ({"type": "bytes"}, "AQ==", "STRING", "bytes are not a value of STRING"),
        ({"type": "string"}, "cafe", "BYTES", "is not bytes"),
        ({"type": "string"}, "null", "INT", "not a value of INT"),
        ({"type": "string"}, "007", "INT", "not a value of INT"),
        ({"type": "string"}, "", "INT", "not a value of INT"),
        ({"type": "double"}, 0.123456789012, "FLOAT", "not a value of FLOAT"),
        (logical("int32", "time.Date"), -2147472692, "DATE", "a finite date"),
        (logical("int64", "time.MicroTimestamp"), 9223372036825200000, "TIMESTAMP", "'infinity'"),
    ],
)
def test_no_value_is_bent(create, load, schema, value, type_, message):
    create(type_)
    with pytest.raises(headrace.InvalidDataError, match=f"line 1: column 'v': .*{message}"):
        load(debezium(value, schema))


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "string"}, UNAVAILABLE),
        ({"type": "string"}, json.dumps({UNAVAILABLE: UNAVAILABLE}, separators=",:")),
        ({"type": "bytes"}, base64.b64encode(UNAVAILABLE.encode()).decode()),
        (array({"type": "string"}), [UNAVAILABLE]),
        (
            array({"type": "string"}),
            [str(uuid.UUID(bytes=md5(UNAVAILABLE.encode()).digest(), version=3))],
        ),
        (array({"type": "int32"}), list(UNAVAILABLE.encode())),
        (array({"type": "double"}), None),
        (array(decimal(1, 5)), None),
        (POINT, None),
        (logical("bytes", "data.Bits", length=str(2**31 - 1)), None),
    ],
)
def test_a_value_that_postgresql_did_not_log_is_refused(load, schema, value):
    with pytest.raises(headrace.InvalidDataError, match=r"column 'v': .* REPLICA IDENTITY FULL"):
        load(debezium(value, schema, "u"))


def test_beside_the_old_row_a_null_is_a_null(load):
    assert load(debezium(None, array({"type": "double"}), "u", {"id": 1, "v": [1.5]})) is None


@pytest.mark.parametrize(
    ("mysql_type", "value", "type_", "expected"),
    [
        ("tinyint(1)", "2", "TINYINT", 2),
        ("INT UNSIGNED", "4294967295", "BIGINT", 2**32 - 1),
        ("bigint(20) unsigned zerofill", str(2**64 - 1), "DECIMAL(20, 0)", 2**64 - 1),
        ("decimal(8,3)", "1.250", "DECIMAL(8, 3)", Decimal("1.25")),
        ("decimal(65,3)", "1.250", "STRING", "1.250"),
        ("double", "1.0E-5", "DOUBLE", 1e-5),
        ("bit(12)", "2563", "BIGINT", 2563),
        (
            "datetime(3)",
            "2026-01-02 03:04:05.6",
            "TIMESTAMP(6)",
            datetime(2026, 1, 2, 3, 4, 5, 600000),
        ),
        ("time", "10:13:23", "TIME(3)", time(10, 13, 23)),
        ("varchar(10)", "2026-01-02", "STRING", "2026-01-02"),
        ("blob", "\0\xff", "BYTES", b"\0\xff"),
        ("enum('a','it''s, (b)')", "2", "STRING", "it's, (b)"),
        ("set('a','b','c')", "5", "STRING", "a,c"),
    ],
)
def test_canal_gives_the_types_of_mysql(load, types, mysql_type, value, type_, expected):
    event = {"type": "INSERT", "data": [{"id": "1", "v": value}]}
    event["mysqlType"] = {"id": "int", "v": mysql_type}
    assert load(event, format="canal-json") == expected
    assert types()["v"] == type_


def test_a_zero_date_is_null_only_if_that_is_said(load):
    event = {"type": "INSERT", "data": [{"id": "1", "v": "0000-00-00"}], "mysqlType": {"v": "date"}}
    with pytest.raises(headrace.InvalidDataError, match="'0000-00-00' is not a value of DATE"):
        load(event, format="canal-json")
    assert load(event, format="canal-json", null="0000-00-00") is None
