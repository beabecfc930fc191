"""The memory and the pause of `snapshot`, beside those of a copy in memory and the JVM's own heap dump.

Arguments name the heaps, of: shop, large (ten times that, in a JVM of 10 GiB), churn and scattered.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from bench.timing import Table
from harness import jdks, oopscope
from harness.process import Process, java

# Customers, old accounts, MB allocated a second, and updates of random accounts a second.
HEAPS = {"shop": (1_200_000, 1, 0, 0), "large": (12_000_000, 1, 0, 0), "churn": (1_200_000, 1_000_000, 500, 20_000),
         "scattered": (1_200_000, 4_000_000, 500, 1_000_000)}
RUNS = int(os.environ.get("OOPSCOPE_RUNS", 5))


def measured(*words: object, script: str = "") -> dict[str, Any]:
    """The result, with its peak of resident memory and its time. What goes to standard output is read from a pipe."""
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        command = ["time", "-o", peak.name, "-f", "%M", *oopscope.command_line(*words, "-f", "json")]
        piped = ["bash", "-c", 'set -o pipefail; { "$@" | cat >/dev/null; } 2>&1', "-"] if words[-1] == "-" and not script else []
        done = subprocess.run([*piped, *command], input=script, capture_output=True, text=True, check=True)
        return {**json.loads(done.stdout), "peak_mb": int(peak.read()) * 1024 / 1e6, "s": time.perf_counter() - start}


def dump_pause_ms(process: Process, log: Path, dump: Path) -> float:
    """The JVM's own figure for its longest safepoint during the dump."""
    seen = log.stat().st_size
    process.jcmd(f"GC.heap_dump -all -parallel={len(os.sched_getaffinity(0))} {dump}")
    dump.unlink()
    return max(int(ns) for ns in re.findall(r'"HeapDumper".* Total: (\d+) ns', log.read_text()[seen:])) / 1e6


def turn(process: Process, log: Path, folder: Path) -> list[dict[str, Any]]:
    to_file = measured("snapshot", process, folder / "snap")
    (folder / "snap").unlink()
    estimate = oopscope.rows("snapshot", process, "-", "--dry-run")[0]["pause_ms"]
    return [{**to_file, "estimate_ms": estimate}, measured("snapshot", process, "-"),
            measured("batch", process, "-", script="heap"), {"pause_ms": dump_pause_ms(process, log, folder / "hprof")}]


def main() -> None:
    table = Table("Capture", "Heap", "Way", "Heap, MB", "Paused, ms", "Estimate, ms", "Peak, MB", "Buffer, MB", "File, MB", "s")
    for name in sys.argv[1:] or HEAPS:
        customers, *load = HEAPS[name]
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            log = Path(folder) / "safepoints"
            flags = ["-Xmx10g" if name == "large" else "-Xmx3g", "-XX:+UseG1GC", f"-Xlog:safepoint:file={log}"]
            with java(jdks.installed()[25], "Updating", *load, customers, flags=flags) as process:
                turns = [turn(process, log, Path(folder)) for _ in range(RUNS)]
        for way, runs in zip(("to a file", "to a pipe", "copy in memory", "GC.heap_dump"), zip(*turns)):
            def figure(key: str, summary: Any = statistics.median, unit: float = 1) -> object:
                found = [{**run, **run.get("rows", [{}])[0]}.get(key) for run in runs]
                return "" if None in found else float(summary(found) / unit)

            table.row(name, way, figure("heap_bytes", unit=1e6), figure("pause_ms"), figure("estimate_ms"),
                      figure("peak_mb", max), figure("buffer_bytes", max, 1e6), figure("bytes", unit=1e6), figure("s"))


if __name__ == "__main__":
    main()
