"""A JVM whose heap is swapped out."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import oopscope
from harness.cgroups import Group
from harness.jdks import compiled
from harness.process import Process

CLASSES = compiled("Updating")
ACCOUNTS = 3_000_000


@pytest.fixture
def group(tmp_path):
    with Group() as made:  # which refuses to exist outside the guest
        swap = tmp_path / "swap"
        subprocess.run(["sh", "-c", 'umask 077 && fallocate -l 256M "$0" && mkswap "$0" && swapon "$0"', swap], check=True)
        yield made
    subprocess.run(["swapoff", swap], check=True)


def swapped_mib(jvm):
    return int(re.search(r"VmSwap:\s*(\d+)", Path(f"/proc/{jvm.pid}/status").read_text())[1]) / 1024


def test_swapped_pages_count_in_the_estimate_and_are_read_before_the_pause(any_jdk, group, tmp_path):
    with Process(group.inside(any_jdk.tool("java"), "-Xmx200m", "-Xmn16m", "-XX:+UseSerialGC", "-cp", CLASSES, "Updating",
                              ACCOUNTS, 0, 0)) as jvm:
        def estimate_ms():
            return oopscope.rows("snapshot", jvm, "-", "--dry-run")[0]["pause_ms"]

        resident_ms = estimate_ms()
        group.limit_memory(32 << 20)
        group.limit_memory(1 << 30)
        swapped_ms, before = estimate_ms(), swapped_mib(jvm)
        assert before > 60 and swapped_ms > resident_ms + 300
        written = oopscope.result("snapshot", jvm, tmp_path / "snap", "--max-pause", 600_000)
        print(f"{before:.0f} MiB in swap: {resident_ms} ms, then {swapped_ms} ms; paused for {written['pause_ms']} ms")
        assert swapped_mib(jvm) < before - 50
    assert oopscope.histogram(tmp_path / "snap", "Updating$Account")["Updating$Account"][0] == ACCOUNTS
