"""Plain models of the merge engines, with random changes for them."""

from collections.abc import Callable
from dataclasses import dataclass

from .changes import without_kind
from .schemas import define_keyed

COLUMNS = {"region": "INT NOT NULL", "a": "BIGINT", "b": "STRING", "s": "INT"}


def _deduplicate(_old, new):
    return new


def _by_sequence(old, new):
    return new if new["s"] >= old["s"] else old


def _partially(old, new):
    return old | {name: value for name, value in new.items() if value is not None}


def _by_group(old, new):
    is_newer = new["s"] is not None and (old["s"] is None or new["s"] >= old["s"])
    return _partially(old, new) | {name: (new if is_newer else old)[name] for name in ("a", "s")}


def _aggregate(old, new):
    def known(name):
        return [row[name] for row in (old, new) if row[name] is not None]

    return new | {
        "a": sum(known("a")) if known("a") else None,
        "b": ",".join(known("b")) or None,
        "s": max(known("s"), default=None),
    }


@dataclass(frozen=True)
class Engine:
    options: dict
    merge: Callable
    takes_deletes: bool = False

    def define(self, options, crosses_partitions=False):
        schema = define_keyed(COLUMNS, ["region"], self.options | options)
        return schema | {"primaryKeys": ["id"]} if crosses_partitions else schema

    def apply(self, rows, changes):
        """Changes the rows, which are a dict by id."""
        for change in changes:
            id_, new = change["id"], without_kind(change)
            if change["_KIND"] == "-D":
                rows.pop(id_, None)
            elif id_ not in rows:
                rows[id_] = new
            elif self.merge in (_deduplicate, _by_sequence):
                rows[id_] = self.merge(rows[id_], new)
            else:  # Only a whole new row moves to another partition.
                rows[id_] = self.merge(rows[id_], new) | {"region": rows[id_]["region"]}

    def random_change(self, random, clock, id_count=80, crosses_partitions=False):
        """`clock` counts up. The changes of a key that may be deleted come in its order."""
        id_ = random.randrange(id_count)
        is_deletable = self.takes_deletes and id_ % 3 == 0
        change = {
            "id": id_,
            "region": random.randrange(3) if crosses_partitions else id_ % 2,
            "a": random.choice([None, random.randrange(100)]),
            "b": random.choice([None, random.choice("xyz")]),
            "s": next(clock) if is_deletable else random.randrange(9),
        }
        if is_deletable and random.random() < 0.4:
            return change | {"a": None, "b": None, "_KIND": "-D"} | self._emptied
        return change | {"_KIND": "+I"}

    def late_rows_for(self, changes):
        """Returns a row for each delete that is too old to undo it, if the engine can tell."""
        deletes = [c for c in changes if c["_KIND"] == "-D" and "sequence.field" in self.options]
        return [delete | {"b": "late", "s": delete["s"] - 1, "_KIND": "+I"} for delete in deletes]

    @property
    def _emptied(self):
        """Java's merge would start again from any value of a delete."""
        return {} if "sequence.field" in self.options else {"s": None}


_PARTIAL = {"merge-engine": "partial-update"}
_AGGREGATION = {
    "merge-engine": "aggregation",
    "fields.a.aggregate-function": "sum",
    "fields.b.aggregate-function": "listagg",
    "fields.s.aggregate-function": "max",
}
ENGINES = {
    "deduplicate": Engine({}, _deduplicate, takes_deletes=True),
    "sequence-field": Engine({"sequence.field": "s"}, _by_sequence, takes_deletes=True),
    "partial": Engine(_PARTIAL, _partially),
    "partial-removing": Engine(
        _PARTIAL | {"partial-update.remove-record-on-delete": "true"}, _partially, True
    ),
    "groups": Engine(_PARTIAL | {"fields.s.sequence-group": "a"}, _by_group),
    "aggregation": Engine(_AGGREGATION, _aggregate),
    "aggregation-removing": Engine(
        _AGGREGATION | {"aggregation.remove-record-on-delete": "true"}, _aggregate, True
    ),
    "first-row": Engine({"merge-engine": "first-row"}, lambda old, _new: old),
}
