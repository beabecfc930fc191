"""The commands for handles, roots and raw memory, each beside the jhsdb command that does its job, on the newest JDK."""

import shlex

from harness import jdks, oopscope
from harness.native import handles_fixture
from harness.process import Process, java
from bench.timing import Table, ratio, side_by_side


def compare(table: Table, ours: list[object], peer_name: str, peer: list[str], runs: int = 3) -> None:
    our_time, peer_time = side_by_side(oopscope.command_line(*ours), peer, runs=runs, warm_ups=1)
    shown = " ".join("ADDRESS" if str(word).startswith("0x") else str(word)
                     for word in ours if not isinstance(word, Process))
    table.row(f"`{shown}`", our_time.ms, f"`{peer_name}`", peer_time.ms, ratio(peer_time.ms, our_time.ms))


def beside_jhsdb(jdk: jdks.Jdk) -> None:
    def clhsdb(process: Process, line: str) -> list[str]:
        return ["sh", "-c",
                f"echo {shlex.quote(line)} | {shlex.quote(jdk.tool('jhsdb'))} clhsdb --pid {process.pid} 2>&1"]

    table = Table(f"Raw memory, JDK {jdk.version}", "Command", "ms", "Peer", "ms", "Ratio")
    with handles_fixture(jdk) as process:
        pid = str(process.pid)
        [local] = oopscope.rows("roots", process, "--class", "Handles$InFrame")
        for ours, line in [
            (["whatis", process, local["address"]], f"findpc {local['address']}"),
            (["whatis", process, local["method_address"]], f"findpc {local['method_address']}"),
            (["whatis", process, "JNI_CreateJavaVM"], "findsym JNI_CreateJavaVM"),
            (["mem", process, local["address"], 512], f"examine {local['address']}/512"),
            (["mem", process, "--thread", "main"], f"mem -v {local['slot']}/128"),
            (["vmstruct", process, "InstanceKlass", local["klass"]], f"printas InstanceKlass {local['klass']}"),
            (["vmstruct", process, "*"], "vmstructsdump"),
            (["pmap", process], "pmap"),
        ]:
            compare(table, ours, "clhsdb " + line.split()[0], clhsdb(process, line))
        compare(table, ["props", process], "jhsdb jinfo --sysprops",
                [jdk.tool("jhsdb"), "jinfo", "--sysprops", "--pid", pid])
        compare(table, ["counters", process], "jhsdb jsnap --all", [jdk.tool("jhsdb"), "jsnap", "--all", "--pid", pid])
        compare(table, ["counters", process, "--gc"], "jstat -gc", [jdk.tool("jstat"), "-gc", pid])
        # jhsdb lists no handles and no roots. The nearest that it has is a search of the roots for one object.
        for command in ("handles", "roots"):
            compare(table, [command, process], "clhsdb revptrs", clhsdb(process, f"revptrs {local['address']}"))


def at_scale(jdk: jdks.Jdk) -> None:
    table = Table("Without a counterpart in jhsdb", "Command", "Target", "ms", "MB")
    with handles_fixture(jdk) as process:
        process.ask("1000000")
        [leak] = side_by_side(oopscope.command_line("handles", process, "JNI Global"))
        table.row("`handles`", "1,000,000 JNI globals", leak.ms, leak.peak_mb)
    with java(jdk, "Shop", 1_200_000, flags=["-Xmx3g", "-XX:+UseG1GC"]) as process:
        objects = oopscope.result("verify", process)["objects"]
        commands = ("verify", "histo", "memory", "heap")
        for command, timing in zip(commands, side_by_side(*(oopscope.command_line(name, process) for name in commands),
                                                          runs=5)):
            table.row(f"`{command}`", f"{objects:,} objects", timing.ms, timing.peak_mb)


def main() -> None:
    jdk = jdks.newest_lts()
    beside_jhsdb(jdk)
    at_scale(jdk)


if __name__ == "__main__":
    main()
