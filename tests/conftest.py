import os

import pytest
from harness import jdks


def pytest_configure(config):
    config.addinivalue_line("markers", "jdks(*versions): the JDKs that a test's `jdk` takes, in place of all five")


def pytest_generate_tests(metafunc):
    if "jdk" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("jdks")
        metafunc.parametrize("jdk", marker.args if marker else jdks.VERSIONS, indirect=True, ids="jdk{}".format,
                             scope="session")


@pytest.fixture(scope="session")
def jdk(request):
    """Each JDK in turn. A module's fixture may use it, and so start one JVM for many tests."""
    if request.param not in jdks.installed():
        pytest.skip(f"JDK {request.param} was not found; set JDK{request.param}_HOME")
    return jdks.installed()[request.param]


@pytest.fixture(scope="session")
def any_jdk():
    """The newest JDK, for what does not differ between them."""
    assert jdks.installed(), 'no JDK is named; run scripts/test, or eval "$(scripts/find-jdks)"'
    return jdks.installed()[max(jdks.installed())]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("OOPSCOPE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped here: {report.longrepr}"
