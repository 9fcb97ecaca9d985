"""What frames and rows may have for a VARIANT column."""

import datetime as dt
import json
from collections import namedtuple
from dataclasses import dataclass
from types import MappingProxyType

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace
from headrace import GenericVariant, InvalidDataError

VARIANT = {"v": "VARIANT"}


def texts(path):
    variants = GenericVariant.from_arrow_array(headrace.open_table(path).to_arrow()["v"])
    return [variant and variant.to_json() for variant in variants]


@dataclass
class Point:
    x: int
    y: int


ENCODED = GenericVariant.from_python({"a": 1})
VALUE, METADATA = ENCODED.value(), ENCODED.metadata()

CELLS = [
    ({"b": [1, None], "a": "x"}, '{"a":"x","b":[1,null]}'),
    ({}, "{}"),
    (["1"], '["1"]'),
    (0, "0"),
    (dt.date(2026, 1, 2), '"2026-01-02"'),
    (np.arange(2), "[0,1]"),
    ('{"a": 1}', '{"a":1}'),
    ("null", "null"),
    (GenericVariant.from_python("1"), '"1"'),
    ({"value": 1, "metadata": 2}, '{"metadata":2,"value":1}'),
    ({"value": bytearray(VALUE), "metadata": memoryview(METADATA)}, '{"a":1}'),
    (MappingProxyType({"value": VALUE, "metadata": METADATA}), '{"a":1}'),
    (namedtuple("Parts", "metadata value")(METADATA, VALUE), '{"a":1}'),
    ((VALUE, METADATA), '{"a":1}'),
    ([VALUE, METADATA], '{"a":1}'),
    ((b"a", b"b"), '["YQ==","Yg=="]'),
    ([namedtuple("Size", "w h")(1, 2)], '[{"h":2,"w":1}]'),
    (np.array([(1, 2)], [("w", "i4"), ("h", "i4")]), '[{"h":2,"w":1}]'),
    (None, None),
    (pd.NA, None),
]


@pytest.mark.parametrize("frame", [dict, pd.DataFrame])
def test_objects_go_into_a_new_column_and_an_existing_one(path, frame):
    data = frame({"v": [cell for cell, _ in CELLS]})
    headrace.write(path, data, column_types=VARIANT)
    headrace.write(path, data)
    assert texts(path) == [text for _, text in CELLS] * 2


def test_rows_take_the_same_objects(path):
    headrace.write(path, {"v": []}, column_types=VARIANT)
    with headrace.open_table(path).transaction() as tx:
        for cell, _ in CELLS:
            tx.write_row([cell])
            with pytest.raises(InvalidDataError, match="column 'v': the keys in a VARIANT"):
                tx.write_row({"v": [{1: 2}]})
            tx.write_row({"v": cell})
    assert texts(path) == [text for _, text in CELLS for _ in range(2)]


@pytest.mark.parametrize(
    "column",
    [
        list,
        np.array,
        lambda cells: pd.Series(cells, dtype=object),
        lambda cells: pd.Series(cells, dtype="string"),
        lambda cells: pd.Series(cells, dtype="category"),
        pl.Series,
        pa.array,
        lambda cells: pa.array(cells, pa.json_()),
        lambda cells: pa.array(cells).dictionary_encode(),
    ],
)
def test_text_is_json_in_every_kind_of_column(path, column):
    cells = ['{"a":1.50}', '"1"', "1", "null", None]
    headrace.write(path, {"v": column(cells)}, column_types=VARIANT)
    with pytest.raises(InvalidDataError, match=r"column 'v'.* row 1.*not valid JSON.*'hello'"):
        headrace.write(path, {"v": column(["1", "hello"])})
    assert texts(path) == cells


def test_rows_in_a_list_may_have_variants_of_any_shape(path):
    rows = [{"id": 1, "v": {"a": Point(1, 2)}}, {"id": 2, "v": [True]}, {"id": 3}]
    headrace.write(path, iter(rows), column_types=VARIANT)
    assert texts(path) == ['{"a":{"x":1,"y":2}}', "[true]", None]


def test_pandas_numbers_are_values_and_its_nan_is_null(path):
    headrace.write(path, pd.DataFrame({"v": [1.5, None]}), column_types=VARIANT)
    headrace.write(path, pd.DataFrame({"v": pd.array([2**62 + 1, None])}))
    assert texts(path) == ["1.5", None, str(2**62 + 1), None]


def test_arrays_of_numpy_are_no_tensors_in_a_variant_column(path):
    for column in (np.arange(2).reshape(1, 1, 2), [np.arange(2).reshape(1, 2)]):
        headrace.write(path, {"v": column}, column_types=VARIANT)
    assert texts(path) == ["[[0,1]]"] * 2


def test_generic_variants_make_a_variant_column(path):
    headrace.write(path, pd.DataFrame({"v": [np.nan, GenericVariant.from_python(None)]}))
    assert str(headrace.open_table(path).fields[0].type) == "VARIANT"
    assert texts(path) == [None, "null"]


