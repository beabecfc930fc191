"""The shell and the terminal interface go on after a command that memory cannot hold."""

import pytest
from harness import oopscope
from harness.jdks import compiled
from harness.limits import PRIVATE_MOUNTS, within
from harness.process import Process

from screens.pane import Pane


@pytest.fixture(scope="module")
def greedy(any_jdk):
    with Process([*PRIVATE_MOUNTS, any_jdk.tool("java"), "-Xmx64m", "-cp", compiled("Greedy"), "Greedy", "1", "1", "1",
                  "200000"]) as process:
        yield process


def test_the_shell(greedy):
    with Pane([*within(48, greedy.pid), *oopscope.command_line("shell", greedy)], size=(250, 40)) as pane:
        pane.expect("Ctrl-D ends")
        pane.type("inspect Greedy.ITEMS --page-size 1m\r")
        pane.expect(r"needs at least \d+ MiB of memory")
        pane.type("histo Greedy$Item\r")
        pane.expect("200001")


def test_the_terminal_interface(greedy):
    with Pane([*within(48, greedy.pid), *oopscope.command_line(greedy)], size=(250, 40)) as pane:
        pane.expect("COUNT")
        pane.line(":", "sql select 1")
        pane.expect(r"needs at least \d+ MiB of memory")
        pane.line(":", "threads deep-0")
        pane.expect("deep-0")
