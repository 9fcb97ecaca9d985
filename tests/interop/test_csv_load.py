"""`headrace write` on a real CSV file, with quoted line breaks, accents and codes like 002272."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest

from . import disk
from .peers.process import require

OUI = Path("/usr/share/ieee-data/oui.csv")


@pytest.fixture(scope="session")
def expected():
    require(OUI.exists(), OUI, "install Debian's ieee-data")
    with OUI.open(newline="", encoding="utf-8") as file:
        # The file quotes no empty cell, and an unquoted one is NULL.
        return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def table(expected, tmp_path_factory):
    table = tmp_path_factory.mktemp("warehouse") / "ieee.db/oui"
    subprocess.run([Path(sys.executable).with_name("headrace"), "write", table, OUI], check=True)
    return table


def test_the_load_is_one_snapshot_of_strings(table, expected):
    columns = [(field["name"], field["type"]) for field in disk.latest_schema(table)["fields"]]
    assert columns == [(name, "STRING") for name in expected[0]]
    assert [snapshot["totalRecordCount"] for snapshot in disk.snapshots(table)] == [len(expected)]


def test_java_reads_every_cell(java, table, expected):
    assert java.read(table) == expected


def test_pypaimon_reads_every_cell(pypaimon, table, expected):
    assert pypaimon.read(table) == expected


def test_java_finds_a_code_with_leading_zeros(java, table, expected):
    [row] = [row for row in expected if row["Assignment"] == "002272"]
    assert java.read(table, where=("Assignment", "=", "002272")) == [row]
