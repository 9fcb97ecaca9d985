"""Random columns and rows, from a `random.Random` that the caller seeds."""

import math
import struct
from decimal import Decimal

from . import samples
from .schemas import (
    array,
    arrow_type,
    distinct_keys,
    is_nullable,
    map_of,
    multiset,
    not_null,
    parameters,
    root,
    row,
    vector,
)

_KEYS = ["STRING", "VARCHAR(10)", "INT", "BIGINT", "DATE", "DECIMAL(18, 2)"]
_LETTERS = "abcXYZ019_é語😀"


def columns(random, count, accepts):
    """Returns `count` columns by name, each of a type that `accepts`."""
    found = {}
    while len(found) < count:
        if accepts(type_ := _type(random, depth=3)):
            found[f"c{len(found)}"] = type_
    return found


def rows(random, schema, count):
    """Returns rows whose columns have runs, steps, outliers and gaps, which encoders act on."""
    by_name = {f["name"]: _column(random, f["type"], count) for f in schema["fields"][1:]}
    return [{"id": i} | {name: cells[i] for name, cells in by_name.items()} for i in range(count)]


def _type(random, depth):
    def child():
        return _type(random, depth - 1)

    match random.randrange(14) if depth else None:
        case 0 | 1:
            type_ = array(child())
        case 2 | 3:
            type_ = row(**{f"f{i}": child() for i in range(random.randint(1, 3))})
        case 4:
            type_ = map_of(not_null(random.choice(_KEYS)), child())
        case 5:
            key = not_null(random.choice(_KEYS))
            element = random.choice(list(samples.VECTORS.values()))["element"]
            type_ = random.choice([multiset(key), vector(element, random.randint(1, 9))])
        case _:
            scalars = [type_ for type_ in samples.SCALARS.values() if is_nullable(type_)]
            kind = random.choice(sorted(set(map(root, scalars))))
            type_ = random.choice([type_ for type_ in scalars if root(type_) == kind])
    return not_null(type_) if random.random() < 0.25 else type_


def _column(random, type_, count):
    null_share = random.choice([0, 0, 0.02, 0.3, 0.3, 0.97, 1]) if is_nullable(type_) else 0
    is_null = [random.random() < null_share for _ in range(count)]
    present = iter(_present(random, type_, is_null.count(False)))
    return [None if null else next(present) for null in is_null]


def _present(random, type_, count):
    match root(type_):
        case "ROW":
            fields = {f["name"]: _column(random, f["type"], count) for f in type_["fields"]}
            return [{name: cells[i] for name, cells in fields.items()} for i in range(count)]
        case "VECTOR":
            return _lists(random, not_null(type_["element"]), [type_["length"]] * count)
        case "ARRAY":
            return _lists(random, type_["element"], _lengths(random, count))
        case "MAP":
            entry = row(key=type_["key"], value=type_["value"])
            return list(
                map(distinct_keys, _lists(random, not_null(entry), _lengths(random, count)))
            )
        case "MULTISET":
            lists = _lists(random, type_["element"], _lengths(random, count))
            return [
                distinct_keys({"key": key, "value": random.randint(1, 9)} for key in keys)
                for keys in lists
            ]
        case _:
            return _scalars(random, type_, count)


def _lengths(random, count):
    choices = random.choice([[0], [2], [0, 1, 2, 3], [0, 1, 2, 3], [0] * 9 + [12]])
    return random.choices(choices, k=count)


def _lists(random, element, lengths):
    elements = iter(_column(random, element, sum(lengths)))
    return [[next(elements) for _ in range(length)] for length in lengths]


def _scalars(random, type_, count):
    make, low, high = _numbering(type_)
    special = samples.values(not_null(type_))
    if root(type_) in ("FLOAT", "DOUBLE"):
        special += [math.nan, 0.0, -0.0]

    def anything():
        if random.random() < 0.2:
            return random.choice(special)
        return make(random.randint(low, high) >> random.choice([0, 0, 8, 24, 48]))

    def near(number):
        return make(min(max(number, low), high))

    patterns = random.sample(range(6), random.choice([1, 1, 3, 6]))
    few = [anything() for _ in range(random.randint(2, 9))]
    values = []
    while len(values) < count:
        length = random.choice([1, 3, 10, 130, 520, count])
        base = random.choice([0, random.randint(low, high)])
        match random.choice(patterns):
            case 0:
                values += [anything()] * length
            case 1:
                values += random.choices(few, k=length)
            case 2:
                step = random.choice([-1000, -1, 1, 7])
                values += [near(base + step * i) for i in range(length)]
            case 3:
                values += [near(base + 10 * i + random.randrange(10)) for i in range(length)]
            case 4:
                values += [
                    anything() if random.random() < 0.03 else near(base + random.randrange(200))
                    for _ in range(length)
                ]
            case 5:
                values += [anything() for _ in range(length)]
    return values[:count]


def _numbering(type_):
    """Returns a function from integers to values of the type, and its least and greatest input."""
    first, *_, last = samples.values(not_null(type_))
    match root(type_):
        case "BOOLEAN":
            return (lambda n: n % 2 == 1), 0, 2**60
        case "FLOAT":
            return (lambda n: struct.unpack("f", struct.pack("f", n / 100))[0]), -(2**60), 2**60
        case "DOUBLE":
            return (lambda n: n / 100), -(2**70), 2**70
        case "DECIMAL":
            precision, scale = parameters(type_)
            return (lambda n: Decimal(f"{n}e-{scale}")), 1 - 10**precision, 10**precision - 1
        case "TIME" | "TIMESTAMP":
            digits = {"s": 0, "ms": 3, "us": 6, "ns": 9}[arrow_type(type_).unit]
            tick = 10 ** (digits - parameters(type_)[0])
            return (lambda n: n * tick), first // tick, last // tick
        case "CHAR" | "VARCHAR" | "STRING":
            [length] = parameters(type_) or [None]
            return (lambda n: _spell(n)[:length]), 0, 2**90
        case "BINARY" | "VARBINARY" | "BYTES":
            [length] = parameters(type_) or [None]
            return (lambda n: n.to_bytes(20, "little").rstrip(b"\0")[:length]), 0, 2**159
        case _:
            return int, first, last


def _spell(number):
    letters = []
    while number:
        number, digit = divmod(number, len(_LETTERS))
        letters.append(_LETTERS[digit])
    return "".join(reversed(letters))
