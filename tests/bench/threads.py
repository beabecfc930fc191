"""Thread dumps against jcmd, jattach and jhsdb: the time of the whole command, and how long the process stands still."""

import re
import statistics
import tempfile
from pathlib import Path

from harness import jdks, oopscope
from harness.process import Process, java

from bench.timing import Table, ratio, run_once, side_by_side

CROWDS = ((10, 10), (1000, 10), (1000, 100))  # threads, and frames of recursion on top of the fixture's seven
RUNS = 9


def dump_pauses_ms(log: Path) -> list[float]:
    """The safepoints of one Thread.print, from the JVM's own log."""
    totals = re.findall(r'"(PrintThreads|PrintJNI|FindDeadlocks)".*Total: (\d+) ns', log.read_text())
    pauses: list[float] = []
    for operation, nanoseconds in totals:
        if operation == "PrintThreads":
            pauses.append(0)
        pauses[-1] += int(nanoseconds) / 1e6
    return pauses


def our_pause_ms(*words: object) -> float:
    return float(statistics.median(oopscope.result(*words)["pause_ms"] for _ in range(RUNS)))


def compare(table: Table, jdk: jdks.Jdk, process: Process, log: Path, label: str) -> None:
    pid = str(process.pid)
    ours, jcmd, jattach = side_by_side(oopscope.command_line("threads", pid), [jdk.tool("jcmd"), pid, "Thread.print"],
                                       ["jattach", pid, "threaddump"], runs=RUNS, warm_ups=1)
    jhsdb = run_once([jdk.tool("jhsdb"), "jstack", "--pid", pid])
    pause, their_pause = our_pause_ms("threads", pid), statistics.median(dump_pauses_ms(log))
    table.row(label, ours.ms, jcmd.ms, ratio(jcmd.ms, ours.ms), jattach.ms, ratio(jattach.ms, ours.ms), jhsdb.ms,
              ratio(jhsdb.ms, ours.ms), pause, their_pause, ratio(their_pause, pause))


def compare_virtual(jdk: jdks.Jdk, folder: Path, count: int) -> None:
    table = Table("threads, virtual", "threads", "oopscope ms", "jcmd Thread.dump_to_file ms", "ratio", "pause ms")
    with java(jdk, "jdk21/Virtuals", count, flags=["-Xmx1g", "-Djdk.virtualThreadScheduler.parallelism=8"]) as process:
        ours, jcmd = side_by_side(oopscope.command_line("threads", process, "-o", folder / "ours"),
                                  [jdk.tool("jcmd"), str(process.pid), "Thread.dump_to_file", "-overwrite",
                                   str(folder / "theirs")], runs=3, warm_ups=1)
        pause = re.findall(r"paused for (\S+) ms", (folder / "ours").read_text())[-1]
        table.row(count, ours.ms, jcmd.ms, ratio(jcmd.ms, ours.ms), pause)


def main() -> None:
    jdk = jdks.newest_lts()
    table = Table(f"threads, JDK {jdk.version}", "threads x depth", "oopscope ms", "jcmd ms", "ratio", "jattach ms",
                  "ratio", "jhsdb ms", "ratio", "pause ms", "Thread.print pause ms", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        for threads, depth in CROWDS:
            log = Path(folder) / f"safepoints-{threads}-{depth}.log"
            with java(jdk, "Parked", threads, depth, flags=[f"-Xlog:safepoint:file={log}"]) as process:
                compare(table, jdk, process, log, f"{threads} x {depth + 7}")
        compare_virtual(jdk, Path(folder), 50_000)


if __name__ == "__main__":
    main()
