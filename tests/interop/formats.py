"""The types and values that each file format holds."""

from .schemas import (
    children,
    contains,
    define,
    is_nullable,
    parameters,
    replace_scalars,
    root,
    spelling,
    ticks_per_second,
)

FORMATS = ("parquet", "orc", "avro", "lance", "vortex")
JAVA_FORMATS = FORMATS[:3]  # Java's modules for the others are not published.

LAST_VORTEX_SECOND = 253_402_207_200  # 9999-12-30 22:00:00


def holds(format_, type_):
    return not contains(type_, lambda inner: _is_refused(format_, inner))


def define_in(format_, columns, partition_keys=(), options=None):
    """Returns the schema of a table in that format, with those of `columns` that it holds."""
    # This is what Headrace sets in a new ORC table. Java's default has tests of its own.
    own = {"orc.timestamp-ltz.legacy.type": "false"} if format_ == "orc" else {}
    held = {name: type_ for name, type_ in columns.items() if holds(format_, type_)}
    return define(held, partition_keys, {"file.format": format_} | own | (options or {}))


def storable(schema, rows, *peers):
    """Returns the rows, with those times moved that the format or a peer cannot keep."""
    format_ = schema["options"]["file.format"]

    def move(value, type_):
        if root(type_) not in ("DATE", "TIMESTAMP"):
            return value
        for peer in peers:
            value = peer.nearest_time(format_, type_, value)
        if root(type_) == "DATE":
            return value
        second = ticks_per_second(type_)
        if format_ == "orc" and -second < value < 0:
            return value - second
        return min(value, LAST_VORTEX_SECOND * second) if format_ == "vortex" else value

    return [replace_scalars(row, schema | {"type": "ROW"}, move) for row in rows]


def is_zoned(type_):
    return "ZONE" in spelling(type_)


def _is_refused(format_, type_):
    kind = root(type_)
    match format_:
        case "orc":
            return kind in ("VARIANT", "VECTOR")
        case "avro":
            return kind == "VARIANT" or (kind == "TIMESTAMP" and parameters(type_)[0] > 6)
        case "lance":
            # A nullable ROW is accepted, but not its nulls.
            return (
                kind in ("MAP", "MULTISET", "VARIANT") or is_zoned(type_) or _is_nullable_row(type_)
            )
        case "vortex":
            wraps_a_row = kind == "ROW" and list(map(_is_nullable_row, children(type_))) == [True]
            return kind in ("MAP", "MULTISET", "VARIANT") or wraps_a_row
        case _:
            return False


def _is_nullable_row(type_):
    return root(type_) == "ROW" and is_nullable(type_)
