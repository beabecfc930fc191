"""A strict reader of HPROF's structure, for what lenient tools let pass."""

import struct
from collections import Counter
from dataclasses import dataclass, field

OBJECT = 2
WIDTHS = {OBJECT: 8, 4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, 11: 8}
ROOT_BYTES = {1: 16, 2: 16, 3: 16, 5: 8, 7: 8, 8: 16}
LAYOUT_CLASSES = {"java/lang/Class$Atomic", "java/util/concurrent/FutureTask", "sun/misc/Unsafe", "jdk/internal/misc/Unsafe"}
LAYOUT_PROPERTY = b"java.vm.compressedOopsMode"


@dataclass
class Hprof:
    """Made by `checked`."""
    strings: dict[int, str] = field(default_factory=dict)
    names: dict[int, str] = field(default_factory=dict)  # of classes
    layouts: dict[int, str] = field(default_factory=dict)  # of their instances, for struct: Q is a reference
    statics: dict[tuple[str, str], int] = field(default_factory=dict)
    references: dict[int, tuple[int, ...]] = field(default_factory=dict)  # for every entry
    counts: Counter[str] = field(default_factory=Counter)
    roots: list[int] = field(default_factory=list)
    shows_values: bool = False  # some primitive is not zero, other than those that tell the size of a reference

    def class_read(self, data: bytes, at: int) -> int:
        identifier, parent, *held, size, constants, count = struct.unpack_from(">Q4x4Q16xIHH", data, at)
        assert constants == 0 and not self.counts, "classes come before instances"
        at += 68
        for _ in range(count):
            name, kind = struct.unpack_from(">QB", data, at)
            value = int.from_bytes(data[at + 9:at + 9 + WIDTHS[kind]], "big")
            self.statics[self.names[identifier], self.strings[name]] = value
            held += [value] if kind == OBJECT else []
            self.shows_values |= kind != OBJECT and value != 0 and self.names[identifier] not in LAYOUT_CLASSES
            at += 9 + WIDTHS[kind]
        end = at + 2 + 9 * int.from_bytes(data[at:at + 2], "big")
        own = "".join("Q" if kind == OBJECT else f"{WIDTHS[kind]}s" for kind in data[at + 10:end:9])
        self.layouts[identifier] = own + (self.layouts[parent] if parent else "")
        assert struct.calcsize(">" + self.layouts[identifier]) == size
        self.add(identifier, tuple(held))
        return end

    def add(self, identifier: int, references: tuple[int, ...]) -> None:
        assert identifier not in self.references
        self.references[identifier] = references

    def entry_read(self, data: bytes, at: int) -> int:
        tag = data[at]
        if tag in ROOT_BYTES:
            self.roots += struct.unpack_from(">Q", data, at + 1)
            return at + 1 + ROOT_BYTES[tag]
        if tag == 0x20:
            return self.class_read(data, at + 1)
        if tag == 0x21:
            identifier, klass, size = struct.unpack_from(">Q4xQI", data, at + 1)
            values = struct.unpack(">" + self.layouts[klass], data[at + 25:at + 25 + size])
            self.add(identifier, tuple(value for value in values if isinstance(value, int)))
            self.shows_values = self.shows_values or any(any(value) for value in values if isinstance(value, bytes))
            self.counts[self.names[klass]] += 1
            return at + 25 + int(size)
        if tag == 0x22:
            identifier, length, klass = struct.unpack_from(">Q4xIQ", data, at + 1)
            self.add(identifier, struct.unpack_from(f">{length}Q", data, at + 25))
            self.counts[self.names[klass]] += 1
            return at + 25 + 8 * int(length)
        assert tag == 0x23
        identifier, length, kind = struct.unpack_from(">Q4xIB", data, at + 1)
        end: int = at + 18 + length * WIDTHS[kind]
        self.add(identifier, ())
        self.shows_values = self.shows_values or data[at + 18:end].strip(b"\0") not in (b"", LAYOUT_PROPERTY)
        self.counts["[" + "ZCFDBSIJ"[kind - 4]] += 1
        return end


def checked(data: bytes) -> Hprof:
    """Asserts that each entry ends within its segment, and that each identifier names one entry."""
    assert data.startswith(b"JAVA PROFILE 1.0.2\0\0\0\0\x08")
    dump, at, tag = Hprof(), 31, 0
    while at < len(data):
        tag, length = struct.unpack_from(">B4xI", data, at)
        at, end = at + 9, at + 9 + length
        if tag == 0x01:
            dump.strings[int.from_bytes(data[at:at + 8], "big")] = data[at + 8:end].decode()
        elif tag == 0x02:
            identifier, name = struct.unpack_from(">4xQ4xQ", data, at)
            dump.names[identifier] = dump.strings[name]
        elif tag == 0x1c:
            while at < end:
                at = dump.entry_read(data, at)
            assert at == end
        at = end
    assert (at, tag) == (len(data), 0x2c) and dump.names.keys() == dump.layouts.keys()
    assert set(dump.roots).union(*dump.references.values()) - dump.references.keys() <= {0}
    return dump
