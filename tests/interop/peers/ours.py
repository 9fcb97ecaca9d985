"""Headrace, with the interface of the other implementations."""

import headrace

from ..disk import latest_schema
from ..rows import from_arrow, to_arrow
from ..schemas import is_nullable, root


class Headrace:
    def create(self, table, schema):
        catalog = headrace.CatalogFactory.create({"warehouse": str(table.parent.parent)})
        catalog.create_database(table.parent.stem, True)
        definition = headrace.Schema(
            _fields(schema), schema["partitionKeys"], schema["primaryKeys"], schema["options"]
        )
        catalog.create_table(f"{table.parent.stem}.{table.name}", definition, False)

    def write(self, table, rows, mode="append"):
        headrace.write(str(table), to_arrow(rows, latest_schema(table)), mode=mode)

    def read(self, table, *, columns=None, snapshot_id=None):
        data = headrace.open_table(str(table)).to_arrow(columns=columns, snapshot_id=snapshot_id)
        return from_arrow(data)


def _fields(parent):
    return [headrace.DataField(f["id"], f["name"], _type(f["type"])) for f in parent["fields"]]


def _type(type_):
    nullable = is_nullable(type_)
    match root(type_):
        case "ARRAY":
            return headrace.ArrayType(nullable, _type(type_["element"]))
        case "VECTOR":
            return headrace.VectorType(nullable, _type(type_["element"]), type_["length"])
        case "MULTISET":
            return headrace.MultisetType(nullable, _type(type_["element"]))
        case "MAP":
            return headrace.MapType(nullable, _type(type_["key"]), _type(type_["value"]))
        case "ROW":
            return headrace.RowType(nullable, _fields(type_))
        case _:
            return headrace.AtomicType(type_.removesuffix(" NOT NULL"), nullable)
