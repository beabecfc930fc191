"""oopscope on a live oopvm: the ordinary commands, events, follow and control, and either side dying."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, oopscope
from harness.process import Process, java, oopvm, wait_for
from harness.shell import Shell

SMALL = ["-Xmx32m", "-Xmn1m", "-XX:MaxTenuringThreshold=3"]


@pytest.fixture
def vm():
    with oopvm("Aging", flags=SMALL) as process:
        yield process


def state(vm):
    return oopscope.rows("control", vm)[0]["state"]


def test_the_c_example_is_listed_and_read():
    with Process([BUILD / "runtime" / "example" / "orders"], ready=None) as example:
        wait_for(lambda: oopscope.run("inspect", example, "Order.LATEST[3]").returncode == 0)
        [listed] = [row for row in oopscope.rows("ps") if row["pid"] == example.pid]
        assert (listed["vm"], listed["main"]) == ("oopvm", "orders")
        assert oopscope.result("inspect", example, "Order.LATEST[3].item")["text"] == "tea"


@pytest.mark.parametrize("flags", ["", "-XX:+UseMarkSweep", "-XX:-UseTLAB -XX:-UseCompressedOops"])
def test_a_fixed_population_counts_exactly_under_load(flags):
    with oopvm("Churn", 50_000, flags=["-Xmx48m", "-Xmn16m", *flags.split()]) as busy:
        results = [oopscope.result("histo", busy, "Churn$Fixed") for _ in range(40)]
    assert {result["instances"] for result in results} == {50_000}
    assert results[-1]["collections"] > results[0]["collections"]


def test_follow_prints_a_life(vm):
    lines = [json.loads(line) for line in oopscope.text("follow", vm, "Aging.latest", "--format", "jsonl").splitlines()]
    assert (lines[0]["event"], lines[-1]["event"]) == ("started", "died")
    assert all({"address", "space", "age", "hash", "event"} <= set(line) for line in lines)


def test_follow_sees_locks_and_hashes():
    with oopvm("model/Locks", flags=["--suspend"], ready=None) as vm:
        wait_for(lambda: oopscope.run("control", vm, "wait").returncode == 0)
        with Shell(vm) as shell:
            shell("control break Locks.main")
            shell("control continue")
            rows = shell.rows("follow Locks.LOCK --resume")
    assert [(row["event"], row["reason"]) for row in rows[:4]] == [
        ("started", None), ("locked", "thin"), ("hashed", None), ("locked", "thin")]
    assert rows[1]["hash"] is None and rows[2]["hash"]


def test_events_stream_a_collection(vm):
    rows = oopscope.rows("events", vm, "--new", "--kind", "gc,ages", "--count", 15)
    phases = [row["data"].get("phase", row["event"]) for row in rows]
    start = phases.index("begin")
    assert [phase for phase in phases[start:start + 7] if phase != "ages"] == "begin roots cards copy weak end".split()
    assert "ages" in phases and "loaded Aging$Cart" in oopscope.text("events", vm, "--no-wait", "--kind", "class")


def test_a_slow_reader_is_told_what_it_lost():
    with oopvm("Aging", flags=["-XX:+StressGC"]) as busy:
        lost, first, *_ = oopscope.rows("events", busy, "--since", 1, "--no-wait")
    assert lost["event"] == "lost" and lost["data"]["count"] == first["number"] - 1 > 0


def test_stepping_a_collection_shows_forwarding_pointers(vm):
    with Shell(vm) as shell:
        shell("control pause")
        before = shell("inspect Aging.latest")["address"]
        phases = [shell("control gc young --step")["phase"]]
        while phases[-1] != "copy":
            phases.append(shell("control gc-step")["phase"])
        mark = shell(f"inspect {before}")["mark"]
        assert (mark["state"], mark["pointer"]) == ("forwarded", shell("inspect Aging.latest")["address"])
    assert phases == ["begin", "roots", "cards", "copy"]
    wait_for(lambda: state(vm) == "running")


def test_breakpoints_and_steps(vm):
    def place(result):
        return result["rows"][0]["method"], result["rows"][0]["line"]

    with Shell(vm) as shell:
        shell("control break Aging.serve")
        method, line = place(shell("control wait"))
        assert method == "serve" and place(shell("control step over")) == ("serve", line + 1)
        shell("control unbreak")
        shell(f"control break Aging.java:{line + 3}")
        assert place(shell("control continue")) == ("serve", line + 3)
        assert place(shell("control step out"))[0] == "main"


@pytest.mark.parametrize("spelling", ["Cart", "Aging.Cart"])
def test_a_breakpoint_takes_any_spelling_of_a_loaded_class(vm, spelling):
    wait_for(lambda: oopscope.run("layout", vm, "Cart").returncode == 0)
    assert oopscope.text("control", vm, "break", f"{spelling}.<init>").startswith(
        "Breakpoint 1 is at Aging$Cart.<init>.\nStopped (breakpoint) in thread main at Aging$Cart.<init>")


@pytest.mark.parametrize("action", ["unbreak", "unfollow"])
def test_removing_all_of_nothing_is_no_error(vm, action):
    assert oopscope.rows("control", vm, action)[0]["state"] == "running"
    assert " 7" in oopscope.error("control", vm, action, 7)


def test_a_pause_ends_with_its_inspector(vm):
    with subprocess.Popen(oopscope.command_line("control", vm, "pause", "--hold"), stdout=subprocess.PIPE) as holder:
        assert b"Stopped" in holder.stdout.readline() and state(vm) == "stopped"
        holder.kill()
    wait_for(lambda: state(vm) == "running")
    before = oopscope.result("heap", vm)["full_collections"]
    oopscope.text("control", vm, "gc", "full")
    assert oopscope.result("heap", vm)["full_collections"] == before + 1


def test_a_runtime_that_a_signal_has_stopped_is_not_waited_for(vm):
    os.kill(vm.pid, signal.SIGSTOP)
    wait_for(lambda: "T (stopped)" in Path(f"/proc/{vm.pid}/status").read_text())
    for words in (["control", "pause"], ["control", "gc", "full"], ["threads"]):
        assert "stopped by a signal" in oopscope.error(words[0], vm, *words[1:])
    os.kill(vm.pid, signal.SIGCONT)
    assert oopscope.result("heap", vm)["full_collections"] == 0


def test_the_last_state_outlives_the_runtime(vm):
    with Shell(vm) as shell:
        shell("control pause")
        before = shell.rows("histo")
        os.kill(vm.pid, signal.SIGKILL)
        vm.popen.wait()
        assert shell.rows("histo") == before and shell.rows("control")[0]["state"] == "exited"
        assert shell("inspect Aging.GOODS[0]")["text"] == "tea"


def test_a_segment_of_another_format():
    publisher = """
import mmap, os, sys
file = os.memfd_create("oopvm")
os.write(file, b"OOPVMSEG" + (99).to_bytes(4, "little") + bytes(8180))
mapped = mmap.mmap(file, 0)
print("ready", flush=True)
sys.stdin.read()
"""
    with Process(["/usr/bin/python3", "-c", publisher]) as other:
        assert "publishes segment format 99" in oopscope.error("histo", other)


@pytest.mark.parametrize("words, status, message", [
    (["control", "jump"], 2, "control takes status, pause"),
    (["control", "gc"], 2, "young, full"),
    (["control", "break", "Aging"], 2, "Class.method or Class:LINE"),
    (["control", "break", "Aging.nothing"], 1, "nothing"),
    (["control", "step", "--thread", "nobody"], 1, "no thread 'nobody'"),
])
def test_bad_requests(vm, words, status, message):
    assert message in oopscope.error(words[0], vm, *words[1:], status=status)


def test_hotspot_cannot_be_controlled(any_jdk):
    with java(any_jdk, "Shop", 1) as jvm:
        for words in (["events"], ["follow", "Shop.CUSTOMERS"], ["control", "pause"]):
            assert "needs a live oopvm" in oopscope.error(words[0], jvm, *words[1:])
