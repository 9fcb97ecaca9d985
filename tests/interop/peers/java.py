"""Java Paimon, through the program in ../java."""

import shutil
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from ..disk import latest_schema
from ..formats import holds, is_zoned
from ..samples import NESTED, SCALARS, VECTORS
from ..schemas import contains, root, ticks_per_second
from .process import OracleProcess, peers_directory, require

VERSIONS = ("2.1.0", "1.4.2")  # Also listed in setup-peers.
ZONE = "America/St_Johns"  # Far from UTC, so that zone mistakes show.

_YEAR_1600 = -11_676_096_000


def store_clients():
    """Returns the entry of a class path that has Java's clients for S3 and Azure."""
    clients = peers_directory() / "store-clients"
    require((clients / ".built").exists(), "Java's clients for S3 and Azure")
    return clients / "*"


def is_skipped(wall_clock_seconds, zone):
    """Tells whether the zone's clocks jumped over that time."""
    time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=wall_clock_seconds)
    before, after = (time.replace(tzinfo=ZoneInfo(zone), fold=f).utcoffset() for f in (0, 1))
    return before < after


def _fails_in_version_1(format_, type_):
    """Tells whether Paimon 1.4 fails on the type in its own files."""
    match format_, root(type_):
        case _, "VECTOR":
            return True
        case "avro", "MULTISET":
            return root(type_["element"]) not in ("CHAR", "VARCHAR", "STRING")
        case "parquet", "MULTISET" | "MAP":
            return root(type_.get("key") or type_["element"]) == "DECIMAL"
        case _:
            return False


