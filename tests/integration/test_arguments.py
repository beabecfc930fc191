"""A command line that is wrong is refused before the target is stopped. Under --max-pause 0 a stop is an error itself."""

import re
import shlex

import pytest
from harness import ROOT, oopscope
from harness.postmortem import quiet
from harness.process import java

# With the status and a part of the message.
MALFORMED = [
    ("leaks --threshold 0", 2, "from 1 to 100"),
    ("leaks --threshold 101", 2, "from 1 to 100"),
    ("leaks --sort colour", 2, "cannot sort by 'colour'"),
    ("leaks --reverse", 2, "needs --sort"),
    ("leaks --scratch /no/such/folder", 1, "not a folder"),
    ("retained --by class --depth 2", 2, "goes with --by object"),
    ("retained --sort colour", 2, "cannot sort"),
    ("diff", 2, "either a second target"),
    ("diff --interval soon", 2, "takes a time"),
    ("sql 'selec 1'", 1, "syntax error"),
    ("sql 'select address from objects where'", 1, "incomplete input"),
    ("threads --merge --locals", 2, "takes neither"),
    ("threads --reverse", 2, "needs --sort"),
    ("histo --live --sort colour", 2, "cannot sort"),
    ("inspect main:main:arguments --depth 0", 2, "from 1 to 64"),
    ("inspect main:main:arguments --page 0", 2, "starts at 1"),
    ("inspect main:main:arguments --raw --elements", 2, "exclude each other"),
    ("heapmap --cells 0", 2, "from 1 to"),
    ("layout 'int[]' --length 3g", 2, "from 0 to"),
    ("objects --within here", 2, "two addresses"),
    ("strings '(' --regex", 2, "regular expression"),
    ("strings --interned --space eden", 2, "--space is for"),
    ("mem", 2, "either ADDRESS"),
    ("mem main:main:arguments 0", 2, "from 1 to"),
    ("mark 1 --compact", 2, "goes with --jdk"),
    ("counters name --gc", 2, "takes no NAME"),
    ("watch leaks --threshold 0", 2, "from 1 to 100"),
    ("watch leaks --sort colour", 2, "cannot sort"),
]


@pytest.fixture(scope="module")
def ledger(any_jdk):
    with quiet(java(any_jdk, "Ledger")) as process:
        yield process


@pytest.mark.parametrize("line, status, message", MALFORMED, ids=[case[0] for case in MALFORMED])
def test_what_the_words_show_to_be_wrong(ledger, line, status, message):
    command, *words = shlex.split(line)
    assert message in oopscope.error(command, ledger, *words, "--max-pause", 0, status=status)
    assert message in oopscope.error("batch", ledger, "-", "--max-pause", 0, input=f"leaks\n{line}", status=status)


@pytest.mark.parametrize("command", ["path", "refs", "retained"])
def test_an_object_that_is_not_there(ledger, command):
    for typed, status, message in [("Ledgre.DEBIT", 1, "Ledgre"), ("Ledger.DEBT", 1, "did you mean DEBIT"),
                                   ("Ledgre#0", 1, "Ledgre"), ("0xfoo", 2, "hexadecimal"), ("main:args", 2, "THREAD:"),
                                   ("Ledger.DEBIT", 1, "--max-pause 0 forbids")]:
        assert message in oopscope.error(command, ledger, typed, "--max-pause", 0, status=status)


@pytest.mark.parametrize("line", [
    "histo --by package", "histo --by loader", "retained --by class", "retained --by loader", "path Ledger$Debit",
    "roots --count", "handles --slots", "counters --gc", "pool Ledger*", "inspect Ledger.KEPT --elements",
    "diff --interval 1ms --by holder", "threads --merge"])
def test_columns_that_an_option_brings_can_be_sorted_by(ledger, line):
    command, *words = line.split()
    keys = oopscope.text(command, ledger, *words, "-f", "csv").splitlines()[0].split(",")
    assert oopscope.text("shell", ledger, input="\n".join(f"{line.replace('$D', '*D')} --sort {key}" for key in keys))


def test_a_command_that_changes_its_columns_declares_them():
    declared_elsewhere = {"inspection.c", "sql.c"}
    for path in (ROOT / "inspector" / "commands").glob("*/*.c"):
        source = path.read_text()
        if "result_set_columns(" in source and path.name not in declared_elsewhere:
            assert re.search(r"\.other_columns =", source), path
