"""Copies a table of PostgreSQL and then follows it, exactly once however often it is killed.

docs/mirroring.md says how to create the two tables.
"""

import io
import time

import psycopg2.extras

import headrace
from headrace import GenericRow, RowKind

DSN, PATH = "dbname=shop", "warehouse/shop.db/orders"
table = headrace.open_table(PATH)
source = psycopg2.connect(DSN)
sql = source.cursor()

# The copy is one commit, of exactly the rows from which the slot's changes start.
if not table.list_snapshots():
    log = psycopg2.connect(DSN, psycopg2.extras.LogicalReplicationConnection).cursor()
    log.execute(
        "SELECT pg_drop_replication_slot('mirror') FROM pg_replication_slots"
        " WHERE slot_name = 'mirror'"
    )
    log.execute("CREATE_REPLICATION_SLOT mirror LOGICAL pgoutput EXPORT_SNAPSHOT")
    sql.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    sql.execute("SET TRANSACTION SNAPSHOT %s", [log.fetchone()[2]])
    with source.cursor("copy") as rows:
        rows.execute("SELECT * FROM orders")
        headrace.write(PATH, rows)
    source.commit()
    log.connection.close()

sql.execute("SELECT * FROM orders LIMIT 0")
type_ids = [column.type_code for column in sql.description]


def read_row(message, old=None):
    """Each value is null, unchanged, or text."""
    assert int.from_bytes(message.read(2)) == len(type_ids), "the columns have changed"
    for i, type_id in enumerate(type_ids):
        form = message.read(1)
        if form == b"t":
            yield sql.cast(type_id, message.read(int.from_bytes(message.read(4))).decode())
        else:
            yield old[i] if form == b"u" else None


# Each commit's identifier is its position in PostgreSQL's log.
builder = table.new_stream_write_builder().with_commit_user("mirror")
write, commit = builder.new_write(), builder.new_commit()
ours = [s.commit_identifier for s in table.list_snapshots() if s.commit_user == "mirror"]
last = max(ours, default=0)
while True:
    sql.execute(
        "SELECT pg_replication_slot_advance(slot_name, greatest(confirmed_flush_lsn,"
        " '0/0'::pg_lsn + %s)) FROM pg_replication_slots WHERE slot_name = 'mirror'",
        [last],
    )
    sql.execute("SELECT pg_current_wal_flush_lsn() - '0/0'")
    end = int(sql.fetchone()[0])
    with source.cursor("changes") as changes:
        changes.execute(
            "SELECT data FROM pg_logical_slot_peek_binary_changes('mirror',"
            " '0/0'::pg_lsn + %s, NULL, 'proto_version', '1',"
            " 'publication_names', 'mirror')",
            [end],
        )
        for (data,) in changes:
            message, old = io.BytesIO(data), None
            kind = message.read(5)[:1]
            assert kind != b"T", "the table was truncated"
            # An insert has a new row, a delete an old one, and an update both.
            while kind in b"IUD" and (part := message.read(1)):
                old = list(read_row(message, old))
                change = RowKind.INSERT if part == b"N" else RowKind.DELETE
                write.write_row(GenericRow(old, table.fields, change))
    source.commit()
    if messages := write.prepare_commit(end):
        commit.commit(messages, end)
    last = end
    time.sleep(5)
