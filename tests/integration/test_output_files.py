"""Every way of writing a file leaves it private, and leaves an older one whole when the new one does not fit."""

import json
import os
import resource
import subprocess

import pytest
from harness import oopscope
from harness.postmortem import documents, quiet
from harness.process import java

OLD = "precious\n"

# Each writes more than 4 KiB to the file "out.class": the words after the command's name and target, and its input.
WAYS = {
    "option": (["classes", "-o", "out.class"], None),
    "redirection": (["shell"], "classes > out.class"),
    "appending": (["shell"], "classes >> out.class"),
    "echo": (["shell"], f"echo {'x' * 5000} > out.class"),
    "shell": (["shell", "-o", "out.class"], "classes"),
    "batch": (["batch", "-", "-o", "out.class"], "echo first\nclasses"),
    "watch": (["watch", "classes", "--count", 1, "-o", "out.class"], None),
    "snapshot": (["snapshot", "out.class", "--force"], None),
    "dump": (["dump", "out.class", "--force"], None),
    "dumpclass": (["dumpclass", "java.lang.String", "out.class", "--force"], None),
}


@pytest.fixture(scope="module")
def ledger(any_jdk):
    with quiet(java(any_jdk, "Ledger")) as process:
        yield process


@pytest.fixture
def older(tmp_path):
    path = tmp_path / "out.class"
    path.write_text(OLD)
    path.chmod(0o644)
    return path


def room_for(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("way", WAYS)
def test_an_older_file_is_replaced_whole_or_not_at_all(ledger, older, way):
    (command, *words), script = WAYS[way]
    options = {"input": script, "cwd": older.parent}
    assert "File too large" in oopscope.error(command, ledger, *words, **options, preexec_fn=room_for(4096))
    assert older.read_text() == OLD and list(older.parent.iterdir()) == [older]
    oopscope.text(command, ledger, *words, **options)
    assert older.stat().st_size > 4096 and older.read_bytes().startswith(OLD.encode()) == (way == "appending")
    assert way == "dumpclass" or older.stat().st_mode & 0o777 == 0o600  # a class file holds nothing of the heap
    assert list(older.parent.iterdir()) == [older]


def test_a_stream_of_results_ends_with_a_whole_one(ledger, older):
    assert "File too large" in oopscope.error("watch", ledger, "-i", "1ms", "-f", "json", "-o", older,
                                              preexec_fn=room_for(8192))
    assert len(documents(older.read_text())) > 1


def test_a_batch_that_fails_keeps_its_first_results_unless_they_would_replace_a_file(ledger, older):
    for path, expected in (older, OLD), (older.with_name("new"), "first\n"):
        oopscope.error("batch", ledger, "-", "-o", path, input="echo first\nclass NoSuchClass")
        assert path.read_text() == expected


def test_links_are_followed_and_descriptors_are_written_to(ledger, older):
    link = older.with_name("link")
    link.symlink_to(older)
    oopscope.text("heap", ledger, "-f", "json", "-o", link)
    assert link.is_symlink() and json.loads(older.read_text())["command"] == "heap"
    with open(older, "w") as file:
        inode = os.fstat(file.fileno()).st_ino
        subprocess.run(oopscope.command_line("flags", ledger, "-f", "json", "-o", "/dev/fd/1"), stdout=file, check=True)
    assert older.stat().st_ino == inode and json.loads(older.read_text())["command"] == "flags"


def test_a_file_that_cannot_be_written_costs_no_pause(ledger, tmp_path):
    assert "cannot write" in oopscope.error("leaks", ledger, "--max-pause", 0, "-o", tmp_path / "missing" / "out")


@pytest.mark.parametrize("command", ["snapshot", "dump"])
def test_a_file_that_the_shell_has_made_for_a_heap_becomes_private(ledger, older, command):
    with open(older, "w") as file:
        subprocess.run(oopscope.command_line(command, ledger, "-"), stdout=file, stderr=subprocess.DEVNULL, check=True)
    assert older.stat().st_mode & 0o777 == 0o600
