"""The terminal, and how the program starts and ends."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import OOPSCOPE, OOPVM, oopscope
from harness.jdks import compiled
from harness.process import wait_for

from screens.pane import Pane


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT, signal.SIGSEGV, signal.SIGABRT])
def test_the_terminal_is_restored(browse, still, ending):
    pane = browse(still, environment={"ASAN_OPTIONS": "handle_segv=0"})
    modes = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag}"
    assert pane.tmux("display", "-p", modes) == "1 0 1 1\n"
    if ending:
        os.kill(int(pane.file("pid")), ending)
    else:
        pane.keys("Q")
    assert int(pane.file("status")) == (128 + ending if ending else 0)
    assert pane.file("after") == pane.file("before")
    wait_for(lambda: pane.tmux("display", "-p", modes) == "0 1 0 0\n")


def test_any_size_will_do(browse, still):
    pane = browse(still)
    pane.line(":", "inspect Browsed.favourite")
    for size in ((160, 50), (30, 8), (2, 2)):
        pane.resize(*size)
        for tab in "23451":
            pane.keys(tab)
        if size[0] > 100:
            pane.expect(r"2 Generations", r"\A(.*\n){49}.*Q quit")
    pane.resize(80, 24)
    pane.expect("2 Ages", '"customer-7"', r"\A(.*\n){23}.*Q quit")


def test_the_last_state_stays_when_the_target_exits(browse, hotspot, runtime):
    for process in (hotspot, runtime):
        pane = browse(process)
        pane.select("Browsed$Order")
        process.popen.kill()
        pane.expect("EXITED", "this is its last state", r"750 .*Browsed\$Order")
        pane.keys("Enter")
        pane.expect(r"id=1\d\d\d" if process is runtime else "has exited")


def test_the_mouse_selects_sorts_and_scrolls(browse, still):
    pane = browse(still, environment={"TERM": "xterm-256color"})
    pane.click(40, 8)
    pane.expect(" 4 of ")
    pane.click(40, 8, button=65)
    pane.expect(" 7 of ")
    pane.click(pane.text().splitlines()[4].index("COUNT"), 4)
    pane.expect("COUNT▾")
    pane.click(40, 5)
    pane.expect("CONTENT")
    pane.click(pane.text().splitlines()[2].index("Map"), 2)
    pane.expect("Heap map")


def test_text_from_the_target_stays_text(browse, still):
    pane = browse(still)
    pane.line(":", "inspect Browsed.GREETINGS")
    pane.expect(r'"\\x1b\[2Jwiped"', '"日本語 wide"', '"café"', "Q quit")


@pytest.mark.parametrize("environment", [{"LC_ALL": "C"}, {"LC_ALL": "xx_XX.UTF-8", "TERM": "undescribed"}])
def test_without_a_locale_or_a_terminal_description(browse, still, environment):
    pane = browse(still, environment=environment)
    assert pane.expect("###").isascii()
    pane.line(":", "inspect Browsed.GREETINGS")
    assert pane.expect(r'"\\u65e5\\u672c\\u8a9e wide"').isascii()
    pane.keys("End")
    pane.expect(r" (\d+) of \1")
    for tab, title in (("2", "Survivors by age"), ("3", "hole")):
        pane.keys(tab)
        assert pane.expect(title).isascii()


def test_no_color(browse, still):
    screen = browse(still, environment={"NO_COLOR": "1"}).text(colours=True)
    assert "\x1b[7m" in screen and not re.search(r"\x1b\[[34][0-8]", screen)


def test_a_dumb_terminal_is_refused(still):
    with Pane([OOPSCOPE, still.pid], environment={"TERM": "dumb"}) as pane:
        assert pane.file("status") == "1\n"
        pane.expect("cannot move its cursor")


def test_without_a_terminal_it_prints(still):
    assert re.search(rf"^ *{still.pid} .* Browsed", oopscope.text(), re.M)
    assert re.search(r"750 +30000 +Browsed\$Order", oopscope.text(still))
    assert oopscope.result(still)["command"] == "histo"
    assert "did you mean histo" in oopscope.error("hitso", still, status=2)
    assert "did you mean histo" in oopscope.error("hitso", status=2)
    assert "no process 4194304" in oopscope.error("4194304")
    assert "oopscope run -- java" in oopscope.text("--help")


def test_run_keeps_the_output_aside_and_ends_the_child(any_jdk):
    with Pane([OOPSCOPE, "run", "--", any_jdk.tool("java"), "-cp", compiled("Browsed"), "Browsed"]) as pane:
        child = re.match(r" (\d+) Browsed", pane.expect("COUNT", r"\A \d+ Browsed")).group(1)
        pane.keys("O")
        pane.expect(r"^ hash=\d+")
        pane.keys("Q")
        assert pane.file("status") == "0\n"
        assert "hash=" not in pane.text() and not Path("/proc", child).exists()


def test_run_without_a_terminal():
    done = oopscope.run("run", "--", OOPVM, "-cp", compiled("Browsed"), "Browsed")
    assert done.returncode == 0 and re.search(r"750 +30000 +Browsed\$Order", done.stdout)
    assert "ready" in done.stderr and "ready" not in done.stdout
    assert "cannot start" in oopscope.error("run", "--", "/no/such/java")
    assert "ended with status 1 before" in oopscope.error("run", "--", "false")
    assert "which program" in oopscope.error("run", status=2)
