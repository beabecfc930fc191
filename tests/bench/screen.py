"""The terminal interface on the heap of 21 million objects: first screen, key to paint, processor time and memory."""

import argparse
import fcntl
import os
import select
import statistics
import struct
import subprocess
import termios
import time
from pathlib import Path

from bench.timing import Table
from harness import OOPSCOPE, jdks
from harness.process import java

SELECTED = b"48;5;25m"  # the cursor's colour, which is sent whenever it moves
DOWN = b"j"


class Terminal:
    """oopscope on a bare pseudo-terminal, so that no emulator's time is counted."""

    def __init__(self, pid: int) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "NO_COLOR": ""}
        start = time.perf_counter()
        self.popen = subprocess.Popen([OOPSCOPE, str(pid)], stdin=slave, stdout=slave, env=environment)
        os.close(slave)
        self.answer(b"", b"COUNT")
        self.first_screen_ms = (time.perf_counter() - start) * 1000

    def idle(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while select.select([self.master], [], [], max(deadline - time.perf_counter(), 0))[0]:
            os.read(self.master, 1 << 16)

    def answer(self, keys: bytes, marker: bytes) -> float:
        """The milliseconds from the keys to the end of the paint that holds the marker."""
        start = time.perf_counter()
        os.write(self.master, keys)
        written = b""
        while marker not in written:
            if not select.select([self.master], [], [], 30)[0] or time.perf_counter() > start + 60:
                raise TimeoutError(f"{marker!r} did not follow {keys!r}")
            written += os.read(self.master, 1 << 16)
        self.idle(0)
        return (time.perf_counter() - start) * 1000

    def latencies(self, key: bytes, before: bytes = b"", count: int = 100) -> list[float]:
        times = []
        for _ in range(count):
            os.write(self.master, before)
            self.idle(0.015)
            times.append(self.answer(key, SELECTED))
        return times

    def core_percent(self, seconds: float) -> float:
        def ticks() -> int:
            return sum(map(int, Path(f"/proc/{self.popen.pid}/stat").read_text().split()[13:17]))
        before = ticks()
        self.idle(seconds)
        return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds * 100

    def resident_after(self, refreshes: int) -> float:
        """In MB. Saving waits its turn behind the last refresh, which tells when that is done."""
        for _ in range(refreshes):
            self.answer(b"rw", b"Save as")
            self.answer(b"\x15/dev/null!\r", b"/dev/null")
        return int(Path(f"/proc/{self.popen.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.popen.kill()
        self.popen.wait()
        os.close(self.master)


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
        report("Key to paint", terminal.latencies(DOWN))
        report("Key to paint during a refresh", terminal.latencies(DOWN, before=b"r"))
        terminal.idle(1)
        shares = {"Histogram": terminal.core_percent(12)}
        terminal.answer(b":objects byte[]\r", b"CONTENT")
        terminal.idle(0.5)
        report("Page down in the list of 5.4 million byte[]", terminal.latencies(b"\033[6~"))
        report("Key to paint there during a refresh", terminal.latencies(DOWN, before=b"r"))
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
    jdk = jdks.installed()[max(jdks.installed())]
    if "speed" in arguments.parts:
        with java(jdk, "Shop", arguments.customers, flags=["-Xmx3g", "-XX:+UseG1GC"]) as process:
            speed(process.pid)
    if "memory" in arguments.parts:
        with java(jdk, "Shop", arguments.memory_customers, flags=["-Xmx3g", "-XX:+UseG1GC"]) as process:
            memory(process.pid, arguments.refreshes)


if __name__ == "__main__":
    main()
