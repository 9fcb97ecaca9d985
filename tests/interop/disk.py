"""What a table's directory holds, seen without any Paimon implementation."""

import json


def data_files(table):
    return sorted(table.rglob("data-*.*"))


def files_ending(table, suffix):
    """Returns those data files, in the order in which a single writer has made them."""
    files = [file for file in data_files(table) if file.name.endswith(suffix)]
    return sorted(files, key=lambda file: int(file.name.partition(".")[0].rpartition("-")[2]))


def partition_directories(table):
    return {file.parent.parent.relative_to(table).as_posix() for file in data_files(table)}


def snapshots(table):
    found = [json.loads(file.read_bytes()) for file in table.glob("snapshot/snapshot-*")]
    return sorted(found, key=lambda snapshot: snapshot["id"])


def latest_schema(table):
    found = [json.loads(file.read_bytes()) for file in table.glob("schema/schema-*")]
    return max(found, key=lambda schema: schema["id"])
