"""The man page, the completions and each command's example keep up with the command table."""

import os
import re
import shlex
import subprocess

import pytest
from harness import BUILD, OOPSCOPE, ROOT, oopscope
from harness.process import java

MANUAL = BUILD / "tui" / "manual"
COMMANDS = re.findall(r"^  ([a-z]+)\b", oopscope.text("--help").partition("Process:")[2], re.M)
ENVIRONMENT = {**os.environ, "PATH": f"{OOPSCOPE.parent}:{os.environ['PATH']}"}


def test_every_command_is_documented_with_an_example_that_parses():
    page = (MANUAL / "oopscope.1").read_text()
    reference = (ROOT / "docs" / "commands.md").read_text()
    assert len(COMMANDS) > 30
    for command in COMMANDS:
        assert f"\n.SS {command}\n" in page and f"`{command}" in reference
        example = oopscope.text(command, "--help").partition("Example:\n")[2].splitlines()[0]
        assert shlex.split(example)[:2] == ["oopscope", command]
        assert oopscope.run(*shlex.split(example.partition(" | ")[0])[1:], "--help").returncode == 0


def bash_offers(line):
    script = (f"source {MANUAL / 'oopscope'}; COMP_WORDS=({' '.join(map(shlex.quote, line.split(' ')))}); "
              'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _oopscope; echo "${COMPREPLY[@]}"')
    return subprocess.check_output(["bash", "-c", script], text=True, env=ENVIRONMENT).split()


def fish_offers(line):
    script = f"source {MANUAL / 'oopscope.fish'}; complete -C {shlex.quote(line)}"
    output = subprocess.check_output(["fish", "--no-config", "-c", script], text=True, env=ENVIRONMENT)
    return [offer.split("\t")[0] for offer in output.splitlines()]


def zsh_offers(line):
    """zsh completes only in its line editor, so it gets a terminal, and says what is added to the list."""
    setup = (f"fpath=({MANUAL} $fpath); autoload compinit; compinit -u -D; "
             'compadd() { local -a found; builtin compadd -O found "$@"; print -l "" OFFER:$^found; builtin compadd "$@" }')
    script = (f"zmodload zsh/zpty; zpty z zsh -f; zpty -w z {shlex.quote(setup)}'; PS1=PROM\"\"PT'; zpty -r z _line '*PROMPT*'; "
              f"zpty -w z {shlex.quote(line + chr(9) + chr(21) + 'exit')}; zpty -r z")
    output = subprocess.check_output(["zsh", "-f", "-c", script], text=True, env=ENVIRONMENT, timeout=60)
    return re.findall(r"^OFFER:([^\s:]+)", output, re.M)


@pytest.mark.parametrize("offers", [bash_offers, fish_offers, zsh_offers])
def test_completions(offers, any_jdk):
    assert "histo" in offers("oopscope hi")
    assert "--space" in offers("oopscope histo 1 --sp")
    assert "survivor" in offers("oopscope histo 1 --space su")
    with java(any_jdk, "Shop", 1) as jvm:
        assert str(jvm.pid) in offers(f"oopscope histo {str(jvm.pid)[:2]}")
