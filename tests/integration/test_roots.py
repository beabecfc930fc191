"""`roots` against the roots in the JVM's own heap dump, and a trace from them against its histogram of what lives."""

import collections
import struct
import subprocess

import pytest
from harness import BUILD, oopscope
from harness.native import handles_fixture
from harness.process import java, java_name, oopvm

REACHABLE = BUILD / "tests" / "unit" / "memory" / "reachable"


@pytest.fixture(scope="module")
def program(jdk):
    with handles_fixture(jdk) as process:
        process.ask("100")
        yield process


def traced(process, prefix):
    counts = collections.Counter()
    for line in subprocess.check_output([REACHABLE, str(process.pid)], encoding="utf-8").splitlines():
        count, name = line.split(" ", 1)
        counts[java_name(name)] += int(count)
    return {name: count for name, count in counts.items() if name.startswith(prefix)}


def living(process, prefix):
    return {name: tally[0] for name, tally in process.class_histogram("").items() if name.startswith(prefix)}


def hprof_roots(data):
    """The objects of each kind of root record."""
    roots = {0xFF: ("unknown", 8), 1: ("global", 16), 2: ("local", 16), 3: ("frame", 16), 4: ("native", 12),
             5: ("class", 8), 6: ("block", 12), 7: ("monitor", 8), 8: ("thread", 16)}
    sizes = {2: 8, 4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, 11: 8}
    found = collections.defaultdict(set)

    def number(form, at):
        return struct.unpack_from(">" + form, data, at)[0]

    record = data.index(0) + 13
    while record < len(data):
        at, end = record + 9, record + 9 + number("I", record + 5)
        while data[record] in (0x0C, 0x1C) and at < end:
            tag, at = data[at], at + 1
            if tag in roots:
                found[roots[tag][0]].add(number("Q", at))
                at += roots[tag][1]
            elif tag == 0x20:
                statics, at = number("H", at + 66), at + 68
                for _ in range(statics):
                    at += 9 + sizes[data[at + 8]]
                at += 2 + 9 * number("H", at)
            elif tag == 0x21:
                at += 24 + number("I", at + 20)
            else:
                at += 24 + 8 * number("I", at + 12) if tag == 0x22 else 17 + sizes[data[at + 16]] * number("I", at + 12)
        record = end
    return found


def test_every_root_of_the_jvms_own_dump_is_listed(program, tmp_path):
    program.jcmd(f"GC.heap_dump -all {tmp_path}/dump")
    theirs = hprof_roots((tmp_path / "dump").read_bytes())
    ours = collections.defaultdict(set)
    for row in oopscope.rows("roots", program):
        ours[row["kind"]].add(int(row["address"], 16))
    assert min(len(theirs[kind]) for kind in ("global", "local", "frame", "class", "thread")) >= 5
    assert ours["jni-global"] <= theirs["global"] <= ours["jni-global"] | ours["storage"] | ours["vm-static"]
    assert theirs["thread"] <= ours["thread"]
    assert theirs["class"] <= ours["class"]
    assert theirs["frame"] <= ours["frame"] | ours["lock"] | ours["code"]
    assert theirs["local"] <= ours["jni-local"]


def test_a_trace_finds_what_a_collection_keeps(program):
    program.ask("litter")
    everything = oopscope.histogram(program)
    assert (everything["Handles$Plugin"][0], everything["Handles$Forgotten"][0]) == (2, 1)
    ours = traced(program, "Handles")
    assert ours == living(program, "Handles")
    assert (ours["Handles$Plugin"], ours["Handles$Local"], ours["Handles$InCompiledFrame"]) == (1, 140, 1)


@pytest.mark.jdks(8, 17, 25)
def test_a_trace_holds_with_wide_and_coloured_pointers(jdk):
    collector = "-XX:+UseG1GC" if jdk.lts == 8 else "-XX:+UseZGC"
    with handles_fixture(jdk, [collector, "-XX:-UseCompressedOops"]) as process:
        process.ask("gc")
        process.ask("litter")
        ours = traced(process, "Handles")
        process.ask("gc")  # which a histogram does not cause under ZGC
        assert ours == living(process, "Handles")


@pytest.mark.jdks(21, 25)
def test_a_trace_goes_through_stack_chunks_with_and_without_bitmaps(jdk):
    with java(jdk, "jdk21/ParkedHolders", flags=["-Xbatch"]) as process:
        process.ask("10")
        process.ask("compile")
        process.ask("10")
        before = traced(process, "ParkedHolders$")
        assert before["ParkedHolders$Held"] == 60
        assert before == living(process, "ParkedHolders$") == traced(process, "ParkedHolders$")
        assert oopscope.result("verify", process)["sound"]


def test_each_root_names_its_holder(program):
    [local] = oopscope.rows("roots", program, "--class", "Handles$InFrame")
    assert (local["kind"], local["thread"], local["conservative"]) == ("frame", "interpreted", False)
    assert local["holder"].startswith("interpreted: Handles.interpreted line ") and local["holder"].endswith("local held")
    compiled = oopscope.rows("roots", program, "--class", "Handles$InCompiledFrame")
    assert {(row["kind"], row["thread"]) for row in compiled} == {("frame", "compiled")}
    locks = oopscope.rows("roots", program, "--class", "Handles$Locked", "--kind", "lock")
    assert {row["thread"] for row in locks} == {"interpreted"}
    watched = collections.Counter((row["kind"], row["strength"])
                                  for row in oopscope.rows("roots", program, "Handles.WATCHED"))
    assert watched == {("jni-global", "strong"): 1, ("jni-weak", "weak"): 5}


def test_a_class_that_can_be_unloaded_is_kept_by_its_loader(program):
    program.ask("gc")
    classes = {row["holder"]: row for row in oopscope.rows("roots", program, "--kind", "class")}
    [loader] = oopscope.rows("objects", program, "Handles$Loader")
    assert (classes["Handles$Plugin"]["strength"], classes["Handles$Plugin"]["keeper"]) == ("loader", loader["address"])
    assert classes["Handles"]["strength"] == classes["java.lang.String"]["strength"] == "strong"


def test_no_slot_is_listed_twice_and_the_counts_agree(program):
    listed = oopscope.result("roots", program, "--kind", "class,loader-data,storage,thread,jni-global,jni-local")
    assert len({row["slot"] for row in listed["rows"]}) == listed["roots"]
    [counted] = oopscope.rows("roots", program, "--count", "--kind", "class")
    assert counted["strong"] + counted["loader"] == listed["kinds"]["class"]


def test_oopvm_has_roots_of_the_same_kinds():
    with oopvm("Holders") as process:
        [local] = oopscope.rows("roots", process, "--class", "Holders$InFrame")
        assert local["kind"] == "frame" and local["holder"].endswith("local held")
        assert len(oopscope.rows("roots", process, "--class", "Holders$Locked", "--kind", "lock")) == 1
        assert "Holders$Garbage" in oopscope.histogram(process)
        ours = traced(process, "Holders$")
        process.ask("gc")
        assert ours == {name: tally[0] for name, tally in oopscope.histogram(process).items()
                        if name.startswith("Holders$")}
        assert "Holders$Garbage" not in ours and ours["Holders$InStatic"] == 2
