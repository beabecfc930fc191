"""`threads` while the methods that the threads run are replaced and freed."""

import os
import re

from harness import oopscope
from harness.postmortem import documents
from test_metadata import redefining

SAMPLES = int(os.environ.get("OOPSCOPE_STACK_SAMPLES", 60))


def test_frames_of_methods_that_keep_being_redefined(jdk, tmp_path):
    with redefining(jdk, tmp_path) as jvm:
        jvm.ask("work")
        jvm.ask("churn")
        script = "threads worker-* --format json\nthreads worker-* --locals --format json\n" * SAMPLES
        results = documents(oopscope.run("shell", jvm, input=script).stdout)
    assert [result["damaged_threads"] for result in results] == [0] * 2 * SAMPLES
    for frames in (row["frames"] for result in results for row in result["rows"]):
        own = [frame for frame in reversed(frames) if (frame["class"] or "").startswith("Redefining")]
        assert re.fullmatch(r"(run (work ){0,5})?", "".join(frame["method"] + " " for frame in own)), frames
        assert {local["name"] for frame in own[2:] for local in frame.get("locals", [])} <= {"depth", "mine"}