class Java(OracleProcess):
    def __init__(self, version, scratch, zone=ZONE, class_path=(), jvm_flags=()):
        """`class_path` adds the jars that a catalog needs."""
        home = peers_directory() / f"java-{version}"
        require(shutil.which("java"), "java", "install a JDK, 17 or later")
        require((home / "classes/.built").exists(), f"The oracle for Java Paimon {version}")
        command = [
            "java",
            f"-Duser.timezone={zone}",
            f"-Djava.io.tmpdir={scratch}",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            *jvm_flags,
            "-cp",
            ":".join(map(str, [home / "classes", home / "lib/*", *class_path])),
            "Oracle",
        ]
        super().__init__(command, scratch)
        self.zone = zone
        self.version = version
        self.is_version_1 = version.startswith("1.")
        self.has_vectors = self.orders_bytes_unsigned = not self.is_version_1
        self.every_type = SCALARS | NESTED | (VECTORS if self.has_vectors else {})

    def reads(self, format_, type_):
        broken = self.is_version_1 and contains(type_, lambda t: _fails_in_version_1(format_, t))
        return holds(format_, type_) and not broken

    def nearest_time(self, format_, type_, ticks):
        """In ORC, Java takes wall clocks through its own zone and the Julian calendar.

        So do its filters with dates, even in its own files.
        """
        if format_ != "orc" or is_zoned(type_):
            return ticks
        if root(type_) == "DATE":
            return max(ticks, _YEAR_1600 // 86_400)
        second = ticks_per_second(type_)
        ticks = max(ticks, _YEAR_1600 * second)
        return ticks - 86_400 * second * is_skipped(ticks // second, self.zone)

    def create(self, table, schema):
        self._call("create", table, schema=schema)

    def alter(self, table, *changes):
        """Applies changes, in which "a.b" is a field of a ROW column.

        They are ("add", column, type), ("rename", column, name), ("drop", column),
        ("type", column, type), ("nullable", column, bool), ("comment", column, text),
        ("default", column, text), ("first", column), ("after", column, other),
        ("set", option, value) and ("unset", option).
        """
        self._call("alter", table, changes=changes)

    def write(self, table, rows):
        self._call("write", table, rows=rows)

    def write_each(self, table, rows):
        """Commits each row by itself, through one handle."""
        self._call("write_each", table, rows=rows)

    def ask_catalog(self, table, call, **arguments):
        """Makes one of the calls in Catalogs.java, about a `CatalogTable` or its database."""
        return self._call("catalog", table, call=call, **arguments)

    def write_changes(self, table, changes):
        """Unlike `write`, it compacts as the table's options say."""
        is_write_only = latest_schema(table)["options"].get("write-only") == "true"
        self._call("write", table, rows=changes, compacts=not is_write_only)

    def write_columns(self, table, rows):
        self._call("write", table, rows=rows, columns=list(rows[0]))

    def prepare(self, table, rows, compacts=False):
        """Returns the version of its commit messages, and their bytes."""
        prepared = self._call("prepare", table, rows=rows, compacts=compacts)
        return prepared["version"], prepared["messages"]

    def commit(self, table, version, messages):
        self._call("commit", table, version=version, messages=messages)

    def compact(self, table):
        self._call("compact", table)

    def read(
        self,
        table,
        *,
        columns=None,
        snapshot_id=None,
        row_ids=None,
        where=None,
        exact=True,
        options=None,
    ):
        """Reads rows; `where` is (column, operator, literal...).

        Unless `exact`, the filter only skips partitions, buckets, files, row groups and pages.
        """
        options = dict(options or {})
        if snapshot_id is not None:
            options["scan.snapshot-id"] = str(snapshot_id)
        return self._call(
            "read",
            table,
            columns=columns,
            row_ids=row_ids,
            where=where,
            exact=exact,
            options=options,
        )

    def read_keys(self, table, column, keys):
        """Reads only those keys of a shredded map. A row has `id`, and their `values` in a list."""
        rows = self._call("read", table, columns=["id", column], keys=keys, exact=False, options={})
        absent = dict.fromkeys(keys)
        return [{"id": row["id"], "values": [*(row[column] or absent).values()]} for row in rows]

    def stream(self, table):
        """Returns the changes that a streaming job gets, from the first snapshot on."""
        return self._call("stream", table)

    def postponed(self, table):
        """Returns the changes that wait in postponed buckets, in the order of their replay."""
        return self._call("postponed", table)

    def create_tag(self, table, name, snapshot_id, seconds_retained=None):
        self._call("create_tag", table, name=name, snapshot=snapshot_id, seconds=seconds_retained)

    def delete_tag(self, table, name):
        self._call("delete_tag", table, name=name)

    def tags(self, table):
        """Describes each tag by name; References.java lists the keys."""
        return self._call("tags", table)

    def create_branch(self, table, name, tag=None):
        """Creates a branch, empty or from a tag, and returns what stands for it as a `table`."""
        self._call("create_branch", table, name=name, tag=tag)
        return table.with_name(f"{table.name}$branch_{name}")

    def fast_forward(self, table, branch_name):
        self._call("fast_forward", table, name=branch_name)

    def set_consumer(self, table, name, next_snapshot_id):
        self._call("set_consumer", table, name=name, snapshot=next_snapshot_id)

    def last_identifier(self, table, commit_user):
        return self._call("last_identifier", table, user=commit_user)

    def expire_snapshots(self, table):
        """Deletes all snapshots but the latest, and the files that only they need."""
        self._call("expire", table)

    def roll_back(self, table, snapshot_id):
        self._call("roll_back", table, snapshot=snapshot_id)

    def reassign_row_ids(self, table):
        """Makes the ids of each partition consecutive, and returns whether any has changed."""
        return self._call("reassign_row_ids", table)

    def checkpoint(self, table, rows):
        """Commits rows by a streaming job, whose writer stays open until `stop_job`."""
        self._call("checkpoint", table, rows=rows)

    def stop_job(self, table, drains=False):
        self._call("stop_job", table, drains=drains)

    def files(self, table):
        """Describes the live data files; Metadata.java lists the keys."""
        return self._call("files", table)

    def indexes(self, table):
        """Describes the entries of the index manifest; Metadata.java lists the keys."""
        return self._call("indexes", table)

    def manifests(self, table):
        """Describes the entries of the latest manifest lists; Metadata.java lists the keys."""
        return self._call("manifests", table)

    def blob_packs(self, reference_file):
        """Returns the packs that a data file's `.blobref` file names."""
        return self._call("blob_packs", "", file=str(reference_file))

    def options(self):
        """Describes each table option of this release; OptionKeys.java lists the keys."""
        return self._call("options", "")

    def entropy(self, file_name):
        """Returns the directories that the strategy entropy-inject puts above that file."""
        return self._call("entropy", "", name=file_name)
