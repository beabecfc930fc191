"""Monitors that no described frame lists, and the locks of merged threads."""

import pytest
from harness import oopscope
from harness.native import library
from harness.process import java, wait_for

COMPILERS = {"C1": ["-XX:TieredStopAtLevel=1"], "C2": ["-XX:-TieredCompilation"]}
NO_INLINING = ["-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Owners::spin"]


def address_of(process, path):
    return oopscope.result("inspect", process, path)["address"]


def spinning_frames(process):
    """Once the last call has begun, its thread uses the same Spun each time."""
    def locked():
        frames = oopscope.rows("threads", process, "spinner")[0]["frames"]
        return frames[0].get("approximate") and frames[0].get("tier") and frames[0].get("locked")

    return wait_for(lambda: (first := locked()) and len(first) == 2 and first == locked() and first, 10)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_running_compiled_frame_shows_its_monitors(jdk, compiler):
    flags = ["-Xbatch", *COMPILERS[compiler], *NO_INLINING]
    with java(jdk, "Owners", flags=flags) as process:
        expected = {lock["class"]: lock["address"] for lock in spinning_frames(process)}
        assert expected.keys() == {"java.lang.Object", "Owners$Spun"}
        assert expected["java.lang.Object"] == address_of(process, "Owners.SPUN")
        for contended in False, True:
            for _ in range(5):
                frames = oopscope.rows("threads", process, "spinner")[0]["frames"]
                held = [lock for frame in frames for lock in frame.get("locked", [])]
                assert sorted(lock["address"] for lock in held) == sorted(expected.values())
                assert jdk.version < 15 or not any("approximate" in lock for lock in held)
                rows = [row for row in oopscope.rows("locks", process) if row["owner"] == "spinner"]
                assert {row["class"]: row["address"] for row in rows} == expected
                assert sum(row["contenders"] for row in rows) == contended
            process.ask("contend")


def test_a_monitor_that_native_code_holds_is_listed(jdk):
    with java(jdk, "Entered", library(jdk, "Entered")) as process:
        assert [row["owner"] for row in oopscope.rows("locks", process) if row["class"] == "Entered"] == ["main"]


@pytest.mark.jdks(8, 25)
def test_merging_keeps_queues_apart_with_their_locks_and_owners(jdk):
    with java(jdk, "Owners") as process:
        rows = {name: row for row in oopscope.rows("threads", process, "--merge") for name in row["names"]}
        text = oopscope.text("threads", process, "--merge")
        for name, count, path in ("db", 4, "DB"), ("cache", 2, "CACHE"), ("queue", 2, "QUEUE.sync"):
            lock, waiting, owner = address_of(process, f"Owners.{path}"), rows[f"{name}-1"], rows[f"{name}-0"]
            assert (waiting["count"], owner["count"]) == (count, 1)
            assert (waiting["waits_for"]["address"], waiting["waits_for"]["owner"]) == (lock, f"{name}-0")
            assert f'<{lock}> (a {waiting["waits_for"]["class"]}), held by "{name}-0"' in text
            assert name == "queue" or f"- locked <{lock}>" in text
    assert rows["own-0"]["count"] == 3 and "- locked <one each> (a java.lang.Object)" in text


@pytest.mark.jdks(17, 21)
def test_an_object_that_c2_has_spilled_to_an_xmm_register_is_alive(jdk, tmp_path):
    with java(jdk, "Owners", flags=["-Xbatch", *COMPILERS["C2"], *NO_INLINING]) as process:
        spinning_frames(process)
        oopscope.text("snapshot", process, tmp_path / "snapshot")
        for target in process, tmp_path / "snapshot":
            assert oopscope.histogram(target, "--live")["Owners$Spun"][0] >= 1
            assert "Owners$Spun" in [row["class"] for row in oopscope.rows("locks", target)]
