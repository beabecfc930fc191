"""H2 under load on loopback, while classes are unloaded: every command in a loop, and what watching costs the server.

A wrong count, a failed command or a failed transfer ends it with an error.
"""

import argparse
import os
import shlex
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.timing import Table
from harness import jdks, oopscope
from harness.commands import Subject, every_command
from harness.process import H2_JAR, Process, java, resident_mb
from harness.shell import Shell
from harness.terminal import Terminal

POPULATION = 20_000
FIXED = Subject("Bank$Fixed", "label", "Bank.POPULATION[7]", "fixed#*")


@dataclass(frozen=True)
class Bank:
    server: Process
    clients: Process
    accounts: int

    def audit(self) -> int:
        """The transfers since the last call."""
        report = self.clients.ask("audit")
        assert (report["failures"], int(report["money"])) == ("0", 1000 * self.accounts), report
        return int(report["transfers"])


@contextmanager
def bank_under_load(jdk: jdks.Jdk, accounts: int, rest_ms: int, collector: str = "G1") -> Iterator[Bank]:
    flags = ["-Xmx1g", "-Xmn24m", f"-XX:+Use{collector}GC", "-XX:+ExplicitGCInvokesConcurrent"]
    with java(jdk, "Bank", accounts, "unloading", flags=flags, jars=[H2_JAR]) as server:
        with java(jdk, "BankClients", server.facts["port"], accounts, 4, rest_ms, jars=[H2_JAR]) as clients:
            yield Bank(server, clients, accounts)


def fixed_count(words: list[str], result: dict[str, Any]) -> int | None:
    """How many of the fixed population a result shows, if it shows them all."""
    rows: list[dict[str, Any]] = result["rows"]
    if words[0] in ("histo", "ages"):
        return sum(int(row["instances"]) for row in rows if row["class"] == FIXED.klass)
    if words[0] == "objects":
        return len({row["address"] for row in rows}) if len(rows) == POPULATION else len(rows)
    if words[0] == "strings":
        return sum(str(row["text"])[6:].isdigit() for row in rows)
    if words[0] == "sql":
        return int(rows[0]["n"])
    if words[0] == "snapshot":
        return int(oopscope.result("histo", words[1], FIXED.klass)["instances"])
    return None


def check(words: list[str], result: dict[str, Any]) -> None:
    assert fixed_count(words, result) in (None, POPULATION), f"{words} counted {fixed_count(words, result)}"
    assert words[0] != "inspect" or result["class"] == FIXED.klass, result
    assert words[0] != "threads" or any(row["name"].startswith("H2 TCP Server") for row in result["rows"])


def one_round(bank: Bank, shell: Shell, terminal: Terminal, uses: list[list[str]]) -> None:
    """Each command on the command line, and in a shell that stays open. So does the interface."""
    for words in uses:
        check(words, oopscope.result(words[0], bank.server, *words[1:]))
        check(words, shell(shlex.join(words)))
        terminal.idle(0)
    shell("histo --live")  # which drops the graph that the last commands kept
    assert terminal.popen.poll() is None


def soak(bank: Bank, seconds: float, reports: int) -> None:
    table = Table("Soak", "Minute", "Commands", "Transfers", "Classes unloaded", "Shell MB", "Shell's files", "Interface MB")
    with tempfile.TemporaryDirectory() as folder, Shell(bank.server) as shell, Terminal(bank.server) as terminal:
        uses = every_command(FIXED, bank.server, Path(folder))
        start = time.monotonic()
        commands = transfers = 0
        for report in range(1, reports + 1):
            while not commands or time.monotonic() - start < seconds * report / reports:
                one_round(bank, shell, terminal, uses)
                commands += 2 * len(uses)
                transfers += bank.audit()
            table.row((time.monotonic() - start) / 60, commands, transfers, bank.server.ask("")["unloaded"],
                      resident_mb(shell.popen.pid), len(os.listdir(f"/proc/{shell.popen.pid}/fd")),
                      resident_mb(terminal.popen.pid))
        assert transfers > 0


def cost_of_watching(bank: Bank, seconds: float, turns: int) -> None:
    """Turns with and without the interface alternate, and each figure is their median."""
    time.sleep(2 * seconds)  # for the compilers
    samples: dict[str, list[tuple[float, float]]] = {"Alone": [], "Watched": []}
    for turn in range(2 * turns):
        with ExitStack() as stack:
            wait = stack.enter_context(Terminal(bank.server)).idle if turn % 2 else time.sleep
            bank.clients.ask("")
            wait(seconds)
            report = bank.clients.ask("")
        samples["Watched" if turn % 2 else "Alone"].append((int(report["transfers"]) / seconds, float(report["p99_ms"])))
    bank.audit()
    table = Table(f"A saturated server with {oopscope.result('histo', bank.server)['instances']:,} objects", "",
                  "Transfers a second", "Least", "Most", "p99 ms")
    for name, taken in samples.items():
        rates, tails = zip(*taken)
        table.row(name, round(statistics.median(rates)), round(min(rates)), round(max(rates)),
                  f"{statistics.median(tails):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["soak", "cost"], help="soak, cost or both")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--jdk", type=int, default=jdks.newest_lts().version, help="11 or later")
    parser.add_argument("--collector", default="G1")
    arguments = parser.parse_args()
    jdk = jdks.installed()[arguments.jdk]
    if "soak" in arguments.parts:
        with bank_under_load(jdk, 50_000, 2, arguments.collector) as bank:
            soak(bank, 60 * arguments.minutes, 5)
    if "cost" in arguments.parts:
        with bank_under_load(jdk, 500_000, 0, arguments.collector) as bank:
            cost_of_watching(bank, 6, 7)


if __name__ == "__main__":
    main()
