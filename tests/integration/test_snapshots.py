"""Writing snapshots, and reading those of every format version."""

import json
import lzma
import os
import random
import resource
import shutil
import signal
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

import pytest
from harness import ROOT, oopscope
from harness.patching import records
from harness.postmortem import answers, check_same, dumpable, jdk_copy, quiet
from harness.process import java, oopvm, resident_mb, wait_for


@pytest.fixture(scope="module")
def ledger(any_jdk):
    with java(any_jdk, "Ledger") as process:
        process.ask("grow")
        yield quiet(process)


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


def unpacked(name, folder):
    path = folder / name
    path.write_bytes(lzma.decompress((ROOT / "tests" / "snapshots" / f"{name}.xz").read_bytes()))
    return path


@pytest.fixture
def kept(tmp_path):
    """runtime/example/orders.c after a few hundred rounds, as the first release wrote it."""
    return unpacked("format-1.snap", tmp_path)


def test_a_snapshot_needs_no_jdk(any_jdk, folder):
    home = jdk_copy(any_jdk, folder / "jdk")
    with dumpable(home, folder) as process:
        expected = answers(process, live=True)
        oopscope.text("snapshot", process, folder / "snap")
    shutil.rmtree(home)
    check_same(answers(folder / "snap"), expected)
    assert "VMThread::run" in oopscope.text("threads", folder / "snap", "VM Thread", "--native")


def test_a_snapshot_is_whole_though_the_process_ends_once_it_is_copied(any_jdk, folder):
    os.mkfifo(folder / "gate")
    with dumpable(any_jdk.home, folder) as process:
        script = "snapshot before\necho copied\necho > gate\nsnapshot after"
        batch = subprocess.Popen(oopscope.command_line("batch", process, "-"), stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, text=True, cwd=folder)
        batch.stdin.write(script)
        batch.stdin.close()
        assert "copied\n" in batch.stdout
    (folder / "gate").read_text()
    assert batch.wait() == 0
    check_same(answers(folder / "after"), answers(folder / "before"))
    after, before = ({row["tid"]: row["frames"] for row in oopscope.rows("threads", folder / name, "--native")}
                     for name in ("after", "before"))
    assert after == before


def test_a_snapshot_of_oopvm(folder):
    with quiet(oopvm("Ledger")) as process:
        expected = oopscope.rows("histo", process), oopscope.rows("code", process, "Ledger")
        oopscope.text("snapshot", process, folder / "snap")
    assert (oopscope.rows("histo", folder / "snap"), oopscope.rows("code", folder / "snap", "Ledger")) == expected
    assert (folder / "snap").stat().st_size < 4 << 20


@pytest.mark.parametrize("collector", ["Serial", "G1"])
def test_a_snapshot_of_a_jvm_that_does_nothing_but_collect(any_jdk, collector, folder):
    with java(any_jdk, "Ledger", flags=[f"-XX:+Use{collector}GC"]) as process:
        process.ask("collect")
        oopscope.text("snapshot", process, folder / "snap")
    assert oopscope.histogram(folder / "snap", "Ledger$Debit")["Ledger$Debit"][0] == 1001


@pytest.mark.parametrize("name", ["format-1.snap", "format-1-checksums.snap", "format-2.snap"])
def test_every_format_stays_readable(name, tmp_path):
    kept = unpacked(name, tmp_path)
    assert oopscope.result("heap", kept)["vm"] == "oopvm"
    assert oopscope.result("inspect", kept, "Order.LATEST[7].item")["text"] == "tea"
    assert oopscope.histogram(kept, "Order")["Order"][0] >= 100


def test_a_later_format_is_refused(kept):
    content = kept.read_bytes()
    at = content.index(b"OOPSCOPE\0") + 12
    kept.write_bytes(content[:at] + struct.pack("<Q", 3) + content[at + 8:])
    assert "a snapshot of format 3, and this oopscope reads formats up to 2" in oopscope.error("heap", kept)


def test_damaged_headers_never_crash_the_reader(kept):
    content = kept.read_bytes()
    chance = random.Random(1)
    for _ in range(100):
        damaged = bytearray(content)
        for _ in range(chance.choice([1, 4, 30])):
            damaged[chance.randrange(chance.choice([128, 2048, 8192]))] = chance.choice([0, 255, chance.randrange(256)])
        kept.write_bytes(damaged)
        done = oopscope.run("histo", kept)
        assert done.returncode in (0, 1, 3) and done.stderr.count("\n") == (done.returncode == 1), done.stderr


def test_the_file_is_private_and_replaces_nothing_unasked(ledger, folder):
    path = folder / "snap"
    estimate = oopscope.rows("snapshot", ledger, path, "--dry-run")[0]
    assert not path.exists()
    path.write_text("precious")
    assert "exists already; --force replaces it" in oopscope.error("snapshot", ledger, path)
    assert "forbids" in oopscope.error("snapshot", ledger, path, "--force", "--max-pause", 1)
    assert path.read_text() == "precious"
    written = oopscope.result("snapshot", ledger, path, "--force")
    assert (path.stat().st_mode & 0o777, path.stat().st_size) == (0o600, written["rows"][0]["bytes"])
    assert written["pause_ms"] > 0 and 0.7 < path.stat().st_size / estimate["disk_bytes"] < 1.1
    assert list(folder.iterdir()) == [path]


