"""Definitions from Paimon's guide, vendors and bug reports take rows with no other job."""

import json
from decimal import Decimal

import datasketches
import pytest

import headrace

from .schemas import parameters, root, vector

NAMES = [
    "guide_cdc",
    "guide_metrics",
    "guide_first_row",
    "guide_etl",
    "guide_bucketed",
    "guide_blob",
    "guide_vector",
    "guide_features",
    "dlf_default_keyed",
    "dlf_visible_at_once",
    "ali_ods",
    "ali_dwd",
    "doris_sample",
    "flink_cdc_default",
    "seatunnel_props",
    "seatunnel_changelog",
    "seatunnel_hive",
    "issue_1388",
    "issue_2233",
    "issue_2273",
    "issue_3277",
    "issue_3841",
    "issue_6831",
    "issue_9256",
    "seatunnel_8565",
    "duckdb_paimon_95",
]
# Java 2.1 refuses the options of the first, and has no ORC manifests, which the second asks for.
OF_PAIMON_1 = ("issue_3277", "seatunnel_8565")
IN_LANCE = ("guide_vector",)  # The Java oracle lacks that format.
BATCHES = {1: range(60), 2: range(30, 90)}  # The keys of each version.


@pytest.fixture(scope="module")
def definitions(cases):
    return {found["name"]: found for found in json.loads((cases / "real_tables.json").read_text())}


def schema_of(definition):
    def type_of(text):
        return vector("FLOAT", *parameters(text)) if root(text) == "VECTOR" else text

    columns = enumerate(definition["columns"])
    return {
        "fields": [{"id": id_, "name": name, "type": type_of(t)} for id_, (name, t) in columns],
        "partitionKeys": definition["partition_keys"],
        "primaryKeys": definition["primary_keys"],
        "options": definition["options"],
    }


def sketch_of(*items):
    sketch = datasketches.hll_sketch(12)
    for item in items:
        sketch.update(item)
    return sketch.serialize_compact()


def value_of(type_, number):
    match root(type_):
        case "STRING" | "VARCHAR":
            return str(20270000 + number)
        case "CHAR":
            return str(number).zfill(*parameters(type_))
        case "DECIMAL":
            return Decimal(f"{number}.25")
        case "DOUBLE":
            return number / 2
        case "BLOB":
            return b"%d" % number
        case "BYTES":
            return sketch_of(number)
        case "VECTOR":
            return [float(number)] * type_["length"]
        case _:
            return number


def row_of(schema, key, version):
    def number_for(name):
        if name in schema["partitionKeys"]:
            return 101 + key % 2
        return key if name in schema["primaryKeys"] else 100 * version + key

    return {f["name"]: value_of(f["type"], number_for(f["name"])) for f in schema["fields"]}


def merged(options, first, last):
    """Each value of the last row is the greater one."""
    if options.get("merge-engine") == "first-row":
        return first
    functions = {
        "sum": lambda old, new: old + new,
        "first_value": lambda old, _: old,
        "hll_sketch": lambda *_: sketch_of(0, 1),
    }
    return last | {
        name: functions[function](first[name], last[name])
        for name in last
        if (function := options.get(f"fields.{name}.aggregate-function")) in functions
    }


def expected_rows(schema):
    old, new = ({key: row_of(schema, key, v) for key in keys} for v, keys in BATCHES.items())
    if not schema["primaryKeys"]:
        return [*old.values(), *new.values()]
    both = {key: merged(schema["options"], old[key], new[key]) for key in old.keys() & new.keys()}
    return list((old | new | both).values())


def comparable(rows):
    """A sketch stands for its estimate."""
    for row in rows:
        if "visitors" in row:
            row["visitors"] = round(
                datasketches.hll_sketch.deserialize(row["visitors"]).get_estimate()
            )
    return sorted(rows, key=repr)


def test_each_definition_is_tested(definitions):
    assert list(definitions) == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_upserts_show(definitions, newest_java, oldest_java, ours, new_table, name):
    schema = schema_of(definitions[name])
    batches = ([row_of(schema, key, v) for key in keys] for v, keys in BATCHES.items())
    table = new_table(ours, schema, *batches)
    if schema["options"].get("write-only") == "true":
        ours.compact(table)
    java = oldest_java if name in OF_PAIMON_1 else newest_java
    for reader in [ours] if name in IN_LANCE else [java, ours]:
        assert comparable(reader.read(table)) == comparable(expected_rows(schema))
    assert headrace.open_table(table).verify().problems == []
