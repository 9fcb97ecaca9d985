"""Tables passed back and forth between Headrace and pypaimon."""

import pytest

import headrace

from . import samples
from .checks import assert_same_rows
from .peers.process import CatalogTable
from .rows import from_arrow, to_arrow
from .schemas import define, define_keyed
from .test_rest_faults import is_commit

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


@pytest.mark.parametrize("is_keyed", [False, True], ids=["append", "keyed"])
@pytest.mark.parametrize("creator", ["headrace", "pypaimon"])
def test_they_take_turns_through_a_rest_server(pypaimon, rest, rest_proxy, creator, is_keyed):
    columns, options = {"part": "STRING NOT NULL", "turn": "BIGINT"}, {}
    if is_keyed:
        options["bucket"] = "2"
    schema = (define_keyed if is_keyed else define)(columns, ["part"], options)
    name, requests, expected = rest.new_name(), [], {}
    theirs = CatalogTable(rest_proxy.options, name)
    rest_proxy.answer = lambda request: requests.append(request) or rest_proxy.forward(request)
    if creator == "pypaimon":
        pypaimon.create(theirs, schema)

    other = "pypaimon" if creator == "headrace" else "headrace"
    for turn, writer in enumerate([creator, other] * 2):
        first = turn * (5 if is_keyed else 10)  # Half of the keys are those of the turn before.
        rows = [{"id": i, "part": "ab"[i % 2], "turn": turn} for i in range(first, first + 10)]
        expected |= {row["id"]: row for row in rows}
        if writer == "pypaimon":
            pypaimon.write(theirs, rows, schema)
        else:
            headrace.write(
                name,
                to_arrow(rows, schema),
                catalog=rest_proxy.options,
                partition_keys=schema["partitionKeys"],
                primary_keys=schema["primaryKeys"],
                options=options,
            )
        assert sum(map(is_commit, requests)) == turn + 1
        assert_same_rows(pypaimon.read(theirs), expected.values())
        assert_same_rows(from_arrow(rest.catalog.get_table(name).to_arrow()), expected.values())
    assert rest.catalog.get_table(name).verify().problems == []
