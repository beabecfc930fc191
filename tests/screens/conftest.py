import contextlib

import pytest
from harness import OOPSCOPE
from harness.process import java, oopvm

from screens.pane import Pane


@pytest.fixture
def browse():
    """Opens the interface on a process, and waits for its histogram."""
    with contextlib.ExitStack() as panes:
        def open_pane(process, *options, **settings):
            pane = panes.enter_context(Pane([OOPSCOPE, process.pid, "--interval", 50, *options], **settings))
            pane.until(lambda screen: "COUNT" in screen and ("HotSpot" in screen or "p pause" in screen))
            return pane
        yield open_pane


@pytest.fixture(scope="session")
def still(any_jdk):
    """A JVM that no test changes."""
    with java(any_jdk, "Browsed", flags=["-XX:+UseSerialGC"]) as process:
        yield process


@pytest.fixture
def hotspot(any_jdk):
    with java(any_jdk, "Browsed", flags=["-XX:+UseG1GC"]) as process:
        yield process


@pytest.fixture
def runtime():
    with oopvm("Browsed") as process:
        yield process
