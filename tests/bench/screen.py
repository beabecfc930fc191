"""The terminal interface on the heap of 21 million objects: first screen, key to paint, processor time and memory."""

import argparse
import statistics

from bench.timing import Table
from harness import jdks
from harness.process import java
from harness.terminal import Terminal

SELECTED = b"48;5;25m"  # the cursor's colour, which is sent whenever it moves
DOWN = b"j"


def latencies(terminal: Terminal, key: bytes, before: bytes = b"", count: int = 100) -> list[float]:
    times = []
    for _ in range(count):
        terminal.answer(before)
        terminal.idle(0.015)
        times.append(terminal.answer(key, SELECTED))
    return times


def speed(pid: int) -> None:
    starts = []
    for _ in range(11):
        with Terminal(pid) as terminal:
            starts.append(terminal.first_screen_ms)
    table = Table("The interface at 160x50, in ms", "Measure", "Median", "Worst")

    def report(name: str, times: list[float]) -> None:
        table.row(name, statistics.median(times), max(times))

    report("First screen, with the histogram", starts[2:])
    with Terminal(pid) as terminal:
        report("Key to paint", latencies(terminal, DOWN))
        report("Key to paint during a refresh", latencies(terminal, DOWN, before=b"r"))
        terminal.idle(1)
        shares = {"Histogram": terminal.core_percent(12)}
        terminal.answer(b":objects byte[]\r", b"CONTENT")
        terminal.idle(0.5)
        report("Page down in the list of 5.4 million byte[]", latencies(terminal, b"\033[6~"))
        report("Key to paint there during a refresh", latencies(terminal, DOWN, before=b"r"))
        terminal.idle(1)
        shares["That list"] = terminal.core_percent(20)
    table = Table("Left open", "View", "Percent of one core")
    for view, share in shares.items():
        table.row(view, share)


def memory(pid: int, refreshes: int) -> None:
    table = Table("Memory of the histogram view", "Refreshes", "Resident MB")
    with Terminal(pid) as terminal:
        done = 0
        for until in (refreshes // 100, refreshes // 10, refreshes):
            table.row(until, terminal.resident_after(until - done))
            done = until


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "memory"], help="speed, memory or both")
    parser.add_argument("--customers", type=int, default=1_200_000, help="the size of the heap for speed")
    parser.add_argument("--memory-customers", type=int, default=1000, help="and for memory")
    parser.add_argument("--refreshes", type=int, default=10_000)
    arguments = parser.parse_args()
    jdk = jdks.newest_lts()
    if "speed" in arguments.parts:
        with java(jdk, "Shop", arguments.customers, flags=["-Xmx3g", "-XX:+UseG1GC"]) as process:
            speed(process.pid)
    if "memory" in arguments.parts:
        with java(jdk, "Shop", arguments.memory_customers, flags=["-Xmx3g", "-XX:+UseG1GC"]) as process:
            memory(process.pid, arguments.refreshes)


if __name__ == "__main__":
    main()
