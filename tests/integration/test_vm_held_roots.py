"""What a full collection keeps is strongly or softly reachable, also where only the VM's own structures hold it."""

from harness import oopscope
from harness.postmortem import quiet
from harness.process import java, wait_for

# The request for the collection was alive during it.
FEEBLE = ("select class, reach from objects where space = 'old' and reach not in ('strong', 'soft') "
          "and address not in (select this from String where value(this) = 'gc' "
          "union select value from String where value(this) = 'gc')")


def test_nothing_that_a_full_collection_keeps_is_called_garbage(jdk):
    with java(jdk, "VmHeld", flags=["-XX:+UseSerialGC", "-XX:MarkSweepAlwaysCompactCount=1"]) as process:
        def feeble_after_a_collection():
            process.ask("gc")
            return oopscope.rows("sql", quiet(process), "--garbage", FEEBLE)

        # What a cleaner or a finalizer has to let go of dies only in a later collection.
        wait_for(lambda: not feeble_after_a_collection(), seconds=5)
        assert "VmHeld$Guest" not in [row["class"] for row in oopscope.rows("classes", process)]
