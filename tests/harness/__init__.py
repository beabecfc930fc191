"""What the tests and the benchmarks share: JDKs, fixtures, and running oopscope."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("OOPSCOPE_BUILD", ROOT / "build")).resolve()
OOPSCOPE = BUILD / "tui" / "oopscope"
OOPVM = BUILD / "runtime" / "launcher" / "oopvm"
