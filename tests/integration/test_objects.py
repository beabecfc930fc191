"""Single objects, marks, layouts and ages, against what the fixture says of itself."""

import csv
import io
import json
import re

import pytest
from harness import jdks, oopscope
from harness.process import java


@pytest.fixture(scope="module")
def jvm(jdk):
    with java(jdk, "Specimens", flags=["-XX:+UseG1GC", "-Xmn16m"]) as process:
        yield process


@pytest.fixture(scope="module")
def any_jvm(any_jdk):
    with java(any_jdk, "Specimens", flags=["-XX:+UseG1GC", "-Xmn16m"]) as process:
        yield process


def by_name(result):
    return {row["name"]: row for row in result["rows"]}


def offsets(jvm):
    return {key.removeprefix("offset."): int(value) for key, value in jvm.facts.items() if key.startswith("offset.")}


def assert_rows_tile(result):
    ends = [0] + [row["offset"] + row["size"] for row in result["rows"]]
    assert [row["offset"] for row in result["rows"]] + [result["size"]] == ends


def test_fields_have_the_vms_offsets_and_leave_no_byte_unexplained(jvm):
    for result in (oopscope.result("inspect", jvm, "Specimens.ONE"), oopscope.result("layout", jvm, "Everything")):
        assert {row["name"]: row["offset"] for row in result["rows"] if row["kind"] == "field"} == offsets(jvm)
        assert_rows_tile(result)
        assert result["size"] == jvm.class_histogram()["Specimens$Everything"][1]
    for element in ("int", "long"):
        layout = by_name(oopscope.result("layout", jvm, f"{element}[]", "--length", 3))
        assert layout["(elements)"]["offset"] == int(jvm.facts[f"base.{element}"])


def test_values(jvm):
    result = oopscope.result("inspect", jvm, "Specimens.ONE")
    rows = by_name(result)
    expected = {"tag": -7, "flag": True, "letter": "é", "small": -300, "number": 123456789, "single": 0.1,
                "large": "-9223372036854775807", "twice": 1e-300, "notANumber": "NaN", "link": result["address"]}
    assert {name: rows[name]["value"] for name in expected} == expected
    assert [rows[name]["summary"] for name in ("latin1", "boxed", "colour", "squares")] == [
        '"café"', "Long 5000000000", "Specimens$Colour.GREEN", "int[100]"]
    assert oopscope.result("inspect", jvm, "Specimens.ONE.utf16")["text"] == "日本 😀 nul\0 lone\ufffd"
    assert oopscope.result("inspect", jvm, "Specimens.ONE.boxed")["value"] == "5000000000"
    assert oopscope.result("inspect", jvm, "Specimens.ONE.colour")["value"] == "GREEN"


@pytest.mark.jdks(25)
def test_reals_are_printed_as_java_prints_them(jdk):
    with java(jdk, "Reals") as process:
        for name, printed in process.facts.items():
            table = oopscope.text("inspect", process, f"Reals.{name}", "--page-size", 3000, "--format", "csv")
            values = [row["value"].lstrip("'") for row in csv.DictReader(io.StringIO(table)) if row["name"].startswith("[")]
            assert values == printed[1:-1].split(", ")


def test_statics_and_lambdas(jvm):
    mirror = oopscope.result("inspect", jvm, "Specimens")
    counter = by_name(mirror)["counter"]
    assert (counter["kind"], counter["value"], counter["offset"]) == ("static", 42, int(jvm.facts["static.counter"]))
    assert_rows_tile(mirror)
    captured = oopscope.result("inspect", jvm, "Specimens.lambda")
    assert "Specimens$$Lambda" in captured["class"]
    assert [row["value"] for row in captured["rows"] if row["kind"] == "field"] == [17]


@pytest.mark.jdks(21, 25)
def test_records(jdk):
    with java(jdk, "jdk21/Modern") as modern:
        rows = by_name(oopscope.result("inspect", modern, "Modern.POINT"))
    assert (rows["x"]["value"], rows["label"]["summary"]) == (3, '"three"')


