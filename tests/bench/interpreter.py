"""oopvm beside `java -Xint -XX:+UseSerialGC` at equal heap sizes.

Arguments choose among the programs and the other measurements: kernels, pauses, start-up, watched, histo.
"""

import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.timing import Table, ratio, side_by_side
from harness import OOPVM, jdks, oopscope
from harness.process import java, oopvm

# The JDK whose heap oopvm follows.
PEER_VERSION = 17
HEAP = ("-Xms256m", "-Xmx256m", "-Xmn64m")
PROGRAMS = {
    "Recursion": "static calls",
    "Polymorphism": "virtual and interface calls",
    "jdk17/Functions": "lambdas, records, concatenation",
    "Trees": "allocation that survives",
    "Garbage": "allocation that dies young",
    "Containers": "maps, lists, strings",
    "Loops": "arithmetic and arrays",
    "Locks": "uncontended locks",
    "Throws": "exceptions",
}


def commands(program: str, *flags: str) -> tuple[list[str], list[str]]:
    """Ours, then the peer's."""
    shared = [*flags, "-cp", str(jdks.compiled(f"bench/{program}")), Path(program).name]
    return [str(OOPVM), *shared], [jdks.installed()[PEER_VERSION].tool("java"), "-Xint", "-XX:+UseSerialGC", *shared]


def output(command: list[str]) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def compare_programs(names: list[str]) -> None:
    table = Table(f"Interpreter, JDK {PEER_VERSION}", "program", "work", "oopvm ms", "java ms", "ratio")
    for name in names:
        ours, peer = commands(name, *HEAP)
        if output(ours) != output(peer):
            raise RuntimeError(f"{name} prints different results on oopvm and on java")
        our_time, peer_time = side_by_side(ours, peer, runs=3, warm_ups=0)
        table.row(Path(name).name, PROGRAMS[name], our_time.ms, peer_time.ms, ratio(peer_time.ms, our_time.ms))


def compare_kernels() -> None:
    table = Table("Loops with few calls, by their own clocks, without start-up", "kernel", "oopvm ms", "java ms", "ratio")
    for name in re.findall(r'case "(\w+)"', (jdks.FIXTURES / "bench" / "Kernels.java").read_text()):
        rounds = [[output([*command, name]).split() for command in commands("Kernels", *HEAP)] for _ in range(3)]
        if len({answer for both in rounds for answer, _ in both}) > 1:
            raise RuntimeError(f"{name} prints different results on oopvm and on java")
        ours, peer = (statistics.median(float(ms) for _, ms in side) for side in zip(*rounds))
        table.row(name, ours, peer, ratio(peer, ours))


def compare_pauses() -> None:
    table = Table("Pauses, from each VM's own log", "collection", "oopvm count", "java count", "oopvm median ms",
                  "java median ms", "ratio", "oopvm longest ms", "java longest ms")
    runs = 3
    rounds = [[output(command) for command in commands("Pauses", "-verbose:gc", *HEAP)] for _ in range(runs)]
    for kind in ("Young", "Full"):
        ours, peer = ([float(ms) for ms in re.findall(rf"Pause {kind} .* ([\d.]+)ms", "".join(logs))]
                      for logs in zip(*rounds))
        medians = statistics.median(ours), statistics.median(peer)
        table.row(kind.lower(), len(ours) // runs, len(peer) // runs, *(f"{ms:.2f}" for ms in medians),
                  ratio(medians[1], medians[0]), max(ours), max(peer))


def compare_start_up() -> None:
    table = Table("Start-up, to the end of a program that prints one line", "oopvm ms", "java ms", "ratio")
    ours, peer = side_by_side(*commands("Empty"), runs=31)
    table.row(ours.ms, peer.ms, ratio(peer.ms, ours.ms))


def time_watched(program: str, command: str | None) -> float:
    """The milliseconds of one run, during which `oopscope watch` repeats a command ten times a second."""
    start = time.perf_counter()
    with subprocess.Popen(commands(program, *HEAP)[0], stdout=subprocess.PIPE, bufsize=0) as child:
        assert child.stdout
        child.stdout.read(1)  # it has started, so it can be attached to
        watch = oopscope.command_line("watch", child.pid, command, "--interval", "100ms", "--format", "jsonl")
        with subprocess.Popen(watch if command else ["echo"], stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL) as watcher:
            watching = ThreadPoolExecutor(1).submit(watcher.communicate)
            child.communicate()
            ms = (time.perf_counter() - start) * 1000
            if child.returncode != 0 or not watching.result()[0]:
                raise RuntimeError(f"{program} or its watcher failed")
    return ms


def compare_watched() -> None:
    table = Table("Watched at 10 Hz", "command", "alone ms", "watched ms", "slower by")
    watchers = [None, "heap", "histo"]
    rounds = [[time_watched("Steady", command) for command in watchers] for _ in range(11)]
    alone, *watched = (statistics.median(side) for side in zip(*rounds))
    for command, ms in zip(watchers[1:], watched):
        table.row(f"`{command}`", alone, ms, f"{ms / alone - 1:+.1%}")


def compare_histograms() -> None:
    table = Table("`histo` of one program", "objects on oopvm", "on java", "oopvm ms", "java ms", "oopvm ns an object",
                  "java ns an object", "ratio")
    flags = ["-XX:+UseSerialGC", "-Xms1g", "-Xmx1g"]
    for customers in (60_000, 600_000):
        with oopvm("Shop", customers, flags=flags) as ours, \
                java(jdks.installed()[PEER_VERSION], "Shop", customers, flags=flags) as peer:
            counts = [oopscope.result("histo", vm)["instances"] for vm in (ours, peer)]
            times = [timing.ms for timing in side_by_side(*(oopscope.command_line("histo", vm) for vm in (ours, peer)))]
        nanoseconds = [ms * 1e6 / count for ms, count in zip(times, counts)]
        table.row(*counts, *times, *(f"{ns:.2f}" for ns in nanoseconds), ratio(nanoseconds[1], nanoseconds[0]))


def main() -> None:
    chosen = sys.argv[1:]
    if programs := [name for name in PROGRAMS if not chosen or Path(name).name in chosen]:
        compare_programs(programs)
    for name, measure in {"kernels": compare_kernels, "pauses": compare_pauses, "start-up": compare_start_up,
                          "watched": compare_watched, "histo": compare_histograms}.items():
        if not chosen or name in chosen:
            measure()


if __name__ == "__main__":
    main()
