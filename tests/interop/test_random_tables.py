"""Random schemas and rows in each format, written by one implementation and read by the other."""

from random import Random

import pytest

from . import generate
from .checks import assert_same_content, assert_same_rows
from .formats import FORMATS, JAVA_FORMATS, define_in, holds, storable

SEEDS = range(4)
ROW_COUNTS = [2, 70, 600, 1300]


def random_table(format_, seed, accepts, *peers):
    random = Random(f"{format_} {seed}")
    columns = generate.columns(random, 10, lambda type_: accepts(format_, type_))
    schema = define_in(format_, columns)
    rows = generate.rows(random, schema, ROW_COUNTS[seed % len(ROW_COUNTS)])
    return schema, storable(schema, rows, *peers)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format_", FORMATS)
def test_we_read_what_we_wrote(ours, new_table, format_, seed):
    schema, rows = random_table(format_, seed, holds)
    assert_same_rows(ours.read(new_table(ours, schema, rows)), rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format_", JAVA_FORMATS)
def test_java_and_we_read_each_other(java, ours, new_table, format_, seed):
    schema, rows = random_table(format_, seed, java.reads, java)
    assert_same_content(java.read(new_table(ours, schema, rows)), rows)
    assert_same_rows(ours.read(new_table(java, schema, rows)), rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format_", FORMATS)
def test_pypaimon_reads_what_we_wrote(pypaimon, ours, new_table, format_, seed):
    schema, rows = random_table(format_, seed, pypaimon.reads, pypaimon)
    assert_same_rows(pypaimon.read(new_table(ours, schema, rows)), rows)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("format_", FORMATS)
def test_we_read_what_pypaimon_wrote(pypaimon, ours, new_table, format_, seed):
    schema, rows = random_table(format_, seed, pypaimon.writes, pypaimon)
    assert_same_rows(ours.read(new_table(pypaimon, schema, rows)), rows)
