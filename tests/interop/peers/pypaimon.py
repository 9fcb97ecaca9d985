"""pypaimon, which runs in an environment of its own because it pins an older pyarrow."""

from pathlib import Path

import pyarrow as pa

from ..disk import latest_schema
from ..formats import holds
from ..rows import from_arrow, read_by_projection, to_arrow
from ..samples import NESTED, SCALARS, VECTORS
from ..schemas import children, contains, is_nullable, not_null, project, root, ticks_per_second
from .process import OracleProcess, peers_directory, require


class Pypaimon(OracleProcess):
    def __init__(self, scratch):
        home = peers_directory() / "pypaimon"
        require((home / ".built").exists(), "pypaimon")
        script = Path(__file__).with_name("pypaimon_oracle.py")
        # Isolated, or the script would import this module in place of the package.
        super().__init__([home / "bin/python", "-I", script], scratch)
        self._exchange = str(scratch / "rows.arrows")
        # pypaimon has no MULTISET, and cannot read the null vectors that it writes.
        self.every_type = SCALARS | NESTED | {name: not_null(t) for name, t in VECTORS.items()}
        del self.every_type["multiset"]

    def reads(self, format_, type_):
        return holds(format_, type_) and not contains(type_, lambda t: _misreads(format_, t))

    def writes(self, format_, type_):
        return self.reads(format_, type_) and not contains(type_, lambda t: _refuses(format_, t))

    def nearest_time(self, format_, type_, ticks):
        """It reads every ORC timestamp as nanoseconds, which wrap before 1677 and after 2262."""
        if (format_, root(type_)) != ("orc", "TIMESTAMP"):
            return ticks
        limit = 9 * 10**9 * ticks_per_second(type_)
        return min(max(ticks, -limit), limit)

    def create(self, table, schema):
        self._call("create", table, schema=schema)

    def write(self, table, rows, schema=None):
        """A `CatalogTable` needs its `schema`, since it names no directory to read that from."""
        self._send("write", table, rows, schema or latest_schema(table))

    def write_columns(self, table, rows):
        self._send("write", table, rows, project(latest_schema(table), rows[0]), partial=True)

    def update(self, table, rows):
        self._send("update", table, rows, project(latest_schema(table), rows[0]))

    def create_multimodal(self, table, rows, schema):
        """Makes a table of the rows with `pypaimon.multimodal`, which chooses its options."""
        self._send("create_multimodal", table, rows, schema)

    def delete(self, table, column, values):
        self._call("delete", table, column=column, values=values)

    def read(self, table, *, columns=None, row_ids=None, where=None, options=None, storage=None):
        """Of the operators in `where`, it knows "=", ">", "is null" and "is not null"."""
        selection = {"columns": columns, "row_ids": row_ids, "where": where, "storage": storage}
        self._call("read", table, sink=self._exchange, options=options or {}, **selection)
        with pa.OSFile(self._exchange) as file:
            return from_arrow(pa.ipc.open_stream(file).read_all())

    def read_keys(self, table, column, keys):
        return read_by_projection(self, table, column, keys)

    def _send(self, command, table, rows, schema, **arguments):
        data = to_arrow(rows, schema)
        with pa.ipc.new_stream(self._exchange, data.schema) as stream:
            stream.write(data)
        self._call(command, table, source=self._exchange, **arguments)


def _misreads(format_, type_):
    """Tells whether pypaimon fails on the type in its own files or in Java's."""
    match format_, root(type_):
        case _, "MULTISET":
            return True
        case "parquet", "VECTOR":
            return is_nullable(type_)
        case "parquet", "ROW":  # A null ROW makes the vectors in it null.
            return is_nullable(type_) and contains(type_, lambda inner: root(inner) == "VECTOR")
        case "orc", "CHAR":  # It keeps the padding.
            return True
        case "orc", "ROW":
            return not all(map(is_nullable, children(type_)))
        case _:
            return False


def _refuses(format_, type_):
    match format_, root(type_):
        case "orc", _:
            return "TIME" in map(root, children(type_))
        case "avro", "MAP":
            return True
        case "avro", "ARRAY":
            return is_nullable(type_["element"])
        case _:
            return False
