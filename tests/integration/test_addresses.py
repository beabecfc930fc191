"""Addresses as arguments: that of a Klass as the start of a path, and one that only looks like an object's."""

import re

import pytest
from harness import oopscope
from harness.process import java, oopvm


def test_the_address_that_an_ambiguous_class_offers_starts_a_path(jdk):
    with java(jdk, "Namesakes") as jvm:
        offered = re.findall(r"\((0x[0-9a-f]+)\)", oopscope.error("inspect", jvm, "Namesakes$Twin.label"))
        klasses = [oopscope.result("inspect", jvm, f"Namesakes.TWINS[{i}]")["klass"] for i in range(2)]
        assert sorted(offered) == sorted(klasses)
        for number, klass in enumerate(klasses):
            label = oopscope.result("inspect", jvm, f"{klass}.label")
            assert (label["text"], label["path"]) == (f"twin-{number}", f"{klass}.label")
            assert [row["value"] for row in oopscope.rows("inspect", jvm, f"{klass}#0.number")] == [number]
            mirror = oopscope.result("inspect", jvm, klass)
            assert (mirror["class"], mirror["summary"]) == ("java.lang.Class", "class Namesakes$Twin")
            assert [row["value"] for row in mirror["rows"] if row["kind"] == "static"] == [label["address"]]
            assert oopscope.rows("path", jvm, f"{klass}.label")[-1]["address"] == label["address"]
            assert oopscope.rows("retained", jvm, f"{klass}.class")[0]["address"] == mirror["address"]
            assert oopscope.rows("mem", jvm, f"{klass}.label")[0]["address"] == label["address"]
        assert "is no Klass" in oopscope.error("inspect", jvm, hex(int(klasses[0], 16) + 8))


def test_a_klass_starts_a_path_on_oopvm():
    with oopvm("Browsed") as vm:
        klass = oopscope.result("class", vm, "Browsed")["klass"]
        assert oopscope.result("inspect", vm, f"{klass}.GREETINGS[2]")["text"] == "café"


@pytest.mark.jdks(17, 25)
@pytest.mark.parametrize("collector", ["Z", "Shenandoah"])
def test_an_array_whose_content_looks_like_a_header_is_still_that_array(jdk, collector):
    with java(jdk, "Lookalike", flags=[f"-XX:+Use{collector}GC"]) as jvm:
        host = oopscope.result("inspect", jvm, "Lookalike.HOST")
        offset = next(row["offset"] for row in host["rows"] if row["name"] == "[3]")
        [place] = oopscope.rows("whatis", jvm, hex(int(host["address"], 16) + offset))
        assert place["description"].startswith("element [3] of long[8]")
