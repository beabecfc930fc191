"""oopvm beside `java -Xint -XX:+UseSerialGC` at equal heap sizes. Arguments choose programs, "pauses" or "start-up"."""

import re
import statistics
import subprocess
import sys
from pathlib import Path

from bench.timing import Table, ratio, side_by_side
from harness import OOPVM, jdks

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


def main() -> None:
    chosen = sys.argv[1:]
    if programs := [name for name in PROGRAMS if not chosen or Path(name).name in chosen]:
        compare_programs(programs)
    if not chosen or "pauses" in chosen:
        compare_pauses()
    if not chosen or "start-up" in chosen:
        compare_start_up()


if __name__ == "__main__":
    main()
