"""The terminal interface on a bare pseudo-terminal, so that no emulator's time is counted."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

from harness.oopscope import command_line
from harness.process import resident_mb


class Terminal:
    def __init__(self, *words: object) -> None:
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        environment = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "NO_COLOR": ""}
        start = time.perf_counter()
        self.popen = subprocess.Popen(command_line(*words), stdin=slave, stdout=slave, env=environment)
        os.close(slave)
        self.answer(b"", b"COUNT", seconds=300)
        self.first_screen_ms = (time.perf_counter() - start) * 1000

    def idle(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while select.select([self.master], [], [], max(deadline - time.perf_counter(), 0))[0]:
            os.read(self.master, 1 << 16)

    def answer(self, keys: bytes, *markers: bytes, seconds: float = 60) -> float:
        """The milliseconds from the keys to the end of the paint that holds the last of the markers, met in order."""
        start = time.perf_counter()
        os.write(self.master, keys)
        written = b""
        for marker in markers:
            while marker not in written:
                if not select.select([self.master], [], [], max(start + seconds - time.perf_counter(), 0))[0]:
                    raise TimeoutError(f"{marker!r} did not follow {keys!r}: {written[-500:]!r}")
                written += os.read(self.master, 1 << 16)
            written = written.partition(marker)[2]
        self.idle(0)
        return (time.perf_counter() - start) * 1000

    def command_ms(self, line: str, seconds: float = 60) -> float:
        """Runs a line at the `:` prompt, until its view shows an answer, and goes back."""
        self.answer(b":", b"Any command")
        self.answer(line.encode())
        self.idle(0.01)
        ms = self.answer(b"\r", b"Reading", b"read in", seconds=seconds)
        self.answer(b"q")
        self.idle(0.01)
        return ms

    def core_percent(self, seconds: float) -> float:
        def ticks() -> int:
            return sum(map(int, Path(f"/proc/{self.popen.pid}/stat").read_text().split()[13:17]))
        before = ticks()
        self.idle(seconds)
        return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds * 100

    def resident_after(self, refreshes: int) -> float:
        """In MB. Saving waits its turn behind the last refresh, which tells when that is done."""
        for _ in range(refreshes):
            self.answer(b"rw", b"Save as", seconds=3600)
            self.answer(b"\x15/dev/null!\r", b"/dev/null", seconds=3600)
        return resident_mb(self.popen.pid)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.popen.kill()
        self.popen.wait()
        os.close(self.master)
