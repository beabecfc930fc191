"""A core and a snapshot beside jhsdb.

An argument gives the number of customers, of 18 objects each. jhsdb takes two minutes for the default.
"""

import os
import resource
import signal
import sys
import tempfile
from pathlib import Path

from bench.timing import Table, ratio, run_once, side_by_side
from harness import ROOT, jdks, oopscope
from harness.process import java

CUSTOMERS = int(sys.argv[1]) if sys.argv[1:] else 1_200_000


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
        os.chdir(on_disk)  # where the kernel writes a core
        with java(jdk, "Shop", CUSTOMERS, flags=["-Xmx3g", "-XX:+UseG1GC"]) as process:
            oopscope.text("snapshot", process, Path(in_memory) / "snap")
            resource.prlimit(process.pid, resource.RLIMIT_CORE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
            process.popen.send_signal(signal.SIGABRT)
            process.popen.wait()
        os.chdir(ROOT)
        cores(jdk, next(Path(on_disk).glob("core*")), Path(in_memory) / "snap")


if __name__ == "__main__":
    main()
