"""Java Paimon, through the program in ../java."""

import shutil

from ..samples import NESTED, SCALARS, VECTORS
from .process import OracleProcess, peers_directory, require

VERSIONS = ("2.1.0", "1.4.2")  # Also listed in setup-peers.


class Java(OracleProcess):
    def __init__(self, version, scratch):
        home = peers_directory() / f"java-{version}"
        require(shutil.which("java"), "java", "install a JDK, 17 or later")
        require((home / "classes/.built").exists(), f"The oracle for Java Paimon {version}")
        command = [
            "java",
            "-Duser.timezone=America/St_Johns",  # Far from UTC, so that zone mistakes show.
            f"-Djava.io.tmpdir={scratch}",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            f"{home}/classes:{home}/lib/*",
            "Oracle",
        ]
        super().__init__(command, scratch)
        self.has_vectors = self.orders_bytes_unsigned = not version.startswith("1.")
        self.every_type = SCALARS | NESTED | (VECTORS if self.has_vectors else {})

    def create(self, table, schema):
        self._call("create", table, schema=schema)

    def alter(self, table, *changes):
        """Applies changes, in which "a.b" is a field of a ROW column.

        They are ("add", column, type), ("rename", column, name), ("drop", column) and
        ("set", option, value).
        """
        self._call("alter", table, changes=changes)

    def write(self, table, rows):
        self._call("write", table, rows=rows)

    def compact(self, table):
        self._call("compact", table)

    def read(self, table, *, columns=None, snapshot_id=None, where=None, exact=True, options=None):
        """Reads rows; `where` is (column, operator, literal).

        Unless `exact`, the filter only skips partitions, buckets, files, row groups and pages.
        """
        options = dict(options or {})
        if snapshot_id is not None:
            options["scan.snapshot-id"] = str(snapshot_id)
        return self._call("read", table, columns=columns, where=where, exact=exact, options=options)

    def files(self, table):
        """Describes the live data files; Metadata.java lists the keys."""
        return self._call("files", table)

    def manifests(self, table):
        """Describes the entries of the latest manifest lists; Metadata.java lists the keys."""
        return self._call("manifests", table)
