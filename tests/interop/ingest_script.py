"""An ingest script as pypaimon's users write them. It prints what it reads back."""

import json
import sys

import pandas as pd
import pyarrow as pa
from pypaimon import CatalogFactory, Schema
from pypaimon.catalog.catalog_exception import TableAlreadyExistException
from pypaimon.common.identifier import Identifier
from pypaimon.schema.data_types import AtomicType
from pypaimon.schema.schema_change import SchemaChange
from pypaimon.table.row.blob import Blob, BlobDescriptor
from pypaimon.table.row.generic_row import GenericRow
from pypaimon.write.commit_callback import CommitCallback

catalog = CatalogFactory.create({"warehouse": sys.argv[1]})
catalog.create_database("shop", True)
seen = {}


def commit(builder, fill):
    write, committer = builder.new_write(), builder.new_commit()
    fill(write)
    committer.commit(write.prepare_commit())
    write.close()
    committer.close()


def read(table, where=None, columns=None):
    builder = table.new_read_builder()
    if where:
        builder = builder.with_filter(where(builder.new_predicate_builder()))
    if columns:
        builder = builder.with_projection(columns)
    rows = builder.new_read().to_arrow(builder.new_scan().plan().splits())
    return rows.sort_by("id").to_pylist()


columns = pa.schema([("id", pa.int64()), ("city", pa.string()), ("day", pa.string())])


def orders(*rows):
    return pa.table(list(zip(*rows, strict=True)), schema=columns)


schema = Schema.from_pyarrow_schema(columns, partition_keys=["day"], comment="Orders")
catalog.create_table("shop.orders", schema, False)
try:
    catalog.create_table("shop.orders", schema, False)
except TableAlreadyExistException:
    seen["exists"] = True
table = catalog.get_table(Identifier.from_string("shop.orders"))


def fill_every_way(write):
    write.write_arrow(orders((1, "Oslo", "mon"), (2, None, "tue")))
    write.write_arrow_batch(orders((3, "Bern", "mon")).to_batches()[0])
    write.write_pandas(pd.DataFrame({"id": [4], "city": ["Rome"], "day": ["tue"]}))
    write.write_row(GenericRow([5, "Graz", "wed"], table.fields))


commit(table.new_batch_write_builder(), fill_every_way)
table.create_tag("first")
commit(
    table.new_batch_write_builder().overwrite(), lambda w: w.write_arrow(orders((6, "Nice", "tue")))
)
seen["orders"] = read(table)
seen["tags"] = list(table.list_tags())
seen["tagged"] = read(table.copy({"scan.tag-name": "first"}), columns=["id"])
seen["filtered"] = read(
    table, lambda p: p.and_predicates([p.greater_than("id", 1), p.is_in("day", ["mon", "wed"])])
)

changes = [
    SchemaChange.add_column("n", AtomicType("INT")),
    SchemaChange.rename_column("city", "town"),
]
catalog.alter_table("shop.orders", changes)
seen["altered"] = read(catalog.get_table("shop.orders"))


class Recorder(CommitCallback):
    def call(self, context):
        seen.setdefault("callbacks", []).append([context.snapshot.id, context.identifier])


keyed = Schema.from_pyarrow_schema(columns, primary_keys=["id"], options={"bucket": "2"})
catalog.create_table("shop.latest", keyed, False)
table = catalog.get_table("shop.latest")
stream = table.new_stream_write_builder()
write, committer = stream.new_write(), stream.new_commit()
committer.add_commit_callback(Recorder())
for identifier, city in enumerate(["Oslo", "Bern"], 1):
    write.write_arrow(
        orders((0, city, "mon"), (identifier, city, "mon")).cast(
            columns.set(0, columns.field(0).with_nullable(False))
        )
    )
    committer.commit(write.prepare_commit(identifier), identifier)
write.close()
committer.close()
seen["latest"] = read(table)
seen["snapshot"] = table.snapshot_manager().get_latest_snapshot().id

media = pa.schema([("id", pa.int64()), ("image", pa.large_binary())])
options = {"row-tracking.enabled": "true", "data-evolution.enabled": "true"}
catalog.create_table("shop.photos", Schema.from_pyarrow_schema(media, options=options), False)
table = catalog.get_table("shop.photos")
images = pa.table([[1, 2], [b"one", b"two"]], schema=media)
commit(table.new_batch_write_builder(), lambda w: w.write_arrow(images))
seen["photos"] = [row["image"].decode() for row in read(table)]
lazy = read(table.copy({"blob-as-descriptor": "true"}))
descriptors = [BlobDescriptor.deserialize(row["image"]) for row in lazy]
seen["lazy"] = [
    Blob.from_file(table.file_io, d.uri, d.offset, d.length).to_data().decode() for d in descriptors
]
seen["tables"] = sorted(catalog.list_tables("shop"))

print(json.dumps(seen))
