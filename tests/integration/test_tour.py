"""Runs each example of the tour, and finds the lines that it shows in the real output, in their order."""

import re

import pytest
from harness import ROOT, oopscope
from harness.process import oopvm, wait_for

EXAMPLES = re.findall(r"^```console\n\$ oopvm (.*?) &\n(.*?)^```", (ROOT / "docs" / "tour.md").read_text(), re.M | re.S)


def without_what_varies(line):
    """Addresses, hashes, times, and the widths that follow from them."""
    return " ".join(re.sub(r"0x[0-9a-f]+|hash \d{3,}|\d+\.\d+( [KM]iB)?|\d{3,} (objects|bytes)", "#", line).split())


@pytest.mark.parametrize("command_line, transcript", EXAMPLES, ids=[example[0] for example in EXAMPLES])
def test_example(command_line, transcript):
    flags = [word for word in command_line.split() if word.startswith("-")]
    fixture, *arguments = command_line.split()[len(flags):]
    suspended = any(flag.startswith("--suspend") for flag in flags)
    with oopvm(f"model/{fixture}", *arguments, flags=flags, ready=None if suspended else "ready") as vm:
        wait_for(lambda: not suspended or oopscope.run("control", vm, "wait").returncode == 0)
        output = oopscope.text("shell", vm, input="".join(re.findall(r"^> (.*\n)", transcript, re.M)))
    remaining = map(without_what_varies, output.splitlines())
    for line in transcript.splitlines():
        assert line.startswith(("> ", "...")) or without_what_varies(line) in remaining, output