def test_standard_output_and_a_stream_that_was_cut_off(ledger, folder):
    done = subprocess.run(oopscope.command_line("snapshot", ledger, "-"), capture_output=True, check=True)
    assert b"to standard output" in done.stderr
    (folder / "snap").write_bytes(done.stdout)
    assert oopscope.histogram(folder / "snap") == oopscope.histogram(ledger)
    os.truncate(folder / "snap", len(done.stdout) - (20 << 20))
    cut = oopscope.run("histo", folder / "snap", "byte[]", "-f", "json")
    result = json.loads(cut.stdout)
    assert cut.returncode == 3 and 0.3 < result["coverage"] < 0.7 and 10000 < result["instances"] < 40000


def test_the_copy_is_given_back_as_it_is_written(ledger):
    size = oopscope.rows("dump", ledger, os.devnull)[0]["bytes"]
    with subprocess.Popen(oopscope.command_line("dump", ledger, "-"), stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as writer:
        writer.stdout.read(1)
        at_first = resident_mb(writer.pid)
        writer.stdout.read(size - (4 << 20))
        assert resident_mb(writer.pid) < at_first - 20
        writer.stdout.read()
    assert writer.returncode == 0


def test_a_copy_that_is_given_back_gives_the_same_files_as_one_that_a_batch_keeps(ledger, folder):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as in_memory:
        oopscope.text("snapshot", ledger, f"{in_memory}/snap")
        oopscope.text("dump", ledger, f"{in_memory}/hprof")
        oopscope.text("batch", ledger, "-", input=f"snapshot {os.devnull}\ndump {os.devnull}\ndump {folder}/batch")
        oopscope.text("dump", f"{in_memory}/snap", folder / "from-snap")
        contents = {path.read_bytes()[31:] for path in (Path(in_memory, "hprof"), folder / "batch", folder / "from-snap")}
    assert len(contents) == 1


@pytest.mark.parametrize("version", [1, 2])
def test_a_cut_snapshot_answers_with_what_is_left(ledger, folder, version):
    def answer(*words):
        done = oopscope.run(words[0], path, *words[1:], "-f", "json")
        assert done.returncode == 3, done
        return json.loads(done.stdout)

    path = folder / "snap"
    words = ("snapshot", ledger, path) if version == 2 else ("batch", ledger, "-")
    (written,) = oopscope.result(*words, input=f"snapshot {path}")["rows"]
    assert written["format"] == version
    heap_bytes = written["heap_bytes"]
    classes, roots = oopscope.rows("classes", path), oopscope.rows("roots", path)
    journal = list(records(path))
    size = journal[-1].offset if version == 2 else path.stat().st_size
    os.truncate(path, size - heap_bytes // 2)
    for words in ["handles"], ["loaders"], ["threads"], ["retained"], ["waste"], ["dump", folder / "hprof"]:
        assert answer(*words)["rows"], words
    assert answer("classes")["rows"] == classes
    assert 0 < answer("histo", "--live")["coverage"] < 0.7

    heap_start = int(oopscope.rows("regions", ledger)[0]["bottom"], 16)
    os.truncate(path, size - heap_bytes - (1 << 20) if version == 1 else
                next(record.offset for record in journal if heap_start <= record.window < 1 << 32))
    lost = answer("roots")["rows"]
    assert {row["class"] for row in lost} == {"(lost)"} and len(lost) > len(roots) * 0.9
    assert {row["address"] for row in lost} <= {row["address"] for row in roots}
    assert [row["class"] for row in answer("classes")["rows"]] == [row["class"] for row in classes]
    assert "is truncated" in oopscope.error("inspect", path, "Ledger.CREDIT")


def test_a_full_disk_leaves_nothing(ledger, folder):
    assert "No space left on device" in oopscope.error("snapshot", ledger, "/dev/full")
    assert "File too large" in oopscope.error("snapshot", ledger, folder / "snap", preexec_fn=lambda: resource.setrlimit(
        resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert not list(folder.iterdir())


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda ending: ending.name)
def test_a_kill_during_the_write_leaves_nothing(ledger, folder, ending):
    def written_so_far(writer):
        try:
            return sum(link.stat().st_size for link in Path(f"/proc/{writer.pid}/fd").iterdir()
                       if os.readlink(link).startswith(str(folder)))
        except OSError:
            return 0

    def caught_writing():
        writer = subprocess.Popen(oopscope.command_line("snapshot", ledger, folder / "snap"), stderr=subprocess.PIPE,
                                  stdout=subprocess.DEVNULL, text=True)
        while writer.poll() is None and not written_so_far(writer):
            pass
        writer.send_signal(signal.SIGSTOP)
        early = 0 < written_so_far(writer) < 40 << 20
        writer.send_signal(ending)
        writer.send_signal(signal.SIGCONT)
        message = writer.communicate()[1]
        if early:
            return writer.returncode, message
        (folder / "snap").unlink(missing_ok=True)

    status, message = wait_for(caught_writing)
    assert status == -ending and not list(folder.iterdir())
    assert ending == signal.SIGKILL or "snap was not written" in message
    ledger.ask("")


def test_records_that_make_no_sense_and_pass_their_checksums_never_crash_the_reader(tmp_path):
    path = unpacked("format-2.snap", tmp_path)
    content, headers, chance = path.read_bytes(), [record.offset for record in records(path)], random.Random(1)
    for _ in range(100):
        damaged, at = bytearray(content), chance.choice(headers)
        for _ in range(chance.choice([1, 1, 3])):
            damaged[at + chance.randrange(16, chance.choice([48, 176]))] = chance.choice([0, 1, 2, 3, 16, 255])
        struct.pack_into("<I", damaged, at + 8, zlib.crc32(damaged[at + 12:at + 4096]))
        path.write_bytes(damaged)
        done = oopscope.run("verify", path)
        assert done.returncode in (0, 1, 3) and done.stderr.count("\n") == (done.returncode == 1), done.stderr
