"""Rows as plain Python values, the form in which the tests compare all implementations.

A row is a dict. Dates, times and timestamps are the integers that Arrow stores, so no precision or
zone is lost on the way. A map is a list of {"key": ..., "value": ...}.
"""

import pyarrow as pa

from .schemas import arrow_schema


def numbered(column, values, start=0):
    """Returns a row for each value, with ids that count from `start`."""
    return [{"id": id_, column: value} for id_, value in enumerate(values, start)]


def only(rows, columns):
    return [{name: row[name] for name in columns} for row in rows]


def read_by_projection(reader, table, column, keys):
    """Does what `Java.read_keys` does, for a reader whose projections can name keys."""
    rows = reader.read(table, columns=["id", *(f"{column}[{key!r}]" for key in keys)])
    return [{"id": id_, "values": values} for id_, *values in map(dict.values, rows)]


def to_arrow(rows, schema):
    return pa.Table.from_pylist(rows, arrow_schema(schema))


def from_arrow(table):
    table.validate(full=True)
    columns = [
        [value for chunk in column.chunks for value in _to_plain(chunk)] for column in table.columns
    ]
    names = table.column_names
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def _to_plain(array):
    return array.view(_storage_type(array.type)).to_pylist()


def _storage_type(type_):
    if pa.types.is_temporal(type_):
        return pa.int64() if type_.bit_width == 64 else pa.int32()
    if pa.types.is_fixed_size_list(type_):
        return pa.list_(_storage_type(type_.value_type), type_.list_size)
    if pa.types.is_list(type_) or pa.types.is_map(type_):
        return pa.list_(_storage_type(type_.field(0).type))
    if pa.types.is_struct(type_):
        return pa.struct((field.name, _storage_type(field.type)) for field in type_)
    return type_
