"""The JDKs named by JDK8_HOME to JDK25_HOME, which `eval "$(scripts/find-jdks)"` sets, and fixtures compiled by them."""

import fcntl
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

VERSIONS = (8, 11, 17, 21, 25)
FIXTURES = ROOT / "fixtures"
CLASSES = ROOT / "build" / "fixture-classes"


@dataclass(frozen=True)
class Jdk:
    version: int
    home: Path

    def tool(self, name: str) -> str:
        return str(self.home / "bin" / name)


def installed() -> dict[int, Jdk]:
    homes = {version: os.environ.get(f"JDK{version}_HOME") for version in VERSIONS}
    return {version: Jdk(version, Path(home)) for version, home in homes.items() if home}


def compiled(name: str) -> Path:
    """The class path of fixtures/NAME.java. It is compiled for Java 8, or for Java N if it lies in a folder jdkN."""
    source = FIXTURES / f"{name}.java"
    folder = re.fullmatch(r"jdk(\d+)", source.parent.name)
    level = folder.group(1) if folder else "8"
    out = CLASSES / name
    out.mkdir(parents=True, exist_ok=True)
    newest = max(path.stat().st_mtime for path in (source, FIXTURES / "Fixture.java"))
    with open(out / "lock", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        stamp = out / "compiled"
        if not stamp.exists() or stamp.stat().st_mtime < newest:
            jdk = next(jdk for jdk in installed().values() if jdk.version >= int(level))
            subprocess.run([jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1", "-g", "-nowarn", "-XDignore.symbol.file",
                            "-encoding", "UTF-8", "-source", level, "-target", level, "-sourcepath", str(FIXTURES),
                            "-d", str(out), str(source)], check=True)
            stamp.touch()
    return out
