"""The oracles themselves, without Headrace: when these fail, the other failures mean nothing."""

import pytest

from . import samples
from .checks import assert_same_rows, ids
from .peers.process import PeerError
from .rows import from_arrow, numbered, to_arrow
from .schemas import define


def test_samples_survive_arrow():
    schema = define(samples.SCALARS | samples.NESTED | samples.VECTORS)
    rows = samples.rows(schema, range(36))
    assert_same_rows(from_arrow(to_arrow(rows, schema).slice(1)), rows[1:])


def test_java_reads_what_it_wrote(java, new_table):
    schema = define(java.every_type)
    rows = samples.rows(schema, range(36))
    assert_same_rows(java.read(new_table(java, schema, rows)), rows)


def test_pypaimon_reads_what_java_wrote(java, pypaimon, new_table):
    schema = define({n: t for n, t in pypaimon.every_type.items() if n in java.every_type})
    rows = samples.rows(schema, range(36))
    assert_same_rows(pypaimon.read(new_table(java, schema, rows)), rows)


def test_an_inexact_filter_skips_files_but_not_rows(java, new_table):
    rows = numbered("v", [10, 20, 30, 40])
    table = new_table(java, define({"v": "INT"}), rows[:2], rows[2:])
    assert ids(java.read(table, where=("v", "=", 30), exact=False)) == [2, 3]
    assert ids(java.read(table, where=("v", "=", 30), exact=True)) == [2]


def test_a_failure_is_reported_and_the_oracle_goes_on(java, new_table):
    table = new_table(java, define({}))
    with pytest.raises(PeerError, match="TableNotExist"):
        java.read(table.with_name("absent"))
    assert java.read(table) == []
