"""The files that a JVM maps: its class archives under any name, and the application's own."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import oopscope
from harness.jdks import compiled
from harness.patching import poke
from harness.postmortem import SMALL, answers, check_same, kernel_core, quiet
from harness.process import Process, java

DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def archives_make(jdk, folder):
    """The newest kind that the JDK has. Returns the files, and the options that run Ledger from them."""
    def run(*options):
        subprocess.run([jdk.tool("java"), *common, *options], stdin=subprocess.DEVNULL, capture_output=True, check=True)

    jar, base, top = folder / "ledger.jar", folder / "app.cds", folder / "app.top"
    shutil.move(shutil.make_archive(folder / "ledger", "zip", compiled("Ledger")), jar)
    common = [*SMALL, DIAGNOSTIC, "-XX:+UseG1GC", "-XX:+PerfDisableSharedMem", "-cp", jar]
    common += ["-XX:ArchiveRelocationMode=0"] if jdk.version >= 17 else []  # or it writes to every page
    if jdk.version >= 25:
        run(f"-XX:AOTCacheOutput={folder / 'app.aot'}", "Ledger")
        return [folder / "app.aot"], [*common, "-XX:AOTMode=on", f"-XX:AOTCache={folder / 'app.aot'}"]
    run("-Xshare:dump", f"-XX:SharedArchiveFile={base}")
    if jdk.version < 17:
        return [base], [*common, "-Xshare:on", f"-XX:SharedArchiveFile={base}"]
    run(f"-XX:SharedArchiveFile={base}", f"-XX:ArchiveClassesAtExit={top}", "Ledger")
    return [base, top], [*common, "-Xshare:on", f"-XX:SharedArchiveFile={base}:{top}"]


def ledger_from(jdk, options, folder):
    """Its core lacks the unchanged pages of files."""
    process = quiet(Process(["sh", "-c", 'cd "$0" && ulimit -c unlimited && MALLOC_ARENA_MAX=1 exec "$@"', folder,
                             jdk.tool("java"), *options, "Ledger"]))
    Path(f"/proc/{process.pid}/coredump_filter").write_text("0x33")
    return process


def test_class_archives_of_any_name_are_in_snapshots_and_found_for_cores(jdk, folder):
    archives, options = archives_make(jdk, folder)
    with ledger_from(jdk, options, folder) as process:
        assert all(str(archive) in Path(f"/proc/{process.pid}/maps").read_text() for archive in archives)
        expected = answers(process, live=True)
        oopscope.text("snapshot", process, folder / "snap")
        core = kernel_core(process, folder)
    check_same(answers(core), expected)
    oopscope.text("snapshot", core, folder / "of-core")
    archives[-1].unlink()
    check_same(answers(folder / "snap"), expected)
    check_same(answers(folder / "of-core"), expected)
    for words in ["classes", core], ["snapshot", core, folder / "lacking"]:
        done = oopscope.run(*words)
        assert done.returncode in (1, 3) and f"needs {archives[-1]}, and it is missing" in done.stdout + done.stderr


@pytest.mark.jdks(17)
def test_a_snapshot_that_cannot_be_read_back_says_so_and_is_kept(jdk, folder):
    """The VM is made to forget where its dynamic archive is, so the snapshot lacks that."""
    with ledger_from(jdk, archives_make(jdk, folder)[1], folder) as process:
        top = next(row["address"] for row in oopscope.rows("vmstruct", process, "MetaspaceObj")
                   if row["name"].endswith("_top"))
        core = kernel_core(process, folder)
    poke(core, int(top, 16), bytes(8))
    for destination in folder / "snap", "/dev/null":
        done = oopscope.run("snapshot", core, destination, "-f", "json")
        assert done.returncode == 3 and "classes" in json.loads(done.stdout)["damage"]
    assert oopscope.result("heap", folder / "snap")["used"] > 0


def resident_kb_of_indexes(process):
    smaps = Path(f"/proc/{process.pid}/smaps").read_text()
    return sum(map(int, re.findall(r"\.index\n(?:.*\n)*?Rss: +(\d+)", smaps)))


@pytest.mark.parametrize("mode", ["READ_WRITE", "PRIVATE"])
def test_a_truncated_file_spoils_nothing_and_what_was_written_is_kept(any_jdk, folder, mode):
    with java(any_jdk, "Mapped", folder) as process:
        process.ask(f"1 {mode} cut")
        process.ask(f"1 {mode} write")
        starts = {Path(row["path"]).name: int(row["start"], 16) for row in oopscope.rows("pmap", process) if row["path"]}
        oopscope.text("leaks", process)
        oopscope.text("dump", process, folder / "hprof")
        oopscope.text("snapshot", process, folder / "snap")
    assert int(oopscope.rows("mem", folder / "snap", hex(starts["1.index"]), 1)[0]["value"], 16) == 0x0707070707070707
    assert "no readable memory" in oopscope.error("mem", folder / "snap", hex(starts["0.index"] + 4096))


@pytest.mark.parametrize("mode", ["READ_WRITE", "PRIVATE", "READ_ONLY"])
def test_untouched_files_cost_nothing(any_jdk, folder, mode):
    with java(any_jdk, "Mapped", folder) as process:
        before = oopscope.rows("snapshot", process, "-", "--dry-run")[0]
        process.ask(f"500 {mode}")
        after = oopscope.rows("snapshot", process, "-", "--dry-run")[0]
        oopscope.text("leaks", process)
        oopscope.text("dump", process, folder / "hprof")
        oopscope.text("threads", process, "--native")
        oopscope.text("whatis", process, "gHotSpotVMStructs")
        size = oopscope.rows("snapshot", process, folder / "snap")[0]["bytes"]
        assert resident_kb_of_indexes(process) == 0
    assert after["memory_bytes"] < before["memory_bytes"] + (16 << 20) and size < before["disk_bytes"] + (16 << 20)
