"""The metadata commands beside clhsdb's, `classes` on 30,000 classes, and `strings` on millions of strings."""

import sys
import tempfile
from pathlib import Path

from bench.timing import Table, ratio, side_by_side
from harness import jdks, oopscope
from harness.process import java

CLASS = "java.util.HashMap"


def beside_clhsdb(jdk: jdks.Jdk, scratch: Path) -> None:
    table = Table(f"Metadata, JDK {jdk.version}", "command", "clhsdb", "ms", "clhsdb ms", "ratio")
    with java(jdk, "Metadata", flags=["-XX:+UseG1GC"]) as jvm:
        page = oopscope.result("class", jvm, CLASS)
        method = next(row["method_address"] for row in page["rows"] if row["name"] == "putVal")
        scans = "\n".join(f"scanoops {region['bottom']} {region['top']} java.lang.String"
                          for region in oopscope.rows("regions", jvm) if region["space"] == "old")
        pairs: list[tuple[tuple[object, ...], str]] = [
            (("classes",), "classes"),
            (("class", CLASS), f"print {page['klass']}"),
            (("pool", CLASS), f"print {page['pool']}"),
            (("code", method), f"jdis {method}"),
            (("dumpclass", CLASS, scratch / "ours", "--force"), f"dumpclass {CLASS} {scratch / 'theirs'}"),
            (("strings",), scans),
            (("loaders",), ""),
        ]
        for (name, *arguments), theirs in pairs:
            tool = "clhsdb" if theirs else "jmap --clstats"
            peer = ["sh", "-c", f'echo "$1" | "$0" {tool} --pid {jvm.pid} 2>&1', jdk.tool("jhsdb"), theirs]
            ours, other = side_by_side(oopscope.command_line(name, jvm, *arguments), peer, runs=3, warm_ups=1)
            table.row(f"`{name}`", f"`{theirs.split()[0] if theirs else tool}`", ours.ms, other.ms,
                      ratio(other.ms, ours.ms))


def many_classes() -> None:
    table = Table("`classes` on 30,000 classes", "JDK", "`classes` ms", "as JSON ms", "`loaders` ms", "peak MiB")
    for jdk in jdks.installed().values():
        with java(jdk, "ManyClasses", 30_000) as jvm:
            text, json, loaders = side_by_side(oopscope.command_line("classes", jvm),
                                               oopscope.command_line("classes", jvm, "--format", "json"),
                                               oopscope.command_line("loaders", jvm))
            table.row(jdk.version, text.ms, json.ms, loaders.ms, text.peak_mb)


def many_strings(jdk: jdks.Jdk) -> None:
    table = Table(f"`strings` on 5 million strings, JDK {jdk.version}", "characters", "`histo` ms", "text ms",
                  "glob ms", "regex ms", "all ms")
    for layout in ("adjacent", "scattered"):
        with java(jdk, "ManyStrings", 5_000_000, layout, flags=["-Xmx2g", "-XX:+UseG1GC"]) as jvm:
            searches = (["r-4711 "], ["order-4711*r"], [r"r-47\d1 ", "--regex"], ["--limit", "30"])
            timings = side_by_side(oopscope.command_line("histo", jvm),
                                   *(oopscope.command_line("strings", jvm, *words) for words in searches),
                                   runs=3, warm_ups=1)
            table.row(layout, *(timing.ms for timing in timings))


def main() -> None:
    """Arguments choose among clhsdb, classes and strings."""
    jdk = jdks.newest_lts()
    chosen = sys.argv[1:] or ["clhsdb", "classes", "strings"]
    if "clhsdb" in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            beside_clhsdb(jdk, Path(scratch))
    if "classes" in chosen:
        many_classes()
    if "strings" in chosen:
        many_strings(jdk)


if __name__ == "__main__":
    main()
