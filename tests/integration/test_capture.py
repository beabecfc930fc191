"""Capturing a running process in little memory. OOPSCOPE_CAPTURES=N takes that many of each collector under churn."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import oopscope
from harness.postmortem import documents, quiet
from harness.process import java, wait_for
from test_collectors import cases, each_of, flags, its_jdk  # noqa: F401
from test_sick import spiral

CAPTURES = int(os.environ.get("OOPSCOPE_CAPTURES", 2))
SUM = """sql 'select count(*) as accounts, sum(balance) as balance from "Updating$Account"'"""


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def answers(path, *questions):
    return documents(oopscope.text("batch", path, "-", "-f", "json", input="\n".join(questions)))


def check_one_instant(path, accounts):
    """A single block that is out of date makes the balances add up to too little."""
    _, histo, total, statics = answers(path, "verify", "histo 'Updating$Account'", SUM, "class Updating")
    updates = next(int(row["value"]) for row in statics["rows"] if row["name"] == "updates")
    assert histo["rows"][0]["instances"] == total["rows"][0]["accounts"] == accounts
    assert total["rows"][0]["balance"] - updates in (0, 1)
    return updates


@cases(*[(25, name) for _, name in each_of("")], (8, "CMS"), (8, "ParNew"), (17, "ZGC"))
def test_under_churn_each_capture_is_one_instant(its_jdk, flags, collector, folder):  # noqa: F811
    rates = (0, 2000) if collector == "Epsilon" else (500, 100_000)
    with java(its_jdk, "Updating", 100_000, *rates, flags=["-Xmx96m", *flags]) as process:
        updates = []
        for _ in range(CAPTURES):
            oopscope.text("snapshot", process, folder / "snap", "--force", "--max-pause", 20_000)
            updates.append(check_one_instant(folder / "snap", 100_000))
    assert updates == sorted(set(updates))


@pytest.fixture(scope="module")
def idle(any_jdk):
    with java(any_jdk, "Updating", 3_000_000, 0, 0, flags=["-XX:+UseG1GC"]) as process:
        yield quiet(process)


def test_the_old_generation_changes_between_the_passes(idle, folder):
    """The pipe holds the first pass near its end, while every account changes."""
    size = oopscope.rows("snapshot", idle, folder / "snap")[0]["bytes"]
    (before,) = answers(folder / "snap", SUM)
    with subprocess.Popen(oopscope.command_line("snapshot", idle, "-"), stdout=subprocess.PIPE) as writer:
        most = writer.stdout.read(size - (16 << 20))
        idle.ask("pay everyone")
        (folder / "snap").write_bytes(most + writer.stdout.read())
    assert writer.returncode == 0 and (folder / "snap").stat().st_size > size + (32 << 20)
    assert answers(folder / "snap", "verify", SUM)[1]["rows"][0]["balance"] == before["rows"][0]["balance"] + 3_000_000


def test_nothing_is_written_while_the_process_is_stopped(idle):
    """Wherever the reader of the pipe halts, the process answers."""
    with subprocess.Popen(oopscope.command_line("snapshot", idle, "-", "--max-pause", 600_000), stdout=subprocess.PIPE) as writer:
        while writer.stdout.read(4 << 20):
            idle.ask("")
    assert writer.returncode == 0


@pytest.mark.parametrize("destination", ["snap", "snap.zst", "-"])
def test_memory_stays_far_below_the_heap(idle, folder, destination):
    done = subprocess.run(["time", "-f", "%M", *oopscope.command_line("snapshot", idle, destination)], cwd=folder,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    used = oopscope.result("heap", idle)["used"]
    assert int(done.stderr.split()[-1]) * 1024 < 64e6 + used * 0.02 < used


def test_a_buffer_that_is_too_small_is_refused_with_the_size_that_works(any_jdk, folder):
    with java(any_jdk, "Updating", 1_000_000, 0, 1_000_000_000) as process:
        snapshot = ("snapshot", process, folder / "snap", "--max-pause", 20_000, "--buffer")
        refusal = oopscope.error(*snapshot, "1m")
        assert re.search(r"needs a buffer of [\d.]+ MiB, and has 1.0 MiB; allow --buffer \d+m", refusal)
        assert not list(folder.iterdir())
        assert oopscope.result(*snapshot, "512m")["buffer_bytes"] > 1 << 20
    check_one_instant(folder / "snap", 1_000_000)


def test_changes_that_do_not_fit_in_memory_go_to_the_scratch_folder(any_jdk, folder):
    with java(any_jdk, "Updating", 1_000_000, 0, 1_000_000_000) as process:
        taken = oopscope.result("snapshot", process, folder / "snap", "--max-pause", 20_000, "--buffer", "1m",
                                "--scratch", "/var/tmp")
    assert taken["buffer_bytes"] > 1 << 20
    check_one_instant(folder / "snap", 1_000_000)


def test_a_serial_heap_in_a_death_spiral_is_written_once(any_jdk, folder):
    """Dead wood that only every fourth collection removes would move the heap, which would then be written again."""
    with spiral(any_jdk, "Serial", "-XX:MarkSweepDeadRatio=0") as jvm:
        taken = oopscope.result("snapshot", jvm, folder / "snap", "--max-pause", 20_000, "--buffer", "12m")
    assert taken["passes"] == 1, taken
    assert answers(folder / "snap", "verify", "histo 'Sick$Item'")[1]["instances"] == 1_000_000


def test_what_was_written_is_kept_if_the_process_dies(any_jdk, folder):
    """The pipe holds the first pass in the middle of the heap."""
    with java(any_jdk, "Updating", 3_000_000, 0, 0, flags=["-XX:+UseG1GC"]) as process:
        size = oopscope.rows("snapshot", quiet(process), folder / "snap")[0]["bytes"]
        with subprocess.Popen(oopscope.command_line("snapshot", process, "-"), stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as writer:
            most = writer.stdout.read(size - (40 << 20))
            process.popen.kill()
            (folder / "snap").write_bytes(most + writer.stdout.read())
            assert b"exited during the capture" in writer.stderr.read()
    assert writer.returncode == 3
    left = oopscope.run("histo", folder / "snap")
    assert left.returncode == 3 and "Updating$Account" in left.stdout
    assert re.search(r"is truncated: it holds [1-8]\d\.", left.stdout)


def test_a_process_that_is_stopped_already_is_not_refused(idle, folder):
    assert "forbids" in oopscope.error("snapshot", idle, folder / "snap", "--max-pause", 1)
    idle.popen.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: "T (stopped)" in open(f"/proc/{idle.pid}/status").read())
        assert oopscope.result("snapshot", idle, folder / "snap", "--max-pause", 1)["passes"] == 1
        assert oopscope.histogram(idle, "--live", "--max-pause", 1)["Updating$Account"][0] == 3_000_000
    finally:
        idle.popen.send_signal(signal.SIGCONT)
    assert oopscope.histogram(folder / "snap")["Updating$Account"][0] == 3_000_000


@cases((25, "ZGC-generational"), (8, "Parallel"))
def test_direct_buffers_are_copied_only_where_they_can_be_read(its_jdk, flags, folder):  # noqa: F811
    with java(its_jdk, "Updating", 1000, 0, 0, flags=["-Xmx192m", *flags]) as process:
        def memory(*words):
            return oopscope.result(words[0], process, *words[1:], "--dry-run", input="")["rows"][0]["memory_bytes"]

        before = memory("leaks"), memory("batch", "-")
        process.ask("128 MiB of direct buffers")
        assert memory("leaks") < before[0] + (32 << 20) and memory("batch", "-") > before[1] + (120 << 20)
        assert oopscope.histogram(process, "--live")["java.nio.DirectByteBuffer"][0] >= 128
        address = next(row["value"] for row in oopscope.rows("inspect", process, "Updating.BUFFERS.elementData[5]")
                       if row["name"] == "address")
        oopscope.text("snapshot", process, folder / "snap")
        for target in process, folder / "snap":
            assert int(answers(target, f"mem {hex(int(address) + 65536)} 1")[0]["rows"][0]["value"], 16) == 0x0707070707070707
