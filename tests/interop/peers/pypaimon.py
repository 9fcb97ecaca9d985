"""pypaimon, which runs in an environment of its own because it pins an older pyarrow."""

from pathlib import Path

import pyarrow as pa

from ..disk import latest_schema
from ..rows import from_arrow, to_arrow
from ..samples import NESTED, SCALARS, VECTORS
from ..schemas import not_null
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

    def create(self, table, schema):
        self._call("create", table, schema=schema)

    def write(self, table, rows):
        data = to_arrow(rows, latest_schema(table))
        with pa.ipc.new_stream(self._exchange, data.schema) as stream:
            stream.write(data)
        self._call("write", table, source=self._exchange)

    def read(self, table):
        self._call("read", table, sink=self._exchange)
        with pa.OSFile(self._exchange) as file:
            return from_arrow(pa.ipc.open_stream(file).read_all())
