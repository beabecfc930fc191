"""Cores and snapshots that are compressed, as systemd and people store them."""

import os
import shutil
import subprocess

import pytest
from harness import oopscope
from harness.postmortem import dumpable, kernel_core


@pytest.fixture(scope="module")
def folder(tmp_path_factory, any_jdk):
    """Holds a core, and a snapshot of the same process with and without zstd."""
    made = tmp_path_factory.mktemp("compressed")
    with dumpable(any_jdk.home, made) as process:
        for name in "snap", "snap.zst":
            oopscope.text("snapshot", process, made / name)
        with open(made / "piped", "wb") as piped:
            subprocess.run(oopscope.command_line("snapshot", process, "-", "--zstd"), stdout=piped, check=True)
        kernel_core(process, made).rename(made / "dumped")
    yield made
    shutil.rmtree(made)


def packed(tool, source, destination):
    with open(source, "rb") as plain, open(destination, "wb") as out:
        subprocess.run([tool, "-1"], stdin=plain, stdout=out, check=True)
    return destination


def test_snapshots_are_written_with_zstd(folder):
    expected = oopscope.histogram(folder / "snap")
    oopscope.text("snapshot", folder / "dumped", folder / "of-core.zst")
    for name in "snap.zst", "piped", "of-core.zst":
        assert (folder / name).stat().st_size < (folder / "snap").stat().st_size / 2
        with open(folder / name, "rb") as source, open(folder / "plain", "wb") as plain:
            subprocess.run(["zstd", "-d"], stdin=source, stdout=plain, check=True)
        for path in folder / name, folder / "plain":
            assert oopscope.histogram(path) == expected
        oopscope.text("verify", folder / name)


@pytest.mark.parametrize("tool", ["zstd", "gzip"])
def test_a_file_is_known_by_its_content_and_its_damage_is_named(folder, tool):
    core = packed(tool, folder / "dumped", folder / "nameless")
    assert oopscope.rows("threads", core, "--locals") == oopscope.rows("threads", folder / "dumped", "--locals")
    size = core.stat().st_size
    os.truncate(core, size + 512)
    assert oopscope.histogram(core) == oopscope.histogram(folder / "dumped")
    os.truncate(core, size)
    with open(core, "r+b") as file:
        file.seek(size // 2)
        file.write(b"damage")
    assert "cannot be unpacked" in oopscope.error("heap", core)
    os.truncate(core, size // 3)
    cut = oopscope.run("heap", core)
    assert cut.returncode == 3 and "is truncated" in cut.stdout


def test_a_damaged_frame_of_a_snapshot_spares_the_others(folder):
    """The first block of a frame near the end gets the reserved type."""
    for name in "snap.zst", "converted.zst":
        if name == "converted.zst":
            oopscope.text("snapshot", folder / "snap", folder / name)
        content = bytearray((folder / name).read_bytes())
        frame = content.rindex(b"\x28\xb5\x2f\xfd", 0, len(content) * 9 // 10)
        descriptor = content[frame + 4]
        content[frame + 5 + (0 if descriptor & 0x20 else 1) + (1 << (descriptor >> 6))] |= 6
        (folder / "damaged").write_bytes(content)
        assert subprocess.run(["zstd", "-qt", folder / "damaged"], capture_output=True).returncode != 0
        done = oopscope.run("verify", folder / "damaged")
        assert done.returncode == 3 and "does not match its checksums" in done.stdout + done.stderr


def test_a_window_that_is_too_large_is_named(folder):
    frame = subprocess.run(["zstd", "--long=28"], input=b"x" * (1 << 20), capture_output=True, check=True).stdout
    (folder / "long").write_bytes(frame)
    assert "needs 256.0 MiB of memory for zstd's window" in oopscope.error("heap", folder / "long")


def test_what_is_no_core_is_named_and_a_bomb_is_refused(folder):
    (folder / "text").write_text("hello\n" * 1000)
    assert "it is text" in oopscope.error("heap", packed("gzip", folder / "text", folder / "text.gz"))
    assert "compressed twice" in oopscope.error("heap", packed("zstd", folder / "text.gz", folder / "twice"))

    def frame(content):
        return subprocess.run(["zstd"], input=content, capture_output=True, check=True).stdout

    with open(folder / "dumped", "rb") as core:
        (folder / "bomb").write_bytes(frame(core.read(4096)) + frame(b"x" * (16 << 20)) * 4096)
    assert "unpacks to over 1000 times its size" in oopscope.error("heap", folder / "bomb")
