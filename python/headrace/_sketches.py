"""HLL and theta sketches, through their makers' package. The native module calls this."""

from __future__ import annotations

import struct
from typing import Any, Literal

Kind = Literal["hll", "theta"]

# The modes of an HLL sketch: a few coupons in a list, more in a hash table, and then registers.
_LIST, _SET, _REGISTERS = range(3)
_MAX_REGISTER = 63
# A 4-bit register of this value has its real value in a table behind the registers.
_OVERFLOW = 15
_OVERFLOWS_IN_BYTE = bytes((b >> 4 == _OVERFLOW) + (b & 15 == _OVERFLOW) for b in range(256))


class Sketches:
    """Any thread may call, and several at once."""

    def check(self) -> None:
        """Raises, with the line that installs the library, if it is missing."""
        _library()

    def check_sketches(self, kind: Kind, sketches: list[bytes]) -> None:
        """Raises if `unite` would for any of them."""
        self.check()
        if sketches:
            self.unite(kind, sketches)

    def unite(self, kind: Kind, sketches: list[bytes]) -> bytes:
        """Returns the union in the form that Java Paimon stores."""
        return _unite_hll(sketches) if kind == "hll" else _unite_theta(sketches)


def _library() -> Any:
    try:
        import datasketches
    except ImportError as error:
        remedy = "pip install 'headrace[sketches]'"
        raise ImportError(f"datasketches cannot be imported ({error}): {remedy}") from error
    return datasketches


def _unite_hll(sketches: list[bytes]) -> bytes:
    library = _library()
    if not all(map(_has_sound_counts, sketches)):
        raise ValueError("their header does not agree with their contents")
    # The lowest precision, which unlike that of the first or the last is the same in any order.
    union = library.hll_union(min(sketch[3] for sketch in sketches))
    for sketch in sketches:
        union.update(library.hll_sketch.deserialize(sketch))
    return bytes(union.get_result(library.tgt_hll_type.HLL_4).serialize_compact())


def _has_sound_counts(sketch: bytes) -> bool:
    """The library trusts the counts in an HLL sketch, and crashes the process if they are wrong."""
    if len(sketch) < 8:
        return False
    lg_k, lg_slots, flags, count_or_base, modes = sketch[3:8]
    mode, register_bits, is_compact = modes & 3, 4 + 2 * (modes >> 2), flags & 8 != 0

    def entries(count_at: int, start: int) -> list[int] | None:
        """Those of a hash table, which only the compact form stores without its empty slots."""
        count = int.from_bytes(sketch[count_at : count_at + 4], "little")
        slot_count = count if is_compact or count == 0 else 1 << lg_slots
        if lg_slots > lg_k or len(sketch) < start + 4 * slot_count:
            return None
        found = [entry for entry in struct.unpack_from(f"<{slot_count}I", sketch, start) if entry]
        return found if len(found) == count else None

    if not 4 <= lg_k <= 21:
        return False
    if mode == _LIST:
        return count_or_base < 8
    if mode == _SET:
        return lg_slots >= 5 and bool(entries(8, 12))
    if mode != _REGISTERS or count_or_base + _OVERFLOW > _MAX_REGISTER:
        return False
    if register_bits != 4:
        whole_bytes = sketch[40 : 40 + (1 << lg_k)] if register_bits == 8 else b""
        too_high = whole_bytes.translate(None, bytes(range(_MAX_REGISTER + 1)))
        return register_bits <= 8 and sketch[36:40] == bytes(4) and not too_high
    registers = sketch[40 : 40 + (1 << lg_k) // 2]
    overflows = entries(36, 40 + (1 << lg_k) // 2)
    if overflows is None or any(entry >> 26 < count_or_base + _OVERFLOW for entry in overflows):
        return False
    places = {entry % (1 << lg_k) for entry in overflows}
    marks = registers.translate(_OVERFLOWS_IN_BYTE)
    return len(places) == len(overflows) == marks.count(1) + 2 * marks.count(2) and all(
        registers[place // 2] >> 4 * (place % 2) & 15 == _OVERFLOW for place in places
    )


def _unite_theta(sketches: list[bytes]) -> bytes:
    library = _library()
    # In the compressed form, entries of no bits would let a few bytes claim any count of them.
    if any(sketch[1:4] == b"\x04\x03\x00" for sketch in sketches):
        raise ValueError("their header does not agree with their contents")
    union = library.theta_union()
    for sketch in sketches:
        union.update(library.compact_theta_sketch.deserialize(sketch))
    return bytes(union.get_result().serialize())
