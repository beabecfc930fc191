"""Snapshots beside the JVM's heap dump, and a core beside jhsdb.

An argument gives the number of customers, of 18 objects each. jhsdb takes two minutes for the default.
"""

import os
import re
import resource
import signal
import statistics
import sys
import tempfile
from pathlib import Path

from bench.timing import Table, ratio, run_once, side_by_side
from harness import ROOT, jdks, oopscope
from harness.process import Process, java

CUSTOMERS = int(sys.argv[1]) if sys.argv[1:] else 1_200_000
RUNS = 5


def dump_pause_ms(process: Process, log: Path, dump: Path) -> float:
    """The JVM's own figure for its longest safepoint during the dump."""
    seen = log.stat().st_size
    process.jcmd(f"GC.heap_dump -all -parallel={len(os.sched_getaffinity(0))} {dump}")
    dump.unlink()
    return max(int(ns) for ns in re.findall(r'"HeapDumper".* Total: (\d+) ns', log.read_text()[seen:])) / 1e6


def snapshots(process: Process, log: Path, folder: Path) -> None:
    pauses = []
    for _ in range(1 + RUNS):
        ours = oopscope.result("snapshot", process, folder / "snap", "--force")
        pauses.append((ours["pause_ms"], dump_pause_ms(process, log, folder / "hprof")))
    our_ms, their_ms = (statistics.median(side) for side in zip(*pauses[1:]))
    row = ours["rows"][0]
    Table(f"Snapshot of {CUSTOMERS:,} customers", "Paused, ms", "GC.heap_dump paused, ms", "Ratio", "File, MB", "Heap, MB",
          "File / heap").row(our_ms, their_ms, ratio(their_ms, our_ms), row["bytes"] / 1e6, row["heap_bytes"] / 1e6,
                             f"{row['bytes'] / row['heap_bytes']:.2f}")


def cores(jdk: jdks.Jdk, core: Path, snapshot: Path) -> None:
    timings = side_by_side(oopscope.command_line("histo", core), oopscope.command_line("histo", snapshot))
    jhsdb = [jdk.tool("jhsdb"), "jmap", "--histo", "--exe", jdk.tool("java"), "--core", str(core)]
    theirs = run_once(jhsdb).ms
    table = Table("Histogram from a file", "File", "oopscope, ms", "jhsdb on the core, ms", "Ratio")
    for name, ours in zip(("core", "snapshot"), timings):
        table.row(name, ours.ms, theirs, ratio(theirs, ours.ms))


def main() -> None:
    jdk = jdks.installed()[25]
    with tempfile.TemporaryDirectory() as on_disk, tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        log = Path(in_memory) / "safepoints"
        os.chdir(on_disk)  # where the kernel writes a core
        with java(jdk, "Shop", CUSTOMERS, flags=["-Xmx3g", "-XX:+UseG1GC", f"-Xlog:safepoint:file={log}"]) as process:
            snapshots(process, log, Path(in_memory))
            resource.prlimit(process.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
            process.popen.send_signal(signal.SIGABRT)
            process.popen.wait()
        os.chdir(ROOT)
        cores(jdk, next(Path(on_disk).glob("core*")), Path(in_memory) / "snap")


if __name__ == "__main__":
    main()
