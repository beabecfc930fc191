"""Times whole processes side by side. The sides take turns, since memory that has lain idle is slow to touch."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    ms: float  # the median
    peak_mb: float  # resident, at its highest over the runs; never below this script's own, unlike Cost's


def run_once(command: Sequence[str]) -> Timing:
    """Output is discarded, and a failure raises."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], list(command), os.environ, file_actions=quiet), 0)
    ms = (time.perf_counter() - start) * 1000
    if status != 0:
        raise RuntimeError(f"{' '.join(command)} ended with status {os.waitstatus_to_exitcode(status)}")
    return Timing(ms, usage.ru_maxrss / 1024)


@dataclass(frozen=True)
class Cost:
    ms: float
    peak_mb: float
    stderr: str


def run_accounted(command: Sequence[str]) -> Cost:
    """Under GNU time, whose own small size is all that the command inherits."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed: {done.stderr}")
    return Cost((time.perf_counter() - start) * 1000, int(done.stderr.split()[-1]) / 1024, done.stderr)


def side_by_side(*commands: Sequence[str], runs: int = 11, warm_ups: int = 2,
                 tidy: Callable[[], None] = lambda: None) -> list[Timing]:
    """`tidy` is called after each run and is not timed, so that no side pays for deleting a file."""
    def turn(command: Sequence[str]) -> Timing:
        timing = run_once(command)
        tidy()
        return timing

    rounds = [[turn(command) for command in commands] for _ in range(warm_ups + runs)][warm_ups:]
    return [Timing(statistics.median(run.ms for run in side), max(run.peak_mb for run in side))
            for side in zip(*rounds)]


class Table:
    """Prints Markdown rows as they come."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*("---" for _ in columns))

    def row(self, *cells: object) -> None:
        texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(texts)} |", flush=True)


def ratio(peer_ms: float, our_ms: float) -> str:
    return f"{peer_ms / our_ms:.2f}x"
