#!/usr/bin/env python3
"""Compile the core classes and pack them into the archive that oopvm embeds.

The archive is little-endian: a u32 count; for each class, sorted by name, the u32 offset of its name and the u32 offset
and length of its class file; then the names, each ending in NUL; then the class files.
"""

import argparse
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE / "src"
COMPILE_ONLY = HERE / "compile-only"
JAVAC_FLAGS = [
    *("--system", "none", "-source", "17", "-target", "17", "-encoding", "UTF-8", "-g", "-proc:none", "-nowarn"),
    *("-XDstringConcat=inline", "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC"),
]


def compile_classes(javac: str, sources: list[Path]) -> dict[bytes, bytes]:
    """Return the class files that belong in the archive, by internal name."""
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run([javac, *JAVAC_FLAGS, "-d", folder, *sources], capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(result.stdout + result.stderr)
        classes = {}
        for path in Path(folder).rglob("*.class"):
            name = path.relative_to(folder).with_suffix("").as_posix()
            if not (COMPILE_ONLY / (name.partition("$")[0] + ".java")).exists():
                classes[name.encode()] = path.read_bytes()
        return classes


def pack(classes: dict[bytes, bytes]) -> bytes:
    names = sorted(classes)
    name_offset = 4 + 12 * len(names)
    data_offset = name_offset + sum(len(name) + 1 for name in names)
    index = [struct.pack("<I", len(names))]
    for name in names:
        index.append(struct.pack("<III", name_offset, data_offset, len(classes[name])))
        name_offset += len(name) + 1
        data_offset += len(classes[name])
    return b"".join(index + [name + b"\0" for name in names] + [classes[name] for name in names])


def write_depfile(depfile: Path, archive: Path, sources: list[Path]) -> None:
    """Name the folders too, so that adding a class rebuilds the archive."""
    paths = [archive, *sources, *sorted({source.parent for source in sources})]
    target, *inputs = (str(path).replace(" ", "\\ ") for path in paths)
    depfile.write_text(f"{target}: {' '.join(inputs)}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("javac")
    parser.add_argument("archive", type=Path)
    parser.add_argument("depfile", type=Path)
    arguments = parser.parse_args()
    sources = sorted([*SOURCES.rglob("*.java"), *COMPILE_ONLY.rglob("*.java")])
    arguments.archive.write_bytes(pack(compile_classes(arguments.javac, sources)))
    write_depfile(arguments.depfile, arguments.archive, sources)


if __name__ == "__main__":
    main()