def assert_marks(jvm):
    marks = {name: oopscope.result("inspect", jvm, f"Specimens.{name}")["mark"]
             for name in ("FRESH", "HASHED", "THIN", "INFLATED")}
    assert marks["FRESH"]["hash"] is None and marks["FRESH"]["owner"] is None
    assert marks["HASHED"]["raw"] == "0x" + jvm.facts["mark.HASHED"]
    assert [(marks[name]["state"], marks[name]["hash"], marks[name]["owner"]) for name in list(marks)[1:]] == [
        ("unlocked", int(jvm.facts["hash.HASHED"]), None),
        ("thin", int(jvm.facts["hash.THIN"]), "thin \033[31mholder"),
        ("inflated", int(jvm.facts["hash.INFLATED"]), "=monitor holder")]
    assert all(mark["age"] is not None for mark in marks.values())


def test_marks_are_followed_to_their_header_and_owner(jdk):
    with java(jdk, "Specimens") as fresh:
        assert_marks(fresh)
        pasted = fresh.facts["mark.HASHED"]
        for source in ([fresh], ["--jdk", min(jdk.version, jdks.NEWEST)]):
            assert oopscope.result("mark", *source, pasted)["mark"]["hash"] == int(fresh.facts["hash.HASHED"])


@pytest.mark.jdks(21, 25)
def test_marks_in_other_locking_modes(jdk):
    modes = [("-XX:LockingMode=2", 21, 22), ("-XX:LockingMode=1", 23, 25), ("-XX:+UseCompactObjectHeaders", 24, 26),
             ("-XX:-UseCompactObjectHeaders", 27, 99), ("-XX:-UseCompactObjectHeaders -XX:-UseObjectMonitorTable", 27, 27)]
    unlocked = ["-XX:+UnlockExperimentalVMOptions", "-XX:+UnlockDiagnosticVMOptions"]
    for flags in (flags for flags, first, last in modes if first <= jdk.version <= last):
        with java(jdk, "Specimens", flags=[*unlocked, *flags.split()]) as other:
            assert_marks(other)


@pytest.mark.jdks(11)
def test_a_bias_names_its_thread(jdk):
    with java(jdk, "Specimens", flags=["-XX:BiasedLockingStartupDelay=0"]) as biased:
        mark = oopscope.result("inspect", biased, "Specimens.lockedOnce")["mark"]
    assert (mark["state"], mark["owner"], mark["hash"]) == ("biased", "main", None)


def test_a_pasted_mark_needs_no_target():
    for words in (["01", "21", "8c", "24", "71", "00", "00", "00"], ["0x00000071248c2101 (hash: 0x71248c21; age: 0)"]):
        mark = oopscope.result("mark", "--jdk", 17, *words)["mark"]
        assert (mark["state"], mark["age"], mark["hash"]) == ("unlocked", 0, 1898220577)
    assert "neither one hexadecimal word nor 8 bytes" in oopscope.error("mark", "--jdk", 17, "01 21", status=2)


def test_mark_takes_the_address_of_an_object(jvm):
    inspected = oopscope.result("inspect", jvm, "Specimens.HASHED")
    assert oopscope.result("mark", jvm, inspected["address"])["mark"] == inspected["mark"]


def test_ages_rise_with_each_collection(jvm):
    def ages():
        return [(row["space"], row["age"], row["instances"]) for row in oopscope.rows("ages", jvm, "Specimens$Young")]

    jvm.ask("gc")
    jvm.ask("young")
    assert ages() == [("eden", 0, 1000)]
    for age in (1, 2):
        jvm.ask("gc")
        assert ages() == [("survivor", age, 1000)]
    assert len(oopscope.rows("objects", jvm, "Specimens$Young", "--age", "2-", "--space", "survivor")) == 1000
    assert oopscope.rows("objects", jvm, "Specimens$Young", "--age", "-1") == []


