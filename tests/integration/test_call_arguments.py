"""Whose roots the arguments of a call are, from the caller's push to the callee's frame."""

import pytest
from harness import oopscope
from harness.process import java, wait_for

CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=4"  # up to JDK 25 a thread that waits for a class keeps its own


def class_waiters(process):
    return [row["contenders"] for row in oopscope.rows("locks", process) if row["kind"] == "initialization"]


@pytest.mark.jdks(17, 21, 25)
def test_arguments_on_the_stack_live_while_a_compiled_call_is_resolved(jdk):
    with java(jdk, "StackArguments", flags=["-Xbatch", "-XX:-TieredCompilation"]) as process:
        wait_for(lambda: class_waiters(process))
        theirs = process.class_histogram("")["StackArguments$Held"]  # its collection outdates stray copies of them
        assert oopscope.histogram(process, "--live")["StackArguments$Held"] == theirs and theirs[0] >= 8


@pytest.mark.jdks(21, 25)
@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_a_carrier_keeps_no_stale_copy_of_its_continuation(jdk, collector):
    with java(jdk, "jdk21/Mounted", flags=[f"-XX:+Use{collector}GC"]) as process:
        assert oopscope.rows("roots", process, "--thread", "mounted")
        assert oopscope.rows("roots", process) and oopscope.rows("verify", process) == []
        assert "mounted virtual threads" in oopscope.error("roots", process, "--thread", "unmounted")


@pytest.mark.jdks(25)
@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_virtual_threads_that_wait_for_a_class_keep_their_arguments_and_show_the_deadlock(jdk, collector):
    with java(jdk, "jdk21/ClassWaiters", flags=[CARRIERS, f"-XX:+Use{collector}GC"]) as process:
        wait_for(lambda: class_waiters(process) == [2] and oopscope.result("locks", process)["deadlocks"], 10)
        for name in "holder", "bystander":
            assert "ClassWaiters$Slow" in oopscope.text("threads", process, name)
        ours = oopscope.histogram(process, "--live")["ClassWaiters$Held"]
        assert ours[0] == 4 and ours == process.class_histogram("")["ClassWaiters$Held"]
