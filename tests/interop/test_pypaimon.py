"""Tables passed back and forth between Headrace and pypaimon."""

import pytest

from . import samples
from .checks import assert_same_rows
from .schemas import define

LAYOUTS = {
    "plain": {},
    # pypaimon spells the directories of most other key types differently from Java.
    "partitioned": {"partition_keys": ["int"]},
    "bucketed": {"options": {"bucket": "3", "bucket-key": "id"}},
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("creator", ["headrace", "pypaimon"])
def test_each_adds_to_what_the_other_wrote(pypaimon, ours, new_table, creator, layout):
    schema = define(pypaimon.every_type, **LAYOUTS[layout])
    rows = samples.rows(schema, range(108))
    first, second = (ours, pypaimon) if creator == "headrace" else (pypaimon, ours)

    table = new_table(first, schema, rows[:36])
    assert_same_rows(second.read(table), rows[:36])
    second.write(table, rows[36:72])
    first.write(table, rows[72:])

    for reader in (pypaimon, ours):
        assert_same_rows(reader.read(table), rows)
