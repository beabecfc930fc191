"""Reads and changes the memory that a core or a snapshot holds."""

import struct
from pathlib import Path

PT_LOAD = 1


def offset_of(path: Path, address: int) -> int:
    with open(path, "rb") as file:
        table, count = struct.unpack("<32xQ16xH", file.read(58))
        file.seek(table)
        for kind, offset, start, size in struct.iter_unpack("<I4xQQ8xQ16x", file.read(56 * count)):
            if kind == PT_LOAD and start <= address < start + size:
                return int(offset + address - start)
    raise LookupError(f"{path} does not hold {address:#x}")


def peek(path: Path, address: int, size: int) -> bytes:
    with open(path, "rb") as file:
        file.seek(offset_of(path, address))
        return file.read(size)


def poke(path: Path, address: int, content: bytes) -> None:
    """A snapshot then fails its checksums, and commands on it end with status 3."""
    with open(path, "r+b") as file:
        file.seek(offset_of(path, address))
        file.write(content)
