"""No sequence of keys crashes the interface or makes it hang, while the heap changes under it."""

import random
from functools import partial

import pytest
from harness.process import java, oopvm

# Without those that quit, write a file, or lead to other processes.
KEYS = ["\r"] * 12 + ["j"] * 12
KEYS += ["\033[B", "\033[6~", "\033[F", "\033[H", "\033[D", "\033[C", "\t", "\033[<0;30;9M"] * 2
KEYS += list("1234567890 hlkd]vm+sIrtcciCLHRTDMBKo><?apyYxXe.,uSz") + ["fa\r", "f\x15\r", "/e\r", "n", "#150\r"]


@pytest.mark.parametrize("vm", ["HotSpot", "oopvm"])
def test_random_keys(browse, any_jdk, vm):
    flags = ["-Xmx32m", "-Xmn2m"]
    choose = random.Random(vm)
    start = partial(java, any_jdk) if vm == "HotSpot" else oopvm
    with start("Browsed", "busy", flags=flags) as process:
        pane = browse(process)
        for _ in range(300):
            pane.type(choose.choice(KEYS))
        pane.keys("Enter", "Q")
        assert pane.file("status") == "0\n", pane.text()
