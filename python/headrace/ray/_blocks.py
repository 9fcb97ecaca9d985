"""Ray's blocks as Arrow tables that a writer can take at their word."""

from __future__ import annotations

import pyarrow as pa
from ray.data.block import Block, BlockAccessor

from .._errors import InvalidDataError
from .._input_reader import with_sizes_checked

_PICKLES = "ray.data.arrow_pickled_object"


def rows_of(block: Block) -> pa.Table:
    """Refuses the Python objects that Ray keeps as pickles, which would pass for bytes."""
    rows = BlockAccessor.for_block(block).to_arrow()
    for field in rows.schema:
        if _has_pickles(field.type):
            raise InvalidDataError(
                f"column {field.name!r} holds Python objects that have no Arrow type; give a blob "
                "as its bytes, or as BlobDescriptor.serialize() with 'headrace.blob-sources' among "
                "the catalog's options"
            )
    return with_sizes_checked(rows)


def _has_pickles(column_type: pa.DataType) -> bool:
    if isinstance(column_type, pa.BaseExtensionType):
        return column_type.extension_name == _PICKLES or _has_pickles(column_type.storage_type)
    return any(_has_pickles(column_type.field(i).type) for i in range(column_type.num_fields))


def without_views(rows: pa.Table) -> pa.Table:
    """pyarrow cannot `take` from string and binary views."""
    schema = pa.schema(map(_field_without_views, rows.schema))
    return rows if schema == rows.schema else rows.cast(schema)


def _field_without_views(field: pa.Field) -> pa.Field:
    old = field.type
    if pa.types.is_string_view(old):
        return field.with_type(pa.large_string())
    if pa.types.is_binary_view(old):
        return field.with_type(pa.large_binary())
    children = [_field_without_views(old.field(i)) for i in range(old.num_fields)]
    if all(child == old.field(i) for i, child in enumerate(children)):
        return field
    if pa.types.is_struct(old):
        return field.with_type(pa.struct(children))
    if pa.types.is_map(old):
        return field.with_type(pa.map_(*children[0].type))
    return field.with_type(pa.large_list(children[0]))
