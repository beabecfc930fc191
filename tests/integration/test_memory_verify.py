"""`verify` on a JVM that damages its own heap through Unsafe, and on sound ones that are busy."""

import json

import pytest
from harness import oopscope
from harness.postmortem import quiet
from harness.process import java


@pytest.fixture(scope="module")
def program(jdk):
    collector = "-XX:+UseG1GC" if jdk.lts in (8, 17, 25) else "-XX:+UseSerialGC"
    with java(jdk, "Damage", flags=[collector, *jdk.classic_headers]) as process:
        yield process


def damaged(process, how):
    process.ask(how)
    try:
        done = oopscope.run("verify", process, "--format", "json")
    finally:
        process.ask("mend")
    assert done.returncode == 3, done
    return json.loads(done.stdout)


def test_a_sound_heap_passes_without_a_pause_and_every_object_is_checked(program):
    result = oopscope.result("verify", quiet(program))  # it loads classes between "ready" and its first read
    assert (result["sound"], result["rows"], result["pause_ms"], result["lenient"]) == (True, [], 0, False)
    assert result["objects"] == oopscope.result("histo", program)["instances"]
    assert result["references"] > result["objects"] / 2 and result["roots"] > 400


@pytest.mark.parametrize("how, holder, field, problem", [
    ("inside", "Damage$Victim", "link", "no object starts"),
    ("outside", "Damage$Victim", "link", "outside the heap"),
    ("element", "java.lang.Object[]", "[99999]", "no object starts"),
    ("forwarded", "Damage$Victim", None, "mark word"),
    ("mark", "Damage$Victim", None, "mark word"),
])
def test_one_bad_word_is_one_fault(program, how, holder, field, problem):
    [fault] = damaged(program, how)["rows"]
    assert (fault["class"], fault["field"]) == (holder, field) and problem in fault["problem"]


def test_a_lost_class_pointer_is_found_where_it_lies(program):
    victim = oopscope.result("inspect", program, "Damage.VICTIM")["address"]
    result = damaged(program, "klass")
    assert victim in [row["slot"] for row in result["rows"] if row["kind"] == "header"]
    assert {row["field"] for row in result["rows"] if row["kind"] == "reference"} == {"VICTIM", "broken"}
    assert result["coverage"] < 1 and result["pause_ms"] == 0


@pytest.mark.jdks(11, 21)
def test_a_wrong_length_names_the_array(program):
    target = oopscope.result("inspect", program, "Damage.TARGET")["address"]
    assert target in [row["address"] for row in damaged(program, "length")["rows"] if row["kind"] == "header"]


def test_a_busy_heap_is_not_taken_for_a_damaged_one(jdk):
    flags = {
        8: "-XX:+UseParallelGC",
        11: "-XX:+UseG1GC -XX:InitiatingHeapOccupancyPercent=1",
        17: "-XX:+UseSerialGC -XX:-UseCompressedOops",
        21: "-XX:+UseG1GC -XX:InitiatingHeapOccupancyPercent=1 -XX:ObjectAlignmentInBytes=16",
        25: "-XX:+UseParallelGC -XX:+UseCompactObjectHeaders",
    }[jdk.lts]
    with java(jdk, "Damage", flags=["-Xmx64m", *flags.split()]) as process:
        process.ask("churn")
        for _ in range(10):
            assert oopscope.result("verify", process)["sound"]


def test_the_graph_is_partial_where_a_reference_leads_to_no_object(program):
    program.ask("inside")
    try:
        done = oopscope.run("retained", program, "--format", "json")
    finally:
        program.ask("mend")
    assert (done.returncode, json.loads(done.stdout)["broken_references"]) == (3, 1)
