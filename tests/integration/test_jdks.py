"""What differs between JDKs and builds, and what oopscope does on a JDK that is newer than it."""

import re
import shutil
import struct
import subprocess

import pytest
from harness import jdks, oopscope
from harness.commands import Subject, every_command
from harness.jdks import compiled
from harness.postmortem import documents, jdk_copy, quiet
from harness.process import Process, java
from test_histogram import FILLERS, assert_equals_the_jvms

NEXT = jdks.NEWEST + 1


def test_every_object_in_a_methods_instructions_is_a_root(jdk):
    flags = ["-XX:-UseCompressedOops", "-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
             "-XX:CompileCommand=compileonly,Embedded::use"]
    with java(jdk, "Embedded", flags=flags) as process:
        roots = {row["address"] for row in oopscope.rows("roots", process, "--kind", "code")
                 if row["class"] == "Embedded$Constant"}
        assert roots == {oopscope.result("inspect", process, f"Embedded.{name}")["address"] for name in "ABCD"}


def program_headers_move_to_the_end(library):
    """As patchelf does: into a new segment, whose address is not its offset in the file."""
    content = bytearray(library.read_bytes())
    table, count = struct.unpack_from("<32xQ16xH", content)
    segments = [list(fields) for fields in struct.iter_unpack("<IIQQQQQQ", content[table:table + 56 * count])]
    offset = (len(content) + 0xfff) & ~0xfff
    address = (max(offset, *(fields[3] + fields[6] for fields in segments)) + 0x20_0fff) & ~0xfff
    segments = [fields for fields in segments if fields[0] != 6]  # PT_PHDR
    segments.append([1, 4, offset, address, address, 0x1000, 0x1000, 0x1000])
    content[table:table + 56 * count] = bytes(56 * count)
    struct.pack_into("<Q", content, 32, offset)
    struct.pack_into("<H", content, 56, len(segments))
    headers = b"".join(struct.pack("<IIQQQQQQ", *fields) for fields in segments)
    library.write_bytes(content.ljust(offset, b"\0") + headers.ljust(0x1000, b"\0"))


@pytest.mark.jdks(17)
def test_program_headers_at_the_end_of_libjvm(jdk, tmp_path):
    home = jdk_copy(jdk, tmp_path / "jdk")
    program_headers_move_to_the_end(home / "lib/server/libjvm.so")
    with quiet(Process([home / "bin/java", "-Xshare:off", "-cp", compiled("Ledger"), "Ledger"])) as process:
        oopscope.text("snapshot", process, tmp_path / "snapshot")
        for target in process, tmp_path / "snapshot":
            assert oopscope.histogram(target, "--live")["Ledger$Debit"][0] == 1001
            assert "JavaCalls::call_helper" in oopscope.text("threads", target, "main", "--native")
    shutil.rmtree(tmp_path)


@pytest.mark.jdks(25)
@pytest.mark.parametrize("collector", ["G1", "Z"])
def test_an_aot_cache(jdk, collector, tmp_path):
    """G1 maps the cache's objects. Since JDK 26 ZGC streams them in."""
    jar = shutil.move(shutil.make_archive(tmp_path / "app", "zip", compiled("Metadata")), tmp_path / "app.jar")
    command = [jdk.tool("java"), "-Xmx256m", f"-XX:+Use{collector}GC", "-cp", jar]
    subprocess.run([*command, f"-XX:AOTCacheOutput={tmp_path / 'app.aot'}", "Metadata"], stdin=subprocess.DEVNULL,
                   capture_output=True, check=True)
    with quiet(Process([*command, "-XX:AOTMode=on", f"-XX:AOTCache={tmp_path / 'app.aot'}", "Metadata"])) as process:
        interned = sum(map(int, re.findall(r"Number of entries +: +(\d+)", process.jcmd("VM.stringtable"))))
        assert len(oopscope.rows("strings", process, "--interned")) == interned
        classes = int(re.search(r"Total = \d+ +(\d+)", process.jcmd("VM.classloader_stats"))[1])
        assert len(oopscope.rows("classes", process)) == classes
        assert oopscope.result("verify", process)["sound"]
        assert oopscope.result("path", process, "Metadata.COPY")["path"] == "Metadata.COPY"
        assert len(oopscope.rows("code", process, "Metadata*")) > 100
        theirs = re.search(r'"main".*?\n\n', process.jcmd("Thread.print"), re.S)[0]
        assert [frame["method"] for frame in oopscope.rows("threads", process, "main")[0]["frames"]] == re.findall(
            r"\.(\w+)\(", theirs)
        if collector == "G1":
            assert_equals_the_jvms(process, ignoring=FILLERS)
    shutil.rmtree(tmp_path)


def test_only_a_newer_jdk_is_named_and_only_once(jdk):
    with java(jdk, "Named") as process:
        said = oopscope.text("shell", process, input="heap\nhisto\n").count("is newer than")
        results = documents(oopscope.text("shell", process, "-f", "json", input="heap\nhisto\n"))
        beside_csv = oopscope.run("histo", process, "-f", "csv").stderr.count("is newer than")
    is_newer = jdk.version > jdks.NEWEST
    assert (said, beside_csv, ["untested_jdk" in result for result in results]) == (is_newer, is_newer, [is_newer] * 2)


@pytest.mark.jdks(NEXT)
def test_flat_objects_are_refused_by_name_and_never_called_damage(jdk, tmp_path):
    refusal = "flat value objects (--enable-preview)"
    with quiet(java(jdk, "Flat", flags=["--enable-preview"])) as process:
        assert_equals_the_jvms(process, ignoring=FILLERS)
        assert f"java.lang.Integer[] holds {refusal}" in oopscope.error("inspect", process, "Flat.NUMBERS")
        assert f"Flat$Holder.count holds {refusal}" in oopscope.error("inspect", process, "Flat.HOLDER")
        assert oopscope.result("inspect", process, "Flat.HOLDER.label")["text"] == "after the flat field"
        for command, *arguments in every_command(Subject("Flat$Holder", "label", "Flat.PLAIN", "flat"), process, tmp_path):
            done = oopscope.run(command, process, *arguments)
            assert done.returncode == 0 or (done.returncode == 1 and refusal in done.stderr), done