@pytest.mark.parametrize("as_read", [False, True])
def test_a_column_that_starts_with_a_variant_is_one_in_later_frames(path, as_read):
    frames = [pd.DataFrame({"v": [v]}) for v in (None, ENCODED, {"b": 2}, "3", 4, ENCODED)]
    if as_read:
        frames[1] = pa.table({"v": GenericVariant.to_arrow_array([ENCODED])})
    headrace.write(path, iter(frames))
    assert texts(path) == [None, '{"a":1}', '{"b":2}', "3", "4", '{"a":1}']


@pytest.mark.parametrize(
    "frames",
    [
        [pd.DataFrame({"v": [{"b": 2}]}), pd.DataFrame({"v": [ENCODED]})],
        [
            pd.DataFrame({"v": [{"b": 2}]}),
            pa.table({"v": GenericVariant.to_arrow_array([ENCODED])}),
        ],
        [pd.DataFrame({"v": [ENCODED]}), pa.table({"v": [{"b": 2}]})],
    ],
)
def test_the_bytes_of_a_variant_never_become_fields_of_a_row(path, frames):
    with pytest.raises(InvalidDataError, match="column 'v'"):
        headrace.write(path, iter(frames))
    assert not path.exists()


def test_a_key_that_is_there_twice_is_refused(path):
    with pytest.raises(InvalidDataError, match="has a key twice"):
        headrace.write(path, {"v": [pd.Series([1, 2], ["a", "a"])]}, column_types=VARIANT)


def test_the_columns_of_a_shredded_file_are_not_taken_for_an_object(path):
    options = {"variant.inferShreddingSchema": "true"}
    headrace.write(path, {"v": [{"a": 1}]}, column_types=VARIANT, options=options)
    [file] = path.rglob("*.parquet")
    with pytest.raises(InvalidDataError, match="shredded variant"):
        headrace.write(path, pq.read_table(file).to_pydict())
    assert texts(path) == ['{"a":1}']


def test_what_was_read_is_written_as_it_was(path):
    headrace.write(path, {"v": [{"a": b"x"}, None]}, column_types=VARIANT)
    read = headrace.open_table(path).to_arrow()
    for again in (read.to_pandas(), read.to_pydict(), pl.DataFrame(read)):
        headrace.write(path, again)
    assert texts(path) == ['{"a":"eA=="}', None] * 4


def test_variants_inside_other_types(path):
    types = {"v": "ROW<n INT, one VARIANT, many ARRAY<VARIANT>, named MAP<STRING, VARIANT>>"}
    cell = {"n": 1, "one": {"a": 1}, "many": [[2], "3", None], "named": {"k": {"b": 4}}}
    headrace.write(path, {"v": [cell, None]}, column_types=types)
    table = headrace.open_table(path)
    with table.transaction() as tx:
        tx.write_row([cell])

    def parts(value):
        return GenericVariant.to_arrow_array([GenericVariant.from_python(value)])[0].as_py()

    stored = {"n": 1, "one": parts({"a": 1}), "many": [parts([2]), parts(3), None]}
    stored["named"] = [("k", parts({"b": 4}))]
    assert table.to_arrow()["v"].to_pylist() == [stored, None, stored]


def test_an_update_takes_an_object(path):
    headrace.write(path, {"id": [1, 2], "v": [1, 2]}, column_types=VARIANT, primary_keys=["id"])
    headrace.open_table(path).update({"v": {"a": [1]}}, where="id = 2")
    assert texts(path) == ["1", '{"a":[1]}']


def test_an_object_that_does_not_fit_is_named_with_its_row(path):
    with pytest.raises(InvalidDataError, match=r"column 'v'.* row 2.*cannot hold the set \{1\}"):
        headrace.write(path, {"v": [1, None, {"a": {1}}]}, column_types=VARIANT)
    assert not path.exists()


def test_duckdb_decodes_our_variants(path):
    wide = {f"{mark}{n}": n for mark in "a\uff01😀" for n in range(100)}
    documents = [wide, {"a": [1, 2**40, "x" * 70_000, None, {"b": True}], "": 1e-7}, "text", []]
    column = [GenericVariant.from_python(document) for document in documents]
    headrace.write(path, {"v": column})
    query = "SELECT variant_bytes_to_variant(v.metadata || v.value)::JSON FROM files"
    files = headrace.open_table(path).to_arrow()
    rows = duckdb.connect().register("files", files).sql(query).fetchall()
    assert [json.loads(text) for (text,) in rows] == documents


def test_duckdbs_variants_make_a_variant_column_that_we_decode(path):
    query = """SELECT {'t': TIME '12:30:00', 'ns': TIMESTAMP_NS '2026-01-02 03:04:05.000000006',
        'd': 1.50, 'f': 0.1::FLOAT, 'u': UUID '00112233-4455-6677-8899-aabbccddeeff',
        'l': [1, NULL], 'b': 'a'::BLOB}::VARIANT AS v UNION ALL SELECT NULL"""
    headrace.write(path, duckdb.sql(query))
    assert str(headrace.open_table(path).fields[0].type) == "VARIANT"
    assert texts(path) == [
        '{"b":"YQ==","d":1.50,"f":0.1,"l":[1,null],"ns":"2026-01-02T03:04:05.000000006",'
        '"t":"12:30:00","u":"00112233-4455-6677-8899-aabbccddeeff"}',
        None,
    ]
