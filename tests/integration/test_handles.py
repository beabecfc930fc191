"""`handles` against a program that leaks a known number of them, and against the JVM's own counts."""

import re

import pytest
from harness import oopscope
from harness.native import handles_fixture
from harness.process import oopvm


@pytest.fixture(scope="module")
def program(jdk):
    with handles_fixture(jdk) as process:
        process.ask("1234")
        yield process


def counts(*words):
    return {(row["table"], row["class"]): row["handles"] for row in oopscope.rows("handles", *words)}


def totals(*words):
    return {table["name"]: table for table in oopscope.result("handles", *words)["tables"]}


@pytest.mark.jdks(11, 17, 25)
def test_the_string_table_has_as_many_strings_as_the_jvm_says(program):
    """Before any collection: the JVM goes on counting a string that has died."""
    reported = re.search(r"Number of literals +: +(\d+)", program.jcmd("VM.stringtable"))
    assert counts(program, "stringtable") == {("StringTable Weak", "java.lang.String"): int(reported[1])}


def test_a_leak_of_globals_shows_its_number_and_deleted_ones_do_not(program, jdk):
    before = counts(program, "jni-global")
    program.ask("70000")
    result = oopscope.result("handles", program, "JNI Global", "--max-pause", 0)
    first = result["rows"][0]
    leaked = before["JNI Global", "Handles$Leaked"] + 70000
    size = 8 if jdk.version >= 27 else 16
    assert leaked == 71234
    assert (first["class"], first["handles"], first["bytes"]) == ("Handles$Leaked", leaked, size * leaked)
    assert not any(row["class"] == "Handles$Deleted" for row in result["rows"])


def test_the_totals_are_those_of_thread_print(program, jdk):
    reported = re.search(r"JNI global ref\w+: (\d+)(?:, weak refs: (\d+))?", program.jcmd("Thread.print"))
    ours = totals(program, "jni")
    strong, weak = ours["JNI Global"]["handles"], ours["JNI Weak"]["handles"]
    if jdk.lts == 8:
        assert strong + weak - ours["JNI Weak"]["empty"] == int(reported[1])
    else:
        assert (strong, weak) == (int(reported[1]), int(reported[2]))


def test_a_weak_handle_is_emptied_when_its_object_dies(program):
    program.ask("litter")
    assert counts(program, "JNI Weak")["JNI Weak", "Handles$Forgotten"] == 1
    program.ask("gc")
    after = counts(program, "JNI Weak")
    assert ("JNI Weak", "Handles$Forgotten") not in after and after["JNI Weak", "Handles$Watched"] == 5
    assert totals(program, "JNI Weak")["JNI Weak"]["empty"] >= 1


def test_locals_are_found_in_pushed_frames_below_a_call_back_into_java(program):
    slots = oopscope.rows("handles", program, "--slots", "--class", "Handles$Local")
    assert len({row["address"] for row in slots}) == len(slots) == int(program.facts["locals"])
    assert {(row["table"], row["thread"]) for row in slots} == {("JNI Local", "native")}


def test_a_slot_is_the_jobject_that_native_code_holds(program):
    [row] = oopscope.rows("handles", program, "JNI Global", "--slots", "--class", "Handles$Watched")
    assert int(row["slot"], 16) == int(program.facts["handle"], 16) & ~3
    assert row["address"] == oopscope.result("inspect", program, "Handles.WATCHED")["address"]


def test_a_handle_area_holds_the_thread_that_the_vm_runs(program):
    assert counts(program, "HandleArea", "--thread", "interp*") == {("HandleArea", "java.lang.Thread"): 1}


def test_each_storage_is_named(program, jdk):
    expected = {8: set(), 11: {"VM Weak Oop Handles"}}.get(
        jdk.lts, {"VM Global", "VM Weak", "Thread OopStorage", "ResolvedMethodTable Weak"})
    tables = totals(program)
    assert all(tables[name]["handles"] > 0 for name in expected | {"StringTable Weak"})
    assert all((table["strength"] == "weak") == ("Weak" in name) for name, table in tables.items())


@pytest.mark.jdks(25)
def test_what_is_not_there_is_an_error(program):
    assert "no table of handles is named nonsense" in oopscope.error("handles", program, "nonsense")
    assert "there is no thread 'nobody'" in oopscope.error("handles", program, "--thread", "nobody")


def test_oopvm_has_the_same_tables():
    with oopvm("Holders") as process:
        tables = totals(process)
        assert {"JNI Global", "JNI Weak", "JNI Local", "VM Global", "StringTable Weak"} <= set(tables)
        classes = sum(row["instances"] for row in oopscope.rows("histo", process) if row["class"] == "java.lang.Class")
        assert counts(process, "VM Global")["VM Global", "java.lang.Class"] == classes
        strings = oopscope.rows("handles", process, "stringtable", "--slots")
        assert '"interned 42"' in [row["summary"] for row in strings]
