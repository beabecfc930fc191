"""A target that something else holds, or that hides from its own user."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import oopscope
from harness.jdks import compiled
from harness.postmortem import quiet
from harness.process import LIBC, Process, java, oopvm

PR_CAPBSET_DROP, SYS_PTRACE, SYS_ADMIN, PERFMON = 24, 19, 21, 38

# Seizes the process that it is given, under the name that it is given.
TRACER = """import ctypes, sys
libc = ctypes.CDLL(None)
libc.prctl(15, sys.argv[2].encode(), 0, 0, 0)
assert libc.ptrace(0x4206, int(sys.argv[1]), 0, 0) == 0
print("ready", flush=True)
sys.stdin.read()"""


@pytest.mark.parametrize("kind", ["HotSpot", "oopvm"])
def test_several_oopscopes_take_turns(any_jdk, kind):
    with quiet(java(any_jdk, "Ledger") if kind == "HotSpot" else oopvm("Ledger")) as process, ThreadPoolExecutor(4) as pool:
        script = "threads main\nhisto Ledger$Debit --live\nrefresh\n".replace("$", "*") * 8
        outputs = list(pool.map(lambda _: oopscope.text("shell", process, "-f", "csv", input=script), range(4)))
        process.ask("")
    assert all(output.count("\n1001,") == 8 for output in outputs)


def test_the_wait_for_another_oopscope_ends_with_its_stop_or_with_ctrl_c(any_jdk):
    def waiting():
        command = subprocess.Popen(oopscope.command_line("threads", jvm), stdout=subprocess.DEVNULL,
                                   stderr=subprocess.PIPE, text=True)
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(0.3)
        return command

    with java(any_jdk, "Ledger") as jvm:
        with Process(["python3", "-c", TRACER, str(jvm.pid), "oopscope-tracer"]):
            cancelled, patient = waiting(), waiting()
            jvm.ask("")  # none of its threads is held meanwhile
            cancelled.send_signal(signal.SIGINT)
            assert "cancelled" in cancelled.communicate()[1]
        assert (patient.communicate()[1], patient.returncode) == ("", 0)


def test_a_debugger_is_named_and_not_waited_for(any_jdk):
    with java(any_jdk, "Ledger") as jvm, Process(["python3", "-c", TRACER, str(jvm.pid), "gdb"]) as debugger:
        assert f"process {debugger.pid} is already tracing it" in oopscope.error("threads", jvm, timeout=10)


@pytest.mark.parametrize("dropped", [[SYS_PTRACE], [SYS_PTRACE, SYS_ADMIN, PERFMON]], ids=["with maps", "without"])
def test_a_jvm_that_is_not_dumpable_answers_from_its_counters(any_jdk, tmp_path, dropped):
    def capabilities_drop():
        for capability in dropped:
            LIBC.prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)

    source = "#include <sys/prctl.h>\n__attribute__((constructor)) static void hide(void) { prctl(PR_SET_DUMPABLE, 0); }"
    subprocess.run(["cc", "-x", "c", "-", "-shared", "-fPIC", "-o", tmp_path / "hide.so"], input=source, text=True, check=True)
    command = ["env", f"LD_PRELOAD={tmp_path / 'hide.so'}", any_jdk.tool("java"), "-XX:+UseSerialGC",
               "-cp", compiled("Ledger")]
    denied = {"preexec_fn": capabilities_drop}
    with Process([*command, "Ledger"]) as jvm, Process([*command, "-XX:-UsePerfData", "Ledger"]) as uncounted:
        jvm.ask("grow")
        heap = oopscope.result("heap", jvm, **denied)
        assert (heap["source"], heap["collector"], heap["command_line"]) == ("hsperfdata", "Serial", "Ledger")
        assert heap["full_collections"] >= 1 and heap["used"] > 40_000_000
        assert oopscope.result("counters", jvm, "sun.rt.javaCommand", **denied)["rows"][0]["value"] == "Ledger"
        assert jvm.pid in [row["pid"] for row in oopscope.result("ps", **denied)["rows"]]
        assert "not dumpable" in oopscope.error("histo", jvm, **denied)

        # What an earlier process of the same pid has left behind is not taken for this one's.
        counters = next(Path("/tmp").glob(f"hsperfdata_*/{jvm.pid}"))
        subprocess.run(["sh", "-c", 'cp "$0" "$1" && touch -d "1 hour ago" "$1"', counters,
                        counters.with_name(str(uncounted.pid))], check=True)
        assert "not dumpable" in oopscope.error("heap", uncounted, **denied)
