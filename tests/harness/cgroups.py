"""Real control groups of either version. They exist only in the machine that scripts/guest boots."""

import itertools
import os
import signal
from pathlib import Path

from harness.process import wait_for

MOUNTS = Path("/sys/fs/cgroup")
NUMBERS = itertools.count()


class Group:
    """A new group, which a `with` block removes together with the processes in it."""

    def __init__(self, parent: "Group | None" = None) -> None:
        assert "oopscope_guest=1" in Path("/proc/cmdline").read_text(), "this changes cgroups; run it with scripts/guest"
        self.version = 2 if (MOUNTS / "cgroup.controllers").exists() else 1
        self.name: str = f"{parent.name if parent else '.'}/test-{os.getpid()}-{next(NUMBERS)}"
        self.folders = {controller: MOUNTS / (controller if self.version == 1 else "") / self.name
                        for controller in ("memory", "cpu", "freezer")}
        if parent and self.version == 2:
            parent.write("cgroup.subtree_control", "+memory +cpu")
        for folder in set(self.folders.values()):
            folder.mkdir()

    def file(self, name: str) -> Path:
        return self.folders.get(name.partition(".")[0], self.folders["memory"]) / name

    def write(self, name: str, value: object) -> None:
        self.file(name).write_text(str(value))

    def figures(self, name: str) -> dict[str, int]:
        """Of a file with a key and a number in each line, such as memory.stat or cpu.stat."""
        return {key: int(value) for key, value in map(str.split, self.file(name).read_text().splitlines())}

    def inside(self, *command: object) -> list[str]:
        """A command line that runs the command in this group, under the same pid."""
        joins = "".join(f"echo $$ >{folder}/cgroup.procs && " for folder in set(self.folders.values()))
        return ["sh", "-c", f'{joins}exec "$@"', "sh", *map(str, command)]

    def limit_memory(self, size: int) -> None:
        self.write("memory.max" if self.version == 2 else "memory.limit_in_bytes", size)

    def memory_usage(self) -> int:
        return int(self.file("memory.current" if self.version == 2 else "memory.usage_in_bytes").read_text())

    def oom_kills(self) -> int:
        return self.figures("memory.events" if self.version == 2 else "memory.oom_control")["oom_kill"]

    def limit_cpu(self, cores: float) -> None:
        """Over the default period of 100 ms."""
        self.write("cpu.max" if self.version == 2 else "cpu.cfs_quota_us", round(cores * 100_000))

    def freeze(self, frozen: bool = True) -> None:
        if self.version == 2:
            self.write("cgroup.freeze", int(frozen))
        else:
            self.write("freezer.state", "FROZEN" if frozen else "THAWED")

    def __enter__(self) -> "Group":
        return self

    def __exit__(self, *_: object) -> None:
        self.freeze(False)
        for pid in self.file("cgroup.procs").read_text().split():
            os.kill(int(pid), signal.SIGKILL)
        wait_for(lambda: not self.file("cgroup.procs").read_text())
        for folder in set(self.folders.values()):
            folder.rmdir()
