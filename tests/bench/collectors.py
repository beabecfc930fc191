"""`histo` under the collectors that need a trace, beside the JVM's own histogram. Arguments choose heaps and collectors.

The JVM's side is its fastest: `-all`, which runs no collection first, on every processor, sent by jattach. Its pause is
that of its safepoint log.
"""

import os
import re
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from bench.timing import Table, ratio, side_by_side
from harness import jdks, oopscope
from harness.process import java

HEAPS: dict[str, tuple[object, ...]] = {
    "shop": ("Shop", 1_200_000),
    "shop-tenth": ("Shop", 120_000),
    "arrays": ("Shapes", "arrays", 1500),
}
COLLECTORS = {
    "ZGC": (25, "-XX:+UseZGC"),
    "ZGC-17": (17, "-XX:+UseZGC"),
    "Shenandoah": (25, "-XX:+UseShenandoahGC"),
    "G1-live": (25, "-XX:+UseG1GC"),
}
RUNS = 7


def main() -> None:
    jattach = shutil.which("jattach") or "jattach"
    table = Table("Histogram by tracing", "heap", "collector", "objects", "MiB", "`histo` ms", "JVM ms", "ratio",
                  "pause ms", "JVM pause ms", "ratio", "peak MiB")
    for name in [name for name in HEAPS if name in sys.argv] or HEAPS:
        fixture, *arguments = HEAPS[name]
        for collector in [collector for collector in COLLECTORS if collector in sys.argv] or COLLECTORS:
            version, flag = COLLECTORS[collector]
            live = ["--live"] if collector.endswith("-live") else []  # which the JVM answers with a full collection
            request = f"GC.class_histogram {'' if live else '-all'} -parallel={len(os.sched_getaffinity(0))}"
            with (tempfile.TemporaryDirectory() as folder,
                  java(jdks.installed()[version], str(fixture), *arguments,
                       flags=["-Xmx3g", flag, f"-Xlog:safepoint:file={folder}/log"]) as jvm):
                ours, peer = side_by_side(oopscope.command_line("histo", jvm, *live),
                                          [jattach, str(jvm.pid), "jcmd", request], runs=RUNS)
                results = [oopscope.result("histo", jvm, *live) for _ in range(RUNS)]
                pause = statistics.median(result["pause_ms"] for result in results)
                peer_pause = statistics.median(
                    int(ns) / 1e6 for ns in re.findall(r"GC_HeapInspection.*Total: (\d+) ns",
                                                       Path(folder, "log").read_text()))
                table.row(name, collector, results[0]["instances"], results[0]["bytes"] >> 20, ours.ms, peer.ms,
                          ratio(peer.ms, ours.ms), pause, peer_pause, ratio(peer_pause, pause), ours.peak_mb)


if __name__ == "__main__":
    main()