def test_heap_regions_and_flags_agree_with_the_jvm(jvm):
    flags = dict(re.findall(r"-XX:(\w+)=(\d+)", jvm.jcmd("VM.flags")))
    heap = oopscope.result("heap", jvm)
    ours = {row["name"]: row for row in oopscope.rows("flags", jvm, "--changed")}
    assert {name: str(ours[name]["value"]) for name in flags} == flags
    assert (ours["UseG1GC"]["value"], ours["UseG1GC"]["origin"]) == (True, "command line")
    assert (heap["collector"], heap["max"]) == ("G1", int(flags["MaxHeapSize"]))
    assert heap["used"] == sum(row["used"] for row in oopscope.rows("regions", jvm))
    [humongous] = oopscope.rows("objects", jvm, "byte[]", "--size", "5m-")
    covering = oopscope.rows("regions", jvm, "--space", "humongous")
    assert humongous["space"] == "humongous" and humongous["address"] in [row["bottom"] for row in covering]
    [listed] = [row for row in oopscope.rows("ps") if row["pid"] == jvm.pid]
    assert (listed["main"], listed["vm"]) == ("Specimens", "HotSpot")
    assert listed["version"].split("-")[0] == heap["version"].split("-")[0]


def test_objects_are_listed_by_address_and_numbered_so(any_jvm):
    listed = oopscope.rows("objects", any_jvm, "Specimens$Base")
    addresses = [int(row["address"], 16) for row in listed]
    assert addresses == sorted(set(addresses)) and len(listed) == 33333
    assert oopscope.result("inspect", any_jvm, "Specimens$Base#20000")["address"] == listed[20000]["address"]
    assert oopscope.result("inspect", any_jvm, listed[5]["address"])["class"] == "Specimens$Base"
    assert [row["size"] for row in oopscope.rows("objects", any_jvm, "byte[]", "--sort", "size", "--limit", 1)] == [
        (5 << 20) + 16]


def test_paths_pages_and_depth(any_jvm):
    assert [row["value"] for row in oopscope.rows("inspect", any_jvm, "Specimens.ONE.link.squares[9]")] == [81]
    assert [row["value"] for row in oopscope.rows("inspect", any_jvm, "Everything#0.number")] == [123456789]

    def elements(*options):
        rows = oopscope.rows("inspect", any_jvm, "Specimens.ONE.squares", *options)
        return [row["value"] for row in rows if row["kind"] == "element"]

    assert elements() == [i * i for i in range(100)]
    assert elements("--page", 3, "--page-size", 40) == [i * i for i in range(80, 100)]
    deep = oopscope.rows("inspect", any_jvm, "Specimens.ONE", "--depth", 9)
    assert [row["value"] for row in deep if row["depth"] == 1] == [i * i for i in range(100)]


@pytest.mark.parametrize("spelling", ["java.util.HashMap$Node", "java/util/HashMap$Node", "HashMap$Node",
                                      "HashMap.Node", "Ljava/util/HashMap$Node;", "java.util.HashMap?Node"])
def test_class_spellings(any_jvm, spelling):
    assert [row["class"] for row in oopscope.rows("histo", any_jvm, spelling)] == ["java.util.HashMap$Node"]


def test_an_empty_list_of_flags_says_so(any_jvm):
    assert oopscope.text("flags", any_jvm, "NoSuchFlag") == "No flag matches.\n"


def test_histogram_filters_and_groups(any_jvm):
    whole = oopscope.result("histo", any_jvm)
    assert whole["includes_garbage"] and "garbage" in oopscope.text("histo", any_jvm)
    assert [row["class"] for row in oopscope.rows("histo", any_jvm, "[B")] == ["byte[]"]
    for grouping in ("package", "loader"):
        assert sum(row["bytes"] for row in oopscope.rows("histo", any_jvm, "--by", grouping)) == whole["bytes"]
    for package in ("java.util", "java.util.*", "java/util/"):
        assert oopscope.rows("histo", any_jvm, "--package", package) == [
            row for row in whole["rows"] if row["class"].startswith("java.util.")]
    spaces = ("eden", "survivor", "old,humongous")
    assert sum(oopscope.result("histo", any_jvm, "--space", space)["bytes"] for space in spaces) == whole["bytes"]
    twins = oopscope.rows("histo", any_jvm, "Specimens$Twin")
    assert sorted(row["loader"].split("@")[0] for row in twins) == ["app", "java.net.URLClassLoader"]
    assert oopscope.result("layout", any_jvm, twins[0]["klass"])["klass"] == twins[0]["klass"]


