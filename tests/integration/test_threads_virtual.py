"""Virtual threads, in `threads` and in `locks`."""

import pytest
from harness import oopscope
from harness.process import java

pytestmark = pytest.mark.jdks(21, 25)
CARRIERS = "-Djdk.virtualThreadScheduler.parallelism=8"  # JDK 21 pins one for each thread on a monitor
MODES = {
    "interpreted": ["-Xint", "-XX:+UseSerialGC"],
    "compiled": ["-Xbatch", "-XX:+UseG1GC"],
    "ZGC": ["-Xbatch", "-XX:+UseZGC"],
    "wide-untracked": ["-Xbatch", "-XX:-UseCompressedOops", "-Djdk.trackAllThreads=false"],
}


@pytest.fixture(scope="module", params=MODES)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def virtuals(jdk, mode):
    with java(jdk, "jdk21/Virtuals", flags=[CARRIERS, *MODES[mode]]) as process:
        yield process


def by_name(*words):
    return {row["name"]: row for row in oopscope.rows("threads", *words)}


def test_standing_threads_have_the_frames_that_the_jvm_gives(virtuals):
    threads = by_name(virtuals)
    for name in ("parked", "task-0", "listener"):
        theirs = virtuals.facts[name].split()
        ours = [f"{frame['class']}.{frame['method']}:{frame['line'] or -2}" for frame in threads[name]["frames"]]
        assert [frame for frame in ours if frame in theirs] == theirs  # the JVM hides some
        assert ours[-1].startswith("jdk.internal.vm.Continuation.enter:")
        assert (threads[name]["virtual"], threads[name]["state"]) == (True, "WAITING")
    assert threads["parked"]["waits_for"]["class"] == "java.lang.String"
    assert threads["listener"]["waits_for"]["address"] == oopscope.result("inspect", virtuals, "Virtuals.SIGNAL")["address"]
    assert "parked" not in by_name(virtuals, "--platform")


def test_a_mounted_thread_has_its_frozen_frames_too(virtuals):
    threads = by_name(virtuals)
    spinner = threads["spinner"]
    methods = [frame["method"] for frame in spinner["frames"]]
    assert (methods[0], methods.count("recurse"), methods[-1], spinner["state"]) == ("spin", 201, "enter", "RUNNABLE")
    carrier = threads[spinner["carrier"]]
    assert (carrier["carrying"], carrier["virtual"], carrier["tid"]) == ("spinner", False, spinner["tid"])
    assert carrier["frames"][0]["text"].startswith("jdk.internal.vm.Continuation.run(")
    assert carrier["frames"][-1]["class"] == "java.util.concurrent.ForkJoinWorkerThread"


def test_locals_in_chunks_before_and_after_a_collection(virtuals):
    assert oopscope.result("inspect", virtuals, "young:stand:label")["text"] == "young"
    assert oopscope.result("inspect", virtuals, "parked:stand:label")["text"] == "luggage"


def test_deadlocks(virtuals):
    found = oopscope.result("locks", virtuals)
    assert sorted(sorted(cycle) for cycle in found["deadlocks"]) == [["monitor-0", "monitor-1"], ["reentrant-0", "reentrant-1"]]


def test_a_mark_names_its_virtual_owner(virtuals, mode, jdk):
    findable = mode != "wide-untracked" or jdk.version < 24  # where it pins its carrier
    for number in 0, 1:
        mark = oopscope.result("inspect", virtuals, f"Virtuals.MONITORS[{number}]")["mark"]
        expected = f"monitor-{number}"
        if not findable:
            # A monitor that its contender inflated has the owner 1, "anonymous", unless its owner has run since.
            fields = oopscope.rows("vmstruct", virtuals, "ObjectMonitor", mark["monitor"])
            (owner,) = (int(str(row["value"]), 0) for row in fields if row["name"] == "ObjectMonitor::_owner")
            expected = None if owner == 1 else f"#{by_name(virtuals)[expected]['id']}"
        assert mark["owner"] == expected


@pytest.mark.jdks(25)
def test_untracked_threads_in_a_heap_that_must_be_copied(jdk):
    with java(jdk, "jdk21/Virtuals", flags=[CARRIERS, "-XX:+UseZGC", "-Djdk.trackAllThreads=false"]) as process:
        def memory(*words):
            return oopscope.rows(words[0], process, *words[1:], "--dry-run")[0]["memory_bytes"]

        assert by_name(process)["parked"]["state"] == "WAITING"
        assert min(memory("threads"), memory("locks")) > memory("threads", "--platform")


@pytest.mark.jdks(25)
def test_unmounted_threads_are_all_of_one_instant(jdk):
    with java(jdk, "jdk21/Turns") as process:
        blocked = [sum(row["state"] == "BLOCKED" for row in oopscope.rows("threads", process, "??")) for _ in range(12)]
    assert max(blocked) == 1, blocked
