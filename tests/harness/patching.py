"""Reads and changes the memory that a core or a snapshot holds."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PT_LOAD = 1
PAGE, BLOCK = 4096, 1024


class Record(NamedTuple):
    """Of a snapshot's journal: see docs/files.md."""

    offset: int
    kind: int
    size: int  # of the payload
    window: int
    bitmap: int


def records(path: Path) -> Iterator[Record]:
    """None unless it is a snapshot of format 2."""
    with open(path, "rb") as file:
        file.seek(struct.unpack("<32xQ", file.read(40))[0])
        notes, size = struct.unpack("<8xQ16xQ", file.read(40))
        at = -(-(notes + size) // PAGE) * PAGE
        while file.seek(at) and (header := file.read(PAGE)).startswith(b"OOPSREC2"):
            kind, size, window = struct.unpack_from("<16xI4xQQ", header)
            yield Record(at, kind, size, window, int.from_bytes(header[48:], "little"))
            at += PAGE + -(-size // PAGE) * PAGE


def offset_of(path: Path, address: int) -> int:
    """What follows it in the file is the following memory only as far as its block of 1 KiB goes."""
    for record in reversed(list(records(path))):
        block = (address - record.window) // BLOCK
        if 0 <= block < record.bitmap.bit_length() and record.bitmap >> block & 1:
            return record.offset + PAGE + (record.bitmap % (1 << block)).bit_count() * BLOCK + address % BLOCK
    with open(path, "rb") as file:
        table, count = struct.unpack("<32xQ16xH", file.read(58))
        file.seek(table)
        for kind, offset, start, size in struct.iter_unpack("<I4xQQ8xQ16x", file.read(56 * count)):
            if kind == PT_LOAD and start <= address < start + size:
                return int(offset + address - start)
    raise LookupError(f"{path} does not hold {address:#x}")


def pieces(path: Path, address: int, size: int) -> list[tuple[int, slice]]:
    """For each block that the range touches: its offset in the file, and its part of the range."""
    starts = [0, *range(BLOCK - address % BLOCK, size, BLOCK)]
    return [(offset_of(path, address + start), slice(start, end)) for start, end in zip(starts, [*starts[1:], size])]


def peek(path: Path, address: int, size: int) -> bytes:
    with open(path, "rb") as file:
        return b"".join(os.pread(file.fileno(), part.stop - part.start, offset) for offset, part in pieces(path, address, size))


def poke(path: Path, address: int, content: bytes) -> None:
    """A snapshot then fails its checksums, and commands on it end with status 3."""
    with open(path, "r+b") as file:
        for offset, part in pieces(path, address, len(content)):
            os.pwrite(file.fileno(), content[part], offset)
