"""Small snapshots of both kinds of VM, for the fuzzers to damage. As a program it writes them into a folder."""

import sys
from pathlib import Path

from harness import jdks, oopscope
from harness.process import java, oopvm


def write_snapshots(folder: Path) -> None:
    jdk = jdks.newest_lts()
    with java(jdk, "Aging", flags=["-Xmx16m", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-Xshare:off"]) as jvm:
        oopscope.text("snapshot", jvm, folder / "hotspot.snapshot", "--force")
    with oopvm("Aging", flags=["-Xmn512k"]) as vm:
        oopscope.text("snapshot", vm, folder / "oopvm.snapshot", "--force")


if __name__ == "__main__":
    write_snapshots(Path(sys.argv[1]))
