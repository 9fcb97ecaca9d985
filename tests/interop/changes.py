"""Changes to tables with a primary key, and what they should leave."""

from .schemas import define_keyed

BUCKET_MODES = {
    "fixed": {"bucket": "2"},
    "dynamic": {"dynamic-bucket.target-row-num": "12"},
}


def define_accounts(options, partition_keys=("region",)):
    return define_keyed({"region": "INT NOT NULL", "note": "STRING"}, partition_keys, options)


def account(id_, note, kind="+I"):
    """An id has one region, so that it alone tells rows apart."""
    return {"id": id_, "region": id_ % 2, "note": note, "_KIND": kind}


def random_changes(random, count, kinds=("+I", "+I", "+I", "+U", "-U", "-D")):
    return [
        account(random.randrange(-30, 30), f"{random.random():.9f}", random.choice(kinds))
        for _ in range(count)
    ]


def without_kind(change):
    return {name: value for name, value in change.items() if name != "_KIND"}


def deduplicated(changes):
    """Returns the rows that the default engine leaves."""
    last = {change["id"]: change for change in changes}
    return [without_kind(change) for change in last.values() if change["_KIND"].startswith("+")]


def replayed(changelog):
    """Returns the rows that a changelog leaves. Each retraction must name the row that it ends.

    The changes of different partitions are in no order, so each partition has its own ids.
    """
    rows = {}
    for change in changelog:
        row, key = without_kind(change), (change["id"], change.get("region"), change.get("part"))
        if change["_KIND"].startswith("+"):
            assert key not in rows, f"{change} follows {rows[key]}"
            rows[key] = row
        else:
            assert rows.pop(key, None) == row
    return list(rows.values())
