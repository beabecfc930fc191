"""Each kind of waste, with the bytes worked out by hand for compressed pointers."""

from harness import oopscope
from harness.process import java


def test_each_kind_with_its_field_and_bytes(jdk):
    with java(jdk, "Wasteful", flags=jdk.classic_headers) as jvm:
        result = oopscope.result("waste", jvm)
        only_boxes = oopscope.rows("waste", jvm, "--kind", "boxes")
    found = {(row["holder"].removeprefix("Wasteful$Holder."), row["kind"]): (row["objects"], row["bytes"])
             for row in result["rows"] if row["holder"].startswith("Wasteful") and row["kind"] != "padding"}
    # The first of the equal objects is the original, unless the JDK has one of its own.
    copies, zeros = found["copy", "duplicate-strings"][0], found["zeros", "duplicate-arrays"][0]
    assert {copies, zeros} <= {999, 1000}
    assert found == {
        ("copy", "duplicate-strings"): (copies, copies * (24 + (32 if jdk.version == 8 else 24))),
        ("zeros", "duplicate-arrays"): (zeros, zeros * 56),
        ("empty", "empty-collections"): (1000, 1000 * (24 + 56)),
        ("sparse", "oversized-collections"): (1000, 1000 * (416 - 24)),
        ("roomy", "oversized-collections"): (1000, 1000 * (272 - 24)),
        ("boxed", "boxes"): (1000, 1000 * (24 + 4 - 8)),
        ("Wasteful.BUFFERS", "direct-buffers"): (2, (1 << 20) + 12345),
    }
    [padded] = [row for row in result["rows"] if row["class"] == "Wasteful$Padded"]
    assert (padded["holder"], padded["kind"], padded["bytes"]) == ("Wasteful$Holder.padded", "padding", 1000 * 3)
    assert sum(total["bytes"] for total in result["totals"].values()) == sum(row["bytes"] for row in result["rows"])
    assert {row["kind"] for row in only_boxes} == {"boxes"}
