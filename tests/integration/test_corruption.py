"""Seeded damage to a snapshot ends in an error or a partial result, never in a crash or a hang."""

import os
import subprocess

import pytest
from harness import BUILD
from harness.snapshots import write_snapshots


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("snapshots")
    write_snapshots(made)
    return made


@pytest.mark.parametrize("fuzzer, vm, inputs", [("memory", "oopvm", 600), ("schema", "oopvm", 400),
                                                ("memory", "hotspot", 150), ("schema", "hotspot", 300)])
def test_damage(folder, fuzzer, vm, inputs):
    done = subprocess.run([BUILD / "tests" / "fuzz" / fuzzer, "1", str(inputs)], timeout=120, capture_output=True, text=True,
                          env={**os.environ, "OOPSCOPE_FUZZ_SNAPSHOT": str(folder / f"{vm}.snapshot"), "G_DEBUG": "fatal-criticals"})
    assert (done.returncode, done.stderr) == (0, "")