@pytest.mark.parametrize("command", [["ps"], ["heap"], ["regions"], ["histo"], ["objects", "Specimens$Twin"], ["flags"],
                                     ["inspect", "Specimens.ONE"], ["layout", "String"], ["mark", "0x1"], ["ages"]],
                         ids=lambda command: command[0])
def test_every_format_has_the_same_rows(any_jvm, command):
    words = [command[0], *([] if command == ["ps"] else [any_jvm]), *command[1:]]
    whole = oopscope.result(*words)
    lines = [json.loads(line) for line in oopscope.text(*words, "--format", "jsonl").splitlines()]
    table = list(csv.DictReader(io.StringIO(oopscope.text(*words, "--format", "csv"))))
    assert (whole["command"], whole["pause_ms"]) == (command[0], 0)
    assert list(whole["rows"][0]) == list(lines[0]) == list(table[0])
    if command != ["ps"]:  # other tests start and end processes
        assert whole["rows"] == lines and len(table) == len(lines) <= len(oopscope.text(*words).splitlines())
    assert "Example:" in oopscope.text(command[0], "--help")


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "csv"])
def test_text_from_the_target_cannot_drive_a_terminal(any_jvm, format):
    for path in ("Specimens.HOSTILE", "Specimens", "Specimens.THIN"):
        output = oopscope.text("inspect", any_jvm, path, "--format", format)
        assert not re.search("[\0-\t\x0b-\x1f\x7f-\x9f\u202e]", output)
    assert "\033" not in oopscope.error("inspect", any_jvm, "Specimens.\033[2J")


@pytest.mark.parametrize("words, message", [
    (["histo", "java.util.HashMpa"], "no loaded class matches 'java.util.HashMpa'; did you mean java.util.HashMap?"),
    (["objects", "Twin"], "'Twin' is ambiguous: "),
    (["layout", "Specimens$Twin"], "of java.net.URLClassLoader@"),
    (["layout", "java.util.Map"], "is an interface"),
    (["layout", "int"], "is a primitive type"),
    (["inspect", "Specimen.ONE"], "did you mean Specimens?"),
    (["inspect", "Specimens.ONE.numbr"], "has no field 'numbr'; did you mean number?"),
    (["inspect", "Specimens.sink.x"], "Specimens.sink is null"),
    (["inspect", "Specimens.ONE.squares[100]"], "the array has 100 elements"),
    (["inspect", "Specimens.ONE[0]"], "not an array"),
    (["inspect", "Specimens.counter.x"], "is a primitive"),
    (["inspect", "Everything#1"], "the heap holds 1 such"),
    (["inspect", "Everything.number"], "is not static"),
    (["inspect", "0x1000"], "outside the heap"),
    (["inspect", "Specimens.HUMONGOUS"], "use --page"),
])
def test_bad_arguments_name_their_cause(any_jvm, words, message):
    assert message in oopscope.error(words[0], any_jvm, *words[1:])


def test_a_stale_address(any_jdk):
    with java(any_jdk, "Specimens", flags=["-XX:+UseSerialGC", "-Xmn16m"]) as moving:
        moving.ask("young")
        moving.ask("gc")
        address = oopscope.result("inspect", moving, "Specimens.young")["address"]
        moving.ask("gc")
        assert "is not the start of an object" in oopscope.error("inspect", moving, address)


def test_a_newborn_is_not_taken_for_the_dead_object_that_lay_there(any_jdk):
    with java(any_jdk, "Newborn", flags=["-XX:+UseSerialGC", "-Xmn16m"]) as busy:
        for _ in range(8):
            summaries = [row["summary"] for row in oopscope.rows("inspect", busy, "Newborn.SLOTS")
                         if row["kind"] == "element"]
            assert len(summaries) == 20_000
            assert [summary for i, summary in enumerate(summaries) if summary != f"Long {1000 + i}"] == []
