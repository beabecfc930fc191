#!/usr/bin/env python3
"""generate.py man|bash|zsh|fish PROGRAM OUTPUT: makes a man page or completions from a program's own help.

oopscope's help comes from its command table, so these cannot fall behind it.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

COMMON = "Options of every command"
# The pid and main class of each Java process, with a colon between.
TARGETS = "oopscope ps --format csv 2>/dev/null | tail -n +2 | cut -d, -f{pid},{main} | tr , :"


@dataclass
class Entry:
    term: str
    text: str

    @property
    def word(self) -> str:
        """The command's name, or the option's long name."""
        found = re.search(r"(?:^|, )(--[\w-]+)", self.term)
        return found.group(1) if found else self.term.split()[0]

    @property
    def value(self) -> str:
        return self.term.partition(self.word)[2].strip()

    @property
    def choices(self) -> list[str]:
        return re.split("[|,]", self.value) if self.value.islower() else []


class Help:
    """Paragraphs, and titled lists of indented entries whose text follows after two spaces or on the next line."""

    def __init__(self, program: str, *words: str) -> None:
        output = subprocess.run([program, *words, "--help"], capture_output=True, text=True, check=True).stdout
        self.blocks: list[tuple[str, list[Entry]]] = []
        for line in output.splitlines():
            entries = self.blocks[-1][1] if self.blocks else []
            if not line.startswith("  "):
                self.blocks.append((line, []))
            elif line.startswith("   ") and entries:
                entries[-1].text = f"{entries[-1].text} {line.strip()}".strip()
            else:
                term, *text = re.split(r"\s{2,}", line.strip(), maxsplit=1)
                entries.append(Entry(term, "".join(text)))

    def section(self, title: str) -> list[Entry]:
        return [entry for heading, entries in self.blocks if heading == f"{title}:" for entry in entries]

    def commands(self) -> list[Entry]:
        return [entry for heading, entries in self.blocks if not heading.startswith(("Usage", "Options"))
                for entry in entries]

    def modes(self) -> list[Entry]:
        forms = (Entry(entry.term.partition(" ")[2], entry.text) for entry in self.section("Usage"))
        return [form for form in forms if form.term[:1].islower()]


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")


def roff_blocks(page: Help, leaving_out: str = "") -> list[str]:
    lines = []
    for heading, entries in page.blocks:
        if leaving_out and heading == f"{leaving_out}:":
            continue
        lines.append(roff(heading) if heading else ".PP")
        for entry in entries:
            lines += [".TP", f"\\fB{roff(entry.term)}\\fR", roff(entry.text)]
    return [line for line, after in zip(lines, [*lines[1:], ".PP"]) if line != ".PP" or after not in (".PP", ".TP")]


def man(program: str) -> str:
    name = Path(program).name
    version = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout.splitlines()[0]
    page = Help(program)
    purpose = "inspect the heap of a running JVM" if name == "oopscope" else "run Java on a heap that can be watched"
    lines = [f'.TH {name.upper()} 1 "" "{version}"', ".SH NAME", f"{name} \\- {purpose}", ".SH DESCRIPTION",
             *roff_blocks(page)]
    if name == "oopscope":
        lines.append(".SH COMMANDS")
        for command in page.commands():
            lines += [f".SS {command.word}", *roff_blocks(Help(program, command.word), leaving_out=COMMON)]
        lines += [".SH EXIT STATUS", "0 done; 1 failed; 2 wrong usage; 3 a partial result from a damaged target."]
    return "\n".join([*lines, ".SH SEE ALSO", f".BR {'oopvm' if name == 'oopscope' else 'oopscope'} (1)", ""])


class Grammar:
    def __init__(self, program: str) -> None:
        page = Help(program)
        self.first_words = page.commands() + page.modes()
        self.options = {command.word: Help(program, command.word).section("Options") + page.section(COMMON)
                        for command in page.commands()}
        keys = subprocess.run([program, "ps", "--format", "csv"], capture_output=True, text=True,
                              check=True).stdout.splitlines()[0].split(",")
        self.targets = TARGETS.format(pid=keys.index("pid") + 1, main=keys.index("main") + 1)


def quoted(text: str) -> str:
    """For all three shells."""
    return "'" + text.replace("\\", "/").replace("'", "'\"'\"'") + "'"


def bash(program: str) -> str:
    grammar = Grammar(program)
    choices = "".join(f"    '{command} {option.word}') words='{' '.join(option.choices)}' ;;\n"
                      for command, options in grammar.options.items() for option in options if option.choices)
    options = "".join(f"        {command}) words='{' '.join(option.word for option in options)}' ;;\n"
                      for command, options in grammar.options.items())
    return f"""_oopscope() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} words=
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}}" in
{choices}    esac
    if [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{options}        *) words='--help --version' ;;
        esac
    elif ((COMP_CWORD == 1)); then
        words='{" ".join(entry.word for entry in grammar.first_words)}'
    elif ((COMP_CWORD == 2)); then
        words=$({grammar.targets} | cut -d: -f1)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _oopscope oopscope
"""


def zsh(program: str) -> str:
    def specification(option: Entry) -> str:
        action = f"({' '.join(option.choices)})" if option.choices else "_files" if option.value in ("FILE", "DIR") else " "
        text = option.text.replace("[", "(").replace("]", ")")
        return quoted(f"{option.word}[{text}]" + (f":value:{action}" if option.value else ""))

    grammar = Grammar(program)
    commands = " ".join(quoted(f"{entry.word}:{entry.text}") for entry in grammar.first_words)
    options = "".join(f"{command}) options=({' '.join(map(specification, options))}) ;;\n"
                      for command, options in grammar.options.items())
    return f"""#compdef oopscope
_oopscope_targets() {{
    local -a targets=(${{(f)"$({grammar.targets})"}})
    _describe process targets
    _files
}}
local -a options commands=({commands})
if ((CURRENT == 2)); then
    _describe command commands
    return
fi
case $words[2] in
{options}esac
_arguments $options '1:command:' '2:target:_oopscope_targets' '*:argument:_files'
"""


def fish(program: str) -> str:
    grammar = Grammar(program)
    lines = [f"complete -c oopscope -f -n __fish_use_subcommand -a {entry.word} -d {quoted(entry.text)}"
             for entry in grammar.first_words]
    lines.append("complete -c oopscope -n 'test (count (commandline -opc)) = 2' -a "
                 + quoted(f"({grammar.targets} | string replace : (printf %b \"\t\"))"))
    for command, options in grammar.options.items():
        for option in options:
            value = f" -x -a '{' '.join(option.choices)}'" if option.choices else " -r" if option.value else ""
            lines.append(f"complete -c oopscope -n '__fish_seen_subcommand_from {command}' -l {option.word[2:]}{value}"
                         f" -d {quoted(option.text)}")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    makers: dict[str, Callable[[str], str]] = {"man": man, "bash": bash, "zsh": zsh, "fish": fish}
    kind, executable, destination = sys.argv[1:]
    Path(destination).write_text(makers[kind](str(Path(executable).resolve())), encoding="utf-8")
